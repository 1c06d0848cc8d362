{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if and .Values.deploy (.Values.flowSchema).enabled -}}
{{- $flow := .Values.flowSchema -}}
{{- $metadata := include "poolkeeper.roleMetadata" (dict "s" $s) -}}
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
{{ $metadata }}
spec:
  matchingPrecedence: {{ $flow.matchingPrecedence | default 1000 }}
  priorityLevelConfiguration:
    name: {{ $flow.priorityLevel | default $s.name | quote }}
  {{- /* All requests come from one user, so only the namespace tells one tenant's burst from another's claim. */}}
  distinguisherMethod:
    type: ByNamespace
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: { name: {{ quote $s.serviceAccount }}, namespace: {{ quote $s.namespace }} }
      resourceRules:
        - { verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true }
      nonResourceRules:
        - { verbs: ["*"], nonResourceURLs: ["*"] }

{{- if not $flow.priorityLevel }}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
{{ $metadata }}
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: {{ $flow.nominalConcurrencyShares | default 100 }}
    {{- /* An idle operator should cost the cluster's other clients little. */}}
    lendablePercent: 75
    limitResponse:
      type: Queue
      queuing: { queues: 64, handSize: 6, queueLengthLimit: 50 }
{{- end }}
{{- end }}
