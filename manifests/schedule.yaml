apiVersion: ncclbench.dev/v1alpha1
kind: NcclSchedule
metadata: {name: nightly}
spec:
  schedule: "0 3 * * *"
  benchmarkTemplate:
    spec: {nodes: 2}
