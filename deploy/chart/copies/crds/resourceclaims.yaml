apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceclaims.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Namespaced
  names:
    kind: ResourceClaim
    plural: resourceclaims
    singular: resourceclaim
    shortNames: [pkclaim]
    categories: [poolkeeper]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.provider.name
          description: The provider that the claim names.
        - name: State
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          description: The reason of the Ready condition.
        - name: Handle
          type: string
          jsonPath: .status.resourceHandle.name
          description: The handle it is bound to.
        - name: Pool
          type: string
          jsonPath: .status.resourcePool.name
          description: The pool its handle came from.
        - name: Healthy
          type: boolean
          jsonPath: .status.healthy
          description: Whether every health check passes.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether every object exists, and passes its readinessCheck if it has one.
        - name: Expires
          type: string
          jsonPath: .status.lifespan.end
          description: When it ends.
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
          description: A request for an environment. It is bound to one ResourceHandle, taken warm from a pool or built for it.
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
              description: What is wanted. Give either provider or resources.
              type: object
              properties:
                provider:
                  description: The provider that builds the environment. Its name cannot be changed.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: Name of a ResourceProvider in the operator's namespace.
                      type: string
                    parameterValues:
                      description: Values for the provider's parameters.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                resources:
                  description: The wanted objects, one by one.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Name of the entry.
                        type: string
                      provider:
                        description: The ResourceProvider for this entry. If absent, the one whose match fits the template is used.
                        type: object
                        required: [name]
                        properties:
                          apiVersion:
                            description: Its API group and version.
                            type: string
                          kind:
                            description: Its kind.
                            type: string
                          name:
                            description: Its name.
                            type: string
                          namespace:
                            description: Its namespace, if it has one.
                            type: string
                      template:
                        description: The wanted object's body.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                lifespan:
                  description: When the claim begins and ends.
                  type: object
                  properties:
                    start:
                      description: Nothing is bound before this time.
                      type: string
                      format: date-time
                    end:
                      description: The requested end. It is cut back to the handle's limits; status.lifespan.end shows what was granted.
                      type: string
                      format: date-time
                lease:
                  description: Ends the claim when its author stops changing the annotation lease-renewed.
                  type: object
                  required: [duration]
                  properties:
                    duration:
                      description: How long the annotation may stay the same, such as 2m or 1h30m. Less than 5s counts as 5s.
                      type: string
                      maxLength: 32
                      pattern: ^([0-9]{1,6}[smhd])+$
                outputSecretName:
                  description: The Secret in the claim's namespace that gets the provider's outputs. The default is NAME-outputs.
                  type: string
                  maxLength: 253
                  pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                autoDelete:
                  description: Deletes the claim when a condition holds.
                  type: object
                  properties:
                    when:
                      description: A Jinja expression, which sees the claim's metadata, spec and status.
                      type: string
                autoDetach:
                  description: Deletes the handle and its objects when a condition holds, and keeps the claim as a record.
                  type: object
                  properties:
                    when:
                      description: A Jinja expression, which sees the claim's metadata, spec and status.
                      type: string
                pools:
                  description: The ResourcePools to take a handle from, best first. It replaces the resource-pool-name annotation.
                  type: array
                  maxItems: 8
                  x-kubernetes-list-type: atomic
                  items:
                    type: string
                    minLength: 1
                    maxLength: 253
                waitTimeout:
                  description: The claim fails if it still waits for a handle this long after its creation or start, such as 30m.
                  type: string
                  maxLength: 32
                disableCreation:
                  description: Wait for an existing handle instead of having one built.
                  type: boolean
            status:
              description: What the claim has been given.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                conditions:
                  description: Ready and Bound, each with its cause, and Failed while waiting cannot help.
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
                approval:
                  description: Present when a provider requires approval. An approver sets the state.
                  type: object
                  required: [state]
                  properties:
                    state:
                      description: Only approved lets the claim proceed.
                      type: string
                      enum: [approved, pending, rejected]
                    message:
                      description: A note for the claim's author.
                      type: string
                healthy:
                  description: True if every entry is healthy, false if any is not, and otherwise absent.
                  type: boolean
                ready:
                  description: True if every entry is ready, false if any is not, and otherwise absent.
                  type: boolean
                lifespan:
                  description: The lifespan that was granted.
                  type: object
                  properties:
                    start:
                      description: When the claim was bound.
                      type: string
                      format: date-time
                    firstReady:
                      description: When it was first ready.
                      type: string
                      format: date-time
                    end:
                      description: When it will be deleted.
                      type: string
                      format: date-time
                    maximum:
                      description: The longest it may last, counted from firstReady.
                      type: string
                      pattern: ^[0-9]+[smhd]$
                    relativeMaximum:
                      description: How far from now its end may be set.
                      type: string
                      pattern: ^[0-9]+[smhd]$
                provider:
                  description: The provider and the values it accepted.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: Name of the provider.
                      type: string
                    parameterValues:
                      description: The accepted values, defaults included.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    validationErrors:
                      description: Why the values in the spec are not accepted.
                      type: array
                      items:
                        type: string
                resourceHandle:
                  description: The handle that the claim is bound to.
                  type: object
                  properties:
                    apiVersion:
                      description: Its API group and version.
                      type: string
                    kind:
                      description: Its kind.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace, if it has one.
                      type: string
                    detached:
                      description: The handle has been given up, and this status is frozen.
                      type: boolean
                queue:
                  description: While the claim waits for a handle or for room, its place in the queue.
                  type: object
                  properties:
                    since:
                      description: When the operator first saw it, which orders claims that were made in the same second.
                      type: string
                      format: date-time
                    provider:
                      description: The provider of its first entry, if it has to take its turn for a handle.
                      type: string
                    pools:
                      description: The pools that it names and may use.
                      type: array
                      items:
                        type: string
                    pool:
                      description: The pool that the position is counted for.
                      type: string
                    admittedAt:
                      description: When its set was given room, in milliseconds since 1970. It goes before other claims of its priority.
                      type: integer
                      format: int64
                    poolTerms:
                      description: What the access rules of each pool give its namespace.
                      type: object
                      additionalProperties:
                        type: object
                        properties:
                          priority:
                            description: Its priority for that pool's handles.
                            type: integer
                          maxClaims:
                            description: How many of them the namespace may hold.
                            type: integer
                    limits:
                      description: The maxClaims that it waits for room under, by provider or pool.
                      type: object
                      additionalProperties:
                        type: integer
                    position:
                      description: Where it stood at observedAt. 1 is served next. It is rewritten only when it has changed much.
                      type: integer
                    length:
                      description: How many claims waited at observedAt.
                      type: integer
                    priority:
                      description: The priority that the access rules of its providers give it.
                      type: integer
                    observedAt:
                      description: When the position was recorded.
                      type: string
                      format: date-time
                cappedPool:
                  description: While the claim waits, the pool whose maxTotal holds it back.
                  type: object
                  properties:
                    name:
                      description: Its name.
                      type: string
                    awaitedUntil:
                      description: If the pool has been deleted, the claim waits for its return until this time.
                      type: string
                      format: date-time
                costPerHour:
                  description: What the claim costs by the hour, if its providers have a price.
                  type: number
                resourcePool:
                  description: The pool that the handle came from; absent if it was built for the claim.
                  type: object
                  properties:
                    apiVersion:
                      description: Its API group and version.
                      type: string
                    kind:
                      description: Its kind.
                      type: string
                    name:
                      description: Its name.
                      type: string
                    namespace:
                      description: Its namespace, if it has one.
                      type: string
                resources:
                  description: One item for each of the handle's entries.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Name of the entry.
                        type: string
                      reference:
                        description: The managed object.
                        type: object
                        required: [apiVersion, kind, name]
                        properties:
                          apiVersion:
                            description: Its API group and version.
                            type: string
                          kind:
                            description: Its kind.
                            type: string
                          name:
                            description: Its name.
                            type: string
                          namespace:
                            description: Its namespace, if it has one.
                            type: string
                      waitingFor:
                        description: What keeps the object from being created or updated.
                        type: string
                        enum: [ResourceClaim, Linked ResourceProvider, Resource Definition]
                      healthy:
                        description: Result of the provider's healthCheck; absent if unknown.
                        type: boolean
                      ready:
                        description: Result of the provider's readinessCheck; absent if unknown.
                        type: boolean
                      provider:
                        description: The ResourceProvider of the entry.
                        type: object
                        properties:
                          apiVersion:
                            description: Its API group and version.
                            type: string
                          kind:
                            description: Its kind.
                            type: string
                          name:
                            description: Its name.
                            type: string
                          namespace:
                            description: Its namespace, if it has one.
                            type: string
                      state:
                        description: The managed object as last read, less bookkeeping and redacted fields.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      validationError:
                        description: Why the entry's template is not accepted.
                        type: string
                templateDefaults:
                  description: The providers' defaults for each of spec.resources, for a claim whose spec is left as it was applied.
                  type: array
                  items:
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                overriddenDefaults:
                  description: The parameters with a default template whose accepted value came from the claim.
                  type: array
                  items:
                    type: string
                outputs:
                  description: The provider's outputs, rendered. Its secretOutputs are only in the Secret.
                  type: object
                  additionalProperties:
                    type: string
                outputSecretName:
                  description: The Secret in the claim's namespace that holds every output.
                  type: string
                secretOutputNames:
                  description: The outputs that only the Secret has.
                  type: array
                  items:
                    type: string
                claimant:
                  description: Who made the claim, going by its annotation claimant.
                  type: object
                  properties:
                    name:
                      description: The user name, if the admission policy vouches for it.
                      type: string
                    message:
                      description: Otherwise, why the annotation is not believed.
                      type: string
                summary:
                  description: The provider's statusSummaryTemplate, rendered.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                diffBase:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: string
                kopf:
                  description: The operator's own notes, in the one field where Poolboy's CRD keeps them too. approvalRequest records
                    what an approver is asked to approve.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
