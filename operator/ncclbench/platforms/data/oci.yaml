platforms:
  oci-oke:
    description: >-
      OKE bare-metal shapes on a cluster network. As in Oracle's samples, the workers use the host's network and its
      /dev/infiniband, and are privileged. Each shape names the adapters that belong to the GPU fabric.
    source: oracle-quickstart/oci-hpc-oke (manifests); the rates are inferred
    vendor: nvidia
    fabric: roce
    detect: &shapes {labels: ["node.kubernetes.io/instance-type=BM.GPU*"], gpus: 8}
    priority: 60
    image: iad.ocir.io/idxzjcdglx2s/nccl-tests:cuda-13.3.0-ubuntu-24.04-nccl-2.30.4-071626.0
    testsPath: /workspace/nccl-tests/build
    bindTo: numa
    mca: {pml: ob1, btl: "tcp,self", btl_tcp_if_include: eth0, coll: ^hcoll}
    env:
      {NCCL_IB_GID_INDEX: 3, NCCL_IB_TC: 41, NCCL_IB_SL: 0, NCCL_IB_TIMEOUT: 22, NCCL_IB_SPLIT_DATA_ON_QPS: 0}
    sharedMemory: 32Gi
    hostNetwork: true
    privileged: true
    capabilities: [IPC_LOCK]
    volumes: [{name: infiniband, hostPath: {path: /dev/infiniband}}]
    volumeMounts: [{name: infiniband, mountPath: /dev/infiniband}]
    topologyKeys:
      - oci.oraclecloud.com/rdma.hpc_island_id
      - oci.oraclecloud.com/rdma.network_block_id
      - oci.oraclecloud.com/rdma.local_block_id
  oci-oke-vf:
    extends: oci-oke
    description: oci-oke with virtual functions in place of the host's network, where the nodes advertise them.
    detect: {resources: [nvidia.com/rdma-vf]}
    priority: 65
    hostNetwork: false
    nics: {resources: [nvidia.com/rdma-vf], remedy: Install the SR-IOV device plugin.}
    multusNetwork: rdma-vf
    env: {NCCL_IB_HCA: mlx5}
  oci-oke-amd:
    extends: oci-oke
    description: oci-oke with AMD GPUs and rccl-tests.
    vendor: amd
    detect: *shapes
    priority: 60
    image: iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-011826.1
    testsPath: /workspace/rccl-tests/build
    env:
      {NCCL_CUMEM_ENABLE: 0, NCCL_PXN_DISABLE: 0, NCCL_NET_PLUGIN: none, LD_LIBRARY_PATH: "$LD_LIBRARY_PATH:/opt/rocm/lib"}
    sharedMemory: 128Gi
    capabilities: [IPC_LOCK, SYS_PTRACE]

