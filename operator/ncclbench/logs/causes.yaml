# Why runs fail. The fields are described in causes.py; a cause that needs more than a signature has a rule in rules.py.
# The texts are the wording of NVIDIA/nccl (2.2 to 2.32), ROCm/rccl, NVIDIA/nccl-tests, aws/aws-ofi-nccl (1.4 to 1.21),
# ofiwg/libfabric, google/nccl-plugin-gpudirecttcpx and -tcpxo, openucx/ucx, open-mpi/ompi (4.1 and 5.0), openpmix/prrte,
# the CUDA and HIP runtimes, PyTorch, Ray, Slurm, OpenSSH and glibc. What is no cause is in other_messages.yaml.

DnsFailure:
  tier: 10
  outcome: Error
  layer: network
  signatures: [Could not resolve hostname, error encountered when getting address info]
  clues: [Temporary failure in name resolution, Name or service not known]
  bystander: true
  message: A worker's name did not resolve
  remedy: Check the cluster's DNS and that no NetworkPolicy blocks it; by hand, start mpirun once the workers are ready.
  elsewhere: Check that MASTER_ADDR and each host's name resolve on every node, by DNS or /etc/hosts. In Kubernetes, a pod has a name only behind a headless Service.
SshRefused:
  tier: 10
  outcome: Error
  signatures:
    - "ssh: connect to host …: Connection refused"
    - "_exchange_identification: "
    - "sshd: No such file or directory"
    - "sshd: not found"
    - "sshd: command not found"
    - no hostkeys available
    - Connection timed out during banner exchange
  clues: ["Connection closed by … port ", "Connection reset by … port "]
  bystander: true
  message: No sshd answered on a worker
  remedy: Set spec.image to an image with the OpenSSH server, and check that nothing else holds its port. For an image with PyTorch, set spec.runner to torch.
  elsewhere: "Start sshd on every host. In Docker, run it on a free port with --network=host, and give that port to the launcher: --mca plm_rsh_args '-p PORT', or DeepSpeed's --ssh_port. Under Slurm, srun needs no ssh."
