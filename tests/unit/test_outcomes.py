from copy import deepcopy

import pytest

from ncclbench.api import conditions, status_size
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.spec import Expect
from ncclbench.findings.finding import make_finding
from ncclbench.logs import reader
from ncclbench.report import ticket
from ncclbench.verdict.context import Context, of_spec
from ncclbench.verdict.judge import judge
from tests import logs
from tests.logs import codes, launched, result
from tests.specs import SETTINGS, plan

CUT_OFF = logs.header() + logs.rows()


def test_a_whole_run_passes_with_every_row():
    judged = result(launched(logs.table(487.0), logs.table(340.0, collective="all_gather")))
    assert (judged.phase, judged.peak_busbw_gbps) == ("Passed", 487.0)
    assert [(run.collective, run.nodes, run.ranks, len(run.rows)) for run in judged.runs] == [
        ("all_reduce", 2, 16, 13),
        ("all_gather", 2, 16, 13),
    ]


@pytest.mark.parametrize(
    ("log", "phase", "reason"),
    [
        (CUT_OFF, "Error", "Incomplete"),
        (logs.table() + CUT_OFF, "Error", "Incomplete"),
        (logs.header() + logs.table(), "Error", "MpiNotBuilt"),
        (launched(""), "Error", "NoResults"),
        (launched(logs.rows()), "Error", "Incomplete"),
        (launched(logs.table(nodes=1)), "Error", "TooFewRanks"),
        (launched(logs.table(), status=1), "Error", "UnknownFailure"),
        (launched(CUT_OFF, status=1, end="Timeout"), "Error", "Timeout"),
        (launched(logs.table(), end="Timeout"), "Error", "Timeout"),
        (launched(CUT_OFF, status=1, end="WorkerLost host=host-1"), "Error", "WorkerLost"),
        (launched(CUT_OFF, status=1, end="Stopped"), "Error", "LauncherStopped"),
        (launched(end="StartTimeout host=host-1"), "Error", "StartTimeout"),
        (launched(logs.table()).partition("\n")[2], "Error", "LogTruncated"),
        (launched(logs.table()).replace("runs=1", "runs=2"), "Error", "LogTruncated"),
        (logs.header() + logs.row(1024, 1, wrong=3) + logs.FOOTER, "Failed", "DataCorruption"),
        (logs.table().replace("0 OK", "2 FAILED"), "Failed", "DataCorruption"),
        (logs.table().replace("120.5", "120.5 FAILED"), "Failed", "LowBandwidth"),
    ],
    ids=lambda value: value[:14],
)
def test_none_of_these_passes(log, phase, reason):
    judged = result(log)
    assert (judged.phase, judged.reason, judged.findings[0].code) == (phase, reason, reason)


def test_a_ceiling_on_latency_needs_small_sizes():
    judged = result(logs.table(sizes=logs.SIZES[1:]), Context(expect=Expect(max_latency_us=50)))
    assert (judged.phase, codes(judged, "warning")) == ("Passed", ["LatencyNotJudged"])


def test_values_that_were_to_be_checked_and_were_not():
    spec = plan(machine="p5.48xlarge", sizes={"min": "1K", "factor": 4}).spec
    unchecked = logs.header() + "".join(logs.row(size, 487, wrong="N/A") for size in logs.SIZES) + logs.FOOTER
    assert codes(result(launched(unchecked), of_spec(spec, SETTINGS.catalogue)), "warning") == ["ValuesNotChecked"]


@pytest.mark.parametrize(("floor", "claim"), [(1000, (True, "Judged")), (None, (False, "NotJudged"))])
def test_the_condition_says_whether_speed_was_judged(floor, claim):
    judged = result(logs.table(), Context(expect=Expect(min_busbw_gbps=floor)))
    assert conditions.of_result(judged)["BandwidthJudged"][:2] == claim


def test_judging_leaves_the_reading_and_the_context_alone():
    nameless = logs.table(collective="scatter").partition("\n")[2].replace("scatter", "")
    reading = reader.read_bytes((logs.info("Using network IB") + nameless).encode())
    contexts = [Context(collective="scatter"), Context(collective="gather")]
    before = deepcopy(reading)
    assert [judge(reading, context).runs[0].collective for context in contexts] == ["scatter", "gather"]
    assert reading.segments == before.segments
    assert contexts == [Context(collective="scatter"), Context(collective="gather")]


def test_a_field_that_was_ignored_fails_no_node():
    ignored = make_finding("Passed", "UnknownField", "Ignored").finding
    judged = result(logs.table(), Context(expect=Expect(min_busbw_gbps=1, fail_on_warning=True), warnings=[ignored]))
    assert (judged.phase, judged.reason) == ("Error", "UnknownField")


def test_bare_rows_pass_with_a_warning():
    judged = result(logs.rows())
    assert (judged.phase, codes(judged, "warning")) == ("Passed", ["BareRows"])


def test_a_soak_test_is_judged_on_its_worst_cycle():
    log = logs.header() + logs.rows(487) + logs.rows(300) + logs.rows(487) + logs.FOOTER
    judged = result(log, Context(expect=Expect(min_busbw_gbps=400)))
    assert (judged.phase, judged.peak_busbw_gbps, judged.runs[0].worst_cycle_busbw_gbps) == ("Failed", 487, 300)


