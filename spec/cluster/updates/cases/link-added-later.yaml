apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: disk, namespace: poolboy}
spec:
  template: {enable: true}
  override: {apiVersion: v1, kind: ConfigMap, metadata: {name: "disk-{{ guid }}", namespace: default}, data: {size: small}}
  readinessCheck: data.size is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: machine, namespace: poolboy}
spec:
  parameters:
    - {name: power, allowUpdate: true, default: {value: run}}
  template:
    enable: true
    definition: {data: {power: "{{ power }}"}}
  override: {apiVersion: v1, kind: ConfigMap, metadata: {name: machine, namespace: default}}
  updateFilters: [{pathMatch: /data/power}]
  readinessCheck: data.power is defined
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: my-machine, namespace: default}
spec:
  provider: {name: machine, parameterValues: {power: run}}
