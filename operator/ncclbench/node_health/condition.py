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
_PAST_THE_CAP = " The status is not False, as the chart's nodeActions.maxTainted is reached."


def with_result(
    health: NodeHealth, result: NodeResult, has_room: bool = True, passed: records.Pass | None = None
) -> Json | None:
    """Returns the strategic merge patch that records a result, or None where it would say nothing new.

    `has_room` says whether the cap lets a bad node's condition be False.
    """
    before = health.result
    if before and result.scan_uid and (before.scan_uid, before.outcome) == (result.scan_uid, result.outcome):
        return None
    # Doubt does not undo proof of a fault.
    if health.state is State.BAD and result.outcome == "inconclusive":
        return None
    record = records.with_result(health.node, result, passed)
    after = NodeHealth.of(replace(health.node, record=record, health=None), result.time)
    patch = _patch(replace(after, node=health.node), result.time, has_room)
    patch["metadata"]["annotations"] = {RECORD_ANNOTATION: record}
    return patch


def if_outdated(health: NodeHealth, now: datetime, has_room: bool) -> Json | None:
    """Returns the patch for a node that has no condition, or one that no longer holds."""
    shown = health.node.health or {}
    status = _status(health, has_room)
    if shown.get("status") == status and (status != "Unknown" or shown.get("reason") == health.reason):
        return None
    return _patch(health, now, has_room)


def _status(health: NodeHealth, has_room: bool) -> str:
    return "Unknown" if health.state is State.BAD and not has_room else _STATUSES[health.state]


def _patch(health: NodeHealth, now: datetime, has_room: bool) -> Json:
    status = _status(health, has_room)
    stamp = f"{now:%FT%TZ}"
    shown = health.node.health
    # Repair systems count from the last transition, so that moves only with the status.
    since = shown.get("lastTransitionTime") if shown and shown["status"] == status else None
    condition = {
        "type": HEALTH_CONDITION,
        "status": status,
        "reason": health.reason or Code.Completed,
        "message": health.message + ("" if status == _STATUSES[health.state] else _PAST_THE_CAP),
        "lastHeartbeatTime": stamp,
        "lastTransitionTime": since or stamp,
    }
    return {"metadata": {"uid": health.node.uid}, "status": {"conditions": [condition]}}
