apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c7, namespace: poolboy}
spec:
  requireParameters: true
  approval: {required: true}
  parameters: [{name: gpus}]
  template: {definition: {data: {gpus: "{{ gpus }}"}}}
  override: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: gated-, namespace: lab}}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: c7}
spec: {provider: {name: c7, parameterValues: {gpus: 1}}}
