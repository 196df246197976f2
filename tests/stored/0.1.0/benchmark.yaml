# As release 0.1.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata:
  name: benchmark
  namespace: default
spec:
  cancel: false
  check: true
  collectives:
  - all_reduce
  cycles: 1
  datatype: float
  env:
    NCCL_BUFFSIZE: "8M"
  expect:
    failOnWarning: false
    minPercentOfExpected: 80
  op: sum
  placement:
    nodeNames:
    - n0
    - n1
  sizes:
    factor: 2
    max: "8G"
    min: "8G"
  startTimeout: "30m"
  sweep:
    baselineRuns: 2
    env:
      NCCL_ALGO:
      - Tree
status:
  bandwidthJudged: true
  conditions:
  - lastTransitionTime: "2026-12-25T21:10:40Z"
    message: 'all_reduce reached 484.6 GB/s on 2 nodes, 101% of the expected 481.5. None of 1 variants beats the baseline: no difference beyond the noise.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Finished
  - lastTransitionTime: "2026-12-25T21:10:40Z"
    message: 'all_reduce reached 484.6 GB/s on 2 nodes, 101% of the expected 481.5. None of 1 variants beats the baseline: no difference beyond the noise.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Succeeded
  - lastTransitionTime: "2026-12-25T21:10:40Z"
    message: 'all_reduce reached 484.6 GB/s on 2 nodes, 101% of the expected 481.5. None of 1 variants beats the baseline: no difference beyond the noise.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Failed
  - lastTransitionTime: "2026-12-25T21:10:40Z"
    message: 'all_reduce reached 484.6 GB/s on 2 nodes, 101% of the expected 481.5. None of 1 variants beats the baseline: no difference beyond the noise.'
    observedGeneration: 1
    reason: Completed
    status: 'True'
    type: Ready
  - lastTransitionTime: "2026-12-25T21:10:40Z"
    message: 'all_reduce reached 484.6 GB/s on 2 nodes, 101% of the expected 481.5. None of 1 variants beats the baseline: no difference beyond the noise.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2026-12-25T21:10:40Z"
    message: 'all_reduce reached 484.6 GB/s on 2 nodes, 101% of the expected 481.5. None of 1 variants beats the baseline: no difference beyond the noise.'
    observedGeneration: 1
    reason: Completed
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2026-12-25T21:10:40Z"
    message: Speed was checked against an expected figure.
    observedGeneration: 1
    reason: Judged
    status: 'True'
    type: BandwidthJudged
  environment:
    gpu: CPU
    variables:
    - name: NCCL_BUFFSIZE
      state: silent
  expectedBusbwGBps: 481.5
  findings:
  - code: NetworkMayBeHidden
    message: On two nodes all_reduce can reduce inside each node first, which may hide a network at half speed.
    remedy: 'To test the network, run all_gather, or set NCCL_ALGO: Ring.'
    run: 0
    severity: info
  logRef:
    configMaps:
    - benchmark-log-9104ae9fe3-0
  message: 'all_reduce reached 484.6 GB/s on 2 nodes, 101% of the expected 481.5. None of 1 variants beats the baseline: no difference beyond the noise.'
  nodes:
  - kernelVersion: "6.8.0-simulated"
    name: n0
    providerID: simulated://n0
  - kernelVersion: "6.8.0-simulated"
    name: n1
    providerID: simulated://n1
  observedGeneration: 1
  peakBusbwGBps: 484.6
  percentOfExpected: 101
  phase: Passed
  reason: Completed
  resolved:
    backend: job
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: benchmark
    jobUID: "9fce1163-f4fd-46e3-83ac-919b4e36e7f3"
    operatorVersion: "0.1.0"
    spec:
      cancel: false
      check: true
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      env:
        NCCL_BUFFSIZE: "8388608"
      expect:
        failOnWarning: false
        minPercentOfExpected: 80
      gpusPerNode: 8
      image: public.ecr.aws/hpc-cloud/nccl-tests:cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3
      iterations: 100
      machine: p5.48xlarge
      minNcclVersion: "2.19"
      nodes: 2
      op: sum
      placement:
        nodeNames:
        - n0
        - n1
        nodeSelector:
          node.kubernetes.io/instance-type: p5.48xlarge
        tolerations:
        - key: nvidia.com/gpu
          operator: Exists
        topologyKey: topology.kubernetes.io/zone
      platform: aws-efa
      resources:
        limits:
          hugepages-2Mi: "5120Mi"
          memory: "32000Mi"
          nvidia.com/gpu: 8
          vpc.amazonaws.com/efa: 32
        requests:
          hugepages-2Mi: "5120Mi"
          memory: "32000Mi"
          nvidia.com/gpu: 8
          vpc.amazonaws.com/efa: 32
      sizes:
        factor: 2
        max: "8G"
        min: "8G"
      startTimeout: "30m"
      sweep:
        baselineRuns: 2
        env:
          NCCL_ALGO:
          - Tree
      timeout: "35m"
      warmupIterations: 5
    why: Found 2 p5.48xlarge nodes; the catalogue has p5.48xlarge on platform aws-efa.
  runs:
  - avgBusbwGBps: 161.7
    collective: all_reduce
    datatype: float
    environment:
      gpu: CPU
      variables:
      - name: NCCL_BUFFSIZE
        state: silent
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is held to 1.07 of a GPU''s 450 GB/s of links: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 484.6
    percentOfExpected: 101
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 258.4
        busbwGBps: 484.6
        timeUs: 33238.51
        wrong: 0
      outOfPlace:
        algbwGBps: 258.4
        busbwGBps: 484.6
        timeUs: 33238.51
        wrong: 0
      sizeBytes: 8589934592
    variant: baseline
    wrong: 0
  - avgBusbwGBps: 161.7
    collective: all_reduce
    datatype: float
    environment:
      gpu: CPU
      variables:
      - name: NCCL_ALGO
        state: silent
      - name: NCCL_BUFFSIZE
        state: silent
    expectation: 'Across 2 nodes, Tree is held to 0.5 of a GPU''s 450 GB/s of links: 225 GB/s.'
    expectedBusbwGBps: 225
    nodes: 2
    op: sum
    peakBusbwGBps: 484.6
    percentOfExpected: 215
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 258.4
        busbwGBps: 484.6
        timeUs: 33238.51
        wrong: 0
      outOfPlace:
        algbwGBps: 258.4
        busbwGBps: 484.6
        timeUs: 33238.51
        wrong: 0
      sizeBytes: 8589934592
    variant: NCCL_ALGO=Tree
    wrong: 0
  - avgBusbwGBps: 161.7
    collective: all_reduce
    datatype: float
    environment:
      gpu: CPU
      variables:
      - name: NCCL_BUFFSIZE
        state: silent
    expectation: 'Across 2 nodes, all_reduce, reduced inside each node first, is held to 1.07 of a GPU''s 450 GB/s of links: 481.5 GB/s.'
    expectedBusbwGBps: 481.5
    nodes: 2
    op: sum
    peakBusbwGBps: 484.6
    percentOfExpected: 101
    phase: Passed
    ranks: 16
    rows:
    - inPlace:
        algbwGBps: 258.4
        busbwGBps: 484.6
        timeUs: 33238.51
        wrong: 0
      outOfPlace:
        algbwGBps: 258.4
        busbwGBps: 484.6
        timeUs: 33238.51
        wrong: 0
      sizeBytes: 8589934592
    variant: baseline
    wrong: 0
  sweep:
    ranges:
    - collective: all_reduce
      maxBytes: 8589934592
      message: 'all_reduce, 8 GiB to 8 GiB: no difference in any variant''s favour (noise 0%).'
      minBytes: 8589934592
      noisePercent: 0
    variants: 1
  timings:
    finishedAt: "2026-12-25T21:10:40Z"
    runSeconds: 0
    startSeconds: 0
    startedAt: "2026-12-25T21:10:40Z"
