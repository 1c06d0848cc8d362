# A sandbox: a namespace that holds a Secret and a ConfigMap. It needs no other controller, so it works on any cluster.
# A provider builds one object, and links put other providers' objects before its own.
#
# Providers and pools go in the operator's namespace, and the operator needs the right to manage these three kinds.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: sandbox-namespace
spec:
  linkOnly: true # a part, which no claim can ask for by itself
  adoption: Never # it never takes over an object that exists
  template:
    enable: true # render the Jinja in `override`
  override:
    apiVersion: v1
    kind: Namespace
    metadata:
      name: sandbox-{{ guid }} # each handle has a guid of its own
  readinessCheck: status.phase == 'Active'
---
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: sandbox-login
spec:
  linkOnly: true
  adoption: Never
  linkedResourceProviders:
    - name: sandbox-namespace
      waitFor: phase == 'Active' # the Secret is not created before this holds
      templateVars: # values from the linked object
        - name: phase
          from: /status/phase
        - name: sandbox_namespace
          from: /metadata/name
  template:
    enable: true
  override:
    apiVersion: v1
    kind: Secret
    metadata:
      name: login
      namespace: '{{ sandbox_namespace }}'
    stringData:
      password: "{{ '[a-zA-Z0-9]{24}' | strgen }}" # drawn once for each handle
  # A claim's status shows its objects. Leave the password out.
  redactState:
    - /data
  readinessCheck: data.password is defined
---
# The provider that pools and claims name.
apiVersion: poolboy.gpte.redhat.com/v1
kind: ResourceProvider
metadata:
  name: sandbox
spec:
  adoption: Never
  linkedResourceProviders:
    - name: sandbox-login
      waitFor: sandbox_namespace is defined
      templateVars:
        - name: sandbox_namespace
          from: /metadata/namespace
  # A claim may set these, and nothing else.
  requireParameters: true
  parameters:
    - name: size
      default:
        value: small
      validation:
        openAPIV3Schema:
          type: string
          enum: [small, large]
    - name: owner
      allowUpdate: true
      default:
        value: nobody
      validation:
        openAPIV3Schema:
          type: string
          maxLength: 63
  template:
    enable: true
    # What the parameters make. A warm handle serves a claim if this part is the same for both ...
    definition:
      data:
        size: '{{ size }}'
        owner: '{{ owner }}'
  # ... apart from these paths,
  matchIgnore:
    - /data/owner
  # which are then updated in the object that already exists.
  updateFilters:
    - pathMatch: /data/owner
  # Merged over the definition, so no claim can change it.
  override:
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: settings
      namespace: '{{ sandbox_namespace }}'
  readinessCheck: data.size is defined
  # Becomes status.summary of the claim.
  statusSummaryTemplate:
    namespace: sandbox-{{ resource_handle.guid }}
  lifespan:
    default: 8h # then the claim and its sandbox are deleted
    maximum: 7d # the most that a claim's spec.lifespan.end can get
