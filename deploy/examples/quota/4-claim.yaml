# Takes a warm sandbox. Its namespace appears in status.summary.namespace.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata:
  name: my-budgeted-sandbox
spec:
  provider:
    name: budgeted-sandbox