def test_the_survivors_of_an_eviction_accuse_no_node():
    log = launched(CUT_OFF + logs.warn("Got completion from peer with error 12, opcode 0"), status=1, end="WorkerLost")
    assert (
        result(log, Context(interruption=make_finding("Error", "WorkerEvicted", "Evicted"))).reason == "WorkerEvicted"
    )


def test_a_cause_comes_before_the_timeout_that_it_led_to():
    log = launched(CUT_OFF + logs.warn("Got completion from peer with error 12, opcode 0"), status=1, end="Timeout")
    judged = result(log)
    assert (judged.phase, codes(judged), judged.findings[0].nodes) == (
        "Failed",
        ["IbRetryExceeded", "Timeout"],
        ["node-1"],
    )


@pytest.mark.parametrize(
    "log",
    [
        logs.header() + logs.rows() * 400 + logs.FOOTER,
        "".join(
            CUT_OFF + logs.warn(f"Cuda failure 'uncorrectable ECC error' {'<é' * 900}", f"h{at}") for at in range(400)
        ),
    ],
    ids=["rows", "findings"],
)
def test_any_status_is_made_to_fit(log):
    whole = BenchmarkStatus.model_validate(result(log).dump())
    before = whole.dump()
    small = status_size.fitted(whole)
    assert status_size.size_of(small) <= 230_000 < status_size.size_of(whole)
    assert (small.phase, small.reason, whole.dump()) == (whole.phase, whole.reason, before)


@pytest.mark.parametrize(
    ("sizes", "cycles", "reason"),
    [
        (logs.SIZES[:-1], 1, "Completed"),
        (logs.SIZES[:3], 1, "Incomplete"),
        (logs.SIZES[1:], 1, "Incomplete"),
        (logs.SIZES, 2, "Incomplete"),
    ],
)
def test_only_sizes_that_fit_no_gpu_may_be_missing(sizes, cycles, reason):
    spec = plan(machine="p5.48xlarge", sizes={"min": "1K", "factor": 4}, cycles=cycles).spec
    judged = logs.result(logs.launched(logs.table(sizes=sizes)), of_spec(spec, SETTINGS.catalogue))
    assert (judged.reason, "MissingRows" in logs.codes(judged)) == (reason, reason == "Completed")


def test_rows_that_show_no_ranks_and_no_environment():
    judged = result(logs.rows(collective="broadcast"), Context(nodes=2))
    assert (judged.phase, judged.bandwidth_judged, judged.environment) == ("Passed", False, None)


@pytest.mark.parametrize(("datatype", "expected"), [("float", 481.5), ("int8", 368)])
def test_a_switch_reduces_no_bytes(datatype, expected):
    context = of_spec(plan(machine="p5.48xlarge", sizes={"min": "1K", "factor": 4}).spec, SETTINGS.catalogue)
    assert result(logs.table().replace("float", datatype), context).expected_busbw_gbps == expected


NO_ANSWER = logs.warn("NET/IB : Got completion from peer 10.0.0.2<4> with status=12 opcode=0 len=0", "host-0")


@pytest.mark.parametrize(
    ("runs", "status", "end"),
    [
        ([CUT_OFF + NO_ANSWER], 0, "WorkerLost host=host-1"),
        ([CUT_OFF + NO_ANSWER, ""], 1, "WorkerLost host=host-1"),
        ([CUT_OFF], 0, "Timeout"),
    ],
)
def test_the_end_of_the_job_explains_the_runs_that_it_cut_off(runs, status, end):
    judged = result(launched(*runs, status=status, end=end))
    assert (judged.phase, judged.reason) == ("Error", end.split()[0])


def test_a_lost_worker_excuses_no_failure_that_a_whole_run_followed():
    judged = result(launched(CUT_OFF + NO_ANSWER, logs.table(), "", status=1, end="WorkerLost host=host-1"))
    assert (judged.phase, judged.reason) == ("Failed", "IbRetryExceeded")


@pytest.mark.parametrize(
    ("workers", "lost", "named"),
    [
        (["host=gpu.rack1 node=a", "host=gpu.rack2 node=b"], "gpu.rack2", "b"),
        (["host=gpu.rack1 node=a", "host=gpu.rack2 node=b"], "gpu", "gpu"),
        (["host=ip-1 node=a address=x-0.x-ranks", "host=ip-2 node=b address=x-1.x-ranks"], "x-1.x-ranks", "b"),
    ],
)
def test_a_host_is_taken_for_a_node_only_if_it_is_that_node(workers, lost, named):
    log = launched(CUT_OFF, status=1, end=f"WorkerLost host={lost}")
    for index, worker in enumerate(workers):
        log = log.replace(f"host=host-{index} node=node-{index}", worker)
    assert result(log).findings[0].nodes == [named]


@pytest.mark.parametrize(
    ("line", "to_repair"),
    [
        (NO_ANSWER, []),
        (logs.warn("socketStartConnect: Connect to 10.0.0.2<4> failed : No route to host"), []),
        (logs.warn("something odd"), []),
        (logs.warn("Cuda failure 'uncorrectable ECC error encountered'"), ["node-1"]),
    ],
)
def test_a_node_that_only_reports_an_error_is_not_sent_to_repair(line, to_repair):
    judged = result(launched(CUT_OFF + line, status=1))
    assert judged.findings[0].nodes
    assert [each.node for each in ticket.accused_in(judged)] == to_repair
