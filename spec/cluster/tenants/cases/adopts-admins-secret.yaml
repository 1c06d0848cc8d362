apiVersion: v1
kind: Secret
metadata: {name: db-prod, namespace: lab}
stringData: {password: made-by-admin}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c8, namespace: poolboy}
spec:
  requireParameters: true
  parameters: [{name: app, required: true}]
  template: {definition: {metadata: {name: "db-{{ app }}"}}}
  override: {apiVersion: v1, kind: Secret, metadata: {namespace: lab}}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: c8}
spec: {provider: {name: c8, parameterValues: {app: prod}}}
