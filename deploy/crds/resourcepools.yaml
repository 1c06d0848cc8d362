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
        scale:
          specReplicasPath: .spec.minAvailable
          statusReplicasPath: .status.resourceHandleCount.available
          labelSelectorPath: .status.selector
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
          jsonPath: .status.readyHandles
          description: Unbound handles that are ready.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: Time since creation.
        - name: Target
          type: integer
          jsonPath: .status.target.size
          description: The minimum that schedules or autoscale have set.
          priority: 1
        - name: Outdated
          type: integer
          jsonPath: .status.outdated
          description: Unbound handles that the pool would now build differently.
          priority: 1
        - name: Total
          type: integer
          jsonPath: .status.total
          description: Handles that count against maxTotal.
          priority: 1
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
              x-kubernetes-validations:
                - rule: >-
                    !has(self.minAvailable) || !has(self.maxAvailable) || self.minAvailable <= self.maxAvailable
                  message: minAvailable is above maxAvailable
                - rule: >-
                    !has(self.minAvailable) || !has(self.maxTotal) || self.minAvailable <= self.maxTotal
                  message: minAvailable is above maxTotal
                - rule: >-
                    !has(self.minAvailable) || !has(self.autoscale) || self.minAvailable <= self.autoscale.maxAvailable
                  message: minAvailable is above autoscale.maxAvailable
                - rule: >-
                    !has(self.autoscale) || !has(self.maxAvailable) || self.autoscale.maxAvailable <= self.maxAvailable
                  message: autoscale.maxAvailable is above maxAvailable
                - rule: >-
                    !has(self.schedules) || !has(self.maxAvailable) ||
                    self.schedules.all(s, s.minAvailable <= self.maxAvailable)
                  message: a schedule's minAvailable is above maxAvailable
                - rule: >-
                    !has(self.schedules) || !has(self.maxTotal) || self.schedules.all(s, s.minAvailable <= self.maxTotal)
                  message: a schedule's minAvailable is above maxTotal
                - rule: >-
                    !has(self.updateStrategy) || !has(self.updateStrategy.type) || self.updateStrategy.type == 'Keep' ||
                    !has(self.updateStrategy.maxUnavailable) || type(self.updateStrategy.maxUnavailable) != int ||
                    self.updateStrategy.maxUnavailable > 0 || !has(self.minAvailable) || self.minAvailable == 0 ||
                    ((!has(self.maxAvailable) || self.maxAvailable > self.minAvailable) &&
                    (!has(self.maxTotal) || self.maxTotal > self.minAvailable))
                  message: updateStrategy.maxUnavailable 0 needs room for one handle above minAvailable
              properties:
                minAvailable:
                  description: How many unbound handles to keep. Lowering it deletes none, unless deleteSurplus is on.
                  type: integer
                  minimum: 0
                maxAvailable:
                  description: Unbound handles above this number are deleted, unready and newest first.
                  type: integer
                  minimum: 0
                maxTotal:
                  description: A cap on bound, unbound and terminating handles together. A claim that names the pool then gets only its handles, and waits if need be.
                  type: integer
                  minimum: 0
                access:
                  description: Who may claim this pool's handles, and how many. The first rule that selects the claim's namespace applies,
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
                deleteSurplus:
                  description: Delete unbound handles above the minimum in force, except those that a scaling made. On by default with autoscale, and otherwise off.
                  type: boolean
                readinessTimeout:
                  description: An unbound handle that stays unready this long, such as 45m or 1h30m, is replaced.
                  type: string
                  maxLength: 32
                  pattern: ^([0-9]{1,6}[dhms])*[1-9][0-9]{0,5}[dhms]([0-9]{1,6}[dhms])*$
                updateStrategy:
                  description: What becomes of unbound handles whose objects cannot be updated to what the pool would now build.
                  type: object
                  properties:
                    type:
                      description: Keep, the default, only counts them. RollingReplace replaces them gradually.
                      type: string
                      enum: [Keep, RollingReplace]
                    maxUnavailable:
                      description: How far ready handles may fall below the pool's size, as a number or a percentage; 1 by default. With 0, each replacement is built first.
                      x-kubernetes-int-or-string: true
                      minimum: 0
                      pattern: ^([1-9][0-9]?|100)%$
                schedules:
                  description: Windows of time that raise the minimum. Where they overlap, the highest counts.
                  type: array
                  maxItems: 50
                  items:
                    type: object
                    required: [cron, duration, minAvailable]
                    properties:
                      cron:
                        description: When the window opens, as five cron fields such as "30 8 * * 1-5", or @hourly, @daily, @weekly, @monthly or @yearly.
                        type: string
                        maxLength: 200
                        pattern: ^ *(@(hourly|daily|weekly|monthly|yearly)|[-0-9*,/]+ +[-0-9*,/]+ +[-0-9*,/?L]+( +[-0-9A-Za-z*,/?#]+){2}) *$
                      duration:
                        description: How long it stays open, such as 9h.
                        type: string
                        maxLength: 32
                        pattern: ^([0-9]{1,6}[dhms])*[1-9][0-9]{0,5}[dhms]([0-9]{1,6}[dhms])*$
                      timeZone:
                        description: The zone of the cron fields, such as Europe/Berlin. UTC by default.
                        type: string
                        maxLength: 64
                        pattern: ^[A-Za-z][-+_/A-Za-z0-9]*$
                        x-kubernetes-validations:
                          - rule: self != 'Local' && timestamp('2000-01-01T00:00:00Z').getHours(self) >= 0
                            message: must be a time zone such as Europe/Berlin
                      minAvailable:
                        description: The minimum while it is open.
                        type: integer
                        minimum: 0
                autoscale:
                  description: Raises the minimum to suit the recent arrival of claims and the time that a handle takes to become ready.
                  type: object
                  required: [maxAvailable]
                  properties:
                    maxAvailable:
                      description: The largest size that it may choose.
                      type: integer
                      minimum: 0
                    targetHitRate:
                      description: The share of claims that should find a ready handle; 0.95 by default.
                      type: number
                      minimum: 0.01
                      maximum: 0.9999
                maxUnready:
                  description: No handle is created while this many are not ready.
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
                paused:
                  description: Stops building and trimming. Warm handles still bind.
                  type: boolean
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
                  description: Ready, with its cause; Degraded while something is wrong; UpToDate with an updateStrategy; Paused once it has been paused.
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
                      description: Unbound handles whose status.ready is true, which needs a readinessCheck on every part.
                      type: integer
                secondsToReady:
                  description: The median time that its handles took to get ready, as last measured.
                  type: integer
                readyHandles:
                  description: Unbound handles that are as ready as they can be without a claim.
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
                outdated:
                  description: Unbound handles whose objects cannot be updated to what the pool would now build.
                  type: integer
                total:
                  description: With maxTotal, the handles that count against it.
                  type: integer
                waitingClaims:
                  description: With maxTotal, the claims that wait for a handle of this pool.
                  type: integer
                target:
                  description: With schedules or autoscale, the minimum in force.
                  type: object
                  properties:
                    size:
                      description: The minimum.
                      type: integer
                    reason:
                      description: MinAvailable, Schedule or Autoscale.
                      type: string
                    message:
                      description: Where it comes from, for people.
                      type: string
                autoscale:
                  description: The size that autoscale chose, and what it has learnt.
                  type: object
                  properties:
                    size:
                      description: The size.
                      type: integer
                    message:
                      description: Why, for people.
                      type: string
                    secondsToReady:
                      description: The measured time from creating a handle until it is ready.
                      type: integer
                    surplusSince:
                      description: Since when a smaller size would have done.
                      type: string
                    margin:
                      description: The share added to the forecast because of misses.
                      type: number
                    arrivals:
                      description: Counts of claims that fade with time.
                      type: object
                      properties:
                        at:
                          description: When they were last brought up to date.
                          type: string
                        recent:
                          description: The count that fades quickly.
                          type: number
                        sustained:
                          description: The count that fades slowly.
                          type: number
                readinessTimeouts:
                  description: Present while handles keep missing the readinessTimeout.
                  type: object
                  properties:
                    count:
                      description: Rounds of failures in a row.
                      type: integer
                    lastAt:
                      description: When the last round failed.
                      type: string
                    retryAt:
                      description: No replacement is created before this time.
                      type: string
                    message:
                      description: What the last handle was waiting for.
                      type: string
                    revision:
                      description: Names the settings that failed. A change to them ends the wait.
                      type: string
                healthFailures:
                  description: Present after members were deleted as unhealthy, until a handle has outlasted them.
                  type: object
                  properties:
                    count:
                      description: Rounds of failures in a row.
                      type: integer
                    lastAt:
                      description: When the last round failed.
                      type: string
                    retryAt:
                      description: No replacement is created before this time.
                      type: string
                    message:
                      description: Which handle failed last, and why.
                      type: string
                    revision:
                      description: Names the settings that failed. A change to them ends the wait.
                      type: string
                    lastedSeconds:
                      description: The greatest age that a member of the last round reached.
                      type: integer
                replacementsDue:
                  description: Outdated handles that are deleted and not yet replaced; -1 while a replacement is ahead.
                  type: integer
                creating:
                  description: With maxTotal, the handles that may be on their way. Two replicas cannot both add to it.
                  type: object
                  properties:
                    serial:
                      description: Rises with every change.
                      type: integer
                    names:
                      description: Their names.
                      type: array
                      items:
                        type: string
                assumedBuild:
                  description: What unbound handles without a build annotation are taken to have been built as.
                  type: string
                selector:
                  description: A label selector for the pool's handles, which the scale subresource needs.
                  type: string
                diffBase:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: string
                kopf:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
