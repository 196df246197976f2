images:
  public.ecr.aws/hpc-cloud/nccl-tests:cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3:
    source: awslabs/awsome-distributed-training (micro-benchmarks/nccl-tests)
    gpus: ["8.0", "8.6", "8.9", "9.0", "10.0", "10.3"]
    minDriver: 580
    testsVersion: 2.18.3
  ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c:
    source: coreweave/nccl-tests (Dockerfile). Its own tests turn HPC-X's plugin off unless they use SHARP
    gpus: ["8.0", "8.9", "9.0", "10.0", "12.0"]
    hasPtx: true
    minDriver: 525
    testsVersion: 2.18.3
    env: {NCCL_NET_PLUGIN: none}
  iad.ocir.io/idxzjcdglx2s/nccl-tests:cuda-13.3.0-ubuntu-24.04-nccl-2.30.4-071626.0:
    source: &oci oracle-quickstart/oci-hpc-oke (docker, manifests)
    gpus: ["8.0", "9.0", "10.0", "12.0"]
    hasPtx: true
    minDriver: 580
    testsVersion: 2.19.6
  iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-011826.1:
    source: *oci
    gpus: [gfx942]
    otherwise: iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-012126.1
    # rccl-tests has no version of its own, and had alltoallv long before nccl-tests.
  iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-012126.1: {source: *oci, gpus: [gfx950]}
  iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.2.0-ubuntu22.04-rccl-2.27.7-anp-1.4.0-022526.2: {source: *oci, gpus: [gfx950]}
  docker.io/rocm/roce-workload:ubuntu24_rocm-7.0.2_rccl-7.0.2_anp-v1.2.0_ainic-1.117.5-a-56:
    source: ROCm/network-operator (docker/roce-workload)
    gpus: [gfx90a, gfx942, gfx950]
  # No Dockerfile of the others is public. Their nccl-tests is the newest that there was when the tag appeared.
  us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/nccl-plugin-gpudirecttcpx-dev:v3.1.9:
    source: &gke the tag's date in GoogleCloudPlatform/container-engine-accelerators
    testsVersion: 2.13.9
  us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpx/nccl-plugin-gpudirecttcpx-dev:v3.1.12: {source: *gke}
  us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/nccl-plugin-gpudirecttcpx-dev:v1.0.15: &before-alltoallv
    source: *gke
    testsVersion: 2.18.3
  us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/nccl-plugin-gpudirecttcpx-dev:v1.0.17:
    source: NVIDIA/cluster-readiness-engine, which says that this release is built for CUDA 13
    minDriver: 580
  us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-plugin-gib-diagnostic:v1.1.1: *before-alltoallv
  us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-plugin-gib-diagnostic-arm64:v1.1.0: *before-alltoallv
  us-docker.pkg.dev/gce-ai-infra/gpudirect-gib/nccl-gib-a4x-max-arm64:v1.1.1: *before-alltoallv
  cr.eu-north1.nebius.cloud/nebius-benchmarks/nccl-tests:2.26.5-ubu22.04-cu12.8:
    source: the tag
    cpus: [amd64]
    minDriver: 525
    testsVersion: 2.18.3
