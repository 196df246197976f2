"""Brings a scan's ledger up to date with its benchmarks and its nodes."""

from collections.abc import Callable

from ncclbench.api.base import Json, rounded
from ncclbench.api.codes import Code
from ncclbench.api.placement import Placement
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.result import Run, is_finished
from ncclbench.api.scan import NodeOutcome, ScanSpec, ScanStatus
from ncclbench.findings import table
from ncclbench.fleet.evidence import Evidence
from ncclbench.fleet.ledger import ACROSS_ROUND, FINAL_ROUND, Ledger, PairRun
from ncclbench.fleet.node_selection import why_unavailable
from ncclbench.platforms.nodes import Node
from ncclbench.render.identity import child_name

_MAX_KEPT_OTHERS = 10
_MAX_KEPT = 300


def benchmark_name(scan: ObjectMeta, index: int) -> str:
    return child_name(scan, str(index))


def essentials(status: Json) -> Json:
    """All of a benchmark's status that a scan reads. It may have thousands of them at once."""
    known = {key: status.get(key) for key in ("phase", "reason", "message", "bandwidthJudged")}
    if known["phase"] == "Passed":
        is_below = any(each["code"] == Code.BelowExpected for each in status.get("findings", ()))
        known["reason"] = Code.BelowExpected if is_below else ""
    first = Run.model_validate(status["runs"][0] | {"rows": None}) if status.get("runs") else None
    return known | {"busbw": first.judged_busbw if first and first.peak_busbw_gbps is not None else None}


def record(ledger: Ledger, trial: PairRun, status: Json | None) -> None:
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
    if trial.state == "Passed" and not status.get("bandwidthJudged"):
        ledger.all_judged = False
    if trial.reason:
        ledger.messages.setdefault(trial.reason, status["message"])


def may_have_lost_a_node(status: Json) -> bool:
    return table.entry(status.get("reason")).unplaced or status.get("phase") == "Error"


def drop_if_unavailable(
    ledger: Ledger, trial: PairRun, nodes: dict[str, Node], busy: set[str], placement: Placement
) -> bool:
    """A test that lost a node to other work says nothing of either node."""
    members = [ledger.members[index] for index in trial.members]
    for member in members:
        if not member.left_out:
            member.left_out, member.detail = why_unavailable(nodes.get(member.name), placement, member.name in busy)
    if lost := next((member.left_out for member in members if member.left_out), None):
        trial.state, trial.reason = "dropped", lost
    return bool(lost)


def spent(ledger: Ledger, spec: ScanSpec) -> list[int]:
    """The tests of a running scan whose benchmarks will not be needed as evidence."""
    shown = Evidence(ledger, spec.tolerance_percent)
    return [
        index
        for index, trial in enumerate(ledger.trials)
        if trial.state == "dropped" or (trial.round != FINAL_ROUND and shown.grade(trial) == "good")
    ]


def evidence(status: ScanStatus, ledger: Ledger, name_of: Callable[[int], str], existing: set[str]) -> list[str]:
    """The benchmarks to keep: the final runs, those of bad nodes, and a few that show what else went wrong."""
    ended = {name_of(index): trial for index, trial in enumerate(ledger.trials) if not trial.is_open}
    finals = [name for name, trial in ended.items() if trial.round == FINAL_ROUND]
    of_bad = _benchmarks_of(status.bad_nodes)
    others = [] if status.phase == "Passed" else _other_evidence(status, ended, existing - set(of_bad))
    kept = dict.fromkeys([*finals, *of_bad, *others])
    return [name for name in kept if name in existing][:_MAX_KEPT]


def _benchmarks_of(nodes: list[NodeOutcome] | None) -> list[str]:
    return [test.benchmark for node in nodes or () for test in node.tests or ()]


def _other_evidence(status: ScanStatus, ended: dict[str, PairRun], available: set[str]) -> list[str]:
    names = _benchmarks_of(status.nodes)
    names += [
        name for name, trial in ended.items() if trial.round == ACROSS_ROUND or trial.state in ("Failed", "Error")
    ]
    return [name for name in dict.fromkeys(names) if name in available][:_MAX_KEPT_OTHERS]
