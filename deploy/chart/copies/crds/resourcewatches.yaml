apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcewatches.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Namespaced
  names:
    kind: ResourceWatch
    plural: resourcewatches
    singular: resourcewatch
    shortNames: [pkwatch]
    categories: [poolkeeper]
  versions:
    - name: v1
      served: true
      storage: true
      selectableFields:
        - jsonPath: .spec.apiVersion
        - jsonPath: .spec.kind
        - jsonPath: .spec.namespace
      additionalPrinterColumns:
        - name: Watch Namespace
          type: string
          jsonPath: .spec.namespace
          description: The namespace of the objects.
        - name: Api Version
          type: string
          jsonPath: .spec.apiVersion
          description: Their API version.
        - name: Kind
          type: string
          jsonPath: .spec.kind
          description: Their kind.
        - name: Age
          type: date
          jsonPath: .metadata.creationTimestamp
          description: Time since creation.
      schema:
        openAPIV3Schema:
          description: Records that handles have managed objects of one kind in one namespace. The operator makes these itself.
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
            spec:
              description: Which objects.
              type: object
              required: [apiVersion, kind]
              properties:
                apiVersion:
                  description: Their API group and version.
                  type: string
                kind:
                  description: Their kind.
                  type: string
                namespace:
                  description: Their namespace; absent for a cluster-scoped kind.
                  type: string
                refreshInterval:
                  description: Accepted for compatibility. It has no effect.
                  type: string
                  pattern: ^\d+[ms]$
            status:
              description: Left by Poolboy.
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                pod:
                  description: The Poolboy worker that held the watch.
                  type: object
                  properties:
                    name:
                      description: Its name.
                      type: string
                diffBase:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: string
                kopf:
                  description: Left by Poolboy's framework. Neither read nor written.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
