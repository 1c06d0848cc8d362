{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if .Values.deploy -}}
{{- $metrics := .Values.metrics -}}
{{- $wanted := .Values.enablePrometheusMetrics -}}
{{- $isUnset := kindIs "invalid" $wanted -}}
{{- $wantsMonitor := kindIs "bool" $metrics.serviceMonitor | ternary $metrics.serviceMonitor $wanted -}}
{{- $isUndecided := kindIs "invalid" $wantsMonitor -}}
{{- /* OpenShift comes with the Prometheus operator's kinds. */ -}}
{{- $isServed := or (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1") (and $s.isOpenShift (not $s.knowsCluster)) -}}
{{- $hasMonitor := or $wantsMonitor (and $isUndecided $isServed) -}}
{{- $hasSecret := or $wanted (and $isUnset (.Capabilities.APIVersions.Has "secretgenerator.mittwald.de/v1alpha1")) -}}
{{- $selectable := merge (dict "labels" (deepCopy ($metrics.labels | default dict))) $s -}}

{{- /* The operator ignores these credentials, but scrape configurations made for Poolboy refer to them. */ -}}
{{- if $hasSecret }}
---
apiVersion: secretgenerator.mittwald.de/v1alpha1
kind: StringSecret
metadata: {{- include "poolkeeper.metadata" (list $s "-metrics-credentials") | nindent 2 }}
spec:
  forceRegenerate: false
  data:
    metrics_username: {{ quote $metrics.username }}
  fields:
    - { fieldName: metrics_password, encoding: hex, length: "32" }
{{- end }}

{{- if $hasMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- include "poolkeeper.metadata" (list $selectable "-metrics") | nindent 2 }}
spec:
  selector:
    matchLabels: {{- pick $s.labels "app.kubernetes.io/name" | toYaml | nindent 6 }}
  endpoints:
    - port: metrics
      path: /metrics
      interval: 30s
      {{- if $hasSecret }}
      basicAuth:
        username: { name: {{ $s.name }}-metrics-credentials, key: metrics_username }
        password: { name: {{ $s.name }}-metrics-credentials, key: metrics_password }
      {{- end }}
{{- else if and $isUndecided (not $s.knowsCluster) }}
---
# The ServiceMonitor is left out, because Helm had no cluster to ask whether that kind is served.
# Set metrics.serviceMonitor to true to render it, or to false to drop this note.
{{- end }}

{{- if $metrics.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "poolkeeper.metadata" (list $selectable "") | nindent 2 }}
{{- $target := printf "job=%q, namespace=%q" $s.name $s.namespace }}
spec: {{- .Files.Get "monitoring/alerts.yaml" | replace "job=\"poolboy\"" $target | fromYaml | toYaml | nindent 2 }}
{{- end }}

{{- if $metrics.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata: {{- include "poolkeeper.metadata" (list (merge (dict "labels" (dict "grafana_dashboard" "1")) $s) "-dashboard") | nindent 2 }}
data:
  poolkeeper.json: {{ .Files.Get "monitoring/dashboard.json" | quote }}
{{- end }}
{{- end }}
