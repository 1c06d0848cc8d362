{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- $crds := list -}}

{{- if .Values.crds.create -}}
  {{- range .Files.Glob "copies/crds/*.yaml" -}}
    {{- $crd := toString . | fromYaml -}}
    {{- $_ := set $crd.spec "group" $s.domain -}}
    {{- $_ := set $crd.metadata "name" (print $crd.spec.names.plural "." $s.domain) -}}
    {{- $crds = append $crds $crd -}}
  {{- end -}}
{{- end -}}

{{- if and .Values.quotaPools.enabled .Values.quotaPools.crds -}}
  {{- range .Files.Glob "copies/quota/crds/*.yaml" -}}
    {{- $crd := toString . | fromYaml -}}
    {{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name -}}
    {{- if or (not $live) (include "poolkeeper.owns" (list $ $live)) -}}
      {{- $crds = append $crds $crd -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- range $crds }}
---
{{ merge . (dict "metadata" (dict "labels" $s.labels "annotations" (include "poolkeeper.kept" $ | fromYaml))) | toYaml }}
{{- end }}
