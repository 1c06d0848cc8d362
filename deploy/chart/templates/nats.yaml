{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if and .Values.deploy .Values.nats.enabled -}}
{{- $nats := .Values.nats -}}
{{- $name := print $s.name "-nats" -}}
{{- $isCluster := gt (int $nats.replicas) 1 -}}
{{- $config := include "poolkeeper.natsConfig" . -}}
{{- /* Its own name keeps it out of the operator's selectors. */ -}}
{{- $_ := set $s.labels "app.kubernetes.io/name" $name -}}
{{- $metadata := include "poolkeeper.metadata" (list $s "-nats") | nindent 2 -}}
{{- /* The image runs as root unless it is given a user. OpenShift gives it one, and refuses any other. */ -}}
{{- $user := $s.isOpenShift | ternary (dict) (dict "runAsUser" 1000 "runAsGroup" 1000) -}}

{{- /* Manifests for an unknown cluster have to name a user, so they also ask OpenShift to allow that. */ -}}
{{- if $s.mayBeOpenShift }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- $metadata }}
{{- $grant := dict "s" $s "suffix" "-nats" "namespace" $s.namespace "account" $name }}
{{ include "poolkeeper.role" $grant }}
# Lets NATS run as user 1000 on OpenShift, and means nothing elsewhere. Setting the value `openshift` leaves it out.
- apiGroups: [security.openshift.io]
  resources: [securitycontextconstraints]
  resourceNames: [nonroot-v2]
  verbs: [use]
{{ include "poolkeeper.binding" $grant }}
{{- end }}

{{- if not $nats.existingSecret }}
---
apiVersion: v1
kind: Secret
metadata: {{- $metadata }}
data:
  password: {{ include "poolkeeper.natsPassword" . | b64enc | quote }}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- $metadata }}
data:
  nats.conf: | {{- $config | trim | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata: {{- $metadata }}
spec:
  selector: {{- toYaml $s.natsPods | nindent 4 }}
  ports:
    - { name: client, port: 4222, appProtocol: tcp }
---
apiVersion: v1
kind: Service
metadata: {{- include "poolkeeper.metadata" (list $s "-nats-routes") | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- toYaml $s.natsPods | nindent 4 }}
  ports:
    - { name: route, port: 6222, appProtocol: tcp }
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- $metadata }}
spec:
  replicas: {{ $nats.replicas }}
  serviceName: {{ $name }}-routes
  podManagementPolicy: Parallel
  selector:
    matchLabels: {{- toYaml $s.natsPods | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (pick $s.labels "app.kubernetes.io/name" "app.kubernetes.io/instance") $s.natsPods | toYaml | nindent 8 }}
      annotations:
        poolkeeper/config: {{ print $config (include "poolkeeper.peers" .) | sha256sum | trunc 12 | quote }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      {{- include "poolkeeper.given" (dict
        "securityContext" (merge (dict) (.Values.podSecurityContext | default dict) $user)
        "serviceAccountName" (and $s.mayBeOpenShift $name)
        "imagePullSecrets" .Values.imagePullSecrets
        "priorityClassName" .Values.priorityClassName
        "nodeSelector" ($nats.nodeSelector | default .Values.nodeSelector)
        "tolerations" ($nats.tolerations | default .Values.tolerations)
        "topologySpreadConstraints" (and $isCluster (include "poolkeeper.spread" $s.natsPods | fromYamlArray))
      ) | trim | nindent 6 }}
      containers:
        - name: nats
          image: {{ quote $nats.image }}
          args: [--config, /etc/poolkeeper/nats.conf]
          {{- include "poolkeeper.given" (dict "resources" $nats.resources "securityContext" .Values.securityContext) | trim | nindent 10 }}
          {{- /* nats-server parses a variable as configuration, so text that starts with a digit needs quotes. */}}
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: PASSWORD
              valueFrom: { secretKeyRef: { name: {{ $nats.existingSecret | default $name | quote }}, key: password } }
            - { name: SERVER_NAME, value: "'$(POD_NAME)'" }
            - { name: QUOTED_PASSWORD, value: "'$(PASSWORD)'" }
            {{- if $isCluster }}
            {{- range until (int $nats.replicas) }}
            - name: ROUTE_{{ . }}
              value: "'nats://route:$(PASSWORD)@{{ $name }}-{{ . }}.{{ $name }}-routes.{{ $s.namespace }}.svc:6222'"
            {{- end }}
            {{- end }}
          ports:
            - { name: client, containerPort: 4222 }
            - { name: route, containerPort: 6222 }
            - { name: monitor, containerPort: 8222 }
          {{- /* Replicas work without JetStream, so its elections must not take a server out of service. */}}
          readinessProbe:
            httpGet: { path: /varz, port: monitor }
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /varz, port: monitor }
            initialDelaySeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - { name: config, mountPath: /etc/poolkeeper, readOnly: true }
            - { name: data, mountPath: /data }
      volumes:
        - name: config
          configMap: { name: {{ $name }} }
        - name: data
          emptyDir: { sizeLimit: 256Mi }

{{- if $isCluster }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- $metadata }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {{- toYaml $s.natsPods | nindent 6 }}
{{- end }}

{{- if $nats.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- $metadata }}
spec:
  podSelector:
    matchLabels: {{- toYaml $s.natsPods | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 4222 }]
      from:
        - podSelector:
            matchLabels: {{- toYaml $s.operatorPods | nindent 14 }}
        {{- with $nats.networkPolicy.extraClients }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    {{- if $isCluster }}
    - ports: [{ port: 6222 }]
      from:
        - podSelector:
            matchLabels: {{- toYaml $s.natsPods | nindent 14 }}
    {{- end }}
{{- end }}
{{- end }}
