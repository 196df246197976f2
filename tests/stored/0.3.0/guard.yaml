apiVersion: ncclbench.dev/v1alpha1
kind: NcclGuard
metadata:
  name: fleet
spec: {}
status:
  badNodes:
  - name: gpu-4
    parts:
    - mlx5_3
    reason: LowBandwidth
  conditions:
  - lastTransitionTime: "2027-01-01T02:13:33Z"
    message: "5 of 6 nodes are proven, 1 bad and 0 due."
    observedGeneration: 1
    reason: Guarding
    status: 'True'
    type: Ready
  - lastTransitionTime: "2027-01-01T02:13:33Z"
    message: "5 of 6 nodes are proven, 1 bad and 0 due."
    observedGeneration: 1
    reason: Guarding
    status: 'False'
    type: Stalled
  counts:
    bad: 1
    due: 0
    gated: 0
    proven: 5
    total: 6
  coveragePercent: 83
  message: "5 of 6 nodes are proven, 1 bad and 0 due."
  observedGeneration: 1
  reason: Guarding
