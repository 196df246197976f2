"""A node's record of its last results: how it is read and added to, and when it is void."""

import hashlib
import json
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from ncclbench.api import stored
from ncclbench.api.errors import InputError
from ncclbench.api.node_record import NodeRecord, NodeResult
from ncclbench.api.scan import MAX_SCAN_NODES, NodeOutcome
from ncclbench.platforms import gpus
from ncclbench.platforms.nodes import Node

_RESULTS_KEPT = 5


def of(node: Node) -> NodeRecord | None:
    return _parsed(node.record) if node.record else None


@lru_cache(MAX_SCAN_NODES)
def _parsed(text: str) -> NodeRecord | None:
    with suppress(ValueError, InputError):  # anybody with the right may have edited it
        record = stored.parse(NodeRecord, json.loads(text))
        return record if all(result.time.tzinfo for result in record.results) else None
    return None


def why_void(node: Node) -> str | None:
    """Returns how the node has changed since its last result, if it has."""
    record = of(node)
    # A driver's label comes some time after a boot, so its absence now is no change.
    driver = gpus.driver_version(node)
    if not record:
        return None
    changes = {
        "was replaced": record.uid != node.uid,
        "has a new kernel": record.kernel_version != node.kernel_version,
        "has a new driver": driver and driver != record.driver_version,
        "was rebooted": record.boot_id != node.boot_id,
    }
    return next((what for what in changes if changes[what]), None)


def identity(node: Node) -> str:
    """Returns a fingerprint of the node. It changes with a new boot. It is short, as a scan keeps one for each node."""
    return hashlib.sha256(f"{node.uid} {node.boot_id} {node.kernel_version}".encode()).hexdigest()[:4]


def result_of(found: NodeOutcome, scan: str, now: datetime) -> NodeResult:
    assert found.outcome != "untested"
    brief = found.in_brief()
    return NodeResult(
        time=now, outcome=found.outcome, reason=found.reason, busbw_gbps=found.busbw_gbps, parts=brief.parts, scan=scan
    )


def with_result(node: Node, result: NodeResult) -> str:
    """Returns the text of the node's record with one more result."""
    record = of(node)
    earlier = record.results if record and record.uid == node.uid else []
    updated = NodeRecord(
        uid=node.uid,
        boot_id=node.boot_id,
        kernel_version=node.kernel_version,
        driver_version=gpus.driver_version(node),
        results=[*earlier, result][-_RESULTS_KEPT:],
    )
    return json.dumps(updated.dump(), separators=(",", ":"))
