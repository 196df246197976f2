"""What a guard does next, as a pure function. docs/architecture.md has the diagram."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import datetime

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.guard import GuardStatus, NcclGuard
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.guard import attempts, batches, summary
from ncclbench.guard.attempts import Attempts, ScanBrief
from ncclbench.guard.batches import Batch
from ncclbench.guard.gate import Gated, Step
from ncclbench.guard.roster import Roster
from ncclbench.node_health import condition
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.settings import Settings

# No watch tells when a node falls idle, or when a DRA driver publishes its devices.
_POLL_SECONDS = 3
RESYNC_SECONDS = 60
_CONDITIONS_PER_PASS = 50
_MOST_ACTIVE = 100


@dataclass(frozen=True)
class Observation:
    now: datetime
    roster: Roster
    scans: Sequence[ScanBrief] = ()
    """Its own."""
    busy: Set[str] = frozenset()
    """The nodes that somebody's work holds."""
    engaged: Set[str] = frozenset()
    """The nodes that other scans hold, or have just judged."""
    stuck: Mapping[str, str] = field(default_factory=dict)
    """The cluster's words for each node from which it refuses to remove the gate's taint."""
    fault: OutcomeFinding | None = None
    """Why it may start no scan: an invalid spec, or a refusal."""
    ignored_fields: OutcomeFinding | None = None


@dataclass(frozen=True)
class Overdue:
    """A node whose deadline at the gate has just passed."""

    node: str
    message: str


@dataclass(frozen=True)
class Decision:
    status: GuardStatus
    fault: OutcomeFinding | None
    memory: Attempts
    """For the next decision."""
    release: list[Gated]
    """The nodes that lose the gate's taint."""
    overdue: list[Overdue]
    start: list[Batch]
    conditions: list[NodeHealth]
    """The nodes whose condition is out of date."""
    delete: list[ScanBrief]
    requeue_after: float


def decide(guard: NcclGuard, seen: Observation, memory: Attempts, settings: Settings) -> Decision:
    """Returns the next status, and what to do with nodes and scans. It leaves its input alone.

    The gate's deadlines hold whatever else is wrong.
    """
    running = [scan for scan in seen.scans if scan.finished_at is None]
    finished = sorted(
        (scan for scan in seen.scans if scan.finished_at is not None), key=lambda scan: str(scan.finished_at)
    )
    memory = memory.after(finished, seen.now)
    fault = seen.fault or seen.roster.fault
    start: list[Batch] = []
    if not (fault or guard.spec.suspend):
        memory, start = _scans_to_start(guard, seen, running, memory)

    release = [each for each in seen.roster.gated if each.may_leave and each.name not in seen.stuck]
    staying = [each for each in seen.roster.gated if not each.may_leave or each.name in seen.stuck]
    status = summary.status(guard, seen.roster.entries, staying, settings, seen.now)
    status.active = sorted(scan.name for scan in running)[:_MOST_ACTIVE] or None
    if seen.ignored_fields:
        status.findings = [*(status.findings or ()), seen.ignored_fields.finding]
    fault = fault or _stuck_at_gate(seen.stuck) or memory.trouble()
    return Decision(
        status=summary.stalled(status, fault) if fault else status,
        fault=fault,
        memory=memory,
        release=release,
        overdue=_overdue(guard, seen),
        start=start,
        conditions=_outdated_conditions(seen),
        delete=attempts.deletable(finished),
        requeue_after=_pause(guard, seen, staying),
    )


def has_nodes_to_test(roster: Roster, scans: Sequence[ScanBrief], now: datetime) -> bool:
    """Says whether it matters which nodes are busy, which takes a list of all pods to learn."""
    ours = {name for scan in scans if scan.finished_at is None for name in scan.nodes}
    return bool(batches.due(roster.entries, ours, now))


def _scans_to_start(
    guard: NcclGuard, seen: Observation, running: list[ScanBrief], memory: Attempts
) -> tuple[Attempts, list[Batch]]:
    entries = seen.roster.entries
    ours = {name for scan in running for name in scan.nodes}
    idle_and_due = {entry.name for entry in batches.due(entries, seen.busy, seen.now)}
    short = {entry.name for entry in entries if entry.lacks_devices and not entry.gated}
    memory = replace(
        memory.only_for(idle_and_due | ours, seen.now),
        short_since={name: memory.short_since.get(name, seen.now) for name in short},
    )
    load = batches.Load(seen.busy, ours | seen.engaged, memory.resting(seen.now), sum(scan.slots for scan in running))
    return memory, batches.plan(guard.spec, entries, load, seen.now) if idle_and_due else []


def _overdue(guard: NcclGuard, seen: Observation) -> list[Overdue]:
    told = {each.name for each in guard.status.gate or () if each.overdue}
    found = []
    for index, each in enumerate(seen.roster.gated):
        is_released = each.step is Step.RELEASE_LATE and each.name not in seen.stuck
        # Only the first are in the status, which is what remembers that they were told.
        is_newly_held = each.step is Step.HOLD and each.name not in told and index < summary.MOST_GATED
        if is_released or is_newly_held:
            what = "was released" if is_released else "is held"
            why = summary.why_not_passed(each, seen.roster.entries)
            found.append(Overdue(each.name, f"{each.name} had not passed at its deadline, and {what}. {why}"))
    return found


def _stuck_at_gate(stuck: Mapping[str, str]) -> OutcomeFinding | None:
    if not stuck:
        return None
    message = f"The cluster refuses to let {listed(stuck)} through the gate"
    return finding(Code.GuardNotAllowed, message, remedy="", evidence=next(iter(stuck.values())), nodes=stuck)


def _outdated_conditions(seen: Observation) -> list[NodeHealth]:
    outdated = (entry.health for entry in seen.roster.entries if condition.if_outdated(entry.health, seen.now))
    return sorted(outdated, key=lambda health: health.node.name)[:_CONDITIONS_PER_PASS]


def _pause(guard: NcclGuard, seen: Observation, gated: list[Gated]) -> float:
    entries = seen.roster.entries
    times = [entry.health.due_at for entry in entries] + [each.deadline for each in gated]
    soonest = min([RESYNC_SECONDS, *((time - seen.now).total_seconds() for time in times if time > seen.now)])
    is_waiting = gated or (not guard.spec.suspend and batches.due(entries, set(), seen.now))
    return min(soonest, _POLL_SECONDS) if is_waiting else soonest
