"""Brings a scan's ledger up to date with its tests and its nodes."""

from collections.abc import Container, Mapping
from dataclasses import replace

from ncclbench.api.base import rounded
from ncclbench.api.codes import Code
from ncclbench.api.placement import Placement
from ncclbench.findings import table
from ncclbench.platforms.nodes import Node
from ncclbench.scan.evidence.ledger import Ledger, Trial
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.selection.node_selection import why_unavailable


def record(ledger: Ledger, trial: Trial, result: PairResult | None) -> None:
    """Enters the state of an open test. `result` is None where the test does not exist."""
    if result is None:
        if trial.state == "started":
            trial.end("Error", Code.BenchmarkDeleted)
        return
    if result.phase not in ("Passed", "Failed", "Error"):
        trial.state = "started"
        return
    trial.end(result.phase, _reason(result))
    if result.busbw is not None and result.phase != "Error":
        trial.busbw = rounded(result.busbw)
        trial.others = result.others or None
        trial.latency_us = result.latency_us
    if result.phase == "Passed" and not result.bandwidth_judged:
        ledger.all_judged = False
    if result.expected_busbw and len(trial.members) == 2:
        ledger.expected.setdefault(ledger.group_of(trial), result.expected_busbw)
    if trial.reason:
        ledger.messages.setdefault(trial.reason, result.message)
    ledger.note_warnings(trial, result.findings)
    ledger.note_readings(trial, result.readings)


def _reason(result: PairResult) -> str:
    """Returns the reason of a failure. A pass has one only if it was slower than its hardware should be."""
    if result.phase != "Passed":
        return result.reason
    return Code.BelowExpected if any(each.code == Code.BelowExpected for each in result.findings) else ""


def drop_if_unavailable(
    ledger: Ledger, trial: Trial, nodes: Mapping[str, Node], busy: Container[str], placement: Placement
) -> None:
    """Leaves out a test's nodes that are no longer free, and drops the test unless it has run."""
    for index in trial.members:
        member = ledger.members[index]
        if not member.left_out:
            _leave_out(ledger, index, *why_unavailable(nodes.get(member.name), placement, member.name in busy))
    lost = next(filter(None, (ledger.members[index].left_out for index in trial.members)), None)
    if lost and (trial.is_open or table.entry(trial.reason).unplaced):
        trial.end("dropped", lost)


def leave_out_if_down(ledger: Ledger, nodes: Mapping[str, Node]) -> None:
    """Looks again at the nodes of the last wave's broken tests, as a node shows as down only some time later."""
    broken = (trial for trial in ledger.trials if trial.state == "Error" and trial.wave == ledger.trials[-1].wave)
    for index in (index for trial in broken for index in trial.members):
        node = nodes.get(ledger.members[index].name)
        if not (node and node.ready):
            _leave_out(ledger, index, *why_unavailable(node, Placement(), is_busy=False))


def _leave_out(ledger: Ledger, index: int, reason: str, detail: str) -> None:
    if reason:
        ledger.members[index] = replace(ledger.members[index], left_out=reason, detail=detail)
