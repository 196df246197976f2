# Names its machine, so it also works on a pool that is scaled to zero, and with `ncclbench render`.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata: {name: p5}
spec:
  nodes: 2
  machine: p5.48xlarge
  collectives: [all_reduce, all_gather, alltoall]
