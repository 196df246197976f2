"""Runs of which Kubernetes made a pod twice."""

import pytest

from ncclbench.workload.job_state import (
    PodState,
    without_deleted_duplicates,
)
from ncclbench.workload.state_machine import decide
from tests.states import after, at, exited, job, running, seen, told


@pytest.mark.parametrize(
    ("launcher", "deleted", "told_so"),
    [
        (exited(0), {"index": "1"}, "FINISH"),
        (exited(0), {"is_launcher": True}, "FINISH"),
        (exited(0), {"index": "2"}, "FINISH WorkerDeleted"),
        (exited(1), {"index": "1"}, "FINISH WorkerDeleted"),
    ],
)
def test_a_deleted_duplicate_matters_only_to_a_run_that_failed(launcher, deleted, told_so):
    pods = [PodState("a", deleted_at=at(199), **deleted), *job({"index": "1"}, launcher).pods]
    assert told(decide(running(), seen(200, job(pods=without_deleted_duplicates(pods))))) == told_so


@pytest.mark.parametrize("deleted_at", [None, at(199)])
@pytest.mark.parametrize(
    ("first", "second", "told_so"),
    [
        (exited(0), {}, "FINISH TwoLaunchers"),
        (exited(0), exited(143), "FINISH TwoLaunchers"),
        ({}, exited(1), "FINISH TwoLaunchers"),
        ({}, {}, "FINISH TwoLaunchers"),
        (exited(0), {"phase": "Pending", "is_running": False}, "FINISH"),
    ],
)
def test_two_launchers_that_both_ran_spoil_the_run(first, second, deleted_at, told_so):
    pods = [*job(launcher=first).pods, job(launcher=second | {"deleted_at": deleted_at}).launcher]
    decision = decide(running(), seen(200, job(pods=without_deleted_duplicates(pods))))
    assert told(decision) == told_so
    assert (decision.job is not None) == (told_so == "FINISH")  # else a slow log would be judged


def test_a_launcher_that_was_deleted_before_its_container_started_spoils_nothing():
    never_ran = job(launcher=exited(137, "ContainerStatusUnknown") | {"deleted_at": at(199)}).launcher
    pods = without_deleted_duplicates([never_ran, *job().pods])
    assert told(decide(running(), seen(200, job(pods=pods)))) == "WAIT Running Running"


def test_a_launcher_that_a_queue_took_away_is_no_second_one():
    preempted = job(launcher=exited(143) | {"deleted_at": at(150)}).launcher
    benchmark = after(running(), seen(151, job(pods=[preempted], told_to_suspend=True, has_queue=True)))
    readmitted = job(pods=without_deleted_duplicates([preempted, *job().pods]), has_queue=True, started_at=at(160))
    assert decide(benchmark, seen(161, readmitted)).action.name == "WAIT"
