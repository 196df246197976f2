import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ncclbench.api import documents, status_size
from ncclbench.api.names import BAD_NODE
from ncclbench.api.result import Finding, OddReading
from ncclbench.api.scan import ScanSpec
from ncclbench.findings.finding import make_finding
from ncclbench.node_health.health import NodeHealth
from ncclbench.scan import marks, rounds, tracking
from ncclbench.scan.evidence.ledger import Ledger, Member, Trial
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.selection import node_selection, pair_spec
from testbed.simulated_fleets import Fleet, accused, in_domains
from tests.logs import codes
from tests.scans import concluded, scanned
from tests.specs import NOW, SETTINGS, node


def scan(nodes, speeds=None, size=1000, spec=None, **faults):
    fleet = Fleet(nodes if isinstance(nodes, list) else in_domains(nodes, size), speeds or {}, one_offs=0, **faults)
    return fleet.scan(random.Random(0), documents.parse(ScanSpec, spec or {}))


@given(st.lists(st.sampled_from("abc"), min_size=2, max_size=24), st.data())
def test_no_healthy_node_is_accused_whatever_the_domains(domains, data):
    speeds = data.draw(st.dictionaries(st.integers(0, len(domains) - 1), st.sampled_from([0, 0.3, 0.8])))
    uplinks = (
        data.draw(st.dictionaries(st.sampled_from([d for d in "abc" if domains.count(d) != 1]), st.just(0.4)))
        if len(set(domains)) < len(domains)
        else {}
    )
    status, ledger, _ = scan(domains, speeds, uplinks=uplinks, noise=0.005)
    assert accused(status) <= speeds.keys()
    assert Ledger.unpack(ledger.pack()) == ledger
    assert status.phase != "Passed" or min(speeds.values(), default=1) == 0.8 or not speeds


@pytest.mark.parametrize("judged", [True, False])
@pytest.mark.parametrize(
    ("nodes", "speeds"),
    [
        (8, {0: 0.8, 1: 0}),
        (8, {0: 0.8, 7: 0.5}),
        (9, {8: 0.7}),
        (3, {0: 0.5}),
        (3, {2: 0}),
        (4, {1: 0.8}),
        (6, {}),
        (16, dict.fromkeys(range(0, 10, 2), 0.8)),
        (list("aaaabbb"), {0: 0.8}),
    ],
)
def test_the_bad_nodes_are_found(nodes, speeds, judged):
    status, _, _ = scan(nodes, speeds, judged=judged)
    assert (accused(status), status.counts.good) == (speeds.keys(), len(status.nodes) - len(speeds))
    assert status.phase == ("Failed" if speeds else "Passed")


def test_it_takes_half_a_test_for_each_node_and_a_few_for_each_bad_one():
    assert len(scan(64, size=16)[1].trials) == 32
    _, ledger, turns = scan(64, {5: 0.5, 40: 0}, 16)
    assert (len(ledger.trials) <= 32 + 2 * 8, len(turns)) == (True, 3)


@pytest.mark.parametrize(
    ("arguments", "faults", "reason"),
    [
        ((2, {0: 0.5}), {}, "TooFewToTell"),
        ((32,), {"level": 0.5}, "FleetSlow"),
        ((64, {}, 8), {"level": 0.7}, "FleetSlow"),
        ((8,), {"outage_after": 2}, "FleetFailing"),
        ((16, {}, 4, {"finalRun": True}), {"uplinks": {"leaf-001": 0.1}, "judged": False}, "FinalRunFailed"),
        ((16, dict.fromkeys(range(4), 0.5), 4), {}, "SlowDomain"),
        ((16, {}, 4, {"acrossDomains": True}), {"uplinks": {"leaf-002": 0.5}}, "SlowDomain"),
        ((8, {}, 4, {"acrossDomains": True}), {"uplinks": {"leaf-001": 0.5}}, "SlowLink"),
        ((8, {}, 4, {"finalRun": True}), {"uplinks": {"leaf-001": 0.5}}, "FinalRunFailed"),
        ((8, {}, 4, {"expectedNodes": 9}), {}, "MissingNodes"),
    ],
)
def test_a_fault_that_is_no_nodes_accuses_none(arguments, faults, reason):
    status, _, _ = scan(*arguments, **faults)
    assert (status.phase, status.reason, status.bad_nodes) == ("Failed", reason, None)


def test_what_a_scan_leaves_out_is_said():
    assert (scan(8, {0: 0.5})[0].reason, scan(1)[0].reason) == ("BadNodes", "TooFewNodes")
    ledger = scan(8)[1]
    ledger.members.append(Member("n8", "p5.48xlarge", left_out="Busy"))
    assert [codes(concluded(ledger, maxUntested=limit)) for limit in (1, "12%", 0, "11%")] == [
        ["Untested"],
        ["Untested"],
        ["TooManyUntested"],
        ["TooManyUntested"],
    ]


