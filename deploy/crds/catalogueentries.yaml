apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: catalogueentries.poolboy.gpte.redhat.com
spec:
  group: poolboy.gpte.redhat.com
  scope: Cluster
  names:
    kind: CatalogueEntry
    plural: catalogueentries
    singular: catalogueentry
    shortNames: [pkcatalogue]
    categories: [poolkeeper]
  versions:
    - name: v1
      served: true
      storage: true
      additionalPrinterColumns:
        - name: Title
          type: string
          jsonPath: .spec.title
          description: What it is called in the console.
        - name: Warm
          type: integer
          jsonPath: .spec.availability.warm
          description: Environments that are ready to be claimed.
        - name: Lifespan
          type: string
          jsonPath: .spec.lifespan.default
          description: How long a claim lasts unless it asks otherwise.
      schema:
        openAPIV3Schema:
          description: What the provider of the same name offers, for those who cannot read it. The operator makes these
            itself, for providers that have spec.catalogue.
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
              description: The offer.
              type: object
              required: [title, parameters, lifespan, availability]
              properties:
                title:
                  description: What it is called in the console.
                  type: string
                description:
                  description: What a claimant gets, as plain text.
                  type: string
                parameters:
                  description: What a claim may set in spec.provider.parameterValues.
                  type: array
                  items:
                    type: object
                    required: [name]
                    properties:
                      name:
                        description: Its key in parameterValues.
                        type: string
                      required:
                        description: A claim has to give it.
                        type: boolean
                      allowUpdate:
                        description: It may be changed after the claim's values were first accepted.
                        type: boolean
                      default:
                        description: Its default, unless that is a template or may be a secret.
                        x-kubernetes-preserve-unknown-fields: true
                      schema:
                        description: The OpenAPI schema of its values.
                        type: object
                        x-kubernetes-preserve-unknown-fields: true
                lifespan:
                  description: The provider's lifespan settings, less those that are templates.
                  type: object
                  properties:
                    default:
                      description: How long a claim lasts unless it asks otherwise.
                      type: string
                    maximum:
                      description: The longest that it can last in all.
                      type: string
                    relativeMaximum:
                      description: How far from now its end can be.
                      type: string
                availability:
                  description: How soon a claim can be served. The counts are sums over the pools that name the provider.
                  type: object
                  required: [warm, building, waiting]
                  properties:
                    warm:
                      description: Environments that are ready to be claimed.
                      type: integer
                    building:
                      description: Unclaimed environments that are not ready yet.
                      type: integer
                    waiting:
                      description: Claims in the queues of pools with maxTotal.
                      type: integer
                    paused:
                      description: Nothing is built, though warm environments can still be claimed.
                      type: boolean
                    needsApproval:
                      description: A claim waits until someone approves it.
                      type: boolean
                    restricted:
                      description: Access rules say which namespaces may claim it, and how many.
                      type: boolean
