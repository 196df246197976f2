"""Several pairs in one job: its result, and what a scan makes of it."""

import re
from dataclasses import replace

import pytest

from ncclbench import InputError, judge_log, plan_benchmark, read_log
from ncclbench.launch import script
from ncclbench.scan.evidence.ledger import Ledger, Member, Trial
from ncclbench.scan.pair_result import PairResult
from testbed import simulated_logs
from testbed.simulated_logs import Job
from testbed.simulated_pairs import Play, played
from tests.unit.test_scan_decide import NODES, PASSED, RUNNING, decided

PAIRS = [{"nodes": ["a", "b"]}, {"nodes": ["c", "d"]}, {"nodes": ["a", "c"], "checks": ["rails"]}]
SPEC = {"machine": "p5.48xlarge", "placement": {"nodeNames": list("abcd")}, "pairs": PAIRS, "checks": []}
SLOW = PairResult([], "Failed", "LowBandwidth", busbw=200, bandwidth_judged=True)


def log_of(slow=""):
    job = Job("j", script.launcher_with(plan_benchmark(SPEC), "")[-1], list("abcd"))
    return played(job, lambda pair: Play(simulated_logs.whole(pair, 200 if slow in pair.nodes else 485))).log


@pytest.mark.parametrize("plan", [plan_benchmark(SPEC), None])
def test_each_pair_is_judged_by_itself(plan):
    result = judge_log(read_log(log_of("c")), plan)
    assert [(each.nodes, each.phase, len(each.checks or ())) for each in result.pairs] == [
        (["a", "b"], "Passed", 0),
        (["c", "d"], "Failed", 0),
        (["a", "c"], "Failed", 8),
    ]
    assert (result.phase, result.reason, judge_log(read_log(log_of()), plan).phase) == (
        "Failed",
        "LowBandwidth",
        "Passed",
    )


def test_a_job_that_is_cut_off_keeps_its_finished_pairs_and_never_passes():
    result = judge_log(read_log(log_of().rpartition("#ncclbench paired")[0]), plan_benchmark(SPEC))
    assert (result.phase, result.reason, len(result.pairs)) == ("Error", "LogTruncated", 2)


def test_a_job_that_is_cut_off_at_any_marker_is_an_error():
    """Work can preempt it at any moment, also before its first pair."""
    log, plan = log_of(), plan_benchmark(SPEC)
    cuts = [match.start() for match in re.finditer(r"^#ncclbench (pair|paired|run|exit) ", log, re.M)]
    assert {judge_log(read_log(log[:cut]), plan).phase for cut in cuts} == {"Error"}


@pytest.mark.parametrize("nodes", [["a", "a"], ["a", "x"]])
def test_a_pair_names_two_of_the_nodes(nodes):
    with pytest.raises(InputError, match="two different nodes"):
        plan_benchmark(SPEC | {"pairs": [{"nodes": nodes}]})


def after_two_rounds():
    """Returns the ledger in which the retests of n0 are planned."""
    ledger = Ledger([Member(name, "p5") for name in NODES], [])
    for number, members in [(1, [0, 1]), (1, [2, 3]), (1, [4, 5]), (1, [6, 7]), (2, [0, 2]), (2, [1, 3])]:
        slow = 0 in members
        ledger.trials.append(
            Trial(number, members, *(("Failed", "LowBandwidth", 200) if slow else ("Passed", "", 400)), number)
        )
    return decided(ledger, holds_workers=True).ledger


def test_a_suspects_retests_and_its_rail_checks_are_one_job():
    started = decided(after_two_rounds(), holds_workers=True)
    (job,) = (each for each in started.start if each.pairs)
    teams = [[node.name for node in nodes] for nodes in (*job.pairs, *job.pairs_of_checks)]
    assert (len(job.pairs_of_checks), len([team for team in teams if "n0" in team]) >= 5) == (2, True)
    pairs = {at: replace(SLOW if "n0" in team else PASSED, nodes=team) for at, team in enumerate(teams)}
    results = {each.name: PASSED for each in started.start} | {job.name: PairResult([], "Failed", pairs=pairs)}
    ended = decided(started.ledger, results, holds_workers=True)
    assert ([each.name for each in ended.status.bad_nodes], ended.start, ended.status.kept) == (["n0"], [], [job.name])


@pytest.mark.parametrize(
    ("result", "seen"),
    [(PairResult([], "Error", "ContainerNotStarted"), {}), (None, {}), (RUNNING, {"wanted": {"n0"}})],
    ids=["it broke", "it was deleted", "work wants a node"],
)
def test_a_broken_job_accuses_nobody_and_its_tests_run_singly(result, seen):
    started = decided(after_two_rounds(), holds_workers=True)
    (job,) = (each for each in started.start if each.pairs)
    results = {each.name: RUNNING for each in started.start if each is not job} | ({job.name: result} if result else {})
    after = decided(started.ledger, results, holds_workers=True, **seen)
    assert {trial.state for trial in after.ledger.trials[6:]} <= {"planned", "started", "dropped"}
    assert (bool(after.start), any(each.pairs for each in after.start), job.name in after.delete) == (
        True,
        False,
        result is RUNNING,
    )
