# As release 0.2.0 stored it, from simulated nodes. Never edit it.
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
  maxUntested: "25%"
  minPasses: 2
  onBadNode: Taint
  targets:
    nodeNames:
    - n1
  timeout: "2h"
  tolerancePercent: 10
status:
  badNodes:
  - busbwGBps: 210.3
    checks:
    - busbwGBps: 47.67
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 0
    - busbwGBps: 47.24
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 1
    - busbwGBps: 47
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 2
    - busbwGBps: 25.9
      ends:
      - kind: adapter
        name: mlx5_3
        node: n0
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0001
      - kind: adapter
        name: mlx5_3
        node: n1
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0001
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 47.3
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 4
    - busbwGBps: 47.09
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 5
    - busbwGBps: 47.48
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 6
    - busbwGBps: 47.32
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 7
    - busbwGBps: 357.5
      expectedBusbwGBps: 342
      name: nvlink
      nodes:
      - n1
      phase: Passed
    - busbwGBps: 47.16
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 0
    - busbwGBps: 47.29
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 1
    - busbwGBps: 47.26
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 2
    - busbwGBps: 26.13
      ends:
      - kind: adapter
        name: mlx5_3
        node: n1
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0001
      - kind: adapter
        name: mlx5_3
        node: n2
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0001
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 46.83
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 4
    - busbwGBps: 47.3
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 5
    - busbwGBps: 47.52
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 6
    - busbwGBps: 47.7
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 7
    - busbwGBps: 361.5
      expectedBusbwGBps: 342
      name: nvlink
      nodes:
      - n1
      phase: Passed
    expectedBusbwGBps: 368
    group: gd-8xh100ib-i128 in a
    message: 'It fell short in 7 of 7 tests with good nodes: n0 (208.7 GB/s), n2 (208.5 GB/s), n0 (207.9 GB/s) and 4 more. Without it, 0 of 12 tests did.'
    name: n1
    outcome: bad
    parts:
    - kind: adapter
      name: mlx5_3
      node: n1
      pciAddress: "0000:4a:00.0"
      reading: rail 3 runs at 57% with two partners; PCIe x8 of x16
      serial: a088:c203:004a:0001
    providerID: simulated://n1
    reason: LowBandwidth
    tests:
    - benchmark: find-7c62f-0
      busbwGBps: 208.7
      latencyUs: 30
      partner: n0
      reason: LowBandwidth
      round: 1
    - benchmark: find-7c62f-3
      busbwGBps: 207.7
      latencyUs: 30
      partner: n3
      reason: LowBandwidth
      round: 2
    - benchmark: find-7c62f-12
      busbwGBps: 208.5
      latencyUs: 30
      partner: n2
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-13
      busbwGBps: 207.9
      latencyUs: 30
      partner: n0
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-14
      busbwGBps: 208.9
      latencyUs: 30
      partner: n3
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-15
      busbwGBps: 210.3
      latencyUs: 30
      partner: n2
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-16
      busbwGBps: 207.7
      latencyUs: 30
      partner: n0
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-17
      busbwGBps: 208.7
      latencyUs: 30
      partner: n3
      reason: LowBandwidth
      round: 3
  bandwidthJudged: true
  cluster: example
  conditions:
  - lastTransitionTime: "2026-12-29T06:10:33Z"
    message: "1 node is bad: n1 (LowBandwidth); have each repaired or replaced, then check it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Finished
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: "1 node is bad: n1 (LowBandwidth); have each repaired or replaced, then check it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Succeeded
  - lastTransitionTime: "2026-12-29T06:10:33Z"
    message: "1 node is bad: n1 (LowBandwidth); have each repaired or replaced, then check it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Failed
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: "1 node is bad: n1 (LowBandwidth); have each repaired or replaced, then check it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Ready
  - lastTransitionTime: "2026-12-29T06:10:33Z"
    message: "1 node is bad: n1 (LowBandwidth); have each repaired or replaced, then check it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2026-12-29T06:10:33Z"
    message: "1 node is bad: n1 (LowBandwidth); have each repaired or replaced, then check it with `ncclbench scan --node NAME`."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Stalled
  - lastTransitionTime: "2026-12-29T06:10:33Z"
    message: Speed was checked against an expected figure.
    observedGeneration: 1
    reason: Judged
    status: 'True'
    type: BandwidthJudged
  counts:
    bad: 1
    good: 0
    inconclusive: 0
    total: 1
    untested: 0
  findings:
  - code: BadNodes
    message: "1 node is bad: n1 (LowBandwidth)."
    nodes:
    - n1
    remedy: Have each repaired or replaced, then check it with `ncclbench scan --node NAME`.
    severity: error
  - code: FaultyParts
    message: Its checks fell short, traced to mlx5_3 of n1 (rail 3 runs at 57% with two partners; PCIe x8 of x16).
    nodes:
    - n1
    parts:
    - kind: adapter
      name: mlx5_3
      node: n1
      pciAddress: "0000:4a:00.0"
      reading: rail 3 runs at 57% with two partners; PCIe x8 of x16
      serial: a088:c203:004a:0001
    remedy: Have the part reseated or replaced, and for an adapter its cable and switch port checked.
    severity: error
  finishedAt: "2026-12-29T06:10:33Z"
  groups:
  - expectedBusbwGBps: 368
    flakyPercent: 0
    goodPartners: 3
    latencyUs: 30
    medianBusbwGBps: 210.3
    name: gd-8xh100ib-i128 in a
    nodes: 1
    nvlinkBusbwGBps: 357.8
  kept:
  - find-7c62f-c1-0
  - find-7c62f-c1-1
  - find-7c62f-0
  - find-7c62f-3
  - find-7c62f-12
  - find-7c62f-13
  - find-7c62f-14
  - find-7c62f-15
  - find-7c62f-16
  - find-7c62f-17
  medianBusbwGBps: 210.3
  message: "1 node is bad: n1 (LowBandwidth); have each repaired or replaced, then check it with `ncclbench scan --node NAME`."
  nodes:
  - busbwGBps: 210.3
    checks:
    - busbwGBps: 47.67
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 0
    - busbwGBps: 47.24
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 1
    - busbwGBps: 47
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 2
    - busbwGBps: 25.9
      ends:
      - kind: adapter
        name: mlx5_3
        node: n0
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0001
      - kind: adapter
        name: mlx5_3
        node: n1
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0001
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 47.3
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 4
    - busbwGBps: 47.09
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 5
    - busbwGBps: 47.48
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 6
    - busbwGBps: 47.32
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n0
      - n1
      phase: Passed
      rail: 7
    - busbwGBps: 357.5
      expectedBusbwGBps: 342
      name: nvlink
      nodes:
      - n1
      phase: Passed
    - busbwGBps: 47.16
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 0
    - busbwGBps: 47.29
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 1
    - busbwGBps: 47.26
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 2
    - busbwGBps: 26.13
      ends:
      - kind: adapter
        name: mlx5_3
        node: n1
        pciAddress: "0000:4a:00.0"
        reading: PCIe x8 of x16
        serial: a088:c203:004a:0001
      - kind: adapter
        name: mlx5_3
        node: n2
        pciAddress: "0000:4a:00.0"
        serial: a088:c203:004a:0001
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Failed
      rail: 3
      reason: SlowRail
    - busbwGBps: 46.83
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 4
    - busbwGBps: 47.3
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 5
    - busbwGBps: 47.52
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 6
    - busbwGBps: 47.7
      expectedBusbwGBps: 46
      name: rails
      nodes:
      - n1
      - n2
      phase: Passed
      rail: 7
    - busbwGBps: 361.5
      expectedBusbwGBps: 342
      name: nvlink
      nodes:
      - n1
      phase: Passed
    expectedBusbwGBps: 368
    group: gd-8xh100ib-i128 in a
    message: 'It fell short in 7 of 7 tests with good nodes: n0 (208.7 GB/s), n2 (208.5 GB/s), n0 (207.9 GB/s) and 4 more. Without it, 0 of 12 tests did.'
    name: n1
    outcome: bad
    parts:
    - kind: adapter
      name: mlx5_3
      node: n1
      pciAddress: "0000:4a:00.0"
      reading: rail 3 runs at 57% with two partners; PCIe x8 of x16
      serial: a088:c203:004a:0001
    providerID: simulated://n1
    reason: LowBandwidth
    tests:
    - benchmark: find-7c62f-0
      busbwGBps: 208.7
      latencyUs: 30
      partner: n0
      reason: LowBandwidth
      round: 1
    - benchmark: find-7c62f-3
      busbwGBps: 207.7
      latencyUs: 30
      partner: n3
      reason: LowBandwidth
      round: 2
    - benchmark: find-7c62f-12
      busbwGBps: 208.5
      latencyUs: 30
      partner: n2
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-13
      busbwGBps: 207.9
      latencyUs: 30
      partner: n0
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-14
      busbwGBps: 208.9
      latencyUs: 30
      partner: n3
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-15
      busbwGBps: 210.3
      latencyUs: 30
      partner: n2
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-16
      busbwGBps: 207.7
      latencyUs: 30
      partner: n0
      reason: LowBandwidth
      round: 3
    - benchmark: find-7c62f-17
      busbwGBps: 208.7
      latencyUs: 30
      partner: n3
      reason: LowBandwidth
      round: 3
  observedGeneration: 1
  pair:
    backend: job
    checks:
    - nvlink
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: find-7c62f-0
    jobUID: "54295f46-d23e-4afe-b8a6-30f0050914c2"
    operatorVersion: "0.2.0"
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
        - n0
        - n1
        nodeSelector:
          node.coreweave.cloud/type: gd-8xh100ib-i128
        tolerations:
        - key: nvidia.com/gpu
          operator: Exists
        - key: ncclbench.dev/bad
          operator: Exists
        - key: node.kubernetes.io/unschedulable
          operator: Exists
        topologyKey: ''
      platform: coreweave
      podMetadata:
        labels:
          ncclbench.dev/scan-uid: "7c62fe67-9802-4ccb-8c2a-99fc3396dadc"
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
  phase: Failed
  progress:
    finished: 20
    round: 3
    tests: 20
  reason: BadNodes
  software:
    imageDigest: sha256:0
    kernelVersion: "6.8.0-simulated"
  startedAt: "2026-12-29T06:10:08Z"
