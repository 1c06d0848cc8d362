apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c5-long, namespace: poolboy}
spec:
  override: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: long-, namespace: lab}}
  lifespan: {default: 7d, maximum: 30d}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c5-short, namespace: poolboy}
spec:
  override: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: short-, namespace: lab}}
  lifespan: {maximum: 20s}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: c5}
spec: {resources: [{provider: {name: c5-long}, template: {}}]}
