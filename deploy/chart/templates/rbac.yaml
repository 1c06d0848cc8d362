{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- $managedIn := dict -}}

{{ include "poolkeeper.role" (dict "s" $s) }}
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaims]
  verbs: [delete, get, list, patch, watch]
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaims/status]
  verbs: [patch, update]
{{- /* A set makes claims. */}}
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaims]
  verbs: [create]
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaimsets]
  verbs: [get, list, patch, watch]
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaimsets/status]
  verbs: [patch]
- apiGroups: [{{ quote $s.domain }}]
  resources: [catalogueentries]
  verbs: [create, delete, list, update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [user.openshift.io]
  resources: [identities, users]
  verbs: [get]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- if .Values.rbac.outputSecrets }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create, delete, get, list, patch, watch]
{{- end }}
{{- if ne (toString .Values.claimantPolicy) "false" }}
- apiGroups: [admissionregistration.k8s.io]
  resources: [validatingadmissionpolicies, validatingadmissionpolicybindings]
  resourceNames: [{{ print "claimant." $s.domain | quote }}]
  verbs: [get, list, watch]
{{- end }}
{{- /* An operator that runs elsewhere gets no Role. */}}
{{- if not .Values.deploy }}
{{ include "poolkeeper.ownRules" $s }}
{{- end }}
{{- if .Values.quotaPools.enabled }}
{{ include "poolkeeper.quotaRules" . }}
{{- end }}
{{- range $entry := .Values.rbac.managedKinds }}
{{- range .namespaces }}
{{- $_ := set $managedIn . (append (get $managedIn . | default list) $entry) }}
{{- else }}
{{ include "poolkeeper.managedRule" $entry }}
{{- end }}
{{- end }}
{{- with .Values.rbac.extraRules }}
{{ toYaml . }}
{{- end }}

{{- range $role, $verbs := dict "admin" "[create, delete, get, list, patch, update, watch]" "edit" "[get, list, watch]" }}
{{- $labels := dict (print "rbac.authorization.k8s.io/aggregate-to-" $role) "true" }}
{{ include "poolkeeper.role" (dict "s" $s "suffix" (print "-aggregate-to-" $role) "labels" $labels) }}
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaims, resourceclaimsets]
  verbs: {{ $verbs }}
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaimsets/scale]
  verbs: {{ eq $role "admin" | ternary "[get, patch, update]" "[get]" }}
{{- if and $.Values.quotaPools.enabled $.Values.quotaPools.aggregateRoles }}
- apiGroups: [capsule.clastix.io]
  resources: [resourcepoolclaims]
  verbs: {{ $verbs }}
{{- end }}
{{- end }}

{{- /* Approval is part of a claim's status, so this role must never reach that. */}}
{{- $toEdit := empty .Values.rbac.aggregateTenantToEdit | ternary (dict) (dict "rbac.authorization.k8s.io/aggregate-to-edit" "true") }}
{{ include "poolkeeper.role" (dict "s" $s "suffix" "-tenant" "labels" $toEdit) }}
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaims, resourceclaimsets]
  verbs: [create, delete, get, list, patch, update, watch]
- apiGroups: [{{ quote $s.domain }}]
  resources: [resourceclaimsets/scale]
  verbs: [get, patch, update]

{{- /* An entry has no namespace, so a tenant's RoleBinding could not grant it. */}}
{{- $catalogue := dict "s" $s "suffix" "-catalogue-reader" }}
{{ include "poolkeeper.role" $catalogue }}
- apiGroups: [{{ quote $s.domain }}]
  resources: [catalogueentries]
  verbs: [get, list, watch]
{{- /* `helm upgrade --reuse-values` brings no default for a value that is new. */}}
{{- with hasKey .Values.rbac "catalogueReaders" | ternary .Values.rbac.catalogueReaders (list "system:authenticated") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
{{ include "poolkeeper.roleMetadata" $catalogue }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: {{ print $s.name $catalogue.suffix | quote }}
subjects:
{{- range . }}
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: {{ quote . }}
{{- end }}
{{- end }}

{{- if .Values.deploy }}
{{ include "poolkeeper.binding" (dict "s" $s) }}
{{- $own := dict "s" $s "namespace" $s.namespace }}
{{ include "poolkeeper.role" $own }}
{{ include "poolkeeper.ownRules" $s }}
{{ include "poolkeeper.binding" $own }}

{{- range $namespace, $entries := $managedIn }}
{{- $managed := dict "s" $s "suffix" "-managed-kinds" "namespace" $namespace }}
{{ include "poolkeeper.role" $managed }}
{{- range $entries }}
{{ include "poolkeeper.managedRule" . }}
{{- end }}
{{ include "poolkeeper.binding" $managed }}
{{- end }}

{{- if .Values.serviceAccount.create }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ quote $s.serviceAccount }}
  namespace: {{ quote $s.namespace }}
  labels: {{- toYaml $s.labels | nindent 4 }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
