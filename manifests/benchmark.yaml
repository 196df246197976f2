apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata: {name: first}
spec:
  nodes: 2
