"""One example of each cause in the catalogue, as a log and after the launcher's filter."""

import itertools
import shutil
import subprocess

import pytest

from ncclbench.logs import causes, hints
from ncclbench.platforms.settings import Settings
from ncclbench.verdict.context import Context
from testbed.shell import REPOSITORY
from tests import logs
from tests.logs import codes, info, result, warn

START = logs.header()
FALLOUT = warn("socketProgress: Connection closed by remote peer host-1<4711>", "host-0") + (
    "host-0: Test NCCL failure common.cu:958 'remote process exited or there was a network error'\n"
    "mpirun detected that one or more processes exited with non-zero status, thus causing\n"
)
SOCKETS = info("Using network Socket") + logs.table(4)
EFA = info("NET/OFI Selected Provider is efa (found 32 nics)", "Using network Libfabric")


def cuda(error):
    return f"{START}host-1: Test CUDA failure common.cu:892 '{error}'\n{FALLOUT}"


def nccl(message, where="init.cc:120"):
    return START + warn(message, where=where) + FALLOUT


EXAMPLES = {
    "PythonMissing": "The image has no Python 3.9 or later\n",
    "TorchMissing": "ModuleNotFoundError: No module named 'torch'\n",
    "TorchUnsuitable": "RuntimeError: Distributed package doesn't have NCCL built in\n",
    "PortInUse": "The server socket has failed to listen on any local network address. port: 29500\n",
    "DnsFailure": "ssh: Could not resolve hostname w-1.w: Name or service not known\n",
    "SshRefused": "ssh: connect to host w-1 port 2222: Connection refused\nORTE was unable to reliably start\n",
    "SshAuthFailed": "root@w-1: Permission denied (publickey,password).\n",
    "MpiDaemonMissing": "bash: line 1: orted: command not found\n",
    "MpiNotEnoughSlots": "There are not enough slots available in the system to satisfy the 16\n",
    "ExecutableMissing": "mpirun was unable to launch the specified application as it could not access\n",
    "LibraryMissing": "all_reduce_perf: error while loading shared libraries: libnccl.so.2: cannot open\n",
    "PreloadFailed": "ERROR: ld.so: object '/x.so' from LD_PRELOAD cannot be preloaded (wrong ELF class): ignored.\n"
    + logs.table(),
    "NcclTooOld": "all_reduce_perf: symbol lookup error: all_reduce_perf: undefined symbol: ncclCommSplit\n",
    "UnknownFlag": "./all_reduce_perf: invalid option -- 'N'\n",
    "InvalidArgument": "invalid type fp4, defaulting to float .. \n" + logs.table(),
    "UnsupportedAlgorithm": nccl("Error : no algorithm/protocol available for function AllGather"),
    "GpuHardwareFault": cuda("uncorrectable ECC error encountered"),
    "FabricManagerDown": cuda("system not yet initialized"),
    "CudaDriverTooOld": cuda("CUDA driver version is insufficient for CUDA runtime version"),
    "CudaArchMismatch": cuda("no kernel image is available for execution on the device"),
    "GpuNotVisible": cuda("no CUDA-capable device is detected"),
    "DuplicateGpu": nccl("Duplicate GPU detected : rank 8 and rank 9 both on CUDA device 53000"),
    "GpuOutOfMemory": cuda("out of memory"),
    "ImexMissing": nccl("MNNVL (cliqueSize 8) is available but not working on this system"),
    "SharedMemoryTooSmall": nccl("Error: failed to extend /dev/shm/nccl-Ab3 to 9637892 bytes"),
    "NcclVersionMismatch": nccl("Mismatched NCCL version detected : rank 0 version 22707 rank 8 version 22304"),
    "MemlockLimit": nccl("Call to ibv_reg_mr_iova2 failed with error Cannot allocate memory"),
    "IbGidMismatch": nccl("Call to ibv_modify_qp failed with error Network is unreachable"),
    "GpuDirectFault": nccl("NET/IB : Got completion from peer 10.0.0.2<9> with error 4, opcode 0, len 0"),
    "NvlsFailure": nccl("Cuda failure 1 'invalid argument'", "transport/nvls.cc:158"),
    "P2pFailure": nccl("failed to open CUDA IPC handle : 30 unknown error"),
    "EfaProviderMissing": nccl("NET/OFI Couldn't find any optimal provider"),
    "NetPluginMissing": nccl("Error: network gIB not found."),
    "IbDeviceMissing": nccl("NET/IB : Unable to open device mlx5_0"),
    "NetPluginInitFailed": nccl("NET/OFI aws-ofi-nccl initialization failed"),
    "WrongInterface": nccl("Bootstrap : no socket interface found"),
    "IbRetryExceeded": nccl("NET/IB : Got completion from peer 10.0.0.2<9> with error 12, opcode 0, len 0"),
    "EfaSecurityGroup": nccl("NET/OFI Request completed with error. RC: 103. Error: Unresponsive receiver."),
    "RankSettingsMismatch": nccl("Message truncated : received 1024 bytes instead of 256"),
    "PeerUnreachable": nccl("socketStartConnect: Connect to 10.0.0.9<4711> failed : No route to host"),
    "MpiTransportFailure": "WARNING: Open MPI failed to TCP connect to a peer MPI process.  This\n",
    "Segfault": START + "[host-1:00041] Signal: Segmentation fault (11)\n" + FALLOUT,
    "ProcessKilled": START
    + FALLOUT
    + "mpirun noticed that process rank 9 with PID 0 on node host-1 exited on signal 9 (Killed).\n",
    "WorkerLost": START + "ORTE has lost communication with a remote daemon.\n",
    "MpiLaunchRefused": "mpirun has detected an attempt to run as root.\n",
    "CudaStubLoaded": cuda("CUDA driver is a stub library"),
    "GpuUnavailable": cuda("CUDA-capable device(s) is/are busy or unavailable"),
    "GpuMemoryRegistrationFailed": nccl("Call to ibv_reg_dmabuf_mr failed with error Invalid argument"),
    "OpenFilesLimit": nccl("socketTryAccept: Accept failed: Too many open files"),
    "HostOutOfMemory": nccl("Failed to malloc 4194304 bytes"),
    "IbLinkTypeMismatch": nccl("NET/IB : Attempted to merge incompatible devices: [0]a:1/IB and [1]b:1/RoCE."),
    "GkeConfigRefused": nccl("NCCL/NET (shim) mismatch enforced: NCCL_PROTO=LL (expected Simple)"),
    "TopologyUnusable": nccl("XML Topology has wrong version 7, 1 needed", "graph/xml.cc:290"),
    "NetTransportMismatch": nccl("socketFinalizeAccept from 10.0.0.2<9>: wrong type 3 != 4"),
    "IbAsyncEvent": nccl("NET/IB : mlx5_6:1 async fatal event: local catastrophic error"),
    "MpiInitFailed": 'The application appears to have been direct launched using "srun",\n',
    "GpuKernelFailed": cuda("an illegal memory access was encountered"),
    "CollectiveHung": START + "host-1: Test timeout (600s) common.cu:321\n",
    "MpiNotBuilt": logs.header(1, 1) * 2 + logs.rows(ranks=1) * 2 + logs.FOOTER * 2,
    "DataCorruption": START + logs.row(1024, 1, wrong=256) + logs.FOOTER,
    "TcpFallback": info("NCCL_IB_HCA set to mlx5") + SOCKETS,
    "GpuDirectDisabled": info("Using network IB", "NET/IB : GPU Direct RDMA Disabled for HCA 0 'mlx5_0'")
    + logs.table(),
    "AdapterEvent": warn("NET/IB : mlx5_0:1 Got non-fatal async event: port error(10)") + logs.table(),
    "GkePluginMismatch": START
    + warn("Error loading libnccl-net_internal.so: libcudart.so.13: cannot open shared object file")
    + FALLOUT,
    "TunerNotLoaded": EFA
    + info("TUNER/Plugin: Could not find: libnccl-tuner.so. Using internal tuner plugin.")
    + logs.table(),
}
# Every other cause is the set-up's fault, and so an Error.
OUTCOMES = {
    "GpuHardwareFault": "Failed",
    "FabricManagerDown": "Failed",
    "GpuDirectFault": "Failed",
    "NvlsFailure": "Failed",
    "P2pFailure": "Failed",
    "IbRetryExceeded": "Failed",
    "IbAsyncEvent": "Failed",
    "DataCorruption": "Failed",
    "TcpFallback": "Failed",
    "GpuDirectDisabled": "Passed",
    "TunerNotLoaded": "Passed",
    "AdapterEvent": "Passed",
}


