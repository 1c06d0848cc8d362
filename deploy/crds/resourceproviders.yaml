apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceproviders.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Namespaced
  names:
    kind: ResourceProvider
    plural: resourceproviders
    singular: resourceprovider
    shortNames: [pkprovider]
    categories: [poolkeeper]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Api Version
          type: string
          jsonPath: .spec.override.apiVersion
          description: The API version of its objects.
        - name: Kind
          type: string
          jsonPath: .spec.override.kind
          description: The kind of its objects.
        - name: State
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          description: The reason of the Ready condition.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: Time since creation.
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          description: The message of the Ready condition.
          priority: 1
      schema:
        openAPIV3Schema:
          description: Says how to build one kind of managed object, what claims may ask of it, and when it is ready.
          type: object
          required: [apiVersion, kind, metadata, spec]
          properties:
            apiVersion:
              description: The API group and version of this object.
              type: string
            kind:
              description: The kind of this object.
              type: string
            metadata:
              type: object
              properties:
                name:
                  type: string
                  maxLength: 63
                  pattern: ^[a-z0-9A-Z]([a-z0-9A-Z\-._]*[a-z0-9A-Z])?$
            spec:
              description: The current version applies to all claims and handles, old ones too.
              type: object
              properties:
                override:
                  description: Merged over each entry's template to give the managed object, so it always wins. Rendered if
                    template.enable is true.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                template:
                  description: How templates are rendered.
                  type: object
                  properties:
                    definition:
                      description: The entry's template, rendered from the parameter values.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    enable:
                      description: Render default and override instead of taking them literally. Other templates are always rendered.
                      type: boolean
                    style:
                      description: The template language, jinja2 by default. eta runs JavaScript, and works only where the operator has
                        ETA_TEMPLATES_ENABLED=true.
                      type: string
                      enum: [jinja2, eta]
                vars:
                  description: Template variables. One that is a string is itself a template.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                parameters:
                  description: The inputs of a claim that names this provider.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Its key in parameterValues, and its name in templates.
                        type: string
                      required:
                        description: It must have a value; a default counts.
                        type: boolean
                      allowUpdate:
                        description: It may be changed after the claim's values were first accepted.
                        type: boolean
                      default:
                        description: Used when the claim gives no value.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          value:
                            description: A fixed value of any type. Not rendered.
                            nullable: true
                            x-kubernetes-preserve-unknown-fields: true
                          template:
                            description: Rendered once for each claim. Beats a fixed value.
                            type: string
                      validation:
                        description: What values are accepted.
                        type: object
                        properties:
                          openAPIV3Schema:
                            description: An OpenAPI 3.0 schema for the value.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          checks:
                            description: Conditions that must hold, tried after the schema. They see the variable value and all other parameters.
                            type: array
                            items:
                              type: object
                              required: [name, check]
                              properties:
                                name:
                                  description: Shown to the user when the check fails.
                                  type: string
                                check:
                                  description: The condition.
                                  type: string
                requireParameters:
                  description: Refuse claims that list spec.resources, since those are not subject to the checks on parameters.
                  type: boolean
                linkOnly:
                  description: Refuse claims that name, list or match this provider. Only links reach it.
                  type: boolean
                adoption:
                  description: Whether to take over an object that already exists under the definition's name. Always by default, and
                    Never where the operator has STRICT_TENANCY=true.
                  type: string
                  enum: [Always, Never]
                access:
                  description: Who may claim from this provider, and how many. The first rule that selects the claim's namespace applies,
                    and if none does the claim is refused. Without this field everyone may.
                  type: array
                  maxItems: 100
                  items:
                    type: object
                    required: [namespaceSelector]
                    properties:
                      namespaceSelector:
                        description: A label selector for namespaces. An empty one selects all.
                        type: object
                        properties:
                          matchLabels:
                            description: Labels that the namespace must have.
                            type: object
                            additionalProperties:
                              type: string
                              # Dropping a label that has no value would widen the rule. Kept, it makes the rule refuse.
                              nullable: true
                          matchExpressions:
                            description: Requirements that must all be met.
                            type: array
                            items:
                              type: object
                              required: [key, operator]
                              properties:
                                key:
                                  description: The key of a label.
                                  type: string
                                operator:
                                  description: How the label relates to the values.
                                  type: string
                                  enum: [In, NotIn, Exists, DoesNotExist]
                                values:
                                  description: For In and NotIn.
                                  type: array
                                  items:
                                    type: string
                      maxClaims:
                        description: How many claims each selected namespace may have bound at once. Others wait.
                        type: integer
                        minimum: 0
                      priority:
                        description: Waiting claims of a higher priority are served first. The default is 0, and a pool's rule
                          goes before a provider's.
                        type: integer
                        minimum: -1000000
                        maximum: 1000000
                      maxLifespan:
                        description: The longest that a claim may last, such as 4h. Not rendered.
                        type: string
                linkedResourceProviders:
                  description: Providers whose entries come before this one's.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name:
                        description: Name of the linked provider.
                        type: string
                      resourceName:
                        description: Name of the linked entry; by default the provider's name.
                        type: string
                      when:
                        description: A condition. The link generates no entry while it is false.
                        type: string
                      parameterValues:
                        description: Values for the linked provider, each rendered. Nothing else is passed on.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      waitFor:
                        description: A condition. This provider's object is held back until the linked one exists and it is true.
                        type: string
                      templateVars:
                        description: Values from the linked object, for use in override and waitFor.
                        type: array
                        items:
                          type: object
                          required: [from, name]
                          properties:
                            name:
                              description: Name of the variable.
                              type: string
                            from:
                              description: A JSON Pointer into the linked object.
                              type: string
                resourceName:
                  description: Name of this provider's entry when a claim or pool names the provider; by default the provider's name.
                  type: string
                resourceRequiresClaim:
                  description: Create the object only once its handle is bound.
                  type: boolean
                match:
                  description: A claim's template that holds all of these values is assigned this provider.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                matchIgnore:
                  description: Regular expressions for JSON Pointers at which a warm handle's template may differ from the claim's.
                  type: array
                  items:
                    type: string
                default:
                  description: Fills gaps in the template of a claim's entry, once. Rendered if template.enable is true.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                validation:
                  description: What templates a claim that lists spec.resources may have.
                  type: object
                  properties:
                    openAPIV3Schema:
                      description: An OpenAPI 3.0 schema for the template.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    checks:
                      description: Conditions that must hold, tried after the schema. They see the top-level keys of the template.
                      type: array
                      items:
                        type: object
                        required: [name, check]
                        properties:
                          name:
                            description: Shown to the user when the check fails.
                            type: string
                          check:
                            description: The condition.
                            type: string
                rollout:
                  description: When an edit to this provider, or to one that it links to, reaches bound handles.
                  type: object
                  properties:
                    type:
                      description: Immediate, the default, updates them all at once. NewOnly keeps each on the revision that it was
                        bound with, until it is promoted.
                      type: string
                      enum: [Immediate, NewOnly]
                updatePolicy:
                  description: How an existing object is updated. Filters, the default, patches what updateFilters allow. Apply uses
                    server-side apply for the whole definition, and leaves what others have set.
                  type: string
                  enum: [Filters, Apply]
                updateFilters:
                  description: What may change in an existing object. The first filter that covers a path decides; without any, only the
                    operator's annotations change.
                  type: array
                  items:
                    type: object
                    required: [pathMatch]
                    properties:
                      pathMatch:
                        description: A regular expression for JSON Pointers.
                        type: string
                      allowedOps:
                        description: Which of add, remove and replace are allowed; all by default.
                        type: array
                        items:
                          type: string
                healthCheck:
                  description: A condition on the managed object. A handle that fails it is never bound.
                  type: string
                readinessCheck:
                  description: A condition on the managed object that says it is ready for use.
                  type: string
                objects:
                  description: The objects of one environment. Each is made once the objects that it names are ready, and deleted before them.
                  type: array
                  minItems: 1
                  maxItems: 100
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name, manifest]
                    properties:
                      name:
                        description: Templates see the object as objects.NAME.
                        type: string
                        maxLength: 63
                        pattern: ^[A-Za-z][A-Za-z0-9_-]*$
                      manifest:
                        description: The object. Its strings are templates, which see the parameters, guid and objects.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      when:
                        description: A condition on the parameters. The object is made only if it holds.
                        type: string
                      readyWhen:
                        description: A condition on the object, in place of the usual rules for its kind.
                        type: string
                      failedWhen:
                        description: A condition on the object that says that it has failed, in place of the usual rules for its kind.
                        type: string
                outputs:
                  description: Templates, by name, for what a claimant needs. They go into the claim's status.outputs and its Secret.
                  type: object
                  maxProperties: 64
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                secretOutputs:
                  description: Outputs that go only into the claim's Secret. Only these can read the data of a Secret.
                  type: object
                  maxProperties: 64
                  additionalProperties:
                    x-kubernetes-preserve-unknown-fields: true
                statusSummaryTemplate:
                  description: Rendered into status.summary of the handle and its claim.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                redactState:
                  description: JSON Pointers to fields of the managed object, such as /data, that are kept out of the claim's status and
                    out of reach of its conditions.
                  type: array
                  items:
                    type: string
                    pattern: ^/
                approval:
                  description: Makes claims wait for an approver.
                  type: object
                  properties:
                    required:
                      description: A claim is bound only once its status.approval.state is approved.
                      type: boolean
                    pendingMessage:
                      description: Shown on the claim while it waits.
                      type: string
                maxLeadTime:
                  description: >-
                    How long before its start a ResourceClaimSet may take seats, such as 30m. That time does not count
                    against their lifespans. Absent means 2h.
                  type: string
                  pattern: ^([0-9]+[dhms] ?)+$
                catalogue:
                  description: >-
                    Publishes a CatalogueEntry, which shows tenants this provider's parameters, lifespan limits and
                    availability, and nothing else of it.
                  type: object
                  properties:
                    title:
                      description: What it is called in the console. The provider's name unless given.
                      type: string
                      maxLength: 100
                    description:
                      description: What a claimant gets, as plain text.
                      type: string
                      maxLength: 2000
                costPerHour:
                  description: >-
                    What one environment costs by the hour, in a unit of your choice, for the usage counters and records.
                    A claim keeps the price that held when it was bound.
                  type: number
                  minimum: 0
                  maximum: 1000000000
                paused:
                  description: >-
                    Stops building, trimming, updates and expiry for everything that uses this provider. Warm handles still
                    bind, and a claim that is deleted still takes its objects with it.
                  type: boolean
                deletion:
                  description: What becomes of the managed object when its handle ends.
                  type: object
                  properties:
                    policy:
                      description: Delete, unless given. Keep leaves the object.
                      type: string
                      enum: [Delete, Keep]
                    order:
                      description: >-
                        Parallel, unless given. Reverse waits until the object has gone before deleting those that it links to.
                      type: string
                      enum: [Parallel, Reverse]
                    wait:
                      description: Whether the handle stays, terminating, until the object has gone. True unless given.
                      type: boolean
                    timeout:
                      description: After this long the handle is Degraded with DeletionStuck; 1h unless given. Nothing is forced.
                      type: string
                      pattern: ^([0-9]+[smhd])+$
                disableCreation:
                  description: Never build a handle for a claim; it waits for one from a pool or a person.
                  type: boolean
                lifespan:
                  description: Lifespan settings, copied into a handle when it is created.
                  type: object
                  properties:
                    default:
                      description: How long a claim lasts unless it asks otherwise. A duration such as 8h, or a template that gives one.
                      type: string
                    maximum:
                      description: The longest a claim may last, counted from when it was first ready. A duration or a template.
                      type: string
                    relativeMaximum:
                      description: How far from now an end may be set. A duration or a template.
                      type: string
                    unclaimed:
                      description: How long a pool keeps a handle that nobody claims before replacing it, such as 7d.
                      type: string
                      pattern: ^[0-9]+[smhd]$
                resourceClaimAnnotations:
                  description: Annotations for every claim that names this provider. Not rendered.
                  type: object
                  additionalProperties:
                    type: string
                resourceClaimLabels:
                  description: Labels for every claim that names this provider. Not rendered.
                  type: object
                  additionalProperties:
                    type: string
            status:
              description: Whether the provider can be used.
              type: object
              properties:
                conditions:
                  description: Ready, with the first fault found if it is not.
                  type: array
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type:
                        description: What the condition is about.
                        type: string
                      status:
                        description: Whether it holds.
                        type: string
                        enum: ["True", "False", Unknown]
                      reason:
                        description: The cause, as one CamelCase word.
                        type: string
                      message:
                        description: The cause, for people.
                        type: string
                      lastTransitionTime:
                        description: When the status last changed.
                        type: string
                        format: date-time
                      observedGeneration:
                        description: The generation that was judged.
                        type: integer
                        format: int64
