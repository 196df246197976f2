platforms:
  azure-aks:
    description: >-
      AKS ND sizes with InfiniBand, through the SR-IOV or the shared device plugin. InfiniBand stays inside a node
      pool. Azure's own image has no pinned tag and no code for A100, so a general one is used. On ND v4 and v5 each
      worker writes a topology file, without which NCCL cannot pair GPUs with adapters.
    source: >-
      Azure/aks-rdma-infiniband, Azure/ai-infrastructure-on-azure and Azure/azurehpc-health-checks; Azure/azhpc-images
      for the PCI addresses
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
      resources: [rdma/ib, rdma/shared_ib, dra.net/rdma]
      shared: [rdma/shared_ib]
      remedy: Install NVIDIA's network operator with the SR-IOV or the shared RDMA device plugin.
    capabilities: [IPC_LOCK]
    tolerations: [{key: sku, operator: Equal, value: gpu, effect: NoSchedule}]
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
  Standard_ND96asr_v4: &ndv4
    <<: {platform: azure-aks, gpu: A100, gpus: 8, nics: 8, networkGbits: 1600}
    gpuMemoryGb: 40
    overrides:
      pciTopology:
        cpu: {arch: x86_64, vendor: AuthenticAMD, familyid: 23, modelid: 49}
        linkSpeed: 16 GT/s
        numaNodes:
          - {affinity: "00000000,00000000,00ffffff", switches: [[["0003", "0103"], ["0004", "0104"]]]}
          - {affinity: "00000000,0000ffff,ff000000", switches: [[["0001", "0101"], ["0002", "0102"]]]}
          - {affinity: "000000ff,ffff0000,00000000", switches: [[["000d", "0107"], ["000e", "0108"]]]}
          - {affinity: "ffffff00,00000000,00000000", switches: [[["000b", "0105"], ["000c", "0106"]]]}
  Standard_ND96amsr_A100_v4: {<<: *ndv4, gpuMemoryGb: 80}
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
      pciTopology:
        cpu: {arch: x86_64, vendor: GenuineIntel, familyid: 6, modelid: 143}
        linkSpeed: 32.0 GT/s PCIe
        numaNodes:
          - affinity: "00000000,0000ffff,ffffffff"
            switches: [[["0001", "0101"]], [["0002", "0102"]], [["0003", "0103"]], [["0008", "0104"]]]
          - affinity: "ffffffff,ffff0000,00000000"
            switches: [[["0009", "0105"]], [["000a", "0106"]], [["000b", "0107"]], [["000c", "0108"]]]
  Standard_ND96isr_H200_v5: {platform: azure-aks, gpu: H200, gpus: 8, nics: 8, networkGbits: 3200, overrides: *ndv5}
  Standard_ND96isr_MI300X_v5: {platform: azure-aks-amd, gpu: MI300X, gpus: 8, nics: 8, networkGbits: 3200}
  Standard_ND128isr_NDR_GB200_v6: {platform: azure-aks, gpu: GB200, gpus: 4, nics: 4, networkGbits: 1600}
  Standard_ND128isr_GB300_v6: {platform: azure-aks, gpu: GB300, gpus: 4, nics: 4, networkGbits: 3200}
