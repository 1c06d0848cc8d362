{{/*
What the values come to, as JSON. Every template starts with it, so values that cannot work are refused before anything
else can fail on them.
*/}}
{{- define "poolkeeper.settings" -}}
{{- $v := .Values -}}
{{- if not (and $v.nats $v.quotaPools $v.rbac $v.autoscaling $v.podDisruptionBudget) -}}
  {{- fail "This chart's defaults are missing. In place of --reuse-values, use --reset-then-reuse-values or -f with your values file." -}}
{{- end -}}
{{- $name := $v.nameOverride | default "poolboy" | trunc 63 | trimSuffix "-" -}}
{{- $isSharded := not (empty (or $v.nats.enabled $v.nats.url)) -}}
{{- $isElected := not (empty $v.leaderElection) -}}
{{- $hasPeers := or $isSharded $isElected -}}
{{- $isSeveral := or (gt (int $v.replicaCount) 1) $v.autoscaling.enabled -}}

{{- if $v.deploy -}}
  {{- if and $isSeveral (not $hasPeers) -}}
    {{- fail "Several replicas need NATS or leader election: set nats.enabled=true, nats.url or leaderElection=true, or run one replica without autoscaling." -}}
  {{- else if and $isElected $isSharded -}}
    {{- fail "With NATS all replicas work, and with leaderElection one does: set only one." -}}
  {{- else if and $isElected $v.autoscaling.enabled -}}
    {{- fail "With leaderElection only one replica works, so autoscaling needs NATS instead." -}}
  {{- else if and $v.nats.enabled $v.nats.url -}}
    {{- fail "nats.enabled runs a NATS and nats.url names another: set only one." -}}
  {{- else if and $v.nats.password (or $v.nats.existingSecret $v.nats.url) -}}
    {{- fail "nats.password is for bundled NATS without nats.existingSecret: put the credentials in that Secret alone." -}}
  {{- else if and $v.nats.enabled (or $v.nats.tls.caSecret $v.nats.tls.clientSecret (ne $v.nats.authentication "password")) -}}
    {{- fail "nats.tls and nats.authentication are for nats.url: bundled NATS takes a password, without TLS." -}}
  {{- else if and $v.nats.enabled (gt (len $name) 47) -}}
    {{- fail "With bundled NATS, nameOverride may have at most 47 characters." -}}
  {{- else if and (eq $v.strategy "RollingUpdate") (not $hasPeers) -}}
    {{- fail "strategy=RollingUpdate runs two replicas at once, which needs NATS or leader election: set nats.enabled=true, nats.url or leaderElection=true." -}}
  {{- else if and $v.autoscaling.enabled (not (or (($v.resources | default dict).requests).cpu (($v.resources | default dict).limits).cpu)) -}}
    {{- fail "autoscaling measures CPU against the request: set resources.requests.cpu." -}}
  {{- else if and $v.autoscaling.enabled (gt (int $v.autoscaling.minReplicas) (int $v.autoscaling.maxReplicas)) -}}
    {{- fail "autoscaling.minReplicas is above autoscaling.maxReplicas." -}}
  {{- end -}}
{{- end -}}

{{- $tag := $v.image.tagOverride | default (print "v" .Chart.AppVersion) -}}
{{- /* YAML reads a tag of digits as a float, which would print with an exponent. */ -}}
{{- $tag = kindIs "string" $tag | ternary $tag (toJson $tag) -}}
{{- /* Only discovery lists kinds. Without a cluster, Helm makes up a list of group versions. */ -}}
{{- $knowsCluster := .Capabilities.APIVersions.Has "apps/v1/Deployment" -}}
{{- $isOpenShift := kindIs "bool" $v.openshift | ternary $v.openshift (.Capabilities.APIVersions.Has "security.openshift.io/v1") -}}
{{- toJson (dict
  "name" $name
  "namespace" ($v.namespace.name | default $name)
  "domain" ($v.operatorDomain.name | default (empty $v.operatorDomain.generate | ternary "default" (print $name ".gpte.redhat.com")))
  "serviceAccount" ($v.serviceAccount.name | default (empty $v.serviceAccount.create | ternary "default" $name))
  "image" (eq $tag "-" | ternary $v.image.repository (print $v.image.repository ":" $tag))
  "tag" $tag
  "isSharded" $isSharded
  "isElected" $isElected
  "postsEvents" (not (empty ($v.events | default dict).url))
  "hasPeers" $hasPeers
  "mode" ($isSharded | ternary "sharded" ($isElected | ternary "elected" "standalone"))
  "isSeveral" $isSeveral
  "knowsCluster" $knowsCluster
  "isOpenShift" $isOpenShift
  "mayBeOpenShift" (not (or $knowsCluster $isOpenShift (kindIs "bool" $v.openshift)))
  "operatorPods" (dict "poolkeeper/operator" $name)
  "natsPods" (dict "poolkeeper/nats" $name)
  "labels" (dict
    "app.kubernetes.io/name" $name
    "app.kubernetes.io/instance" .Release.Name
    "app.kubernetes.io/version" .Chart.AppVersion
    "app.kubernetes.io/managed-by" .Release.Service
    "helm.sh/chart" (print .Chart.Name "-" .Chart.Version | replace "+" "_"))
) -}}
{{- end -}}

{{/* The metadata of an object in the operator's namespace. Takes the settings and a suffix for the name. */}}
{{- define "poolkeeper.metadata" -}}
{{- $s := first . -}}
name: {{ print $s.name (last .) | quote }}
namespace: {{ quote $s.namespace }}
labels: {{- toYaml $s.labels | nindent 2 }}
{{- end -}}

{{/* The annotations of what must outlive the release, since environments would go with it. */}}
{{- define "poolkeeper.kept" -}}
helm.sh/resource-policy: keep
argocd.argoproj.io/sync-options: Prune=false,Delete=false
{{- end -}}

{{/* Not empty if a live object belongs to this release. Takes the root and the object. */}}
{{- define "poolkeeper.owns" -}}
{{- $release := (first .).Release -}}
{{- $annotations := (last .).metadata.annotations | default dict -}}
{{- if and (eq (get $annotations "meta.helm.sh/release-name") $release.Name) (eq (get $annotations "meta.helm.sh/release-namespace") $release.Namespace) -}}
true
{{- end -}}
{{- end -}}

{{/* Prefers different nodes and zones. Takes the labels of the pods. */}}
{{- define "poolkeeper.spread" -}}
{{- range $key := list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
- topologyKey: {{ $key }}
  maxSkew: 1
  whenUnsatisfiable: ScheduleAnyway
  labelSelector:
    matchLabels: {{- toYaml $ | nindent 6 }}
{{- end }}
{{- end -}}

{{/* Those entries of a map that are not empty. */}}
{{- define "poolkeeper.given" -}}
{{- range $key, $value := . }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end -}}
