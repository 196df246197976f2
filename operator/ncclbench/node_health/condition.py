"""The patches of a Node's status that write our condition, and our record with it."""

from dataclasses import replace
from datetime import datetime

from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.names import HEALTH_CONDITION, RECORD_ANNOTATION
from ncclbench.api.node_record import NodeResult
from ncclbench.node_health import records
from ncclbench.node_health.health import NodeHealth, State

_STATUSES = {State.GOOD: "True", State.BAD: "False", State.SUSPECT: "Unknown", State.UNTESTED: "Unknown"}


def with_result(health: NodeHealth, result: NodeResult) -> Json | None:
    """Returns the strategic merge patch that records a result, or None where it would say nothing new."""
    before = health.result
    if before and (before.scan, before.outcome) == (result.scan, result.outcome):
        return None
    # Doubt does not undo proof of a fault.
    if health.state is State.BAD and result.outcome == "inconclusive":
        return None
    record = records.with_result(health.node, result)
    patch = _patch(NodeHealth.of(replace(health.node, record=record), result.time), result.time)
    patch["metadata"]["annotations"] = {RECORD_ANNOTATION: record}
    return patch


def if_outdated(health: NodeHealth, now: datetime) -> Json | None:
    """Returns the patch for a node that has no condition, or one that no longer holds."""
    shown = health.node.health
    if health.state is not State.UNTESTED or (shown and shown["status"] == "Unknown"):
        return None
    return _patch(health, now)


def _patch(health: NodeHealth, now: datetime) -> Json:
    status = _STATUSES[health.state]
    stamp = f"{now:%FT%TZ}"
    shown = health.node.health
    # Repair systems count from the last transition, so that moves only with the status.
    since = shown.get("lastTransitionTime") if shown and shown["status"] == status else None
    condition = {
        "type": HEALTH_CONDITION,
        "status": status,
        "reason": health.reason or Code.Completed,
        "message": health.message,
        "lastHeartbeatTime": stamp,
        "lastTransitionTime": since or stamp,
    }
    return {"metadata": {"uid": health.node.uid}, "status": {"conditions": [condition]}}
