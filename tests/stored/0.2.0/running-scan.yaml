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
  conditions:
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'Round 3: 4 of 20 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Finished
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'Round 3: 4 of 20 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Succeeded
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'Round 3: 4 of 20 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Failed
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'Round 3: 4 of 20 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Ready
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'Round 3: 4 of 20 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'True'
    type: Reconciling
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: 'Round 3: 4 of 20 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2026-12-29T06:10:08Z"
    message: There is no whole measurement to judge.
    observedGeneration: 1
    reason: NotJudged
    status: 'False'
    type: BandwidthJudged
  counts:
    bad: 0
    good: 0
    inconclusive: 0
    total: 1
    untested: 1
  ledger: eJzNU9FKwzAU/ZVLYKCQzSRla9G3CYrgw97LkLS9s8GYliazBfHfvalzOJSxhz1Iwuk956Snt700z3PmBOPMyQgqQsLWPGfP1TQbaimEKaZGqgyMA032efT4BDJ3+ygjmksuuaKVHF9fRwVd1EgEV4TyR306yh2KfcJvJRmViLHnO20sVtTzSnt/WOyt1mrn/m0V3+Kx6ZfaVb2pQr2fwp/iqTuOQ2SzlCdpOqPBpHNCJVJS3NbaMwKN4f2w12u23HoovjkYD2MvcL+88hzm6QSaDYQaAYcWy4AVJIsM6DwUaJseUjXhEDpdkhMaeLXD/CmJ9zgJF6vbB4Qhi3SQi8sbqPUbjmmt7gJ06FHHyKajmj4yhfAxe0OKpv+g0m3ADkzwUOrC4mj63oSyhrahiLLG8gWrGfvgodvi+hMtDw/ieJytUMsKwjAQ/JWy523IA5PUXwk9xD40GHLQVoSSf3fNQWoPHqTMMrvM7pAwzrnpNg84+ngfsIxvatEJLKAJOqMMIEjZN9T8qDw13hkNtP14Vm6Si18S1G/Q6QLpEUO6wlEdDNMZ14Jl5lswW6HJmOYYdyT6k+KM44b2fwUoxz+LMl7g3Nf2eRGch1MdhLRVSJWnTLTN7QuYRoyL
  message: 'Round 3: 4 of 20 tests have ended, and 0 nodes are good.'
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
  phase: Running
  progress:
    finished: 4
    round: 3
    tests: 20
  reason: Running
  software:
    imageDigest: sha256:0
    kernelVersion: "6.8.0-simulated"
  startedAt: "2026-12-29T06:10:08Z"