def test_a_test_whose_benchmark_is_deleted_counts_against_nobody():
    ledger = scan(8, size=4, spec={"acrossDomains": True})[1]
    lost = ledger.trials[-1]
    lost.state = "started"
    tracking.record(ledger, lost, None)
    status = concluded(ledger)
    assert (lost.reason, status.phase, codes(status)) == ("BenchmarkDeleted", "Passed", ["LinksUntested"])


def test_a_fleet_on_the_line_of_failing_has_no_scapegoat():
    for nodes, seeds in ((8, 100), (256, 10)):
        fleets = (Fleet([""] * nodes, level=level, one_offs=0) for level in (0.7, 0.72, 0.74) for _ in range(seeds))
        assert [seed for seed, fleet in enumerate(fleets) if fleet.scan(random.Random(seed))[0].bad_nodes] == []


def test_marked_nodes_that_only_match_each_other_stay_marked():
    marked = {name: NodeHealth.of(node(name, labels={BAD_NODE: "BelowPeers"}), NOW) for name in ("n00000", "n00001")}
    slow = scan(2, level=0.8)[0]
    assert (codes(slow), marks.cleared(slow, marked)) == (["FleetSlow"], [])
    assert marks.cleared(scan(2)[0], marked) == list(marked)


def test_a_node_that_falls_short_and_then_goes_away_does_not_pass():
    _, ledger, _ = scan(8, {0: 0.2})
    ledger.trials = [trial for trial in ledger.trials if trial.round == 1 or 0 not in trial.members]
    ledger.members[0].left_out = "NotReady"
    status = concluded(ledger)
    assert (status.phase, status.reason, status.nodes[0].outcome) == ("Failed", "Inconclusive", "inconclusive")


def test_a_domain_with_no_good_pair_borrows_partners():
    assert accused(scan(16, {0: 0, 2: 0.5}, 4)[0]) == {0, 2}


def test_a_one_off_failure_is_only_a_warning():
    status, _ = scanned(lambda number, *_: None if number else {"phase": "Failed", "reason": "IbRetryExceeded"})
    assert (status.phase, codes(status)) == ("Passed", ["OneOffFailure"])


def test_five_thousand_nodes_fit_in_a_status():
    chance = random.Random(0)
    status, ledger, _ = scan(5000, dict.fromkeys(range(0, 5000, 10), 0.5), 32)
    for member in ledger.members:
        member.name = f"gke-prod-a3-pool-{chance.getrandbits(64):x}"
    assert len(ledger.pack()) < 230_000
    assert (len(status.nodes), status.counts.bad) == (5000, 500)
    assert status_size.size_of(status_size.fitted_scan(status)) <= 230_000


def test_the_roster_groups_nodes_and_says_who_is_left_out():
    efa, gpu = "vpc.amazonaws.com/efa", "nvidia.com/gpu"
    nodes = [
        *(node(name) for name in ("a", "b", "busy")),
        node("cordoned", cordoned=True),
        node("theirs", taints=[{"key": "team", "effect": "NoSchedule"}]),
        node("down", ready=False, devices={}),
        node("gpus", devices={gpu: 7, efa: 32}),
        node("nics", devices={gpu: 8}),
        node("far", labels={"topology.kubernetes.io/zone": "b"}),
        node("other", "p4d.24xlarge", devices={gpu: 8, efa: 4}),
        *(node(f"own{at}", None, devices={gpu: gpus}) for at, gpus in enumerate((8, 8, 4, 4))),
        node("cpu", "m5.large", devices={}),
    ]
    members = node_selection.members(ScanSpec(), nodes, {"busy"}, SETTINGS, NOW)
    assert {each.name: each.left_out for each in members if each.left_out} == {
        "busy": "Busy",
        "cordoned": "Cordoned",
        "theirs": "Tainted",
        "down": "NotReady",
        "gpus": "MissingDevices",
        "nics": "MissingDevices",
        "far": "NoPartner",
        "other": "NoPartner",
    }
    pairs = [[members[at].name for at in trial.members] for trial in rounds.next_trials(Ledger(members), ScanSpec())]
    assert pairs == [["a", "b"], ["own0", "own1"], ["own2", "own3"]]


