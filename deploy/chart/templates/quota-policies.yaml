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
{{- /* An upgrade with --reuse-values lacks the value, and gets the default. */}}
{{- if or (ne $object.metadata.name "poolkeeper-quota-release") (ne (toString $.Values.quotaPools.restrictRelease) "false") }}
---
{{ merge $object (dict "metadata" (dict "labels" $s.labels)) | toYaml }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
