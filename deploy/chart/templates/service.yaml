{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if and .Values.deploy .Values.service.ports -}}
apiVersion: v1
kind: Service
metadata: {{- include "poolkeeper.metadata" (list $s "") | nindent 2 }}
spec:
  type: {{ .Values.service.type | default "ClusterIP" }}
  selector: {{- toYaml $s.operatorPods | nindent 4 }}
  ports:
    {{- range .Values.service.ports }}
    {{- $target := eq (toString .name) "metrics" | ternary (dict "targetPort" "metrics") (dict) }}
    {{- list (merge (dict) . $target) | toYaml | nindent 4 }}
    {{- end }}
{{- end }}
