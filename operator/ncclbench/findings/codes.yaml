# Every reason and finding that is not a cause in a log; those are in logs/causes.yaml. table.py joins the two and
# describes the fields. Each top-level key is a heading of docs/troubleshooting.md.

Progress:
  Pending:
    meaning: No operator has seen the resource yet
    remedy: If it stays so, run `ncclbench doctor`.
  Starting:
    meaning: The job exists, and its pods are starting
  Queued:
    meaning: A queue such as Kueue holds the job. Only placement.queueTimeout runs meanwhile
    remedy: If it stays so, check the queue's name and its quota.
  Running:
    meaning: The ranks, the scan or the schedule's run are under way
  WaitingForScan:
    meaning: An earlier scan is testing some of the same nodes. This one waits for half of its timeout at most
    remedy: Wait for it, or cancel it.
  Completed:
    outcome: Passed
    severity: info
    meaning: The benchmark or scan passed

A benchmark waits:
  NoGpuNodes:
    outcome: Error
    unplaced: true
    waits: until `startTimeout`
    meaning: No node that the placement allows advertises a GPU
    remedy: Install the GPU device plugin; set spec.machine for a pool scaled to zero, or spec.platform to cpu.
  NotEnoughNodes:
    outcome: Error
    unplaced: true
    waits: until `startTimeout`
    meaning: Too few nodes match the placement and can take pods
    remedy: Add nodes, or change spec.nodes or spec.placement.
  NotEnoughGpus:
    outcome: Error
    unplaced: true
    waits: until `startTimeout`
    meaning: Other pods hold the GPUs, or an earlier benchmark is waiting for the same nodes
    remedy: Free some, or lower spec.nodes or spec.gpusPerNode.
  Unschedulable:
    outcome: Error
    unplaced: true
    waits: until `startTimeout`
    meaning: The scheduler cannot place the pods, for the reason in the message
    remedy: Change spec.placement or spec.resources.
  QuotaExceeded:
    outcome: Error
    waits: until `startTimeout`
    meaning: The namespace's ResourceQuota does not allow the job
    remedy: Raise the namespace's ResourceQuota, or change spec.nodes or spec.resources.
  MpiOperatorMissing:
    outcome: Error
    waits: until `startTimeout`
    meaning: The chart asks for MPIJobs, and the cluster does not serve them
    remedy: Install mpi-operator, or set the chart's backend to auto.
  MpiOperatorNotRunning:
    outcome: Error
    waits: until `startTimeout`
    meaning: The cluster serves MPIJobs, but no controller acts on them
    remedy: Start mpi-operator, or set the chart's value backend to job.
  MissingFabric:
    outcome: Error
    waits: until `startTimeout`
    meaning: Nodes advertise no EFA or RDMA resource. If enough others do, these are only named and left out
    remedy: Install the fabric's device plugin, or set spec.platform to a TCP one.
  DraDriverMissing:
    outcome: Error
    waits: until `startTimeout`
    meaning: The cluster does not serve a kind that the platform's DRA driver brings
    remedy: Install the platform's DRA driver.
  PodNotStarted:
    outcome: Error
    waits: until `startTimeout`
    meaning: A node cannot set up a pod's volumes, network or devices
    remedy: Read the evidence, and check the node's plugins.
  ImagePullFailed:
    outcome: Error
    waits: until `startTimeout`, or a minute if the registry lacks or denies it or three pulls have failed
    meaning: A node cannot pull the image
    remedy: Check spec.image and spec.imagePullSecrets.
  ContainerNotStarted:
    outcome: Error
    accuses: true
    waits: a minute, if a retry can help
    meaning: The container runtime cannot start a container
    remedy: Read the evidence, and check the image.
  JobRefused:
    outcome: Error
    waits: until `startTimeout` while a webhook is down, else a minute if a retry can help
    meaning: The API server or a webhook refuses the job or its pods
    remedy: Correct the spec.
  LogUnavailable:
    outcome: Error
    waits: five minutes, or ten seconds while the job holds GPUs
    meaning: The API server cannot fetch the launcher's log
    remedy: Check that the API server reaches the kubelet of the launcher's node.

