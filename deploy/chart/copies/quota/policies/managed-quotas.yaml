# The ResourceQuotas of quota pools are written only by the operator and by administrators.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-quota-managed-quotas
spec:
  failurePolicy: Fail
  matchConstraints:
    objectSelector:
      matchLabels:
        projectcapsule.dev/managed-by: controller
    resourceRules:
      - apiGroups: ['']
        apiVersions: [v1]
        resources: [resourcequotas]
        operations: [CREATE, UPDATE, DELETE]
  variables:
    # The user that the operator runs as.
    - name: operator
      expression: "'system:serviceaccount:poolkeeper:poolkeeper'"
    - name: isGarbageCollector
      expression: >-
        request.userInfo.username in
        ['system:serviceaccount:kube-system:generic-garbage-collector', 'system:kube-controller-manager']
    - name: emptiesNamespace
      expression: >-
        request.operation == 'DELETE' && namespaceObject != null
        && has(namespaceObject.metadata.deletionTimestamp)
    # Whoever may edit every quota pool decides these quotas anyway.
    - name: isAdministrator
      expression: authorizer.group('capsule.clastix.io').resource('resourcepools').check('update').allowed()
  validations:
    - expression: >-
        request.userInfo.username == variables.operator || variables.isGarbageCollector
        || variables.emptiesNamespace || variables.isAdministrator
      reason: Forbidden
      message: Labeling resources as controller managed can only be done by the controller or administrators
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-quota-managed-quotas
spec:
  policyName: poolkeeper-quota-managed-quotas
  validationActions: [Deny]
