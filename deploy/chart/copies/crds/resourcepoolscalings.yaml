apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcepoolscalings.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Namespaced
  names:
    kind: ResourcePoolScaling
    plural: resourcepoolscalings
    singular: resourcepoolscaling
    shortNames: [pkscaling]
    categories: [poolkeeper]
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: Pool
          type: string
          jsonPath: .spec.resourcePool.name
          description: The pool that grows.
        - name: At
          type: string
          jsonPath: .spec.at
          description: When it begins.
        - name: Count
          type: integer
          jsonPath: .spec.count
          description: Handles to add.
        - name: Created
          type: integer
          jsonPath: .status.count
          description: Handles added so far.
        - name: State
          type: string
          jsonPath: .status.state
          description: Waiting, scaling or done.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: Time since creation.
      schema:
        openAPIV3Schema:
          description: Adds a number of handles to a ResourcePool, once.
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
              description: Which pool grows, by how much and when.
              type: object
              required: [count, resourcePool]
              properties:
                resourcePool:
                  description: The pool that grows.
                  type: object
                  required: [name]
                  properties:
                    name:
                      description: Its name.
                      type: string
                count:
                  description: How many handles to add.
                  type: integer
                  minimum: 0
                at:
                  description: When to begin. Absent means now.
                  type: string
                  format: date-time
            status:
              description: How far it has come.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                count:
                  description: Handles added so far.
                  type: integer
                state:
                  description: Whether it waits for its time, is adding handles, or has finished.
                  type: string
                  enum: [waiting, scaling, done]
                diffBase:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: string
                kopf:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
