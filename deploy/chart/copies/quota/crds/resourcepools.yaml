apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcepools.capsule.clastix.io
spec:
  group: capsule.clastix.io
  scope: Cluster
  names:
    kind: ResourcePool
    listKind: ResourcePoolList
    plural: resourcepools
    singular: resourcepool
    shortNames: [quotapool]
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Claims
          type: integer
          jsonPath: .status.claimCount
          description: Claims in the ledger.
        - name: Namespaces
          type: integer
          jsonPath: .status.namespaceCount
          description: Selected namespaces.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether the last evaluation succeeded.
        - name: Status
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          description: Why it did not.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
      schema:
        openAPIV3Schema:
          type: object
          description: A budget that the selected namespaces share by claim. Each gets a ResourceQuota sized by its claims.
          required: [spec]
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              type: object
              description: The budget, and who may claim from it.
              required: [quota]
              properties:
                quota:
                  type: object
                  description: The budget, in the form of a ResourceQuota's spec.
                  properties:
                    hard:
                      type: object
                      description: The most that all claims together are granted, by resource.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                    scopes:
                      type: array
                      x-kubernetes-list-type: atomic
                      description: Copied to each quota, which then counts only the objects in all these scopes.
                      items:
                        type: string
                    scopeSelector:
                      type: object
                      x-kubernetes-map-type: atomic
                      description: Copied to each quota, which then counts only the objects that match.
                      properties:
                        matchExpressions:
                          type: array
                          x-kubernetes-list-type: atomic
                          description: Requirements that must all hold.
                          items:
                            type: object
                            required: [scopeName, operator]
                            properties:
                              scopeName:
                                type: string
                                description: A quota scope, such as PriorityClass.
                              operator:
                                type: string
                                description: In, NotIn, Exists or DoesNotExist.
                              values:
                                type: array
                                x-kubernetes-list-type: atomic
                                description: What In and NotIn compare with.
                                items:
                                  type: string
                selectors:
                  type: array
                  description: A namespace is selected if any entry matches its labels. An empty entry matches none.
                  items:
                    type: object
                    x-kubernetes-map-type: atomic
                    properties:
                      matchLabels:
                        type: object
                        description: Labels that the namespace must have.
                        additionalProperties:
                          type: string
                      matchExpressions:
                        type: array
                        x-kubernetes-list-type: atomic
                        description: Requirements that must all hold.
                        items:
                          type: object
                          required: [key, operator]
                          properties:
                            key:
                              type: string
                              description: A label key.
                            operator:
                              type: string
                              description: In, NotIn, Exists or DoesNotExist.
                            values:
                              type: array
                              x-kubernetes-list-type: atomic
                              description: What In and NotIn compare with.
                              items:
                                type: string
                defaults:
                  type: object
                  description: Added to every selected namespace's quota. It does not count against the budget.
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    anyOf:
                      - type: integer
                      - type: string
                    pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                config:
                  type: object
                  default: {}
                  description: How the pool behaves.
                  properties:
                    defaultsZero:
                      type: boolean
                      default: false
                      description: Gives each resource of the budget a default of 0, so that a namespace without a claim is not unlimited.
                    orderedQueue:
                      type: boolean
                      default: false
                      description: Keeps younger claims from overtaking an older one that waits for the same resource.
                    deleteBoundResources:
                      type: boolean
                      default: false
                      description: Has the allocated claims deleted together with the pool.
            status:
              type: object
              description: The ledger and its totals. Only the controller writes it.
              required: [conditions]
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                  description: The generation that was last evaluated.
                namespaces:
                  type: array
                  description: The selected namespaces, sorted.
                  items:
                    type: string
                namespaceCount:
                  type: integer
                  default: 0
                  description: How many namespaces are selected.
                claims:
                  type: object
                  description: The ledger, which lists by namespace the claims that have been granted.
                  additionalProperties:
                    type: array
                    items:
                      type: object
                      required: [name, namespace, uid]
                      properties:
                        name:
                          type: string
                          maxLength: 63
                          pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                          description: The claim's name.
                        namespace:
                          type: string
                          maxLength: 253
                          description: The claim's namespace.
                        uid:
                          type: string
                          description: The claim's uid.
                        claims:
                          type: object
                          description: The amounts granted.
                          additionalProperties:
                            x-kubernetes-int-or-string: true
                            anyOf:
                              - type: integer
                              - type: string
                            pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                claimCount:
                  type: integer
                  default: 0
                  description: How many claims are in the ledger. Waiting claims are not.
                allocation:
                  type: object
                  description: The totals, by resource.
                  properties:
                    hard:
                      type: object
                      description: The budget.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                    used:
                      type: object
                      description: The sum of the ledger, whether or not workloads use it.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                    available:
                      type: object
                      description: What is left to grant.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                    overused:
                      type: object
                      description: By how much workloads exceed their namespaces' quotas, as after a release. Absent if none do.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                exhaustions:
                  type: object
                  description: The resources that waiting claims fall short of.
                  additionalProperties:
                    type: object
                    properties:
                      available:
                        description: What was free for the first of those claims.
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                      requesting:
                        description: What those claims ask for together.
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                conditions:
                  type: array
                  description: Whether the pool was evaluated, and whether claims are waiting.
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        description: Ready, Exhausted or Overused.
                      status:
                        type: string
                        enum: ['True', 'False', Unknown]
                        description: Whether the condition holds.
                      reason:
                        type: string
                        minLength: 1
                        maxLength: 1024
                        description: The cause, as one word for programs.
                      message:
                        type: string
                        maxLength: 32768
                        description: The cause, for people.
                      observedGeneration:
                        type: integer
                        format: int64
                        minimum: 0
                        description: The generation that the condition is about.
                      lastTransitionTime:
                        type: string
                        format: date-time
                        description: When the condition was last rewritten.
