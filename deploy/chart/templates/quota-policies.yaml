{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if and .Values.deploy .Values.quotaPools.enabled .Values.quotaPools.policies -}}
{{- range .Files.Glob "copies/quota/policies/*.yaml" -}}
{{- range regexSplit "(?m)^---\\s*$" (toString .) -1 -}}
{{- $object := fromYaml . -}}
{{- range $object.spec.variables -}}
  {{- if eq .name "operator" -}}
    {{- $_ := set . "expression" (printf "'system:serviceaccount:%s:%s'" $s.namespace $s.serviceAccount) -}}
  {{- end -}}
{{- end }}
---
{{ merge $object (dict "metadata" (dict "labels" $s.labels)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
