# The budget that all sandboxes share: enough for four.
apiVersion: capsule.clastix.io/v1beta2
kind: ResourcePool
metadata:
  name: sandboxes
spec:
  selectors:
    - matchLabels:
        example.com/budget: sandboxes
  quota:
    hard:
      requests.cpu: '2'
      requests.memory: 4Gi
  config:
    # A namespace whose claim is still waiting can run nothing.
    defaultsZero: true
