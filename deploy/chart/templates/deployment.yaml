{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if .Values.deploy -}}
{{- $v := .Values -}}
{{- $live := lookup "apps/v1" "Deployment" $s.namespace $s.name -}}
{{- $selection := include "poolkeeper.selection" (list . $live) | fromJson -}}
{{- $strategy := include "poolkeeper.strategy" (list . $live) -}}
{{- $mode := dict "poolkeeper/mode" $s.mode -}}
{{- $names := pick $s.labels "app.kubernetes.io/name" "app.kubernetes.io/instance" -}}
{{- $labels := merge (dict) $selection.labels $s.operatorPods $mode $names ($v.podLabels | default dict) -}}
{{- $pod := include "poolkeeper.exclusion" (list . $selection.selector $labels) | fromJson -}}
{{- $natsFiles := include "poolkeeper.natsFiles" . | fromYamlArray -}}
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "poolkeeper.metadata" (list $s "") | nindent 2 }}
spec:
  {{- if not $v.autoscaling.enabled }}
  replicas: {{ int $v.replicaCount }}
  {{- end }}
  selector: {{- toYaml $selection.selector | nindent 4 }}
  strategy:
    type: {{ $strategy }}
    {{- if eq $strategy "RollingUpdate" }}
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
    {{- end }}
  template:
    metadata:
      labels: {{- toYaml $pod.labels | nindent 8 }}
      annotations: {{- merge (dict "poolkeeper/peers" (include "poolkeeper.peers" .)) ($v.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ quote $s.serviceAccount }}
      automountServiceAccountToken: true
      {{- /* A Service named "metrics" would otherwise set METRICS_PORT. */}}
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      {{- include "poolkeeper.given" (dict
        "securityContext" $v.podSecurityContext
        "imagePullSecrets" $v.imagePullSecrets
        "priorityClassName" $v.priorityClassName
        "nodeSelector" $v.nodeSelector
        "tolerations" $v.tolerations
        "affinity" $pod.affinity
        "topologySpreadConstraints" ($v.topologySpreadConstraints | default (and $s.hasPeers (include "poolkeeper.spread" $s.operatorPods | fromYamlArray)))
      ) | trim | nindent 6 }}
      containers:
        - name: operator
          {{- /* Poolboy's image has no such command, so it can never run in these pods. */}}
          command: [poolkeeper, run]
          image: {{ quote $s.image }}
          {{- include "poolkeeper.given" (dict "imagePullPolicy" $v.image.pullPolicy "resources" $v.resources "securityContext" $v.securityContext) | trim | nindent 10 }}
          env:
            {{- range $name, $value := dict
              "OPERATOR_DOMAIN" $s.domain
              "OPERATOR_NAMESPACE" $s.namespace
              "OPERATOR_MODE" $v.operatorMode
              "MANAGE_CLAIMS_INTERVAL" (int64 $v.manageClaimsInterval)
              "MANAGE_HANDLES_INTERVAL" (int64 $v.manageHandlesInterval)
              "MANAGE_POOLS_INTERVAL" (int64 $v.managePoolsInterval)
              "RESOURCE_REFRESH_INTERVAL" (int64 $v.resourceRefreshInterval)
              "CLUSTER_DOMAIN" $v.clusterDomain
              "LOG_LEVEL" $v.logLevel
              "ETA_TEMPLATES_ENABLED" $v.etaTemplates
              "STRICT_TENANCY" $v.strictTenancy
              "EVENTS_URL" ($v.events | default dict).url
              "EXPIRY_WARNING_SECONDS" (kindIs "invalid" $v.expiryWarningSeconds | ternary "" (int64 $v.expiryWarningSeconds | toString))
              "LEADER_ELECTION" $s.isElected
              "SHARD_LABELS" (eq (toString $v.shardLabels) "false" | ternary "false" "")
              "QUOTA_POOLS_ENABLED" $v.quotaPools.enabled
            }}
            {{- if $value }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
            {{- end }}
            {{- with ($v.events | default dict).existingSecret }}
            - name: EVENTS_TOKEN
              valueFrom:
                secretKeyRef: { name: {{ quote . }}, key: token }
            {{- end }}
            {{- if $s.isSharded }}
            {{- include "poolkeeper.natsEnv" . | nindent 12 }}
            {{- end }}
            {{- with $v.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - { name: metrics, containerPort: 9091 }
            - { name: probes, containerPort: 8080 }
          readinessProbe:
            httpGet: { path: /readyz, port: probes }
            periodSeconds: 3
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: probes }
            initialDelaySeconds: 10
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
      {{- with $natsFiles }}
          volumeMounts:
            - { name: nats, mountPath: /etc/poolkeeper/nats, readOnly: true }
      volumes:
        - name: nats
          projected:
            sources: {{- toYaml . | nindent 14 }}
      {{- end }}
{{- end }}
