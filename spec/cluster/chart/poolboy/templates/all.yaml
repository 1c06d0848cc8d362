{{- $name := .Values.nameOverride }}
{{- $namespace := .Values.namespace.name | default $name }}
apiVersion: v1
kind: Namespace
metadata: { name: {{ $namespace }} }
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: resourcehandles.{{ $name }}.gpte.redhat.com }
spec:
  group: {{ $name }}.gpte.redhat.com
  scope: Namespaced
  names: { kind: ResourceHandle, plural: resourcehandles, singular: resourcehandle }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: { type: object, x-kubernetes-preserve-unknown-fields: true }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: {{ $name }}, namespace: {{ $namespace }} }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: {{ $name }}, namespace: {{ $namespace }} }
rules:
  - { apiGroups: ["", apps], resources: [pods, replicasets], verbs: ["*"] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: {{ $name }}, namespace: {{ $namespace }} }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }} }
subjects:
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ $namespace }} }
---
apiVersion: v1
kind: Service
metadata: { name: {{ $name }}, namespace: {{ $namespace }} }
spec:
  selector: { app.kubernetes.io/name: {{ $name }}, app.kubernetes.io/component: manager }
  ports:
    - { name: metrics, port: 9091 }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ $name }}, namespace: {{ $namespace }} }
spec:
  replicas: {{ .Values.replicaCount }}
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: {{ $name }}, app.kubernetes.io/instance: {{ .Release.Name }} }
    matchExpressions:
      - { key: app.kubernetes.io/component, operator: In, values: [manager] }
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ $name }}
        app.kubernetes.io/instance: {{ .Release.Name }}
        app.kubernetes.io/component: manager
    spec:
      serviceAccountName: {{ $name }}
      terminationGracePeriodSeconds: 30
      containers:
        - name: manager
          image: {{ .Values.image.repository }}:{{ .Values.image.tagOverride | default "v1.17.3" }}
          env:
            - { name: OPERATOR_MODE, value: manager }
          livenessProbe:
            tcpSocket: { port: 8080 }
