"""The guard's table of cases."""

import json
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

import pytest

from ncclbench.api.codes import Code
from ncclbench.api.guard import GatedNode
from ncclbench.findings.finding import finding
from ncclbench.guard import roster
from ncclbench.guard.memory import Memory
from ncclbench.guard.scans import ScanBrief
from ncclbench.guard.state_machine import Observation, decide
from ncclbench.scan.evidence.ledger import Ledger, Member, Trial
from tests.guards import GATE, MARK, NOW, PROVEN, SETTINGS, guard, new, node

SHORT = {"nvidia.com/gpu": 7, "vpc.amazonaws.com/efa": 32}
LABEL = {"ncclbench.dev/bad": "SlowRail"}
TRUE = {"status": "True", "reason": "Completed"}
SLOW = {"reason": "LowBandwidth", "busbwGBps": 180}


def scan(name, phase, target="due", second=0, trials=None):
    status = {"phase": phase, "message": "It broke.", "nodes": [{"name": target, "outcome": "untested"}]}
    status["finishedAt"] = (NOW + timedelta(seconds=second)).isoformat()
    if trials:
        status["ledger"] = Ledger([Member(target, "p5"), Member("p1", "p5")], trials).pack()
    metadata = {"name": name, "uid": name, "labels": {"ncclbench.dev/guard-uid": "g"}, "ownerReferences": [{}]}
    return ScanBrief.of({"metadata": metadata, "spec": {"targets": {"nodeNames": [target]}}, "status": status})


def decided(nodes, spec=None, memory=None, minutes=0, gate=None, others=PROVEN, **seen):
    own, now = guard(**spec or {}), NOW + timedelta(minutes=minutes)
    own.metadata.namespace, own.status.gate = "a", gate
    observation = Observation(now, roster.of(own, [*nodes, *others], SETTINGS, now), **seen)
    memory = memory or Memory()
    before = deepcopy((own, observation, memory))
    decision = decide(own, observation, memory, SETTINGS)
    assert (own, observation, memory) == before
    return decision


def conditions(decision):
    written = {each.name: patch["status"]["conditions"][0] for each, patch in decision.conditions}
    return {name: (each["status"], each["reason"]) for name, each in written.items() if not name.startswith("p")}


CASES = {
    "all are proven": ([], {}, "Guarding", [], [], 60),
    "one is untested": ([node("due")], {}, "Guarding", ["due"], [], 3),
    "its pass is old": ([node("due", 200)], {}, "Guarding", ["due"], [], 3),
    "it is suspect": ([node("due", 0, "inconclusive")], {}, "Guarding", ["due"], [], 3),
    "another scan proved it bad": ([node("due", 0, "bad")], {}, "Guarding", ["due"], [], 3),
    "it was marked on speed": ([node("due", 0.8, "bad", SLOW, taints=MARK)], {}, "Guarding", ["due"], [], 3),
    "and for a part": ([node("a", 1, "bad", SLOW | {"parts": ["mlx5_3"]}, taints=MARK)], {}, "Guarding", [], [], 60),
    "it has work": ([node("due")], {"busy": {"due"}}, "Guarding", [], [], 3),
    "another scan has it": ([node("due")], {"engaged": {"due"}}, "Guarding", [], [], 3),
    "its scan is running": ([node("due")], {"scans": [scan("s", "Running")]}, "Guarding", [], [], 3),
    "its scan gave no verdict": ([node("due")], {"scans": [scan("s", "Error")]}, "Guarding", [], [], 3),
    "three scans gave none": ([], {"scans": [scan(name, "Error") for name in "abc"]}, "TestsKeepFailing", [], [], 60),
    "suspended": ([node("due")], {"spec": {"suspend": True}}, "Suspended", [], [], 60),
    "a field that it cannot honour": (
        [node("due")],
        {"spec": {"scanTemplate": {"spec": {"acrossDomains": True}}}},
        "InvalidSpec",
        ["due"],
        [],
        3,
    ),
    "a new node": ([new("a")], {}, "Guarding", ["a"], [], 3),
    "it has passed": ([new("a", hours=0)], {}, "Guarding", [], ["a"], 60),
    "our taint holds it": ([new("a", hours=0, outcome="bad", taints=GATE + MARK)], {}, "Guarding", [], ["a"], 60),
    "it cannot be released": ([new("a", hours=0)], {"stuck": {"a": "denied"}}, "GuardNotAllowed", [], [], 3),
    "a fault stops scans and not the gate": (
        [node("due"), new("a", hours=0)],
        {"fault": finding("InvalidSpec", "No")},
        "InvalidSpec",
        [],
        ["a"],
        3,
    ),
}


