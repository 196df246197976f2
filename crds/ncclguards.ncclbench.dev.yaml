# Written by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ncclguards.ncclbench.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: ncclbench.dev
  scope: Namespaced
  names:
    kind: NcclGuard
    plural: ncclguards
    singular: ncclguard
    shortNames:
    - nguard
    categories:
    - nccl
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Total
      type: integer
      jsonPath: .status.counts.total
    - name: Proven
      type: integer
      jsonPath: .status.counts.proven
    - name: Bad
      type: integer
      jsonPath: .status.counts.bad
    - name: Due
      type: integer
      jsonPath: .status.counts.due
    - name: Gated
      type: integer
      jsonPath: .status.counts.gated
    - name: Suspect
      type: integer
      jsonPath: .status.counts.suspect
    - name: Reason
      type: string
      jsonPath: .status.reason
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
      priority: 1
    schema:
      openAPIV3Schema:
        description: Tests every GPU node regularly, and tests new nodes before work lands on them.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          spec:
            properties:
              nodeSelector:
                maxProperties: 64
                type: object
                description: 'The labels of the nodes to guard. Default: every GPU node.'
                additionalProperties:
                  maxLength: 4096
                  type: string
              scanTemplate:
                properties:
                  metadata:
                    properties:
                      labels:
                        maxProperties: 64
                        type: object
                        description: Labels to add.
                        additionalProperties:
                          maxLength: 4096
                          type: string
                      annotations:
                        maxProperties: 64
                        type: object
                        description: Annotations to add.
                        additionalProperties:
                          maxLength: 4096
                          type: string
                    type: object
                    description: Labels and annotations for each scan.
                  spec:
                    properties:
                      nodeSelector:
                        maxProperties: 64
                        type: object
                        description: 'The labels of the nodes to scan. Default: every GPU node.'
                        additionalProperties:
                          maxLength: 4096
                          type: string
                      template:
                        properties:
                          metadata:
                            properties:
                              labels:
                                maxProperties: 64
                                type: object
                                description: Labels to add.
                                additionalProperties:
                                  maxLength: 4096
                                  type: string
                              annotations:
                                maxProperties: 64
                                type: object
                                description: Annotations to add.
                                additionalProperties:
                                  maxLength: 4096
                                  type: string
                            type: object
                            description: Labels and annotations for each benchmark.
                          spec:
                            properties:
                              nodes:
                                maximum: 4096
                                minimum: 1
                                type: integer
                                description: 'How many nodes to test, with one worker on each. Default: the length of placement.nodeNames, else 2.'
                              machine:
                                maxLength: 253
                                minLength: 1
                                type: string
                                description: 'The machine type, such as p5.48xlarge. Default: detected from the cluster''s nodes.'
                              platform:
                                maxLength: 253
                                minLength: 1
                                type: string
                                description: 'The fabric and software set-up, such as aws-efa, or cpu for a test with no GPU. Default: the machine''s.'
                              runner:
                                enum:
                                - nccl-tests
                                - torch
                                type: string
                                description: 'What measures: nccl-tests under Open MPI, or our own program through the image''s PyTorch. Default: nccl-tests.'
                              image:
                                maxLength: 512
                                pattern: ^\S+$
                                type: string
                                description: 'An image with nccl-tests, Open MPI, sshd and awk. Default: the platform''s, pinned. With runner torch, your own image with Python and PyTorch.'
                              testsPath:
                                maxLength: 1024
                                pattern: ^/[^:;\s\x00]*$
                                type: string
                                description: 'The image''s folder of nccl-tests, named NAME_perf_mpi or NAME_perf. Default: the platform''s, else the PATH.'
                              extraArgs:
                                items:
                                  maxLength: 256
                                  pattern: ^[^\s\x00]+$
                                  x-kubernetes-int-or-string: true
                                  x-kubernetes-validations:
                                  - message: ncclbench sets this flag itself; use sizes, iterations, warmupIterations, cycles, check, datatype or op. There is always one rank for each GPU, so in place of -g and -t use gpusPerNode
                                    rule: type(self) in [int] || !(self == '--' || self >= '-b' && self < '-b~' || self >= '-e' && self < '-e~' || self >= '-f' && self < '-f~' || self >= '-g' && self < '-g~' || self >= '-c' && self < '-c~' || self >= '-n' && self < '-n~' || self >= '-w' && self < '-w~' || self >= '-d' && self < '-d~' || self >= '-o' && self < '-o~' || self >= '-N' && self < '-N~' || self >= '-t' && self < '-t~' || self >= '-i' && self < '-i~' || self >= '-h' && self < '-h~' || self >= '--mi' && self < '--mi~' || self >= '--ma' && self < '--ma~' || self >= '--ste' && self < '--ste~' || self >= '--ng' && self < '--ng~' || self >= '--nt' && self < '--nt~' || self >= '--ch' && self < '--ch~' || self >= '--i' && self < '--i~' || self >= '--w' && self < '--w~' || self >= '--da' && self < '--da~' || self >= '--op' && self < '--op~' || self >= '--ru' && self < '--ru~' || self >= '--h' && self < '--h~')
                                maxItems: 32
                                type: array
                                description: More flags for nccl-tests, one word in each item, such as ["-G", "10"]. Those that a field sets are refused.
                              imagePullPolicy:
                                enum:
                                - Always
                                - IfNotPresent
                                - Never
                                type: string
                                description: When nodes pull the image.
                              imagePullSecrets:
                                items:
                                  properties:
                                    name:
                                      description: The Secret's name, in the benchmark's namespace.
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                  required:
                                  - name
                                  type: object
                                maxItems: 16
                                type: array
                                description: Secrets with which nodes pull the image.
                              gpusPerNode:
                                maximum: 64
                                minimum: 1
                                type: integer
                                description: 'GPUs, and so ranks, on each node. Default: all that the machine has; one rank on platform cpu.'
                              resources:
                                properties:
                                  requests:
                                    maxProperties: 32
                                    type: object
                                    description: 'What each worker reserves. Default: its limits. 0 removes the default of cpu or memory.'
                                    additionalProperties:
                                      maxLength: 32
                                      minimum: 0
                                      pattern: ^[0-9]{1,15}(\.[0-9]{1,9})?([mkMGTP]|[KMGTP]i)?$
                                      x-kubernetes-int-or-string: true
                                  limits:
                                    maxProperties: 32
                                    type: object
                                    description: The most that each worker may use. 0 removes one of the platform's.
                                    additionalProperties:
                                      maxLength: 32
                                      minimum: 0
                                      pattern: ^[0-9]{1,15}(\.[0-9]{1,9})?([mkMGTP]|[KMGTP]i)?$
                                      x-kubernetes-int-or-string: true
                                type: object
                                description: Each worker's resources, merged over the platform's. By default it reserves a core for each rank.
                              collectives:
                                default:
                                - all_reduce
                                description: The collectives to run, one after another on the same workers.
                                items:
                                  enum:
                                  - all_reduce
                                  - all_gather
                                  - reduce_scatter
                                  - broadcast
                                  - reduce
                                  - alltoall
                                  - alltoallv
                                  - scatter
                                  - gather
                                  - sendrecv
                                  - hypercube
                                  type: string
                                maxItems: 11
                                minItems: 1
                                type: array
                                x-kubernetes-list-type: set
                              sizes:
                                properties:
                                  min:
                                    maxLength: 20
                                    pattern: ^([1-9][0-9]{0,12}|[0-9]{1,9}(\.[0-9]{1,3})?[kKmMgG]i?B?)$
                                    x-kubernetes-int-or-string: true
                                    description: 'The smallest message. A byte count, or a number with K, M or G, which count in 1024s: 16G is 16Gi. Default: 8.'
                                  max:
                                    maxLength: 20
                                    pattern: ^([1-9][0-9]{0,12}|[0-9]{1,9}(\.[0-9]{1,3})?[kKmMgG]i?B?)$
                                    x-kubernetes-int-or-string: true
                                    description: 'The largest message. Default: 16Gi on GPUs, or less on a slow network or a small GPU; 16Mi on platform cpu.'
                                  factor:
                                    default: 2
                                    description: Each size is the one before times this.
                                    maximum: 1024
                                    minimum: 2
                                    type: integer
                                type: object
                                x-kubernetes-validations:
                                - message: min must be a byte count from 1 to 1024G, such as 1024, 8M or 16Gi
                                  rule: '!has(self.min) || [double(string(self.min).find(''^[0-9.]+'')) * {'''': 1.0, ''k'': 1024.0, ''m'': 1048576.0, ''g'': 1073741824.0}[string(self.min).find(''[kKmMgG]'').lowerAscii()]].all(n, n >= 1.0 && n <= 1099511627776.0)'
                                - message: max must be a byte count from 1 to 1024G, such as 1024, 8M or 16Gi
                                  rule: '!has(self.max) || [double(string(self.max).find(''^[0-9.]+'')) * {'''': 1.0, ''k'': 1024.0, ''m'': 1048576.0, ''g'': 1073741824.0}[string(self.max).find(''[kKmMgG]'').lowerAscii()]].all(n, n >= 1.0 && n <= 1099511627776.0)'
                                - message: min must not be above max
                                  rule: '!has(self.min) || !has(self.max) || double(string(self.min).find(''^[0-9.]+'')) * {'''': 1.0, ''k'': 1024.0, ''m'': 1048576.0, ''g'': 1073741824.0}[string(self.min).find(''[kKmMgG]'').lowerAscii()] <= double(string(self.max).find(''^[0-9.]+'')) * {'''': 1.0, ''k'': 1024.0, ''m'': 1048576.0, ''g'': 1073741824.0}[string(self.max).find(''[kKmMgG]'').lowerAscii()]'
                                description: The message sizes to measure.
                              iterations:
                                maximum: 1000000
                                minimum: 1
                                type: integer
                                description: 'Timed operations at each size. Default: 100 on GPUs, or fewer on a slow network; 5 on platform cpu.'
                              warmupIterations:
                                maximum: 1000000
                                minimum: 0
                                type: integer
                                description: 'Untimed operations before them. Default: 5 on GPUs, 1 on platform cpu.'
                              cycles:
                                default: 1
                                description: Repeats of all sizes. Give more for a soak test, which is judged on its worst cycle.
                                maximum: 10000
                                minimum: 1
                                type: integer
                              datatype:
                                default: float
                                description: The type of the elements.
                                enum:
                                - int8
                                - uint8
                                - int32
                                - uint32
                                - int64
                                - uint64
                                - half
                                - float
                                - double
                                - bfloat16
                                - f8e4m3
                                - f8e5m2
                                type: string
                              op:
                                default: sum
                                description: The operation of the collectives that reduce.
                                enum:
                                - sum
                                - prod
                                - max
                                - min
                                - avg
                                - mulsum
                                type: string
                              check:
                                default: true
                                description: Check the values that each collective returns.
                                type: boolean
                              env:
                                maxProperties: 128
                                type: object
                                x-kubernetes-validations:
                                - message: a name may hold only letters, digits and _
                                  rule: self.all(name, name.matches('^[A-Za-z_][A-Za-z0-9_]*$'))
                                description: 'Variables for every rank, over the platform''s. Values are literal, except that a list may name itself, as in PATH: /x:$PATH. LD_LIBRARY_PATH always extends the image''s.'
                                additionalProperties:
                                  maxLength: 4096
                                  pattern: ^[^\x00]*$
                                  x-kubernetes-int-or-string: true
                              libraryPath:
                                items:
                                  maxLength: 1024
                                  pattern: ^/[^:;\s\x00]*$
                                  type: string
                                maxItems: 32
                                type: array
                                description: Folders in the image that the ranks search for libraries before any other.
                              preload:
                                items:
                                  maxLength: 1024
                                  pattern: ^/[^:;\s\x00]*$
                                  type: string
                                maxItems: 32
                                type: array
                                description: Libraries in the image to preload in the ranks only, in front of the image's own LD_PRELOAD.
                              minNcclVersion:
                                pattern: ^[0-9]{1,2}(\.[0-9]{1,2}){0,2}$
                                type: string
                                description: 'An older NCCL is an Error. Default: "2.19".'
                              mscclpp:
                                properties:
                                  library:
                                    description: The file libmscclpp_nccl.so in the image.
                                    maxLength: 1024
                                    pattern: ^/[^:;\s\x00]*$
                                    type: string
                                  fallback:
                                    properties:
                                      ncclLibrary:
                                        maxLength: 1024
                                        pattern: ^/[^:;\s\x00]*$
                                        type: string
                                        description: 'The file of NCCL or RCCL. Default: the one on the library path.'
                                      operations:
                                        items:
                                          enum:
                                          - all
                                          - all_reduce
                                          - all_gather
                                          - broadcast
                                          - reduce_scatter
                                          type: string
                                        maxItems: 5
                                        type: array
                                        description: 'The collectives that always go to it. Default: all. With an empty list, only what MSCCL++ cannot do.'
                                    type: object
                                    description: Lets MSCCL++ hand collectives to NCCL or RCCL. Without it, those that it lacks fail.
                                required:
                                - library
                                type: object
                                description: Runs MSCCL++ in place of NCCL or RCCL.
                              sweep:
                                properties:
                                  preset:
                                    enum:
                                    - algorithms
                                    - flagcx
                                    type: string
                                    description: 'A ready grid: 4 algorithms by 3 protocols, or the 48 points that FlagCX''s tuner tries.'
                                  env:
                                    maxProperties: 8
                                    type: object
                                    description: 'A grid: each combination of these values is a variant.'
                                    x-kubernetes-validations:
                                    - message: a name may hold only letters, digits and _
                                      rule: self.all(name, name.matches('^[A-Za-z_][A-Za-z0-9_]*$'))
                                    additionalProperties:
                                      items:
                                        maxLength: 4096
                                        pattern: ^[^\x00]*$
                                        x-kubernetes-int-or-string: true
                                      maxItems: 128
                                      minItems: 1
                                      type: array
                                  variants:
                                    items:
                                      properties:
                                        name:
                                          description: The variant's name in the result.
                                          maxLength: 63
                                          pattern: ^[A-Za-z0-9][-A-Za-z0-9_.=,+ ]*$
                                          type: string
                                        env:
                                          maxProperties: 128
                                          type: object
                                          x-kubernetes-validations:
                                          - message: a name may hold only letters, digits and _
                                            rule: self.all(name, name.matches('^[A-Za-z_][A-Za-z0-9_]*$'))
                                          description: Variables that are set over the benchmark's.
                                          additionalProperties:
                                            maxLength: 4096
                                            pattern: ^[^\x00]*$
                                            x-kubernetes-int-or-string: true
                                        libraryPath:
                                          items:
                                            maxLength: 1024
                                            pattern: ^/[^:;\s\x00]*$
                                            type: string
                                          maxItems: 32
                                          type: array
                                          description: Folders that are searched before the benchmark's.
                                        preload:
                                          items:
                                            maxLength: 1024
                                            pattern: ^/[^:;\s\x00]*$
                                            type: string
                                          maxItems: 32
                                          type: array
                                          description: Libraries that are loaded before the benchmark's.
                                        mscclpp:
                                          properties:
                                            library:
                                              description: The file libmscclpp_nccl.so in the image.
                                              maxLength: 1024
                                              pattern: ^/[^:;\s\x00]*$
                                              type: string
                                            fallback:
                                              properties:
                                                ncclLibrary:
                                                  maxLength: 1024
                                                  pattern: ^/[^:;\s\x00]*$
                                                  type: string
                                                  description: 'The file of NCCL or RCCL. Default: the one on the library path.'
                                                operations:
                                                  items:
                                                    enum:
                                                    - all
                                                    - all_reduce
                                                    - all_gather
                                                    - broadcast
                                                    - reduce_scatter
                                                    type: string
                                                  maxItems: 5
                                                  type: array
                                                  description: 'The collectives that always go to it. Default: all. With an empty list, only what MSCCL++ cannot do.'
                                              type: object
                                              description: Lets MSCCL++ hand collectives to NCCL or RCCL. Without it, those that it lacks fail.
                                          required:
                                          - library
                                          type: object
                                          description: The MSCCL++ to use in place of the benchmark's.
                                      required:
                                      - name
                                      type: object
                                    maxItems: 128
                                    type: array
                                    description: Named variants, which run after those of the grids. Unlike those, each is judged as the baseline is.
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                  baselineRuns:
                                    default: 4
                                    description: How often the baseline runs, first and between the variants, to measure the noise.
                                    maximum: 20
                                    minimum: 2
                                    type: integer
                                  variantTimeout:
                                    maxLength: 20
                                    pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a duration above zero, such as 90s, 30m or 1h30m
                                      rule: self.matches('[1-9]')
                                    description: 'How long one collective of a variant may take. Default: ten times the baseline''s time, and at least 20s.'
                                type: object
                                x-kubernetes-validations:
                                - message: a sweep must have from 1 to 128 variants
                                  rule: '[(has(self.env) && size(self.env) > 0 ? [self.env.map(name, size(self.env[name])) + [1, 1, 1, 1, 1, 1, 1, 1]].map(n, n[0] * n[1] * n[2] * n[3] * n[4] * n[5] * n[6] * n[7])[0] : 0) + (has(self.preset) ? {''algorithms'': 12, ''flagcx'': 48}[self.preset] : 0) + (has(self.variants) ? size(self.variants) : 0)].all(count, count >= 1 && count <= 128)'
                                - message: baseline is reserved
                                  rule: '!has(self.variants) || self.variants.all(each, each.name != ''baseline'')'
                                description: Variants to compare with this spec, the baseline, on the same workers.
                              placement:
                                properties:
                                  nodeSelector:
                                    maxProperties: 64
                                    type: object
                                    description: Labels that every worker's node must have.
                                    additionalProperties:
                                      maxLength: 4096
                                      type: string
                                  nodeNames:
                                    items:
                                      maxLength: 253
                                      minLength: 1
                                      type: string
                                    maxItems: 4096
                                    minItems: 1
                                    type: array
                                    description: Run on these nodes only. They become node affinity, so the scheduler still checks that they are free.
                                    x-kubernetes-list-type: set
                                  nodeAffinity:
                                    properties:
                                      requiredDuringSchedulingIgnoredDuringExecution:
                                        properties:
                                          nodeSelectorTerms:
                                            description: The terms, of which a node must match one.
                                            items:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        description: The label or field.
                                                        maxLength: 253
                                                        minLength: 1
                                                        type: string
                                                      operator:
                                                        description: How the label or field relates to the values.
                                                        enum:
                                                        - In
                                                        - NotIn
                                                        - Exists
                                                        - DoesNotExist
                                                        - Gt
                                                        - Lt
                                                        type: string
                                                      values:
                                                        items:
                                                          maxLength: 253
                                                          type: string
                                                        maxItems: 256
                                                        type: array
                                                        description: The values to compare with.
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  maxItems: 16
                                                  type: array
                                                  description: Requirements on a node's labels.
                                                matchFields:
                                                  items:
                                                    properties:
                                                      key:
                                                        description: The label or field.
                                                        maxLength: 253
                                                        minLength: 1
                                                        type: string
                                                      operator:
                                                        description: How the label or field relates to the values.
                                                        enum:
                                                        - In
                                                        - NotIn
                                                        - Exists
                                                        - DoesNotExist
                                                        - Gt
                                                        - Lt
                                                        type: string
                                                      values:
                                                        items:
                                                          maxLength: 253
                                                          type: string
                                                        maxItems: 256
                                                        type: array
                                                        description: The values to compare with.
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  maxItems: 16
                                                  type: array
                                                  description: Requirements on a node's fields.
                                              type: object
                                            maxItems: 16
                                            minItems: 1
                                            type: array
                                        required:
                                        - nodeSelectorTerms
                                        type: object
                                        description: Nodes that the pods must run on.
                                      preferredDuringSchedulingIgnoredDuringExecution:
                                        items:
                                          properties:
                                            weight:
                                              description: How much the preference counts.
                                              maximum: 100
                                              minimum: 1
                                              type: integer
                                            preference:
                                              properties:
                                                matchExpressions:
                                                  items:
                                                    properties:
                                                      key:
                                                        description: The label or field.
                                                        maxLength: 253
                                                        minLength: 1
                                                        type: string
                                                      operator:
                                                        description: How the label or field relates to the values.
                                                        enum:
                                                        - In
                                                        - NotIn
                                                        - Exists
                                                        - DoesNotExist
                                                        - Gt
                                                        - Lt
                                                        type: string
                                                      values:
                                                        items:
                                                          maxLength: 253
                                                          type: string
                                                        maxItems: 256
                                                        type: array
                                                        description: The values to compare with.
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  maxItems: 16
                                                  type: array
                                                  description: Requirements on a node's labels.
                                                matchFields:
                                                  items:
                                                    properties:
                                                      key:
                                                        description: The label or field.
                                                        maxLength: 253
                                                        minLength: 1
                                                        type: string
                                                      operator:
                                                        description: How the label or field relates to the values.
                                                        enum:
                                                        - In
                                                        - NotIn
                                                        - Exists
                                                        - DoesNotExist
                                                        - Gt
                                                        - Lt
                                                        type: string
                                                      values:
                                                        items:
                                                          maxLength: 253
                                                          type: string
                                                        maxItems: 256
                                                        type: array
                                                        description: The values to compare with.
                                                    required:
                                                    - key
                                                    - operator
                                                    type: object
                                                  maxItems: 16
                                                  type: array
                                                  description: Requirements on a node's fields.
                                              type: object
                                              description: The nodes that are preferred.
                                          required:
                                          - weight
                                          - preference
                                          type: object
                                        maxItems: 16
                                        type: array
                                        description: Nodes that the pods should run on.
                                    type: object
                                    description: The workers' node affinity, as in a pod.
                                  tolerations:
                                    items:
                                      properties:
                                        key:
                                          maxLength: 4096
                                          type: string
                                          description: The taint's key; empty means every taint.
                                        operator:
                                          enum:
                                          - Exists
                                          - Equal
                                          type: string
                                          description: Equal, the default, also compares the value.
                                        value:
                                          maxLength: 4096
                                          type: string
                                          description: The taint's value.
                                        effect:
                                          enum:
                                          - ''
                                          - NoSchedule
                                          - PreferNoSchedule
                                          - NoExecute
                                          type: string
                                          description: The taint's effect; empty means every effect.
                                        tolerationSeconds:
                                          type: integer
                                          description: How long a NoExecute taint is tolerated.
                                      type: object
                                    maxItems: 32
                                    type: array
                                    description: Added to the platform's, which cover the usual GPU taints.
                                  topologyKey:
                                    maxLength: 4096
                                    type: string
                                    description: 'All workers share one value of this node label. Default: the platform''s, usually the zone. Empty turns it off.'
                                  queue:
                                    maxLength: 63
                                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                                    type: string
                                    description: The Kueue LocalQueue to wait in.
                                  queueTimeout:
                                    maxLength: 20
                                    pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                                    type: string
                                    x-kubernetes-validations:
                                    - message: must be a duration above zero, such as 90s, 30m or 1h30m
                                      rule: self.matches('[1-9]')
                                    description: 'How long one wait in a queue may last. Default: no limit.'
                                  runtimeClassName:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                    description: 'The workers'' RuntimeClass, such as nvidia where that runtime is not the default. Default: the platform''s.'
                                  priorityClassName:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                    description: The pods' priority class.
                                  schedulerName:
                                    maxLength: 253
                                    minLength: 1
                                    type: string
                                    description: The pods' scheduler.
                                  schedulingPolicy:
                                    properties:
                                      minAvailable:
                                        maximum: 4097
                                        minimum: 1
                                        type: integer
                                        description: 'The pods that must fit together. Default: the workers and the launcher.'
                                      queue:
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                        description: Volcano's queue.
                                      priorityClass:
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                        description: 'Volcano''s priority class. Default: priorityClassName.'
                                      scheduleTimeoutSeconds:
                                        maximum: 2147483647
                                        minimum: 0
                                        type: integer
                                        description: How long scheduler-plugins waits for the gang.
                                    type: object
                                    description: 'Gang scheduling: by an mpi-operator that runs with --gang-scheduling, or with schedulerName volcano.'
                                type: object
                                description: Where the workers run.
                              podMetadata:
                                properties:
                                  labels:
                                    maxProperties: 64
                                    type: object
                                    description: Labels to add.
                                    additionalProperties:
                                      maxLength: 4096
                                      type: string
                                  annotations:
                                    maxProperties: 64
                                    type: object
                                    description: Annotations to add.
                                    additionalProperties:
                                      maxLength: 4096
                                      type: string
                                type: object
                                description: Labels and annotations for every pod. They override those that turn off Istio's sidecar and autoscalers.
                              jobMetadata:
                                properties:
                                  labels:
                                    maxProperties: 64
                                    type: object
                                    description: Labels to add.
                                    additionalProperties:
                                      maxLength: 4096
                                      type: string
                                  annotations:
                                    maxProperties: 64
                                    type: object
                                    description: Annotations to add.
                                    additionalProperties:
                                      maxLength: 4096
                                      type: string
                                type: object
                                description: Labels and annotations for the MPIJob or Job.
                              hardware:
                                properties:
                                  networkGbits:
                                    exclusiveMinimum: true
                                    maximum: 1000000.0
                                    type: number
                                    description: The rate of all of a node's adapters on the GPU fabric together, in Gbit/s, one direction.
                                    minimum: 0
                                  gpuLinkGBps:
                                    exclusiveMinimum: true
                                    maximum: 1000000.0
                                    type: number
                                    description: 'The rate between the GPUs of a node in GB/s, one direction: 450 for H100.'
                                    minimum: 0
                                  nodesPerDomain:
                                    maximum: 4096
                                    minimum: 1
                                    type: integer
                                    description: How many of the nodes share one NVLink domain.
                                type: object
                                description: 'The link rates from which bandwidth is expected. Default: the machine''s.'
                              expect:
                                properties:
                                  minBusbwGBps:
                                    exclusiveMinimum: true
                                    type: number
                                    description: Fail where the peak bus bandwidth is below this, in GB/s. It replaces the check against the hardware.
                                    minimum: 0
                                  minPercentOfExpected:
                                    exclusiveMinimum: true
                                    maximum: 1000
                                    type: number
                                    description: Fail below this share of the figure expected of the hardware, and do not warn above it.
                                    minimum: 0
                                  maxLatencyUs:
                                    exclusiveMinimum: true
                                    type: number
                                    description: Fail where the median time of the sizes up to 1 KiB is above this, in microseconds.
                                    minimum: 0
                                  failOnWarning:
                                    default: false
                                    description: Fail on any warning, and where speed could not be judged.
                                    type: boolean
                                  collectives:
                                    items:
                                      properties:
                                        minBusbwGBps:
                                          exclusiveMinimum: true
                                          type: number
                                          description: Fail where the peak bus bandwidth is below this, in GB/s. It replaces the check against the hardware.
                                          minimum: 0
                                        minPercentOfExpected:
                                          exclusiveMinimum: true
                                          maximum: 1000
                                          type: number
                                          description: Fail below this share of the figure expected of the hardware, and do not warn above it.
                                          minimum: 0
                                        maxLatencyUs:
                                          exclusiveMinimum: true
                                          type: number
                                          description: Fail where the median time of the sizes up to 1 KiB is above this, in microseconds.
                                          minimum: 0
                                        name:
                                          description: The collective.
                                          enum:
                                          - all_reduce
                                          - all_gather
                                          - reduce_scatter
                                          - broadcast
                                          - reduce
                                          - alltoall
                                          - alltoallv
                                          - scatter
                                          - gather
                                          - sendrecv
                                          - hypercube
                                          type: string
                                      required:
                                      - name
                                      type: object
                                    maxItems: 11
                                    type: array
                                    description: Limits for single collectives. One on bandwidth here replaces both general ones.
                                    x-kubernetes-list-map-keys:
                                    - name
                                    x-kubernetes-list-type: map
                                type: object
                                description: 'What counts as fast enough. Default: derived from the hardware.'
                              startTimeout:
                                default: "30m"
                                description: How long to wait for the ranks to start, not counting time in Kueue's queue.
                                maxLength: 20
                                pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration above zero, such as 90s, 30m or 1h30m
                                  rule: self.matches('[1-9]')
                              timeout:
                                maxLength: 20
                                pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration above zero, such as 90s, 30m or 1h30m
                                  rule: self.matches('[1-9]')
                                description: 'How long the ranks may run, all collectives together. Default: 30m, and more for a sweep or a duration.'
                              ttlSecondsAfterFinished:
                                maximum: 2147483647
                                minimum: 0
                                type: integer
                                description: Delete this resource and its saved log so long after it finishes. Can be changed.
                              cancel:
                                default: false
                                description: Stop the run and keep its rows so far. Can be changed.
                                type: boolean
                              stallTimeout:
                                maxLength: 20
                                pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration above zero, such as 90s, 30m or 1h30m
                                  rule: self.matches('[1-9]')
                                description: 'With no progress for this long, the run has hung and is ended. Default: 3m, and more for a large run.'
                              checks:
                                items:
                                  enum:
                                  - network
                                  - rails
                                  - nvlink
                                  - loopback
                                  - compute
                                  type: string
                                maxItems: 5
                                type: array
                                description: 'Short tests after the runs, on the same workers; [] for none. Default: those that the run calls for.'
                                x-kubernetes-list-type: set
                              pairs:
                                items:
                                  properties:
                                    nodes:
                                      description: Two of placement.nodeNames.
                                      items:
                                        maxLength: 253
                                        minLength: 1
                                        type: string
                                      maxItems: 2
                                      minItems: 2
                                      type: array
                                    checks:
                                      items:
                                        enum:
                                        - network
                                        - rails
                                        - nvlink
                                        - loopback
                                        - compute
                                        type: string
                                      maxItems: 5
                                      type: array
                                      description: 'This pair''s checks. Default: the benchmark''s.'
                                  required:
                                  - nodes
                                  type: object
                                maxItems: 32
                                minItems: 1
                                type: array
                                description: Run on each of these pairs instead of on all nodes. The workers are held, and pairs with no node in common run at once.
                              parallelism:
                                properties:
                                  tensor:
                                    maximum: 65536
                                    minimum: 1
                                    type: integer
                                    description: 'The ranks of a tensor-parallel group. Default: 1.'
                                  context:
                                    maximum: 65536
                                    minimum: 1
                                    type: integer
                                    description: 'The ranks of a context-parallel group. Default: 1.'
                                  pipeline:
                                    maximum: 65536
                                    minimum: 1
                                    type: integer
                                    description: 'The stages of the pipeline. Default: 1.'
                                  expert:
                                    maximum: 65536
                                    minimum: 1
                                    type: integer
                                    description: 'The ranks of an expert-parallel group. It regroups the same ranks, and so needs no more of them. Default: 1.'
                                  expertTensor:
                                    maximum: 65536
                                    minimum: 1
                                    type: integer
                                    description: 'The tensor parallelism inside the experts. Default: tensor where that divides the ranks, and else 1.'
                                type: object
                                description: 'With runner torch: also measure the groups of a training job with this layout. The rest is data parallel.'
                              duration:
                                maxLength: 20
                                pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                                type: string
                                x-kubernetes-validations:
                                - message: must be a duration above zero, such as 90s, 30m or 1h30m
                                  rule: self.matches('[1-9]')
                                description: Repeat all sizes for this long, in place of cycles. This soak test is judged on its worst cycle.
                            type: object
                            x-kubernetes-validations:
                            - message: nodes must not be above the number of placement.nodeNames
                              rule: '!has(self.nodes) || !has(self.placement) || !has(self.placement.nodeNames) || self.nodes <= size(self.placement.nodeNames)'
                            description: The spec of each benchmark, as in an NcclBenchmark.
                        type: object
                        description: 'The benchmark that each pair runs; the scan chooses its nodes. Default: a short all_reduce as a ring.'
                      idleOnly:
                        default: true
                        description: Leave out nodes on which a pod holds a GPU. Otherwise a test waits for them, until its startTimeout.
                        type: boolean
                      includeCordoned:
                        default: false
                        description: Also test cordoned nodes, to check a repair.
                        type: boolean
                      maxParallel:
                        maximum: 10000
                        minimum: 1
                        type: integer
                        description: 'The most pairs to test at once. Default: all.'
                      tolerancePercent:
                        default: 10
                        description: 'How far a pair may be below its peers, in percent. Default: 10.'
                        exclusiveMaximum: true
                        exclusiveMinimum: true
                        type: number
                        minimum: 0
                        maximum: 100
                      topologyKey:
                        maxLength: 4096
                        type: string
                        description: 'The node label within whose values nodes are paired. Default: the platform''s narrowest useful one.'
                      expectedNodes:
                        minimum: 1
                        type: integer
                        description: How many nodes the fleet should have. Finding fewer is a failure.
                      maxUntested:
                        default: "25%"
                        description: 'How many nodes may stay untested in a scan that passes. A count or a percentage. Default: 25%.'
                        maxLength: 4
                        minimum: 0
                        pattern: ^(100|[0-9]{1,2})%$
                        x-kubernetes-int-or-string: true
                      acrossDomains:
                        default: false
                        description: Also pair good nodes across topology domains, to find a slow block or link.
                        type: boolean
                      finalRun:
                        default: false
                        description: End with one run on all good nodes of a kind together.
                        type: boolean
                      onBadNode:
                        default: Report
                        description: Label or Taint also marks bad nodes and unmarks good ones, where the chart allows that.
                        enum:
                        - Report
                        - Label
                        - Taint
                        type: string
                      timeout:
                        default: "2h"
                        description: 'The time for the whole scan, from its creation. Nodes not reached by then are untested. Default: 2h.'
                        maxLength: 20
                        pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration above zero, such as 90s, 30m or 1h30m
                          rule: self.matches('[1-9]')
                      ttlSecondsAfterFinished:
                        maximum: 2147483647
                        minimum: 0
                        type: integer
                        description: Delete this resource and its evidence so long after it finishes. Can be changed.
                      cancel:
                        default: false
                        description: Stop the scan and keep what it has found. Can be changed.
                        type: boolean
                      targets:
                        properties:
                          nodeNames:
                            items:
                              maxLength: 253
                              minLength: 1
                              type: string
                            maxItems: 10000
                            minItems: 1
                            type: array
                            description: Judge the nodes with these names.
                          nodeSelector:
                            maxProperties: 64
                            type: object
                            description: Judge the nodes with these labels, besides any other targets.
                            additionalProperties:
                              maxLength: 4096
                              type: string
                          marked:
                            type: boolean
                            description: Judge the nodes that an earlier scan has labelled or tainted, besides any other targets.
                        type: object
                        x-kubernetes-validations:
                        - message: targets needs nodeNames, nodeSelector or marked
                          rule: has(self.nodeNames) || has(self.nodeSelector) || (has(self.marked) && self.marked)
                        description: Judge only these nodes, even if cordoned, and unmark those that pass. Partners come from nodeSelector.
                      minPasses:
                        maximum: 10
                        minimum: 1
                        type: integer
                        description: 'The clean tests that each node needs. More finds faults that come and go. Default: 1.'
                      confirmAfter:
                        maxLength: 20
                        pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration above zero, such as 90s, 30m or 1h30m
                          rule: self.matches('[1-9]')
                        description: 'A node that has passed before is bad only if it also failed this long ago, or a reading explains its fault. Default: 90m in a guard''s scans, and else no such wait.'
                      accept:
                        type: boolean
                        description: 'An acceptance test: every node, five passes each, no rising errors, acrossDomains and finalRun.'
                      duration:
                        maxLength: 20
                        pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                        type: string
                        x-kubernetes-validations:
                        - message: must be a duration above zero, such as 90s, 30m or 1h30m
                          rule: self.matches('[1-9]')
                        description: End with a final run that lasts this long, as a soak test. It is added to the timeout.
                    type: object
                    x-kubernetes-validations:
                    - message: template.spec.sweep cannot be used in a scan
                      rule: '!has(self.template) || !has(self.template.spec) || !has(self.template.spec.sweep)'
                    description: The spec of each scan, as in an NcclScan.
                type: object
                description: The template of the guard's scans. The guard chooses their targets and partners, and always marks bad nodes.
              retestAfter:
                maxLength: 20
                pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                type: string
                x-kubernetes-validations:
                - message: must be a duration above zero, such as 90s, 30m or 1h30m
                  rule: self.matches('[1-9]')
                description: 'How long a pass counts. Default: 168h.'
              maxParallel:
                maximum: 10000
                minimum: 1
                type: integer
                description: 'The most pairs to test at once. Default: one for every 50 nodes, and at least 8; the gate may add more.'
              startupTaint:
                properties:
                  key:
                    description: The key of the taint with which new nodes register.
                    maxLength: 317
                    pattern: ^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$
                    type: string
                  deadline:
                    maxLength: 20
                    pattern: ^([0-9]{1,4}h)?([0-9]{1,5}m)?([0-9]{1,7}s)?$
                    type: string
                    x-kubernetes-validations:
                    - message: must be a duration above zero, such as 90s, 30m or 1h30m
                      rule: self.matches('[1-9]')
                    description: 'How long a node may wait for its devices, and then again from the start of its first test. Default: 12m.'
                  onDeadline:
                    enum:
                    - Release
                    - Hold
                    type: string
                    description: 'What becomes of a node that has neither passed nor failed by then. Default: Release.'
                required:
                - key
                type: object
                description: Holds new and rebooted nodes until they pass.
              suspend:
                type: boolean
                description: 'Start no more tests. Deadlines still hold. Default: false.'
            type: object
            description: Which nodes to guard, and how. Every field can be changed.
            default: {}
          status:
            properties:
              observedGeneration:
                type: integer
                description: The generation that this status describes.
              conditions:
                description: Ready and Stalled follow kstatus. A benchmark or scan also has Finished, and a schedule Regressed.
                items:
                  properties:
                    type:
                      description: What the condition is about, such as Finished.
                      type: string
                    status:
                      description: Whether the condition holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why the condition has this status, as one CamelCase code.
                      type: string
                    message:
                      description: Why the condition has this status, for a person.
                      type: string
                    lastTransitionTime:
                      description: When the status last changed.
                      format: date-time
                      type: string
                    observedGeneration:
                      type: integer
                      description: The generation that this describes.
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              reason:
                type: string
                description: Guarding, Suspended, a fleet event, or what is wrong with the guard.
              message:
                type: string
                description: One sentence for a person.
              findings:
                items:
                  properties:
                    code:
                      description: What was found, as one CamelCase word.
                      type: string
                    severity:
                      description: An error decides the outcome; a warning or info does not.
                      enum:
                      - error
                      - warning
                      - info
                      type: string
                    message:
                      description: What happened, in one sentence.
                      type: string
                    evidence:
                      type: string
                      description: The line that shows the finding.
                    remedy:
                      type: string
                      description: What to do about the finding.
                    nodes:
                      items:
                        type: string
                      type: array
                      description: The nodes that the finding was seen on.
                    run:
                      type: integer
                      description: The index in runs of the run that the finding belongs to.
                    parts:
                      items:
                        properties:
                          node:
                            description: The node that the part is in.
                            type: string
                          kind:
                            description: 'The kind of part: a network adapter with its cable, a GPU, a GPU''s NVLinks, or a PCIe switch''s link.'
                            enum:
                            - adapter
                            - gpu
                            - nvlink
                            - pcie
                            type: string
                          name:
                            description: The part's name on the node, such as mlx5_3 or GPU 3.
                            type: string
                          pciAddress:
                            type: string
                            description: The part's PCI address.
                          serial:
                            type: string
                            description: The part's serial number; for an adapter, its GUID or MAC address.
                          reading:
                            type: string
                            description: What was read of the part that is not as it should be.
                        required:
                        - node
                        - kind
                        - name
                        type: object
                      type: array
                      description: The parts that a measured shortfall was traced to.
                  required:
                  - code
                  - severity
                  - message
                  type: object
                type: array
                description: What is worth knowing.
              counts:
                properties:
                  total:
                    default: 0
                    description: The nodes that the guard covers.
                    type: integer
                  proven:
                    default: 0
                    description: The nodes with a fresh pass.
                    type: integer
                  bad:
                    default: 0
                    description: The nodes that are marked, or that a scan has proven bad.
                    type: integer
                  due:
                    default: 0
                    description: The nodes that will be tested when they are idle.
                    type: integer
                  gated:
                    default: 0
                    description: The nodes that still have the start-up taint.
                    type: integer
                  suspect:
                    type: integer
                    description: The nodes with a failure that is unexplained and proves no fault; absent if there are none.
                type: object
                description: The nodes, by what is known of them.
              coveragePercent:
                type: integer
                description: The share of the nodes that have a fresh pass.
              active:
                items:
                  type: string
                type: array
                description: The NcclScans that are running.
              badNodes:
                items:
                  properties:
                    name:
                      description: The node's name.
                      type: string
                    reason:
                      type: string
                      description: Why the node is bad, as one CamelCase code.
                    parts:
                      items:
                        type: string
                      type: array
                      description: The names of the node's faulty parts.
                  required:
                  - name
                  type: object
                type: array
                description: The first 20 bad nodes.
              gate:
                items:
                  properties:
                    name:
                      description: The node's name.
                      type: string
                    since:
                      description: When the node's wait at the gate began.
                      format: date-time
                      type: string
                    overdue:
                      type: boolean
                      description: Whether the node is held past its deadline.
                    overdueSince:
                      format: date-time
                      type: string
                      description: When that was first seen.
                    failed:
                      type: boolean
                      description: Whether it has failed a test, so that only a pass releases it.
                    message:
                      type: string
                      description: Why it is held.
                  required:
                  - name
                  - since
                  type: object
                type: array
                description: The 100 nodes that have waited longest at the gate.
            type: object
            description: How many nodes are proven, and what is being tested.
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
