apiVersion: v1
kind: Namespace
metadata:
  name: jd
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: jd
  namespace: poolboy
spec:
  template:
    enable: true
  override:
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: setup
      namespace: jd
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - name: c
            image: example.invalid/x:1
  updateFilters:
  - pathMatch: /spec/.*
  readinessCheck: metadata.name is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata:
  name: c
  namespace: jd
spec:
  provider:
    name: jd
---
apiVersion: v1
kind: Namespace
metadata:
  name: sc
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: sc
  namespace: poolboy
spec:
  template:
    enable: true
  override:
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: app
      namespace: sc
    spec:
      selector:
        matchLabels:
          a: b
      template:
        metadata:
          labels:
            a: b
        spec:
          containers:
          - name: app
            image: example.invalid/app:1
  updateFilters:
  - pathMatch: /spec/.*
  readinessCheck: metadata.name is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata:
  name: c
  namespace: sc
spec:
  provider:
    name: sc
