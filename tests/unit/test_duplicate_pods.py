"""Runs of which Kubernetes made a pod twice."""

import pytest

from ncclbench.workload.job_state import (
    PodState,
    without_deleted_duplicates,
)
from ncclbench.workload.state_machine import decide
from tests.states import at, exited, job, running, seen, told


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


@pytest.mark.parametrize(
    ("first", "second", "told_so"),
    [
        (exited(0), {}, "FINISH TwoLaunchers"),
        ({}, exited(1), "FINISH TwoLaunchers"),
        ({}, {}, "WAIT Running Running"),
        (exited(0), {"phase": "Pending", "is_running": False}, "FINISH"),
    ],
)
def test_two_launchers_that_both_ran_spoil_the_run(first, second, told_so):
    pods = [*job(launcher=first).pods, job(launcher=second | {"uid": "second"}).launcher]
    decision = decide(running(), seen(200, job(pods=pods)))
    assert told(decision) == told_so
    assert (decision.job is not None) == (told_so == "FINISH")  # else its log would be judged
