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
  conditions:
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: 'Round 1: 1 of 3 tests have ended, and 2 nodes passed.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Finished
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: 'Round 1: 1 of 3 tests have ended, and 2 nodes passed.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Succeeded
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: 'Round 1: 1 of 3 tests have ended, and 2 nodes passed.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Failed
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: 'Round 1: 1 of 3 tests have ended, and 2 nodes passed.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Ready
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: 'Round 1: 1 of 3 tests have ended, and 2 nodes passed.'
    observedGeneration: 1
    reason: Running
    status: 'True'
    type: Reconciling
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: 'Round 1: 1 of 3 tests have ended, and 2 nodes passed.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2027-01-01T02:13:10Z"
    message: There is no whole measurement to judge.
    observedGeneration: 1
    reason: NotJudged
    status: 'False'
    type: BandwidthJudged
  counts:
    bad: 0
    good: 2
    inconclusive: 0
    total: 6
    untested: 4
  ledger: eJzNU8lu4zAM/ZVCZyXwlqW5zbWYwwA9BoEhR3SiqUwZWpK2gf+9lO20CYoEPRY2RIqL+PREntgBrFMG2SrnrIGmoi1bnRiKBthqzXZtmKSM9zIbZT7KYpSzUc7ZhhRrQttnysnydZ8miaomKs2WDwof3g3CRMTw3+Uk3NI0QmEETqFXPzk11L40wd9wS/BC6RtO5cpWWI9gKaAW2gG/u1JKo5BynAN6inXKP794mgT0yr/FYqlcLuT2MT5HVj9Wo1ossrN1OUuTUZW1yM8BRT1YB3ABG2FfQNKJ3gbgtxaKNlKWHpyPsBL++ZEnuCB0WQVXHcmXL4ppwe+u8ZbB+XJrsFa2+TE1BJjIEVjCgYj4cRqCiPRj0JrfWjYdZ94qyogDQG2M8kz/5mI21nR1MqwzntNa8NmGvM4L38/Lv/hskvUW63ut1QKRNAqzIJy5bDKyXZP2hYazozjABQLj9wMAms6DVvhCMztbTOfdVZImILh9K0OMzJNpcuV14Ifp/Kp/FBYV7tw3esj331TfzV0kwzmxi+15op3Q+inIXWyhvlsYvLawjZcnHu9M3SqfL6dJ15d5Vu99t1PRvXB/jfN/nmLx4RkvQMaCRKM877oPWOR5MQ==
  message: 'Round 1: 1 of 3 tests have ended, and 2 nodes passed.'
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
  phase: Running
  progress:
    finished: 1
    round: 1
    tests: 3
  reason: Running
  software:
    imageDigest: sha256:0
  startedAt: "2027-01-01T02:13:10Z"
