"""A guard's decisions: what is due, with whom it is tested, and the gate."""

import json
from dataclasses import replace

import pytest

from ncclbench.api import documents
from ncclbench.api.node_record import NodeResult
from ncclbench.api.scan import NcclScan, NodeOutcome
from ncclbench.guard import batches, roster
from ncclbench.node_health import condition, records
from ncclbench.node_health.health import NodeHealth
from ncclbench.scan.record_policy import RecordPolicy
from ncclbench.scan.selection import node_selection
from tests.guards import DRIVER, GATE, MARK, NOW, PROVEN, SETTINGS, guard, new, node, planned


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({}, None),
        ({"uid": "other"}, "was replaced"),
        ({"boot_id": "other"}, "was rebooted"),
        ({"kernel_version": "other"}, "has a new kernel"),
        ({"labels": {DRIVER: "590"}}, "has a new driver"),
        ({"labels": {DRIVER: "580"}}, None),
    ],
)
def test_a_record_is_void_after_a_change(change, why):
    assert records.why_void(node("a", 1, **change)) == why


@pytest.mark.parametrize("text", ["", "{", "[]", '{"results": []}', '{"results": [{"time": "2031-01-01T00:00:00"}]}'])
def test_a_record_that_somebody_has_spoilt_is_no_proof(text):
    assert NodeHealth.of(node("a", record=text), NOW).state == "untested"


def test_the_last_five_results_stay_and_the_transition_moves_only_with_the_status():
    known, transitions = node("a"), []
    for day, outcome in enumerate(["bad", "good", "good", "bad", "inconclusive", "bad", "good"], 1):
        if patch := condition.with_result(
            NodeHealth.of(known, NOW), NodeResult(time=NOW.replace(day=day), outcome=outcome, scan=f"a/{day}")
        ):
            (health,), record = patch["status"]["conditions"], patch["metadata"]["annotations"]["ncclbench.dev/results"]
            known = replace(known, health=health, record=record)
        transitions.append((known.health["status"], int(known.health["lastTransitionTime"][8:10])))
    assert transitions == [
        ("False", 1),
        ("True", 2),
        ("True", 2),
        ("False", 4),
        ("False", 4),
        ("False", 4),
        ("True", 7),
    ]
    assert [each["outcome"] for each in json.loads(known.record)["results"]] == ["good", "good", "bad", "bad", "good"]


def test_new_and_changed_nodes_go_first_then_repaired_ones_then_the_oldest_proof():
    nodes = [
        node("fresh", 1), node("old", 200), node("older", 300), node("repaired", 1, "bad", taints=MARK, boot_id="2"),
        node("broken", 1, "bad", taints=MARK), node("rebooted", 1, boot_id="2"), new("joined"),
    ]  # fmt: skip
    entries = roster.of(guard(), nodes, SETTINGS, NOW).entries
    assert [each.name for each in batches.due(entries, set(), NOW)] == [
        "joined",
        "rebooted",
        "repaired",
        "older",
        "old",
    ]


def test_partners_are_the_idle_unmarked_nodes_with_the_oldest_proof():
    others = [node("marked", 9, "bad", taints=MARK), node("draining", 9, cordoned=True)]
    assert planned([node("due"), *PROVEN, *others], busy=["p6"]) == [("due", "p5 p4 p3")]


@pytest.mark.parametrize(
    "fields",
    [
        {"ready": False},
        {"cordoned": True},
        {"labels": {"nvidia.com/gpu-driver-upgrade-state": "drain-required"}},
        {"taints": ({"key": "DeletionCandidateOfClusterAutoscaler", "effect": "PreferNoSchedule"},)},
        {"taints": GATE, "devices": {"nvidia.com/gpu": 8}},
    ],
)
def test_a_node_that_is_not_ready_for_a_test_gets_none(fields):
    assert planned([node("due", **fields), *PROVEN]) == []


def test_no_node_is_in_two_scans():
    assert planned([node("due"), *PROVEN], engaged=["due"]) == []
    assert planned([new("a"), new("b"), *PROVEN]) == [("a", "p6 p5 p4"), ("b", "p3 p2 p1")]
    assert planned([new("a"), new("b"), new("c")]) == [("a b c", "")]


def test_a_lone_node_waits_for_partners_in_a_scan_but_not_for_work():
    names = [each.name for each in PROVEN]
    assert planned([new("a"), *PROVEN], busy=names) == [("a", "")]
    assert planned([new("a"), *PROVEN], engaged=names) == []
    assert planned([new("a", minutes=7), *PROVEN], engaged=names) == [("a", "")]


def test_max_parallel_holds_and_by_default_spares_the_gate():
    assert planned([new("a"), node("due"), *PROVEN], slots=2, maxParallel=2) == []
    assert planned([new("a"), node("due"), *PROVEN], slots=8) == [("a", "p6 p5 p4")]


def test_karpenters_idle_node_is_not_kept_alive_as_a_partner():
    lately = node("elastic", 1, labels={"karpenter.sh/nodepool": "gpu"})
    assert planned([node("due"), lately]) == [("due", "")]


def test_its_tests_tolerate_the_gate_and_are_in_nobodys_way():
    scan = batches.Batch(["a"], ["b"], 1).scan(roster.base_scan(guard().spec, SETTINGS)).dump()
    pair = scan["template"]["spec"]
    assert (scan["targets"], scan["onBadNode"], pair["placement"]["priorityClassName"]) == (
        {"nodeNames": ["a"]},
        "Taint",
        "idle",
    )
    assert (
        pair["placement"]["tolerations"][0]["key"],
        pair["podMetadata"]["annotations"]["karpenter.sh/do-not-disrupt"],
    ) == ("gate", "false")


def test_a_lone_target_is_held_against_peers_that_are_busy():
    lacking = node("a", devices={"nvidia.com/gpu": 8, "vpc.amazonaws.com/efa": 31})
    spec = batches.Batch(["a"], [], 1).scan(roster.base_scan(guard().spec, SETTINGS))
    assert [each.left_out for each in node_selection.members(spec, [lacking, *PROVEN], {"p1"}, SETTINGS, NOW)] == [
        "MissingDevices"
    ]


@pytest.mark.parametrize(
    ("known", "template", "found", "counts"),
    [
        (node("a"), {}, {}, True),
        (node("a"), {}, {"reason": "SwitchPathUnproven"}, True),
        (node("a", 1, "inconclusive"), {}, {}, True),
        (node("a", 1, "inconclusive"), {}, {"reason": "SwitchPathUnproven"}, False),
        (node("partner", 1, "inconclusive"), {}, {}, False),
        (node("a"), {"gpusPerNode": 1}, {}, False),
        (node("a"), {"sizes": {"max": "1K"}}, {}, False),
        (node("a"), {"platform": "cpu"}, {"outcome": "bad"}, False),
        (node("a", devices={}), {"platform": "cpu"}, {}, False),
    ],
)
def test_what_counts_as_proof(known, template, found, counts):
    scan = documents.parse(NcclScan, {"metadata": {"name": "s"}, "spec": {"template": {"spec": template}}})
    scan.status.nodes = [NodeOutcome(name="a", outcome="good")]
    assert (
        RecordPolicy(scan, SETTINGS).counts(
            NodeHealth.of(known, NOW), NodeOutcome(**{"name": known.name, "outcome": "good"} | found)
        )
        == counts
    )
