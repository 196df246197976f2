platforms:
  infiniband:
    description: >-
      Any cluster whose nodes advertise RDMA adapters. A worker asks for one of a shared device, or for all of the
      SR-IOV or host devices; set multusNetwork where those need an attachment. IPC_LOCK lets it pin memory.
    source: Mellanox/network-operator (example); the image is from coreweave/nccl-tests
    vendor: nvidia
    fabric: rdma
    detect: &adapters
      resources: &resources [rdma/rdma_shared_device_a, rdma/*, "*/hostdev*", "*/*rdma*", "*/mlnx*", "*/*roce*"]
      labels: [feature.node.kubernetes.io/pci-15b3.present=true]
    priority: 10
    <<: &hpcx
      image: ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c
      mpirun: /opt/hpcx/ompi/bin/mpirun
      testsPath: /opt/nccl-tests/build
      mca: &mca {pml: ob1, btl: "tcp,self", btl_tcp_if_include: eth0, coll: ^hcoll}
    env: {NCCL_SOCKET_IFNAME: eth0}
    nics: &nics
      resources: *resources
      shared: [rdma/*]
      remedy: Install an RDMA device plugin, as NVIDIA's network operator does.
    capabilities: [IPC_LOCK]
    topologyKey: ""
    topologyKeys: [topology.kubernetes.io/zone]
  roce:
    extends: infiniband
    description: >-
      infiniband for RoCE, which nodes' labels cannot tell from it. The pod needs a routable interface, so set
      multusNetwork or hostNetwork. NCCL picks the GID itself from 2.21; NCCL_IB_TC depends on the site.
    fabric: roce
  amd-rdma:
    description: AMD GPUs with rccl-tests, on nodes that advertise RDMA adapters.
    source: ROCm/rccl and ROCm/network-operator; the image is from oracle-quickstart/oci-hpc-oke
    vendor: amd
    fabric: rdma
    detect: *adapters
    priority: 10
    image: iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-011826.1
    testsPath: /workspace/rccl-tests/build
    architecture: amd64
    mca: *mca
    env: {NCCL_SOCKET_IFNAME: eth0, LD_LIBRARY_PATH: "$LD_LIBRARY_PATH:/opt/rocm/lib"}
    nics: *nics
    capabilities: [IPC_LOCK]
    topologyKey: ""
    topologyKeys: [topology.kubernetes.io/zone]
  amd-pollara:
    extends: amd-rdma
    description: amd-rdma with AMD's own adapters, which need its network plugin and its image.
    source: ROCm/network-operator (docs)
    fabric: roce
    detect: {resources: &pollara [amd.com/nic, amd.com/vnic]}
    priority: 20
    image: docker.io/rocm/roce-workload:ubuntu24_rocm-7.0.2_rccl-7.0.2_anp-v1.2.0_ainic-1.117.5-a-56
    mpirun: /root/ompi/install/bin/mpirun
    testsPath: /root/rccl-tests/build
    env:
      {NCCL_NET_PLUGIN: librccl-anp.so, NCCL_IB_GID_INDEX: 1, NCCL_IB_USE_INLINE: 1, IONIC_LOCKFREE: all,
       NCCL_DMABUF_ENABLE: 0, NCCL_GDR_FLUSH_DISABLE: 1, RCCL_GDR_FLUSH_GPU_MEM_NO_RELAXED_ORDERING: 0,
       NCCL_NET_OPTIONAL_RECV_COMPLETION: 0}
    nics: {resources: *pollara, remedy: Install AMD's network operator.}
    multusNetwork: amd-host-device-nad
  amd-pollara-vf:
    extends: amd-pollara
    description: amd-pollara with virtual functions, which have a network of their own.
    detect: {resources: [amd.com/vnic], yieldsToParent: true}
    priority: 21
    nics: {resources: [amd.com/vnic]}
    multusNetwork: vf-amd-host-device-nad
  coreweave:
    description: CoreWeave with InfiniBand. One rdma/ib gives a pod every adapter, and it needs no privileges.
    source: coreweave/nccl-tests (mpi-operator); the rates are those usual for each machine, and not CoreWeave's own figures
    vendor: nvidia
    fabric: infiniband
    detect: {labels: ["node.coreweave.cloud/type=*ib-*", "*.coreweave.cloud/fabric=?*"]}
    priority: 60
    hostsHaveImex: true
    machineLabel: node.coreweave.cloud/type
    <<: *hpcx
    env: {NCCL_SOCKET_IFNAME: eth0, NCCL_IB_HCA: ibp, NCCL_COLLNET_ENABLE: 0, NCCL_NET_PLUGIN: none}
    nics: {resources: [rdma/ib], shared: [rdma/ib], remedy: Ask CoreWeave why the nodes have no InfiniBand.}
    topologyKeys: [backend.coreweave.cloud/fabric, backend.coreweave.cloud/superpod, backend.coreweave.cloud/leafgroup]
  nebius:
    description: >-
      Nebius nodes in a GPU cluster. No resource stands for the adapters, so the workers are privileged to reach them.
      InfiniBand joins only the nodes of one GPU cluster.
    source: nebius/nebius-solutions-library (modules/nccl-test) and nebius/soperator; the rates are inferred
    vendor: nvidia
    fabric: infiniband
    detect: {labels: ["topology.nebius.com/gpu-cluster-id=?*", "nebius.com/resource-preset=8gpu-*"]}
    priority: 60
    image: cr.eu-north1.nebius.cloud/nebius-benchmarks/nccl-tests:2.26.5-ubu22.04-cu12.8
    testsPath: /opt/nccl_tests/build
    architecture: amd64
    mca: *mca
    env: {NCCL_SOCKET_IFNAME: eth0, NCCL_IB_HCA: mlx5, NCCL_COLLNET_ENABLE: 0}
    privileged: true
    topologyKey: topology.nebius.com/gpu-cluster-id
    topologyKeys: [topology.nebius.com/tier-2, topology.nebius.com/tier-1]

machines:
  gd-8xa100-i128: {platform: coreweave, gpu: A100, gpus: 8, nics: 4}
  gd-8xh100ib-i128: {platform: coreweave, gpu: H100, gpus: 8, nics: 8, networkGbits: 3200}
  gd-8xh200ib-i128: {platform: coreweave, gpu: H200, gpus: 8, nics: 8, networkGbits: 3200}
  b200-8x: {platform: coreweave, gpu: B200, gpus: 8, nics: 8, networkGbits: 3200}
  b300-8x: {platform: coreweave, gpu: B300, gpus: 8, nics: 8, networkGbits: 6400}
  gb200-4x: {platform: coreweave, gpu: GB200, gpus: 4, nics: 4, networkGbits: 1600, overrides: &c2c {env: {NCCL_NET_GDR_C2C: 1}}}
  gb300-4x: {platform: coreweave, gpu: GB300, gpus: 4, nics: 4, networkGbits: 3200, overrides: *c2c}
  gb300-4x-e:
    platform: coreweave
    gpu: GB300
    gpus: 4
    networkGbits: 3200
    overrides:
      fabric: roce
      env:
        {NCCL_NET_GDR_C2C: 1, NCCL_IB_TC: 96, NCCL_IB_ADDR_FAMILY: AF_INET6, NCCL_IB_ADDR_RANGE: "fd02::/16",
         NCCL_IB_ADAPTIVE_ROUTING: 1}
      annotations:
        k8s.v1.cni.cncf.io/networks: >-
          cw-multus/ibs0p0-macvlan, cw-multus/ibs0p1-macvlan, cw-multus/ibs0p2-macvlan, cw-multus/ibs0p3-macvlan,
          cw-multus/ibs1p0-macvlan, cw-multus/ibs1p1-macvlan, cw-multus/ibs1p2-macvlan, cw-multus/ibs1p3-macvlan,
          cw-multus/ibs2p0-macvlan, cw-multus/ibs2p1-macvlan, cw-multus/ibs2p2-macvlan, cw-multus/ibs2p3-macvlan,
          cw-multus/ibs3p0-macvlan, cw-multus/ibs3p1-macvlan, cw-multus/ibs3p2-macvlan, cw-multus/ibs3p3-macvlan
  gpu-h100-sxm:
    {platform: nebius, gpu: H100, gpus: 8, nics: 8, networkGbits: 3200,
     nodeSelector: {nebius.com/gpu-name: H100, nebius.com/resource-preset: 8gpu-128vcpu-1600gb}}
  gpu-h200-sxm:
    {platform: nebius, gpu: H200, gpus: 8, nics: 8, networkGbits: 3200,
     nodeSelector: {nebius.com/gpu-name: H200, nebius.com/resource-preset: 8gpu-128vcpu-1600gb}}
  gpu-b200-sxm: &b200
    {platform: nebius, gpu: B200, gpus: 8, nics: 8, networkGbits: 3200,
     nodeSelector: {nebius.com/gpu-name: B200, nebius.com/resource-preset: 8gpu-160vcpu-1792gb}}
  # Its nodes have the same labels, so they are detected as the one above.
  gpu-b200-sxm-a: *b200
  gpu-b300-sxm:
    {platform: nebius, gpu: B300, gpus: 8, nics: 8, networkGbits: 6400,
     nodeSelector: {nebius.com/gpu-name: B300, nebius.com/resource-preset: 8gpu-192vcpu-2768gb}}
