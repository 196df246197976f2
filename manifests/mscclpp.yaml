# MSCCL++ against NCCL on one node, with all_gather left to NCCL. The image must hold MSCCL++.
apiVersion: ncclbench.dev/v1alpha1
kind: NcclBenchmark
metadata: {name: mscclpp}
spec:
  nodes: 1
  machine: p5.48xlarge
  image: registry.example.com/nccl-tests:mscclpp
  sweep:
    variants:
      - name: mscclpp
        mscclpp:
          library: /opt/mscclpp/build/lib/libmscclpp_nccl.so
          fallback: {ncclLibrary: /opt/nccl/build/lib/libnccl.so.2, operations: [all_gather]}
