"""The table of reasons and findings. Its values are written out here again, so that a change must be meant."""

import ast
import re
from typing import get_args

import pytest

from ncclbench.api.codes import Code
from ncclbench.api.result import Phase
from ncclbench.findings import table
from testbed.shell import REPOSITORY

# By outcome, and whether a scan may hold it against a node.
EXPECTED = {
    ("Error", False): """
        PreflightBroken PortInUse JobException RankAbsent CollectiveMismatch JobStopped
        TooNoisyToCompare
        NotForThisRunner
        AmbiguousMachine BenchmarkDeleted BenchmarkRefused Cancelled ConflictingPlacement CpuLimitTooLow
        CudaArchMismatch Deleted DnsFailure DraDriverMissing DuplicateGpu ExecutableMissing ImageMismatch
        ImageNotAllowed ImagePullFailed InvalidArgument InvalidEnv InvalidSchedule InvalidSpec JobDeleted JobRefused
        LauncherStopped LogTruncated LogUnavailable LogUnreadable MetadataNotAllowed MissingFabric MpiDaemonMissing
        MpiNotBuilt MpiNotEnoughSlots MpiOperatorMissing MpiOperatorNotRunning NameConflict NcclTooOld
        NcclVersionMismatch NetPluginMissing NoGpuNodes NotComparable NotEnoughGpus NotEnoughNodes NotInstalled
        NothingToSweep OperatorNotRunning PlatformNotAllowed PodNotStarted PodSecurityRefused PreloadFailed
        QueueCannotAdmit QueueTimeout QuotaExceeded RankSettingsMismatch RunRefused SharedGpus SharedMemoryTooSmall
        SpecTooLarge SshAuthFailed SshRefused StartTimeout TargetNotFound TooFewNodes TooFewRanks TooManyGpus
        RanElsewhere PythonMissing TorchMissing TorchUnsuitable
        TooManyNodes TooManyRows TooManyUntested UnknownFlag UnknownMachine UnknownPlatform UnknownTimeZone
        GuardNotAllowed TestsKeepFailing CudaStubLoaded GkeConfigRefused HostOutOfMemory MpiInitFailed
        MpiLaunchRefused OpenFilesLimit TwoLaunchers GkePluginMismatch
        UnnamedNode Unschedulable UnsupportedAlgorithm UnsupportedCollective WorkerDeleted WorkerEvicted
    """,
    ("Error", True): """
        CollectiveHung NoGpuDriver GpuKernelFailed GpuMemoryRegistrationFailed GpuUnavailable IbLinkTypeMismatch
        NetTransportMismatch TopologyUnusable
        ContainerNotStarted CudaDriverTooOld EfaProviderMissing EfaSecurityGroup GpuNotVisible GpuOutOfMemory
        IbDeviceMissing IbGidMismatch ImexMissing Incomplete LibraryMissing MemlockLimit MpiTransportFailure
        NetPluginInitFailed NoResults NodeRefusedPod PeerUnreachable ProcessKilled Segfault Timeout UnknownFailure
        WorkerFailed WorkerLost WrongInterface EndedBySignal
    """,
    ("Failed", False): """
        NotAccepted
        SlowGroup GpuStalled
        BelowHistory
        VariantSlower
        BadNodes BandwidthDropped FinalRunFailed FleetFailing FleetSlow Inconclusive Intermittent MissingNodes
        FaultyParts NodeLost Regressed SlowDomain SlowLink TooFewToTell TooNoisy
    """,
    ("Failed", True): """
        GpuComputesWrong
        SlowGpu
        BandwidthCollapsed
        BelowPeers DataCorruption FabricManagerDown GpuDirectFault GpuHardwareFault HighLatency IbRetryExceeded
        LowBandwidth MissingDevices NvlsFailure P2pFailure SlowNvlink SlowRail TcpFallback IbAsyncEvent
    """,
    ("Passed", False): """
        FaultyPartMoved
        MachineReturned
        DebugFileSet
        RateOfBothDirections
        OverSockets
        ImageNotChecked NoFailureFound NodeHasFailed InputLeftOut
        ComputeNotCompared
        BandwidthDip
        ActionNotAllowed BandwidthNotJudged BareRows BelowExpected Completed CrdOutdated DoubtfulPartner
        EarlierFailure FewerAdapters FewerGpus GpuDirectDisabled IgnoredInScan LatencyNotJudged LinksUntested
        LogsLeftOut MarkKept MissingRows MscclppFellBack MscclppNotLoaded NcclShadowed NetworkMayBeHidden NoDrop
        NoFastFabric NoGangScheduling NoRuntimeClass NotSaved OneOffFailure OperatorNotChecked PodsNotChecked
        SamePlugin SettingDiffers TaintCapReached TunerNotLoaded UnknownField UnknownNode UnknownVariable Untested
        UnusedExpectation ValuesNotChecked VersionNotChecked
        AboveExpected EmptyRows FloorTooLow UnexplainedWarnings AdapterEvent HostsDiffer SettingNotUsed
        TaintNotTolerated
        CheckFailed GateDeadline MissingAdapter NcclDiagnostic OddReading ReadingsIncomplete SwitchPathUnproven
    """,
    (None, False): """
        PassExpired
        BadNode Busy Cordoned Created Gone Judged NoPartner NoRegression NodeCleared NotJudged NotReady Pending Queued
        RunError RunFailed RunPassed Running Scheduled Starting StillStarting Suspended Tainted WaitingForScan
        Guarding NeverTested NodeChanged NodeReleased
    """,
}
SOURCE = sorted((REPOSITORY / "operator").rglob("*.py"))


