apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: preview
spec:
  catalogue: { title: Preview, description: A namespace with a PostgreSQL database for testing a branch. }
  parameters:
    - { name: branch, default: { value: main }, allowUpdate: true } # any warm preview will do
    - name: postgres # only a preview with this version will do
      validation: { openAPIV3Schema: { type: integer, enum: [16, 17], default: 17, description: Major version } }
  vars:
    ns: '{{ objects.namespace.metadata.name }}' # what uses this waits for the namespace
  objects:
    - name: namespace
      manifest:
        apiVersion: v1
        kind: Namespace
        metadata:
          name: preview-{{ guid }}
          annotations: { branch: '{{ branch }}' }
    - name: login
      manifest:
        apiVersion: v1
        kind: Secret
        metadata: { name: login, namespace: '{{ ns }}' }
        stringData:
          POSTGRES_PASSWORD: "{{ '[a-z0-9]{24}' | strgen }}" # drawn once
    - name: service
      manifest:
        apiVersion: v1
        kind: Service
        metadata: { name: db, namespace: '{{ ns }}' }
        spec:
          selector: { app: db }
          ports: [{ port: 5432 }]
    - name: database
      manifest:
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: { name: db, namespace: '{{ ns }}' }
        spec:
          serviceName: '{{ objects.service.metadata.name }}'
          selector:
            matchLabels: { app: db }
          template:
            metadata:
              labels: { app: db }
            spec:
              containers:
                - name: postgres
                  image: postgres:{{ postgres }}
                  envFrom:
                    - secretRef: { name: '{{ objects.login.metadata.name }}' }
                  readinessProbe:
                    tcpSocket: { port: 5432 }
    - name: access # it mentions the claim, so it is made once there is one
      manifest:
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata: { name: claimant, namespace: '{{ ns }}' }
        roleRef: { kind: ClusterRole, name: edit }
        subjects:
          - kind: Group
            name: system:serviceaccounts:{{ resource_claim.namespace }}
  outputs:
    namespace: '{{ ns }}'
    host: '{{ objects.service.metadata.name }}.{{ ns }}.svc'
  secretOutputs:
    password: '{{ objects.login.data.POSTGRES_PASSWORD | b64decode }}'
  lifespan: { default: 8h, maximum: 3d }
