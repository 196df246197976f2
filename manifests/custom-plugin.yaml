# Is a custom aws-ofi-nccl faster than the stock one? The image must hold both.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata: {name: custom-plugin}
spec:
  machine: p5.48xlarge
  image: registry.example.com/nccl-tests:custom-ofi
  collectives: [all_reduce, all_gather]
  sweep:
    variants:
      - {name: custom, libraryPath: [/opt/aws-ofi-nccl/build/lib]}
