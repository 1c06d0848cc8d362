# Keeps two sandboxes warm, each with its quota already granted.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata:
  name: budgeted-sandboxes
spec:
  minAvailable: 2
  provider:
    name: budgeted-sandbox
