"""Brings a scan's ledger up to date with its benchmarks and its nodes."""

from collections.abc import Callable, Sequence

from ncclbench.api.base import Json, rounded
from ncclbench.api.codes import Code
from ncclbench.api.placement import Placement
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.result import Run, is_finished
from ncclbench.api.scan import ScanSpec, ScanStatus
from ncclbench.findings import table
from ncclbench.platforms.nodes import Node
from ncclbench.render.identity import child_name
from ncclbench.scan.evidence import norms
from ncclbench.scan.evidence.ledger import FINAL_ROUND, Ledger, Trial
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.selection.node_selection import why_unavailable

# A norm can still rise, and make these tests the evidence against their nodes.
_SLOWEST_KEPT_MEANWHILE = 100
_MAX_KEPT = 300


def benchmark_name(scan: ObjectMeta, index: int) -> str:
    return child_name(scan, str(index))


def essentials(status: Json) -> Json:
    """All of a benchmark's status that a scan reads. It may have thousands of them at once."""
    known = {key: status.get(key) for key in ("phase", "reason", "message", "bandwidthJudged")}
    if known["phase"] == "Passed":
        is_below = any(each["code"] == Code.BelowExpected for each in status.get("findings") or ())
        known["reason"] = Code.BelowExpected if is_below else ""
    known |= {"expected": status.get("expectedBusbwGBps"), "traces": _traces(status)}
    runs = [Run.model_validate(run | {"rows": None}) for run in status.get("runs") or ()]
    if not runs or runs[0].peak_busbw_gbps is None:
        return known | {"busbw": None}
    others = {str(run.collective): rounded(run.judged_busbw) for run in runs[1:] if run.peak_busbw_gbps is not None}
    others.pop(str(runs[0].collective), None)
    checks = (each for each in status.get("checks") or () if each.get("name") == "nvlink")
    if alone := [each["busbwGBps"] for each in checks if "busbwGBps" in each]:
        others[norms.NVLINK] = min(alone)
    return known | {"busbw": runs[0].judged_busbw, "others": others or None, "latencyUs": runs[0].latency_us}


def _traces(status: Json) -> Json | None:
    """What may name a part. Most pairs have none."""
    parts = [part for each in status.get("findings") or () for part in each.get("parts", ())]
    checks = status.get("checks") or []
    is_routine = len(checks) == 2 and all(
        each.get("name") == "nvlink" and each.get("phase") == "Passed" for each in checks
    )
    found = {"parts": parts, "readings": status.get("readings"), "checks": None if is_routine else checks}
    return found if any(found.values()) else None


def record(ledger: Ledger, trial: Trial, status: Json | None) -> None:
    """`status` is None where the benchmark does not exist."""
    if status is None:
        if trial.state == "started":
            trial.state, trial.reason = "Error", Code.BenchmarkDeleted
        return
    if not is_finished(status.get("phase")):
        trial.state = "started"
        return
    trial.state, trial.reason = status["phase"], status["reason"]
    trial.busbw = None if status["busbw"] is None or trial.state == "Error" else rounded(status["busbw"])
    if trial.busbw is not None:
        trial.others, trial.latency_us = status.get("others"), status.get("latencyUs")
    if trial.state == "Passed" and not status.get("bandwidthJudged"):
        ledger.all_judged = False
    if status.get("expected") and len(trial.members) == 2:
        ledger.expected.setdefault(ledger.group_of(trial), status["expected"])
    if trial.reason:
        ledger.messages.setdefault(trial.reason, status["message"])


def may_have_lost_a_node(status: Json) -> bool:
    return table.entry(status.get("reason")).unplaced or status.get("phase") == "Error"


def drop_if_unavailable(
    ledger: Ledger, trial: Trial, nodes: dict[str, Node], busy: set[str], placement: Placement
) -> bool:
    """A test that lost a node before it ran says nothing of either node. One that has ended stays on record."""
    members = [ledger.members[index] for index in trial.members]
    for member in members:
        if not member.left_out:
            member.left_out, member.detail = why_unavailable(nodes.get(member.name), placement, member.name in busy)
    lost = next((member.left_out for member in members if member.left_out), None)
    if lost and (trial.is_open or table.entry(trial.reason).unplaced):
        trial.state, trial.reason = "dropped", lost
    return bool(lost)


def leave_out_if_down(ledger: Ledger, trials: list[Trial], nodes: dict[str, Node]) -> None:
    for member in (ledger.members[index] for trial in trials for index in trial.members):
        node = nodes.get(member.name)
        if not (node and node.ready):
            member.left_out, member.detail = why_unavailable(node, Placement(), is_busy=False)


def deletable(ledger: Ledger, spec: ScanSpec, is_over: bool = False) -> list[int]:
    """The tests whose benchmarks will not be needed as evidence."""
    shown, trials = Evidence(ledger, spec.tolerance_percent), ledger.trials
    good = [index for index, trial in enumerate(trials) if trial.round != FINAL_ROUND and shown.grade(trial) == "good"]
    if not is_over:
        good = sorted(good, key=lambda index: trials[index].busbw or 0)[_SLOWEST_KEPT_MEANWHILE:]
    return [*good, *(index for index, trial in enumerate(trials) if trial.state == "dropped")]


def evidence(
    status: ScanStatus, ledger: Ledger, name_of: Callable[[int], str], existing: set[str], checks: Sequence[str] = ()
) -> list[str]:
    """Of the `existing` benchmarks, those to keep. Where there are too many, the most telling."""
    ended = {name_of(index): trial for index, trial in enumerate(ledger.trials) if not trial.is_open}
    first = [name for name, trial in ended.items() if trial.round == FINAL_ROUND or trial.reason == Code.DataCorruption]
    shown = [test.benchmark for node in (*(status.bad_nodes or ()), *(status.nodes or ())) for test in node.tests or ()]
    kept = dict.fromkeys([*first, *checks, *shown, *sorted(ended, key=lambda name: ended[name].is_void)])
    return [name for name in kept if name in existing][:_MAX_KEPT]
