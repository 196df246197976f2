"""A guard's status."""

from datetime import datetime

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.guard import GatedNode, GuardCounts, NcclGuard
from ncclbench.api.names import BAD_NODE
from ncclbench.api.node_record import MOST_BAD_NODES, BadNode
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.guard.gate import Gated, Step
from ncclbench.guard.roster import Entry
from ncclbench.node_health import node_taints, records
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings

MOST_GATED = 100


def show(guard: NcclGuard, entries: list[Entry], gated: list[Gated], settings: Settings, now: datetime) -> None:
    status, marked = guard.status, [entry.node for entry in entries if node_taints.is_marked(entry.node)]
    status.counts = counts = GuardCounts(
        total=len({entry.name for entry in entries} | {each.node.name for each in gated}),
        proven=len([entry for entry in entries if entry.is_proven]),
        bad=len(marked),
        due=len([entry for entry in entries if entry.due_at <= now]),
        gated=len(gated),
    )
    status.coverage_percent = 100 * counts.proven // counts.total if counts.total else None
    status.bad_nodes = [_bad_node(node) for node in sorted(marked, key=lambda node: node.name)[:MOST_BAD_NODES]] or None
    status.gate = [
        GatedNode(name=each.node.name, since=each.since, overdue=each.step is Step.HOLD or None)
        for each in gated[:MOST_GATED]
    ] or None
    status.findings = [each.finding for each in _findings(guard, gated, settings)] or None
    status.reason = Code.Suspended if guard.spec.suspend else Code.Guarding
    status.message = f"{counts.proven} of {counts.total} nodes are proven, {counts.bad} bad and {counts.due} due."


def _bad_node(node: Node) -> BadNode:
    record = records.of(node)
    last = next((each for each in reversed(record.results) if each.outcome == "bad"), None) if record else None
    return BadNode(name=node.name, reason=node.labels.get(BAD_NODE), parts=last.parts if last else None)


def _findings(guard: NcclGuard, gated: list[Gated], settings: Settings) -> list[OutcomeFinding]:
    found = []
    if held := [each.node.name for each in gated if each.step is Step.HOLD]:
        found.append(finding(Code.GateDeadline, f"Held past the deadline: {listed(held)}", nodes=held))
    if guard.spec.startup_taint and settings.node_actions.allow != "Taint":
        message = "The chart allows no taint, so a node that fails at the gate stays there until its deadline"
        found.append(finding(Code.ActionNotAllowed, message, remedy="An admin can set nodeActions.allow to Taint."))
    return found


def why_not_passed(gated: Gated, entries: list[Entry]) -> str:
    if result := records.standing(gated.node):
        return records.sentence(result)
    details = (entry.member.detail for entry in entries if entry.name == gated.node.name)
    detail = next(details, "it advertises no GPU, or lacks the labels of spec.nodeSelector")
    return f"It was not tested, as {detail}." if detail else "No test of it has ended with a verdict."
