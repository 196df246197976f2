# As release 0.2.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclSchedule
metadata:
  name: nightly
spec:
  historyLimit: 5
  maxDropPercent: 8
  scanTemplate: {}
  schedule: "0 3 29 2 *"
  suspend: false
  timeZone: UTC
status:
  badNodes:
  - name: n1
    parts:
    - mlx5_3
    reason: LowBandwidth
  baselines:
  - figure: gd-8xh100ib-i128 in a
    samples:
    - 375
    series: "41b98c52"
  - figure: gd-8xh100ib-i128 in a latency
    samples:
    - 33330
    series: "41b98c52"
  conditions:
  - lastTransitionTime: "2026-12-29T06:10:34Z"
    message: The next run is at 2028-02-29 03:00 UTC.
    observedGeneration: 1
    reason: Scheduled
    status: 'True'
    type: Ready
  - lastTransitionTime: "2026-12-29T06:10:34Z"
    message: The next run is at 2028-02-29 03:00 UTC.
    observedGeneration: 1
    reason: Scheduled
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2026-12-29T06:10:34Z"
    message: No measurement is clearly below the earlier ones.
    observedGeneration: 1
    reason: NoRegression
    status: 'False'
    type: Regressed
  history:
  - badNodes: 1
    busbwGBps:
      gd-8xh100ib-i128 in a: 375
    finishedAt: "2026-12-29T06:10:59Z"
    latencyUs:
      gd-8xh100ib-i128 in a: 30
    name: nightly-f80b7-m6ecf763
    nodes: "6 nodes"
    phase: Failed
    reason: BadNodes
    series: "41b98c52"
    software:
      imageDigest: sha256:0
      kernelVersion: "6.8.0-simulated"
  lastNormal:
    badNodes: 1
    busbwGBps:
      gd-8xh100ib-i128 in a: 375
    finishedAt: "2026-12-29T06:10:59Z"
    latencyUs:
      gd-8xh100ib-i128 in a: 30
    name: nightly-f80b7-m6ecf763
    nodes: "6 nodes"
    phase: Failed
    reason: BadNodes
    series: "41b98c52"
    software:
      imageDigest: sha256:0
      kernelVersion: "6.8.0-simulated"
  lastPhase: Failed
  lastTrigger: "0"
  message: The next run is at 2028-02-29 03:00 UTC.
  nextScheduleTime: "2028-02-29T03:00:00Z"
  observedGeneration: 1
  reason: Scheduled
