platforms:
  cpu:
    description: >-
      A real MPI collective on CPUs, which prints nccl-tests' table. It tests the plumbing and the pod network before
      any GPU is paid for. Its all_reduce is a ring, or a slower tree with NCCL_ALGO=Tree.
      Build its image from Dockerfile.probe.
    source: Dockerfile.probe
    fabric: tcp
    image: localhost/ncclbench-probe
    testsPath: /opt/ncclbench/bin
    # Ranks may share cores.
    mca: {pml: ob1, btl: "tcp,self", mpi_yield_when_idle: "1"}
    resources: {memory: 1Gi}
    topologyKey: ""
    maxSize: 16Mi
    iterations: 5
    warmupIterations: 1
  tcp:
    description: NVIDIA GPUs on plain Ethernet. NCCL is told to use sockets, with enough threads for 100 Gbit/s.
    source: NVIDIA/nccl (docs/userguide/source/env.rst); the image is from coreweave/nccl-tests
    vendor: nvidia
    fabric: tcp
    image: ghcr.io/coreweave/nccl-tests:12.9.1-devel-ubuntu22.04-nccl2.30.4-1-2eedd7c
    mpirun: /opt/hpcx/ompi/bin/mpirun
    testsPath: /opt/nccl-tests/build
    mca: {pml: ob1, btl: "tcp,self", coll: ^hcoll}
    env: &sockets {NCCL_NET: Socket, NCCL_SOCKET_IFNAME: eth0, NCCL_SOCKET_NTHREADS: 4, NCCL_NSOCKS_PERTHREAD: 4}
    topologyKey: ""
    topologyKeys: [topology.kubernetes.io/zone]
  amd-tcp:
    description: AMD GPUs on plain Ethernet, with rccl-tests.
    source: ROCm/rccl; the image is from oracle-quickstart/oci-hpc-oke
    vendor: amd
    fabric: tcp
    image: iad.ocir.io/idxzjcdglx2s/rccl-tests:rocm-7.1.1-ubuntu22.04-rccl-2.27.7-011826.1
    testsPath: /workspace/rccl-tests/build
    env: {<<: *sockets, LD_LIBRARY_PATH: "$LD_LIBRARY_PATH:/opt/rocm/lib"}
    topologyKey: ""
    topologyKeys: [topology.kubernetes.io/zone]
