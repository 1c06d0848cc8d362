{{/*
Two operators may run at once only if they share work over one NATS, or elect a leader. Three things see to that:

1. The strategy is Recreate, unless the running pods are peers of the new ones.
2. The scheduler covers what Recreate does not: Poolboy's workers, which outlive the Deployment's pod; an evicted pod
   without peers that is still stopping; and its ReplicaSet, which Kubernetes scales up first when the count and the pod
   change together.
3. Without a cluster to look at, the selector is one that Poolboy's cannot be, so the API server refuses the change.
*/}}

{{/* A digest of what decides whether two replicas meet. It is too short to give a password away. */}}
{{- define "poolkeeper.peers" -}}
{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- $nats := .Values.nats -}}
{{- $server := $nats.url -}}
{{- if $nats.enabled -}}
  {{- $server = list $nats.replicas $nats.existingSecret (include "poolkeeper.natsPassword" .) -}}
{{- else if $s.isElected -}}
  {{- $server = "lease" -}}
{{- end -}}
{{- list $s.domain $server $nats.installation | toJson | sha256sum | trunc 6 -}}
{{- end -}}

{{/* The strategy's type. Takes the root and the live Deployment, which may be empty. */}}
{{- define "poolkeeper.strategy" -}}
{{- $root := first . -}}
{{- $live := last . -}}
{{- $s := include "poolkeeper.settings" $root | fromJson -}}
{{- $running := dig "spec" "template" "metadata" "annotations" "poolkeeper/peers" "" $live -}}
{{- if and $live (ne $running (include "poolkeeper.peers" $root)) -}}
Recreate
{{- else if $root.Values.strategy -}}
{{ $root.Values.strategy }}
{{- else if and $s.isSeveral (or $live (not $root.Values.selectorLabels)) -}}
RollingUpdate
{{- else -}}
Recreate
{{- end -}}
{{- end -}}

{{/*
The selector, which can never change, and the pod labels that satisfy it, as JSON. Takes the root and the live
Deployment.
*/}}
{{- define "poolkeeper.selection" -}}
{{- $root := first . -}}
{{- $live := last . -}}
{{- $s := include "poolkeeper.settings" $root | fromJson -}}
{{- $labels := $root.Values.selectorLabels | default (merge (dict "app.kubernetes.io/name" $s.name) $s.operatorPods) -}}
{{- $selector := dict "matchLabels" $labels -}}
{{- if $live -}}
  {{- $selector = $live.spec.selector -}}
  {{- $labels = deepCopy ($selector.matchLabels | default dict) -}}
  {{- range $selector.matchExpressions -}}
    {{- $labels = merge $labels (pick $live.spec.template.metadata.labels .key) -}}
  {{- end -}}
{{- end -}}
{{- toJson (dict "selector" $selector "labels" $labels) -}}
{{- end -}}

{{/*
The pod's `affinity`, with the pods to wait for, and its `labels`, as JSON. Takes the root, the selector and the labels.

The admission plugin LimitPodHardAntiAffinityTopology refuses required anti-affinity to anything wider than a node. So a
pod that must be alone asks to be both on its predecessor's node and off it. No node will do until the predecessor has
gone, and then any will, since the scheduler waives the affinity of the first pod that matches its own terms.

That needs the pod to match every affinity term. It cannot beside terms from the values, or when it waits for Poolboy's
workers and not for its peers. Those cases use anti-affinity to every node.

When a pod goes, the scheduler looks again at once only if that pod matched every anti-affinity term, and otherwise
after five minutes. So while Poolboy has workers, the term for them is widened to our pods, and there is no second one.
*/}}
{{- define "poolkeeper.exclusion" -}}
{{- $root := first . -}}
{{- $labels := last . -}}
{{- $s := include "poolkeeper.settings" $root | fromJson -}}
{{- $affinity := deepCopy ($root.Values.affinity | default dict) -}}
{{- if $root.Values.exclusive -}}
  {{- $selectors := list -}}
  {{- range include "poolkeeper.workers" $s.namespace | fromJson -}}
    {{- $expressions := list (dict "key" "poolkeeper/nats" "operator" "DoesNotExist") -}}
    {{- range $key, $values := . -}}
      {{- $_ := set $labels $key (get $labels $key | default "poolkeeper") -}}
      {{- $values = set $values (get $labels $key) true | keys | sortAlpha -}}
      {{- $expressions = append $expressions (dict "key" $key "operator" "In" "values" $values) -}}
    {{- end -}}
    {{- $selectors = append $selectors (dict "matchExpressions" $expressions) -}}
  {{- end -}}

  {{- $required := "requiredDuringSchedulingIgnoredDuringExecution" -}}
  {{- $isWide := or $selectors (get ($affinity.podAffinity | default dict) $required) -}}
  {{- if not (or $selectors $s.hasPeers) -}}
    {{- $selectors = list (deepCopy (index . 1)) -}}
  {{- end -}}
  {{- range $selector := $selectors -}}
    {{- if $s.hasPeers -}}
      {{- $isNoPeer := dict "key" "poolkeeper/mode" "operator" "NotIn" "values" (list $s.mode) -}}
      {{- $_ := set . "matchExpressions" (append .matchExpressions $isNoPeer) -}}
    {{- end -}}
    {{- /* Every node that can run an operator has the same value of kubernetes.io/os. */ -}}
    {{- $keys := dict "podAntiAffinity" "kubernetes.io/os" -}}
    {{- if not $isWide -}}
      {{- $keys = dict "podAffinity" "kubernetes.io/hostname" "podAntiAffinity" "kubernetes.io/hostname" -}}
    {{- end -}}
    {{- range $kind, $key := $keys -}}
      {{- $rules := get $affinity $kind | default dict -}}
      {{- $terms := append (get $rules $required | default list) (dict "topologyKey" $key "labelSelector" $selector) -}}
      {{- $_ := set $affinity $kind (set $rules $required $terms) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson (dict "affinity" $affinity "labels" $labels) -}}
{{- end -}}

{{/* The labels of Poolboy's worker pods in a namespace, as JSON: for each set of keys, each key's set of values. */}}
{{- define "poolkeeper.workers" -}}
{{- $groups := dict -}}
{{- range $pod := (lookup "v1" "Pod" . "").items -}}
  {{- range $pod.spec.containers -}}
    {{- range .env -}}
      {{- if and $pod.metadata.labels (eq .name "OPERATOR_MODE") (has .value (list "resource-handler" "resource-watch")) -}}
        {{- $id := keys $pod.metadata.labels | sortAlpha | join " " -}}
        {{- $group := get $groups $id | default dict -}}
        {{- range $key, $value := $pod.metadata.labels -}}
          {{- $_ := set $group $key (set (get $group $key | default dict) $value true) -}}
        {{- end -}}
        {{- $_ := set $groups $id $group -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- toJson $groups -}}
{{- end -}}
