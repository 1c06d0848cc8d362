{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- if and .Values.deploy $s.isSeveral -}}
{{- if .Values.podDisruptionBudget.enabled }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {{- include "poolkeeper.metadata" (list $s "") | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.podDisruptionBudget.maxUnavailable }}
  selector:
    matchLabels: {{- toYaml $s.operatorPods | nindent 6 }}
{{- end }}
{{- with .Values.autoscaling }}
{{- if .enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{- include "poolkeeper.metadata" (list $s "") | nindent 2 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ quote $s.name }} }
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: {{ .targetCPUUtilizationPercentage }} }
  {{- /* A new replica lists everything, which must not call for yet another. */}}
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 120
{{- end }}
{{- end }}
{{- end }}
