"""What is written on a Node, and what the operator remembers of Nodes."""

from dataclasses import replace

import pytest

from ncclbench.api.resource import ObjectMeta
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.node_cache import NodeCache
from ncclbench.node_health import node_taints, records
from ncclbench.node_health.node_taints import MarkChange
from ncclbench.scan import record_policy
from ncclbench.scan.evidence.ledger import Ledger, Member
from tests.guards import DRIVER, NOW, SETTINGS, node
from tests.scans import scanned

THEIRS = {"key": "team", "effect": "NoSchedule"}
OURS = {"key": "ncclbench.dev/bad", "value": "SlowRail", "effect": "NoSchedule"}
GATE = {"key": "gate", "effect": "NoSchedule"}
BODY = {"metadata": {"resourceVersion": "7"}, "spec": {"taints": [THEIRS, OURS, GATE]}}


@pytest.mark.parametrize(
    ("patch", "taints"),
    [
        (node_taints.patch(BODY, MarkChange("a", None)), [THEIRS, GATE]),
        (node_taints.patch(BODY, MarkChange("a", "SlowRail", taint=True)), [THEIRS, GATE, OURS]),
        (node_taints.without_taint(BODY, "gate"), [THEIRS, OURS]),
    ],
)
def test_the_taints_of_others_stay(patch, taints):
    assert (patch["spec"]["taints"], patch["metadata"]["resourceVersion"]) == (taints, "7")


@pytest.mark.parametrize(
    "change", [{"boot_id": "2"}, {"uid": "2"}, {"kernel_version": "2"}, {"labels": {DRIVER: "590"}}]
)
def test_no_result_is_recorded_on_a_node_that_changed_during_the_scan(change):
    nodes = [node("a"), node("b")]
    members = [Member(each.name, "p5", identity=records.identity(each)) for each in nodes]
    status, ledger = scanned(lambda *_: None, ledger=Ledger(members))
    scan = NcclScan(metadata=ObjectMeta(name="s"), status=status)
    patches = record_policy.patches(scan, ledger, [nodes[0], replace(nodes[1], **change)], SETTINGS, NOW)
    assert [each.name for each, _ in patches] == ["a"]


def test_a_late_reply_does_not_bring_a_deleted_node_back():
    def body(uid, version):
        return {"metadata": {"name": "a", "uid": uid, "resourceVersion": str(version)}}

    cache = NodeCache()
    cache.wanted.set()
    cache.is_current = True
    cache.offer(body("first", 1))
    cache.forget("a", "first")
    cache.offer(body("first", 2))
    assert cache.nodes() == []
    cache.offer(body("second", 4))
    cache.forget("a", "first")
    assert [each.uid for each in cache.nodes()] == ["second"]
