"""The rule of evidence in untidy fleets. `make bench-scan` has the rates; these are the cases."""

import base64
import json
import random
import zlib

import pytest

from ncclbench.api import documents
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.result import Check
from ncclbench.api.scan import ScanSpec
from ncclbench.scan import comparison
from ncclbench.scan.evidence import chance
from ncclbench.scan.evidence.chance import Tally
from ncclbench.scan.evidence.ledger import Ledger, Member
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.follow_ups import FollowUps
from ncclbench.scan.pair_result import PairResult
from testbed.shell import REPOSITORY
from testbed.simulated_fleets import Fleet, accused, in_domains
from tests.logs import codes
from tests.scans import concluded, of_node, scanned

CRASH = {"phase": "Error", "reason": "Timeout", "busbw": None}


def once(result):
    return lambda number, *_: result if number == 0 else None


@pytest.mark.parametrize(
    ("own", "others", "expected"),
    [((1, 1), (0, 0), 1 / 2), ((5, 5), (5, 0), 1 / 462), ((3, 0), (9, 2), 1), ((2, 1), (0, 0), 2 / 3)],
)
def test_the_chance_of_doing_as_badly_follows_laplaces_rule(own, others, expected):
    assert chance.of_doing_as_badly(Tally(*own), Tally(*others)) == pytest.approx(expected)


@pytest.mark.parametrize("trouble", [{"one_offs": 0.07}, {"one_offs": 0.5}, {"congestion": 0.3}, {"noise": 0.07}])
def test_a_flaky_fleet_has_no_scapegoat_and_its_dead_node_is_still_named(trouble):
    for seed in range(8):
        status = Fleet(in_domains(64, 16), {9: 0}, **trouble).scan(random.Random(seed))[0]
        assert accused(status) == {9} or (trouble == {"one_offs": 0.5} and not accused(status))


def test_a_fleet_that_is_too_noisy_is_called_that():
    status = Fleet(in_domains(64, 16), one_offs=0.3).scan(random.Random(0))[0]
    assert (status.phase, status.reason, "too noisy to tell" in status.message) == ("Failed", "TooNoisy", True)
    assert 20 < status.groups[0].flaky_percent < 40


@pytest.mark.parametrize("start", range(2, 40, 3))
def test_an_outage_that_passes_accuses_nobody(start):
    fleet = Fleet(in_domains(32, 16), one_offs=0, outage_after=start % 16, outage_lasts=start)
    assert not fleet.scan(random.Random(0))[0].bad_nodes


def test_a_node_that_fails_every_other_test_is_bad_and_its_partners_are_not():
    def play(number, members, ledger):
        earlier = [trial for trial in ledger.trials[:number] if 3 in trial.members]
        return CRASH if 3 in members and len(earlier) % 2 == 0 else None

    status, _ = scanned(play)
    assert ([(node.name, node.reason) for node in status.bad_nodes], status.counts.good) == (
        [("n3", "Intermittent")],
        7,
    )
    assert codes(status, "error") == ["BadNodes", "Intermittent"]


def test_one_failure_costs_both_of_its_nodes_six_passes_and_is_kept():
    status, ledger = scanned(once(CRASH))
    assert (status.phase, codes(status)) == ("Passed", ["OneOffFailure"])
    assert min(len([trial for trial in ledger.trials[1:] if node in trial.members]) for node in (0, 1)) >= 6
    assert status.kept == ["s-12345-0"]


def test_min_passes_asks_more_of_every_node():
    status, ledger = scanned(lambda *_: None, 9, minPasses=4)
    assert (status.counts.good, len(ledger.trials) <= 22) == (9, True)
    assert min(len([trial for trial in ledger.trials if node in trial.members]) for node in range(9)) >= 4


def test_a_speed_that_a_pair_reaches_again_is_the_norm():
    status, _ = scanned(lambda _, members, __: {"busbw": 260} if max(members) > 3 else None, 20)
    assert accused(status) == set(range(4, 20))
    assert scanned(once({"busbw": 600}), 20)[0].phase == "Passed"


def test_a_fast_pair_that_cannot_be_run_again_is_no_pass():
    def play(number, _, ledger):
        ledger.members[0].left_out = "Busy"
        return {"busbw": 260} if number else None

    assert scanned(play, 20)[0].reason == "Inconclusive"


