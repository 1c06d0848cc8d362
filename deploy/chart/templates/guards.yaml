{{- /* Renders nothing. It looks at the cluster, and stops an install or upgrade that would do harm there. */ -}}
{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- $live := lookup "apps/v1" "Deployment" $s.namespace $s.name -}}
{{- $isOurs := dig "spec" "template" "metadata" "labels" "poolkeeper/operator" "" $live -}}

{{- if and .Values.deploy $live (not $isOurs) (not .Values.image.isPoolkeeper) -}}
  {{- $repository := regexReplaceAll "(:[^/:@]+)?(@.*)?$" $s.image "" -}}
  {{- range $live.spec.template.spec.containers -}}
    {{- $hasRepository := eq $repository (regexReplaceAll "(:[^/:@]+)?(@.*)?$" .image "") -}}
    {{- if or $hasRepository (and $.Values.image.tagOverride (hasSuffix (print ":" $s.tag) .image)) -}}
      {{- fail (printf "The image %s has the repository or tag of the running Poolboy, %s. Set image.repository and image.tagOverride to poolkeeper's, or image.isPoolkeeper=true if they are." $s.image .image) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* Helm deletes what the last revision had and this one lacks, and Poolboy's chart marks nothing to be kept. */ -}}
{{- if and .Release.IsUpgrade (not $isOurs) -}}
  {{- $atRisk := dict -}}
  {{- range (lookup "v1" "Namespace" "" "").items -}}
    {{- if not (and $.Values.deploy $.Values.namespace.create (eq .metadata.name $s.namespace)) -}}
      {{- $_ := set $atRisk (print "namespace/" .metadata.name) . -}}
    {{- end -}}
  {{- end -}}
  {{- range (lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "").items -}}
    {{- if not (and $.Values.crds.create (eq .spec.group $s.domain)) -}}
      {{- $_ := set $atRisk (print "crd/" .metadata.name) . -}}
    {{- end -}}
  {{- end -}}
  {{- $doomed := list -}}
  {{- range $name, $object := $atRisk -}}
    {{- if and (include "poolkeeper.owns" (list $ $object)) (ne (get $object.metadata.annotations "helm.sh/resource-policy") "keep") -}}
      {{- $doomed = append $doomed $name -}}
    {{- end -}}
  {{- end -}}
  {{- with $doomed -}}
    {{- fail (printf "With these values Helm would delete environments. Pass the values of the running release, or first run: kubectl annotate %s helm.sh/resource-policy=keep" (join " " .)) -}}
  {{- end -}}

  {{- if and .Values.deploy (not $live) -}}
    {{- range (lookup "apps/v1" "Deployment" "" "").items -}}
      {{- if and (include "poolkeeper.owns" (list $ .)) (or .spec.replicas .status.replicas) -}}
        {{- fail (printf "This release runs %s/%s, and %s/%s would start beside it. Pass the values of the running release, or stop that Deployment first." .metadata.namespace .metadata.name $s.namespace $s.name) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}

{{- /* A Capsule that serves quota pools has webhooks on them. */ -}}
{{- if .Values.quotaPools.enabled -}}
  {{- range $configuration := (lookup "admissionregistration.k8s.io/v1" "ValidatingWebhookConfiguration" "" "").items -}}
    {{- range .webhooks -}}
      {{- range .rules -}}
        {{- if and (contains "capsule" $configuration.metadata.name) (has "capsule.clastix.io" .apiGroups) (has "resourcepools" .resources) -}}
          {{- fail (printf "Capsule serves quota pools here (ValidatingWebhookConfiguration %s). Stop it and remove its webhooks, or set quotaPools.enabled=false." $configuration.metadata.name) -}}
        {{- end -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
