{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- with .Values.anarchy -}}
{{- if .create -}}
{{- $subjects := dict "s" $s "suffix" "-anarchy-subjects" "namespace" .namespace -}}
{{ include "poolkeeper.role" $subjects }}
- apiGroups: [{{ quote .domain }}]
  resources: [anarchysubjects]
  verbs: [create, delete, get, list, patch, update, watch]
{{ include "poolkeeper.binding" $subjects }}
{{- $claims := dict "s" $s "suffix" "-anarchy-claims" "account" .service "home" .namespace }}
{{ include "poolkeeper.role" $claims }}
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaims, resourcehandles]
  verbs: [delete, get, list, patch, update]
{{ include "poolkeeper.binding" $claims }}
{{- end }}
{{- end }}
