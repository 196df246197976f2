"""New nodes that wait behind the start-up taint."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from ncclbench.api.guard import NcclGuard
from ncclbench.node_health import node_taints, records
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
    node: Node
    since: datetime
    deadline: datetime
    step: Step

    def is_half_over(self, now: datetime) -> bool:
        return now - self.since >= self.deadline - now


def waiting(guard: NcclGuard, nodes: list[Node], now: datetime) -> list[Gated]:
    """Longest first. A node whose GPUs have yet to appear does not look like a GPU node, so only its labels count."""
    gate, found = guard.spec.startup_taint, []
    if not gate:
        return []
    known = {each.name: each.since for each in guard.status.gate or ()}
    for node in (node for node in nodes if any(taint["key"] == gate.key for taint in node.taints)):
        since = _since(node, guard, known.get(node.name), now)
        deadline = since + timedelta(seconds=gate.deadline_seconds)
        if node.has_labels(guard.spec.node_selector or {}):
            found.append(Gated(node, since, deadline, _step(node, now >= deadline, gate.on_deadline == "Hold")))
        elif now >= deadline and not node.health:  # no guard has taken it up, so it is at least reported
            found.append(Gated(node, since, deadline, Step.HOLD))
    return sorted(found, key=lambda each: (each.since, each.node.name))


def _since(node: Node, guard: NcclGuard, known: datetime | None, now: datetime) -> datetime:
    """Some clouds put the taint back on a node that they have given a new image."""
    came_back = node.up_since if records.why_void(node) else None
    return max(filter(None, (node.created_at, guard.metadata.creation_timestamp, came_back, known)), default=now)


def _step(node: Node, is_overdue: bool, holds: bool) -> Step:
    result = records.standing(node)
    if node_taints.is_tainted(node):
        return Step.SWAP
    if result and result.outcome == "good":
        return Step.RELEASE
    if not is_overdue:
        return Step.WAIT
    return Step.HOLD if holds else Step.RELEASE_LATE
