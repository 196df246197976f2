# As release 0.1.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclScan
metadata:
  name: scan
  namespace: default
spec:
  acrossDomains: false
  cancel: false
  finalRun: false
  idleOnly: true
  includeCordoned: false
  maxUntested: "25%"
  onBadNode: Report
  timeout: "2h"
  tolerancePercent: 10
status:
  badNodes:
  - busbwGBps: 149.9
    group: p5.48xlarge in a
    message: It fell short with the good nodes n2 (149.9 GB/s), n1 (149.9 GB/s), n0 (149.9 GB/s).
    name: n3
    outcome: bad
    reason: LowBandwidth
    tests:
    - benchmark: scan-ddc7c-1
      busbwGBps: 149.9
      partner: n2
      reason: LowBandwidth
      round: 1
    - benchmark: scan-ddc7c-3
      busbwGBps: 149.9
      partner: n1
      reason: LowBandwidth
      round: 2
    - benchmark: scan-ddc7c-4
      busbwGBps: 149.9
      partner: n0
      reason: LowBandwidth
      round: 3
  bandwidthJudged: true
  conditions:
  - lastTransitionTime: "2026-12-25T21:10:43Z"
    message: "1 node is bad: n3 (LowBandwidth); see status.badNodes for the evidence."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Finished
  - lastTransitionTime: "2026-12-25T21:10:41Z"
    message: "1 node is bad: n3 (LowBandwidth); see status.badNodes for the evidence."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Succeeded
  - lastTransitionTime: "2026-12-25T21:10:43Z"
    message: "1 node is bad: n3 (LowBandwidth); see status.badNodes for the evidence."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Failed
  - lastTransitionTime: "2026-12-25T21:10:41Z"
    message: "1 node is bad: n3 (LowBandwidth); see status.badNodes for the evidence."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Ready
  - lastTransitionTime: "2026-12-25T21:10:43Z"
    message: "1 node is bad: n3 (LowBandwidth); see status.badNodes for the evidence."
    observedGeneration: 1
    reason: BadNodes
    status: 'False'
    type: Reconciling
  - lastTransitionTime: "2026-12-25T21:10:43Z"
    message: "1 node is bad: n3 (LowBandwidth); see status.badNodes for the evidence."
    observedGeneration: 1
    reason: BadNodes
    status: 'True'
    type: Stalled
  - lastTransitionTime: "2026-12-25T21:10:43Z"
    message: Speed was checked against an expected figure.
    observedGeneration: 1
    reason: Judged
    status: 'True'
    type: BandwidthJudged
  counts:
    bad: 1
    good: 3
    inconclusive: 0
    total: 4
    untested: 0
  findings:
  - code: BadNodes
    message: "1 node is bad: n3 (LowBandwidth)."
    nodes:
    - n3
    remedy: See status.badNodes for the evidence.
    severity: error
  finishedAt: "2026-12-25T21:10:43Z"
  groups:
  - medianBusbwGBps: 363.3
    name: p5.48xlarge in a
    nodes: 4
    spreadPercent: 49.9
  kept:
  - scan-ddc7c-1
  - scan-ddc7c-3
  - scan-ddc7c-4
  medianBusbwGBps: 363.3
  message: "1 node is bad: n3 (LowBandwidth); see status.badNodes for the evidence."
  nodes:
  - busbwGBps: 363.3
    group: p5.48xlarge in a
    name: n0
    outcome: good
  - busbwGBps: 363.3
    group: p5.48xlarge in a
    name: n1
    outcome: good
  - busbwGBps: 363.3
    group: p5.48xlarge in a
    name: n2
    outcome: good
  - busbwGBps: 149.9
    group: p5.48xlarge in a
    message: It fell short with the good nodes n2 (149.9 GB/s), n1 (149.9 GB/s), n0 (149.9 GB/s).
    name: n3
    outcome: bad
    reason: LowBandwidth
    tests:
    - benchmark: scan-ddc7c-1
      busbwGBps: 149.9
      partner: n2
      reason: LowBandwidth
      round: 1
    - benchmark: scan-ddc7c-3
      busbwGBps: 149.9
      partner: n1
      reason: LowBandwidth
      round: 2
    - benchmark: scan-ddc7c-4
      busbwGBps: 149.9
      partner: n0
      reason: LowBandwidth
      round: 3
  observedGeneration: 1
  pair:
    backend: job
    gpu: H100
    imageDigest: sha256:0
    installedGpus: 8
    jobName: scan-ddc7c-0
    jobUID: "29be01f3-cdb2-4f4e-9df6-61866ce7e8f8"
    operatorVersion: "0.1.0"
    spec:
      cancel: false
      check: true
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      env:
        NCCL_ALGO: Ring
      gpusPerNode: 8
      image: public.ecr.aws/hpc-cloud/nccl-tests:cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3
      iterations: 20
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
        - key: ncclbench.dev/bad
          operator: Exists
        topologyKey: ''
      platform: aws-efa
      podMetadata:
        labels:
          ncclbench.dev/scan-uid: ddc7ca6c-a0d3-474e-8f7d-39bc7fcb4b3a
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
        max: "4G"
        min: "1G"
      startTimeout: "30m"
      timeout: "5m"
      warmupIterations: 5
    why: Found 2 p5.48xlarge nodes; the catalogue has p5.48xlarge on platform aws-efa.
  phase: Failed
  progress:
    finished: 5
    round: 3
    tests: 5
  reason: BadNodes
  software:
    imageDigest: sha256:0
    kernelVersion: "6.8.0-simulated"
  spreadPercent: 49.9
  startedAt: "2026-12-25T21:10:41Z"