@pytest.mark.parametrize(("nodes", "given", "reason", "tested", "released", "pause"), CASES.values(), ids=CASES)
def test_the_next_step(nodes, given, reason, tested, released, pause):
    decision = decided(nodes, **given)
    assert (decision.status.reason, decision.requeue_after) == (reason, pause)
    assert [name for batch in decision.start for name in batch.targets] == tested
    assert [each.name for each in decision.release] == released


def at_the_gate(joined, minutes, **given):
    """Decides once a minute, and returns what becomes of the node after so many."""
    decision = None
    for minute in range(minutes + 1):
        earlier = {"memory": decision.memory, "gate": decision.status.gate} if decision else {}
        decision = decided([joined], minutes=minute, **earlier | given)
    return "released" if decision.release else "held" if decision.status.gate[0].overdue else "waits"


RUNNING = {"scans": [scan("s", "Running", "a", trials=[Trial(1, [0, 1], "started")])]}
FAILING = {"scans": [scan("s", "Running", "a", trials=[Trial(1, [0, 1], "Error", "CollectiveHung")])]}
HOLD = {"spec": {"startupTaint": {"key": "gate", "onDeadline": "Hold"}}}


@pytest.mark.parametrize(
    ("joined", "minutes", "given", "outcome"),
    [
        (new("a", devices={}), 11, {}, "waits"),
        (new("a", devices={}), 12, {}, "released"),
        (new("a", devices={}), 12, HOLD, "held"),
        (new("a", 60, devices={}), 0, {}, "waits"),  # the operator has just come back
        (new("a"), 30, {"engaged": {"a"}}, "waits"),  # its test has had no turn
        (new("a"), 12, {"spec": {"suspend": True}}, "released"),
        (new("a"), 30, {"fault": finding(Code.GuardNotAllowed, "No.")}, "waits"),  # no test could run
        (new("a"), 23, RUNNING, "waits"),
        (new("a"), 24, RUNNING, "released"),
        (new("a"), 30, FAILING, "held"),
        (new("a", hours=0, outcome="inconclusive"), 30, {}, "held"),
        (new("a", hours=0, outcome="inconclusive", boot_id="2"), 30, {}, "held"),
        (new("a", hours=0, outcome="bad", labels=LABEL), 30, {}, "held"),
        (new("a", devices=SHORT), 30, {}, "held"),
    ],
)
def test_the_deadline(joined, minutes, given, outcome):
    assert at_the_gate(joined, minutes, **given) == outcome


def test_a_failure_at_the_gate_outlives_its_scan():
    joined = new("a", 99)
    remembered = [GatedNode(name="a", since=joined.created_at, overdue=True, failed=True)]
    assert decided([joined], gate=remembered, spec={"suspend": True}).release == []


def test_a_gated_node_that_no_guard_selects_is_reported_and_not_released():
    nodes = [new("young"), new("stranded", 600), new("anothers", 600, health={"status": "Unknown"})]
    assert [each.name for each in decided(nodes, {"nodeSelector": {"late": "label"}}).held] == ["stranded"]


def test_a_rebooted_node_goes_behind_the_gate_once():
    noticed = {"status": "Unknown", "reason": "NodeChanged"}
    assert decided([node("a", 1, boot_id="2", health=TRUE), node("b", 1, boot_id="2", health=noticed)]).gate_again == [
        "a"
    ]


def test_a_node_that_is_replaced_inherits_no_pause():
    paused = decided([node("due")], scans=[scan(f"s{at}", "Failed") for at in range(8)])
    replaced = decided([node("due", uid="another")], memory=replace(paused.memory, seen=frozenset()))
    assert (paused.start, [batch.targets for batch in replaced.start]) == ([], [["due"]])


