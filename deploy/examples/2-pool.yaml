# Keeps three small sandboxes built and waiting, and builds another whenever a claim takes one.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata:
  name: sandboxes
spec:
  minAvailable: 3
  provider:
    name: sandbox
    parameterValues:
      size: small
