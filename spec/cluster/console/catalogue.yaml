# Each provider builds a ConfigMap, so that no other controller is needed.
kind: ResourceProvider
metadata: { name: database }
spec:
  catalogue:
    title: PostgreSQL database
    description: An empty database with a login of its own, for tests and experiments.
  parameters:
    - name: size
      default: { value: small }
      validation: { openAPIV3Schema: { type: string, title: Size, enum: [small, large] } }
    - name: purpose
      allowUpdate: true
      default: { value: testing }
      validation:
        openAPIV3Schema: { type: string, title: Purpose, description: What it is for., maxLength: 60 }
        checks: [{ name: production is not allowed, check: "value != 'production'" }]
    - name: connections
      default: { value: 10 }
      validation: { openAPIV3Schema: { type: integer, title: Connections, minimum: 1, maximum: 100 } }
    - name: backups
      default: { value: false }
      validation: { openAPIV3Schema: { type: boolean, title: Nightly backups } }
    - name: extensions
      validation: { openAPIV3Schema: { type: array, title: Extensions, items: { type: string } } }
    - name: settings
      validation: { openAPIV3Schema: { type: object, title: Settings } }
  vars: { adminPassword: never-published }
  template:
    enable: true
    definition: { data: { size: '{{ size }}', purpose: '{{ purpose }}' } }
  matchIgnore: [/data/purpose]
  updateFilters: [{ pathMatch: /data/purpose }]
  override: { apiVersion: v1, kind: ConfigMap, metadata: { name: 'database-{{ guid }}', namespace: LAB } }
  readinessCheck: data.size is defined
  outputs: { host: 'db-{{ guid }}.example.com', dashboard: 'https://db-{{ guid }}.example.com/', purpose: '{{ purpose }}' }
  secretOutputs: { password: 'pw-{{ guid }}' }
  lifespan: { default: 4h, maximum: 6h }
  deletion: { timeout: 1s }
---
kind: ResourcePool
metadata: { name: databases }
spec: { minAvailable: 3, maxAvailable: 20, provider: { name: database } }
---
kind: ResourceProvider
metadata: { name: lab }
spec:
  catalogue:
    title: Workshop lab
    description: A terminal and an editor in the browser, with the exercises checked out.
  template: { enable: true }
  override: { apiVersion: v1, kind: ConfigMap, metadata: { name: 'lab-{{ guid }}', namespace: LAB } }
  readinessCheck: metadata.name is defined
  lifespan: { default: 8h }
---
kind: ResourcePool
metadata: { name: labs }
spec: { minAvailable: 2, maxTotal: 2, provider: { name: lab } }
---
kind: ResourceProvider
metadata: { name: gpu }
spec:
  catalogue:
    title: GPU workstation
    description: A machine with one GPU. It is built when you ask, once a request is approved.
  approval: { required: true }
  parameters:
    - name: project
      required: true
      validation: { openAPIV3Schema: { type: string, title: Project } }
  template: { enable: true }
  override: { apiVersion: v1, kind: ConfigMap, metadata: { name: 'gpu-{{ guid }}', namespace: LAB } }
  readinessCheck: metadata.name is defined
  lifespan: { default: 1d }
---
kind: ResourceProvider
metadata: { name: unlisted }
spec:
  override: { apiVersion: v1, kind: ConfigMap, metadata: { name: unlisted, namespace: LAB } }
