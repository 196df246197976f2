# As release 0.2.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata:
  name: sweep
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
    - n2
    - n3
  sizes:
    factor: 4
    max: "4G"
    min: "1G"
  startTimeout: "30m"
  sweep:
    baselineRuns: 4
    env:
      NCCL_ALGO:
      - Tree
      NCCL_PROTO:
      - LL
      - Simple
status:
  bandwidthJudged: true
  checks:
  - busbwGBps: 373.8
    expectedBusbwGBps: 368
    name: network
    nodes:
    - n2
    - n3
    phase: Passed
  cluster: example
  conditions:
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'all_reduce reached 476.7 GB/s on 2 nodes, 99% of the expected 481.5. all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%). Clearly slower: NCCL_ALGO=Tree,NCCL_PROTO=LL by up to 74.7%.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Finished
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'all_reduce reached 476.7 GB/s on 2 nodes, 99% of the expected 481.5. all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%). Clearly slower: NCCL_ALGO=Tree,NCCL_PROTO=LL by up to 74.7%.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Succeeded
  - lastTransitionTime: "2026-12-29T06:10:07Z"
    message: 'all_reduce reached 476.7 GB/s on 2 nodes, 99% of the expected 481.5. all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%). Clearly slower: NCCL_ALGO=Tree,NCCL_PROTO=LL by up to 74.7%.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Failed
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'all_reduce reached 476.7 GB/s on 2 nodes, 99% of the expected 481.5. all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%). Clearly slower: NCCL_ALGO=Tree,NCCL_PROTO=LL by up to 74.7%.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Ready
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'all_reduce reached 476.7 GB/s on 2 nodes, 99% of the expected 481.5. all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%). Clearly slower: NCCL_ALGO=Tree,NCCL_PROTO=LL by up to 74.7%.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2026-12-29T06:10:07Z"
    message: 'all_reduce reached 476.7 GB/s on 2 nodes, 99% of the expected 481.5. all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%). Clearly slower: NCCL_ALGO=Tree,NCCL_PROTO=LL by up to 74.7%.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2026-12-29T06:10:08Z"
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
  logRef:
    configMaps:
    - sweep-log-33829afdc5-0
  message: 'all_reduce reached 476.7 GB/s on 2 nodes, 99% of the expected 481.5. all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%). Clearly slower: NCCL_ALGO=Tree,NCCL_PROTO=LL by up to 74.7%.'
  nodes:
  - kernelVersion: "6.8.0-simulated"
    name: n2
    providerID: simulated://n2
  - kernelVersion: "6.8.0-simulated"
    name: n3
    providerID: simulated://n3
  observedGeneration: 1
  peakBusbwGBps: 476.7
  percentOfExpected: 99
  phase: Passed
  reason: Completed
  resolved:
    backend: job
    checks:
    - network
    checksIfShort:
    - rails
    - nvlink
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: sweep
    jobUID: "9be23642-70bf-4df1-a9e7-88c4644c2d0b"
    operatorVersion: "0.2.0"
    spec:
      cancel: false
      check: true
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      gpusPerNode: 8
      image: ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c
      iterations: 100
      machine: gd-8xh100ib-i128
      minNcclVersion: "2.19"
      nodes: 2
      op: sum
      placement:
        nodeNames:
        - n2
        - n3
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
      startTimeout: "30m"
      sweep:
        baselineRuns: 4
        env:
          NCCL_ALGO:
          - Tree
          NCCL_PROTO:
          - LL
          - Simple
      timeout: "40m"
      warmupIterations: 5
    stallTimeout: "3m"
    why: Found 2 gd-8xh100ib-i128 nodes; the catalogue has gd-8xh100ib-i128 on platform coreweave.
  runs:
  - avgBusbwGBps: 159.2
    collective: all_reduce
    datatype: float
    environment:
      gpu: NVIDIA H100 80GB HBM3
      nics: 9
      provider: IB
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is limited by a GPU''s links, at 1.07 times their 450 GB/s: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 476.7
    percentOfExpected: 99
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 252.9
        busbwGBps: 474.2
        timeUs: 4245.52
        wrong: 0
      outOfPlace:
        algbwGBps: 252.9
        busbwGBps: 474.2
        timeUs: 4245.52
        wrong: 0
      sizeBytes: 1073741824
    - inPlace:
        algbwGBps: 254.3
        busbwGBps: 476.7
        timeUs: 16892.07
        wrong: 0
      outOfPlace:
        algbwGBps: 254.3
        busbwGBps: 476.7
        timeUs: 16892.07
        wrong: 0
      sizeBytes: 4294967296
    variant: baseline
    wrong: 0
  - avgBusbwGBps: 160.4
    collective: all_reduce
    datatype: float
    environment:
      gpu: NVIDIA H100 80GB HBM3
      nics: 9
      provider: IB
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is limited by a GPU''s links, at 1.07 times their 450 GB/s: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 480.2
    percentOfExpected: 100
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 254.7
        busbwGBps: 477.6
        timeUs: 4215.06
        wrong: 0
      outOfPlace:
        algbwGBps: 254.7
        busbwGBps: 477.6
        timeUs: 4215.06
        wrong: 0
      sizeBytes: 1073741824
    - inPlace:
        algbwGBps: 256.1
        busbwGBps: 480.2
        timeUs: 16770.24
        wrong: 0
      outOfPlace:
        algbwGBps: 256.1
        busbwGBps: 480.2
        timeUs: 16770.24
        wrong: 0
      sizeBytes: 4294967296
    variant: baseline
    wrong: 0
  - avgBusbwGBps: 40.36
    collective: all_reduce
    datatype: float
    environment:
      gpu: NVIDIA H100 80GB HBM3
      nics: 9
      provider: IB
      variables:
      - name: NCCL_ALGO
        state: silent
      - name: NCCL_PROTO
        state: silent
    nodes: 2
    op: sum
    peakBusbwGBps: 121
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 64.49
        busbwGBps: 120.9
        timeUs: 16650.05
        wrong: 0
      outOfPlace:
        algbwGBps: 64.49
        busbwGBps: 120.9
        timeUs: 16650.05
        wrong: 0
      sizeBytes: 1073741824
    - inPlace:
        algbwGBps: 64.55
        busbwGBps: 121
        timeUs: 66537.18
        wrong: 0
      outOfPlace:
        algbwGBps: 64.55
        busbwGBps: 121
        timeUs: 66537.18
        wrong: 0
      sizeBytes: 4294967296
    variant: NCCL_ALGO=Tree,NCCL_PROTO=LL
    wrong: 0
  - avgBusbwGBps: 159.1
    collective: all_reduce
    datatype: float
    environment:
      gpu: NVIDIA H100 80GB HBM3
      nics: 9
      provider: IB
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is limited by a GPU''s links, at 1.07 times their 450 GB/s: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 476.6
    percentOfExpected: 99
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 252.8
        busbwGBps: 474
        timeUs: 4247.17
        wrong: 0
      outOfPlace:
        algbwGBps: 252.8
        busbwGBps: 474
        timeUs: 4247.17
        wrong: 0
      sizeBytes: 1073741824
    - inPlace:
        algbwGBps: 254.2
        busbwGBps: 476.6
        timeUs: 16898.66
        wrong: 0
      outOfPlace:
        algbwGBps: 254.2
        busbwGBps: 476.6
        timeUs: 16898.66
        wrong: 0
      sizeBytes: 4294967296
    variant: baseline
    wrong: 0
  - avgBusbwGBps: 171.4
    collective: all_reduce
    datatype: float
    environment:
      gpu: NVIDIA H100 80GB HBM3
      nics: 9
      provider: IB
      variables:
      - name: NCCL_ALGO
        state: silent
      - name: NCCL_PROTO
        state: silent
    expectation: 'Across 2 nodes, Tree is limited by a GPU''s links, at 0.5 times their 450 GB/s: 225 GB/s.'
    expectedBusbwGBps: 225
    nodes: 2
    op: sum
    peakBusbwGBps: 512.9
    percentOfExpected: 228
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 271.4
        busbwGBps: 508.8
        timeUs: 3956.64
        wrong: 0
      outOfPlace:
        algbwGBps: 271.4
        busbwGBps: 508.8
        timeUs: 3956.64
        wrong: 0
      sizeBytes: 1073741824
    - inPlace:
        algbwGBps: 273.6
        busbwGBps: 512.9
        timeUs: 15700.57
        wrong: 0
      outOfPlace:
        algbwGBps: 273.6
        busbwGBps: 512.9
        timeUs: 15700.57
        wrong: 0
      sizeBytes: 4294967296
    variant: NCCL_ALGO=Tree,NCCL_PROTO=Simple
    wrong: 0
  - avgBusbwGBps: 160.2
    collective: all_reduce
    datatype: float
    environment:
      gpu: NVIDIA H100 80GB HBM3
      nics: 9
      provider: IB
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is limited by a GPU''s links, at 1.07 times their 450 GB/s: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 479.7
    percentOfExpected: 100
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 254.5
        busbwGBps: 477.1
        timeUs: 4219.47
        wrong: 0
      outOfPlace:
        algbwGBps: 254.5
        busbwGBps: 477.1
        timeUs: 4219.47
        wrong: 0
      sizeBytes: 1073741824
    - inPlace:
        algbwGBps: 255.8
        busbwGBps: 479.7
        timeUs: 16787.89
        wrong: 0
      outOfPlace:
        algbwGBps: 255.8
        busbwGBps: 479.7
        timeUs: 16787.89
        wrong: 0
      sizeBytes: 4294967296
    variant: baseline
    wrong: 0
  sweep:
    ranges:
    - collective: all_reduce
      gainPercent: 7.1
      maxBytes: 4294967296
      message: 'all_reduce, 1 GiB to 4 GiB: NCCL_ALGO=Tree,NCCL_PROTO=Simple is 7.1% faster than the baseline (noise 0.4%).'
      minBytes: 1073741824
      noisePercent: 0.4
      winner: NCCL_ALGO=Tree,NCCL_PROTO=Simple
    slower:
    - collective: all_reduce
      lossPercent: 74.7
      maxBytes: 4294967296
      minBytes: 1073741824
      variant: NCCL_ALGO=Tree,NCCL_PROTO=LL
    variants: 2
    winners:
    - env:
        NCCL_ALGO: Tree
        NCCL_PROTO: Simple
      name: NCCL_ALGO=Tree,NCCL_PROTO=Simple
  timings:
    finishedAt: "2026-12-29T06:10:08Z"
    runSeconds: 0
    startSeconds: 1
    startedAt: "2026-12-29T06:10:08Z"
