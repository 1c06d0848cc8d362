# Releasing a quota claim gives its share to others while its workloads keep running, so tenants may not.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-quota-release
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [capsule.clastix.io]
        apiVersions: [v1beta2]
        resources: [resourcepoolclaims]
        operations: [UPDATE]
  matchConditions:
    - name: in-use
      expression: oldObject.?status.?conditions.orValue([]).exists(c, c.type == 'Bound' && c.status == 'True')
    - name: asks-for-release
      expression: >-
        string(object.metadata.?annotations[?'projectcapsule.dev/release'].orValue('')).lowerAscii() == 'true'
        && string(oldObject.metadata.?annotations[?'projectcapsule.dev/release'].orValue('')).lowerAscii() != 'true'
  variables:
    - name: pool
      expression: string(oldObject.?status.?pool.?name.orValue(''))
  validations:
    # The right is on the pool, which is cluster-scoped, so no Role in the claim's namespace can give it.
    - expression: >-
        authorizer.group('capsule.clastix.io').resource('resourcepools').name(variables.pool).check('release').allowed()
        || authorizer.group('capsule.clastix.io').resource('resourcepools').name(variables.pool).check('update').allowed()
      reason: Forbidden
      messageExpression: >-
        'releasing a claim in use takes the verb release or update on resourcepool ' + variables.pool
        + '. Stop its workloads instead, or ask an administrator'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-quota-release
spec:
  policyName: poolkeeper-quota-release
  validationActions: [Deny]
