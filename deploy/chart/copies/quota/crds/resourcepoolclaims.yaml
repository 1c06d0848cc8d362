apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcepoolclaims.capsule.clastix.io
spec:
  group: capsule.clastix.io
  scope: Namespaced
  names:
    kind: ResourcePoolClaim
    listKind: ResourcePoolClaimList
    plural: resourcepoolclaims
    singular: resourcepoolclaim
    shortNames: [quotaclaim]
  versions:
    - name: v1beta2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Pool
          type: string
          jsonPath: .status.pool.name
          description: The pool that the claim is assigned to.
        - name: Ready
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].status
          description: Whether the claim has a pool.
        - name: Message
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].message
          description: Why it has none.
        - name: Bound
          type: string
          jsonPath: .status.conditions[?(@.type=="Bound")].status
          description: Whether workloads use the claim.
        - name: Reason
          type: string
          jsonPath: .status.conditions[?(@.type=="Bound")].message
          description: Whether the claim is used, unused or waiting.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
        - name: Oversized
          type: string
          jsonPath: .status.conditions[?(@.type=="Oversized")].reason
          description: Set if the claim is larger than the pool's whole budget.
        - name: Exhaustion
          type: string
          jsonPath: .status.conditions[?(@.type=="Exhausted")].reason
          description: Why the claim is not granted, or NoExhaustions if it is.
        - name: Detail
          type: string
          jsonPath: .status.conditions[?(@.type=="Exhausted")].message
          description: What it falls short of, or why its ResourceQuota refuses it.
      schema:
        openAPIV3Schema:
          type: object
          description: Asks a quota pool to add amounts to this namespace's ResourceQuota.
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
              description: What is asked for, and of which pool. It cannot be changed while the claim is in use.
              required: [claim, pool]
              properties:
                pool:
                  type: string
                  default: ''
                  description: The name of a quota pool. If it is blank, the controller chooses one, which status.pool shows.
                claim:
                  type: object
                  description: The amounts, by resource. They are granted all together or not at all. Quote fractions.
                  additionalProperties:
                    x-kubernetes-int-or-string: true
                    anyOf:
                      - type: integer
                      - type: string
                    pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
            status:
              type: object
              description: What became of the claim. Only the controller writes it.
              required: [conditions]
              properties:
                observedGeneration:
                  type: integer
                  format: int64
                  description: The generation that was last evaluated.
                pool:
                  type: object
                  description: The pool that the claim is assigned to. That does not mean it has been granted.
                  required: [name, uid]
                  properties:
                    name:
                      type: string
                      maxLength: 63
                      pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'
                      description: The pool's name.
                    uid:
                      type: string
                      description: The pool's uid.
                conditions:
                  type: array
                  description: Ready means assigned, Exhausted means waiting for capacity, and Bound means used by workloads.
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type:
                        type: string
                        maxLength: 316
                        description: Ready, Exhausted or Bound.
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
                condition:
                  description: The outcome of assignment, for readers written for Capsule 0.10 to 0.12.
                  type: object
                  required: [type, status, reason, message, lastTransitionTime]
                  properties:
                    type:
                      type: string
                      maxLength: 316
                      description: Assigned.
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
                allocation:
                  type: object
                  description: Never written. Capsule's schema has it, so objects that carry it stay valid.
                  properties:
                    hard:
                      type: object
                      description: Unused.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                    used:
                      type: object
                      description: Unused.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
                    available:
                      type: object
                      description: Unused.
                      additionalProperties:
                        x-kubernetes-int-or-string: true
                        anyOf:
                          - type: integer
                          - type: string
                        pattern: '^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+))?$'
