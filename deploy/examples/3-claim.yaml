# Takes a warm preview from the pool. With `postgres: 16` none would fit, and one would be built for it.
# A claim can be in any namespace. Its outputs are in the Secret my-preview-outputs, and the preview goes when it does.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata:
  name: my-preview
spec:
  provider:
    name: preview
    parameterValues:
      branch: fix-1
