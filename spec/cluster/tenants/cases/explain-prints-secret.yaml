apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata: {name: login, namespace: poolboy}
spec:
  template: {enable: true}
  override:
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: "login-{{ guid }}", namespace: default}
    data: {user: student, password: made-up-example}
  redactState: [/data/password]
  readinessCheck: data.password is defined
  statusSummaryTemplate:
    user: "{{ resources[0].state.data.user }}"
    password: "{{ resources[0].state.data.password }}"
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceClaim
metadata: {name: my-login, namespace: default}
spec: {provider: {name: login}}
