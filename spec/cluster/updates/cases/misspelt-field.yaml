apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.example.com, labels: {step: "1"}}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {engine: {type: string}, encrypted: {type: boolean}}}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: database, namespace: poolboy, labels: {step: "2"}}
spec:
  template: {enable: true}
  override:
    apiVersion: example.com/v1
    kind: Database
    metadata: {name: "db-{{ guid }}", namespace: default}
    spec: {engine: postgres, encrpyted: true} # misspelt
  readinessCheck: spec.engine is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: my-database, namespace: default, labels: {step: "2"}}
spec: {provider: {name: database}}