SshAuthFailed:
  tier: 10
  outcome: Error
  signatures:
    - Permission denied (publickey
    - "Permission denied, please try again"
    - Host key verification failed
    - "Authentication refused: bad ownership or modes"
    - Permission denied (keyboard
    - Permission denied (gssapi
    - Permission denied (password
    - Too many authentication failures
    - Bad owner or permissions on
    - No user exists for uid
  clues: ["WARNING: UNPROTECTED PRIVATE"]
  unless: ["git@"]
  bystander: true
  message: A worker's sshd refused the login
  remedy: Set spec.image to an image whose user has a shell and is not locked; by hand, check the keys' owner and modes.
  elsewhere: "Make ssh work with no password or question between all hosts: one key in each authorized_keys, mode 600 on the key and 700 on ~/.ssh, and StrictHostKeyChecking accept-new."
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
    - "orted: symbol lookup error"
    - "prted: symbol lookup error"
    - "not able to find the executable \"orted\""
    - "not able to find the executable \"prted\""
  message: Open MPI's daemon could not start on a worker
  remedy: Set spec.image to an image with a whole Open MPI; by hand, call mpirun by its absolute path or pass --prefix.
  elsewhere: Install the same Open MPI in the same folder on every host, and call mpirun by its absolute path or pass --prefix.
MpiNotEnoughSlots:
  tier: 10
  outcome: Error
  signatures:
    - There are not enough slots available
    - which are allocated for this job are already filled
    - requested more processes than the ppr
    - requested number of processes exceeds the allocated
    - would result in binding more
    - requested more cpus per process
    - requested a conflicting number of processes
    - There are no allocated resources for the application
    - No nodes are available for this job
    - More processors requested than permitted
  message: More ranks were asked for than the hosts have slots
  remedy: Make the ranks equal to the hosts times their slots, which spec.nodes and spec.gpusPerNode do.
  elsewhere: Give each host its slots, as in -H a:8,b:8, and make -np their sum. If binding is refused, pass --bind-to none. Under Slurm, ask for --ntasks-per-node.
MpiLaunchRefused:
  tier: 10
  outcome: Error
  signatures:
    - has detected an attempt to run as root
    - "mpirun: Error: unknown option"
    - An unrecognized option was included on the
    - could not find anything to do
    - No executable was specified on the
    - unable to open the hostfile
    - parse error in the hostfile
    - multiple instances of an MCA param being specified
    - requested hosts are not included in the current allocation
  message: mpirun refused its command line, its hostfile or its user
  remedy: Read the line that is quoted. As root, pass --allow-run-as-root; `ncclbench render` prints a command that works.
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
    - "_perf_mpi: not found"
    - "_perf_mpi: command not found"
    - "mpirun: No such file or directory"
    - "mpiexec: command not found"
    - "ssh: command not found"
    - execvp error on file
    - "plm_rsh_agent\" was set to a path"
    - "plm_ssh_agent\" was set to a path"
    - was unable to start the specified application
  message: A program is not where it was looked for
  remedy: For an image with PyTorch, set spec.runner to torch. Otherwise set spec.testsPath to the folder of nccl-tests, or spec.image to an image with it, Open MPI, ssh and awk.
  elsewhere: Give the program's absolute path, and put it there on every host or in every container.
PythonMissing:
  tier: 10
  outcome: Error
  signatures: [The image has no Python 3.9 or later]
  message: The image has no Python 3.9 or later
  remedy: Set spec.image to your training image, or NCCLBENCH_PYTHON in spec.env to its Python. For an image with nccl-tests, remove spec.runner.
  elsewhere: Start it with the job's own Python, 3.9 or later.
TorchMissing:
  tier: 10
  outcome: Error
  signatures: [No Python of the image has PyTorch, "PyTorch cannot be imported by ", "No module named 'torch'"]
  message: The image has no PyTorch that can be imported
  remedy: Set spec.image to your training image, or NCCLBENCH_PYTHON in spec.env to the Python that has PyTorch. For an image with nccl-tests, remove spec.runner.
  elsewhere: Start every rank with the Python that has PyTorch, by its absolute path; ssh and some launchers do not activate your environment.
TorchUnsuitable:
  tier: 11
  outcome: Error
  signatures:
    - "PyTorch … is too old for this test"
    - "PyTorch … was built without NCCL"
    - PyTorch has its own NCCL built in
    - Backend gloo does not support
    - ProcessGroupGloo does not support
    - "RuntimeError in …: Invalid scalar type"
    - "Distributed package doesn't have NCCL built in"
  message: The image's PyTorch cannot do what was asked
  remedy: Read the line that is quoted. Use PyTorch 2.1 or later, built for the nodes' GPUs; to test with no GPU, set spec.platform to cpu.
  elsewhere: Read the line that is quoted. Install PyTorch 2.1 or later, built for these GPUs, and use the backend nccl for them.
PortInUse:
  tier: 11
  outcome: Error
  signatures:
    - "server socket has failed to listen on any local network address"
    - "name: EADDRINUSE"
    - "RuntimeError: Address already in use"
  message: The port at which the ranks meet is taken
  remedy: End the process that holds it, and run again.
  elsewhere: End the earlier job that still holds it, or choose another MASTER_PORT (torchrun's --master-port). Start torchrun once on each node, and not once for each GPU.
GkePluginMismatch:
  tier: 11
  outcome: Error
  notices: ["Error loading libnccl-net_internal.so: libcudart.so"]
  message: Google's network plugin on the node needs another CUDA than the image has
  remedy: Remove spec.image, or have an admin set the platform's hostPlugin.version to the tag of the plugin's installer.
  elsewhere: Use an image with the CUDA that the node's plugin was built for, or install the plugin's release for your CUDA.
LibraryMissing:
  tier: 12
  outcome: Error
  accuses: true
  signatures: ["error while loading shared libraries: ", "' not found (required by ", Unable to load NCCL, "NCCL library not found", "Failed to load NCCL library"]
  clues:
    - cannot open shared object file
    - symbol lookup error
    - Failed to open libnvidia-ml.so
    - Failed to find CUDA Runtime library
    - Failed to find ROCm runtime library
    - Failed to load ROCr missing symbol
  unless: ["orted: ", "prted: ", "libraries: libcuda.so"]
  message: A shared library was not found
  remedy: Add its folder to spec.libraryPath, or use an image that has it; by hand, pass -x LD_LIBRARY_PATH to mpirun.
  elsewhere: Install the library on every host and add its folder to LD_LIBRARY_PATH; mpirun needs -x LD_LIBRARY_PATH. For NCCL under JAX or PyTorch, pip install nvidia-nccl-cu12, or the one for your CUDA.
PreloadFailed:
  tier: 12
  outcome: Error
  stopsTheRun: false
  signatures: [from LD_PRELOAD cannot be preloaded]
  message: A library could not be preloaded, so the run went on without it
  remedy: Check that each file in spec.preload and LD_PRELOAD exists and is built for the node's architecture.
  elsewhere: Check that each file in LD_PRELOAD exists on every host and in the container, and is built for its architecture.
NcclTooOld:
  tier: 12
  outcome: Error
  signatures: ["undefined symbol: nccl", NCCL library version is too old, NCCL library is too old]
  message: The NCCL that was loaded is too old
  remedy: Put the folder of the intended libnccl first in spec.libraryPath, or use a newer image.
  elsewhere: Take the older libnccl out of LD_LIBRARY_PATH and LD_PRELOAD, or reinstall the nvidia-nccl wheel in the version that your PyTorch requires. ldd shows which file is loaded.
UnknownFlag:
  tier: 12
  outcome: Error
  layer: job
  signatures: ["invalid option '", "_perf…: invalid option -- ", "_perf…: unrecognized option '", "USAGE: …_perf"]
  stopsTheRun: false
  message: The test program did not know one of its flags, and measured nothing
  remedy: Use a newer nccl-tests in spec.image (spec.cycles needs 2.13.10), or drop the flag.
  elsewhere: Build a newer nccl-tests, or drop the flag.
InvalidArgument:
  tier: 12
  outcome: Error
  layer: job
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
  elsewhere: Give -d, -o, -b and -e values that it supports; hypercube needs a power of two of ranks.
UnsupportedAlgorithm:
  tier: 20
  outcome: Error
  signatures:
    - o algorithm/protocol …available
    - Unrecognized element token
    - Unrecognized prefix token
    - All entries except the first must have a prefix
    - no symmetric kernel available
    - ensure the collective has been enabled in build
    - FP8 reduction support begins with
    - CollNet does not support LL128
  message: NCCL has no such algorithm or protocol for this collective on this hardware
  remedy: Change or remove NCCL_ALGO and NCCL_PROTO in spec.env.
  elsewhere: Unset NCCL_ALGO and NCCL_PROTO, also in /etc/nccl.conf, or limit them to one collective, as in NCCL_ALGO=allreduce:tree.

GpuHardwareFault:
  isOwn: true
  tier: 18
  outcome: Failed
  layer: gpu
  accuses: true
  stopsTheRun: false
  signatures:
    - uncorrectable NVLink error
    - uncorrectable ECC error
    - GPU is lost
    - "nvmlDeviceGetHandleBy…failed: Unknown Error"
    - P2P is disabled between NVLINK connected GPUs
    - over nvlink or a hardware error
    - fallen off the bus
    - GPU requires reset
    - Unable to determine the device handle for
    - hipErrorECCNotCorrectable
    - cudaErrorECCUncorrectable
    - cudaErrorNvlinkUncorrectable
    # The Xids for which NVIDIA's catalogue asks for a reset. Others, such as 13, 31 and 43, are a program's errors.
    - "Xid (PCI…): 48,"
    - "Xid (PCI…): 62,"
    - "Xid (PCI…): 64,"
    - "Xid (PCI…): 74,"
    - "Xid (PCI…): 79,"
    - "Xid (PCI…): 94,"
    - "Xid (PCI…): 95,"
    - "Xid (PCI…): 119,"
    - "Xid (PCI…): 120,"
    - "Xid (PCI…): 140,"
    - "Xid (PCI…): 143,"
    - "Xid (PCI…): 149,"
    - "CUDA_ERROR_ECC_UNCORRECTABLE"
    - "HW Exception by GPU node"
  message: A GPU or one of its NVLinks is failing
  remedy: Cordon the node, look for Xid lines in its kernel log, and reset or replace it.
  elsewhere: Take the node out of service, look for Xid lines with dmesg, and reset the GPU with nvidia-smi -r or a reboot. If it recurs, send nvidia-bug-report.sh's output to the vendor.
FabricManagerDown:
  isOwn: true
  tier: 19
  outcome: Failed
  layer: gpu
  accuses: true
  signatures: [system not yet initialized, cudaErrorSystemNotReady, CUDA_ERROR_SYSTEM_NOT_READY]
  message: The NVSwitch fabric of a node is not set up
  remedy: Start nvidia-fabricmanager on the node, in the same version as the driver.
CudaStubLoaded:
  tier: 19
  outcome: Error
  signatures:
    - is a stub library
    - cudaErrorStubLibrary
    - CUDA_ERROR_STUB_LIBRARY
    - always run with libnvidia-ml.so that is installed
  message: The CUDA toolkit's stub was loaded in place of the driver's library
  remedy: Take the stubs folder out of spec.libraryPath and the image's LD_LIBRARY_PATH.
  elsewhere: "Take the stubs folder out of LD_LIBRARY_PATH, and start the container with its GPUs: docker run --gpus all, or apptainer --nv."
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
    - API call is not supported in the installed CUDA driver
    - driver on your system is too old
    - "unsatisfied condition: cuda>"
    - cudaErrorInsufficientDriver
    - hipErrorInsufficientDriver
  clues:
    - Driver version found is
    - Insufficient driver to use CUDA function
    - Failed to resolve CUDA function
    - Failed to load CUDA missing symbol
    - installed CUDA driver is older than
  message: The node's GPU driver does not fit the image's CUDA, or the container has no driver
  remedy: Set spec.image to one with an older CUDA, or upgrade the driver and reboot. If nvidia-smi fails in the container, check its runtime.
  elsewhere: Use a build for a CUDA no newer than nvidia-smi shows, or upgrade the driver and reboot. If nvidia-smi fails in the container, start it with --gpus all; if it works, take cuda/compat out of LD_LIBRARY_PATH.
CudaArchMismatch:
  tier: 20
  outcome: Error
  signatures:
    - no kernel image is available for execution
    - invalid device function
    - named symbol not found
    - device kernel image is invalid
    - invalid kernel file
    - hipErrorNoBinaryForGpu
    - hipErrorInvalidDeviceFunction
    - exceeds device/fn maxSharedMem
  clues: [is not compatible with the current PyTorch installation, PTX JIT compilation failed]
  message: NCCL or the tests hold no code for this generation of GPU
  remedy: Set spec.image to a newer image, or rebuild with this GPU in NVCC_GENCODE.
  elsewhere: Install a PyTorch and an NCCL built for this GPU; Blackwell needs CUDA 12.8 or later. If you build them, add the GPU to NVCC_GENCODE or TORCH_CUDA_ARCH_LIST.
GpuNotVisible:
  tier: 20
  outcome: Error
  accuses: true
  signatures:
    - "-capable device is detected"
    - "Invalid number of GPUs: "
    - "error while loading shared libraries: libcuda.so"
    - invalid device ordinal
    - "hipErrorInvalidDevice'"
    - hipErrorNoDevice
    - cudaErrorNoDevice
    - No CUDA GPUs are available
    - No HIP GPUs are available
    - Found no NVIDIA driver
    - "only supported with GPUs, no GPUs found"
    - "failed: Driver Not Loaded"
  clues:
    - Failed to initialize NVML
    - nvmlInit…() failed
    - nvmlDeviceGetHandleByPciBusId() failed
    - Failed to find CUDA library
    - Unable to open /dev/kfd
    - Failed to open topo/nodes directory
    - ROCm SMI init failure
    - "failure …'initialization error'"
  message: A rank did not find its GPU
  remedy: Check spec.gpusPerNode, the device plugin and the container runtime, and hide no GPU through spec.env.
  elsewhere: Start no more ranks on a node than nvidia-smi shows GPUs there, and check CUDA_VISIBLE_DEVICES. Docker needs --gpus all, or for AMD --device /dev/kfd --device /dev/dri. Under Slurm use --gpus-per-node, and not --gpus-per-task.
GpuUnavailable:
  tier: 20
  outcome: Error
  layer: gpu
  accuses: true
  signatures:
    - busy or unavailable
    - cudaErrorDevicesUnavailable
    - device already in use by a different thread
    - MPS client failed to connect
    - MPS server is not ready
    - to create MPS client have been exhausted
    - have valid Grid license
  clues: ["CUDA failure …'unknown error'", "Cuda failure 999 ", CUDA unknown error]
  message: A GPU is held by another process, or its driver does not answer
  remedy: End the other process, or set the GPU's compute mode to Default; if there is none, reset the GPU.
DuplicateGpu:
  tier: 20
  outcome: Error
  layer: job
  signatures: [Duplicate GPU detected, Multiple Ranks are using the same GPU, multiple ranks using the same NVML device]
  message: Two ranks share one GPU
  remedy: Give each rank a whole GPU; turn time-slicing off, or lower spec.gpusPerNode to the physical GPUs.
  elsewhere: "Give each rank its own GPU: call torch.cuda.set_device(LOCAL_RANK) before the first collective, and start no more ranks on a node than it has GPUs."
GpuOutOfMemory:
  tier: 20
  outcome: Error
  layer: job
  accuses: true
  signatures:
    - "failure …'out of memory'"
    - "CUDA error: out of memory"
    - "CUDA error 2 'out of memory'"
    - CUDA out of memory
    - HIP out of memory
    - "HIP error: out of memory"
    - "Cuda failure …: out of memory"
    - hipErrorOutOfMemory
    - hipErrorMemoryAllocation
    - cudaErrorMemoryAllocation
    - "RESOURCE_EXHAUSTED: Out of memory"
    - "CUDA_ERROR_OUT_OF_MEMORY"
    - "CUBLAS_STATUS_ALLOC_FAILED"
  clues: [Failed to CUDA calloc, Failed to CUDA malloc, HSA_STATUS_ERROR_OUT_OF_RESOURCES]
  message: A GPU ran out of memory
  remedy: Lower spec.sizes.max, or end the other process that holds the GPU.
  elsewhere: Lower the batch size or the sequence length, or shard the model further; for nccl-tests, lower -e. If nvidia-smi shows another process on the GPU, end it.
ImexMissing:
  tier: 19
  outcome: Error
  accuses: true
  signatures: ["MNNVL (cliqueSize …) is available but not ", "Cuda failure 800 ", Check the IMEX]
  clues: [MNNVL is not supported on this system]
  message: NVLink between nodes has no IMEX channel
  remedy: Install NVIDIA's DRA driver and set spec.machine, which claims a ComputeDomain; NCCL_MNNVL_ENABLE=0 in spec.env uses the network instead.
  elsewhere: Start nvidia-imex on every node and give the job a channel from /dev/nvidia-caps-imex-channels; in Docker set NVIDIA_IMEX_CHANNELS=0. NCCL_MNNVL_ENABLE=0 uses the network instead.
SharedMemoryTooSmall:
  tier: 20
  outcome: Error
  signatures:
    - "posix_fallocate failed : No space left"
    - "failed to extend /dev/shm/"
    - shared memory segment …No space left
    - Error while creating shared memory segment
    - Please check that /dev/shm
    - shared memory file …No space left
    - "is killed by signal: Bus error"
    - "insufficient shared memory"
    - "unable to write to file </torch_"
    - "Error while attaching to shared memory segment"
  clues: [Bus error, failed to create shared memory file]
  signals: [SIGBUS]
  message: /dev/shm is full
  remedy: Raise the memory limit in spec.resources; by hand, mount a memory-backed volume of 1 GiB or more at /dev/shm.
  elsewhere: "Enlarge /dev/shm: docker run --shm-size=8g or --ipc=host, or in Kubernetes an emptyDir with medium Memory. On a plain host, delete what old jobs left there."
NcclVersionMismatch:
  tier: 20
  outcome: Error
  stopsTheRun: false
  signatures:
    - Mismatched NCCL version detected
    - NCCL version mismatch with remote peer
    - "VERSION MISMATCH: Received Connect request"
  clues:
    - Mismatched NCCL git versions detected
    - plugin has incompatible version
    - compiled with unmatching unpack versions
  bystander: true
  message: The ranks loaded different versions of NCCL
  remedy: Pin spec.image by its digest, and check any library that the nodes mount into the pods.
  elsewhere: "Load the same libnccl on every host: use one image or environment, and pass LD_LIBRARY_PATH to all ranks."
GpuMemoryRegistrationFailed:
  tier: 19
  outcome: Error
  accuses: true
  signatures:
    - Call to ibv_reg_…failed with error
    - mlx5dv_reg_dmabuf_mr failed
    - Unable to register memory
    - "Couldn't register memory region"
    - Failed to register CUDA buffer with the EFA device
    - gpu_tx_reg_mr failed
    - get_gpumem_dmabuf_pages_fd() failed
    - Failed to get dmabuf fd
    - Buffer registration timed out
  clues:
    - Could not register memory
    - Unable to register MR
    - Could not register dummy buffer
    - gdr_pin_buffer…failed
    - cuMemGetHandleForAddressRange
    - not compiled with DMA-BUF support
    - "registration is invalid, has insufficient access"
    - ibv_reg_…mr(…failed
  unless: [Cannot allocate memory, Resource temporarily unavailable, "RC: -12", "(type = 1)"]
  message: A network adapter could not map GPU memory
  remedy: Load nvidia-peermem or use the open driver with DMA-BUF, and update the network stack; NCCL_NET_GDR_LEVEL=0 in spec.env confirms it.
  elsewhere: Run modprobe nvidia-peermem, or use the open driver with DMA-BUF, and update the network stack. NCCL_NET_GDR_LEVEL=0 confirms it.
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
    - ibv_reg_…Cannot allocate memory
    - ibv_create_…Cannot allocate memory
    - ibv_alloc_pd…Cannot allocate memory
    - "NET/OFI …RC: -12"
    - NET/OFI …Cannot allocate memory
    - "Libfabric error: (-12)"
    - Failure to post internal receive buffers
    - "error: Cannot allocate memory (-12)"
    - failed to initialize while trying to allocate some locked memory
  clues: [memlock limit, Unable to register memory (type = 1)]
  unless: [with error Invalid argument, with error Bad address, with error Operation not supported]
  message: The ranks may not lock enough memory
  remedy: Make memlock unlimited in the container runtime, or have an admin add IPC_LOCK to the platform's capabilities.
  elsewhere: "Make ulimit -l unlimited for the ranks: docker run --ulimit memlock=-1, or limits.conf. Under Slurm, set LimitMEMLOCK=infinity for slurmd and PropagateResourceLimitsExcept=MEMLOCK. In Kubernetes, add IPC_LOCK."
OpenFilesLimit:
  tier: 19
  outcome: Error
  signatures: [Too many open files, system limit exceeded on number of]
  message: A rank ran out of file descriptors
  remedy: Raise the hard limit on open files (nofile) in the container runtime.
  elsewhere: Raise ulimit -n before the job starts, or pass docker run --ulimit nofile=1048576.
HostOutOfMemory:
  tier: 30
  outcome: Error
  layer: job
  signatures:
    - "DefaultCPUAllocator: can't allocate memory"
    - "DefaultCPUAllocator: not enough memory"
  clues:
    - "Failed to malloc "
    - Failed to CUDA host alloc
    - malloc(size=…returned null
    - Thread creation failed
    - "std::bad_alloc"
  message: A rank could not get host memory or start a thread
  remedy: Raise the memory limit in spec.resources, and check the node's limit on processes.
  elsewhere: "Use less memory on the host, as with fewer data loader workers, or ask for more: Slurm's --mem, Docker's --memory, or the pod's limit. Also check ulimit -u."
IbGidMismatch:
  tier: 20
  outcome: Error
  layer: network
  accuses: true
  signatures: [Call to ibv_modify_qp failed, Call to ibv_query_gid failed, not found in PKey table]
  clues: [failed in ncclIbRoceGetVersionNum, GID table change, Unable to insert remote address into address vector]
  bystander: true
  message: The RoCE address in use is wrong or has no route to the peer's
  remedy: Remove NCCL_IB_GID_INDEX from spec.env or name the RoCE v2 entry; after a timeout, try NCCL_CROSS_NIC=0.
  elsewhere: Unset NCCL_IB_GID_INDEX, which NCCL 2.21 and later choose by themselves, or name the RoCE v2 entry that show_gids lists. After a timeout, try NCCL_CROSS_NIC=0. A container needs --network=host.
  onInfiniband:
    message: An InfiniBand adapter could not connect to the peer's
    remedy: Check both ports, the subnet manager and the partition key; if the rails are separate fabrics, set NCCL_CROSS_NIC=0.
IbLinkTypeMismatch:
  tier: 19
  outcome: Error
  accuses: true
  signatures:
    - device is incompatible with the local
    - Attempted to connect incompatible devices
    - Attempted to merge incompatible devices
    - with different link_layer
    - NICs of only one link type
  bystander: true
  message: InfiniBand and RoCE adapters are both in use
  remedy: Set NCCL_IB_HCA in spec.env to the adapters of one link type.
  elsewhere: Set NCCL_IB_HCA to the adapters of one link type, which ibstat shows.
GpuDirectFault:
  tier: 20
  outcome: Failed
  layer: network
  accuses: true
  signatures:
    - "Got completion …with error 4,"
    - "Got completion …status=4 "
    - IBV_WC_LOC_PROT_ERR
    - this error occurs when ACS is enabled
    - local protection error
  message: A network adapter was denied access to GPU memory
  remedy: Turn off PCIe ACS or set the IOMMU to pass-through; NCCL_NET_GDR_LEVEL=0 in spec.env confirms it.
  elsewhere: Turn off PCIe ACS, or boot with iommu=pt. NCCL_NET_GDR_LEVEL=0 confirms it.
NvlsFailure:
  tier: 22
  outcome: Failed
  layer: gpu
  accuses: true
  signatures:
    - Failed to bind NVLink SHARP
    - nvls.cc…Cuda failure
    - Failed to bind multicast memory
    - error in the Fabric Manager or NVSwitches
  unless: [Proceeding without NVLS]
  message: NVSwitch multicast could not be set up
  remedy: Reboot the node. NCCL_NVLS_ENABLE=0 in spec.env works round it, at a lower speed.
  elsewhere: Restart nvidia-fabricmanager and reset the GPUs, or reboot the node. NCCL_NVLS_ENABLE=0 works round it, at a lower speed.
P2pFailure:
  tier: 23
  outcome: Failed
  layer: gpu
  accuses: true
  signatures:
    - failed to open CUDA IPC handle
    - peer access is not supported between
    - p2p.cc…Cuda failure
    - p2p.cc…HIP failure
    - IpcGetMemHandle failed
    - IpcOpenMemHandle failed
    - failed to get CUDA IPC handle
    - failed to peer with device
    - peer mapping resources exhausted
    - "(BAR1 P2P) resources are exhausted"
    - hipErrorPeerAccessUnsupported
  message: The GPUs of a node cannot map each other's memory
  remedy: Check the node's ACS and IOMMU, and keep its GPUs in one pod; NCCL_P2P_DISABLE=1 in spec.env confirms it.
  elsewhere: "Let all ranks of a node see all its GPUs: under Slurm use --gpus-per-node or --gpu-bind=none, and in Docker one container. Check ACS and the IOMMU. NCCL_P2P_DISABLE=1 confirms it."
GkeConfigRefused:
  tier: 24
  outcome: Error
  signatures:
    - mismatch enforced
    - cannot find config file at default paths
    - must specify NCCL_SHIMNET_GUEST_CONFIG_CHECKER_CONFIG_FILE
  clues: [NCCL/NET (shim), NCCL_TUNER_CONFIG_PATH provided, guest_config_checker]
  unless: [mismatch recommended]
  message: Google's network plugin refused NCCL's settings, or could not read the file that lists them
  remedy: Remove the variable that is named from spec.env, and set spec.machine, which supplies Google's settings.
  elsewhere: Source the plugin's own script of settings, such as /usr/local/gib/scripts/set_nccl_env.sh, and do not override the variable that is named.

EfaProviderMissing:
  tier: 25
  outcome: Error
  accuses: true
  signatures:
    - t find any optimal provider
    - Only EFA provider is supported
    - No eligible providers were found
    - OFI fi_getinfo() call failed
    - Insufficient Libfabric devices found
    - No viable endpoint found for TCP provider
  clues: ["fi_getinfo: -61", "fi_getinfo: No data available"]
  notices: [No eligible providers were found, t find any optimal provider, rovider is tcp, rovider is sockets]
  message: libfabric found no EFA device in the container
  remedy: Use nodes launched with EFA, run the EFA device plugin, and set spec.machine so that the workers ask for it.
  elsewhere: Launch the nodes with EFA, and check fi_info -p efa where the ranks run. Docker needs --device for each /dev/infiniband/uverbs*, and a pod needs vpc.amazonaws.com/efa.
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
  remedy: Use an image with the plugin, add its folder to spec.libraryPath, and check NCCL_NET and NCCL_NET_PLUGIN in spec.env.
  elsewhere: Add the plugin's folder to LD_LIBRARY_PATH on every host, or unset NCCL_NET and NCCL_NET_PLUGIN if they name one that you do not have.
IbDeviceMissing:
  tier: 26
  outcome: Error
  accuses: true
  signatures:
    - Unable to open device
    - Call to ibv_open_device failed
    - network IB not found
    - "NET/IB : Unable to query"
    - Call to ibv_get_device_list failed
  clues:
    - Call to ibv_alloc_pd failed
    - Call to ibv_create_
    - Call to ibv_query_
    - mlx5dv_create_qp failed
    - Failed to open libibverbs
    - dlvsym failed on ibv_
    - No IB devices found
  notices: ["NET/IB : No device found", Failed to open libibverbs]
  message: The ranks cannot use any RDMA adapter
  remedy: Set spec.platform so that the workers ask for the adapters, use an image with rdma-core, and check NCCL_IB_HCA.
  elsewhere: Check ibv_devinfo where the ranks run, and NCCL_IB_HCA. The image needs rdma-core and ibverbs-providers; Docker needs --device /dev/infiniband --cap-add IPC_LOCK, and a pod needs the RDMA resource.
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
    - Caught exception in rdma_init
    - "Couldn't open a fabric"
    - EFA provider requires at least libfabric
    - Failed to create NCCL OFI topology
    - Failed to group NICs
    - Network returned 0 device
    - RxDM not ready
    - Could not obtain NIC mappings from RxDM
    - Failed to initialize DXS
    - Failed to initialize LLCM
    - Initialize BufferManager timed out
  clues:
    - "Couldn't create domain"
    - "Couldn't allocate endpoint"
    - "Couldn't enable endpoint"
    - "Couldn't create completion queue"
    - FI_OPT_EFA_EMULATED_WRITE
    - FI_OPT_CUDA_API_PERMITTED
    - Wrong number of NICs for device
    - EFA provider has encountered an internal error
    - EFA provider is operating in
    - EFA device has no rdma-read capability
    - as such execution cannot proceed
    - client connect failed
    - no flow steering
    - failed against receive-datapath-manager
    - net plugin returned invalid value
    - Creating new endpoint for domain
    - Initializing a new domain for
    - "Couldn't open AV"
    - "Couldn't open CQ"
    - "Couldn't bind EP"
    - Number of GPUs detected in the
  message: NCCL's network, or its plugin, could not start
  remedy: Match the versions of the plugin, libfabric and the driver; FI_LOG_LEVEL=warn in spec.env shows more.
  elsewhere: Match the versions of the plugin, libfabric and the driver; FI_LOG_LEVEL=warn shows more. If the nodes lack that fabric, set NCCL_NET_PLUGIN=none.
WrongInterface:
  tier: 40
  outcome: Error
  accuses: true
  signatures:
    - no socket interface found
    - "NET/Socket : no interface found"
    - No interface found in the same subnet
    - is neither AF_INET
    - "onnect to 127.…<"
    - "onnect to ::1<"
    - "onnect to 169.254."
    - "onnect to fe80:"
    - "onnect to 172.17.0.1<"
    - No usable listening interface found
    - verify NCCL_OOB_NET_IFNAME
    - Invalid NCCL_COMM_ID
    - "connect [127.…]:"
    - "Gloo connectFullMesh failed…remote=[127."
  clues: [Gloo connectFullMesh failed, "NET/IB : No IP interface found", Call to bind failed, "Unable to find address for:"]
  bystander: true
  message: NCCL has no network interface that joins the nodes
  remedy: Set NCCL_SOCKET_IFNAME in spec.env to the pods' interface, usually eth0; for PyTorch's Gloo, GLOO_SOCKET_IFNAME too.
  elsewhere: Set NCCL_SOCKET_IFNAME and GLOO_SOCKET_IFNAME on every node to the interface that joins them, as ip addr names it there. Docker needs --network=host.
TopologyUnusable:
  tier: 45
  outcome: Error
  accuses: true
  signatures:
    - XML Parse
    - XML Mismatch
    - XML Import Channel
    - XML Export Channel
    - XML …has wrong version
    - Could not open XML graph file
    - XML parser is limited to
    - "too many XML "
    - Attribute … of node … not found
    - KV Convert to str
    - could not find CPU numa ID
    - could not find CPU close to GPU
    - Could not find node of type
    - Failed to find reverse path
    - Could not find rev link
    - No path computed to go from
    - Could not find gpu rank
    - Could not find net id
    - Could not find NET with id
    - Could not find local GPU with rank
    - Could not find any local path from gpu
    - Could not find intermediate GPU
    - Could not find NIC for rank
    - but that NIC is not available
    - "Add … error : could not find"
    - tried to create too many nodes
    - too many Topo links
    - does not loop back to start
    - "Error : ring … does not contain rank"
    - system node not found in XML
    - not found in the list of system hostHashes
  clues:
    - Could not find real path of
    - Could not open XML topology file
    - Could not find a path for pattern
    - "TOPO/NET : "
    - graph/…NCCL WARN
    - ncclTopo…could not find
    - No transport found
    - Failed to write NCCL topology
    - Unable to load hardware topology
    - hwloc failed detecting PCI NIC
  message: NCCL could not use the node's topology, or a file that describes it
  remedy: Check that NCCL_TOPO_FILE, NCCL_GRAPH_FILE and /etc/nccl.conf are for this machine, and that the pod sees /sys.
  elsewhere: Unset NCCL_TOPO_FILE and NCCL_GRAPH_FILE unless they are for this machine, also in /etc/nccl.conf, and let the container see /sys. A newer NCCL often reads a new machine rightly.
NetTransportMismatch:
  tier: 46
  outcome: Error
  accuses: true
  signatures:
    - socketFinalizeAccept…wrong type
    - Detected mixed local …device counts
    - Unexpected number of remote …rails
    - received a packet with invalid protocol version
  clues: [has a different number of devices, Remote feature mismatch, not supported on both sides of the connection]
  bystander: true
  message: The nodes use different networks, or different numbers of adapters
  remedy: Give all nodes the same variables and adapters; by hand, pass each NCCL variable with -x.
  elsewhere: Give all nodes the same NCCL variables and adapters. mpirun passes a variable only with -x, and DeepSpeed only from .deepspeed_env.
IbAsyncEvent:
  tier: 48
  outcome: Failed
  layer: network
  accuses: true
  signatures:
    - async fatal event
    - Got async …catastrophic error
    - Got async …work queue error
    - Got async …CQ error
    - communicator encountered a fatal error
    - marking device with fatal error
    - Fatal error. Detected … failed devices
  clues: [Got async …port error]
  message: An RDMA adapter reported that it, its port or one of its queues had failed
  remedy: Check the port, cable and firmware of the adapter in the evidence, and the node's kernel log.
IbRetryExceeded:
  tier: 50
  outcome: Failed
  layer: network
  accuses: true
  signatures:
    - "Got completion …with error 12,"
    - "Got completion …status=12 "
    - IBV_WC_RETRY_EXC_ERR
    - transport retry counter exceeded
    - Transport retry count exceeded
    - "Got completion …with error 13,"
    - "Got completion …status=13 "
    - IBV_WC_RNR_RETRY_EXC_ERR
  bystander: true
  message: RDMA packets went unanswered, so a link or the peer in the evidence is at fault
  remedy: Test that adapter and peer, limit NCCL_IB_HCA to the compute fabric, or raise NCCL_IB_TIMEOUT in spec.env.
  elsewhere: Test the link between those two adapters with ib_write_bw, and limit NCCL_IB_HCA to the compute fabric. On RoCE check the GID index and PFC. NCCL_IB_TIMEOUT=22 rides out short outages.
EfaSecurityGroup:
  tier: 50
  outcome: Error
  layer: network
  accuses: true
  signatures: [nresponsive receiver, Unreachable remote, reachable by EFA device but handshake failed]
  unless: [connection previously established, was previously responsive]
  bystander: true
  message: EFA packets get no answer
  remedy: Let the nodes' security group send and receive all traffic with itself as the peer, and keep them in one zone.
RankSettingsMismatch:
  tier: 60
  outcome: Error
  layer: job
  signatures:
    - "essage truncated : receiv"
    - collective mismatch error
    - Mismatched collective detected
    - "Bootstrap Root : mismatch in"
    - ranks has already checked in
    - posted incorrect receive info
    - Detected mismatch between collectives on ranks
  clues:
    - caused by a collective mismatch
    - "Got completion …with error 1,"
    - "Got completion …status=1 "
    - IBV_WC_LOC_LEN_ERR
  bystander: true
  message: The ranks disagree on the size or protocol of a transfer
  remedy: Give every rank the same NCCL settings, library and hardware, and check the nodes for an /etc/nccl.conf.
  elsewhere: Make every rank call the same collectives in the same order with the same sizes; TORCH_DISTRIBUTED_DEBUG=DETAIL checks that. Then compare the nodes' NCCL variables and /etc/nccl.conf.
PeerUnreachable:
  tier: 70
  outcome: Error
  layer: network
  accuses: true
  signatures:
    - Call to connect failed
    - NCCL WARN …onnect to … failed
    - "onnect to …> failed :"
    - "onnect to … returned "
    - socketPollConnect…No route to host
    - "exceeded retries ("
    - "exceeded timeouts ("
    - exceeded error retry count
    - unable to complete a TCP connection
    - "ssh: connect to host …timed out"
    - "ssh: connect to host …No route to host"
    - "ssh: connect to host …Network is unreachable"
    - unable to establish a communication connection
    - attempt was made to make a TCP connection between
    - "ssh: connect to host …Host is unreachable"
  clues:
    - daemon has unexpectedly failed after launch
    - No route to host
    - Network is unreachable
    - client socket has timed out
    - client socket has failed to connect
    - SendSocket connect failed
    - Tcp control channel timeout
  bystander: true
  message: A TCP connection between two pods or hosts could not be made
  remedy: Allow every TCP port among the launcher and the workers, in NetworkPolicies and firewalls.
  elsewhere: Check MASTER_ADDR and MASTER_PORT, and that the firewall allows every TCP port between the hosts. If the address in the evidence is on the wrong network, set NCCL_SOCKET_IFNAME.
MpiTransportFailure:
  tier: 70
  outcome: Error
  accuses: true
  signatures:
    - failed to TCP connect to a peer MPI process
    - mca_btl_tcp_endpoint_complete_connect…failed
    - received unexpected process identifier
    - pair of MPI processes are unable to reach each other
    - PML … cannot be selected
    - failed to handshake with a connecting peer MPI
    - accepted a TCP connection from what appears to be
    - detected an inbound MPI TCP connection request
    - at least one MPI process is unreachable
    - ucp_ep_create(…failed
    - UCX ERROR ibv_create_ah
    - "UCX ERROR connect(fd="
    - UCX ERROR no … transport to
    - UCX ERROR no usable transports
    - Failed to resolve UCX endpoint
    - Failed to receive UCX worker address
    - Failed to create UCP worker
    - OFI MTL is aborting the MPI job
    - No components were able to be opened in the pml
    - "Framework: btl"
    - "Framework: pml"
  clues:
    - UCX ERROR
    - btl_tcp…failed
    - invalid value was given for btl_tcp_if
    - pml_ucx…Error
    - hcoll…failed
    - error initializing an OpenFabrics device
    - Open MPI failed an OFI Libfabric library call
  bystander: true
  message: MPI's own traffic took an interface or a transport that does not work here
  remedy: In spec.env, set OMPI_MCA_pml to ob1 and OMPI_MCA_btl_tcp_if_include to the pods' interface.
  elsewhere: This is MPI and not NCCL. Pass --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include with the interface that joins the hosts, or name a provider that works in FI_PROVIDER.
MpiInitFailed:
  tier: 72
  outcome: Error
  signatures:
    - An error occurred in MPI_Init
    - Fatal error in …MPI_Init
    - Fatal error in internal_Init
    - "direct launched using \""
    - It looks like …_init failed for some reason
    - It looks like MPI_INIT failed for some reason
    - PMI2_Init failed
    - No PMIx server was reachable
    - detected a mismatch in versions between two processes
    - pmix_init_server() failed
  clues: ["OPAL ERROR:", "PMIX ERROR:", "ORTE_ERROR_LOG:", PMI_Init…failed]
  message: MPI could not start, most often as it cannot reach its launcher
  remedy: Use the mpirun of the MPI that the tests were built with; under Slurm, try srun --mpi=pmix.
GpuKernelFailed:
  tier: 75
  outcome: Error
  layer: unknown
  accuses: true
  signatures:
    - an illegal memory access was encountered
    - an illegal instruction was encountered
    - unspecified launch failure
    - the launch timed out and was terminated
    - Memory access fault by GPU node
    - hipErrorIllegalAddress
  clues: [HIP failure…cannot be performed in the present state]
  message: A kernel crashed on a GPU
  remedy: Look for Xid lines in the node's kernel log. If every node does it, use another version of NCCL or its plugin.
Segfault:
  tier: 80
  outcome: Error
  layer: job
  accuses: true
  signatures:
    - Segmentation fault
    - Caught signal 11
    - "on signal 11 "
    - "Exit code: 139"
    - "exitcode: -11 "
    - "exitcode : -11 "
    - "(SIGSEGV)"
    - signal SIGSEGV
    - SIGSEGV received
    - "terminated with signal SIGSEGV"
    - "Segfault encountered"
  signals: [SIGSEGV]
  message: A rank crashed with a segmentation fault
  remedy: Use an image whose NCCL, plugin and MPI were built together; if the top frames are UCX, set UCX_TLS=tcp.
  elsewhere: Set PYTHONFAULTHANDLER=1 to see where it crashes. If that is in NCCL or its plugin, use versions that were built together; if in UCX, set UCX_TLS=tcp.
ProcessKilled:
  tier: 80
  outcome: Error
  layer: job
  accuses: true
  signatures:
    - signal 9 (Killed)
    - "Exit code: 137"
    - "srun: error: …: Killed"
    - "srun: error: …: Out Of Memory"
    - oom_kill event
    - oom-kill event
    - ": line … Killed …_perf"
    - Signal 9 (SIGKILL)
    - "exitcode: -9 "
    - "exitcode : -9 "
    - Killed (signal 9)
    - node running low on memory
    - "eason: OOMKilled"
    - "is killed by signal: Killed"
    - "ut of memory: Killed process"
    - "terminated with signal SIGKILL"
  signals: [SIGKILL]
  message: A rank was killed, most often for passing its memory limit
  remedy: Raise the memory limit in spec.resources, which /dev/shm counts towards.
  elsewhere: "Look for `Killed process` in the host's dmesg. Then use less memory, as with fewer data loader workers, or ask for more: Slurm's --mem, Docker's --memory, or the pod's limit."
WorkerLost:
  tier: 90
  outcome: Error
  layer: unknown
  accuses: true
  signatures:
    - has lost communication with a remote daemon
    - Connection to … closed by remote host
    - DUE TO NODE FAILURE
    - "srun: error: Node failure on"
    - "client_loop: send disconnect"
    - "Timeout, server … not responding"
  clues: ["ncclRemoteError: ", was previously responsive, connection previously established, A daemon died unexpectedly]
  bystander: true
  message: A worker went away during the run
  remedy: Look at the events of its pod and its node, then run again.
  elsewhere: This log is a bystander's. Read the log of the host that ended first, and its dmesg or its events.
CollectiveHung:
  tier: 95
  outcome: Error
  layer: unknown
  accuses: true
  symptom: true
  signatures:
    - caught collective operation timeout
    - watchdog got stuck for
    - Heartbeat monitor timed out
    - Timeout at NCCL work
    - ": Test timeout"
  clues: [ctrl timeout cnt, tx comp timeout poll]
  bystander: true
  message: A collective never finished
  remedy: Look at the node that is named, or scan the nodes. If the run was only slow, raise spec.stallTimeout.
  elsewhere: Set TORCH_FR_BUFFER_SIZE=2000, TORCH_NCCL_DUMP_ON_TIMEOUT=1 and TORCH_FR_DUMP_TEMP_FILE to a shared path, and give the dumps and all ranks' logs to `ncclbench diagnose`. For other programs, run ncclras twice during the hang.

MpiNotBuilt:
  tier: 100
  outcome: Error
  stopsTheRun: false
  message: Each process ran the test alone, so the figures say nothing of the network
  remedy: Set spec.image to one whose nccl-tests were built with MPI=1; some images name those *_perf_mpi.
  elsewhere: Build nccl-tests with make MPI=1, against the MPI that launches it. Under Slurm, pass srun --mpi=pmix.
DataCorruption:
  isOwn: true
  tier: 101
  outcome: Failed
  layer: unknown
  accuses: true
  provesFault: true
  stopsTheRun: false
  message: The collective returned wrong values
  remedy: Remove any forced NCCL_PROTO from spec.env, check ACS and the IOMMU, and test fewer nodes to find the one.
  elsewhere: Unset NCCL_PROTO, check ACS and the IOMMU, and test fewer nodes to find the one.
TcpFallback:
  tier: 102
  outcome: Failed
  accuses: true
  provesFault: true
  measured: true
  stopsTheRun: false
  message: Traffic between the nodes went over TCP instead of the fast fabric
  remedy: Remove NCCL_IB_DISABLE from spec.env, check the fabric's device plugin, and set NCCL_NET to forbid the fallback; to measure TCP, set spec.platform to tcp.
  elsewhere: Unset NCCL_IB_DISABLE, and check that ibv_devinfo or fi_info -p efa works where the ranks run; a container needs /dev/infiniband and the fabric's libraries. If the nodes have only plain Ethernet, NCCL_NET=Socket says so.
GpuDirectDisabled:
  tier: 110
  outcome: Passed
  stopsTheRun: false
  notices: [GDR disabled on GDR-supported instance type, "for HMEM, disabling GDR"]
  message: GPUDirect RDMA is off, so data takes a detour through host memory
  remedy: Load nvidia-peermem or use drivers with DMA-BUF, and check NCCL_NET_GDR_LEVEL. Some machines never have it.
  elsewhere: Run modprobe nvidia-peermem on each node, or use the open driver with DMA-BUF, and unset NCCL_NET_GDR_LEVEL. Some machines never have it.
TunerNotLoaded:
  tier: 111
  outcome: Passed
  stopsTheRun: false
  message: AWS's tuner was not loaded, so NCCL may choose slower algorithms on EFA
  remedy: Set NCCL_TUNER_PLUGIN to libnccl-ofi-tuner.so in spec.env, or use aws-ofi-nccl 1.16 or later.
  elsewhere: Set NCCL_TUNER_PLUGIN=libnccl-ofi-tuner.so, or use aws-ofi-nccl 1.16 or later.
AdapterEvent:
  tier: 112
  outcome: Passed
  layer: network
  stopsTheRun: false
  signatures: [async event…port error, Got async …port error, async fatal event, Got async …catastrophic error]
  message: An RDMA adapter reported that it or its port had failed, in a run that still finished
  remedy: Check that adapter, its cable and its switch port, and the node's kernel log.
