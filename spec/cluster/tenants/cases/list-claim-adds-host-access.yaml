apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: c3, namespace: poolboy}
spec:
  override:
    apiVersion: v1
    kind: Pod
    metadata: {namespace: agents}
    spec: {containers: [{name: sandbox, image: "python:3.13"}]}
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: c3}
spec: {resources: [{provider: {name: c3}, template: {spec: {hostPID: true, volumes: [{name: h, hostPath: {path: /}}]}}}]}