@pytest.mark.parametrize(
    ("result", "reason", "words"),
    [
        ({"others": {"alltoall": 62}}, "BelowPeers", "alltoall at 62 GB/s"),
        ({"latency_us": 300}, "HighLatency", "300 us"),
    ],
)
def test_every_collective_and_the_latency_are_held_against_peers(result, reason, words):
    (bad,) = scanned(of_node(5, result))[0].bad_nodes
    assert (bad.name, bad.reason, words in bad.message) == ("n5", reason, True)


def test_half_as_much_latency_again_is_no_fault():
    assert scanned(of_node(5, {"latency_us": 45}))[0].phase == "Passed"


def test_wrong_values_never_pass():
    status, _ = scanned(once({"phase": "Failed", "reason": "DataCorruption"}))
    assert (status.phase, status.reason, status.findings[0].nodes) == ("Failed", "DataCorruption", ["n0", "n1"])
    assert (status.counts.good, status.bad_nodes) == (6, None)


@pytest.mark.parametrize("reason", ["WorkerLost", "WorkerDeleted"])
def test_a_node_that_dies_under_its_test_never_passes_and_its_partner_does(reason):
    def play(number, _, ledger):
        ledger.members[0].left_out = "NotReady"
        return CRASH | {"reason": reason} if number == 0 else None

    status, _ = scanned(play)
    assert (status.reason, status.findings[0].nodes, status.counts.good) == ("NodeLost", ["n0"], 7)


@pytest.mark.parametrize("reason", ["ImagePullFailed", "StartTimeout", "LogUnreadable", "FromTheFuture"])
def test_a_code_that_may_not_accuse_leaves_a_node_untested(reason):
    status, ledger = scanned(of_node(5, CRASH | {"reason": reason}))
    assert (status.bad_nodes, status.nodes[5].outcome, status.nodes[5].reason) == (None, "untested", reason)
    assert len(ledger.trials) < 10


def test_a_scan_ends_when_its_partners_are_taken_away():
    def play(_, members, ledger):
        for member in {1: [1], 2: [1, 3]}.get(ledger.round, ()):
            ledger.members[member].left_out = "Busy"
        return {"busbw": 100} if 0 in members else None

    status, ledger = scanned(play, 4)
    assert (status.phase, len(ledger.trials) < 40) == ("Failed", True)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_scan_that_an_earlier_release_began_finishes(release):
    (body,) = documents.load_all((REPOSITORY / f"tests/stored/{release}/running-scan.yaml").read_bytes())
    ledger = Ledger.unpack(body["status"]["ledger"])
    assert len(ledger.trials) == body["status"]["progress"]["tests"]
    for trial in (each for each in ledger.trials if each.is_open):
        trial.state = "planned"
    status, ledger = scanned(lambda *_: None, ledger=ledger)
    assert (status.finished, status.counts.total, status.counts.untested) == (
        True,
        body["status"]["counts"]["total"],
        0,
    )
    assert Ledger.unpack(ledger.pack()) == ledger


def test_a_ledger_of_a_later_release_opens():
    ledger = scanned(lambda *_: None)[1]
    document = json.loads(zlib.decompress(base64.b64decode(ledger.pack())))
    document["members"]["later"] = [1] * 8
    later = base64.b64encode(zlib.compress(json.dumps(document | {"version": 9, "more": 1}).encode())).decode()
    assert Ledger.unpack(later) == ledger


