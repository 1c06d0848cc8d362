apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c1-part, namespace: poolboy}
spec:
  override: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: part-, namespace: lab}}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c1-env, namespace: poolboy}
spec:
  approval: {required: true}
  requireParameters: true
  linkedResourceProviders: [{name: c1-part}]
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata: {name: c1, namespace: poolboy}
spec: {minAvailable: 1, provider: {name: c1-env}}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: c1}
spec: {resources: [{provider: {name: c1-part}, template: {}}]}
