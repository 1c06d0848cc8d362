apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: cluster, namespace: poolboy, labels: {step: "1"}}
spec:
  template: {enable: true}
  override: {apiVersion: v1, kind: ConfigMap, metadata: {name: "cluster-{{ guid }}", namespace: default}, data: {word: hello}}
  readinessCheck: data.word is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: short-demo, namespace: poolboy, labels: {step: "1"}}
spec:
  linkedResourceProviders: [{name: cluster}]
  lifespan: {default: 4h, maximum: 8h}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: long-project, namespace: poolboy, labels: {step: "1"}}
spec:
  linkedResourceProviders: [{name: cluster}]
  lifespan: {default: 14d, maximum: 30d}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata: {name: long-projects, namespace: poolboy, labels: {step: "1"}}
spec:
  provider: {name: long-project}
  minAvailable: 1
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: my-demo, namespace: default, labels: {step: "2"}}
spec: {provider: {name: short-demo}}
