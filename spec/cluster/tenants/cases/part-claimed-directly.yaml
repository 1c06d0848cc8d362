apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c4-part, namespace: poolboy}
spec:
  requireParameters: true
  override: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: part-, namespace: lab}}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c4-env, namespace: poolboy}
spec:
  requireParameters: true
  approval: {required: true}
  lifespan: {maximum: 20s}
  linkedResourceProviders: [{name: c4-part}]
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: c4}
spec: {provider: {name: c4-part}}
