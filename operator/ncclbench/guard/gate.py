"""The nodes that wait behind the start-up taint, and when each may leave."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from ncclbench.api.codes import Code
from ncclbench.api.guard import NcclGuard
from ncclbench.node_health.health import NodeHealth, State
from ncclbench.platforms.nodes import Node


class Step(Enum):
    WAIT = auto()
    RELEASE = auto()
    SWAP = auto()
    """Our own taint holds it now. An autoscaler would take it for a node that is still coming."""
    RELEASE_LATE = auto()
    HOLD = auto()


@dataclass(frozen=True)
class Arrival:
    node: Node
    since: datetime
    is_selected: bool
    """Whether it has the labels of the guard's selector."""
    half_time: datetime
    """From then on it no longer waits for partners that other scans hold."""


@dataclass(frozen=True)
class Testing:
    """What the guard's tests mean for the nodes at its gate."""

    clocks: Mapping[str, datetime]
    """By node, when the time in which a test could run began."""
    waiting: Set[str] = frozenset()
    """The nodes that could be tested, and whose first test has yet to get its turn."""
    running: Set[str] = frozenset()
    failing: Set[str] = frozenset()
    """The nodes with a failure in a scan that has not recorded it yet."""


@dataclass(frozen=True)
class Gated:
    health: NodeHealth
    since: datetime
    deadline: datetime
    step: Step
    has_failed: bool

    @property
    def name(self) -> str:
        return self.health.node.name

    @property
    def may_leave(self) -> bool:
        return self.step in (Step.RELEASE, Step.SWAP, Step.RELEASE_LATE)


def arrivals(guard: NcclGuard, nodes: list[Node], now: datetime) -> list[Arrival]:
    """Returns the nodes at the gate, longest first. Their GPUs may have yet to appear, so only their labels count."""
    gate = guard.spec.startup_taint
    if not gate:
        return []
    known = {each.name: each.since for each in guard.status.gate or ()}
    allowed = timedelta(seconds=gate.deadline_seconds)
    found = []
    for node in (node for node in nodes if any(taint["key"] == gate.key for taint in node.taints)):
        # A node may get the taint again after a reboot.
        came_back = node.up_since if NodeHealth.of(node, now).reason == Code.NodeChanged else None
        times = (node.created_at, guard.metadata.creation_timestamp, came_back, known.get(node.name))
        since = max(filter(None, times), default=now)
        is_selected = node.has_labels(guard.spec.node_selector or {})
        # One that no guard has taken up is at least reported.
        if is_selected or (now >= since + allowed and not node.health):
            found.append(Arrival(node, since, is_selected, since + allowed / 2))
    return sorted(found, key=lambda each: (each.since, each.node.name))


def place_of(arrival: Arrival, health: NodeHealth, guard: NcclGuard, testing: Testing, now: datetime) -> Gated:
    """Decides a node's step. A node with an unexplained failure is never released."""
    gate = guard.spec.startup_taint
    assert gate
    name = arrival.node.name
    before = next((each for each in guard.status.gate or () if each.name == name and each.since == arrival.since), None)
    allowed = timedelta(seconds=gate.deadline_seconds)
    deadline = max(arrival.since, testing.clocks.get(name, now)) + allowed
    has_passed = health.state is State.GOOD and not health.is_marked and name not in testing.failing
    # The status remembers a failure whose scan was deleted before it could record it.
    has_failed = not has_passed and bool(health.has_failed or name in testing.failing or (before and before.failed))
    is_overdue = now >= deadline or bool(before and before.overdue)
    # A test that has begun gets as long again to end, since a hang takes minutes to show.
    is_being_tested = name in testing.waiting or (name in testing.running and now < deadline + allowed)
    if not arrival.is_selected:
        step = Step.HOLD
    elif health.is_tainted:
        step = Step.SWAP
    elif has_passed:
        step = Step.RELEASE
    elif is_overdue and (has_failed or gate.on_deadline == "Hold"):
        step = Step.HOLD
    elif is_overdue and not is_being_tested:
        step = Step.RELEASE_LATE
    else:
        step = Step.WAIT
    return Gated(health, arrival.since, deadline, step, has_failed)
