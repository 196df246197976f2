"""What a guard does next, as a pure function. docs/architecture.md has the diagram."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.guard import GuardStatus, NcclGuard
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.guard import batches, fleet_event, gate, roster, scans, summary
from ncclbench.guard.batches import Batch
from ncclbench.guard.gate import Gated, Step
from ncclbench.guard.memory import Memory
from ncclbench.guard.roster import Roster
from ncclbench.guard.scans import ScanBrief
from ncclbench.node_health import condition
from ncclbench.node_health.health import NodeHealth
from ncclbench.node_health.node_taints import MarkChange
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings

# No watch tells when a node falls idle, or when a DRA driver publishes its devices.
_POLL_SECONDS = 3
RESYNC_SECONDS = 60
_CONDITIONS_PER_PASS = 50
_MOST_ACTIVE = 100
# So that a node which is retested on time does not show Unknown for the minutes of its test.
_GRACE_OF_A_PASS = timedelta(hours=1)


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
class Decision:
    status: GuardStatus
    alarms: summary.Alarms
    memory: Memory
    """For the next decision."""
    release: list[Gated]
    """The nodes that lose the gate's taint."""
    held: list[Gated]
    """The nodes that have just reached their deadline, and stay."""
    gate_again: list[str]
    start: list[Batch]
    taint: list[MarkChange]
    """The marked nodes that the cap has room for again."""
    conditions: list[tuple[Node, Json]]
    keep: list[ScanBrief]
    """The scans behind marks, which must outlive the guard."""
    delete: list[ScanBrief]
    requeue_after: float


def decide(guard: NcclGuard, seen: Observation, memory: Memory, settings: Settings) -> Decision:
    """Returns the next status, and what to do with nodes and scans. It leaves its input alone."""
    entries = seen.roster.entries
    running = [scan for scan in seen.scans if not scan.finished_at]
    finished = sorted((scan for scan in seen.scans if scan.finished_at), key=lambda scan: str(scan.finished_at))
    ours = {name for scan in running for name in scan.nodes}
    idle_and_due = {entry.name for entry in batches.due(entries, seen.busy, seen.now)}
    memory = memory.updated(seen.roster, finished, ours, idle_and_due, seen.now)
    fault = seen.fault or seen.roster.fault
    if fault:
        memory = memory.with_clocks_stopped()
    may_test = not (fault or guard.spec.suspend)
    resting = memory.resting(seen.now) | fleet_event.short_together(entries)
    load = batches.Load(seen.busy, ours | seen.engaged, resting, sum(scan.slots for scan in running))
    start = batches.plan(guard.spec, entries, load, seen.now) if may_test and idle_and_due else []

    waiting = idle_and_due - resting - memory.first_tested.keys() if may_test else set()
    failing = {name for scan in running for name in scan.failing}
    gated = _gate(guard, seen, gate.Testing(memory.clocks, waiting, ours, failing))
    staying = [each for each in gated if not each.may_leave or each.name in seen.stuck]
    told = {each.name for each in guard.status.gate or () if each.overdue}

    bad = sorted((entry.health for entry in entries if entry.health.is_bad), key=lambda health: health.tested_at)
    to_taint = _may_get_the_taint(bad, guard, settings)
    to_take_out = [health.node.name for health in bad if health.result or health.node.name in to_taint]
    admitted = seen.roster.cap.admitted(to_take_out)
    spared = [name for name in to_take_out if name not in admitted]
    starting = {name for batch in start for name in (*batch.targets, *batch.partners)}
    conditions = _outdated_conditions(seen, admitted, ours | starting, timedelta(seconds=guard.spec.retest_seconds))

    event = fleet_event.of(entries)
    fault = (
        fault
        or _stuck_at_gate(seen.stuck)
        or roster.refused_fields(guard.spec)
        or (None if event else memory.trouble())
    )
    alarms = summary.Alarms(fault, event, _cap_reached(spared, seen.roster.cap.most))
    status = summary.status(guard, entries, staying, alarms, seen.now)
    status.active = sorted(scan.name for scan in running)[:_MOST_ACTIVE] or None
    if seen.ignored_fields:
        status.findings = [*(status.findings or ()), seen.ignored_fields.finding]
    evidence = {health.last_fault.scan for health in bad if health.last_fault}
    behind_marks = [scan for scan in finished if f"{guard.metadata.namespace}/{scan.name}" in evidence]
    return Decision(
        status=status,
        alarms=alarms,
        memory=memory,
        release=[each for each in gated if each.may_leave and each.name not in seen.stuck],
        # Only the first are in the status, which is what remembers that they were told.
        held=[each for each in staying[: summary.MOST_GATED] if each.step is Step.HOLD and each.name not in told],
        gate_again=_to_gate_again(guard, seen, conditions) if may_test else [],
        start=start,
        taint=[change for name, change in to_taint.items() if name in admitted],
        conditions=conditions,
        keep=[scan for scan in behind_marks if scan.has_an_owner],
        delete=scans.deletable([scan for scan in finished if scan not in behind_marks]),
        requeue_after=_pause(guard, seen, staying),
    )