A benchmark is refused:
  InvalidSpec:
    outcome: Error
    meaning: The API server took a value that the operator does not. A run that has been launched never ends so
    remedy: Correct it and apply it again.
  UnknownMachine:
    outcome: Error
    meaning: The machine is neither in the catalogue nor among the nodes
    remedy: Correct spec.machine, or set spec.platform and spec.gpusPerNode as well.
  UnknownPlatform:
    outcome: Error
    meaning: There is no platform of that name
    remedy: Set spec.platform to one that the message lists.
  AmbiguousMachine:
    outcome: Error
    meaning: The GPU nodes are of several kinds, and more than one could hold the benchmark
    remedy: Set spec.machine in each benchmark.
  ConflictingPlacement:
    outcome: Error
    meaning: The node selector rules out the machine that the spec names
    remedy: Correct spec.placement.nodeSelector.
  TooManyGpus:
    outcome: Error
    meaning: The spec asks for more GPUs than such a node has
    remedy: Lower spec.gpusPerNode.
  TooManyRows:
    outcome: Error
    meaning: The tables would not fit in the launcher's log
    remedy: Lower spec.cycles, or narrow spec.sizes.
  SpecTooLarge:
    outcome: Error
    meaning: The ranks' settings do not fit in a command
    remedy: Shorten spec.env or spec.sweep.
  UnsupportedCollective:
    outcome: Error
    meaning: The vendor's tests have no program for a collective
    remedy: Change spec.collectives.
  InvalidEnv:
    outcome: Error
    meaning: NCCL would misread or refuse a variable's value
    remedy: Write the value as the message says.
  NothingToSweep:
    outcome: Error
    meaning: NCCL supports none of the sweep's variants here
    remedy: Change spec.sweep.
  NotForThisRunner:
    outcome: Error
    meaning: A field of the spec cannot apply to its runner, or one that the runner needs is missing
    remedy: Change the field that the message names, or spec.runner.
  ImageMismatch:
    outcome: Error
    meaning: The image has no code for the GPU, needs a newer driver, or has too old an nccl-tests. A scan leaves such nodes untested
    remedy: Set spec.image to one that suits, or change the driver or the spec.
  SharedGpus:
    outcome: Error
    meaning: The GPUs are divided by MIG or time slices. If enough other nodes remain, these are only named and left out
    remedy: Use nodes with whole GPUs; on time slices, gpusPerNode 1 also works.
  NameConflict:
    outcome: Error
    meaning: Something else has the name that the job or one of its parts needs. One of our own leftovers is waited for
    remedy: Give the benchmark another name.
  PlatformNotAllowed:
    outcome: Error
    meaning: The platform's pods need privileges that the chart does not allow
    remedy: Have an admin list the platform in the chart's allowPrivilegedPlatforms.
  ImageNotAllowed:
    outcome: Error
    meaning: The image is not among the chart's allowedImages
    remedy: Use an allowed image, or have an admin add this one.
  MetadataNotAllowed:
    outcome: Error
    meaning: The spec sets a label or annotation that can grant devices or credentials, or that the operator acts on
    remedy: Remove it, or have an admin list it in the chart's allowedPodMetadata.
  TooManyNodes:
    outcome: Error
    meaning: A benchmark is above the chart's maxNodesPerBenchmark, or a scan above 10,000 nodes
    remedy: Lower spec.nodes, or narrow the scan's spec.nodeSelector.
  PodSecurityRefused:
    outcome: Error
    meaning: The namespace's Pod Security level forbids the pods
    remedy: Use a namespace whose pod-security.kubernetes.io/enforce label allows what the evidence lists.

