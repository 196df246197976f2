"""The guard's table of cases."""

from copy import deepcopy
from datetime import timedelta

import pytest

from ncclbench.findings.finding import finding
from ncclbench.guard import roster
from ncclbench.guard.memory import Memory
from ncclbench.guard.scans import ScanBrief
from ncclbench.guard.state_machine import Observation, decide
from tests.guards import GATE, MARK, NOW, PROVEN, SETTINGS, guard, new, node

SHORT = {"nvidia.com/gpu": 7, "vpc.amazonaws.com/efa": 32}


def scan(name, phase, target="due", outcome="untested", minute=0):
    status = {"phase": phase, "message": "It broke.", "nodes": [{"name": target, "outcome": outcome}]}
    status["finishedAt"] = (NOW + timedelta(seconds=minute)).isoformat()
    spec = {"targets": {"nodeNames": [target]}}
    return ScanBrief.of({"metadata": {"name": name, "uid": name}, "spec": spec, "status": status})


def decided(nodes, spec=None, memory=None, minutes=0, **seen):
    own, now = guard(**spec or {}), NOW + timedelta(minutes=minutes)
    observation = Observation(now, roster.of(own, [*nodes, *PROVEN], SETTINGS, now), **seen)
    memory = memory or Memory()
    before = deepcopy((own, observation, memory))
    decision = decide(own, observation, memory, SETTINGS)
    assert (own, observation, memory) == before
    return decision


CASES = {
    "all are proven": ([], {}, "Guarding", [], [], 60),
    "one is untested": ([node("due")], {}, "Guarding", ["due"], [], 3),
    "its pass is old": ([node("due", 200)], {}, "Guarding", ["due"], [], 3),
    "it has work": ([node("due")], {"busy": {"due"}}, "Guarding", [], [], 3),
    "another scan has it": ([node("due")], {"engaged": {"due"}}, "Guarding", [], [], 3),
    "its scan is running": ([node("due")], {"scans": [scan("s", "Running")]}, "Guarding", [], [], 3),
    "its scan gave no verdict": ([node("due")], {"scans": [scan("s", "Error")]}, "Guarding", [], [], 3),
    "three scans gave none": ([], {"scans": [scan(name, "Error") for name in "abc"]}, "TestsKeepFailing", [], [], 60),
    "suspended": ([node("due")], {"spec": {"suspend": True}}, "Suspended", [], [], 60),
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


def test_a_shortage_is_tested_once_it_has_lasted_five_minutes():
    first = decided([node("a", devices=SHORT)])
    later = [decided([node("a", devices=SHORT)], memory=first.memory, minutes=minutes) for minutes in (4, 5)]
    assert [[batch.targets for batch in each.start] for each in (first, *later)] == [[], [], [["a"]]]


def test_the_last_twenty_failed_scans_are_kept_and_the_last_three_others():
    scans = [scan(f"{phase}{at}", phase, minute=at) for phase in ("Failed", "Passed") for at in range(22)]
    deleted = [each.name for each in decided([], scans=scans).delete]
    assert deleted == ["Failed0", "Failed1", *(f"Passed{at}" for at in range(19))]
