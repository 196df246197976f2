# Written by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ncclscans.ncclbench.dev
  annotations:
    helm.sh/resource-policy: keep
spec:
  group: ncclbench.dev
  scope: Namespaced
  names:
    kind: NcclScan
    plural: ncclscans
    singular: ncclscan
    shortNames:
    - nscan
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
    - name: Total
      type: integer
      jsonPath: .status.counts.total
    - name: Good
      type: integer
      jsonPath: .status.counts.good
    - name: Bad
      type: integer
      jsonPath: .status.counts.bad
    - name: Inconclusive
      type: integer
      jsonPath: .status.counts.inconclusive
    - name: Untested
      type: integer
      jsonPath: .status.counts.untested
    - name: Busbw
      type: number
      jsonPath: .status.medianBusbwGBps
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
        description: Finds the bad nodes of a fleet by testing them in pairs.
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
            - rule: 'has(self.nodeSelector) ? has(oldSelf.nodeSelector) && self.nodeSelector == oldSelf.nodeSelector : !has(oldSelf.nodeSelector)'
              message: 'nodeSelector cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.template) ? has(oldSelf.template) && self.template == oldSelf.template : !has(oldSelf.template)'
              message: 'template cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.idleOnly) ? has(oldSelf.idleOnly) && self.idleOnly == oldSelf.idleOnly : !has(oldSelf.idleOnly)'
              message: 'idleOnly cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.includeCordoned) ? has(oldSelf.includeCordoned) && self.includeCordoned == oldSelf.includeCordoned : !has(oldSelf.includeCordoned)'
              message: 'includeCordoned cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.maxParallel) ? has(oldSelf.maxParallel) && self.maxParallel == oldSelf.maxParallel : !has(oldSelf.maxParallel)'
              message: 'maxParallel cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.tolerancePercent) ? has(oldSelf.tolerancePercent) && self.tolerancePercent == oldSelf.tolerancePercent : !has(oldSelf.tolerancePercent)'
              message: 'tolerancePercent cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.topologyKey) ? has(oldSelf.topologyKey) && self.topologyKey == oldSelf.topologyKey : !has(oldSelf.topologyKey)'
              message: 'topologyKey cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.expectedNodes) ? has(oldSelf.expectedNodes) && self.expectedNodes == oldSelf.expectedNodes : !has(oldSelf.expectedNodes)'
              message: 'expectedNodes cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.maxUntested) ? has(oldSelf.maxUntested) && self.maxUntested == oldSelf.maxUntested : !has(oldSelf.maxUntested)'
              message: 'maxUntested cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.acrossDomains) ? has(oldSelf.acrossDomains) && self.acrossDomains == oldSelf.acrossDomains : !has(oldSelf.acrossDomains)'
              message: 'acrossDomains cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.finalRun) ? has(oldSelf.finalRun) && self.finalRun == oldSelf.finalRun : !has(oldSelf.finalRun)'
              message: 'finalRun cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.onBadNode) ? has(oldSelf.onBadNode) && self.onBadNode == oldSelf.onBadNode : !has(oldSelf.onBadNode)'
              message: 'onBadNode cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.timeout) ? has(oldSelf.timeout) && self.timeout == oldSelf.timeout : !has(oldSelf.timeout)'
              message: 'timeout cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.targets) ? has(oldSelf.targets) && self.targets == oldSelf.targets : !has(oldSelf.targets)'
              message: 'targets cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.minPasses) ? has(oldSelf.minPasses) && self.minPasses == oldSelf.minPasses : !has(oldSelf.minPasses)'
              message: 'minPasses cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.confirmAfter) ? has(oldSelf.confirmAfter) && self.confirmAfter == oldSelf.confirmAfter : !has(oldSelf.confirmAfter)'
              message: 'confirmAfter cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.accept) ? has(oldSelf.accept) && self.accept == oldSelf.accept : !has(oldSelf.accept)'
              message: 'accept cannot be changed: delete the resource and apply it again'
            - rule: 'has(self.duration) ? has(oldSelf.duration) && self.duration == oldSelf.duration : !has(oldSelf.duration)'
              message: 'duration cannot be changed: delete the resource and apply it again'
            description: What to scan. Only ttlSecondsAfterFinished and cancel can be changed.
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
                  round:
                    description: 'The round under way, or the last: 1, 2, 3 for all further retests, 4 across domains, 5 for the final run.'
                    type: integer
                  tests:
                    description: The tests planned so far.
                    type: integer
                  finished:
                    description: The tests that have ended.
                    type: integer
                required:
                - round
                - tests
                - finished
                type: object
                description: How far the scan has got.
              counts:
                properties:
                  total:
                    default: 0
                    description: The nodes that the scan covers.
                    type: integer
                  good:
                    default: 0
                    description: The nodes that reached their peers' speed.
                    type: integer
                  bad:
                    default: 0
                    description: The nodes that failed too often to be healthy, or lack devices.
                    type: integer
                  inconclusive:
                    default: 0
                    description: The nodes that failed, where the fault may be another's.
                    type: integer
                  untested:
                    default: 0
                    description: The nodes that could not be tested, or have not been yet.
                    type: integer
                type: object
                description: The nodes, by outcome.
              medianBusbwGBps:
                type: number
                description: The median bus bandwidth of the largest group of nodes, in GB/s.
              percentOfExpected:
                type: integer
                description: That median as a share of what the hardware should reach.
              spreadPercent:
                type: number
                description: How far the figures of the largest group's nodes differ, from the 5th to the 95th percentile.
              groups:
                items:
                  properties:
                    name:
                      description: The machine type, and the zone or other bound of the fabric.
                      type: string
                    nodes:
                      description: How many nodes the group has.
                      type: integer
                    medianBusbwGBps:
                      type: number
                      description: The median of the best figures of the group's nodes, in GB/s.
                    spreadPercent:
                      type: number
                      description: The distance from the 5th to the 95th percentile of the nodes' figures, over their median.
                    finalBusbwGBps:
                      type: number
                      description: The bus bandwidth of the final run on all good nodes, in GB/s.
                    latencyUs:
                      type: number
                      description: The usual time of small messages, in microseconds.
                    flakyPercent:
                      type: number
                      description: The share of tests that failed between nodes that work.
                    goodPartners:
                      type: integer
                      description: 'With targets: how many other nodes took part and were good.'
                    expectedBusbwGBps:
                      type: number
                      description: What a pair of this hardware should reach, in GB/s.
                    nvlinkBusbwGBps:
                      type: number
                      description: What the group's nodes usually reach alone, in GB/s.
                  required:
                  - name
                  - nodes
                  type: object
                type: array
                description: The groups of alike nodes. Nodes are paired and compared only within a group.
              badNodes:
                items:
                  properties:
                    name:
                      description: The node's name.
                      type: string
                    outcome:
                      description: What the scan concluded.
                      enum:
                      - good
                      - bad
                      - inconclusive
                      - untested
                      type: string
                    reason:
                      type: string
                      description: The cause, or why there is no conclusion, as one CamelCase code.
                    message:
                      type: string
                      description: The cause, or why there is no conclusion, for a person.
                    group:
                      type: string
                      description: The node's machine type and zone.
                    domain:
                      type: string
                      description: The node's topology domain.
                    busbwGBps:
                      type: number
                      description: The best bus bandwidth that the node reached, in GB/s.
                    tests:
                      items:
                        properties:
                          round:
                            description: The round of the test, from 1.
                            type: integer
                          partner:
                            description: The other node of the pair.
                            type: string
                          busbwGBps:
                            type: number
                            description: The pair's bus bandwidth, in GB/s.
                          latencyUs:
                            type: number
                            description: The time of the pair's small messages, in microseconds.
                          reason:
                            type: string
                            description: Why the test failed; absent where it did not.
                          benchmark:
                            description: The test's NcclBenchmark. It still exists if status.kept lists it.
                            type: string
                        required:
                        - round
                        - partner
                        - benchmark
                        type: object
                      type: array
                      description: The first 20 tests of a node that is not good.
                    providerID:
                      type: string
                      description: The cloud's name for a node that is bad or in doubt; with accept, for every node.
                    expectedBusbwGBps:
                      type: number
                      description: 'What a bad or doubtful node should have reached, in GB/s: its hardware''s figure, or else its peers''.'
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
                      description: The parts that a bad node's fault was traced to.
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
                      description: The node's checks with good partners, or alone.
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
                      description: The node's devices that read oddly in any of its tests, such as with rising errors or heat.
                    installed:
                      items:
                        properties:
                          name:
                            description: The part's name on the node, such as mlx5_3 or GPU 3.
                            type: string
                          serial:
                            type: string
                            description: The part's serial number; for an adapter, its GUID or MAC address.
                          firmware:
                            type: string
                            description: The version of the part's firmware.
                        required:
                        - name
                        type: object
                      type: array
                      description: 'With accept: the node''s GPUs and adapters.'
                  required:
                  - name
                  - outcome
                  type: object
                type: array
                description: The bad nodes, with their evidence.
              nodes:
                items:
                  properties:
                    name:
                      description: The node's name.
                      type: string
                    outcome:
                      description: What the scan concluded.
                      enum:
                      - good
                      - bad
                      - inconclusive
                      - untested
                      type: string
                    reason:
                      type: string
                      description: The cause, or why there is no conclusion, as one CamelCase code.
                    message:
                      type: string
                      description: The cause, or why there is no conclusion, for a person.
                    group:
                      type: string
                      description: The node's machine type and zone.
                    domain:
                      type: string
                      description: The node's topology domain.
                    busbwGBps:
                      type: number
                      description: The best bus bandwidth that the node reached, in GB/s.
                    tests:
                      items:
                        properties:
                          round:
                            description: The round of the test, from 1.
                            type: integer
                          partner:
                            description: The other node of the pair.
                            type: string
                          busbwGBps:
                            type: number
                            description: The pair's bus bandwidth, in GB/s.
                          latencyUs:
                            type: number
                            description: The time of the pair's small messages, in microseconds.
                          reason:
                            type: string
                            description: Why the test failed; absent where it did not.
                          benchmark:
                            description: The test's NcclBenchmark. It still exists if status.kept lists it.
                            type: string
                        required:
                        - round
                        - partner
                        - benchmark
                        type: object
                      type: array
                      description: The first 20 tests of a node that is not good.
                    providerID:
                      type: string
                      description: The cloud's name for a node that is bad or in doubt; with accept, for every node.
                    expectedBusbwGBps:
                      type: number
                      description: 'What a bad or doubtful node should have reached, in GB/s: its hardware''s figure, or else its peers''.'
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
                      description: The parts that a bad node's fault was traced to.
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
                      description: The node's checks with good partners, or alone.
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
                      description: The node's devices that read oddly in any of its tests, such as with rising errors or heat.
                    installed:
                      items:
                        properties:
                          name:
                            description: The part's name on the node, such as mlx5_3 or GPU 3.
                            type: string
                          serial:
                            type: string
                            description: The part's serial number; for an adapter, its GUID or MAC address.
                          firmware:
                            type: string
                            description: The version of the part's firmware.
                        required:
                        - name
                        type: object
                      type: array
                      description: 'With accept: the node''s GPUs and adapters.'
                  required:
                  - name
                  - outcome
                  type: object
                type: array
                description: Every node. Where they do not fit in status, detailsRef holds them.
              kept:
                items:
                  type: string
                type: array
                description: The NcclBenchmarks that are kept as evidence, at most 300.
              software:
                properties:
                  imageDigest:
                    type: string
                    description: The digest of the image that ran.
                  ncclVersion:
                    type: string
                    description: The NCCL or RCCL that was loaded.
                  driverVersion:
                    type: string
                    description: The GPU drivers' versions.
                  pluginVersion:
                    type: string
                    description: The network plugin's version.
                  kernelVersion:
                    type: string
                    description: The kernels' versions.
                type: object
                description: The software of the first pair to be measured.
              pair:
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
                description: What was chosen for the first pair to be measured.
              startedAt:
                format: date-time
                type: string
                description: When the first round was planned.
              finishedAt:
                format: date-time
                type: string
                description: When the outcome was reached.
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
              nextPairs:
                items:
                  items:
                    type: string
                  type: array
                type: array
                description: 'Only from `analyze --fleet`: the tests that would decide what the logs cannot.'
              criteria:
                items:
                  properties:
                    name:
                      description: What an acceptance test asks for.
                      type: string
                    met:
                      type: boolean
                      description: Whether that was met; absent where it does not apply, or could not be measured.
                    detail:
                      description: What was found.
                      type: string
                  required:
                  - name
                  - detail
                  type: object
                type: array
                description: 'With accept: each criterion, and whether it was met.'
              notTested:
                items:
                  type: string
                type: array
                description: 'With accept: what this test says nothing of.'
              ledger:
                type: string
                description: The operator's own record of a running scan.
            type: object
            description: The progress and the result.
            default:
              observedGeneration: -1
        required:
        - spec
        type: object
