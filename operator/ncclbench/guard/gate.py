"""New nodes that wait behind the start-up taint."""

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
class Gated:
    health: NodeHealth
    since: datetime
    deadline: datetime
    step: Step

    @property
    def name(self) -> str:
        return self.health.node.name

    @property
    def may_leave(self) -> bool:
        return self.step in (Step.RELEASE, Step.SWAP, Step.RELEASE_LATE)

    def is_half_over(self, now: datetime) -> bool:
        return now - self.since >= self.deadline - now


def waiting(guard: NcclGuard, nodes: list[Node], now: datetime) -> list[Gated]:
    """Returns the nodes at the gate, longest first. Their GPUs may have yet to appear, so only their labels count."""
    gate = guard.spec.startup_taint
    if not gate:
        return []
    known = {each.name: each.since for each in guard.status.gate or ()}
    found = []
    for node in (node for node in nodes if any(taint["key"] == gate.key for taint in node.taints)):
        health = NodeHealth.of(node, now)
        since = _since(health, guard, known.get(node.name), now)
        deadline = since + timedelta(seconds=gate.deadline_seconds)
        if node.has_labels(guard.spec.node_selector or {}):
            found.append(Gated(health, since, deadline, _step(health, now >= deadline, gate.on_deadline == "Hold")))
        elif now >= deadline and not node.health:  # no guard has taken it up, so it is at least reported
            found.append(Gated(health, since, deadline, Step.HOLD))
    return sorted(found, key=lambda each: (each.since, each.name))


def _since(health: NodeHealth, guard: NcclGuard, known: datetime | None, now: datetime) -> datetime:
    """Returns when the wait began. Some clouds put the taint back on a node that they have given a new image."""
    node = health.node
    came_back = node.up_since if health.reason == Code.NodeChanged else None
    return max(filter(None, (node.created_at, guard.metadata.creation_timestamp, came_back, known)), default=now)


def _step(health: NodeHealth, is_overdue: bool, holds: bool) -> Step:
    if health.is_tainted:
        return Step.SWAP
    if health.state is State.GOOD:
        return Step.RELEASE
    if not is_overdue:
        return Step.WAIT
    return Step.HOLD if holds else Step.RELEASE_LATE
