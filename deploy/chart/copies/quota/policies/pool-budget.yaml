# A quota pool cannot be given a budget below what it has granted.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-quota-pool-budget
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [capsule.clastix.io]
        apiVersions: [v1beta2]
        resources: [resourcepools]
        operations: [UPDATE]
  matchConditions:
    - name: budget-changes
      expression: object.spec.quota.?hard.orValue({}) != oldObject.spec.quota.?hard.orValue({})
  variables:
    - name: hard
      expression: object.spec.quota.?hard.orValue({})
    - name: used
      expression: oldObject.?status.?allocation.?used.orValue({})
    - name: granted
      expression: variables.used.filter(r, quantity(string(variables.used[r])).isGreaterThan(quantity('0')))
    # A huge exponent would keep the API server busy. The controller reports what is not readable here.
    - name: readable
      expression: >-
        variables.hard.filter(r, string(variables.hard[r]).matches('^[-+.0-9]{1,60}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$')
        && isQuantity(string(variables.hard[r])))
    - name: removed
      expression: variables.granted.filter(r, !(r in variables.hard))
    - name: reduced
      expression: >-
        variables.granted.filter(r, r in variables.readable
        && quantity(string(variables.hard[r])).isLessThan(quantity(string(variables.used[r]))))
  validations:
    - expression: size(variables.removed) == 0
      reason: Forbidden
      messageExpression: >-
        'can not remove resource ' + string(variables.removed[0]) + ' as it is still being allocated. '
        + 'Remove corresponding claims or keep the resources in the pool'
    - expression: size(variables.reduced) == 0
      reason: Forbidden
      messageExpression: >-
        'can not reduce ' + string(variables.reduced[0]) + ' usage to ' + string(variables.hard[variables.reduced[0]])
        + ' because quantity ' + string(variables.used[variables.reduced[0]]) + ' is claimed . '
        + 'Remove corresponding claims or keep the resources in the pool'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-quota-pool-budget
spec:
  policyName: poolkeeper-quota-pool-budget
  validationActions: [Deny]
