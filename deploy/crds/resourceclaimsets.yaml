apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceclaimsets.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Namespaced
  names:
    kind: ResourceClaimSet
    plural: resourceclaimsets
    singular: resourceclaimset
    shortNames: [pkset]
    categories: [poolkeeper]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale:
          specReplicasPath: .spec.count
          statusReplicasPath: .status.seats
          labelSelectorPath: .status.selector
      additionalPrinterColumns:
        - name: Provider
          type: string
          jsonPath: .spec.template.spec.provider.name
          description: The provider that the seats name.
        - name: State
          type: string
          jsonPath: .status.conditions[?(@.type=="Ready")].reason
          description: The reason of the Ready condition.
        - name: Count
          type: integer
          jsonPath: .spec.count
          description: Seats that are wanted.
        - name: Ready
          type: integer
          jsonPath: .status.ready
          description: Seats that are ready.
        - name: Waiting
          type: integer
          jsonPath: .status.waiting
          description: Seats that are on their way.
        - name: Failed
          type: integer
          jsonPath: .status.failed
          description: Seats that have failed.
        - name: Start
          type: string
          jsonPath: .spec.start
          description: When the seats are to be ready.
        - name: End
          type: string
          jsonPath: .spec.end
          description: When they end.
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
          description: A number of ResourceClaims, called seats, that are made from one template and can be booked ahead.
          type: object
          required: [apiVersion, kind, metadata, spec]
          x-kubernetes-validations:
            - rule: >-
                !has(oldSelf.status) || !has(oldSelf.status.start) ||
                (has(oldSelf.spec.start) ? has(self.spec.start) && self.spec.start == oldSelf.spec.start : !has(self.spec.start))
              message: start cannot be changed once the set has begun to take its seats. Change end, or delete the set and book again
              fieldPath: .spec.start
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
                  maxLength: 59
            spec:
              description: How many claims, of what, and when.
              type: object
              required: [count, template]
              x-kubernetes-validations:
                - rule: "!has(self.start) || !has(self.end) || self.start < self.end"
                  message: end must be later than start
              properties:
                count:
                  description: How many seats. They are the claims NAME-0, NAME-1 and so on.
                  type: integer
                  minimum: 0
                  maximum: 1000
                template:
                  description: What each seat is made from. A change reaches only seats that are not bound yet.
                  type: object
                  required: [spec]
                  properties:
                    metadata:
                      description: Labels and annotations for each seat.
                      type: object
                      properties:
                        labels:
                          description: Its labels.
                          type: object
                          additionalProperties:
                            type: string
                        annotations:
                          description: Its annotations, such as the one that names a pool.
                          type: object
                          additionalProperties:
                            type: string
                    spec:
                      description: The spec of a ResourceClaim. The set's start and end take the place of its lifespan.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                start:
                  description: When the seats are to be ready, and their lifespans begin. Absent means now.
                  type: string
                  format: date-time
                end:
                  description: When the seats end, within the limits of their lifespans. Absent means the default lifespan.
                  type: string
                  format: date-time
                leadTime:
                  description: How long before start the seats are taken, such as 30m. By default it follows the measured time to ready.
                  type: string
                  maxLength: 32
                allOrNothing:
                  description: Under a cap, take no seat until all can be had.
                  type: boolean
            status:
              description: How the seats are doing.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                conditions:
                  description: Ready and Failed, each with its cause.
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
                ready:
                  description: Seats that are ready.
                  type: integer
                waiting:
                  description: Seats that are on their way.
                  type: integer
                failed:
                  description: Seats that have failed, or whose name another claim has.
                  type: integer
                ended:
                  description: Seats that were released, or ran out, after the start.
                  type: integer
                bound:
                  description: Seats that have an environment, ready or not.
                  type: integer
                seats:
                  description: Claims that the set owns.
                  type: integer
                selector:
                  description: The label selector that finds them.
                  type: string
                leadTime:
                  description: The lead time in force.
                  type: string
                holdFrom:
                  description: When the set begins to take its seats.
                  type: string
                  format: date-time
                start:
                  description: The start, fixed when the set began to take its seats.
                  type: string
                  format: date-time
                admitted:
                  description: Seats below this index may bind.
                  type: integer
                made:
                  description: The indexes of the seats that have been made. After the start none of them is made again.
                  type: string
