# As release 0.2.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata:
  name: slow
spec:
  cancel: false
  check: true
  checks:
  - network
  - rails
  collectives:
  - all_reduce
  cycles: 1
  datatype: float
  extraArgs:
  - -r
  - 1
  op: sum
  placement:
    nodeNames:
    - n0
    - n1
  sizes:
    factor: 4
    max: "4G"
    min: "1G"
  stallTimeout: "5m"
  startTimeout: "30m"
status:
  bandwidthJudged: true
  checks:
  - busbwGBps: 207.5
    expectedBusbwGBps: 368
    name: network
    nodes:
    - n0
    - n1
    phase: Failed
    reason: LowBandwidth
  - busbwGBps: 47.12
    expectedBusbwGBps: 46
    name: rails
    nodes:
    - n0
    - n1
    phase: Passed
    rail: 0
  - busbwGBps: 47.32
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
  - busbwGBps: 26.07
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
  - busbwGBps: 47.14
    expectedBusbwGBps: 46
    name: rails
    nodes:
    - n0
    - n1
    phase: Passed
    rail: 4
  - busbwGBps: 47.15
    expectedBusbwGBps: 46
    name: rails
    nodes:
    - n0
    - n1
    phase: Passed
    rail: 5
  - busbwGBps: 47.14
    expectedBusbwGBps: 46
    name: rails
    nodes:
    - n0
    - n1
    phase: Passed
    rail: 6
  - busbwGBps: 47.53
    expectedBusbwGBps: 46
    name: rails
    nodes:
    - n0
    - n1
    phase: Passed
    rail: 7
  cluster: example
  conditions:
  - lastTransitionTime: "2026-12-29T06:10:07Z"
    message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16); have the part reseated or replaced, and for an adapter its cable and switch port checked.
    observedGeneration: 1
    reason: SlowRail
    status: 'True'
    type: Finished
  - lastTransitionTime: "2026-12-29T06:10:05Z"
    message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16); have the part reseated or replaced, and for an adapter its cable and switch port checked.
    observedGeneration: 1
    reason: SlowRail
    status: 'False'
    type: Succeeded
  - lastTransitionTime: "2026-12-29T06:10:07Z"
    message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16); have the part reseated or replaced, and for an adapter its cable and switch port checked.
    observedGeneration: 1
    reason: SlowRail
    status: 'True'
    type: Failed
  - lastTransitionTime: "2026-12-29T06:10:05Z"
    message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16); have the part reseated or replaced, and for an adapter its cable and switch port checked.
    observedGeneration: 1
    reason: SlowRail
    status: 'False'
    type: Ready
  - lastTransitionTime: "2026-12-29T06:10:07Z"
    message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16); have the part reseated or replaced, and for an adapter its cable and switch port checked.
    observedGeneration: 1
    reason: SlowRail
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2026-12-29T06:10:07Z"
    message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16); have the part reseated or replaced, and for an adapter its cable and switch port checked.
    observedGeneration: 1
    reason: SlowRail
    status: 'True'
    type: Stalled
  - lastTransitionTime: "2026-12-29T06:10:07Z"
    message: Speed was checked against an expected figure.
    observedGeneration: 1
    reason: Judged
    status: 'True'
    type: BandwidthJudged
  environment:
    gpu: NVIDIA H100 80GB HBM3
    nics: 9
    provider: IB
  expectedBusbwGBps: 481.5
  findings:
  - code: SlowRail
    message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16).
    nodes:
    - n1
    parts:
    - kind: adapter
      name: mlx5_3
      node: n1
      pciAddress: "0000:4a:00.0"
      reading: PCIe x8 of x16
      serial: a088:c203:004a:0001
    remedy: Have the part reseated or replaced, and for an adapter its cable and switch port checked.
    severity: error
  - code: LowBandwidth
    evidence: 'Across 2 nodes, all_reduce as a ring reaches 0.92 of a node''s 400 GB/s of network: 368 GB/s.'
    message: In the network check, bus bandwidth is 207.5 GB/s, 56% of the expected 368 and below 72%.
    remedy: Find the node with `ncclbench scan --from NAME`, or from logs of pairs with `ncclbench analyze --fleet`.
    severity: error
  - code: BelowExpected
    evidence: 'Across 2 nodes, all_reduce, reduced inside each node first, is limited by a GPU''s links, at 1.07 times their 450 GB/s: 481.5 GB/s.'
    message: Bus bandwidth is 366.6 GB/s, 76% of the expected 481.5.
    remedy: Find the node with `ncclbench scan --from NAME`, or from logs of pairs with `ncclbench analyze --fleet`.
    run: 0
    severity: warning
  logRef:
    configMaps:
    - slow-log-9e64155fd7-0
  message: Rail 3 runs at 26.07 GB/s, 55% of the other rails' 47.32, traced to mlx5_3 of n1 (PCIe x8 of x16); have the part reseated or replaced, and for an adapter its cable and switch port checked.
  nodes:
  - kernelVersion: "6.8.0-simulated"
    name: n0
    providerID: simulated://n0
  - kernelVersion: "6.8.0-simulated"
    name: n1
    providerID: simulated://n1
  observedGeneration: 1
  peakBusbwGBps: 366.6
  percentOfExpected: 76
  phase: Failed
  readings:
  - kind: adapter
    name: mlx5_3
    node: n1
    pciAddress: "0000:4a:00.0"
    reading: PCIe x8 of x16
    serial: a088:c203:004a:0001
    slows:
    - network
  reason: SlowRail
  resolved:
    backend: job
    checks:
    - network
    - rails
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: slow
    jobUID: a620b5ed-1fad-4dcd-a091-0fda80a65d16
    operatorVersion: "0.2.0"
    spec:
      cancel: false
      check: true
      checks:
      - network
      - rails
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      extraArgs:
      - -r
      - 1
      gpusPerNode: 8
      image: ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c
      iterations: 100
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
        topologyKey: topology.kubernetes.io/zone
      platform: coreweave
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
        min: "1G"
      stallTimeout: "5m"
      startTimeout: "30m"
      timeout: "30m"
      warmupIterations: 5
    stallTimeout: "5m"
    why: Found 2 gd-8xh100ib-i128 nodes; the catalogue has gd-8xh100ib-i128 on platform coreweave.
  runs:
  - avgBusbwGBps: 122.4
    collective: all_reduce
    datatype: float
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is limited by a GPU''s links, at 1.07 times their 450 GB/s: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 366.6
    percentOfExpected: 76
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 194.7
        busbwGBps: 365.1
        timeUs: 5513.83
        wrong: 0
      outOfPlace:
        algbwGBps: 194.7
        busbwGBps: 365.1
        timeUs: 5513.83
        wrong: 0
      sizeBytes: 1073741824
    - inPlace:
        algbwGBps: 195.5
        busbwGBps: 366.6
        timeUs: 21965.32
        wrong: 0
      outOfPlace:
        algbwGBps: 195.5
        busbwGBps: 366.6
        timeUs: 21965.32
        wrong: 0
      sizeBytes: 4294967296
    wrong: 0
  timings:
    finishedAt: "2026-12-29T06:10:06Z"
    runSeconds: 0
    startSeconds: 2
    startedAt: "2026-12-29T06:10:06Z"