A benchmark ends:
  LowBandwidth:
    ofSpeed: true
    outcome: Failed
    accuses: true
    measured: true
    meaning: Bus bandwidth is below your floor, or far below what the hardware should reach
    remedy: Find the node with `ncclbench scan --from NAME`.
    elsewhere: "Check in this order: that NCCL_DEBUG=INFO shows no `Using network Socket`; that it shows GDRDMA; that ACS is off and the IOMMU passes through; each adapter alone, with ib_write_bw. `srun ncclbench preflight` finds a slow node."
  BandwidthCollapsed:
    ofSpeed: true
    outcome: Failed
    accuses: true
    measured: true
    meaning: The largest size reached less than 60% of what a smaller one did
    remedy: Look for congestion or retransmissions under load, a hot part, or a tuner's choice for large messages.
  BandwidthDip:
    outcome: Passed
    meaning: Some sizes are far slower than both smaller and larger ones
    remedy: Look at the tuner, NCCL_ALGO and NCCL_PROTO for those sizes; `sweep.preset` algorithms tries the others.
    elsewhere: Look at the tuner, and try NCCL_ALGO=Ring or Tree and NCCL_PROTO=LL128 or Simple at those sizes.
  VariantSlower:
    outcome: Failed
    measured: true
    meaning: A named variant, whose speed the hardware cannot judge, is far slower than the baseline at the largest sizes
    remedy: Fix the variant. To explore settings without judging them, use the grid of `sweep.env`.
  HighLatency:
    ofSpeed: true
    outcome: Failed
    accuses: true
    measured: true
    meaning: Small messages take longer than expect.maxLatencyUs, or in a scan three times as long as on its peers
    remedy: Check how far apart the nodes are, and their CPU load.
  SlowRail:
    ofSpeed: true
    outcome: Failed
    accuses: true
    measured: true
    meaning: One GPU and its adapters, tested alone, are much slower than the other rails, or fail
    remedy: Run `ncclbench scan --from NAME`, which tries each end with other partners.
  SlowNvlink:
    ofSpeed: true
    isOwn: true
    outcome: Failed
    accuses: true
    measured: true
    meaning: A node alone is much slower between its own GPUs than it should be
    remedy: Reset its GPUs and restart its fabric manager; if it stays slow, have the board replaced.
  SlowGpu:
    isOwn: true
    outcome: Failed
    accuses: true
    measured: true
    meaning: A GPU multiplies matrices or copies its memory much more slowly than its peers
    remedy: Check its cooling, its power limit and its clocks, and that no other process uses it; if it stays slow, have it replaced.
  GpuComputesWrong:
    isOwn: true
    outcome: Failed
    accuses: true
    meaning: A GPU alone multiplied or copied with wrong results
    remedy: Cordon the node, and have that GPU replaced.
  SlowGroup:
    ofSpeed: true
    outcome: Failed
    measured: true
    meaning: A group of spec.parallelism is much slower than the other groups of its kind on as many nodes
    remedy: Run `ncclbench scan --from NAME` to find the node. If the scan passes, the group's flows share a link between switches.
  NoGpuDriver:
    outcome: Error
    accuses: true
    meaning: A pod was given no GPU driver at all
    remedy: Set placement.runtimeClassName to the GPUs' runtime, such as nvidia, or check the node's driver and container toolkit.
  Timeout:
    outcome: Error
    accuses: true
    symptom: true
    meaning: A benchmark, a variant or a scan had not finished at its timeout. What it measured is kept
    remedy: Raise spec.timeout, or measure fewer sizes or iterations.
  StartTimeout:
    outcome: Error
    symptom: true
    meaning: The ranks did not start in time, and nothing showed why
    remedy: Raise spec.startTimeout; pulling a GPU image can take ten minutes.
  QueueTimeout:
    outcome: Error
    meaning: The job was still in its queue at placement.queueTimeout
    remedy: Check the queue's name and its quota, or raise the timeout.
  CpuLimitTooLow:
    outcome: Error
    meaning: The run was slow, and its workers had fewer cores than ranks. It is a warning where the run was fast enough
    remedy: Raise spec.resources.limits.cpu, or the maximum of the namespace's LimitRange.
  UnnamedNode:
    outcome: Error
    meaning: A node joined while a run on many named nodes was being placed, and got one of its workers
    remedy: Run it again.
  Cancelled:
    outcome: Error
    meaning: spec.cancel stopped it. What it measured is kept
  JobDeleted:
    outcome: Error
    meaning: Something deleted the job before it finished
    remedy: Run it again.
  WorkerDeleted:
    outcome: Error
    meaning: Something deleted a pod of the job
    remedy: Run it again.
  WorkerEvicted:
    outcome: Error
    meaning: A pod was evicted or preempted
    remedy: Run it again; spec.placement.priorityClassName guards against preemption.
  LauncherStopped:
    outcome: Error
    meaning: The launcher got a signal before it finished
    remedy: Run it again.
  TwoLaunchers:
    outcome: Error
    meaning: Kubernetes made the launcher twice, as it can when its API server restarts, and both ran
    remedy: Run it again.
  WorkerFailed:
    outcome: Error
    accuses: true
    symptom: true
    meaning: A worker exited by itself while the launcher ran
    remedy: Read the evidence, and check spec.image.
  NodeRefusedPod:
    outcome: Error
    accuses: true
    meaning: A node's kubelet would not admit a pod that was scheduled to it
    remedy: Check that node's devices and its device plugins.
  NoResults:
    outcome: Error
    accuses: true
    meaning: The program printed no rows
    remedy: Check that the program is nccl-tests and that its whole output is in the log.
  TooFewRanks:
    outcome: Error
    meaning: Fewer ranks or nodes took part than were asked for
    remedy: Use an image whose nccl-tests were built with MPI=1, against the Open MPI that launches them.
  RanElsewhere:
    outcome: Error
    meaning: With `scan_fleet`, the log that `run` returned lists other hosts than those of the test
    remedy: Make `run` start the ranks on exactly `test.hosts`.
  Incomplete:
    outcome: Error
    accuses: true
    meaning: The table lacks its footer or some of its rows
    remedy: Run it again.
  LogTruncated:
    outcome: Error
    meaning: The start or the end of the launcher's log is missing
    remedy: Run it again.
  LogUnreadable:
    outcome: Error
    meaning: The log is past a limit of the reader
    remedy: Check that the image's program is nccl-tests.
  EndedBySignal:
    outcome: Error
    accuses: true
    meaning: The exit status shows that a signal ended a rank, and no line says why
    remedy: Read the end of the log, and the kernel logs of the nodes.
  UnknownFailure:
    outcome: Error
    accuses: true
    meaning: The run failed, and no known cause fits. The evidence has the most telling lines
    remedy: Read the evidence and the whole log; NCCL_DEBUG=INFO shows more.

