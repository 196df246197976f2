"""A scan drops no failure of its tests, and a node's record none of its scan's."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from ncclbench.api import documents
from ncclbench.api.node_record import NodeResult
from ncclbench.api.result import Check, Finding, OddReading
from ncclbench.api.scan import NcclScan
from ncclbench.node_health import condition
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.settings import Settings
from ncclbench.scan import marks, record_policy
from ncclbench.scan.local import LocalExecutor
from ncclbench.scan.pair_result import PairResult
from tests.guards import MARK, NOW, SETTINGS, node
from tests.logs import codes

WARNING = Finding(code="BelowExpected", severity="warning", message="It is somewhat slow.")
CRASH = {"phase": "Failed", "reason": "IbRetryExceeded", "busbw": None}
HANG = {"phase": "Error", "reason": "CollectiveHung", "busbw": None}
OF_A_GUARD = {"confirmAfter": "90m", "onBadNode": "Taint"}


def fleet(count=8, **fields):
    return [node(f"n{index}", **fields) for index in range(count)]


def scanned(nodes, play, usual=None, hours=0, **spec):
    """Returns the scan, and the nodes with what it recorded so many hours ago. `play` gets the names of a test."""
    scan = documents.parse(NcclScan, {"metadata": {"name": "s", "uid": f"uid-{hours}"}, "spec": spec})

    def measure(test):
        names = [each.name for each in test.nodes]
        healthy = {"phase": "Passed", "busbw": 368, "expected_busbw": 368, "bandwidth_judged": True} | (usual or {})
        return PairResult(names, **healthy | (play(names, test) or {}))

    executor = LocalExecutor(nodes, measure, clock=lambda: NOW - timedelta(hours=hours))
    executor.run(scan, Settings.of({"allowPrivilegedPlatforms": ["infiniband"]}))
    after = {each.name: each for each in nodes}
    for each, patch in record_policy.patches(scan, executor.ledger, nodes, SETTINGS, scan.status.finished_at):
        record = patch["metadata"]["annotations"]["ncclbench.dev/results"]
        after[each.name] = replace(each, record=record, health=patch["status"]["conditions"][0])
    scan.status.ledger = executor.ledger
    return scan, list(after.values())


def healthy(*_):
    return None


def of(name, result):
    return lambda names, _: result if name in names else None


def statuses(nodes):
    return [each.health and each.health["status"] for each in nodes]


def proven(count=8, **given):
    return scanned(fleet(count), healthy, hours=100, **given)[1]


@pytest.mark.parametrize("ending", [CRASH, HANG])
@pytest.mark.parametrize("count", [2, 8])
def test_nodes_that_crash_or_hang_in_every_test_are_suspect(count, ending):
    assert statuses(scanned(proven(count), lambda *_: ending)[1]) == ["Unknown"] * count


@pytest.mark.parametrize("ending", [CRASH, {"busbw": 110}])
def test_a_partner_that_fails_is_suspect(ending):
    scan, after = scanned(proven(4), of("n0", ending), targets={"nodeNames": ["n1"]})
    assert (statuses(after), "DoubtfulPartner" in codes(scan.status)) == (["Unknown", "True", "True", "True"], True)


def test_a_result_is_told_from_that_of_an_earlier_scan_with_the_same_name():
    known = node("a", 700, result={"scanUID": "first"})
    results = (NodeResult(time=NOW, outcome="good", scan="a/b", scan_uid=uid) for uid in ("first", "second"))
    assert [bool(condition.with_result(NodeHealth.of(known, NOW), each)) for each in results] == [False, True]


UNJUDGED = {"busbw": 11, "expected_busbw": None, "bandwidth_judged": False}


def test_a_tenth_of_last_weeks_speed_is_no_pass_after_a_reboot_or_for_new_nodes_of_that_kind():
    before = proven(usual=UNJUDGED)
    rebooted = [replace(each, boot_id="2") for each in before[:2]]
    scan, after = scanned(rebooted, healthy, UNJUDGED | {"busbw": 1.1})
    assert (scan.status.reason, statuses(after)) == ("BelowHistory", ["Unknown"] * 2)
    newcomers = [node(f"new{index}") for index in range(4)]
    only_those = {"template": {"spec": {"placement": {"nodeNames": [each.name for each in newcomers]}}}}
    scan, after = scanned([*before, *newcomers], healthy, UNJUDGED | {"busbw": 1.1}, **only_those)
    assert (scan.status.reason, scan.status.bad_nodes, statuses(after)[8:]) == ("FleetSlow", None, ["Unknown"] * 4)


def test_a_slow_decay_is_noticed_and_another_test_is_not_compared():
    nodes, phases = fleet(2), []
    for week in range(8):
        scan, nodes = scanned(nodes, healthy, UNJUDGED | {"busbw": 11 * 0.93**week}, hours=2000 - 168 * week)
        phases.append(scan.status.phase)
    assert phases == ["Passed"] * 5 + ["Failed"] * 3
    small = {"template": {"spec": {"sizes": {"max": "1M"}}}}
    assert scanned(nodes, healthy, UNJUDGED | {"busbw": 1}, **small)[0].status.phase == "Passed"


@pytest.mark.parametrize(("busbw", "phase", "percent"), [(273.6, "Failed", "74%"), (305, "Passed", "83%")])
def test_a_median_below_80_percent_fails_and_blames_nobody(busbw, phase, percent):
    scan, after = scanned(fleet(), healthy, {"busbw": busbw, "findings": [WARNING]})
    status = scan.status
    assert (status.phase, status.bad_nodes, codes(status)) == (phase, None, ["FleetSlow"])
    assert (f"{percent} of the expected 368" in status.message, "True" in statuses(after)) == (True, phase == "Passed")


def test_a_node_that_was_healthy_is_bad_only_after_failing_at_two_times_well_apart():
    nodes, found = proven(), []
    for hours in (3, 2, 1):
        nodes = scanned(nodes, of("n3", {"busbw": 180}), hours=hours, **OF_A_GUARD)[1]
        found.append(statuses(nodes)[3])
    assert found == ["Unknown", "Unknown", "False"]
    assert statuses(scanned(fleet(), of("n3", {"busbw": 180}), **OF_A_GUARD)[1])[3] == "False"


def test_a_reading_that_explains_a_failure_or_wrong_values_need_no_second_time():
    reading = OddReading(node="n3", kind="adapter", name="mlx5_3", reading="PCIe x8 of x16", slows=["network"])
    for result in ({"busbw": 180, "readings": [reading]}, {"phase": "Failed", "reason": "DataCorruption"}):
        assert statuses(scanned(proven(), of("n3", result), **OF_A_GUARD)[1])[3] == "False"


@pytest.mark.parametrize(("free", "status"), [([0, 1, 2], "Unknown"), ([3, 5, 6], "False")])
def test_a_slight_shortfall_counts_only_with_partners_that_are_near(free, status):
    names = [f"n{index}" for index in (4, *free)]
    spec = OF_A_GUARD | {"targets": {"nodeNames": ["n4"]}, "template": {"spec": {"placement": {"nodeNames": names}}}}
    assert statuses(scanned(fleet(), of("n4", {"busbw": 295}), **spec)[1])[4] == status


@pytest.mark.parametrize(
    ("counts", "lacking"), [([8, 8, 8, 9], []), ([8, 8, 9, 9], []), ([4, 4, 4, 8], []), ([8, 8, 8, 7], ["n3"])]
)
def test_a_node_with_a_spare_adapter_condemns_no_other(counts, lacking):
    devices = ({"nvidia.com/gpu": 8, "nvidia.com/hostdev": count} for count in counts)
    nodes = [node(f"n{index}", machine=None, devices=own) for index, own in enumerate(devices)]
    assert [each.name for each in scanned(nodes, healthy)[0].status.bad_nodes or ()] == lacking


def test_a_node_whose_every_test_breaks_is_suspect_though_the_error_accuses_nobody():
    scan, nodes = scanned(fleet(), of("n3", {"phase": "Error", "reason": "HostOutOfMemory", "busbw": None}))
    assert (scan.status.phase, statuses(nodes)) == ("Failed", ["True"] * 3 + ["Unknown"] + ["True"] * 4)


def test_conditions_are_capped_too():
    nodes = scanned(fleet(16), lambda names, _: CRASH if {"n1", "n4", "n7", "n12"} & set(names) else None)[1]
    assert sorted(each for each in statuses(nodes) if each != "True") == ["False", "False", "False", "Unknown"]


@pytest.mark.parametrize(("rising", "cleared"), [(True, []), (None, ["n0"])])
def test_rising_errors_are_reported_and_keep_a_mark(rising, cleared):
    reading = OddReading(node="n0", kind="adapter", name="mlx5_3", reading="symbol_error rose by 900", rising=rising)
    nodes = [node("n0", 1, "bad", taints=MARK), *fleet()[1:]]
    scan = scanned(nodes, of("n0", {"readings": [reading]}), targets={"nodeNames": ["n0"]})[0]
    assert (scan.status.nodes[0].readings, codes(scan.status)) == ([reading], ["OddReading"])
    plan = marks.to_remove(
        scan, {each.name: NodeHealth.of(each, NOW) for each in nodes}, scan.status.ledger.rising(), SETTINGS
    )
    assert [each.node for each in plan.changes] == cleared


def test_the_warning_of_a_test_that_passed_reaches_the_scan_and_can_fail_it():
    event = {"findings": [Finding(code="AdapterEvent", severity="warning", message="A port flapped.", nodes=["n2"])]}
    status = scanned(fleet(), of("n2", event))[0].status
    assert (status.phase, [each.nodes for each in status.findings], "AdapterEvent" in status.message) == (
        "Passed",
        [["n2"]],
        True,
    )
    strict = {"template": {"spec": {"expect": {"failOnWarning": True}}}}
    assert scanned(fleet(), of("n2", event), **strict)[0].status.phase == "Failed"


def test_a_rail_that_is_slow_for_all_is_the_switchs():
    def play(names, test):
        shares = {3: 0.78, 6: 0.5 if "n2" in names else 1}
        rails = [
            Check(name="rails", rail=rail, phase="Passed", busbw_gbps=46 * shares.get(rail, 1), expected_busbw_gbps=46)
            for rail in range(8)
        ]
        rails = [each.model_copy(update={"reason": "SlowRail"}) if each.busbw_gbps < 46 else each for each in rails]
        return {"busbw": 368 * min(shares.values()), "expected_busbw": None, "checks": rails if test.checks else []}

    status = scanned(fleet(), play)[0].status
    assert [(each.name, each.in_brief().parts) for each in status.bad_nodes] == [("n2", ["rail 6"])]
    assert [each.message[:6] for each in status.findings if each.code == "SlowRail"] == ["Rail 3"]


def test_a_row_of_doubts_does_not_push_out_a_nodes_history():
    nodes = proven(2)
    for hours in range(9, 0, -1):
        nodes = scanned(nodes, lambda *_: CRASH, hours=hours)[1]
    assert [each["outcome"] for each in json.loads(nodes[0].record)["results"]] == ["good", *["inconclusive"] * 2]
    assert NodeHealth.of(nodes[0], NOW).failing_since == NOW - timedelta(hours=9)
