"""A node's health, as one value. Its condition, its place at the gate, its next test and `nodes` all follow from it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Self

from ncclbench.api.base import listed, seconds
from ncclbench.api.codes import Code
from ncclbench.api.guard import DEFAULT_RETEST_AFTER
from ncclbench.api.names import BAD_NODE
from ncclbench.api.node_record import BadNode, NodeResult
from ncclbench.node_health import node_taints, records
from ncclbench.platforms.nodes import Node

_DEFAULT_LIFETIME = timedelta(seconds=seconds(DEFAULT_RETEST_AFTER))
# A repair may leave no sign on the Node, and a node that passed alone may find a partner.
_SOONER = timedelta(hours=24)


class State(StrEnum):
    UNTESTED = "untested"
    GOOD = "good"
    SUSPECT = "inconclusive"
    BAD = "bad"


@dataclass(frozen=True)
class NodeHealth:
    node: Node
    state: State
    reason: str | None
    message: str
    history: list[NodeResult]
    """Its last results, oldest first."""
    result: NodeResult | None
    """The latest of them, unless the node has changed since."""
    is_marked: bool
    is_tainted: bool
    is_proven: bool
    """Whether it has a fresh pass and no mark."""
    may_be_partner: bool
    due_at: datetime

    @classmethod
    def of(
        cls, node: Node, now: datetime, lifetime: timedelta = _DEFAULT_LIFETIME, lacks_devices: bool = False
    ) -> Self:
        """`lifetime` is how long a pass counts."""
        record = records.of(node)
        history = record.results if record else []
        change = records.why_void(node)
        result = history[-1] if history and not change else None
        is_marked = node_taints.is_marked(node)
        state, reason, message = _state(result, change)
        return cls(
            node=node,
            state=state,
            reason=reason,
            message=message,
            history=history,
            result=result,
            is_marked=is_marked,
            is_tainted=node_taints.is_tainted(node),
            is_proven=bool(result and state is State.GOOD and now < result.time + lifetime and not is_marked),
            may_be_partner=not (is_marked or lacks_devices),
            due_at=_due_at(result, is_marked, lacks_devices, lifetime) or now,
        )

    @property
    def tested_at(self) -> float:
        """0 for a node with no result that stands."""
        return self.result.time.timestamp() if self.result else 0

    @property
    def mark(self) -> str | None:
        """The cause that its label gives."""
        return self.node.labels.get(BAD_NODE)

    def as_bad_node(self) -> BadNode:
        last = next((each for each in reversed(self.history) if each.outcome == "bad"), None)
        return BadNode(name=self.node.name, reason=self.mark, parts=last.parts if last else None)


def _state(result: NodeResult | None, change: str | None) -> tuple[State, str | None, str]:
    if change:
        return State.UNTESTED, Code.NodeChanged, f"It {change} since its last test."
    if not result:
        return State.UNTESTED, Code.NeverTested, "No scan has judged it yet."
    return State(result.outcome), result.reason, _sentence(result)


def _due_at(result: NodeResult | None, is_marked: bool, lacks_devices: bool, lifetime: timedelta) -> datetime | None:
    """Returns the time of the next test, or None for at once."""
    if not result or result.outcome == "inconclusive":
        return None
    if result.reason == Code.MissingDevices and not lacks_devices:
        return None
    is_plain_pass = result.outcome == "good" and not result.reason and not is_marked
    return result.time + (lifetime if is_plain_pass else min(lifetime, _SOONER))


def _sentence(result: NodeResult) -> str:
    verb = {"good": "Passed", "bad": "Failed", "inconclusive": "Fell short without proof of a fault"}[result.outcome]
    text = f"{verb} on {result.time:%F at %R} UTC" + (f", at {result.busbw_gbps:g} GB/s" if result.busbw_gbps else "")
    if result.reason == Code.SwitchPathUnproven:
        text += ", but alone, so its switch path is unproven"
    elif result.reason:
        text += f": {result.reason}" + (f" of {listed(result.parts)}" if result.parts else "")
    return f"{text} (NcclScan {result.scan})."