def having(flag):
    return {code for code, entry in table.entries().items() if getattr(entry, flag)}


def texts_in(path):
    constants = (each.value for each in ast.walk(ast.parse(path.read_text())) if isinstance(each, ast.Constant))
    return [value for value in constants if isinstance(value, str)]


def test_each_code_has_its_outcome_and_accuses_only_where_meant():
    expected = {code: key for key, codes in EXPECTED.items() for code in codes.split()}
    assert {code: (entry.outcome, entry.accuses) for code, entry in table.entries().items()} == expected


@pytest.mark.parametrize(
    ("flag", "codes"),
    [
        (
            "measured",
            {
                "LowBandwidth",
                "HighLatency",
                "TcpFallback",
                "SlowRail",
                "SlowNvlink",
                "SlowGpu",
                "SlowGroup",
                "BandwidthCollapsed",
                "VariantSlower",
            },
        ),
        ("proves_fault", {"DataCorruption", "TcpFallback"}),
        ("symptom", {"Timeout", "StartTimeout", "WorkerFailed", "CollectiveHung"}),
        ("unplaced", {"NoGpuNodes", "NotEnoughNodes", "NotEnoughGpus", "Unschedulable"}),
    ],
)
def test_the_other_properties(flag, codes):
    assert having(flag) == codes


def test_a_code_of_a_later_release_accuses_nobody():
    assert (table.entry("FromTheFuture").accuses, table.entry("FromTheFuture").measured) == (False, False)


def test_every_name_in_the_source_is_in_the_table_and_every_entry_is_used():
    used = {name for path in SOURCE for name in re.findall(r"\bCode\.([A-Z]\w+)", path.read_text())}
    causes = {code for code, entry in table.entries().items() if entry.section == "Causes in a log"}
    assert used == set(Code)
    assert used | causes == table.entries().keys()


def test_no_code_is_a_bare_string():
    # These are also phases, or the type of a condition.
    codes = table.entries().keys() - {*get_args(Phase), "Regressed"}
    assert [(path.name, text) for path in SOURCE for text in texts_in(path) if text in codes] == []


def test_no_finding_is_made_from_a_bare_string():
    """mypy refuses one elsewhere; these take codes from data too."""
    places = {"make_finding": 1, "announce": 1, "post_event": 1, "set_phase": 2}
    bare = []
    for path in SOURCE:
        for node in ast.walk(ast.parse(path.read_text())):
            given = []
            if isinstance(node, ast.Call):
                place = places.get(ast.unparse(node.func).rpartition(".")[2], len(node.args))
                given = [
                    *node.args[place : place + 1],
                    *(k.value for k in node.keywords if k.arg in ("code", "reason")),
                ]
            elif isinstance(node, ast.Assign):
                given = values_for_reason(node)
            bare += [(path.name, each.value) for each in given if isinstance(each, ast.Constant) and each.value]
    assert bare == []


def values_for_reason(assignment):
    target, value = assignment.targets[0], assignment.value
    is_tuple = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
    pairs = zip(target.elts, value.elts, strict=True) if is_tuple else [(target, value)]
    return [given for place, given in pairs if ast.unparse(place).endswith((".reason", ".left_out"))]


def test_every_code_is_expected_by_another_test():
    tests = [path for path in (REPOSITORY / "tests").rglob("test_*.py") if path.name != "test_codes.py"]
    assert table.entries().keys() - {code for path in tests for code in expectations_in(path)} == set()


def expectations_in(path):
    """Yields the last word of each text in an assertion, in a table of cases, or in a wait for a reason."""
    tree = ast.parse(path.read_text())
    tables = [
        each for each in ast.walk(tree) if isinstance(each, ast.Assign) and isinstance(each.value, ast.List | ast.Dict)
    ]
    for node in ast.walk(tree):
        is_a_call = isinstance(node, ast.Call) and re.search("parametrize|wait|until|raises", ast.unparse(node.func))
        if is_a_call or isinstance(node, ast.Assert) or node in tables:
            texts = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
            yield from (text.rpartition(" ")[2] for text in texts if isinstance(text, str))


def test_troubleshooting_has_every_code():
    page = (REPOSITORY / "docs/troubleshooting.md").read_text()
    assert [code for code in table.entries() if not re.search(rf"^(\| `{code}` |### {code}$)", page, re.M)] == []
