apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcepools.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Namespaced
  names:
    kind: ResourcePool
    plural: resourcepools
    singular: resourcepool
    shortNames: [pkpool]
    categories: [poolkeeper]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: ResourceProvider
          type: string
          jsonPath: .spec.provider.name
          description: The provider of its handles.
        - name: State
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          description: The reason of the Ready condition.
        - name: Min
          type: integer
          jsonPath: .spec.minAvailable
          description: Unbound handles wanted.
        - name: Available
          type: integer
          jsonPath: .status.resourceHandleCount.available
          description: Unbound handles.
        - name: Ready
          type: integer
          jsonPath: .status.resourceHandleCount.ready
          description: Unbound handles that are ready.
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
          description: Keeps a number of unbound ResourceHandles provisioned, so that claims are served at once.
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
              description: How many handles to keep, and what they hold. Give either provider or resources.
              type: object
              properties:
                minAvailable:
                  description: How many unbound handles to keep. Lowering it deletes none.
                  type: integer
                  minimum: 0
                maxUnready:
                  description: No handle is created while this many are not ready. Needs a readinessCheck on every provider.
                  type: integer
                  minimum: 0
                deleteUnhealthyResourceHandles:
                  description: Replace unbound handles that fail a health check.
                  type: boolean
                provider:
                  description: The provider that generates the entries of each handle.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: Name of a ResourceProvider in the operator's namespace.
                      type: string
                    parameterValues:
                      description: Values for the provider's parameters. They are not validated.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                resources:
                  description: The entries of each handle. Used only without a provider.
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
                lifespan:
                  description: Lifespan settings for the handles. If present, they replace all of the provider's.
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
                  description: Template variables for each handle, replacing the provider's of the same name.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
            status:
              description: The unbound handles.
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
                resourceHandleCount:
                  description: How many there are.
                  type: object
                  properties:
                    available:
                      description: Unbound handles.
                      type: integer
                    ready:
                      description: Unbound handles that are ready.
                      type: integer
                resourceHandles:
                  description: The unbound handles, oldest first.
                  type: array
                  items:
                    type: object
                    properties:
                      name:
                        description: Name of the handle.
                        type: string
                      healthy:
                        description: False if a health check fails; absent if unknown.
                        type: boolean
                      ready:
                        description: The handle's status.ready.
                        type: boolean
                diffBase:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: string
                kopf:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