def has_nodes_to_test(guarded: Roster, own: Sequence[ScanBrief], now: datetime) -> bool:
    """Says whether it matters which nodes are busy, which takes a list of all pods to learn."""
    ours = {name for scan in own if not scan.finished_at for name in scan.nodes}
    return bool(batches.due(guarded.entries, ours, now))


def _gate(guard: NcclGuard, seen: Observation, testing: gate.Testing) -> list[Gated]:
    healths = {entry.name: entry.health for entry in seen.roster.entries if entry.arrival}
    return [
        gate.place_of(each, healths.get(each.node.name) or NodeHealth.of(each.node, seen.now), guard, testing, seen.now)
        for each in seen.roster.arrivals
    ]


def _to_gate_again(guard: NcclGuard, seen: Observation, conditions: list[tuple[Node, Json]]) -> list[str]:
    """Returns the nodes whose reboot has just been noticed. Their condition will then say that it has."""
    noticed = {node.name for node, _ in conditions if (node.health or {}).get("reason") != Code.NodeChanged}
    entries = (entry for entry in seen.roster.entries if entry.name in noticed and not entry.arrival)
    rebooted = (entry for entry in entries if entry.health.was_rebooted and not entry.health.is_tainted)
    return [entry.name for entry in rebooted] if guard.spec.startup_taint else []


def _may_get_the_taint(bad: list[NodeHealth], guard: NcclGuard, settings: Settings) -> dict[str, MarkChange]:
    labelled = [health for health in bad if health.mark and not health.is_tainted]
    if not labelled or roster.base_scan(guard.spec, settings).on_bad_node != "Taint":
        return {}
    return {each.node.name: MarkChange(each.node.name, each.mark, True, each.node.found_by) for each in labelled}


def _outdated_conditions(
    seen: Observation, admitted: Set[str], in_tests: Set[str], lifetime: timedelta
) -> list[tuple[Node, Json]]:
    found = []
    for entry in seen.roster.entries:
        health = entry.health
        is_being_renewed = health.reason == Code.PassExpired and entry.name in in_tests
        if is_being_renewed and seen.now.timestamp() - health.tested_at < (lifetime + _GRACE_OF_A_PASS).total_seconds():
            continue
        if patch := condition.if_outdated(health, seen.now, has_room=entry.name in admitted):
            found.append((entry.node, patch))
    return found[:_CONDITIONS_PER_PASS]


def _stuck_at_gate(stuck: Mapping[str, str]) -> OutcomeFinding | None:
    if not stuck:
        return None
    message = f"The cluster refuses to let {listed(stuck)} through the gate"
    return finding(Code.GuardNotAllowed, message, remedy="", evidence=next(iter(stuck.values())), nodes=stuck)


def _cap_reached(spared: list[str], most: int) -> OutcomeFinding | None:
    if not spared:
        return None
    message = f"The cap of {most} nodes out of service is reached, so bad nodes can still get work: {listed(spared)}"
    return finding(Code.TaintCapReached, message, nodes=spared)


def _pause(guard: NcclGuard, seen: Observation, gated: list[Gated]) -> float:
    entries = seen.roster.entries
    times = [entry.health.due_at for entry in entries] + [each.deadline for each in gated]
    soonest = min([RESYNC_SECONDS, *((time - seen.now).total_seconds() for time in times if time > seen.now)])
    is_waiting = gated or (not guard.spec.suspend and batches.due(entries, set(), seen.now))
    return min(soonest, _POLL_SECONDS) if is_waiting else soonest
