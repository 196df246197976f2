apiVersion: ncclbench.dev/v1alpha1
kind: NcclSchedule
metadata:
  name: nightly
spec:
  benchmarkTemplate:
    spec:
      cancel: false
      check: true
      collectives:
      - all_reduce
      cycles: 1
      datatype: float
      op: sum
      sizes:
        factor: 2
        max: "16G"
        min: "4G"
      startTimeout: "30m"
  historyLimit: 5
  maxDropPercent: 8
  schedule: "0 2 * * *"
  suspend: false
  timeZone: UTC
status:
  baselines:
  - figure: all_reduce
    samples:
    - 483.2
    series: "14a7617a"
  cluster: example
  conditions:
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: The next run is at 2027-01-02 02:00 UTC.
    observedGeneration: 1
    reason: Scheduled
    status: 'True'
    type: Ready
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: The next run is at 2027-01-02 02:00 UTC.
    observedGeneration: 1
    reason: Scheduled
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2027-01-01T02:13:09Z"
    message: No measurement is clearly below the earlier ones.
    observedGeneration: 1
    reason: NoRegression
    status: 'False'
    type: Regressed
  history:
  - busbwGBps:
      all_reduce: 483.2
    finishedAt: "2027-01-01T02:13:09Z"
    name: nightly-7c7cb-m7182dd4
    nodes: gpu-2, gpu-3
    percentOfExpected: 100
    phase: Passed
    reason: Completed
    series: "14a7617a"
    software:
      imageDigest: sha256:0
      kernelVersion: "6.8.0-simulated"
  lastNormal:
    busbwGBps:
      all_reduce: 483.2
    finishedAt: "2027-01-01T02:13:09Z"
    name: nightly-7c7cb-m7182dd4
    nodes: gpu-2, gpu-3
    percentOfExpected: 100
    phase: Passed
    reason: Completed
    series: "14a7617a"
    software:
      imageDigest: sha256:0
      kernelVersion: "6.8.0-simulated"
  lastPhase: Passed
  lastSuccessfulTime: "2027-01-01T02:13:09Z"
  lastTrigger: now
  message: The next run is at 2027-01-02 02:00 UTC.
  nextScheduleTime: "2027-01-02T02:00:00Z"
  observedGeneration: 1
  reason: Scheduled