Warnings and notes:
  BelowExpected:
    ofSpeed: true
    outcome: Passed
    meaning: Bus bandwidth is somewhat below what the hardware should reach
    remedy: Find the node with `ncclbench scan --from NAME`.
    elsewhere: "Check in this order: that NCCL_DEBUG=INFO shows no `Using network Socket`; that it shows GDRDMA; that ACS is off and the IOMMU passes through; each adapter alone, with ib_write_bw. `srun ncclbench preflight` finds a slow node."
  AboveExpected:
    outcome: Passed
    meaning: Bus bandwidth is far above what the hardware can reach, so the expected figure is wrong and nothing can fail
    remedy: Check the machine and the stated rates; networkGbits is that of all of a node's adapters together.
  OverSockets:
    outcome: Passed
    meaning: Traffic between nodes with NVLink or Infinity Fabric went over TCP sockets, and such machines nearly always have a faster network
    remedy: Check the fabric's device plugin; if TCP is meant, set spec.platform to tcp.
    elsewhere: Unset NCCL_IB_DISABLE, and check that ibv_devinfo or fi_info -p efa works where the ranks run. If TCP is meant, set NCCL_NET=Socket.
  RateOfBothDirections:
    outcome: Passed
    meaning: The stated rate of the GPUs' links is twice their known one, as in a data sheet, so the known one was used
    remedy: State the rate of one direction, or leave it out.
  DebugFileSet:
    outcome: Passed
    meaning: NCCL_DEBUG_FILE sends NCCL's messages to a file in each worker, so the result cannot say what loaded or why a run failed
    remedy: Remove NCCL_DEBUG_FILE from spec.env; `ncclbench logs` shows the messages.
  FloorTooLow:
    outcome: Passed
    meaning: The floor on the share of the expected figure is so low that it was probably meant as a fraction
    remedy: Give it in percent, such as 90.
  EmptyRows:
    outcome: Passed
    meaning: Some rows have a time or a bandwidth of 0 or inf, so nothing was measured at those sizes
    remedy: Run it again, with more iterations.
  UnexplainedWarnings:
    outcome: Passed
    severity: info
    meaning: The run finished, and NCCL printed warnings that are not known to be harmless
    remedy: Read them in the log.
  BandwidthNotJudged:
    outcome: Passed
    severity: info
    meaning: No expected figure fits this run, for the reason in the message
    remedy: Set a floor with expect.minBusbwGBps or --min-busbw.
  LatencyNotJudged:
    outcome: Passed
    meaning: A ceiling on latency was given, and no size is 1 KiB or less
    remedy: Lower sizes.min.
  NetworkMayBeHidden:
    outcome: Passed
    severity: info
    meaning: On two nodes all_reduce can pass with a network at half speed
    remedy: "To test the network, add the network check, run all_gather, or set NCCL_ALGO: Ring."
    elsewhere: To test the network, run all_gather_perf, or set NCCL_ALGO=Ring.
  ComputeNotCompared:
    outcome: Passed
    severity: info
    meaning: The compute check had no second GPU of the same model, so only its values were checked
    remedy: Run it on more GPUs.
  CheckFailed:
    outcome: Passed
    meaning: A check did not pass, in a way that does not decide the outcome
    remedy: Read the log, with `ncclbench logs`. Loopback fails on healthy nodes whose rails cannot reach each other.
  MissingAdapter:
    outcome: Passed
    meaning: NCCL lists fewer adapters on a host than on its peers. It skips a port that is down without a word
    remedy: Check that adapter's port and cable, and that the pod was given it.
  OddReading:
    outcome: Passed
    meaning: A device's reading is not as it should be, and no measured shortfall was traced to it
    remedy: Watch that device, and have it checked if the reading comes back.
  ReadingsIncomplete:
    outcome: Passed
    severity: info
    meaning: The GPUs' own tool did not answer in time on a node, so its GPUs were not read
    remedy: Run nvidia-smi or amd-smi on the node; one that hangs there points to a GPU or its driver.
  NcclDiagnostic:
    outcome: Passed
    meaning: NCCL's own diagnostics, which NCCL_RUN_DIAGNOSTICS=1 turns on, report a problem
    remedy: Check the GPUs or the adapter that the line names.
  BareRows:
    outcome: Passed
    meaning: The rows have no header or footer, so nothing shows that the run finished
    remedy: Give the whole log.
  MissingRows:
    outcome: Passed
    meaning: The largest sizes are missing from a table that is otherwise whole
    remedy: "Lower spec.sizes.max: sizes that do not fit a GPU are left out."
    elsewhere: "Lower -e: sizes that do not fit a GPU are left out."
  EarlierFailure:
    outcome: Passed
    meaning: A command above the table crashed, and left no table of its own
    remedy: Check that no run is missing.
  ValuesNotChecked:
    outcome: Passed
    meaning: The program was asked to check its values, and did not
    remedy: Use an image with a newer nccl-tests.
  UnusedExpectation:
    outcome: Passed
    meaning: spec.expect has limits for a collective that is not run
    remedy: Add the collective to spec.collectives, or remove its limits.
  UnknownNode:
    outcome: Passed
    meaning: placement.nodeNames has a name that no node has, and enough of the others exist
    remedy: Correct the name.
  NoGangScheduling:
    outcome: Passed
    meaning: The built-in Job passes placement.schedulingPolicy on only to Volcano
    remedy: Install mpi-operator, or set placement.schedulerName to volcano.
  NoFastFabric:
    outcome: Passed
    meaning: The nodes advertise no EFA or RDMA resource, so the run measures TCP
    remedy: Install the fabric's device plugin, or set spec.platform if TCP is meant.
  FewerGpus:
    outcome: Passed
    meaning: The nodes advertise fewer GPUs than their machine has
    remedy: Check their GPUs and device plugin.
  FewerAdapters:
    outcome: Passed
    meaning: The nodes advertise fewer adapters than their machine can have
    remedy: Launch them with every adapter, or state their rate in spec.hardware.networkGbits.
  UnknownVariable:
    outcome: Passed
    meaning: NCCL has no variable of that name
    remedy: Correct the name; the finding gives the nearest real one.
  SettingDiffers:
    outcome: Passed
    meaning: NCCL reports another value for a variable than was set
    remedy: A plugin may override it, or NCCL misread it.
  SettingNotUsed:
    outcome: Passed
    meaning: NCCL went on without a plugin, a tuner, a file or a setting that was asked for, so the figures are not those of it
    remedy: Correct its name, path or value; the evidence has NCCL's own words.
  HostsDiffer:
    outcome: Passed
    meaning: The hosts of one run report different plugins, tuners or settings, or only some have NVLS
    remedy: Check those hosts' /etc/nccl.conf, the libraries that they mount, and their fabric manager.
  NcclShadowed:
    outcome: Passed
    meaning: The NCCL that was loaded is older than nccl-tests' headers, or than the image's tag says
    remedy: Put the intended library's folder in spec.libraryPath.
  VersionNotChecked:
    outcome: Passed
    meaning: A floor on NCCL's version was given, and the log shows no version
    remedy: Leave NCCL_DEBUG at INFO, WARN or VERSION.
  MscclppNotLoaded:
    outcome: Passed
    meaning: Nothing shows that MSCCL++ was loaded, so the figures are probably NCCL's
    remedy: Check that mscclpp.library is libmscclpp_nccl.so.
  MscclppFellBack:
    outcome: Passed
    meaning: MSCCL++ handed the collective to NCCL, as it does on several nodes and for most collectives
    remedy: See mscclpp.fallback.
  SamePlugin:
    outcome: Passed
    meaning: A variant with a libraryPath loaded the same plugin and NCCL as the baseline
    remedy: Check that the folder holds libnccl-net.so or the NCCL library.
  NotSaved:
    outcome: Passed
    meaning: The cluster refused the ConfigMap for the log or the details
    remedy: Allow more ConfigMaps.

