apiVersion: v1
kind: Namespace
metadata:
  name: ss
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: ss
  namespace: poolboy
spec:
  template:
    enable: true
    definition:
      stringData:
        user: '{{ user }}'
  override:
    apiVersion: v1
    kind: Secret
    metadata:
      name: o-{{ guid }}
      namespace: ss
  parameters:
  - name: user
    allowUpdate: true
    default:
      value: nobody
  matchIgnore:
  - /stringData/user
  updateFilters:
  - pathMatch: /stringData/user
  readinessCheck: data.user is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourcePool
metadata:
  name: ss
  namespace: poolboy
spec:
  minAvailable: 1
  provider:
    name: ss
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata:
  name: c
  namespace: ss
spec:
  provider:
    name: ss
    parameterValues:
      user: ann