machines:
  BM.GPU4.8:
    <<: &a100 {platform: oci-oke, gpu: A100, gpus: 8, nics: 16, networkGbits: 1600}
    gpuMemoryGb: 40
    overrides:
      env:
        NCCL_IB_QPS_PER_CONNECTION: 4
        NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_6,mlx5_7,mlx5_8,mlx5_9,mlx5_10,mlx5_11,mlx5_12,mlx5_13,mlx5_14,mlx5_15,mlx5_16,mlx5_17"
  BM.GPU.A100-v2.8: &a100-v2
    <<: *a100
    overrides:
      env:
        NCCL_IB_QPS_PER_CONNECTION: 4
        NCCL_IB_HCA: "=mlx5_1,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7,mlx5_8,mlx5_9,mlx5_10,mlx5_11,mlx5_12,mlx5_14,mlx5_15,mlx5_16,mlx5_17"
  BM.GPU.B4.8: {<<: *a100-v2, gpuMemoryGb: 40}
  BM.GPU.H100.8:
    <<: {platform: oci-oke, gpu: H100, gpus: 8, nics: 16, networkGbits: 3200}
    overrides:
      env:
        <<: &hopper {NCCL_CUMEM_ENABLE: 0, NCCL_SOCKET_IFNAME: eth0, NCCL_IGNORE_CPU_AFFINITY: 1}
        NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7,mlx5_8,mlx5_9,mlx5_10,mlx5_12,mlx5_13,mlx5_14,mlx5_15,mlx5_16,mlx5_17"
  BM.GPU.H200.8: &h200
    <<: {platform: oci-oke, gpu: H200, gpus: 8, nics: 8, networkGbits: 3200}
    overrides:
      env: {<<: *hopper, NCCL_IB_HCA: "=mlx5_0,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_9,mlx5_10,mlx5_11"}
  BM.GPU.B200.8: {<<: *h200, gpu: B200}
  BM.GPU.B300.8:
    <<: {platform: oci-oke, gpu: B300, gpus: 8, nics: 16, networkGbits: 6400}
    overrides:
      env:
        <<: *hopper
        NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_7,mlx5_8,mlx5_9,mlx5_10,mlx5_11,mlx5_12,mlx5_13,mlx5_14,mlx5_16,mlx5_17,mlx5_18,mlx5_19,mlx5_20,mlx5_21"
  BM.GPU.GB200.4: &gb200
    <<: {platform: oci-oke, gpu: GB200, gpus: 4, nics: 4, networkGbits: 1600}
    overrides:
      fabric: infiniband
      bindTo: none
      env:
        <<: {NCCL_IB_GID_INDEX: null, NCCL_IB_TC: null, NCCL_IB_SL: null, NCCL_IB_TIMEOUT: null}
        NCCL_IB_SPLIT_DATA_ON_QPS: null
        NCCL_NET_PLUGIN: sys
        NCCL_SOCKET_IFNAME: eth0
        NCCL_IB_HCA: "mlx5_0,mlx5_1,mlx5_3,mlx5_4"
  BM.GPU.GB200-v2.4: *gb200
  BM.GPU.GB200-v3.4:
    <<: {platform: oci-oke, gpu: GB200, gpus: 4, nics: 8}
    overrides:
      bindTo: none
      env: &grace
        NCCL_NET_GDR_C2C: 1
        NCCL_NET_PLUGIN: none
        NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_5,mlx5_6,mlx5_7,mlx5_8"
  BM.GPU.GB300.4:
    <<: {platform: oci-oke, gpu: GB300, gpus: 4, nics: 8, networkGbits: 3200}
    overrides:
      env: {<<: *grace, NCCL_BUFFSIZE: 16777216, NCCL_IB_QPS_PER_CONNECTION: 4, NCCL_DMABUF_ENABLE: 1}
  BM.GPU.MI300X.8:
    <<: {platform: oci-oke-amd, gpu: MI300X, gpus: 8, nics: 8, networkGbits: 3200}
    overrides:
      # Oracle's sample names no Ethernet interface for this shape, and lets MPI use an adapter.
      mca: {pml: ucx, btl: null, btl_tcp_if_include: null}
      env: {UCX_NET_DEVICES: "mlx5_0:1", NCCL_IB_HCA: "=mlx5_0,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_7,mlx5_8,mlx5_9"}
  BM.GPU.MI355X-v1.8:
    <<: &mi355x {platform: oci-oke-amd, gpu: MI355X, gpus: 8, nics: 8, networkGbits: 3200}
    overrides:
      image: iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-012126.1
      env:
        <<: {NCCL_SOCKET_IFNAME: eth0, NCCL_MIN_NCHANNELS: 32, NCCL_IGNORE_CPU_AFFINITY: 1}
        NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_4,mlx5_5,mlx5_6,mlx5_7"
  BM.GPU.MI355X.8:
    <<: *mi355x
    overrides:
      image: iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.2.0-ubuntu22.04-rccl-2.27.7-anp-1.4.0-022526.2
      mca: {btl_tcp_if_include: ens9np0}
      env:
        NCCL_IB_HCA: "=ionic_0,ionic_2,ionic_3,ionic_4,ionic_5,ionic_7,ionic_8,ionic_9"
        NCCL_SOCKET_IFNAME: ens9np0
        NCCL_NET_PLUGIN: librccl-anp.so
        LD_PRELOAD: /workspace/rccl/install/lib/librccl.so
        <<:
          {NCCL_IB_GID_INDEX: null, NCCL_IB_FIFO_TC: 185, NCCL_IB_QPS_PER_CONNECTION: 2, NCCL_IB_USE_INLINE: 1,
           IONIC_LOCKFREE: all, NCCL_DMABUF_ENABLE: 0, NCCL_GDR_FLUSH_DISABLE: 1,
           RCCL_GDR_FLUSH_GPU_MEM_NO_RELAXED_ORDERING: 0, NCCL_NET_OPTIONAL_RECV_COMPLETION: 1,
           NCCL_BUFFSIZE: 16777216, NCCL_MAX_P2P_NCHANNELS: 32, NCCL_IGNORE_CPU_AFFINITY: 1,
           HSA_NO_SCRATCH_RECLAIM: 1, RCCL_LL128_FORCE_ENABLE: 1, RCCL_IB_ABORT_ON_ERROR: 1}
  # Oracle's samples give no rate for it.
  BM.GPU.RTXPRO.8:
    <<: {platform: oci-oke, gpu: RTX PRO 6000, gpus: 8, nics: 8}
    overrides:
      env:
        <<: *hopper
        NCCL_NET_PLUGIN: none
        NCCL_MIN_NCHANNELS: 8
        NCCL_IB_HCA: "=mlx5_0,mlx5_1,mlx5_2,mlx5_3,mlx5_6,mlx5_7,mlx5_8,mlx5_9"
