platforms:
  azure-aks:
    description: >-
      AKS ND sizes with InfiniBand, through the SR-IOV or the shared device plugin. InfiniBand stays inside a node
      pool. Azure's own image has no pinned tag and no code for A100, so a general one is used. Azure advises a
      topology file for each size: add it as a volume, with NCCL_TOPO_FILE.
    source: Azure/aks-rdma-infiniband, Azure/ai-infrastructure-on-azure and Azure/azurehpc-health-checks
    vendor: nvidia
    fabric: infiniband
    detect: &nd {labels: ["node.kubernetes.io/instance-type=Standard_ND*r_*"]}
    priority: 60
    image: ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c
    mpirun: /opt/hpcx/ompi/bin/mpirun
    testsPath: /opt/nccl-tests/build
    mca: {pml: ob1, btl: "tcp,self", btl_tcp_if_include: eth0, coll: ^hcoll}
    env:
      {NCCL_SOCKET_IFNAME: eth0, NCCL_NET_GDR_LEVEL: SYS, NCCL_IB_PCI_RELAXED_ORDERING: 1, CUDA_DEVICE_ORDER: PCI_BUS_ID}
    nics:
      resources: [rdma/ib, rdma/shared_ib]
      shared: [rdma/shared_ib]
      remedy: Install NVIDIA's network operator with the SR-IOV or the shared RDMA device plugin.
    capabilities: [IPC_LOCK]
    topologyKey: kubernetes.azure.com/agentpool
  azure-aks-amd:
    extends: azure-aks
    description: azure-aks with AMD GPUs and rccl-tests. Azure's own image has no pinned tag, so a general one is used.
    vendor: amd
    detect: *nd
    priority: 60
    image: iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-011826.1
    mpirun: mpirun
    testsPath: /workspace/rccl-tests/build
    env: {CUDA_DEVICE_ORDER: null, RCCL_MSCCL_ENABLE: 0, LD_LIBRARY_PATH: "$LD_LIBRARY_PATH:/opt/rocm/lib"}

machines:
  Standard_ND96asr_v4: {platform: azure-aks, gpu: A100, gpus: 8, nics: 8, networkGbits: 1600}
  Standard_ND96amsr_A100_v4: {platform: azure-aks, gpu: A100, gpus: 8, nics: 8, networkGbits: 1600}
  Standard_ND96isr_H100_v5:
    platform: azure-aks
    gpu: H100
    gpus: 8
    nics: 8
    networkGbits: 3200
    overrides: &ndv5
      env:
        {NCCL_IB_QPS_PER_CONNECTION: 4, NCCL_IGNORE_CPU_AFFINITY: 1, NCCL_P2P_NET_CHUNKSIZE: 524288,
         NCCL_PXN_DISABLE: 1, NCCL_MIN_NCHANNELS: 32}
  Standard_ND96isr_H200_v5: {platform: azure-aks, gpu: H200, gpus: 8, nics: 8, networkGbits: 3200, overrides: *ndv5}
  Standard_ND96isr_MI300X_v5: {platform: azure-aks-amd, gpu: MI300X, gpus: 8, nics: 8, networkGbits: 3200}
  Standard_ND128isr_NDR_GB200_v6: {platform: azure-aks, gpu: GB200, gpus: 4, nics: 4, networkGbits: 1600}
  Standard_ND128isr_GB300_v6: {platform: azure-aks, gpu: GB300, gpus: 4, nics: 4, networkGbits: 3200}
