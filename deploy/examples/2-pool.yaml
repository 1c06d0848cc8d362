# Keeps three previews built and waiting, and builds another whenever a claim takes one.
# Providers and pools go in the operator's namespace, and the operator needs the right to manage their kinds.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata:
  name: previews
spec:
  minAvailable: 3
  provider:
    name: preview