A scan ends:
  BadNodes:
    outcome: Failed
    meaning: The scan has named bad nodes
    remedy: Repair or replace the hardware, then test it with `ncclbench scan --node NAME`.
  FaultyParts:
    outcome: Failed
    meaning: The bad nodes' faults were traced to these parts
    remedy: Have the part reseated or replaced, and for an adapter its cable and switch port checked.
  SwitchPathUnproven:
    outcome: Passed
    meaning: A node had no free partner, and passed alone. Its path through the switches to other nodes was not tested
    remedy: Scan it again when another node of its kind is free.
  NotAccepted:
    outcome: Failed
    meaning: With accept, no node is bad, but a criterion was not met
    remedy: Read status.criteria.
  MachineReturned:
    outcome: Passed
    meaning: The history knows this machine as an earlier Node, which was bad and has not passed since
    remedy: Ask what was repaired. A fault that comes and goes needs several tests, as with --min-passes 5.
  FaultyPartMoved:
    outcome: Passed
    meaning: A part that was faulty in another machine is now in this one
    remedy: Ask whether the part was repaired, and have it replaced if not.
  MissingNodes:
    outcome: Failed
    meaning: Fewer nodes match than spec.expectedNodes
    remedy: Look for nodes that never joined the cluster.
  FleetSlow:
    outcome: Failed
    meaning: Many nodes are slow alike, so none is accused. It is only a warning while their median is at least 80% of the expected figure
    remedy: "Look at what they share: image, settings, fabric."
  FleetFailing:
    outcome: Failed
    meaning: Many nodes fail alike, so none is accused
    remedy: "Look at what they share: image, settings, fabric."
  SlowDomain:
    outcome: Failed
    meaning: No node of a topology domain passed, most of them fail now and then, or the domain is slow to both of its neighbours
    remedy: Check what those nodes share.
  SlowLink:
    outcome: Failed
    meaning: Good nodes are slow between two domains
    remedy: Check the links between them.
  FinalRunFailed:
    outcome: Failed
    meaning: The run on all good nodes together failed. It is an Error where that run measured nothing
    remedy: Read the benchmark that the finding names.
  TooFewToTell:
    outcome: Failed
    meaning: A test failed among three nodes or fewer, so nobody has two good partners
    remedy: Scan them with more of their kind.
  Inconclusive:
    outcome: Failed
    meaning: Tests failed, and they do not show which node is at fault
    remedy: Scan again.
  Intermittent:
    ofSpeed: true
    outcome: Failed
    meaning: Nodes passed some tests and failed others. They are bad where chance cannot explain it, else inconclusive
    remedy: Look for a link that flaps or a part that overheats; scan them again with minPasses.
  TooNoisy:
    outcome: Failed
    meaning: So many tests fail between working nodes that one which fails now and then cannot be told from the rest
    remedy: Look at what they share; if only speed varies, lower spec.maxParallel or raise spec.tolerancePercent.
  NodeLost:
    outcome: Failed
    meaning: A node stopped being Ready, or left the cluster, during its test. It is not marked
    remedy: Read its kernel log, and scan it again.
  TargetNotFound:
    outcome: Error
    meaning: A part of spec.targets, or a name in the template, matches no node that the scan can test
    remedy: Correct it.
  PreflightBroken:
    outcome: Error
    meaning: A preflight measured nothing, through a fault of its own. The job starts unless --strict is given
    remedy: If a port is named, choose another with --port.
  TooFewNodes:
    outcome: Error
    meaning: Fewer than two nodes match
    remedy: Change spec.nodeSelector; with no GPUs, use platform cpu.
  TooManyUntested:
    outcome: Error
    meaning: More nodes are untested than spec.maxUntested allows
    remedy: Scan when they are free, or raise spec.maxUntested.
  BenchmarkRefused:
    outcome: Error
    meaning: The cluster refuses the scan's benchmarks
    remedy: Read the cluster's answer in the message, and correct spec.template or the quota.
  Untested:
    outcome: Passed
    meaning: Some nodes were not tested, within spec.maxUntested
    remedy: Scan them when they are free.
  LinksUntested:
    outcome: Passed
    meaning: Some tests across domains could not run
    remedy: Scan again.
  OneOffFailure:
    outcome: Passed
    meaning: A test failed, and both of its nodes then passed six more, or its link between domains did not fail again
    remedy: Watch whether the same nodes recur.
  ActionNotAllowed:
    outcome: Passed
    meaning: spec.onBadNode asks for more than the chart allows, or the cluster refuses a change of a Node
    remedy: Have an admin raise the chart's nodeActions.allow.
  TaintCapReached:
    outcome: Passed
    meaning: As many nodes are out of service as the chart allows, so further bad nodes get only the label, and the condition Unknown
    remedy: Repair some, or raise nodeActions.maxTainted.
  MarkKept:
    outcome: Passed
    meaning: A marked node passed a test that could not have found the cause of its mark
    remedy: Scan it as the message says.
  DoubtfulPartner:
    outcome: Passed
    meaning: In a scan with targets, a borrowed node failed. It becomes suspect, and is not marked
    remedy: Scan it with --node.
  IgnoredInScan:
    outcome: Passed
    meaning: The template sets a field that the scan decides itself
    remedy: Remove it.
  LogsLeftOut:
    outcome: Passed
    meaning: "`analyze --fleet` could not use some files, and went on without them. If one shows a failed run, the fleet does not pass"
    remedy: Read them by themselves with `ncclbench analyze`.

