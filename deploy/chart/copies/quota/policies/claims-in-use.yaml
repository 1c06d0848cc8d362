# A quota claim that workloads use cannot be resized, moved or deleted. Release it first.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-quota-claims-in-use
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [capsule.clastix.io]
        apiVersions: [v1beta2]
        resources: [resourcepoolclaims]
        operations: [UPDATE, DELETE]
  matchConditions:
    - name: in-use
      expression: oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Bound' && c.status == 'True')
  variables:
    - name: pool
      expression: string(oldObject.?status.?pool.?name.orValue(''))
    - name: before
      expression: oldObject.spec.claim
    - name: after
      expression: object.spec.claim
    # A huge exponent would keep the API server busy, so such an amount is compared as text alone.
    - name: readableBefore
      expression: >-
        variables.before.filter(r, string(variables.before[r]).matches('^[-+.0-9]{1,60}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$')
        && isQuantity(string(variables.before[r])))
    - name: readableAfter
      expression: >-
        variables.after.filter(r, string(variables.after[r]).matches('^[-+.0-9]{1,60}([a-zA-Z]{1,2}|[eE][-+]?[0-9]{1,2})?$')
        && isQuantity(string(variables.after[r])))
    - name: keepsAmounts
      expression: >-
        variables.before == variables.after
        || (size(variables.before) == size(variables.after) && variables.before.all(r,
        r in variables.readableBefore && r in variables.readableAfter
        && quantity(string(variables.before[r])).compareTo(quantity(string(variables.after[r]))) == 0))
    # Applying a manifest that leaves the pool blank blanks the field, and the controller fills it in again.
    - name: keepsPool
      expression: object.spec.pool in [oldObject.spec.pool, dyn(''), dyn(variables.pool)]
  validations:
    - expression: request.operation != 'UPDATE' || (variables.keepsAmounts && variables.keepsPool)
      reason: Forbidden
      messageExpression: >-
        'cannot change the requested resources while claim is allocated to a resourcepool ' + variables.pool
    - expression: request.operation != 'DELETE'
      reason: Forbidden
      messageExpression: >-
        'cannot delete the pool while claim is used in resourcepool ' + variables.pool
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-quota-claims-in-use
spec:
  policyName: poolkeeper-quota-claims-in-use
  validationActions: [Deny]
