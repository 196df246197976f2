apiVersion: ncclbench.dev/v1alpha1
kind: NcclScan
metadata:
  name: accept
spec:
  accept: true
  acrossDomains: false
  cancel: false
  finalRun: false
  idleOnly: true
  includeCordoned: false
  maxUntested: "25%"
  onBadNode: Report
  template:
    spec:
      cancel: false
      check: true
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      op: sum
      placement:
        nodeNames:
        - gpu-1
        - gpu-2
        - gpu-3
      startTimeout: "30m"
  timeout: "2h"
  tolerancePercent: 10
status:
  bandwidthJudged: true
  cluster: example
  conditions:
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: 'Accepted. 3 of 3 nodes are good, at a median of 374.4 GB/s, 102% of the expected 368. Not shown: no errors or heat rose, links between domains passed.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Finished
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: 'Accepted. 3 of 3 nodes are good, at a median of 374.4 GB/s, 102% of the expected 368. Not shown: no errors or heat rose, links between domains passed.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Succeeded
  - lastTransitionTime: "2027-01-01T02:13:04Z"
    message: 'Accepted. 3 of 3 nodes are good, at a median of 374.4 GB/s, 102% of the expected 368. Not shown: no errors or heat rose, links between domains passed.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Failed
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: 'Accepted. 3 of 3 nodes are good, at a median of 374.4 GB/s, 102% of the expected 368. Not shown: no errors or heat rose, links between domains passed.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Ready
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: 'Accepted. 3 of 3 nodes are good, at a median of 374.4 GB/s, 102% of the expected 368. Not shown: no errors or heat rose, links between domains passed.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2027-01-01T02:13:04Z"
    message: 'Accepted. 3 of 3 nodes are good, at a median of 374.4 GB/s, 102% of the expected 368. Not shown: no errors or heat rose, links between domains passed.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: Speed was checked against an expected figure.
    observedGeneration: 1
    reason: Judged
    status: 'True'
    type: BandwidthJudged
  counts:
    bad: 0
    good: 3
    inconclusive: 0
    total: 3
    untested: 0
  criteria:
  - detail: "3 of 3 nodes were tested."
    met: true
    name: Every node was tested
  - detail: All did.
    met: true
    name: Each node passed 5 tests
  - detail: The median is 102% of the expected figure.
    met: true
    name: Speed fits the hardware
  - detail: The devices of gpu-3 could not be read.
    name: No errors or heat rose
  - detail: The nodes of each kind are in one domain, or have no label for it.
    name: Links between domains passed
  - detail: In the final run, 3 nodes reached 374.7 GB/s.
    met: true
    name: A run on all good nodes passed
  finishedAt: "2027-01-01T02:13:09Z"
  groups:
  - expectedBusbwGBps: 368
    finalBusbwGBps: 374.7
    flakyPercent: 0
    latencyUs: 30
    medianBusbwGBps: 374.4
    name: gd-8xh100ib-i128 in zone-a
    nodes: 3
    nvlinkBusbwGBps: 358.3
    spreadPercent: 0.2
  kept:
  - accept-d42e8-10
  medianBusbwGBps: 374.4
  message: 'Accepted. 3 of 3 nodes are good, at a median of 374.4 GB/s, 102% of the expected 368. Not shown: no errors or heat rose, links between domains passed.'
  nodes:
  - busbwGBps: 374.4
    group: gd-8xh100ib-i128 in zone-a
    installed:
    - firmware: "96.00.74.00.01"
      name: GPU 0
      serial: "1652923010000"
    - firmware: "96.00.74.00.01"
      name: GPU 1
      serial: "1652923010001"
    - firmware: "96.00.74.00.01"
      name: GPU 2
      serial: "1652923010002"
    - firmware: "96.00.74.00.01"
      name: GPU 3
      serial: "1652923010003"
    - firmware: "96.00.74.00.01"
      name: GPU 4
      serial: "1652923010004"
    - firmware: "96.00.74.00.01"
      name: GPU 5
      serial: "1652923010005"
    - firmware: "96.00.74.00.01"
      name: GPU 6
      serial: "1652923010006"
    - firmware: "96.00.74.00.01"
      name: GPU 7
      serial: "1652923010007"
    - firmware: "28.39.1002"
      name: mlx5_0
      serial: a088:c203:001a:0001
    - firmware: "28.39.1002"
      name: mlx5_1
      serial: a088:c203:002a:0001
    - firmware: "28.39.1002"
      name: mlx5_2
      serial: a088:c203:003a:0001
    - firmware: "28.39.1002"
      name: mlx5_3
      serial: a088:c203:004a:0001
    - firmware: "28.39.1002"
      name: mlx5_4
      serial: a088:c203:005a:0001
    - firmware: "28.39.1002"
      name: mlx5_5
      serial: a088:c203:006a:0001
    - firmware: "28.39.1002"
      name: mlx5_6
      serial: a088:c203:007a:0001
    - firmware: "28.39.1002"
      name: mlx5_7
      serial: a088:c203:008a:0001
    - firmware: "28.39.1002"
      name: mlx5_manager
      serial: a088:c203:0003:0001
    - firmware: "28.39.1002"
      name: mlx5_storage
      serial: a088:c203:0002:0001
    - firmware: "28.39.1002"
      name: mlx5_unused
      serial: a088:c203:0002:0001
    name: gpu-1
    outcome: good
    providerID: simulated://gpu-1
  - busbwGBps: 374.4
    group: gd-8xh100ib-i128 in zone-a
    installed:
    - firmware: "96.00.74.00.01"
      name: GPU 0
      serial: "1652923010010"
    - firmware: "96.00.74.00.01"
      name: GPU 1
      serial: "1652923010011"
    - firmware: "96.00.74.00.01"
      name: GPU 2
      serial: "1652923010012"
    - firmware: "96.00.74.00.01"
      name: GPU 3
      serial: "1652923010013"
    - firmware: "96.00.74.00.01"
      name: GPU 4
      serial: "1652923010014"
    - firmware: "96.00.74.00.01"
      name: GPU 5
      serial: "1652923010015"
    - firmware: "96.00.74.00.01"
      name: GPU 6
      serial: "1652923010016"
    - firmware: "96.00.74.00.01"
      name: GPU 7
      serial: "1652923010017"
    - firmware: "28.39.1002"
      name: mlx5_0
      serial: a088:c203:001a:0002
    - firmware: "28.39.1002"
      name: mlx5_1
      serial: a088:c203:002a:0002
    - firmware: "28.39.1002"
      name: mlx5_2
      serial: a088:c203:003a:0002
    - firmware: "28.39.1002"
      name: mlx5_3
      serial: a088:c203:004a:0002
    - firmware: "28.39.1002"
      name: mlx5_4
      serial: a088:c203:005a:0002
    - firmware: "28.39.1002"
      name: mlx5_5
      serial: a088:c203:006a:0002
    - firmware: "28.39.1002"
      name: mlx5_6
      serial: a088:c203:007a:0002
    - firmware: "28.39.1002"
      name: mlx5_7
      serial: a088:c203:008a:0002
    - firmware: "28.39.1002"
      name: mlx5_manager
      serial: a088:c203:0003:0002
    - firmware: "28.39.1002"
      name: mlx5_storage
      serial: a088:c203:0002:0002
    - firmware: "28.39.1002"
      name: mlx5_unused
      serial: a088:c203:0002:0002
    name: gpu-2
    outcome: good
    providerID: simulated://gpu-2
  - busbwGBps: 373.6
    group: gd-8xh100ib-i128 in zone-a
    name: gpu-3
    outcome: good
    providerID: simulated://gpu-3
  notTested:
  - GPU memory as a whole, and heat and power under a compute load
  - Bandwidth between the host and its GPUs
  - Storage, and the network that the nodes are managed through
  - All uplinks of a switch under load at once
  - A real training job
  - Hours of load, which `duration` adds
  observedGeneration: 1
  pair:
    backend: job
    checks:
    - nvlink
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: accept-d42e8-0
    jobUID: f889b0e1-8edb-4e03-a6e5-7e7c10c929cc
    operatorVersion: "0.3.0"
    spec:
      cancel: false
      check: true
      checks:
      - nvlink
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      env:
        NCCL_ALGO: Ring
      gpusPerNode: 8
      image: ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c
      iterations: 20
      machine: gd-8xh100ib-i128
      minNcclVersion: "2.19"
      nodes: 2
      op: sum
      placement:
        nodeNames:
        - gpu-1
        - gpu-2
        nodeSelector:
          node.coreweave.cloud/type: gd-8xh100ib-i128
        tolerations:
        - key: nvidia.com/gpu
          operator: Exists
        - key: ncclbench.dev/bad
          operator: Exists
        topologyKey: ''
      platform: coreweave
      podMetadata:
        labels:
          ncclbench.dev/scan-uid: d42e8791-f44f-4b39-b581-a07f559c46cb
      resources:
        limits:
          nvidia.com/gpu: 8
          rdma/ib: 1
        requests:
          cpu: 8
          memory: "16384Mi"
          nvidia.com/gpu: 8
          rdma/ib: 1
      sizes:
        factor: 4
        max: "4G"
        min: 16
      startTimeout: "30m"
      timeout: "5m"
      warmupIterations: 5
    stallTimeout: "3m"
    why: Found 2 gd-8xh100ib-i128 nodes; the catalogue has gd-8xh100ib-i128 on platform coreweave.
  percentOfExpected: 102
  phase: Passed
  progress:
    finished: 11
    round: 5
    tests: 11
  reason: Completed
  software:
    imageDigest: sha256:0
  spreadPercent: 0.2
  startedAt: "2027-01-01T02:13:04Z"
