apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcehandles.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Namespaced
  names:
    kind: ResourceHandle
    plural: resourcehandles
    singular: resourcehandle
    shortNames: [pkhandle]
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
          description: The provider that generates its entries.
        - name: State
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          description: The reason of the Ready condition.
        - name: Pool
          type: string
          jsonPath: .spec.resourcePool.name
          description: The pool that made it.
        - name: Healthy
          type: boolean
          jsonPath: .status.healthy
          description: Whether every health check passes.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether every object exists, and passes its readinessCheck if it has one.
        - name: Claim Namespace
          type: string
          jsonPath: .spec.resourceClaim.namespace
          description: The namespace of its claim.
        - name: Claim Name
          type: string
          jsonPath: .spec.resourceClaim.name
          description: The name of its claim.
        - name: Expires
          type: string
          jsonPath: .spec.lifespan.end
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
          description: One environment, made of the objects that its entries yield. It waits in a pool or is bound, once, to a
            ResourceClaim.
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
                  pattern: ^guid-[a-z0-9\-]*[a-z0-9]$
            spec:
              description: What the environment consists of, and whose it is.
              type: object
              properties:
                provider:
                  description: The provider that generates the entries afresh on every pass.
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
                  description: The entries, each of which yields one managed object.
                  type: array
                  items:
                    type: object
                    required: [provider]
                    properties:
                      name:
                        description: Name of the entry, by which links find it.
                        type: string
                      provider:
                        description: The ResourceProvider that builds the object. Only the name is used.
                        type: object
                        required: [apiVersion, kind, name, namespace]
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
                        description: The object's body, before the provider's override is merged in. Not rendered.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                      reference:
                        description: Where old releases of Poolboy recorded the managed object. Read, never written.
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
                resourceClaim:
                  description: The claim that the handle is bound to.
                  type: object
                  required: [apiVersion, kind, name, namespace]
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
                resourcePool:
                  description: The pool that made the handle. It stays after binding.
                  type: object
                  required: [apiVersion, kind, name, namespace]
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
                lifespan:
                  description: When the handle ends, and the limits on extending it.
                  type: object
                  properties:
                    end:
                      description: When the handle is deleted, with its objects and its claim.
                      type: string
                      format: date-time
                    default:
                      description: How long a claim lasts unless it asks otherwise. A duration such as 8h, or a template that gives one.
                      type: string
                    maximum:
                      description: The longest a claim may last, counted from when it was first ready. A duration or a template.
                      type: string
                    relativeMaximum:
                      description: How far from now an end may be set. A duration or a template.
                      type: string
                preferenceScore:
                  description: Among handles that suit a claim equally, the highest score is bound first. Absent means 0.
                  type: number
                resourceAnnotations:
                  description: Annotations for every managed object. Not rendered.
                  type: object
                  additionalProperties:
                    type: string
                resourceLabels:
                  description: Labels for every managed object. Not rendered.
                  type: object
                  additionalProperties:
                    type: string
                    pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                vars:
                  description: Template variables, replacing the provider's of the same name.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              description: How the managed objects are doing.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                conditions:
                  description: Ready, with its cause.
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
                healthy:
                  description: True if every entry is healthy, false if any is not, and otherwise absent.
                  type: boolean
                ready:
                  description: True if every entry is ready, false if any is not, and otherwise absent.
                  type: boolean
                resources:
                  description: One item for each entry.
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
                      valuesHash:
                        description: For one of a provider's objects, a hash of the values that it was last written with.
                        type: string
                revisions:
                  description: The revisions of NewOnly providers that this status was worked out under.
                  type: string
                summary:
                  description: The provider's statusSummaryTemplate, rendered.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                diffBase:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: string
                kopf:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