A node in a scan:
  BelowPeers:
    ofSpeed: true
    outcome: Failed
    accuses: true
    meaning: Its pairs passed by themselves, but were more than spec.tolerancePercent slower than their peers
    remedy: Check the node's adapters and cables.
  BelowHistory:
    outcome: Failed
    ofSpeed: true
    meaning: It kept up with the others in its scan, and is a fifth below what it, or its kind, reached in the same test before. It is not marked
    remedy: Look at what has changed. To accept the new speed, remove the annotation ncclbench.dev/results from all nodes of that kind.
  MissingDevices:
    isOwn: true
    outcome: Failed
    accuses: true
    meaning: It advertises fewer GPUs than its machine has, or fewer devices than it passed with, or than its kind usually has. In `doctor` this is a warning
    remedy: Check their device plugin.
  Busy:
    meaning: It is untested, as a pod holds its GPUs
    remedy: Scan when it is free, or set spec.idleOnly to false.
  Cordoned:
    meaning: It is untested, as it is cordoned
    remedy: Set spec.includeCordoned.
  Tainted:
    meaning: It is untested, as it has a taint that the template does not tolerate
    remedy: Add a toleration to the template's placement.
  NotReady:
    meaning: It is untested, as it is not Ready
    remedy: Check its kubelet.
  Gone:
    meaning: It left the cluster during the scan
  NoPartner:
    meaning: It is untested, as no other node of its kind is free
    remedy: Scan it with more of its kind.
  StillStarting:
    meaning: It is untested, as it came up in the last ten minutes and a device plugin has not registered yet
    remedy: Scan it again soon.
  BenchmarkDeleted:
    outcome: Error
    meaning: Something deleted the benchmark of its test
    remedy: Scan again.