@pytest.mark.parametrize("code", causes.catalogue())
def test_the_cause_comes_first_with_its_line(code):
    judged, outcome = result(EXAMPLES[code]), OUTCOMES.get(code, "Error")
    first = judged.findings[0]
    assert (judged.phase, first.code) == (outcome, code)
    assert first.evidence in " ".join(EXAMPLES[code].split())
    assert len(codes(judged, "error")) == (outcome != "Passed")


@pytest.fixture(scope="module", params=[awk for awk in ("mawk", "gawk", "awk") if shutil.which(awk)][:2])
def trim(request, tmp_path_factory):
    state = tmp_path_factory.mktemp("state")
    for name, texts in (("info_hints", hints.info_hints()), ("other_hints", hints.other_hints())):
        (state / name).write_text("".join(f"|{text}|\n" for text in texts))
    script = REPOSITORY / "operator/ncclbench/launch/scripts/trim.awk"
    command = [request.param, "-v", "runs=50", "-v", f"state={state}", "-f", script]
    return lambda log: subprocess.run(command, input=log, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("code", causes.catalogue())
def test_the_launcher_keeps_what_the_diagnosis_needs(trim, code):
    flood = "".join(info(f"Channel {at:02} : 3[3] -> 4[4] via P2P/CUMEM") + f"chatter {at}\n" for at in range(400))
    log = flood + EXAMPLES[code] + flood
    trimmed = trim(log)
    assert len(trimmed) < len(log) / 4
    before, after = result(EXAMPLES[code]), result(trimmed)
    assert (after.findings[0], after.environment) == (before.findings[0], before.environment)


def on(machine):
    catalogue = Settings().catalogue
    return Context(catalogue.machines[machine], catalogue.platforms[catalogue.machines[machine].platform])


def test_sockets_are_a_fault_only_where_a_fabric_should_be():
    fallen = result(SOCKETS, on("p5.48xlarge"))
    assert (fallen.phase, fallen.reason) == ("Failed", "TcpFallback")
    assert "TcpFallback" not in codes(result(info("NET/IB : No device found.") + SOCKETS))
    assert result(info("Using network Socket") + logs.table(480, nodes=1), on("p5.48xlarge")).phase == "Passed"


def test_the_cause_of_a_fallback_comes_before_it():
    judged = result(info("NET/OFI No eligible providers were found") + SOCKETS, on("p5.48xlarge"))
    assert (judged.phase, codes(judged, "error")) == ("Failed", ["EfaProviderMissing", "TcpFallback"])


def test_early_attempts_and_harmless_warnings_do_not_fail_a_whole_run():
    judged = result(
        EXAMPLES["DnsFailure"]
        + warn("NET/OFI Couldn't find any optimal provider")
        + info("Using network IB")
        + logs.table()
    )
    assert (judged.phase, codes(judged, "error")) == ("Passed", [])


def test_a_finding_names_the_node_and_not_the_pod():
    assert result(logs.launched(EXAMPLES["GpuHardwareFault"], status=2)).findings[0].nodes == ["node-1"]


def test_an_unknown_failure_shows_its_telling_lines():
    judged = result(START + "chatter\n" + warn("The flux capacitor is empty") + FALLOUT)
    assert (judged.phase, judged.reason) == ("Error", "UnknownFailure")
    assert judged.findings[0].evidence.splitlines()[0].endswith("The flux capacitor is empty")


TORCH = "DistBackendError: NCCL error in: a.cpp:1, unhandled system error, NCCL version 2.21.5\nLast error:\n"


@pytest.mark.parametrize(
    ("paste", "code"),
    [
        ("Call to ibv_reg_mr failed", "MemlockLimit"),
        (TORCH + "socketStartConnect: Connect to fe80::1%eth0<4711> failed : Network is unreachable", "WrongInterface"),
        (TORCH + "Could not find real path of /sys/class/pci_bus/0001:00", "TopologyUnusable"),
        (TORCH + "Something new", "UnknownFailure"),
        (
            "\x1b[36m(RayTrainWorker pid=7, ip=10.0.0.2)\x1b[0m RuntimeError: CUDA error: invalid device ordinal",
            "GpuNotVisible",
        ),
        ("(pid=7) There are not enough\n(pid=7) slots available in the system", "MpiNotEnoughSlots"),
        ("RayTaskError('Last error:\\nCuda failure 2 \\'out of memory\\'')", "GpuOutOfMemory"),
        ("socketProgress: Connection closed by remote peer b<4711>", "UnknownFailure"),
        ("b: Test HIP failure common.cu:9 'hipErrorInvalidDeviceFunction'", "CudaArchMismatch"),
        (
            "NET/OFI Unable to register memory (type = 1) for device 0. RC: -12, Error: Cannot allocate memory",
            "MemlockLimit",
        ),
        ("[1700000000.1] [b:41 :0] ib_mlx5.c:9 UCX  ERROR something new", "MpiTransportFailure"),
        (warn("Could not find real path of /sys/class/pci_bus/0001:00"), "NoResults"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_pasted_line_is_diagnosed(cli, file, paste, code):
    assert cli("analyze", file(paste), "-o", "json").json["findings"][0]["code"] == code


def test_a_clue_ranks_below_a_signature_and_never_spoils_a_whole_table():
    clue = "[1700000000.1] [b:41 :0] sock.c:9 UCX  ERROR recv(9) failed: Connection reset by peer\n"
    assert result(clue + EXAMPLES["Segfault"].replace(START, "")).reason == "Segfault"
    assert result(logs.table() + clue).phase == "Passed"


def test_a_finished_run_mentions_only_warnings_that_are_not_harmless():
    assert "UnexplainedWarnings" in codes(result(warn("The flux capacitor is low") + logs.table()), "info")
    assert "UnexplainedWarnings" not in codes(result(warn("NUMA auto balancing enabled which can") + logs.table()))


def test_a_flood_of_distinct_warnings_hides_no_cause_and_no_row():
    words = ["".join(letters) for letters in itertools.product("ghijklmnop", repeat=4)]
    flood = "".join(warn(f"NET/IB: Got completion from peer {word} with status=5 opcode=1") for word in words[:3000])
    judged = result(START + flood + logs.rows() + flood + warn("Got completion from peer x with status=12 a") + flood)
    assert (judged.reason, len(judged.runs[0].rows)) == ("IbRetryExceeded", len(logs.SIZES))
    assert result(logs.table() + flood + "srun: error: b: task 9: Exited with exit code 3\n").reason == "UnknownFailure"


def test_a_harmless_line_explains_no_failure_and_accuses_nobody():
    for line in ("Failed to open libibverbs.so[.1]", "NET/IB : mlx5_9:1 Got non-fatal async event: port error(10)"):
        assert (
            result(START + warn(line, "host-0") + cuda("something new").removeprefix(START)).reason == "UnknownFailure"
        )
        assert result(warn(line) + logs.rows()).phase == "Passed"
    assert result(logs.table() + '"OOMKilled": false\nUCX_ERROR_SIGNALS=SIGSEGV\n').phase == "Passed"


def test_a_sign_of_failure_in_the_middle_of_a_flood_is_kept():
    flood = "".join(f"chatter {''.join(word)}\n" for word in itertools.product("ghijklm", repeat=4))
    assert result(logs.COLUMNS + logs.rows() + flood + "*** JOB 1 ON a CANCELLED AT noon\n" + flood).phase == "Error"


@pytest.mark.parametrize("code", causes.catalogue())
def test_a_log_that_is_not_ours_hears_of_no_spec(cli, file, code):
    assert "spec." not in cli("analyze", file(EXAMPLES[code])).out
