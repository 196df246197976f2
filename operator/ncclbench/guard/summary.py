"""A guard's status."""

from dataclasses import dataclass
from datetime import datetime

from ncclbench.api import conditions
from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.guard import CAP_REACHED, FLEET_EVENT, GatedNode, GuardCounts, GuardStatus, NcclGuard
from ncclbench.api.node_record import MOST_BAD_NODES
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.guard.gate import Gated, Step
from ncclbench.guard.roster import Entry
from ncclbench.node_health.health import State

MOST_GATED = 100


@dataclass(frozen=True)
class Alarms:
    fault: OutcomeFinding | None = None
    """Why the guard cannot do its work."""
    fleet_event: OutcomeFinding | None = None
    cap_reached: OutcomeFinding | None = None

    def claims(self, status: GuardStatus) -> conditions.Claims:
        """Returns the guard's conditions. Those of an event and of the cap are absent unless they hold."""
        reason = status.reason or ""
        message = status.message or ""
        claims: conditions.Claims = {
            "Ready": (not (self.fault or self.fleet_event), reason, message),
            "Stalled": (self.fault is not None, reason, message),
        }
        for name, alarm in ((FLEET_EVENT, self.fleet_event), (CAP_REACHED, self.cap_reached)):
            if alarm:
                claims[name] = True, alarm.code, alarm.sentence
        return claims


def status(guard: NcclGuard, entries: list[Entry], gated: list[Gated], alarms: Alarms, now: datetime) -> GuardStatus:
    healths = sorted((entry.health for entry in entries), key=lambda health: health.node.name)
    bad = [health for health in healths if health.is_bad]
    counts = GuardCounts(
        total=len({entry.name for entry in entries} | {each.name for each in gated}),
        proven=len([health for health in healths if health.is_proven]),
        bad=len(bad),
        due=len([health for health in healths if health.due_at <= now]),
        gated=len(gated),
        suspect=len([health for health in healths if health.state is State.SUSPECT and not health.is_bad]) or None,
    )
    suspect = f"{counts.suspect} suspect, " if counts.suspect else ""
    overdue = {each.name: each.overdue_since for each in guard.status.gate or ()}
    found = [alarms.fleet_event, alarms.cap_reached, _held(gated)]
    plain = GuardStatus(
        conditions=guard.status.conditions,
        reason=Code.Suspended if guard.spec.suspend else Code.Guarding,
        message=f"{counts.proven} of {counts.total} nodes are proven, {suspect}{counts.bad} bad and {counts.due} due.",
        findings=[each.finding for each in found if each] or None,
        counts=counts,
        coverage_percent=100 * counts.proven // counts.total if counts.total else None,
        bad_nodes=[health.as_bad_node() for health in bad[:MOST_BAD_NODES]] or None,
        gate=[_at_the_gate(each, entries, overdue.get(each.name) or now) for each in gated[:MOST_GATED]] or None,
    )
    worst = alarms.fault or alarms.fleet_event
    return with_reason(plain, worst) if worst else plain


def with_reason(status: GuardStatus, alarm: OutcomeFinding) -> GuardStatus:
    message = " ".join(filter(None, (alarm.sentence, alarm.finding.evidence)))
    return status.model_copy(update={"reason": alarm.code, "message": message})


def _at_the_gate(gated: Gated, entries: list[Entry], overdue_since: datetime) -> GatedNode:
    is_held = gated.step is Step.HOLD
    return GatedNode(
        name=gated.name,
        since=gated.since,
        overdue=is_held or None,
        overdue_since=overdue_since if is_held else None,
        failed=gated.has_failed or None,
        message=at_the_deadline(gated, entries) if is_held else None,
    )


def _held(gated: list[Gated]) -> OutcomeFinding | None:
    held = [each.name for each in gated if each.step is Step.HOLD]
    return finding(Code.GateDeadline, f"Held past the deadline: {listed(held)}", nodes=held) if held else None


def at_the_deadline(gated: Gated, entries: list[Entry]) -> str:
    what = "is held" if gated.step is Step.HOLD else "was released"
    return f"{gated.name} had not passed at its deadline, and {what}. {_why_not_passed(gated, entries)}"


def _why_not_passed(gated: Gated, entries: list[Entry]) -> str:
    if gated.health.state in (State.SUSPECT, State.BAD):
        return gated.health.message
    if gated.has_failed:
        return "It has failed a test, and no pass has made up for that."
    details = (entry.member.detail for entry in entries if entry.name == gated.name)
    detail = next(details, "it advertises no GPU, or lacks the labels of spec.nodeSelector")
    return f"It was not tested, as {detail}." if detail else "No test of it has ended with a verdict."