A schedule:
  Scheduled:
    meaning: It waits for its next time
  Suspended:
    meaning: spec.suspend is set, so no run starts by the clock
  InvalidSchedule:
    outcome: Error
    meaning: The cron line is invalid, or never fires
    remedy: Give five cron fields, or a word such as @daily.
  UnknownTimeZone:
    outcome: Error
    meaning: There is no time zone of that name
    remedy: Use an IANA name, such as Europe/Berlin.
  RunRefused:
    outcome: Error
    meaning: The cluster refused the benchmark or scan of one run
    remedy: Read the Event, and correct the template or the quota.
  Deleted:
    outcome: Error
    meaning: Something deleted a run before it was recorded
    remedy: Trigger another run.
  Regressed:
    outcome: Failed
    meaning: A figure is clearly below those of earlier runs
    remedy: Undo the change that the message names, or accept the drop with the annotation ncclbench.dev/accept.

A guard:
  Guarding:
    meaning: It tests the nodes that are due, as they fall idle
  GuardNotAllowed:
    outcome: Error
    meaning: The operator may not change Nodes, so a guard can keep no record and tests nothing
    remedy: An admin can set the chart's value nodeActions.allow to Taint.
  TestsKeepFailing:
    outcome: Error
    meaning: The guard's last three scans all ended in an Error, so it proves nothing. It keeps trying
    remedy: Read the latest scan, and correct spec.scanTemplate.
  GateDeadline:
    outcome: Passed
    meaning: A new node had not passed at its deadline, and was released or is held, as startupTaint.onDeadline says. One that has failed a test is always held
    remedy: If its devices never appeared, let the drivers and device plugins tolerate the taint.
  NodeReleased:
    meaning: A new node passed, and its start-up taint was removed
  NodeChanged:
    meaning: NcclHealthy is Unknown, as the node was replaced or rebooted, or has a new kernel or driver
  PassExpired:
    meaning: NcclHealthy is Unknown, as the node's pass is older than the guard's retestAfter
  NeverTested:
    meaning: NcclHealthy is Unknown, as no scan has judged the node yet

