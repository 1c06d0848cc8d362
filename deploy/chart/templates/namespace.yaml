{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if and .Values.deploy .Values.namespace.create -}}
{{- $live := lookup "v1" "Namespace" "" $s.namespace -}}
{{- if or (not $live) (include "poolkeeper.owns" (list . $live)) -}}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $s.namespace }}
  labels: {{- toYaml $s.labels | nindent 4 }}
  annotations: {{- include "poolkeeper.kept" . | nindent 4 }}
{{- end }}
{{- end }}
