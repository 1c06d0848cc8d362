# A values file written for Poolboy's chart works here, once `image` names poolkeeper's. See docs/deploying.md.

# Names the Deployment, the Service, the roles and their bindings. Empty means "poolboy".
nameOverride: ""

# The operator's namespace, which holds the providers, pools and handles. The release's namespace is not used.
namespace:
  create: true
  # Empty means the name above.
  name: ""

crds:
  create: true

# False renders only the CRDs, the ClusterRoles and the Anarchy grants, for an operator that runs elsewhere.
deploy: true

# Whether the cluster is OpenShift. Unset asks the cluster, which `helm template` cannot do.
openshift:

# The API group: `name`, or else <name>.gpte.redhat.com.
operatorDomain:
  name: ""
  generate: true

image:
  # No image is published: build deploy/Containerfile, and name your copy here.
  repository: poolkeeper
  pullPolicy: Always
  # Empty means v<appVersion>. "-" appends no tag, for a repository that ends in a digest.
  tagOverride: ""
  # An upgrade from Poolboy is refused while the repository or tag is still Poolboy's, unless this is true.
  isPoolkeeper: false
imagePullSecrets: []

# The operator's settings. Intervals are in seconds. Both modes do the whole job.
operatorMode: manager
manageClaimsInterval: 60
manageHandlesInterval: 60
managePoolsInterval: 10
resourceRefreshInterval: 600
clusterDomain: unknown
logLevel: info
# With eta, whoever may write a provider runs JavaScript with the operator's rights.
etaTemplates: false
# Providers take no tenant's fields without a validation, and adopt nothing unless they ask. Set it for a new
# installation. Poolboy's catalogues may rely on both.
strictTenancy: false
# How long before its end a claim is warned; 0 for never. Unset means 900.
expiryWarningSeconds:
extraEnv: []

# Posts CloudEvents about claims, and each claim's record when it ends.
events:
  url: ""
  # A Secret in the operator's namespace, whose key `token` is sent as a bearer token.
  existingSecret: ""

# More than one needs NATS or leaderElection.
replicaCount: 1

# In place of NATS: one replica works, and the others stand by to take over.
leaderElection: false

# With NATS, claims, handles and managed objects get a shard label, so that each replica receives only its share.
# If false they get none, and every replica receives them all.
shardLabels: true

# Needs NATS, and a CPU request in `resources`. It takes the place of replicaCount.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 6
  targetCPUUtilizationPercentage: 70

# Rendered only for several replicas.
podDisruptionBudget:
  enabled: true
  maxUnavailable: 1

# Recreate or RollingUpdate. Empty rolls several replicas if the running ones can share work with the new ones.
strategy: ""

# Has the scheduler hold a pod back while Poolboy's workers exist and, without NATS, while any other operator pod does.
exclusive: true

# The Deployment's selector. Helm finds it by itself; give it when rendered manifests replace a running Poolboy.
selectorLabels: {}

resources: {}
nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads several replicas over nodes and zones, where it can.
topologySpreadConstraints: []
priorityClassName: ""
podAnnotations: {}
podLabels: {}

# These two apply to bundled NATS too.
podSecurityContext:
  runAsNonRoot: true
  seccompProfile:
    type: RuntimeDefault
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]

serviceAccount:
  create: true
  name: ""
  annotations: {}

rbac:
  # The kinds that providers create. Without `namespaces`, an entry holds in the whole cluster.
  #   - apiGroups: [databases.example.com]
  #     resources: [databases]
  #     namespaces: [databases]
  managedKinds: []
  # More rules for the operator's ClusterRole, as written.
  extraRules: []
  # Gives whoever may edit a namespace the rights of the ClusterRole <name>-tenant: to make, change and delete claims.
  aggregateTenantToEdit: false
  # The groups that may read the catalogue: the entries of providers that have spec.catalogue. [] is for none.
  catalogueReaders: [system:authenticated]
  # For providers with outputs: lets the operator keep a Secret beside each claim. RBAC cannot tell that Secret from
  # others, so this grants them all. For only some namespaces, list secrets in managedKinds instead.
  outputSecrets: false

# Installs the admission policy that vouches for a claim's annotation DOMAIN/claimant. Without it, none is believed.
claimantPolicy: true

# Gives the operator's requests a share of the API server of their own, by API Priority and Fairness.
flowSchema:
  enabled: false
  # Lower goes first. Kubernetes' own schema for service accounts has 9000.
  matchingPrecedence: 1000
  # An existing priority level. Empty makes one, with these shares. All other service accounts have 100 together.
  priorityLevel: ""
  nominalConcurrencyShares: 100

service:
  type: ClusterIP
  ports:
    - name: metrics
      port: 9091

nats:
  # Runs NATS in the operator's namespace.
  enabled: false
  # Or names one that runs elsewhere: nats://host:4222 or tls://host:4222, separated by commas.
  url: ""
  # A Secret in the operator's namespace with the credentials. Bundled NATS reads its key `password`.
  existingSecret: ""

  # For a NATS that runs elsewhere.
  # What existingSecret holds: `password` (keys user and password), `token` (key token) or `creds` (key creds).
  authentication: password
  tls:
    # A Secret with the key ca.crt.
    caSecret: ""
    # A Secret with the keys tls.crt and tls.key.
    clientSecret: ""
  # The NAME in this installation's subjects, for a server that limits them.
  installation: ""

  # For bundled NATS.
  # 1 or 3.
  replicas: 1
  # Empty draws one, which `helm upgrade` keeps. `helm template` draws anew each time: use existingSecret there.
  password: ""
  image: docker.io/library/nats:2.11-alpine
  networkPolicy:
    enabled: true
    # NetworkPolicy peers that may connect besides the operator.
    extraClients: []
  resources:
    requests: { cpu: 50m, memory: 64Mi }
    limits: { memory: 256Mi }
  nodeSelector: {}
  tolerations: []

quotaPools:
  enabled: false
  # CRDs that are there already, such as Capsule's, are left alone.
  crds: true
  # The ValidatingAdmissionPolicies that guard budgets and claims in use.
  policies: true
  # Among them, the one that lets only administrators release a claim in use.
  restrictRelease: true
  # Lets namespace administrators make quota claims, and editors read them.
  aggregateRoles: true

# A ServiceMonitor, and the StringSecret with its credentials. Unset renders each if the cluster serves its kind,
# which `helm template` cannot tell.
enablePrometheusMetrics:
metrics:
  username: metrics
  # The ServiceMonitor alone. Unset follows enablePrometheusMetrics.
  serviceMonitor:
  # For the ServiceMonitor and the PrometheusRule, if Prometheus selects them by label.
  labels: {}
  # A PrometheusRule.
  alerts: false
  # A ConfigMap for Grafana's sidecar.
  dashboard: false

# Lets the operator manage AnarchySubjects, and Anarchy edit and delete claims and handles.
anarchy:
  create: false
  domain: anarchy.gpte.redhat.com
  namespace: anarchy-operator
  service: anarchy-operator

# Poolboy's fullnameOverride, resourceHandlerCount, resourceHandlerResources and resourceWatchResources have no effect.