A training job:
  NoFailureFound:
    outcome: Passed
    severity: info
    meaning: Nothing that `diagnose` was given shows a failure. It measures nothing, so the job may still be slow or hanging
    remedy: If the job hangs now, run ncclras twice on one of its nodes and give both outputs. If it is slow, run it with NCCL_DEBUG=INFO, or test its nodes with `ncclbench preflight`. `ncclbench analyze` judges the output of nccl-tests.
  JobException:
    outcome: Error
    meaning: The job's own code raised an exception
    remedy: Correct the line of code that is named.
  RankAbsent:
    outcome: Error
    meaning: A rank never joined the job, or never reached a collective for which the others waited
    remedy: Find out what that rank does instead, with py-spy dump --pid while the job hangs. Look for a branch, a checkpoint or a shorter data set on that rank alone.
  CollectiveMismatch:
    outcome: Error
    meaning: The ranks called different collectives, or gave them different sizes
    remedy: Make every rank call the same collectives in the same order. TORCH_DISTRIBUTED_DEBUG=DETAIL checks each call.
  GpuStalled:
    outcome: Failed
    meaning: A rank's GPU never finished a collective that all its peers finished
    remedy: Look for Xid lines in that node's dmesg, and test it.
  JobStopped:
    outcome: Error
    meaning: Something outside the job ended it, such as a time limit, a preemption or a closed terminal
    remedy: Raise the time limit or the priority. After a SIGHUP, start it in tmux or through the scheduler, as torchrun ignores nohup.
  NodeHasFailed:
    outcome: Passed
    meaning: A node of the job failed its last test
    remedy: Keep the job off it; `ncclbench report node/NAME` shows why.
  InputLeftOut:
    outcome: Passed
    meaning: Some files or logs could not be read
    remedy: Read the evidence; the answer may lie in what is missing.

Comparing two results:
  NoDrop:
    outcome: Passed
    severity: info
    meaning: No range of sizes is slower than allowed
  BandwidthDropped:
    outcome: Failed
    meaning: A range of sizes is slower than allowed. It is also the reason of a schedule's condition Regressed
    remedy: Look at what changed between the two runs.
  TooNoisyToCompare:
    outcome: Error
    meaning: After its last round, `ab` could neither show a loss nor rule one out
    remedy: Raise --max-rounds or --iterations, or leave out the noisy sizes with --min-size.
  NotComparable:
    outcome: Error
    meaning: The results differ in what they measured, or one is no sound measurement
    remedy: Repeat the first with `ncclbench run --from`.

The installation:
  NotInstalled:
    outcome: Error
    meaning: The cluster has no ncclbench CRDs
    remedy: Install the chart.
  OperatorNotRunning:
    outcome: Error
    meaning: No ncclbench operator is ready
    remedy: Run `kubectl get pods -A -l app.kubernetes.io/name=ncclbench`.
  OperatorNotChecked:
    outcome: Passed
    severity: info
    meaning: You may not list Deployments, so `doctor` assumes the chart's default values
    remedy: Give its values with --values.
  PodsNotChecked:
    outcome: Passed
    severity: info
    meaning: You may not create pods in the namespace, so `doctor` could not try the real ones as a dry run
    remedy: Have an admin run it.
  ImageNotChecked:
    outcome: Passed
    meaning: The spec names an image whose contents are not known, and the runner nccl-tests needs its programs there
    remedy: For a training image, which has PyTorch and none of those, set spec.runner to torch.
  NoRuntimeClass:
    outcome: Passed
    meaning: The cluster has a RuntimeClass for its GPUs, on a distribution where that is not the default
    remedy: Set placement.runtimeClassName, or the platform's in the chart's values.
  TaintNotTolerated:
    outcome: Passed
    meaning: A DaemonSet that provides GPUs or adapters does not tolerate a taint of ours, so after a reboot a tainted node lacks its devices and cannot pass
    remedy: Add the tolerations to its chart's values, as docs/guard.md shows.
  QueueCannotAdmit:
    outcome: Error
    meaning: The LocalQueue does not exist, or its ClusterQueue does not list a resource that the pods ask for
    remedy: Correct placement.queue, or add the resource to the ClusterQueue.
  UnknownField:
    outcome: Passed
    meaning: The spec has fields or values of a newer release, which this operator ignores. With failOnWarning it is an Error
    remedy: Upgrade the operator.
  CrdOutdated:
    outcome: Passed
    meaning: The CRD is older than the operator and lacks fields of the status. Nothing is lost meanwhile
    remedy: Apply this release's CRDs.

Only in conditions and Events:
  Judged:
    meaning: The speed of every run was checked
  NotJudged:
    meaning: The speed of some run was not checked
  NoRegression:
    meaning: No figure of the schedule is clearly below the earlier ones
  Created:
    meaning: The operator created a job, or a schedule's run
  RunPassed:
    meaning: A schedule's run passed
  RunFailed:
    meaning: A schedule's run ended as Failed
  RunError:
    meaning: A schedule's run ended as an Error
  BadNode:
    meaning: A scan found this node bad
  NodeCleared:
    meaning: This node passed a scan, so our label and taint were removed
