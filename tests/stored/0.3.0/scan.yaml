apiVersion: ncclbench.dev/v1alpha1
kind: NcclScan
metadata:
  name: find
spec:
  acrossDomains: false
  cancel: false
  finalRun: false
  idleOnly: true
  includeCordoned: false
  maxParallel: 1
  maxUntested: "25%"
  onBadNode: Taint
  timeout: "2h"
  tolerancePercent: 10
status:
  badNodes:
  - busbwGBps: 210.4
    checks:
    - busbwGBps: 47.27
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 0
    - busbwGBps: 47.17
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 1
    - busbwGBps: 47.26
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 2
    - busbwGBps: 26.22
      ends:
      - kind: adapter
        name: mlx5_3
        node: gpu-3
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0003
      - kind: adapter
        name: mlx5_3
        node: gpu-4
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0004
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 47.28
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 4
    - busbwGBps: 47.17
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 5
    - busbwGBps: 47.45
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 6
    - busbwGBps: 47.12
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 7
    - busbwGBps: 358.3
      expectedBusbwGBps: 329.2
      name: nvlink
      nodes:
      - gpu-4
      phase: Passed
    - busbwGBps: 47.63
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 0
    - busbwGBps: 47.37
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 1
    - busbwGBps: 47.22
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 2
    - busbwGBps: 26.16
      ends:
      - kind: adapter
        name: mlx5_3
        node: gpu-4
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0004
      - kind: adapter
        name: mlx5_3
        node: gpu-5
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0005
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 47.28
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 4
    - busbwGBps: 47.18
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 5
    - busbwGBps: 47.34
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 6
    - busbwGBps: 47.3
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 7
    - busbwGBps: 360.2
      expectedBusbwGBps: 329.2
      name: nvlink
      nodes:
      - gpu-4
      phase: Passed
    expectedBusbwGBps: 368
    group: gd-8xh100ib-i128 in zone-a
    message: 'It failed 7 of 7 tests with good nodes: gpu-3 (209.4 GB/s), gpu-2 (209.3 GB/s), gpu-6 (208.5 GB/s) and 4 more. Without it, 0 of 12 tests did.'
    name: gpu-4
    outcome: bad
    parts:
    - kind: adapter
      name: mlx5_3
      node: gpu-4
      pciAddress: "0000:4a:00.0"
      reading: rail 3 runs at 59% with two partners; PCIe x8 of x16
      serial: a088:c203:004a:0004
    providerID: simulated://gpu-4
    readings:
    - kind: adapter
      name: mlx5_3
      node: gpu-4
      pciAddress: "0000:4a:00.0"
      reading: PCIe x8 of x16
      serial: a088:c203:004a:0004
      slows:
      - network
    reason: LowBandwidth
    tests:
    - benchmark: find-2f8f1-1
      busbwGBps: 209.4
      latencyUs: 30
      partner: gpu-3
      reason: LowBandwidth
      round: 1
    - benchmark: find-2f8f1-4
      busbwGBps: 209.8
      latencyUs: 30
      partner: gpu-5
      reason: LowBandwidth
      round: 2
    - benchmark: find-2f8f1-12
      busbwGBps: 209.3
      latencyUs: 30
      partner: gpu-2
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-13
      busbwGBps: 208.5
      latencyUs: 30
      partner: gpu-6
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-14
      busbwGBps: 207.1
      latencyUs: 30
      partner: gpu-1
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-15
      busbwGBps: 210.4
      latencyUs: 30
      partner: gpu-3
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-16
      busbwGBps: 208.6
      latencyUs: 30
      partner: gpu-5
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-17
      busbwGBps: 209.5
      latencyUs: 30
      partner: gpu-2
      reason: LowBandwidth
      round: 3
  bandwidthJudged: true
  cluster: example
  conditions:
  - lastTransitionTime: "2027-01-01T02:13:32Z"
    message: "1 node is bad: gpu-4 (LowBandwidth); repair or replace the hardware, then test it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Finished
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: "1 node is bad: gpu-4 (LowBandwidth); repair or replace the hardware, then test it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Succeeded
  - lastTransitionTime: "2027-01-01T02:13:32Z"
    message: "1 node is bad: gpu-4 (LowBandwidth); repair or replace the hardware, then test it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Failed
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: "1 node is bad: gpu-4 (LowBandwidth); repair or replace the hardware, then test it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Ready
  - lastTransitionTime: "2027-01-01T02:13:32Z"
    message: "1 node is bad: gpu-4 (LowBandwidth); repair or replace the hardware, then test it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2027-01-01T02:13:32Z"
    message: "1 node is bad: gpu-4 (LowBandwidth); repair or replace the hardware, then test it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Stalled
  - lastTransitionTime: "2027-01-01T02:13:32Z"
    message: Speed was checked against an expected figure.
    observedGeneration: 1
    reason: Judged
    status: 'True'
    type: BandwidthJudged
  counts:
    bad: 1
    good: 5
    inconclusive: 0
    total: 6
    untested: 0
  findings:
  - code: BadNodes
    message: "1 node is bad: gpu-4 (LowBandwidth)."
    nodes:
    - gpu-4
    remedy: Repair or replace the hardware, then test it with `ncclbench scan --node NAME`.
    severity: error
  - code: FaultyParts
    message: Its checks failed, traced to mlx5_3 of gpu-4 (rail 3 runs at 59% with two partners; PCIe x8 of x16).
    nodes:
    - gpu-4
    parts:
    - kind: adapter
      name: mlx5_3
      node: gpu-4
      pciAddress: "0000:4a:00.0"
      reading: rail 3 runs at 59% with two partners; PCIe x8 of x16
      serial: a088:c203:004a:0004
    remedy: Have the part reseated or replaced, and for an adapter its cable and switch port checked.
    severity: error
  finishedAt: "2027-01-01T02:13:32Z"
  groups:
  - expectedBusbwGBps: 368
    flakyPercent: 0
    latencyUs: 30
    medianBusbwGBps: 374.8
    name: gd-8xh100ib-i128 in zone-a
    nodes: 6
    nvlinkBusbwGBps: 357.8
    spreadPercent: 33.4
  kept:
  - find-2f8f1-c3-0
  - find-2f8f1-c3-1
  - find-2f8f1-1
  - find-2f8f1-4
  - find-2f8f1-12
  - find-2f8f1-13
  - find-2f8f1-14
  - find-2f8f1-15
  - find-2f8f1-16
  - find-2f8f1-17
  medianBusbwGBps: 374.8
  message: "1 node is bad: gpu-4 (LowBandwidth); repair or replace the hardware, then test it with `ncclbench scan --node NAME`."
  nodes:
  - busbwGBps: 375.1
    group: gd-8xh100ib-i128 in zone-a
    name: gpu-1
    outcome: good
  - busbwGBps: 374.4
    group: gd-8xh100ib-i128 in zone-a
    name: gpu-2
    outcome: good
  - busbwGBps: 376.5
    group: gd-8xh100ib-i128 in zone-a
    name: gpu-3
    outcome: good
  - busbwGBps: 210.4
    checks:
    - busbwGBps: 47.27
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 0
    - busbwGBps: 47.17
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 1
    - busbwGBps: 47.26
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 2
    - busbwGBps: 26.22
      ends:
      - kind: adapter
        name: mlx5_3
        node: gpu-3
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0003
      - kind: adapter
        name: mlx5_3
        node: gpu-4
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0004
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 47.28
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 4
    - busbwGBps: 47.17
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 5
    - busbwGBps: 47.45
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 6
    - busbwGBps: 47.12
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-3
      - gpu-4
      phase: Passed
      rail: 7
    - busbwGBps: 358.3
      expectedBusbwGBps: 329.2
      name: nvlink
      nodes:
      - gpu-4
      phase: Passed
    - busbwGBps: 47.63
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 0
    - busbwGBps: 47.37
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 1
    - busbwGBps: 47.22
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 2
    - busbwGBps: 26.16
      ends:
      - kind: adapter
        name: mlx5_3
        node: gpu-4
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0004
      - kind: adapter
        name: mlx5_3
        node: gpu-5
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0005
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 47.28
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 4
    - busbwGBps: 47.18
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 5
    - busbwGBps: 47.34
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 6
    - busbwGBps: 47.3
      expectedBusbwGBps: 44.15
      name: rails
      nodes:
      - gpu-4
      - gpu-5
      phase: Passed
      rail: 7
    - busbwGBps: 360.2
      expectedBusbwGBps: 329.2
      name: nvlink
      nodes:
      - gpu-4
      phase: Passed
    expectedBusbwGBps: 368
    group: gd-8xh100ib-i128 in zone-a
    message: 'It failed 7 of 7 tests with good nodes: gpu-3 (209.4 GB/s), gpu-2 (209.3 GB/s), gpu-6 (208.5 GB/s) and 4 more. Without it, 0 of 12 tests did.'
    name: gpu-4
    outcome: bad
    parts:
    - kind: adapter
      name: mlx5_3
      node: gpu-4
      pciAddress: "0000:4a:00.0"
      reading: rail 3 runs at 59% with two partners; PCIe x8 of x16
      serial: a088:c203:004a:0004
    providerID: simulated://gpu-4
    readings:
    - kind: adapter
      name: mlx5_3
      node: gpu-4
      pciAddress: "0000:4a:00.0"
      reading: PCIe x8 of x16
      serial: a088:c203:004a:0004
      slows:
      - network
    reason: LowBandwidth
    tests:
    - benchmark: find-2f8f1-1
      busbwGBps: 209.4
      latencyUs: 30
      partner: gpu-3
      reason: LowBandwidth
      round: 1
    - benchmark: find-2f8f1-4
      busbwGBps: 209.8
      latencyUs: 30
      partner: gpu-5
      reason: LowBandwidth
      round: 2
    - benchmark: find-2f8f1-12
      busbwGBps: 209.3
      latencyUs: 30
      partner: gpu-2
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-13
      busbwGBps: 208.5
      latencyUs: 30
      partner: gpu-6
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-14
      busbwGBps: 207.1
      latencyUs: 30
      partner: gpu-1
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-15
      busbwGBps: 210.4
      latencyUs: 30
      partner: gpu-3
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-16
      busbwGBps: 208.6
      latencyUs: 30
      partner: gpu-5
      reason: LowBandwidth
      round: 3
    - benchmark: find-2f8f1-17
      busbwGBps: 209.5
      latencyUs: 30
      partner: gpu-2
      reason: LowBandwidth
      round: 3
  - busbwGBps: 376.5
    group: gd-8xh100ib-i128 in zone-a
    name: gpu-5
    outcome: good
  - busbwGBps: 374.5
    group: gd-8xh100ib-i128 in zone-a
    name: gpu-6
    outcome: good
  observedGeneration: 1
  pair:
    backend: job
    checks:
    - nvlink
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: find-2f8f1-0
    jobUID: "1cfef5fb-e66f-406f-9917-9ee6c1cccfd8"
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
          ncclbench.dev/scan-uid: "2f8f1e31-ce3d-43dc-a405-413baac9285f"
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
  phase: Failed
  progress:
    finished: 20
    round: 3
    tests: 20
  reason: BadNodes
  software:
    imageDigest: sha256:0
  spreadPercent: 33.4
  startedAt: "2027-01-01T02:13:10Z"