@pytest.mark.parametrize(
    ("result", "reason"), [({"phase": "Failed", "reason": "DataCorruption"}, "DataCorruption"), (CRASH, "NodeLost")]
)
def test_a_test_across_domains_can_break_a_scan_too(result, reason):
    def play(number, members, ledger):
        if number == 8 and result is CRASH:
            ledger.members[members[0]].left_out = "NotReady"
        return result if number == 8 else None

    ledger = Ledger([Member(f"n{index}", "p5", str(index // 4)) for index in range(16)])
    assert scanned(play, ledger=ledger, acrossDomains=True)[0].reason == reason


@pytest.mark.parametrize("seed", range(4))
def test_a_switch_that_flaps_gets_no_node_accused(seed):
    dice = random.Random(seed)
    ledger = Ledger([Member(f"n{index}", "p5", str(index // 8)) for index in range(128)])
    status, _ = scanned(
        lambda _, members, __: CRASH if min(members) < 8 and dice.random() < 0.5 else None, ledger=ledger
    )
    assert (status.phase, status.bad_nodes) == ("Failed", None)


@pytest.mark.parametrize("across", [{"busbw": 340}, {"latency_us": 66}])
@pytest.mark.parametrize("bad", [0, 7, 14, 33])
def test_leaves_that_no_label_shows_get_no_node_accused(across, bad):
    def play(_, members, __):
        return CRASH if bad in members else across if members[0] // 8 != members[1] // 8 else None

    assert accused(scanned(play, 64)[0]) == {bad}


def test_two_slow_nodes_of_four_do_not_vouch_for_each_other():
    ledger = Ledger([Member(f"n{index}", "p5") for index in range(4)], all_judged=False)
    assert accused(
        scanned(lambda _, members, __: {"busbw": 240} if {0, 2} & set(members) else None, ledger=ledger)[0]
    ) == {0, 2}


def test_a_node_that_leaves_before_its_test_could_start_is_only_untested():
    def play(number, _, ledger):
        ledger.members[0].left_out = "Gone"
        return CRASH | {"reason": "ImagePullFailed"} if number == 0 else None

    assert codes(scanned(play)[0]) == ["Untested"]


def test_a_good_target_keeps_no_partners_for_doubts_about_themselves():
    members = [Member(f"n{index}", "p5", is_partner=index > 0) for index in range(6)]

    def partners_flake(number, team, _):
        return {"busbw": 300} if number > 2 and 0 not in team else None

    status, ledger = scanned(partners_flake, ledger=Ledger(members), minPasses=3)
    assert (status.counts.good, ledger.trials[-1].wave <= 3) == (1, True)


def test_a_follow_up_that_was_deleted_is_made_again_under_a_free_name():
    _, ledger = scanned(of_node(0, {"busbw": 200}))
    scan = ObjectMeta(name="s", uid="12345")
    left = FollowUps(scan, {"s-12345-c0-1": PairResult(["n0", "n1"], "Failed")})
    assert list(left.due(Evidence(ledger, 10), ScanSpec(), lambda _: True)) == [("s-12345-c0-0", [0, 2])]


@pytest.mark.parametrize("then", [[], [PairResult(["a"], "Error", "WorkerEvicted")]])
def test_a_scan_does_not_pass_a_lone_node_that_failed_once(then):
    ended = [PairResult(["a"], "Failed", "SlowNvlink"), *then]
    follow_ups = FollowUps(
        ObjectMeta(name="s", uid="12345"), {f"s-12345-c0-{at}": each for at, each in enumerate(ended)}
    )
    status = concluded(
        Ledger([Member("a", "p5", left_out="NoPartner")]), None, follow_ups, targets={"nodeNames": ["a"]}
    )
    assert (status.phase, status.reason, status.bad_nodes) == ("Failed", "Inconclusive", None)


def test_a_known_bad_node_hides_no_new_fault_from_a_comparison():
    def play(_, members, __):
        if len(members) > 2:
            return {"phase": "Failed", "reason": "DataCorruption"}
        return CRASH if 3 in members else None

    before, after = scanned(play)[0], scanned(play, finalRun=True)[0]
    assert (before.reason, after.reason) == ("BadNodes", "BadNodes")
    assert comparison.compare(before, before, 5).phase == "Passed"
    found = comparison.compare(before, after, 5)
    assert (found.phase, found.reason) == ("Failed", "FinalRunFailed")


@pytest.mark.parametrize(("slow_with", "parts"), [(["n1", "n2"], ["rail 3"]), (["n1"], None), (["n2"], None)])
def test_a_rail_is_a_nodes_fault_only_if_it_is_slow_with_both_partners(slow_with, parts):
    def checked(partner):
        outcome = {"phase": "Failed", "reason": "SlowRail"} if partner in slow_with else {"phase": "Passed"}
        return PairResult(["n0", partner], "Failed", checks=[Check(name="rails", rail=3, **outcome)])

    results = {"s-12345-c0-0": checked("n1"), "s-12345-c0-1": checked("n2")}
    ledger = scanned(of_node(0, {"busbw": 200}))[1]
    (bad,) = concluded(ledger, None, FollowUps(ObjectMeta(name="s", uid="12345"), results)).bad_nodes
    assert bad.in_brief().parts == parts
