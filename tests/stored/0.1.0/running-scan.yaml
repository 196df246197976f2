# As release 0.1.0 stored it, from simulated nodes. Never edit it.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclScan
metadata:
  name: running-scan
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
  conditions:
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: 'Round 1: 0 of 2 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Finished
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: 'Round 1: 0 of 2 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Succeeded
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: 'Round 1: 0 of 2 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Failed
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: 'Round 1: 0 of 2 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Ready
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: 'Round 1: 0 of 2 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'True'
    type: Reconciling
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: 'Round 1: 0 of 2 tests have ended, and 0 nodes are good.'
    observedGeneration: 1
    reason: Running
    status: 'False'
    type: Stalled
  - lastTransitionTime: "2026-12-25T21:10:45Z"
    message: There is no whole measurement to judge.
    observedGeneration: 1
    reason: NotJudged
    status: 'False'
    type: BandwidthJudged
  counts:
    bad: 0
    good: 0
    inconclusive: 0
    total: 4
    untested: 4
  ledger: eJyLjo5WyjNQ0lHKMwQRRiDCWClWJ1qpwFTPxKIiJ7EoPVUhM08hEShDphDINKA4FOHlAbnRhjqGIMoATBnpGIMElYpLEotKUlOAimAsmE4gnVeak6MDIoBKq2t1SopKU2MBjSo7fw==
  message: 'Round 1: 0 of 2 tests have ended, and 0 nodes are good.'
  observedGeneration: 1
  phase: Running
  progress:
    finished: 0
    round: 1
    tests: 2
  reason: Running
  startedAt: "2026-12-25T21:10:45Z"
