{{- $s := include "poolkeeper.settings" . | fromJson -}}
{{- /* An upgrade with --reuse-values lacks the value, and gets the default. */ -}}
{{- if and .Values.deploy (ne (toString .Values.claimantPolicy) "false") -}}
{{- $key := print $s.domain "/claimant" -}}
# The operator believes a claim's annotation {{ $key }} only while this policy and its binding exist.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ print "claimant." $s.domain | quote }}
  labels: {{- toYaml $s.labels | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [{{ quote $s.domain }}]
        apiVersions: ["*"]
        resources: [resourceclaims, resourceclaimsets]
        operations: [CREATE, UPDATE]
  matchConditions:
    # The operator makes a set's claims for whoever made the set.
    - name: not-the-operator
      expression: request.userInfo.username != 'system:serviceaccount:{{ $s.namespace }}:{{ $s.serviceAccount }}'
  variables:
    - name: claimant
      expression: object.metadata.?annotations[?'{{ $key }}'].orValue('')
    - name: before
      expression: "oldObject == null ? '' : oldObject.metadata.?annotations[?'{{ $key }}'].orValue('')"
  validations:
    # Whoever may impersonate every user could make the claim as that user anyway, and a restore has to.
    - expression: >-
        variables.claimant in ['', variables.before, request.userInfo.username]
        || authorizer.group('').resource('users').check('impersonate').allowed()
      reason: Forbidden
      messageExpression: >-
        'the annotation {{ $key }} has to be your own user name, which is ' + request.userInfo.username
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ print "claimant." $s.domain | quote }}
  labels: {{- toYaml $s.labels | nindent 4 }}
spec:
  policyName: {{ print "claimant." $s.domain | quote }}
  validationActions: [Deny]
{{- end }}
