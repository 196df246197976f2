# As release 0.2.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclGuard
metadata:
  name: fleet
spec:
  retestAfter: "72h"
  startupTaint:
    key: startup-taint.cluster-autoscaler.kubernetes.io/nccl
    onDeadline: Hold
status:
  badNodes:
  - name: n1
    parts:
    - mlx5_3
    reason: LowBandwidth
  conditions:
  - lastTransitionTime: "2026-12-29T06:11:00Z"
    message: "5 of 7 nodes are proven, 1 bad and 1 due."
    observedGeneration: 1
    reason: Guarding
    status: 'True'
    type: Ready
  - lastTransitionTime: "2026-12-29T06:11:00Z"
    message: "5 of 7 nodes are proven, 1 bad and 1 due."
    observedGeneration: 1
    reason: Guarding
    status: 'False'
    type: Stalled
  counts:
    bad: 1
    due: 1
    gated: 1
    proven: 5
    total: 7
  coveragePercent: 71
  gate:
  - name: new
    since: "2026-12-29T06:11:00Z"
  message: "5 of 7 nodes are proven, 1 bad and 1 due."
  observedGeneration: 1
  reason: Guarding
