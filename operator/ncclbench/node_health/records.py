"""A node's record of its last results: how it is read and added to, and when it is void."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from statistics import median_low

from ncclbench.api import stored
from ncclbench.api.errors import InputError
from ncclbench.api.node_record import NodeRecord, NodeResult, UsualSpeed
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.scan import MAX_SCAN_NODES, NodeOutcome
from ncclbench.platforms import gpus
from ncclbench.platforms.nodes import Node

_RESULTS_KEPT = 5
_TESTS_KEPT = 2
_FIGURES_KEPT = 3
_PARTNERS_KEPT = 4
# What makes a node another than the one that was tested: each field of the record, and the words for its change.
_FINGERPRINT = {
    "uid": "was replaced",
    "kernel_version": "has a new kernel",
    "driver_version": "has a new driver",
    "boot_id": "was rebooted",
}


@dataclass(frozen=True)
class Pass:
    """What a record keeps of a pass, besides its result."""

    test: str
    """A key of what was run. Only figures with the same key are compared."""
    partners: list[str]


def of(node: Node) -> NodeRecord | None:
    return _parsed(node.record) if node.record else None


def own(node: Node) -> NodeRecord | None:
    """Returns the record unless it is another Node's, as when a Node is registered from a copy."""
    record = of(node)
    return record if record and record.uid == node.uid else None


@lru_cache(MAX_SCAN_NODES)
def _parsed(text: str) -> NodeRecord | None:
    with suppress(ValueError, InputError):  # anybody with the right may have edited it
        record = stored.parse(NodeRecord, json.loads(text))
        return record if all(result.time.tzinfo for result in record.results) else None
    return None


def _fingerprint(node: Node) -> dict[str, str | None]:
    values = (node.uid, node.kernel_version, gpus.driver_version(node), node.boot_id)
    return dict(zip(_FINGERPRINT, values, strict=True))


def why_void(node: Node) -> str | None:
    """Returns how the node has changed since its last result, if it has."""
    if not (record := of(node)):
        return None
    for name, value in _fingerprint(node).items():
        # A driver's label comes some time after a boot, so its absence is no change.
        if value != getattr(record, name) and (value or name != "driver_version"):
            return _FINGERPRINT[name]
    return None


def identity(node: Node) -> str:
    """Returns the fingerprint in short, as a scan keeps one for each node. Release 0.2.0 kept its first part."""
    known = _fingerprint(node)
    boot = hashlib.sha256(f"{known['uid']} {known['boot_id']} {known['kernel_version']}".encode())
    return boot.hexdigest()[:4] + hashlib.sha256(str(known["driver_version"]).encode()).hexdigest()[:4]


def result_of(found: NodeOutcome, scan: ObjectMeta, now: datetime) -> NodeResult:
    assert found.outcome != "untested"
    return NodeResult(
        time=now,
        outcome=found.outcome,
        reason=found.reason,
        busbw_gbps=found.busbw_gbps,
        parts=found.in_brief().parts,
        scan=f"{scan.namespace}/{scan.name}",
        scan_uid=scan.uid,
    )


def with_result(node: Node, result: NodeResult, passed: Pass | None) -> str:
    """Returns the text of the node's record with one more result."""
    earlier = own(node)
    results = earlier.results if earlier else []
    # Of a row of doubts the first and the last stay, so that they do not push out the node's history.
    if [each.outcome for each in (*results[-2:], result)] == ["inconclusive"] * 3:
        results = results[:-1]
    changes: dict[str, object] = {**_fingerprint(node), "results": [*results, result][-_RESULTS_KEPT:]}
    record = (earlier or NodeRecord(results=[result])).model_copy(update=changes)
    if passed:
        record.devices = node.devices
        record.partners = list(dict.fromkeys([*passed.partners, *(record.partners or ())]))[:_PARTNERS_KEPT] or None
    if passed and result.busbw_gbps:
        record.usual = _with_figure(record.usual or [], passed.test, result.busbw_gbps)
    return json.dumps(record.dump(), separators=(",", ":"))


def _with_figure(usual: list[UsualSpeed], test: str, busbw: float) -> list[UsualSpeed]:
    """The level never falls, so that a slow decay shows. One lucky figure does not raise it."""
    before = next((each for each in usual if each.test == test), None)
    latest = [*(before.latest if before else ()), busbw][-_FIGURES_KEPT:]
    level = median_low(latest)
    if before and len(before.latest) == _FIGURES_KEPT:
        level = max(level, before.busbw_gbps)
    others = [each for each in usual if each.test != test]
    return [*others, UsualSpeed(test=test, busbw_gbps=level, latest=latest)][-_TESTS_KEPT:]
