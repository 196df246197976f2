"""A node's record and its condition: how they are read, when they are void, and what a result makes of them."""

import hashlib
import json
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from ncclbench.api import stored
from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.api.names import HEALTH_CONDITION, RECORD_ANNOTATION
from ncclbench.api.node_record import NodeRecord, NodeResult
from ncclbench.api.scan import MAX_NODES, NodeOutcome
from ncclbench.platforms import gpus
from ncclbench.platforms.nodes import Node

_RESULTS_KEPT = 5
_STATUSES = {"good": "True", "bad": "False", "inconclusive": "Unknown"}


def of(node: Node) -> NodeRecord | None:
    return _parsed(node.record) if node.record else None


@lru_cache(MAX_NODES)
def _parsed(text: str) -> NodeRecord | None:
    with suppress(ValueError, InputError):  # anybody with the right may have edited it
        record = stored.parse(NodeRecord, json.loads(text))
        return record if all(result.time.tzinfo for result in record.results) else None
    return None


def why_void(node: Node) -> str | None:
    """A driver's label comes some time after a boot, so its absence now is no change."""
    record, driver = of(node), gpus.driver_version(node)
    if not record:
        return None
    changes = {
        "was replaced": record.uid != node.uid,
        "has a new kernel": record.kernel_version != node.kernel_version,
        "has a new driver": driver and driver != record.driver_version,
        "was rebooted": record.boot_id != node.boot_id,
    }
    return next((what for what in changes if changes[what]), None)


def standing(node: Node) -> NodeResult | None:
    """Its latest result, unless that is void."""
    record = of(node)
    return record.results[-1] if record and not why_void(node) else None


def is_in_doubt(node: Node) -> bool:
    """Whether it last fell short without proof of a fault. One pass does not make up for that."""
    result = standing(node)
    return result is not None and result.outcome == "inconclusive"


def tested_at(node: Node) -> float:
    """0 for a node with no result that stands."""
    result = standing(node)
    return result.time.timestamp() if result else 0


def identity(node: Node) -> str:
    """It changes with a new boot. It is short, as a scan keeps one for each node."""
    return hashlib.sha256(f"{node.uid} {node.boot_id} {node.kernel_version}".encode()).hexdigest()[:4]


def result_of(found: NodeOutcome, scan: str, now: datetime) -> NodeResult:
    assert found.outcome != "untested"
    brief = found.in_brief()
    return NodeResult(
        time=now, outcome=found.outcome, reason=found.reason, busbw_gbps=found.busbw_gbps, parts=brief.parts, scan=scan
    )


def patch(node: Node, result: NodeResult) -> Json | None:
    """For the Node's status, as a strategic merge. None where it would say nothing new."""
    record, before = of(node), standing(node)
    earlier = record.results if record and record.uid == node.uid else []
    if any(each.scan == result.scan and each.outcome == result.outcome for each in earlier[-1:]) and before:
        return None
    # Doubt does not undo proof of a fault.
    if before and (before.outcome, result.outcome) == ("bad", "inconclusive"):
        return None
    updated = NodeRecord(
        uid=node.uid,
        boot_id=node.boot_id,
        kernel_version=node.kernel_version,
        driver_version=gpus.driver_version(node),
        results=[*earlier, result][-_RESULTS_KEPT:],
    )
    changes = _condition(
        node, _STATUSES[result.outcome], result.reason or Code.Completed, sentence(result), result.time
    )
    changes["metadata"]["annotations"] = {RECORD_ANNOTATION: json.dumps(updated.dump(), separators=(",", ":"))}
    return changes


def patch_if_untested(node: Node, now: datetime) -> Json | None:
    """For a node that has no condition, or one that no longer holds."""
    if standing(node) or (node.health and node.health["status"] == "Unknown"):
        return None
    if why := why_void(node):
        return _condition(node, "Unknown", Code.NodeChanged, f"It {why} since its last test.", now)
    return _condition(node, "Unknown", Code.NeverTested, "No scan has judged it yet.", now)


def sentence(result: NodeResult) -> str:
    verb = {"good": "Passed", "bad": "Failed", "inconclusive": "Fell short without proof of a fault"}[result.outcome]
    text = f"{verb} on {result.time:%F at %R} UTC" + (f", at {result.busbw_gbps:g} GB/s" if result.busbw_gbps else "")
    if result.reason == Code.SwitchPathUnproven:
        text += ", but alone, so its switch path is unproven"
    elif result.reason:
        text += f": {result.reason}" + (f" of {listed(result.parts)}" if result.parts else "")
    return f"{text} (NcclScan {result.scan})."


def _condition(node: Node, status: str, reason: str, message: str, now: datetime) -> Json:
    """Repair systems count from the last transition, so that moves only with the status."""
    stamp = f"{now:%FT%TZ}"
    since = node.health.get("lastTransitionTime") if node.health and node.health["status"] == status else None
    condition = {"type": HEALTH_CONDITION, "status": status, "reason": reason, "message": message}
    condition |= {"lastHeartbeatTime": stamp, "lastTransitionTime": since or stamp}
    return {"metadata": {"uid": node.uid}, "status": {"conditions": [condition]}}
