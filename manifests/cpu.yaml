# Needs no GPU: a real MPI all-reduce over the pod network.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata: {name: cpu}
spec: {nodes: 2, platform: cpu}
