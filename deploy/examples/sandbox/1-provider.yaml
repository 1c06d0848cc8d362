# A sandbox for an AI agent: a running Pod with no network and no credentials, in which the claimant may run commands.
#
#   poolkeeper claim agent-sandbox -- sh -c 'kubectl exec -n $CLAIM_NAMESPACE $CLAIM_POD -- python -c "print(6 * 7)"'
#
# A container shares its node's kernel. For code that may be hostile, add a runtimeClassName such as gvisor.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: agent-sandbox
spec:
  catalogue:
    title: Agent sandbox
    description: A Python container with no network, in which an AI agent can run code.
  parameters:
    - name: python
      validation:
        openAPIV3Schema: { type: string, enum: ['3.12', '3.13'], default: '3.13', description: The version of Python }
  objects:
    - name: namespace
      manifest:
        apiVersion: v1
        kind: Namespace
        metadata:
          name: agent-{{ guid }}
          labels:
            pod-security.kubernetes.io/enforce: restricted
    - name: isolation
      manifest:
        apiVersion: networking.k8s.io/v1
        kind: NetworkPolicy
        metadata:
          name: deny-all
          namespace: '{{ objects.namespace.metadata.name }}'
        spec:
          podSelector: {}
          policyTypes: [Ingress, Egress]
    - name: account
      manifest:
        apiVersion: v1
        kind: ServiceAccount
        metadata:
          name: sandbox
          namespace: '{{ objects.namespace.metadata.name }}'
        automountServiceAccountToken: false
    - name: pod
      manifest:
        apiVersion: v1
        kind: Pod
        metadata:
          name: sandbox
          namespace: '{{ objects.isolation.metadata.namespace }}' # so the Pod comes after the policy, and goes before it
        spec:
          serviceAccountName: '{{ objects.account.metadata.name }}'
          terminationGracePeriodSeconds: 1
          containers:
            - name: sandbox
              image: python:{{ python }}-slim
              command: [sleep, infinity]
              workingDir: /tmp
              resources:
                limits: { cpu: '1', memory: 1Gi, ephemeral-storage: 2Gi }
              securityContext:
                runAsNonRoot: true
                runAsUser: 1000
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
                seccompProfile: { type: RuntimeDefault }
    - name: role
      manifest:
        apiVersion: rbac.authorization.k8s.io/v1
        kind: Role
        metadata:
          name: exec
          namespace: '{{ objects.namespace.metadata.name }}'
        rules:
          - apiGroups: ['']
            resources: [pods, pods/exec]
            resourceNames: [sandbox]
            verbs: [get, create]
    - name: access
      manifest:
        apiVersion: rbac.authorization.k8s.io/v1
        kind: RoleBinding
        metadata:
          name: claimant
          namespace: '{{ objects.namespace.metadata.name }}'
        roleRef: { kind: Role, name: '{{ objects.role.metadata.name }}' }
        subjects:
          - kind: Group
            name: system:serviceaccounts:{{ resource_claim.namespace }}
  outputs:
    namespace: '{{ objects.namespace.metadata.name }}'
    pod: '{{ objects.pod.metadata.name }}'
  lifespan: { default: 1h, maximum: 8h }