def test_the_default_test_is_bound_by_the_network():
    nodes = [node(name, "p6e-gb200.36xlarge", {"kubernetes.io/arch": "arm64"}, {"nvidia.com/gpu": 4}) for name in "ab"]
    assert pair_spec.benchmark_for(ScanSpec(), nodes, SETTINGS, final=False).env == {
        "NCCL_ALGO": "Ring",
        "NCCL_MNNVL_ENABLE": 0,
    }


def test_a_scan_says_no_more_than_it_found():
    status = scan(8, {0: 0.5})[0]
    assert (codes(status), [each.name for each in status.nodes if each.tests]) == (["BadNodes"], ["n00000"])
    assert [scan(8, judged=judged)[0].bandwidth_judged for judged in (True, False)] == [True, False]


@pytest.mark.parametrize(("reason", "outcome_of_node"), [("Timeout", "inconclusive"), ("Cancelled", "untested")])
def test_a_scan_that_stops_early_doubts_only_nodes_that_failed(reason, outcome_of_node):
    ledger = Ledger([Member("a", "p5"), Member("b", "p5")], [Trial(1, [0, 1], "Error", reason)])
    status = concluded(ledger, make_finding("Error", "Cancelled", "Cancelled"))
    assert status.nodes[0].outcome == outcome_of_node


def test_only_planned_tests_on_free_nodes_start():
    ledger = Ledger([Member(str(index), "p5") for index in range(8)])
    states = [([0, 1], "Passed"), ([2, 3], "started"), ([3, 4], "planned"), ([0, 5], "planned"), ([6, 7], "planned")]
    ledger.trials = [Trial(1, members, state) for members, state in states]
    assert [rounds.startable(ledger, most) for most in (1, 2, 9)] == [[], [[3]], [[3], [4]]]


def test_a_scan_keeps_the_reason_of_a_failure_and_the_warnings_of_a_pass():
    def recorded(phase, reason, *warnings):
        findings = [Finding(code=code, severity="warning", message="") for code in warnings]
        ledger = Ledger([Member("a", "p5"), Member("b", "p5")], [Trial(1, [0, 1])])
        tracking.record(ledger, ledger.trials[0], PairResult(["a", "b"], phase, reason, findings=findings))
        (trial,) = Ledger.unpack(ledger.pack()).trials
        return trial.reason, trial.warnings

    assert recorded("Failed", "LowBandwidth") == ("LowBandwidth", None)
    assert recorded("Passed", "Completed", "AdapterEvent") == ("", ["AdapterEvent"])
    assert recorded("Passed", "Completed", "BelowExpected") == ("BelowExpected", ["BelowExpected"])


def test_the_ledger_of_ten_thousand_nodes_that_all_read_oddly_fits_in_a_status():
    chance = random.Random(0)

    def play(_, members, ledger):
        readings = [
            OddReading(
                node=ledger.members[each].name,
                kind="adapter",
                name=f"mlx5_{chance.randrange(8)}",
                serial=f"{chance.getrandbits(64):x}",
                reading=f"symbol_error rose by {chance.randrange(9999)}",
            )
            for each in members
        ]
        return {
            "busbw": round(chance.gauss(400, 4), 1),
            "latency_us": chance.randrange(300, 400) / 10,
            "readings": readings,
        }

    members = [Member(f"ip-10-{at // 250}-{chance.randrange(9)}-{at % 250}.ec2.internal", "p5") for at in range(10_000)]
    ledger = scanned(play, ledger=Ledger(members))[1]
    assert (len(ledger.pack()) < 200_000, all(each.odd_tests for each in ledger.members)) == (True, True)
    assert Ledger.unpack(ledger.pack()).readings[members[0].name][0].kind == "adapter"


def test_at_most_300_benchmarks_are_kept_of_a_fleet_that_fails_as_a_whole():
    assert len(scan(400, level=0.5)[0].kept) == 300


@pytest.mark.parametrize(("size", "domains"), [(4, {"0", "1", "2"}), (3, {""})])
def test_a_level_of_the_network_counts_from_four_nodes_on(size, domains):
    nodes = [node(f"n{at}", labels={"topology.k8s.aws/network-node-layer-3": str(at // size)}) for at in range(12)]
    assert {each.domain for each in node_selection.members(ScanSpec(), nodes, set(), SETTINGS, NOW)} == domains


def test_a_node_that_lost_every_gpu_is_in_the_roster_once():
    product = {"nvidia.com/gpu.product": "NVIDIA-H100"}
    nodes = [node(name, None, product, {} if name == "c" else {"nvidia.com/gpu": 8}) for name in "abc"]
    members = node_selection.members(ScanSpec(), nodes, set(), SETTINGS, NOW)
    assert [(each.name, each.left_out) for each in members] == [("a", ""), ("b", ""), ("c", "MissingDevices")]
