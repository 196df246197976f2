# The fields of NVIDIA's CRD that we write.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: computedomains.resource.nvidia.com}
spec:
  group: resource.nvidia.com
  scope: Namespaced
  names: {kind: ComputeDomain, plural: computedomains}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [channel, numNodes]
              properties:
                numNodes: {type: integer}
                channel:
                  type: object
                  properties:
                    resourceClaimTemplate: {type: object, properties: {name: {type: string}}}
