"""Brings a scan's ledger up to date with its benchmarks and its nodes."""

from collections.abc import Callable

from ncclbench.api.base import Json, rounded
from ncclbench.api.placement import Placement
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.result import EXIT_CODES
from ncclbench.api.scan import ScanSpec, ScanStatus
from ncclbench.fleet.evidence import Evidence
from ncclbench.fleet.ledger import ACROSS_ROUND, FINAL_ROUND, Ledger, Trial
from ncclbench.fleet.roster import why_unavailable
from ncclbench.platforms.nodes import Node
from ncclbench.render.identity import child_name
from ncclbench.verdict.speed import BELOW_EXPECTED

# The benchmark's pods cannot be placed, so a node may have been taken.
_STUCK = ("NotEnoughNodes", "NotEnoughGpus", "Unschedulable", "NoGpuNodes")
_MAX_KEPT = 300


def benchmark_name(scan: ObjectMeta, index: int) -> str:
    return child_name(scan, str(index))


def essentials(status: Json) -> Json:
    """All of a benchmark's status that a scan reads. It may have thousands of them at once."""
    first: Json = next(iter(status.get("runs", ())), {})
    busbw = first.get("worstCycleBusbwGBps", first.get("peakBusbwGBps"))
    known = {key: status.get(key) for key in ("phase", "reason", "message", "bandwidthJudged")}
    if known["phase"] == "Passed":
        known["reason"] = BELOW_EXPECTED * any(each["code"] == BELOW_EXPECTED for each in status.get("findings", ()))
    return known | {"busbw": busbw}


def record(ledger: Ledger, trial: Trial, status: Json | None) -> None:
    """`status` is None where the benchmark does not exist."""
    if status is None:
        if trial.state == "started":
            trial.state, trial.reason = "Error", "BenchmarkDeleted"
        return
    if status.get("phase") not in EXIT_CODES:
        trial.state = "started"
        return
    trial.state, trial.reason = status["phase"], status["reason"]
    trial.busbw = None if status["busbw"] is None or trial.state == "Error" else rounded(status["busbw"])
    ledger.all_judged &= trial.state != "Passed" or bool(status.get("bandwidthJudged"))
    if trial.reason:
        ledger.messages.setdefault(trial.reason, status["message"])


def may_have_lost_a_node(status: Json) -> bool:
    return status.get("reason") in _STUCK or status.get("phase") == "Error"


def drop_if_unavailable(
    ledger: Ledger, trial: Trial, nodes: dict[str, Node], busy: set[str], placement: Placement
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
    trials = [(name_of(index), trial) for index, trial in enumerate(ledger.trials) if not trial.is_open]
    finals = [name for name, trial in trials if trial.round == FINAL_ROUND]
    of_bad = [test.benchmark for node in status.bad_nodes or () for test in node.tests or ()]
    others = [test.benchmark for node in status.nodes or () for test in node.tests or ()]
    others += [name for name, trial in trials if trial.round == ACROSS_ROUND or trial.state in ("Failed", "Error")]
    others = [name for name in dict.fromkeys(others) if name in existing and name not in of_bad]
    kept = dict.fromkeys([*finals, *of_bad, *others[: 0 if status.phase == "Passed" else 10]])
    return [name for name in kept if name in existing][:_MAX_KEPT]
