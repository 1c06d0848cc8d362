# Takes a warm sandbox from the pool. With `size: large` none would fit, and one would be built for it.
# A claim can be in any namespace. Its sandbox is named in status.summary.namespace, and goes when the claim does.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata:
  name: my-sandbox
spec:
  provider:
    name: sandbox
    parameterValues:
      size: small
      owner: team-a
