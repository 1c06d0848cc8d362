{{/* What the operator does in its own namespace. Takes the settings. */}}
{{- define "poolkeeper.ownRules" -}}
{{- if .isElected -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ print "poolkeeper." .domain | quote }}]
  verbs: [get, update]
{{ end -}}
- apiGroups: [{{ quote .domain }}]
  resources: [resourcehandles]
  verbs: [create, delete, get, list, patch, update, watch]
- apiGroups: [{{ quote .domain }}]
  resources: [resourcewatches]
  verbs: [create, delete, get, list, patch, watch]
- apiGroups: [{{ quote .domain }}]
  resources: [resourcepools]
  verbs: [get, list, patch, watch]
{{- /* OpenShift lets only those who may delete an object give it an owner. */}}
- apiGroups: [{{ quote .domain }}]
  resources: [resourcepoolscalings]
  verbs: [delete, get, list, patch, watch]
- apiGroups: [{{ quote .domain }}]
  resources: [resourceproviders]
  verbs: [get, list, watch]
- apiGroups: [{{ quote .domain }}]
  resources: [resourcehandles/status, resourcepools/status, resourcepoolscalings/status, resourceproviders/status]
  verbs: [patch]
{{- /* Only for providers with rollout.type NewOnly. */}}
- apiGroups: [apps]
  resources: [controllerrevisions]
  verbs: [create, delete, get, list, watch]
{{- /* The usage counters' marks, and the ledgers of maxClaims. A namespace owns a ledger, which on OpenShift takes delete. */}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create, delete, get, patch]
{{- if .postsEvents }}
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create, delete, get, list, watch]
{{- end }}
{{- end -}}

{{- define "poolkeeper.quotaRules" -}}
- apiGroups: [""]
  resources: [resourcequotas]
  verbs: [create, delete, get, list, patch, watch]
- apiGroups: [capsule.clastix.io]
  resources: [resourcepools]
  verbs: [get, list, patch, watch]
{{- /* OpenShift asks for delete on what is given an owner, and for update on the owner's finalizers. */}}
- apiGroups: [capsule.clastix.io]
  resources: [resourcepoolclaims]
  verbs: [delete, get, list, patch, watch]
- apiGroups: [capsule.clastix.io]
  resources: [resourcepools/finalizers]
  verbs: [update]
- apiGroups: [capsule.clastix.io]
  resources: [resourcepools/status, resourcepoolclaims/status]
  verbs: [patch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create]
{{- end -}}

{{/* The rule for an entry of rbac.managedKinds. */}}
{{- define "poolkeeper.managedRule" -}}
- apiGroups: {{ toJson .apiGroups }}
  resources: {{ toJson .resources }}
  verbs: [create, delete, get, list, patch, watch]
{{- end -}}

{{/*
Starts a role, whose rules follow. Takes the settings `s`, a `suffix` for its name, a `namespace` unless it is a
ClusterRole, and more `labels`.
*/}}
{{- define "poolkeeper.role" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ empty .namespace | ternary "ClusterRole" "Role" }}
{{ include "poolkeeper.roleMetadata" . }}
rules:
{{- end -}}

{{/* Binds the role that the same arguments make: to the operator, unless an `account` and its `home` are given. */}}
{{- define "poolkeeper.binding" -}}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "poolkeeper.roleMetadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ print .s.name (.suffix | default "") | quote }}
subjects:
- kind: ServiceAccount
  name: {{ .account | default .s.serviceAccount | quote }}
  namespace: {{ .home | default .s.namespace | quote }}
{{- end -}}

{{- define "poolkeeper.roleMetadata" -}}
metadata:
  name: {{ print .s.name (.suffix | default "") | quote }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- merge (dict) .s.labels (.labels | default dict) | toYaml | nindent 4 }}
{{- end -}}
