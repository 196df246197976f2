# Why runs fail. The fields are described in causes.py; a cause that needs more than a signature has a rule in rules.py.
# The signatures are the wording of NVIDIA/nccl (2.2 to 2.30), NVIDIA/nccl-tests, aws/aws-ofi-nccl (1.4 to 1.21),
# ofiwg/libfabric, open-mpi/ompi (4.1 and 5.0), openpmix/prrte, OpenSSH, glibc and the CUDA runtime.

DnsFailure:
  tier: 10
  outcome: Error
  signatures: [Could not resolve hostname]
  message: A worker's name did not resolve
  remedy: Check the cluster's DNS and that no NetworkPolicy blocks it; by hand, start mpirun once the workers are ready.
SshRefused:
  tier: 10
  outcome: Error
  signatures:
    - "ssh: connect to host …: Connection refused"
    - "_exchange_identification: "
    - "sshd: No such file or directory"
    - "sshd: not found"
    - "sshd: command not found"
  message: No sshd answered on a worker
  remedy: Set spec.image to an image with the OpenSSH server, and check that nothing else holds its port.
SshAuthFailed:
  tier: 10
  outcome: Error
  signatures:
    - Permission denied (publickey
    - Permission denied, please try again
    - Host key verification failed
    - "Authentication refused: bad ownership or modes"
  unless: [git@]
  message: A worker's sshd refused the login
  remedy: Set spec.image to an image whose user has a shell and is not locked; by hand, check the keys' owner and modes.
MpiDaemonMissing:
  tier: 10
  outcome: Error
  signatures:
    - "orted: command not found"
    - "orted: not found"
    - "orted: No such file or directory"
    - "orted: error while loading shared libraries"
    - "prted: command not found"
    - "prted: not found"
    - "prted: No such file or directory"
    - "prted: error while loading shared libraries"
  message: Open MPI's daemon could not start on a worker
  remedy: Set spec.image to an image with a whole Open MPI; by hand, call mpirun by its absolute path or pass --prefix.
MpiNotEnoughSlots:
  tier: 10
  outcome: Error
  signatures: [There are not enough slots available, which are allocated for this job are already filled]
  message: More ranks were asked for than the hosts have slots
  remedy: Make the ranks equal to the hosts times their slots, which spec.nodes and spec.gpusPerNode do.
ExecutableMissing:
  tier: 10
  outcome: Error
  signatures:
    - was unable to launch the specified application
    - was unable to find the specified executable file
    - "execve(): …: No such file or directory"
    - "_perf: No such file or directory"
    - "_perf: not found"
    - "_perf: command not found"
    - "_perf_mpi: No such file or directory"
    - "mpirun: not found"
    - "mpirun: command not found"
    - "ssh: not found"
    - "awk: not found"
  message: A program is not where it was looked for
  remedy: Set spec.testsPath to the folder of nccl-tests, or spec.image to an image with it, Open MPI, ssh and awk.
LibraryMissing:
  tier: 12
  outcome: Error
  accuses: true
  signatures: ["error while loading shared libraries: ", "' not found (required by "]
  unless: ["orted: ", "prted: ", "libraries: libcuda.so"]
  message: A shared library was not found
  remedy: Add its folder to spec.libraryPath, or use an image that has it; by hand, pass -x LD_LIBRARY_PATH to mpirun.
PreloadFailed:
  tier: 12
  outcome: Error
  stopsTheRun: false
  signatures: [from LD_PRELOAD cannot be preloaded]
  message: A library could not be preloaded, so the run went on without it
  remedy: Check that each file in spec.preload and LD_PRELOAD exists and is built for the node's architecture.
NcclTooOld:
  tier: 12
  outcome: Error
  signatures: ["undefined symbol: nccl", NCCL library version is too old, NCCL library is too old]
  message: The NCCL that was loaded is too old
  remedy: Put the folder of the intended libnccl first in spec.libraryPath, or use a newer image.
UnknownFlag:
  tier: 12
  outcome: Error
  signatures: ["invalid option '", "_perf…: invalid option -- ", "_perf…: unrecognized option '", "USAGE: …_perf"]
  stopsTheRun: false
  message: The test program did not know one of its flags, and measured nothing
  remedy: Use a newer nccl-tests in spec.image (spec.cycles needs 2.13.10), or drop the flag.
InvalidArgument:
  tier: 12
  outcome: Error
  stopsTheRun: false
  signatures:
    - "invalid type …, defaulting to"
    - "invalid op …, defaulting to"
    - invalid size specified for
    - invalid sizes for
    - "is not a power of 2, skipping"
    - "_perf: error: argument "
  message: The test program did not run what was asked
  remedy: Choose a spec.datatype, spec.op and spec.sizes that it supports; hypercube needs a power of two of ranks.
UnsupportedAlgorithm:
  tier: 20
  outcome: Error
  signatures: [o algorithm/protocol available, Unrecognized element token]
  message: NCCL has no such algorithm or protocol for this collective on this hardware
  remedy: Change or remove NCCL_ALGO and NCCL_PROTO in spec.env.

GpuHardwareFault:
  tier: 18
  outcome: Failed
  accuses: true
  stopsTheRun: false
  signatures:
    - uncorrectable NVLink error
    - uncorrectable ECC error
    - GPU is lost
    - "nvmlDeviceGetHandleBy…failed: Unknown Error"
    - P2P is disabled between NVLINK connected GPUs
  message: A GPU or one of its NVLinks is failing
  remedy: Cordon the node, look for Xid lines in its kernel log, and reset or replace it.
FabricManagerDown:
  tier: 19
  outcome: Failed
  accuses: true
  signatures: [system not yet initialized]
  message: The NVSwitch fabric of a node is not set up
  remedy: Start nvidia-fabricmanager on the node, in the same version as the driver.
CudaDriverTooOld:
  tier: 20
  outcome: Error
  accuses: true
  signatures:
    - CUDA driver version is insufficient
    - PTX was compiled with an unsupported toolchain
    - unsupported display driver / cuda driver combination
    - forward compatibility was attempted on non supported HW
    - Driver/library version mismatch
  message: The node's GPU driver does not fit the image's CUDA, or the container has no driver
  remedy: Set spec.image to one with an older CUDA, or upgrade the driver and reboot. If nvidia-smi fails in the container, check its runtime.
CudaArchMismatch:
  tier: 20
  outcome: Error
  signatures: [no kernel image is available for execution, invalid device function, named symbol not found]
  message: NCCL or the tests hold no code for this generation of GPU
  remedy: Set spec.image to a newer image, or rebuild with this GPU in NVCC_GENCODE.
GpuNotVisible:
  tier: 20
  outcome: Error
  accuses: true
  signatures:
    - -capable device is detected
    - "failure … 'invalid device ordinal'"
    - "Invalid number of GPUs: "
    - "error while loading shared libraries: libcuda.so"
  message: A rank did not find its GPU
  remedy: Check spec.gpusPerNode, the device plugin and the container runtime, and hide no GPU through spec.env.
DuplicateGpu:
  tier: 20
  outcome: Error
  signatures: [Duplicate GPU detected, Multiple Ranks are using the same GPU]
  message: Two ranks share one GPU
  remedy: Give each rank a whole GPU; turn time-slicing off, or lower spec.gpusPerNode to the physical GPUs.
GpuOutOfMemory:
  tier: 20
  outcome: Error
  accuses: true
  signatures: ["failure …'out of memory'", "CUDA error: out of memory", "CUDA error 2 'out of memory'"]
  message: A GPU ran out of memory
  remedy: Lower spec.sizes.max, or end the other process that holds the GPU.
ImexMissing:
  tier: 19
  outcome: Error
  accuses: true
  signatures: ["MNNVL (cliqueSize …) is available but not "]
  message: NVLink between nodes has no IMEX channel
  remedy: Install NVIDIA's DRA driver and set spec.machine, which claims a ComputeDomain; NCCL_MNNVL_ENABLE=0 in spec.env uses the network instead.
SharedMemoryTooSmall:
  tier: 20
  outcome: Error
  signatures:
    - "posix_fallocate failed : No space left"
    - failed to extend /dev/shm/
    - "shared memory segment …No space left"
    - Error while creating shared memory segment
  message: /dev/shm is full
  remedy: Raise the memory limit in spec.resources; by hand, mount a memory-backed volume of 1 GiB or more at /dev/shm.
NcclVersionMismatch:
  tier: 20
  outcome: Error
  stopsTheRun: false
  signatures: [Mismatched NCCL version detected, NCCL version mismatch with remote peer]
  message: The ranks loaded different versions of NCCL
  remedy: Pin spec.image by its digest, and check any library that the nodes mount into the pods.
MemlockLimit:
  tier: 20
  outcome: Error
  accuses: true
  signatures:
    - Call to ibv_reg_mr…failed
    - Call to ibv_create_cq failed
    - Call to ibv_create_qp failed
    - Please set max locked memory
    - RLIMIT_MEMLOCK
    - Unable to register memory …Cannot allocate memory
  unless: [with error Invalid argument, with error Bad address, with error Operation not supported]
  message: The ranks may not lock enough memory
  remedy: Make memlock unlimited in the container runtime, or have an admin add IPC_LOCK to the platform's capabilities.
IbGidMismatch:
  tier: 20
  outcome: Error
  accuses: true
  signatures: [Call to ibv_modify_qp failed]
  message: The RoCE address in use is wrong or has no route to the peer's
  remedy: Remove NCCL_IB_GID_INDEX from spec.env or name the RoCE v2 entry; after a timeout, try NCCL_CROSS_NIC=0.
GpuDirectFault:
  tier: 20
  outcome: Failed
  accuses: true
  signatures:
    - "Got completion …with error 4,"
    - "Got completion …status=4 "
    - IBV_WC_LOC_PROT_ERR
    - this error occurs when ACS is enabled
  message: A network adapter was denied access to GPU memory
  remedy: Turn off PCIe ACS or set the IOMMU to pass-through; NCCL_NET_GDR_LEVEL=0 in spec.env confirms it.
NvlsFailure:
  tier: 22
  outcome: Failed
  accuses: true
  signatures: ["nvls.cc:… NCCL WARN Cuda failure", Failed to bind NVLink SHARP]
  unless: [Proceeding without NVLS]
  message: NVSwitch multicast could not be set up
  remedy: Reboot the node. NCCL_NVLS_ENABLE=0 in spec.env works round it, at a lower speed.
P2pFailure:
  tier: 23
  outcome: Failed
  accuses: true
  signatures:
    - failed to open CUDA IPC handle
    - peer access is not supported between
    - "p2p.cc:… NCCL WARN Cuda failure"
  message: The GPUs of a node cannot map each other's memory
  remedy: Check the node's ACS and IOMMU, and keep its GPUs in one pod; NCCL_P2P_DISABLE=1 in spec.env confirms it.

EfaProviderMissing:
  tier: 25
  outcome: Error
  accuses: true
  signatures:
    - "t find any optimal provider"
    - Only EFA provider is supported
    - No eligible providers were found
    - OFI fi_getinfo() call failed
  notices: [No eligible providers were found, "t find any optimal provider", rovider is tcp, rovider is sockets]
  message: libfabric found no EFA device in the container
  remedy: Use nodes launched with EFA, run the EFA device plugin, and set spec.machine so that the workers ask for it.
NetPluginMissing:
  tier: 26
  outcome: Error
  signatures: ["Error: network … not found"]
  unless: [network IB not found]
  notices:
    - No plugin found
    - "NET/Plugin: Could not find"
    - "NET/Plugin …Plugin load "
    - dlerror=libnccl-net
    - Failed to find ncclNetPlugin symbol (
  message: NCCL's network plugin could not be loaded
  remedy: Use an image with the plugin, add its folder to spec.libraryPath, and check NCCL_NET_PLUGIN in spec.env.
IbDeviceMissing:
  tier: 26
  outcome: Error
  accuses: true
  signatures: [Unable to open device, Call to ibv_open_device failed, network IB not found]
  notices: ["NET/IB : No device found", Failed to open libibverbs]
  message: The ranks cannot use any RDMA adapter
  remedy: Set spec.platform so that the workers ask for the adapters, use an image with rdma-core, and check NCCL_IB_HCA.
NetPluginInitFailed:
  tier: 30
  outcome: Error
  accuses: true
  signatures:
    - aws-ofi-nccl initialization failed
    - Initializing plugin failed
    - Failed to initialize sendrecv protocol
    - Failed to initialize rdma protocol
    - Unable to find a protocol that worked
    - Failed to initialize any NET plugin
  message: NCCL's network plugin was loaded but could not start
  remedy: Match the versions of the plugin, libfabric and the driver; FI_LOG_LEVEL=warn in spec.env shows more.
WrongInterface:
  tier: 40
  outcome: Error
  accuses: true
  signatures:
    - no socket interface found
    - "NET/Socket : no interface found"
    - No interface found in the same subnet
    - is neither AF_INET
  message: NCCL has no network interface that joins the nodes
  remedy: Set NCCL_SOCKET_IFNAME in spec.env to the pods' interface, usually eth0.
IbRetryExceeded:
  tier: 50
  outcome: Failed
  accuses: true
  signatures: ["Got completion …with error 12,", "Got completion …status=12 ", IBV_WC_RETRY_EXC_ERR]
  message: RDMA packets went unanswered, so a link or the peer in the evidence is at fault
  remedy: Test that adapter and peer, limit NCCL_IB_HCA to the compute fabric, or raise NCCL_IB_TIMEOUT in spec.env.
EfaSecurityGroup:
  tier: 50
  outcome: Error
  accuses: true
  signatures: [nresponsive receiver, Unreachable remote, reachable by EFA device but handshake failed]
  unless: [connection previously established, was previously responsive]
  message: EFA packets get no answer
  remedy: Let the nodes' security group send and receive all traffic with itself as the peer, and keep them in one zone.
RankSettingsMismatch:
  tier: 60
  outcome: Error
  signatures: ["essage truncated : receiv", collective mismatch error]
  message: The ranks disagree on the size or protocol of a transfer
  remedy: Give every rank the same NCCL settings, library and hardware, and check the nodes for an /etc/nccl.conf.
PeerUnreachable:
  tier: 70
  outcome: Error
  accuses: true
  signatures:
    - Call to connect failed
    - "NCCL WARN …onnect to … failed"
    - "onnect to …> failed :"
    - "onnect to … returned "
    - "socketPollConnect…No route to host"
    - exceeded retries (
    - exceeded timeouts (
    - exceeded error retry count
    - unable to complete a TCP connection
    - "ssh: connect to host …timed out"
    - "ssh: connect to host …No route to host"
    - "ssh: connect to host …Network is unreachable"
  message: A TCP connection between two pods or hosts could not be made
  remedy: Allow every TCP port among the launcher and the workers, in NetworkPolicies and firewalls.
MpiTransportFailure:
  tier: 70
  outcome: Error
  accuses: true
  signatures:
    - failed to TCP connect to a peer MPI process
    - "mca_btl_tcp_endpoint_complete_connect…failed"
    - received unexpected process identifier
    - pair of MPI processes are unable to reach each other
    - "PML … cannot be selected"
  message: MPI's own traffic took an interface or a transport that does not work here
  remedy: In spec.env, set OMPI_MCA_pml to ob1 and OMPI_MCA_btl_tcp_if_include to the pods' interface.
Segfault:
  tier: 80
  outcome: Error
  accuses: true
  signatures: [Segmentation fault, Caught signal 11, "on signal 11 "]
  message: A rank crashed with a segmentation fault
  remedy: Use an image whose NCCL, plugin and MPI were built together; if the top frames are UCX, set UCX_TLS=tcp.
ProcessKilled:
  tier: 80
  outcome: Error
  accuses: true
  signatures: [signal 9 (Killed), "Exit code: 137", "srun: error: …: Killed", "srun: error: …: Out Of Memory",
    oom_kill event, oom-kill event, ": line … Killed …_perf"]
  message: A rank was killed, most often for passing its memory limit
  remedy: Raise the memory limit in spec.resources, which /dev/shm counts towards.
WorkerLost:
  tier: 90
  outcome: Error
  accuses: true
  signatures: [has lost communication with a remote daemon, "Connection to … closed by remote host"]
  message: A worker went away during the run
  remedy: Look at the events of its pod and its node, then run again.

MpiNotBuilt:
  tier: 100
  outcome: Error
  stopsTheRun: false
  message: Each process ran the test alone, so the figures say nothing of the network
  remedy: Set spec.image to one whose nccl-tests were built with MPI=1; some images name those *_perf_mpi.
DataCorruption:
  tier: 101
  outcome: Failed
  accuses: true
  provesFault: true
  stopsTheRun: false
  message: The collective returned wrong values
  remedy: Remove any forced NCCL_PROTO from spec.env, check ACS and the IOMMU, and test fewer nodes to find the one.
TcpFallback:
  tier: 102
  outcome: Failed
  accuses: true
  provesFault: true
  measured: true
  stopsTheRun: false
  message: Traffic between the nodes went over TCP instead of the fast fabric
  remedy: Remove NCCL_IB_DISABLE from spec.env, check the fabric's device plugin, and set NCCL_NET to forbid the fallback; to measure TCP, set spec.platform to tcp.
GpuDirectDisabled:
  tier: 110
  outcome: Passed
  stopsTheRun: false
  notices: [GDR disabled on GDR-supported instance type, "for HMEM, disabling GDR"]
  message: GPUDirect RDMA is off, so data takes a detour through host memory
  remedy: Load nvidia-peermem or use drivers with DMA-BUF, and check NCCL_NET_GDR_LEVEL. Some machines never have it.
TunerNotLoaded:
  tier: 111
  outcome: Passed
  stopsTheRun: false
  message: AWS's tuner was not loaded, so NCCL may choose slower algorithms on EFA
  remedy: Set NCCL_TUNER_PLUGIN to libnccl-ofi-tuner.so in spec.env, or use aws-ofi-nccl 1.16 or later.
