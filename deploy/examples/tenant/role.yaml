# All that `poolkeeper claim`, `extend`, `release` and `poolkeeper/client` need, in the namespace of the claims.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: poolkeeper-tenant
rules:
  - apiGroups: [poolboy.gpte.redhat.com]
    resources: [resourceclaims, resourceclaimsets]
    verbs: [create, delete, get, list, patch, watch]
  - apiGroups: [poolboy.gpte.redhat.com]
    resources: [resourceclaimsets/scale] # for `kubectl scale`
    verbs: [get, patch, update]
  # A claim's outputs are in a Secret. This lets the tenant read any Secret of the namespace whose name they know.
  - apiGroups: ['']
    resources: [secrets]
    verbs: [get]
