"""The scan's table of cases."""

# ruff: noqa: E501

from copy import deepcopy
from datetime import timedelta

import pytest

from ncclbench.api import documents
from ncclbench.api.errors import PlanError
from ncclbench.api.scan import NcclScan
from ncclbench.findings.finding import finding
from ncclbench.platforms.cluster_state import Holder
from ncclbench.scan.evidence.ledger import Ledger, Member, Trial
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Observation
from ncclbench.scan.state_machine import decide
from tests.scans import of_node, scanned
from tests.specs import NOW, SETTINGS, node

NODES = {f"n{index}": node(f"n{index}") for index in range(8)}
PASSED = PairResult([], "Passed", busbw=400, bandwidth_judged=True)
RUNNING = PairResult([], "Running")
NO_IMAGE = PairResult([], "Error", "ImagePullFailed")


def ledger(*states):
    trials = [Trial(1, [2 * at, 2 * at + 1], state, wave=1) for at, state in enumerate(states)]
    for trial in (each for each in trials if each.state == "Passed"):
        trial.busbw = 400
    return Ledger([Member(name, "p5") for name in list(NODES)[: 2 * len(states)]], trials)


def decided(before, results=(), spec=None, hours=0, **seen):
    metadata = {"name": "s", "uid": "12345", "creationTimestamp": f"{NOW - timedelta(hours=hours):%FT%TZ}"}
    scan = documents.parse(NcclScan, {"metadata": metadata, "spec": spec or {}})
    if not isinstance(results, dict):
        results = {f"s-12345-{at}": each for at, each in enumerate(results) if each}
    observation = Observation(NOW, **{"nodes": NODES, "results": results} | seen)
    copies = deepcopy((scan, before))
    decision = decide(scan, before, observation, SETTINGS)
    assert (scan, before) == copies
    return decision


def failed_to_start(reason):
    return {"results": [RUNNING], "not_started": {"s-12345-1": PlanError(reason, "No.")}}


TWO_STARTED = ledger("started", "started")
TWO_PLANNED = ledger("planned", "planned")
LEAVING = {"n0": [Holder("a/pod", 8, scan_uid="other")]}
# The ledger, what is seen, and then the reason, the states of the tests, those started, and the pause.
CASES = {
    "a wave is saved before it starts": (None, {}, "Running", "planned " * 4, [], 0),
    "an earlier scan's pod is leaving": (None, {"holders": LEAVING}, "WaitingForScan", "", [], 3),
    "the spec is invalid": (None, {"invalid_spec": finding("InvalidSpec", "No")}, "InvalidSpec", "", [], None),
    "there are no nodes": (None, {"nodes": {}}, "TooFewNodes", "", [], None),
    "saved tests start": (TWO_PLANNED, {}, "Running", "started started", [0, 1], 15),
    "within maxParallel": (TWO_PLANNED, {"spec": {"maxParallel": 1}}, "Running", "started planned", [0], 15),
    "and the executor's limit": (TWO_PLANNED, {"most_starts": 1}, "Running", "started planned", [0], 0),
    "but not on a node that work took": (TWO_PLANNED, {"busy": {"n0"}}, "Running", "dropped started", [1], 0),
    "a test that a killed pass made": (TWO_PLANNED, {"results": [PASSED]}, "Running", "Passed started", [1], 15),
    "one result is in": (TWO_STARTED, {"results": [PASSED, RUNNING]}, "Running", "Passed started", [], 15),
    "a test was deleted": (TWO_STARTED, {"results": [None, RUNNING]}, "Running", "Error started", [], 15),
    "work wants a node": (TWO_STARTED, {"results": [RUNNING] * 2, "wanted": {"n3"}}, "Running", "started dropped", [], 15),
    "nodes changed before a start": (TWO_STARTED, failed_to_start("NoGpuNodes"), "Running", "started dropped", [], 15),
    "a start is refused": (TWO_STARTED, failed_to_start("BenchmarkRefused"), "BenchmarkRefused", "started dropped", [], None),
    "all have passed": (TWO_STARTED, {"results": [PASSED] * 2}, "Completed", "Passed Passed", [], None),
    "the end needs a complete look": (TWO_STARTED, {"results": [PASSED] * 2, "is_complete": False}, "Running", "Passed Passed", [], 0),
    "cancelled": (TWO_STARTED, {"results": [RUNNING] * 2, "spec": {"cancel": True}}, "Cancelled", "started started", [], None),
    "out of time": (TWO_STARTED, {"results": [RUNNING] * 2, "hours": 3}, "Timeout", "started started", [], None),
    "out of time after the rounds": (ledger("Passed", "Passed"), {"hours": 3}, "Completed", "Passed Passed", [], None),
    "draining": (ledger(*["started"] * 4), {"results": [NO_IMAGE] * 3 + [RUNNING]}, "Running", "Error " * 3 + "started", [], 15),
    "drained": (ledger(*["started"] * 3, "planned"), {"results": [NO_IMAGE] * 3}, "ImagePullFailed", "Error " * 3 + "planned", [], None),
}  # fmt: skip


@pytest.mark.parametrize(("before", "seen", "reason", "states", "started", "pause"), CASES.values(), ids=CASES)
def test_the_next_step(before, seen, reason, states, started, pause):
    decision = decided(before, **seen)
    trials = decision.ledger.trials if decision.ledger else []
    assert (decision.status.reason, [trial.state for trial in trials]) == (reason, states.split())
    assert ([test.trial for test in decision.start], decision.requeue_after) == (started, pause)


def test_a_bad_node_is_followed_up_with_two_partners_before_the_end():
    rounds, results, partners = scanned(of_node(0, {"busbw": 200}))[1], {}, []
    while (decision := decided(rounds, results)).start:
        (test,) = decision.start
        assert (decision.status.phase, "rails" in test.checks.checks) == ("Running", True)
        partners.append(test.nodes[1].name)
        results[test.name] = PairResult([each.name for each in test.nodes], "Failed")
    assert (partners, decision.status.reason, decision.status.kept) == (["n1", "n2"], "BadNodes", list(results))


def test_the_end_deletes_the_tests_that_are_no_evidence():
    decision = decided(TWO_STARTED, [PASSED, RUNNING], {"cancel": True})
    assert decision.delete == ["s-12345-0", "s-12345-1"]
