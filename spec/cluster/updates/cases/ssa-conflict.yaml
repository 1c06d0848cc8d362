apiVersion: v1
kind: Namespace
metadata:
  name: sa
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: sa
  namespace: poolboy
spec:
  template:
    enable: true
  override:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: o-{{ guid }}
      namespace: sa
    data:
      a: '1'
  default:
    data:
      size: small
  updateFilters:
  - pathMatch: /data/.*
  lifespan:
    default: 8h
    maximum: 7d
  readinessCheck: metadata.name is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata:
  name: c
  namespace: sa
spec:
  resources:
  - provider:
      apiVersion: poolboy.gpte.redhat.com/v1
      kind: ResourceProvider
      name: sa
      namespace: poolboy
    template:
      data:
        owner: ann
