# Written by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ncclbenchmarks.ncclbench.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: ncclbench.dev
  scope: Namespaced
  names:
    kind: NcclBenchmark
    plural: ncclbenchmarks
    singular: ncclbenchmark
    shortNames:
    - nb
    categories:
    - nccl
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Nodes
      type: integer
      jsonPath: .status.resolved.spec.nodes
    - name: Machine
      type: string
      jsonPath: .status.resolved.spec.machine
    - name: Busbw
      type: number
      jsonPath: .status.peakBusbwGBps
      description: Peak bus bandwidth in GB/s.
    - name: Percent
      type: integer
      jsonPath: .status.percentOfExpected
      description: Of the expected bandwidth.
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
        description: Runs nccl-tests on a set of nodes and judges the result.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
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
            - rule: 'has(self.nodes) ? has(oldSelf.nodes) && self.nodes == oldSelf.nodes : !has(oldSelf.nodes)'
              message: 'nodes cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.machine) ? has(oldSelf.machine) && self.machine == oldSelf.machine : !has(oldSelf.machine)'
              message: 'machine cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.platform) ? has(oldSelf.platform) && self.platform == oldSelf.platform : !has(oldSelf.platform)'
              message: 'platform cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.runner) ? has(oldSelf.runner) && self.runner == oldSelf.runner : !has(oldSelf.runner)'
              message: 'runner cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.image) ? has(oldSelf.image) && self.image == oldSelf.image : !has(oldSelf.image)'
              message: 'image cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.testsPath) ? has(oldSelf.testsPath) && self.testsPath == oldSelf.testsPath : !has(oldSelf.testsPath)'
              message: 'testsPath cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.extraArgs) ? has(oldSelf.extraArgs) && self.extraArgs == oldSelf.extraArgs : !has(oldSelf.extraArgs)'
              message: 'extraArgs cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.imagePullPolicy) ? has(oldSelf.imagePullPolicy) && self.imagePullPolicy == oldSelf.imagePullPolicy : !has(oldSelf.imagePullPolicy)'
              message: 'imagePullPolicy cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.imagePullSecrets) ? has(oldSelf.imagePullSecrets) && self.imagePullSecrets == oldSelf.imagePullSecrets : !has(oldSelf.imagePullSecrets)'
              message: 'imagePullSecrets cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.gpusPerNode) ? has(oldSelf.gpusPerNode) && self.gpusPerNode == oldSelf.gpusPerNode : !has(oldSelf.gpusPerNode)'
              message: 'gpusPerNode cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.resources) ? has(oldSelf.resources) && self.resources == oldSelf.resources : !has(oldSelf.resources)'
              message: 'resources cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.collectives) ? has(oldSelf.collectives) && self.collectives == oldSelf.collectives : !has(oldSelf.collectives)'
              message: 'collectives cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.sizes) ? has(oldSelf.sizes) && self.sizes == oldSelf.sizes : !has(oldSelf.sizes)'
              message: 'sizes cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.iterations) ? has(oldSelf.iterations) && self.iterations == oldSelf.iterations : !has(oldSelf.iterations)'
              message: 'iterations cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.warmupIterations) ? has(oldSelf.warmupIterations) && self.warmupIterations == oldSelf.warmupIterations : !has(oldSelf.warmupIterations)'
              message: 'warmupIterations cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.cycles) ? has(oldSelf.cycles) && self.cycles == oldSelf.cycles : !has(oldSelf.cycles)'
              message: 'cycles cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.datatype) ? has(oldSelf.datatype) && self.datatype == oldSelf.datatype : !has(oldSelf.datatype)'
              message: 'datatype cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.op) ? has(oldSelf.op) && self.op == oldSelf.op : !has(oldSelf.op)'
              message: 'op cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.check) ? has(oldSelf.check) && self.check == oldSelf.check : !has(oldSelf.check)'
              message: 'check cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.env) ? has(oldSelf.env) && self.env == oldSelf.env : !has(oldSelf.env)'
              message: 'env cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.libraryPath) ? has(oldSelf.libraryPath) && self.libraryPath == oldSelf.libraryPath : !has(oldSelf.libraryPath)'
              message: 'libraryPath cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.preload) ? has(oldSelf.preload) && self.preload == oldSelf.preload : !has(oldSelf.preload)'
              message: 'preload cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.minNcclVersion) ? has(oldSelf.minNcclVersion) && self.minNcclVersion == oldSelf.minNcclVersion : !has(oldSelf.minNcclVersion)'
              message: 'minNcclVersion cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.mscclpp) ? has(oldSelf.mscclpp) && self.mscclpp == oldSelf.mscclpp : !has(oldSelf.mscclpp)'
              message: 'mscclpp cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.sweep) ? has(oldSelf.sweep) && self.sweep == oldSelf.sweep : !has(oldSelf.sweep)'
              message: 'sweep cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.placement) ? has(oldSelf.placement) && self.placement == oldSelf.placement : !has(oldSelf.placement)'
              message: 'placement cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.podMetadata) ? has(oldSelf.podMetadata) && self.podMetadata == oldSelf.podMetadata : !has(oldSelf.podMetadata)'
              message: 'podMetadata cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.jobMetadata) ? has(oldSelf.jobMetadata) && self.jobMetadata == oldSelf.jobMetadata : !has(oldSelf.jobMetadata)'
              message: 'jobMetadata cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.hardware) ? has(oldSelf.hardware) && self.hardware == oldSelf.hardware : !has(oldSelf.hardware)'
              message: 'hardware cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.expect) ? has(oldSelf.expect) && self.expect == oldSelf.expect : !has(oldSelf.expect)'
              message: 'expect cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.startTimeout) ? has(oldSelf.startTimeout) && self.startTimeout == oldSelf.startTimeout : !has(oldSelf.startTimeout)'
              message: 'startTimeout cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.timeout) ? has(oldSelf.timeout) && self.timeout == oldSelf.timeout : !has(oldSelf.timeout)'
              message: 'timeout cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.stallTimeout) ? has(oldSelf.stallTimeout) && self.stallTimeout == oldSelf.stallTimeout : !has(oldSelf.stallTimeout)'
              message: 'stallTimeout cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.checks) ? has(oldSelf.checks) && self.checks == oldSelf.checks : !has(oldSelf.checks)'
              message: 'checks cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.pairs) ? has(oldSelf.pairs) && self.pairs == oldSelf.pairs : !has(oldSelf.pairs)'
              message: 'pairs cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.parallelism) ? has(oldSelf.parallelism) && self.parallelism == oldSelf.parallelism : !has(oldSelf.parallelism)'
              message: 'parallelism cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.duration) ? has(oldSelf.duration) && self.duration == oldSelf.duration : !has(oldSelf.duration)'
              message: 'duration cannot be changed: delete the resource and apply it again'
            description: What to run. Only ttlSecondsAfterFinished and cancel can be changed.
            default: {}
          status:
            properties:
              phase:
                enum:
                - Pending
                - Running
                - Passed
                - Failed
                - Error
                type: string
                description: 'Pending, Running, or the outcome: Passed, Failed (faulty nodes or network) or Error (no measurement).'
              reason:
                type: string
                description: 'One CamelCase code: the root cause where there is one.'
              message:
                type: string
                description: One sentence for a person.
              bandwidthJudged:
                type: boolean
                description: Whether the speed of every run was checked against an expectation.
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
                description: What is worth knowing, root cause first.
              cluster:
                type: string
                description: The name of the cluster, where the chart's clusterName gives one.
              peakBusbwGBps:
                type: number
                description: The first run's peak bus bandwidth, in GB/s.
              expectedBusbwGBps:
                type: number
                description: The bus bandwidth that was expected of the first run, in GB/s.
              percentOfExpected:
                type: integer
                description: The share of the expected bandwidth that the first run reached.
              runs:
                items:
                  properties:
                    collective:
                      type: string
                      description: The collective.
                    variant:
                      type: string
                      description: In a sweep, the variant's name, or baseline.
                    named:
                      type: boolean
                      description: Whether it is one of sweep.variants, which are judged as the baseline is. Points of a grid are not.
                    phase:
                      description: This run's outcome.
                      enum:
                      - Passed
                      - Failed
                      - Error
                      type: string
                    reason:
                      type: string
                      description: Why the run did not pass, as one CamelCase code.
                    datatype:
                      type: string
                      description: The type of the elements.
                    op:
                      type: string
                      description: The reduction.
                    nodes:
                      type: integer
                      description: The nodes that took part.
                    ranks:
                      type: integer
                      description: The ranks that took part.
                    peakBusbwGBps:
                      type: number
                      description: The highest bus bandwidth, in place or out of place, in GB/s.
                    worstCycleBusbwGBps:
                      type: number
                      description: The peak of the slowest cycle, on which a soak test is judged.
                    expectedBusbwGBps:
                      type: number
                      description: What healthy hardware of this kind reaches, in GB/s.
                    percentOfExpected:
                      type: integer
                      description: The share of the expected bandwidth that was reached; absent where the sizes are too small to tell.
                    expectation:
                      type: string
                      description: How the expected figure was worked out.
                    latencyUs:
                      type: number
                      description: The median time of the sizes up to 1 KiB, in microseconds.
                    avgBusbwGBps:
                      type: number
                      description: The average over all sizes, as the footer prints it.
                    wrong:
                      type: integer
                      description: Elements with a wrong value; absent where they were not counted.
                    environment:
                      properties:
                        ncclVersion:
                          type: string
                          description: The NCCL or RCCL that was loaded.
                        ncclTestsVersion:
                          type: string
                          description: The version of nccl-tests.
                        torchVersion:
                          type: string
                          description: 'With runner torch: the PyTorch that was loaded.'
                        torchBackend:
                          type: string
                          description: 'With runner torch: nccl, which is RCCL on AMD''s GPUs, or gloo.'
                        ncclPath:
                          type: string
                          description: 'With runner torch: the file in which PyTorch found NCCL or RCCL.'
                        rankEnv:
                          type: object
                          description: 'With runner torch: the variables of NCCL, its plugins and gloo that the first rank had, the image''s too.'
                          additionalProperties:
                            type: string
                        cudaDriverVersion:
                          type: string
                          description: The newest CUDA that the driver supports.
                        gpu:
                          type: string
                          description: The GPU model.
                        network:
                          type: string
                          description: The network that NCCL chose, such as Libfabric, IB or Socket.
                        provider:
                          type: string
                          description: The libfabric provider, such as efa, or the adapters' link layer, IB or RoCE.
                        plugin:
                          type: string
                          description: The network plugin that carried the traffic.
                        pluginVersion:
                          type: string
                          description: The network plugin's version.
                        pluginPath:
                          type: string
                          description: The file that the network plugin was loaded from.
                        libfabricVersion:
                          type: string
                          description: The version of libfabric.
                        nics:
                          type: integer
                          description: The network adapters that NCCL found on a node; the fewest, where nodes differ.
                        gpuDirect:
                          type: boolean
                          description: Whether the adapters reach GPU memory directly, on every node.
                        ncclNodes:
                          type: integer
                          description: 'The nodes as NCCL counts them, where that is fewer: the hosts of one NVLink domain are one node to it.'
                        tuner:
                          type: string
                          description: The tuner plugin, or `internal` for NCCL's own.
                        nvls:
                          type: boolean
                          description: Whether NVLink SHARP is in use.
                        settings:
                          type: object
                          description: The variables that NCCL says it read.
                          additionalProperties:
                            type: string
                        variables:
                          items:
                            properties:
                              name:
                                description: A variable that the user set.
                                type: string
                              state:
                                description: What NCCL said of the variable. It logs one only when it reads it, so silent is no fault.
                                enum:
                                - confirmed
                                - differs
                                - silent
                                type: string
                              reported:
                                type: string
                                description: The value that NCCL reported, where it differs from the one that was set; `not used` where NCCL dropped it.
                            required:
                            - name
                            - state
                            type: object
                          type: array
                          description: The variables that the user set.
                        mscclpp:
                          type: boolean
                          description: Whether MSCCL++ was loaded; absent where it was neither asked for nor seen.
                      type: object
                      description: This run's environment, in a sweep or where it differs from the first run's.
                    rows:
                      items:
                        properties:
                          sizeBytes:
                            description: The message size.
                            type: integer
                          outOfPlace:
                            properties:
                              timeUs:
                                description: The time of one operation, in microseconds.
                                type: number
                              algbwGBps:
                                description: Size over time, in GB/s.
                                type: number
                              busbwGBps:
                                description: Bus bandwidth, in GB/s.
                                type: number
                              wrong:
                                type: integer
                                description: Elements with a wrong value; absent where they were not counted.
                            required:
                            - timeUs
                            - algbwGBps
                            - busbwGBps
                            type: object
                            description: The measurement with separate send and receive buffers.
                          inPlace:
                            properties:
                              timeUs:
                                description: The time of one operation, in microseconds.
                                type: number
                              algbwGBps:
                                description: Size over time, in GB/s.
                                type: number
                              busbwGBps:
                                description: Bus bandwidth, in GB/s.
                                type: number
                              wrong:
                                type: integer
                                description: Elements with a wrong value; absent where they were not counted.
                            required:
                            - timeUs
                            - algbwGBps
                            - busbwGBps
                            type: object
                            description: The measurement with one buffer for both sending and receiving.
                        required:
                        - sizeBytes
                        type: object
                      type: array
                      description: One row for each size and cycle. Where they do not fit in status, detailsRef holds them.
                  required:
                  - phase
                  type: object
                type: array
                description: 'The runs: one for each table of results.'
              environment:
                properties:
                  ncclVersion:
                    type: string
                    description: The NCCL or RCCL that was loaded.
                  ncclTestsVersion:
                    type: string
                    description: The version of nccl-tests.
                  torchVersion:
                    type: string
                    description: 'With runner torch: the PyTorch that was loaded.'
                  torchBackend:
                    type: string
                    description: 'With runner torch: nccl, which is RCCL on AMD''s GPUs, or gloo.'
                  ncclPath:
                    type: string
                    description: 'With runner torch: the file in which PyTorch found NCCL or RCCL.'
                  rankEnv:
                    type: object
                    description: 'With runner torch: the variables of NCCL, its plugins and gloo that the first rank had, the image''s too.'
                    additionalProperties:
                      type: string
                  cudaDriverVersion:
                    type: string
                    description: The newest CUDA that the driver supports.
                  gpu:
                    type: string
                    description: The GPU model.
                  network:
                    type: string
                    description: The network that NCCL chose, such as Libfabric, IB or Socket.
                  provider:
                    type: string
                    description: The libfabric provider, such as efa, or the adapters' link layer, IB or RoCE.
                  plugin:
                    type: string
                    description: The network plugin that carried the traffic.
                  pluginVersion:
                    type: string
                    description: The network plugin's version.
                  pluginPath:
                    type: string
                    description: The file that the network plugin was loaded from.
                  libfabricVersion:
                    type: string
                    description: The version of libfabric.
                  nics:
                    type: integer
                    description: The network adapters that NCCL found on a node; the fewest, where nodes differ.
                  gpuDirect:
                    type: boolean
                    description: Whether the adapters reach GPU memory directly, on every node.
                  ncclNodes:
                    type: integer
                    description: 'The nodes as NCCL counts them, where that is fewer: the hosts of one NVLink domain are one node to it.'
                  tuner:
                    type: string
                    description: The tuner plugin, or `internal` for NCCL's own.
                  nvls:
                    type: boolean
                    description: Whether NVLink SHARP is in use.
                  settings:
                    type: object
                    description: The variables that NCCL says it read.
                    additionalProperties:
                      type: string
                  variables:
                    items:
                      properties:
                        name:
                          description: A variable that the user set.
                          type: string
                        state:
                          description: What NCCL said of the variable. It logs one only when it reads it, so silent is no fault.
                          enum:
                          - confirmed
                          - differs
                          - silent
                          type: string
                        reported:
                          type: string
                          description: The value that NCCL reported, where it differs from the one that was set; `not used` where NCCL dropped it.
                      required:
                      - name
                      - state
                      type: object
                    type: array
                    description: The variables that the user set.
                  mscclpp:
                    type: boolean
                    description: Whether MSCCL++ was loaded; absent where it was neither asked for nor seen.
                type: object
                description: What the log says of the software and hardware.
              sweep:
                properties:
                  variants:
                    description: How many variants ran.
                    type: integer
                  ranges:
                    items:
                      properties:
                        collective:
                          type: string
                          description: The collective.
                        minBytes:
                          description: The smallest size of the range.
                          type: integer
                        maxBytes:
                          description: The largest size of the range.
                          type: integer
                        winner:
                          type: string
                          description: The fastest variant; absent where none beats the baseline by more than the noise.
                        gainPercent:
                          type: number
                          description: How much faster than the baseline the best variant is; negative where even that one is clearly slower.
                        noisePercent:
                          description: The standard deviation of the baseline's repeats at these sizes.
                          type: number
                        message:
                          description: The outcome of the range, for a person.
                          type: string
                      required:
                      - minBytes
                      - maxBytes
                      - noisePercent
                      - message
                      type: object
                    type: array
                    description: The outcome for each range of sizes.
                  winners:
                    items:
                      properties:
                        name:
                          description: A variant that won a range.
                          type: string
                        env:
                          description: 'The variables that give its speed: the benchmark''s and the variant''s, without those that had no effect.'
                          type: object
                          additionalProperties:
                            type: string
                      required:
                      - name
                      - env
                      type: object
                    type: array
                    description: The winners' settings.
                  skipped:
                    items:
                      properties:
                        variant:
                          description: A variant that was not run.
                          type: string
                        collective:
                          description: The collective for which the variant was not run.
                          type: string
                        reason:
                          description: Why NCCL does not support that combination.
                          type: string
                      required:
                      - variant
                      - collective
                      - reason
                      type: object
                    type: array
                    description: The combinations that were left out.
                  slower:
                    items:
                      properties:
                        variant:
                          description: A variant that is clearly slower than the baseline.
                          type: string
                        collective:
                          type: string
                          description: The collective in which the variant is slower.
                        minBytes:
                          description: The smallest size at which the variant is slower.
                          type: integer
                        maxBytes:
                          description: The largest size at which the variant is slower.
                          type: integer
                        lossPercent:
                          description: How much slower than the baseline the variant is, in its worst band of sizes.
                          type: number
                      required:
                      - variant
                      - minBytes
                      - maxBytes
                      - lossPercent
                      type: object
                    type: array
                    description: 'Where variants are clearly slower than the baseline: the winners'' losses, and the 100 largest others.'
                required:
                - variants
                type: object
                description: What a sweep found.
              checks:
                items:
                  properties:
                    name:
                      description: Which check this is.
                      enum:
                      - network
                      - rails
                      - nvlink
                      - loopback
                      - compute
                      type: string
                    rail:
                      type: integer
                      description: 'With rails: the index of the GPU that ran with its adapters, from 0.'
                    nodes:
                      items:
                        type: string
                      type: array
                      description: The nodes that took part; absent where they are more than 32.
                    phase:
                      description: This check's outcome.
                      enum:
                      - Passed
                      - Failed
                      - Error
                      type: string
                    reason:
                      type: string
                      description: Why the check did not pass, as one CamelCase code.
                    busbwGBps:
                      type: number
                      description: The check's bus bandwidth, in GB/s.
                    expectedBusbwGBps:
                      type: number
                      description: What the hardware should reach in this check, or else what its peers did, in GB/s.
                    ends:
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
                      description: 'For a rail that failed between two nodes: what it runs through on each. They are not all at fault.'
                    devices:
                      items:
                        properties:
                          name:
                            description: The device's name on its node, such as GPU 3.
                            type: string
                          tflops:
                            description: The speed of its matrix multiplication, in TFLOP/s.
                            type: number
                          copyGBps:
                            description: The speed at which it reads and writes its own memory, in GB/s.
                            type: number
                          wrong:
                            description: Results with a wrong value.
                            type: integer
                        required:
                        - name
                        - tflops
                        - copyGBps
                        - wrong
                        type: object
                      type: array
                      description: 'With compute: the figures of each of the node''s GPUs.'
                  required:
                  - name
                  - phase
                  type: object
                type: array
                description: The short tests that followed the runs, on the same workers.
              traffic:
                items:
                  properties:
                    kind:
                      description: 'The kind of group: tensor, context, expert, data or pipeline.'
                      type: string
                    collective:
                      description: The collective that all groups of this kind ran at once.
                      type: string
                    sizeBytes:
                      description: The message size.
                      type: integer
                    groups:
                      description: How many groups there are.
                      type: integer
                    ranks:
                      description: The ranks of each group.
                      type: integer
                    busbwGBps:
                      description: The median of the groups' bus bandwidths, in GB/s.
                      type: number
                    slowestBusbwGBps:
                      description: The bus bandwidth of the slowest group, in GB/s.
                      type: number
                    slowGroups:
                      items:
                        properties:
                          ranks:
                            description: The group's ranks, such as 8 to 15, or 3 to 59 in steps of 8.
                            type: string
                          nodes:
                            description: The first 32 nodes of the group.
                            items:
                              type: string
                            type: array
                          busbwGBps:
                            description: The group's bus bandwidth, in GB/s.
                            type: number
                          peersBusbwGBps:
                            description: What the groups of the same kind on as many nodes reached, in GB/s.
                            type: number
                        required:
                        - ranks
                        - nodes
                        - busbwGBps
                        - peersBusbwGBps
                        type: object
                      type: array
                      description: The first 8 groups that are clearly slower than others like them, slowest first.
                  required:
                  - kind
                  - collective
                  - sizeBytes
                  - groups
                  - ranks
                  - busbwGBps
                  - slowestBusbwGBps
                  type: object
                type: array
                description: 'With spec.parallelism: the speed of each kind of group.'
              readings:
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
                    slows:
                      items:
                        enum:
                        - network
                        - nvlink
                        type: string
                      type: array
                      description: What the device is certain to slow down, where no check has shown otherwise.
                    rising:
                      type: boolean
                      description: Whether it is a count of errors or of heat that rose during the run.
                  required:
                  - node
                  - kind
                  - name
                  type: object
                type: array
                description: The devices whose readings, before and after the runs, were not as they should be. They accuse nobody.
              pairs:
                items:
                  properties:
                    index:
                      description: The pair's place in spec.pairs, from 0.
                      type: integer
                    nodes:
                      description: The pair's nodes.
                      items:
                        type: string
                      type: array
                    phase:
                      description: The pair's outcome. This field and the rest are those that a benchmark of only this pair would have.
                      enum:
                      - Passed
                      - Failed
                      - Error
                      type: string
                    reason:
                      type: string
                      description: The root cause, as one CamelCase code.
                    message:
                      type: string
                      description: One sentence for a person.
                    bandwidthJudged:
                      type: boolean
                      description: Whether the pair's speed was checked against an expectation.
                    runs:
                      items:
                        properties:
                          collective:
                            type: string
                            description: The collective.
                          variant:
                            type: string
                            description: In a sweep, the variant's name, or baseline.
                          named:
                            type: boolean
                            description: Whether it is one of sweep.variants, which are judged as the baseline is. Points of a grid are not.
                          phase:
                            description: This run's outcome.
                            enum:
                            - Passed
                            - Failed
                            - Error
                            type: string
                          reason:
                            type: string
                            description: Why the run did not pass, as one CamelCase code.
                          datatype:
                            type: string
                            description: The type of the elements.
                          op:
                            type: string
                            description: The reduction.
                          nodes:
                            type: integer
                            description: The nodes that took part.
                          ranks:
                            type: integer
                            description: The ranks that took part.
                          peakBusbwGBps:
                            type: number
                            description: The highest bus bandwidth, in place or out of place, in GB/s.
                          worstCycleBusbwGBps:
                            type: number
                            description: The peak of the slowest cycle, on which a soak test is judged.
                          expectedBusbwGBps:
                            type: number
                            description: What healthy hardware of this kind reaches, in GB/s.
                          percentOfExpected:
                            type: integer
                            description: The share of the expected bandwidth that was reached; absent where the sizes are too small to tell.
                          expectation:
                            type: string
                            description: How the expected figure was worked out.
                          latencyUs:
                            type: number
                            description: The median time of the sizes up to 1 KiB, in microseconds.
                          avgBusbwGBps:
                            type: number
                            description: The average over all sizes, as the footer prints it.
                          wrong:
                            type: integer
                            description: Elements with a wrong value; absent where they were not counted.
                          environment:
                            properties:
                              ncclVersion:
                                type: string
                                description: The NCCL or RCCL that was loaded.
                              ncclTestsVersion:
                                type: string
                                description: The version of nccl-tests.
                              torchVersion:
                                type: string
                                description: 'With runner torch: the PyTorch that was loaded.'
                              torchBackend:
                                type: string
                                description: 'With runner torch: nccl, which is RCCL on AMD''s GPUs, or gloo.'
                              ncclPath:
                                type: string
                                description: 'With runner torch: the file in which PyTorch found NCCL or RCCL.'
                              rankEnv:
                                type: object
                                description: 'With runner torch: the variables of NCCL, its plugins and gloo that the first rank had, the image''s too.'
                                additionalProperties:
                                  type: string
                              cudaDriverVersion:
                                type: string
                                description: The newest CUDA that the driver supports.
                              gpu:
                                type: string
                                description: The GPU model.
                              network:
                                type: string
                                description: The network that NCCL chose, such as Libfabric, IB or Socket.
                              provider:
                                type: string
                                description: The libfabric provider, such as efa, or the adapters' link layer, IB or RoCE.
                              plugin:
                                type: string
                                description: The network plugin that carried the traffic.
                              pluginVersion:
                                type: string
                                description: The network plugin's version.
                              pluginPath:
                                type: string
                                description: The file that the network plugin was loaded from.
                              libfabricVersion:
                                type: string
                                description: The version of libfabric.
                              nics:
                                type: integer
                                description: The network adapters that NCCL found on a node; the fewest, where nodes differ.
                              gpuDirect:
                                type: boolean
                                description: Whether the adapters reach GPU memory directly, on every node.
                              ncclNodes:
                                type: integer
                                description: 'The nodes as NCCL counts them, where that is fewer: the hosts of one NVLink domain are one node to it.'
                              tuner:
                                type: string
                                description: The tuner plugin, or `internal` for NCCL's own.
                              nvls:
                                type: boolean
                                description: Whether NVLink SHARP is in use.
                              settings:
                                type: object
                                description: The variables that NCCL says it read.
                                additionalProperties:
                                  type: string
                              variables:
                                items:
                                  properties:
                                    name:
                                      description: A variable that the user set.
                                      type: string
                                    state:
                                      description: What NCCL said of the variable. It logs one only when it reads it, so silent is no fault.
                                      enum:
                                      - confirmed
                                      - differs
                                      - silent
                                      type: string
                                    reported:
                                      type: string
                                      description: The value that NCCL reported, where it differs from the one that was set; `not used` where NCCL dropped it.
                                  required:
                                  - name
                                  - state
                                  type: object
                                type: array
                                description: The variables that the user set.
                              mscclpp:
                                type: boolean
                                description: Whether MSCCL++ was loaded; absent where it was neither asked for nor seen.
                            type: object
                            description: This run's environment, in a sweep or where it differs from the first run's.
                          rows:
                            items:
                              properties:
                                sizeBytes:
                                  description: The message size.
                                  type: integer
                                outOfPlace:
                                  properties:
                                    timeUs:
                                      description: The time of one operation, in microseconds.
                                      type: number
                                    algbwGBps:
                                      description: Size over time, in GB/s.
                                      type: number
                                    busbwGBps:
                                      description: Bus bandwidth, in GB/s.
                                      type: number
                                    wrong:
                                      type: integer
                                      description: Elements with a wrong value; absent where they were not counted.
                                  required:
                                  - timeUs
                                  - algbwGBps
                                  - busbwGBps
                                  type: object
                                  description: The measurement with separate send and receive buffers.
                                inPlace:
                                  properties:
                                    timeUs:
                                      description: The time of one operation, in microseconds.
                                      type: number
                                    algbwGBps:
                                      description: Size over time, in GB/s.
                                      type: number
                                    busbwGBps:
                                      description: Bus bandwidth, in GB/s.
                                      type: number
                                    wrong:
                                      type: integer
                                      description: Elements with a wrong value; absent where they were not counted.
                                  required:
                                  - timeUs
                                  - algbwGBps
                                  - busbwGBps
                                  type: object
                                  description: The measurement with one buffer for both sending and receiving.
                              required:
                              - sizeBytes
                              type: object
                            type: array
                            description: One row for each size and cycle. Where they do not fit in status, detailsRef holds them.
                        required:
                        - phase
                        type: object
                      type: array
                      description: The pair's runs, without their rows.
                    checks:
                      items:
                        properties:
                          name:
                            description: Which check this is.
                            enum:
                            - network
                            - rails
                            - nvlink
                            - loopback
                            - compute
                            type: string
                          rail:
                            type: integer
                            description: 'With rails: the index of the GPU that ran with its adapters, from 0.'
                          nodes:
                            items:
                              type: string
                            type: array
                            description: The nodes that took part; absent where they are more than 32.
                          phase:
                            description: This check's outcome.
                            enum:
                            - Passed
                            - Failed
                            - Error
                            type: string
                          reason:
                            type: string
                            description: Why the check did not pass, as one CamelCase code.
                          busbwGBps:
                            type: number
                            description: The check's bus bandwidth, in GB/s.
                          expectedBusbwGBps:
                            type: number
                            description: What the hardware should reach in this check, or else what its peers did, in GB/s.
                          ends:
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
                            description: 'For a rail that failed between two nodes: what it runs through on each. They are not all at fault.'
                          devices:
                            items:
                              properties:
                                name:
                                  description: The device's name on its node, such as GPU 3.
                                  type: string
                                tflops:
                                  description: The speed of its matrix multiplication, in TFLOP/s.
                                  type: number
                                copyGBps:
                                  description: The speed at which it reads and writes its own memory, in GB/s.
                                  type: number
                                wrong:
                                  description: Results with a wrong value.
                                  type: integer
                              required:
                              - name
                              - tflops
                              - copyGBps
                              - wrong
                              type: object
                            type: array
                            description: 'With compute: the figures of each of the node''s GPUs.'
                        required:
                        - name
                        - phase
                        type: object
                      type: array
                      description: The pair's checks.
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
                      description: The pair's first findings.
                    readings:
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
                          slows:
                            items:
                              enum:
                              - network
                              - nvlink
                              type: string
                            type: array
                            description: What the device is certain to slow down, where no check has shown otherwise.
                          rising:
                            type: boolean
                            description: Whether it is a count of errors or of heat that rose during the run.
                        required:
                        - node
                        - kind
                        - name
                        type: object
                      type: array
                      description: The odd readings of the pair's nodes, over the whole job.
                  required:
                  - index
                  - nodes
                  - phase
                  type: object
                type: array
                description: 'With spec.pairs: the outcome of each pair that ran to its end.'
              inventory:
                type: object
                description: 'For a run on one or two nodes: by node, its GPUs and adapters as NAME=SERIAL@FIRMWARE.'
                additionalProperties:
                  type: string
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
              progress:
                properties:
                  run:
                    description: The run under way, from 1.
                    type: integer
                  runs:
                    description: How many runs are planned.
                    type: integer
                  variant:
                    type: integer
                    description: The variant under way, from 1; absent for the baseline.
                  variants:
                    type: integer
                    description: How many variants of the sweep will run.
                required:
                - run
                - runs
                type: object
                description: How far a benchmark of several runs has got.
              nodes:
                items:
                  properties:
                    name:
                      description: The node's name.
                      type: string
                    providerID:
                      type: string
                      description: The cloud's name for the node.
                    driverVersion:
                      type: string
                      description: The GPU driver's version.
                    kernelVersion:
                      type: string
                      description: The kernel's version.
                    nvlinkDomain:
                      type: string
                      description: The NVLink domain that the node belongs to.
                  required:
                  - name
                  type: object
                type: array
                description: The nodes that the workers ran on.
              resolved:
                properties:
                  spec:
                    description: The spec with every default filled in.
                    type: object
                    x-kubernetes-preserve-unknown-fields: true
                  backend:
                    description: 'What runs the pods: mpijob, or job for the built-in back end.'
                    enum:
                    - mpijob
                    - job
                    type: string
                  jobName:
                    description: The name of the MPIJob or Job.
                    type: string
                  jobUID:
                    type: string
                    description: The UID of the job, once it has been created.
                  why:
                    description: How the machine and platform were chosen.
                    type: string
                  gpu:
                    type: string
                    description: The GPU model that the catalogue or the nodes' labels name.
                  installedGpus:
                    type: integer
                    description: The GPUs that each node of this machine type has.
                  warnings:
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
                    description: What planning found worth knowing.
                  imageDigest:
                    type: string
                    description: The digest of the image that ran.
                  operatorVersion:
                    description: The version of ncclbench that made the job.
                    type: string
                  stallTimeout:
                    type: string
                    description: How long the ranks may make no progress.
                  checks:
                    items:
                      enum:
                      - network
                      - rails
                      - nvlink
                      - loopback
                      - compute
                      type: string
                    type: array
                    description: The checks that follow the runs.
                  checksIfShort:
                    items:
                      enum:
                      - network
                      - rails
                      - nvlink
                      - loopback
                      - compute
                      type: string
                    type: array
                    description: The checks that follow only if a run is slow.
                required:
                - spec
                - backend
                - jobName
                - why
                - operatorVersion
                type: object
                description: What was chosen for this run.
              timings:
                properties:
                  queuedAt:
                    format: date-time
                    type: string
                    description: Since when the job has been waiting in a queue; absent once it is admitted.
                  admittedAt:
                    format: date-time
                    type: string
                    description: When a queue last admitted the job, or a late operator first saw it. startTimeout counts from here.
                  earlierStartSeconds:
                    type: integer
                    description: The part of startTimeout that earlier admissions used up, in which the ranks never started.
                  waitingSince:
                    format: date-time
                    type: string
                    description: Since when the current reason has held the run up.
                  startedAt:
                    format: date-time
                    type: string
                    description: When the ranks started.
                  finishedAt:
                    format: date-time
                    type: string
                    description: When the outcome was reached.
                  startSeconds:
                    type: integer
                    description: The time until the ranks started, not counting time in a queue.
                  runSeconds:
                    type: integer
                    description: The time from the start of the ranks to the outcome.
                type: object
                description: When each step happened.
              logRef:
                properties:
                  configMaps:
                    description: The ConfigMaps whose parts, joined in this order, make one gzip file.
                    items:
                      type: string
                    type: array
                required:
                - configMaps
                type: object
                description: Where the log is saved. `ncclbench logs` prints it.
              detailsRef:
                properties:
                  configMaps:
                    description: The ConfigMaps whose parts, joined in this order, make one gzip file.
                    items:
                      type: string
                    type: array
                required:
                - configMaps
                type: object
                description: Where the whole status is saved as JSON, when it is too large to stand here.
            type: object
            description: The progress and the result.
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
