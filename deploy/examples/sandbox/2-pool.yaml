# Keeps five sandboxes running, so that an agent waits for no image and no scheduler. None is used twice.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata:
  name: agent-sandboxes
spec:
  minAvailable: 5
  deleteUnhealthyResourceHandles: true # replaces one whose Pod has failed
  provider:
    name: agent-sandbox
