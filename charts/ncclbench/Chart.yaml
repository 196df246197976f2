apiVersion: v2
name: ncclbench
description: Runs NCCL benchmarks and says whether the result is good, and if not, why and on which node
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
keywords: [nccl, gpu, benchmark, mpi]
