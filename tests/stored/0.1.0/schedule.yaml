# As release 0.1.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclSchedule
metadata:
  name: schedule
  namespace: default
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
      placement:
        nodeNames:
        - n0
        - n1
      sizes:
        factor: 2
        max: "8G"
        min: "8G"
      startTimeout: "30m"
  historyLimit: 5
  maxDropPercent: 8
  schedule: "0 0 29 2 *"
  suspend: false
  timeZone: UTC
status:
  baselines:
  - anchor: 484.6
    figure: all_reduce
    regression: In schedule-78ebe-mfb8a0d2, all_reduce is 399.7 GB/s, 17.5% below the 484.6 of earlier runs. The image, versions and nodes are the same.
    samples:
    - 484.6
    series: b861fc65
  conditions:
  - lastTransitionTime: "2026-12-25T21:10:43Z"
    message: The next run is at 2028-02-29 00:00 UTC.
    observedGeneration: 1
    reason: Scheduled
    status: 'True'
    type: Ready
  - lastTransitionTime: "2026-12-25T21:10:43Z"
    message: The next run is at 2028-02-29 00:00 UTC.
    observedGeneration: 1
    reason: Scheduled
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: In schedule-78ebe-mfb8a0d2, all_reduce is 399.7 GB/s, 17.5% below the 484.6 of earlier runs. The image, versions and nodes are the same.
    observedGeneration: 1
    reason: BandwidthDropped
    status: 'True'
    type: Regressed
  history:
  - busbwGBps:
      all_reduce: 484.6
    finishedAt: "2026-12-25T21:10:43Z"
    name: schedule-78ebe-m227445a
    nodes: n0, n1
    percentOfExpected: 101
    phase: Passed
    reason: Completed
    series: b861fc65
    software:
      imageDigest: sha256:0
      kernelVersion: "6.8.0-simulated"
  - busbwGBps:
      all_reduce: 399.7
    dropPercent: 17.5
    finishedAt: "2026-12-25T21:10:44Z"
    name: schedule-78ebe-mfb8a0d2
    nodes: n0, n1
    percentOfExpected: 83
    phase: Passed
    reason: Completed
    series: b861fc65
    software:
      imageDigest: sha256:0
      kernelVersion: "6.8.0-simulated"
  lastNormal:
    busbwGBps:
      all_reduce: 484.6
    finishedAt: "2026-12-25T21:10:43Z"
    name: schedule-78ebe-m227445a
    nodes: n0, n1
    percentOfExpected: 101
    phase: Passed
    reason: Completed
    series: b861fc65
    software:
      imageDigest: sha256:0
      kernelVersion: "6.8.0-simulated"
  lastPhase: Passed
  lastSuccessfulTime: "2026-12-25T21:10:44Z"
  lastTrigger: "1"
  message: The next run is at 2028-02-29 00:00 UTC.
  nextScheduleTime: "2028-02-29T00:00:00Z"
  observedGeneration: 1
  reason: Scheduled
  regression: In schedule-78ebe-mfb8a0d2, all_reduce is 399.7 GB/s, 17.5% below the 484.6 of earlier runs. The image, versions and nodes are the same.
