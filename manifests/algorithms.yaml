# Which algorithm and protocol is fastest at which size?
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata: {name: algorithms}
spec:
  machine: p5.48xlarge
  iterations: 20
  sweep: {preset: algorithms}
