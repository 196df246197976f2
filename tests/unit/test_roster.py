"""Which nodes a scan takes, when it waits, and which marks it may remove."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from ncclbench.api import documents
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BAD_NODE
from ncclbench.api.scan import NcclScan, ScanSpec
from ncclbench.platforms.cluster_state import Holder
from ncclbench.platforms.settings import Settings
from ncclbench.scan import rounds, test_strength
from ncclbench.scan.evidence.ledger import Ledger, Member, Trial
from ncclbench.scan.selection import node_selection, pair_spec, waiting
from tests.scans import of_node, scanned
from tests.specs import SETTINGS, node

NOW = datetime(2030, 1, 1, tzinfo=UTC)
GPU, EFA = "nvidia.com/gpu", "vpc.amazonaws.com/efa"
SIX = [node(f"n{index}") for index in range(6)]


def ago(seconds):
    return NOW - timedelta(seconds=seconds)


def roster(nodes, settings=SETTINGS, busy=(), **spec):
    return node_selection.members(documents.parse(ScanSpec, spec), nodes, set(busy), settings, NOW)


def left_out(nodes, **options):
    return {each.name: each.left_out for each in roster(nodes, **options) if each.left_out}


@pytest.mark.parametrize(
    ("devices", "healthy"), [({GPU: 7, EFA: 32}, 2), ({GPU: 7, EFA: 32}, 0), ({GPU: 8, EFA: 16}, 2)]
)
def test_counts_are_held_against_the_catalogue_and_the_best_peer(devices, healthy):
    nodes = [*SIX[:healthy], *(node(name, devices=devices) for name in "abcd")]
    assert left_out(nodes) == dict.fromkeys("abcd", "MissingDevices")


@pytest.mark.parametrize(
    ("devices", "age", "reason"),
    [
        ({GPU: 8}, 599, "StillStarting"),
        ({}, 5, "StillStarting"),
        ({GPU: 8}, 600, "MissingDevices"),
        ({GPU: 7, EFA: 32}, 5, "MissingDevices"),
    ],
)
def test_a_young_node_gets_time_for_its_plugins(devices, age, reason):
    assert left_out([*SIX, node("new", devices=devices, up_since=ago(age))]) == {"new": reason}


def test_a_kind_that_cannot_be_tested_does_not_stop_the_others():
    refused = [node(name, "BM.GPU.H100.8", devices={GPU: 8}) for name in "ab"]
    assert left_out(SIX + refused) == dict.fromkeys("ab", "PlatformNotAllowed")
    with pytest.raises(PlanError, match="allowPrivilegedPlatforms"):
        roster(refused)


def test_a_target_borrows_a_few_free_unmarked_partners_from_the_selector():
    nodes = [
        node("repaired", cordoned=True, labels={BAD_NODE: "Intermittent"}),
        *(node(name, labels={"pool": "spare"}) for name in ("busy", "p1", "p2", "p3", "p4")),
        node("a-marked", labels={"pool": "spare", BAD_NODE: "x"}),
        node("a-cordoned", labels={"pool": "spare"}, cordoned=True),
        node("a-stranger"),
    ]
    members = roster(nodes, busy=["busy"], nodeSelector={"pool": "spare"}, targets={"nodeNames": ["repaired"]})
    assert [(each.name, each.is_partner, each.left_out) for each in members] == [
        *((name, True, "") for name in ("p1", "p2", "p3")),
        ("repaired", False, ""),
    ]
    status, ledger = scanned(lambda *_: None, ledger=Ledger(members), targets={"nodeNames": ["repaired"]})
    assert ([each.name for each in status.nodes], status.counts.good, status.phase) == (["repaired"], 1, "Passed")
    assert len([trial for trial in ledger.trials if 3 in trial.members]) == 6


@pytest.mark.parametrize(("slow", "found"), [(0, ["BadNodes"]), (1, ["DoubtfulPartner"])])
def test_only_a_target_is_judged(slow, found):
    status, _ = scanned(
        of_node(slow, {"busbw": 200}),
        ledger=Ledger(roster(SIX, targets={"nodeNames": ["n0"]})),
        targets={"nodeNames": ["n0"]},
    )
    assert [each.code for each in status.findings] == found


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"targets": {"nodeNames": ["n0", "n11"]}}, "no node named n11 .did you mean n1"),
        ({"targets": {"nodeNames": ["cpu"]}}, "cpu cannot be tested"),
        ({"targets": {"nodeSelector": {"a": "b"}}}, "No node has the labels"),
        ({"targets": {"marked": True}}, "No node is marked"),
        ({"template": {"spec": {"placement": {"nodeNames": ["n0", "n1", "x"]}}}}, "no node named x"),
    ],
)
def test_a_target_that_matches_no_node_is_an_error(spec, words):
    with pytest.raises(PlanError, match=words) as refused:
        roster([*SIX, node("cpu", "m5.large", devices={})], **spec)
    assert refused.value.reason == "TargetNotFound"


def test_a_field_that_a_scan_ignores_gets_a_warning():
    (found,) = scanned(lambda *_: None, template={"spec": {"nodes": 1}})[0].findings
    assert (found.code, found.message) == ("IgnoredInScan", "A scan ignores template.spec.nodes.")


def test_the_cap_limits_the_nodes_that_a_scan_holds():
    ledger = Ledger(roster(SIX), [Trial(1, pair) for pair in ([0, 1], [2, 3], [4, 5])])
    assert [rounds.startable(ledger, 9, cap) for cap in (2, 5, 6)] == [[[0]], [[0], [1]], [[0], [1], [2]]]
    with pytest.raises(PlanError, match="final run"):
        roster(SIX, Settings(max_nodes_per_benchmark=4), finalRun=True)


def test_the_default_test_reaches_from_small_messages_to_the_plateau():
    sizes = pair_spec.benchmark_for(ScanSpec(), SIX[:2], SETTINGS, final=False).sizes.each()
    assert (sizes[0], sizes[-1]) == (16, 4 << 30)


def scan_made(seconds_ago, name="ours", **status):
    metadata = {"name": name, "namespace": "team", "uid": name, "creationTimestamp": ago(seconds_ago)}
    return documents.parse(NcclScan, {"metadata": metadata, "status": status})


def other(seconds_ago, nodes=("n0",), **status):
    ledger = Ledger([Member(name, "") for name in nodes]).pack()
    return scan_made(seconds_ago, "theirs", ledger=ledger, startedAt=ago(seconds_ago), **status)


@pytest.mark.parametrize(
    ("waited", "others", "holder", "words"),
    [
        (0, [other(5)], None, "Scan team/theirs is testing n0"),
        (0, [other(5, ["far"])], None, None),
        (0, [other(600)], None, None),
        (3599, [other(600)], Holder("team/p", 8, scan_uid="theirs"), "Scan team/theirs"),
        (3600, [other(600)], Holder("team/p", 8, scan_uid="theirs"), None),
        (0, [], Holder("team/p", 8, scan_uid="gone", due_at=ago(1)), "Pod team/p of an earlier scan is leaving n0"),
        (0, [], Holder("team/p", 8, scan_uid="gone", due_at=ago(30)), None),
        (30, [], Holder("team/p", 8, scan_uid="forged"), None),
    ],
)
def test_a_wait_is_bounded_and_names_what_it_is_for(waited, others, holder, words):
    found = waiting.reason(scan_made(waited), roster(SIX), others, {"n0": [holder]} if holder else {}, NOW)
    assert words in found[1] if words else found is None


def template(**spec):
    return {"template": {"spec": spec}}


@pytest.mark.parametrize(
    ("cause", "found_by", "test", "lack"),
    [
        ("LowBandwidth", {}, {}, None),
        ("LowBandwidth", None, {}, None),
        ("LowBandwidth", None, template(platform="cpu"), "platform aws-efa, 8 GPUs"),
        ("MissingDevices", {}, template(platform="cpu"), "its GPUs"),
        ("LowBandwidth", {}, template(platform="tcp"), "platform aws-efa"),
        ("LowBandwidth", {}, template(gpusPerNode=1), "8 GPUs"),
        ("LowBandwidth", {}, template(sizes={"max": "1M"}), "sizes up to 1 GiB"),
        ("DataCorruption", {}, template(check=False), "check: true"),
        ("HighLatency", {}, template(sizes={"min": "1G"}), "sizes from 1 KiB"),
        ("BelowPeers", template(collectives=["all_reduce", "alltoall"]), {}, "alltoall"),
        ("LowBandwidth", template(expect={"minBusbwGBps": 380}), {}, "the same expect.minBusbwGBps"),
        ("DataCorruption", template(cycles=200, datatype="bfloat16"), {}, "the same cycles, datatype"),
        ("DataCorruption", template(cycles=200), template(cycles=200), None),
        ("BelowPeers", {"tolerancePercent": 5}, {}, "tolerancePercent 5"),
        ("LowBandwidth", template(platform="cpu"), template(platform="cpu"), None),
    ],
)
def test_a_mark_is_cleared_only_by_a_test_that_could_find_its_cause(cause, found_by, test, lack):
    marked = node("n", labels={BAD_NODE: cause})
    if found_by is not None:
        noted = test_strength.of_test(documents.parse(ScanSpec, found_by), marked, SETTINGS)
        marked = replace(marked, found_by=json.dumps(noted.dump()))
    found = test_strength.why_not_enough(documents.parse(ScanSpec, test), marked, SETTINGS)
    assert found.startswith(lack) if lack else found is None
