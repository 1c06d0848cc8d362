# A sandbox is a namespace and, inside it, a claim on the budget.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: budgeted-namespace
spec:
  linkOnly: true
  adoption: Never
  template:
    enable: true
  override:
    apiVersion: v1
    kind: Namespace
    metadata:
      name: sandbox-{{ guid }}
      labels:
        example.com/budget: sandboxes
  readinessCheck: status.phase == 'Active'
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: budgeted-sandbox
spec:
  requireParameters: true
  adoption: Never
  linkedResourceProviders:
    - name: budgeted-namespace
      waitFor: phase == 'Active'
      templateVars:
        - name: phase
          from: /status/phase
        - name: sandbox_namespace
          from: /metadata/name
  template:
    enable: true
  override:
    apiVersion: capsule.clastix.io/v1beta2
    kind: ResourcePoolClaim
    metadata:
      name: budget
      namespace: '{{ sandbox_namespace }}'
    spec:
      pool: sandboxes
      claim:
        requests.cpu: 500m
        requests.memory: 1Gi
  # Bound has one of these reasons once the claim is in the ledger and the namespace's quota holds its amounts.
  readinessCheck: >-
    status is defined
    and status.conditions | selectattr('reason', 'in', ['Unused', 'InUse']) | list | length > 0
  statusSummaryTemplate:
    namespace: '{{ resources[0].state.metadata.name }}'
