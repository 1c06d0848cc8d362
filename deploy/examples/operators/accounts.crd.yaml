apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: accounts.example.com
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Account, plural: accounts }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {} }
      additionalPrinterColumns:
        - { name: Plan, type: string, jsonPath: .spec.plan }
        - { name: Quota, type: integer, jsonPath: .status.quota }
        - { name: Secret, type: string, jsonPath: .status.secret }
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [plan]
              properties:
                plan: { type: string, pattern: '^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$' }
                expires: { type: string, format: date-time }
            status:
              type: object
              x-kubernetes-preserve-unknown-fields: true
