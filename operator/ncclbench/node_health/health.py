"""A node's health, as one value. Its condition, its place at the gate, its next test and `nodes` all follow from it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import takewhile
from typing import Self

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.names import BAD_NODE
from ncclbench.api.node_record import BadNode, NodeRecord, NodeResult
from ncclbench.findings import table
from ncclbench.node_health import node_taints, records
from ncclbench.platforms.nodes import Node

# A repair may leave no sign on the Node, and a node that passed alone may find a partner.
_SOONER = timedelta(hours=24)
# Other traffic may have caused a mark on speed alone. It is retested this soon, until so many tests have confirmed it.
_AFTER_A_MARK_ON_SPEED = timedelta(minutes=45)
_CONFIRMATIONS = 4
_NO_LIMIT = timedelta(days=36_500)


class State(StrEnum):
    UNTESTED = "untested"
    """It has no result, has changed since its last, or its pass has expired."""
    GOOD = "good"
    SUSPECT = "inconclusive"
    """It has a failure that nothing explains, and that does not prove a fault."""
    BAD = "bad"


@dataclass(frozen=True)
class NodeHealth:
    node: Node
    state: State
    reason: str | None
    message: str
    record: NodeRecord | None
    result: NodeResult | None
    """Its latest, unless the node has changed since."""
    is_marked: bool
    is_tainted: bool
    due_at: datetime

    @classmethod
    def of(cls, node: Node, now: datetime, lifetime: timedelta = _NO_LIMIT, shortage: str | None = None) -> Self:
        """A guard knows how long a pass counts, and which devices the node lacks: an empty text if none.

        Everybody else takes both from the condition that the guard has written.
        """
        record = records.of(node)
        change = records.why_void(node)
        result = record.results[-1] if record and not change else None
        if shortage is None:
            shortage = _shown_since(node, result, Code.MissingDevices)
        has_expired = bool(result and (now >= result.time + lifetime or _shown_since(node, result, Code.PassExpired)))
        state, reason, message = _state(result, change, shortage, has_expired)
        is_marked = node_taints.is_marked(node)
        is_settled = state is State.GOOD or (state is State.BAD and is_marked)
        has_devices_back = reason == Code.MissingDevices and not shortage
        due_at = now
        if record and is_settled and not has_devices_back:
            due_at = record.results[-1].time + min(lifetime, _pause_after(record.results, is_marked))
        return cls(node, state, reason, message, record, result, is_marked, node_taints.is_tainted(node), due_at)

    @property
    def history(self) -> list[NodeResult]:
        """Its last results, oldest first."""
        return self.record.results if self.record else []

    @property
    def is_proven(self) -> bool:
        return self.state is State.GOOD and not self.is_marked

    @property
    def is_bad(self) -> bool:
        return self.state is State.BAD or self.is_marked

    @property
    def failures(self) -> list[NodeResult]:
        """Its results after its last pass, newest first. A reboot explains no failure."""
        own = self.history if self._is_its_own_record else []
        return list(takewhile(lambda each: each.outcome != "good", reversed(own)))

    @property
    def failing_since(self) -> datetime | None:
        return self.failures[-1].time if self.failures else None

    @property
    def has_failed(self) -> bool:
        """Whether anything stands against it that no pass has made up for."""
        return self.is_bad or self.state is State.SUSPECT or self.failing_since is not None

    @property
    def was_healthy(self) -> bool:
        return self._is_its_own_record and any(each.outcome == "good" for each in self.history)

    @property
    def was_rebooted(self) -> bool:
        return bool(self.record and self._is_its_own_record and self.record.boot_id != self.node.boot_id)

    @property
    def may_be_partner(self) -> bool:
        return not self.has_failed

    @property
    def tested_at(self) -> float:
        """0 for a node with no result that stands."""
        return self.result.time.timestamp() if self.result else 0

    @property
    def mark(self) -> str | None:
        """The cause that its label gives."""
        return self.node.labels.get(BAD_NODE)

    @property
    def last_fault(self) -> NodeResult | None:
        return next((each for each in reversed(self.history) if each.outcome == "bad"), None)

    @property
    def _is_its_own_record(self) -> bool:
        return self.record is not None and self.record.uid == self.node.uid

    def as_bad_node(self) -> BadNode:
        fault = self.last_fault
        return BadNode(name=self.node.name, reason=self.mark or self.reason, parts=fault.parts if fault else None)


def _shown_since(node: Node, result: NodeResult | None, reason: Code) -> str:
    """Returns the message of the node's condition, if it has this reason and is no older than the result."""
    shown = node.health or {}
    if shown.get("reason") != reason or (result and shown.get("lastHeartbeatTime", "") < f"{result.time:%FT%TZ}"):
        return ""
    return str(shown.get("message", reason))


def _state(
    result: NodeResult | None, change: str | None, shortage: str, has_expired: bool
) -> tuple[State, str | None, str]:
    if shortage and not (result and result.outcome == "bad"):
        return State.SUSPECT, Code.MissingDevices, shortage
    if change:
        return State.UNTESTED, Code.NodeChanged, f"It {change} since its last test."
    if not result:
        return State.UNTESTED, Code.NeverTested, "No scan has judged it yet."
    if result.outcome == "good" and has_expired:
        return State.UNTESTED, Code.PassExpired, f"Its pass of {result.time:%F at %R} UTC has expired."
    return State(result.outcome), result.reason, _sentence(result)


def _pause_after(history: list[NodeResult], is_marked: bool) -> timedelta:
    last = history[-1]
    if last.outcome == "good":
        return _SOONER if last.reason or is_marked else _NO_LIMIT
    is_confirmed = [each.outcome for each in history[-_CONFIRMATIONS:]] == ["bad"] * _CONFIRMATIONS
    is_on_speed_alone = table.entry(last.reason).of_speed and not last.parts
    return _AFTER_A_MARK_ON_SPEED if is_on_speed_alone and not is_confirmed else _SOONER


def _sentence(result: NodeResult) -> str:
    verb = {"good": "Passed", "bad": "Failed", "inconclusive": "Failed a test, which does not prove a fault,"}[
        result.outcome
    ]
    text = f"{verb} on {result.time:%F at %R} UTC" + (f", at {result.busbw_gbps:g} GB/s" if result.busbw_gbps else "")
    if result.reason == Code.SwitchPathUnproven:
        text += ", but alone, so its switch path is unproven"
    elif result.reason:
        text += f": {result.reason}" + (f" of {listed(result.parts)}" if result.parts else "")
    return f"{text} (NcclScan {result.scan})."
