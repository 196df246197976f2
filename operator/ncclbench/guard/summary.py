"""A guard's status."""

from datetime import datetime

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.guard import GatedNode, GuardCounts, GuardStatus, NcclGuard
from ncclbench.api.node_record import MOST_BAD_NODES
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.guard.gate import Gated, Step
from ncclbench.guard.roster import Entry
from ncclbench.platforms.settings import Settings

MOST_GATED = 100


def status(
    guard: NcclGuard, entries: list[Entry], gated: list[Gated], settings: Settings, now: datetime
) -> GuardStatus:
    healths = sorted((entry.health for entry in entries), key=lambda health: health.node.name)
    bad = [health for health in healths if health.is_marked]
    counts = GuardCounts(
        total=len({entry.name for entry in entries} | {each.name for each in gated}),
        proven=len([health for health in healths if health.is_proven]),
        bad=len(bad),
        due=len([health for health in healths if health.due_at <= now]),
        gated=len(gated),
    )
    at_gate = [
        GatedNode(name=each.name, since=each.since, overdue=each.step is Step.HOLD or None)
        for each in gated[:MOST_GATED]
    ]
    return GuardStatus(
        conditions=guard.status.conditions,
        reason=Code.Suspended if guard.spec.suspend else Code.Guarding,
        message=f"{counts.proven} of {counts.total} nodes are proven, {counts.bad} bad and {counts.due} due.",
        findings=[each.finding for each in _findings(guard, gated, settings)] or None,
        counts=counts,
        coverage_percent=100 * counts.proven // counts.total if counts.total else None,
        bad_nodes=[health.as_bad_node() for health in bad[:MOST_BAD_NODES]] or None,
        gate=at_gate or None,
    )


def stalled(status: GuardStatus, fault: OutcomeFinding) -> GuardStatus:
    """Returns the status with this fault as its reason."""
    message = " ".join(filter(None, (fault.sentence, fault.finding.evidence)))
    return status.model_copy(update={"reason": fault.code, "message": message})


def _findings(guard: NcclGuard, gated: list[Gated], settings: Settings) -> list[OutcomeFinding]:
    found = []
    if held := [each.name for each in gated if each.step is Step.HOLD]:
        found.append(finding(Code.GateDeadline, f"Held past the deadline: {listed(held)}", nodes=held))
    if guard.spec.startup_taint and settings.node_actions.allow != "Taint":
        message = "The chart allows no taint, so a node that fails at the gate stays there until its deadline"
        found.append(finding(Code.ActionNotAllowed, message, remedy="An admin can set nodeActions.allow to Taint."))
    return found


def why_not_passed(gated: Gated, entries: list[Entry]) -> str:
    if gated.health.result:
        return gated.health.message
    details = (entry.member.detail for entry in entries if entry.name == gated.name)
    detail = next(details, "it advertises no GPU, or lacks the labels of spec.nodeSelector")
    return f"It was not tested, as {detail}." if detail else "No test of it has ended with a verdict."