def test_a_proven_node_that_loses_a_gpu_is_suspect_at_once_and_tested_after_five_minutes():
    short = [node("a", 1, devices=SHORT, health=TRUE)]
    first = decided(short)
    later = [decided(short, memory=first.memory, minutes=minutes) for minutes in (4, 5)]
    assert (conditions(first), first.status.counts.suspect) == ({"a": ("Unknown", "MissingDevices")}, 1)
    assert [[batch.targets for batch in each.start] for each in (first, *later)] == [[], [], [["a"]]]
    back = node("a", 1, health={"status": "Unknown", "reason": "MissingDevices", "lastHeartbeatTime": "2031"})
    assert conditions(decided([back])) == {"a": ("True", "Completed")}


def test_a_pass_expires_unless_it_is_being_renewed():
    old = [node("a", 168.5, health=TRUE)]
    assert (conditions(decided(old)), conditions(decided(old, busy={"a"}))) == ({}, {"a": ("Unknown", "PassExpired")})


@pytest.mark.parametrize("outcome", ["inconclusive", "bad"])
def test_a_node_that_has_failed_is_no_partner(outcome):
    decision = decided([node("due"), node("failed", 9, outcome)], busy={"p1", "p2", "p3"})
    assert "failed" not in [name for batch in decision.start for name in batch.partners]
    assert decision.status.counts.bad == (outcome == "bad")


def test_many_at_once_are_a_fleet_event_and_are_tested_together():
    decision = decided([node(name, 0, "inconclusive", SLOW) for name in "ab"], others=[])
    assert (decision.status.reason, "They reach 180 GB/s" in decision.status.message) == ("FleetSlow", True)
    assert ([batch.targets for batch in decision.start], decision.status.bad_nodes) == ([["a", "b"]], None)
    assert decided([node("a", 0, "inconclusive", SLOW)]).status.reason == "Guarding"


def test_a_node_at_the_gate_may_lack_a_device_for_a_moment():
    joined = [new("a", devices=SHORT)]
    first = decided(joined)
    memory = replace(first.memory, looked_at=NOW + timedelta(minutes=5))
    assert (first.start, decided(joined, memory=memory, minutes=6).start[0].targets) == ([], ["a"])


def test_most_nodes_that_lack_devices_are_a_fleet_event_and_none_is_marked():
    short = [node(name, 1, devices=SHORT) for name in "abcd"]
    decision = decided(short, memory=decided(short, others=[]).memory, minutes=6, others=[])
    assert (decision.status.reason, decision.start) == ("FleetFailing", [])


@pytest.mark.parametrize(
    ("tainted", "fleet", "has_room"), [(3, 6, False), (2, 6, True), (4, 100, True), (5, 100, False)]
)
def test_the_cap_is_filled_when_there_is_room_and_reaching_it_is_an_alarm(tainted, fleet, has_room):
    out = [node(f"p-out{at}", 0, "bad", taints=MARK, health={"status": "False"}) for at in range(tainted)]
    others = [*out, *(node(f"p{at}", 1, health=TRUE) for at in range(fleet))]
    decision = decided([node("a", 0, "bad", {"reason": "SlowRail"}, labels=LABEL)], others=others, busy={"a"})
    assert ([each.node for each in decision.taint], conditions(decision)["a"][0]) == (
        (["a"], "False") if has_room else ([], "Unknown")
    )
    assert [each.code for each in decision.status.findings or ()] == ([] if has_room else ["TaintCapReached"])


def test_the_scan_behind_a_mark_is_kept_with_the_last_twenty_that_failed_and_three_others():
    scans = [scan(f"{phase}{at}", phase, second=at) for phase in ("Failed", "Passed") for at in range(23)]
    marked = node("a", 0, "bad", {"scan": "a/Failed0"}, taints=MARK)
    decision = decided([marked], scans=scans)
    assert [each.name for each in decision.delete] == ["Failed1", "Failed2", *(f"Passed{at}" for at in range(20))]
    assert ([each.name for each in decision.keep], json.loads(marked.record)["results"][0]["scan"]) == (
        ["Failed0"],
        "a/Failed0",
    )
