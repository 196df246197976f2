"""From the log of a run that is over to its status."""

from dataclasses import replace

import pytest

from ncclbench.workload import finishing
from ncclbench.workload.job_state import (
    ContainerExit,
    PodState,
)
from ncclbench.workload.state_machine import decide
from testbed import simulated_logs
from tests import logs
from tests.specs import SETTINGS, script
from tests.states import after, at, exited, job, running, seen


def test_the_launchers_own_times_are_the_ones_recorded():
    benchmark, begin = running(), int(at(40).timestamp())
    log = logs.launched(logs.table()).replace("1700000000", str(begin)).replace("1700000060", str(begin + 25))
    finishing.finish(benchmark, log.encode(), None, SETTINGS, at(200))
    timings = benchmark.status.timings
    assert (timings.start_seconds, timings.run_seconds, timings.finished_at) == (40, 25, at(200))


def test_a_failed_workers_last_words_join_the_log():
    assert finishing.whole_log(b"log", decide(running(), seen(200, job(exited(1))))) == b"log\nbye"


def test_a_worker_that_exited_well_has_no_last_words():
    failed = job(exited(1) | {"exit": ContainerExit(1, message="broke")})
    state = replace(failed, pods=[PodState("b-2", **exited(0)), *failed.pods])
    assert finishing.whole_log(b"", decide(running(), seen(200, state))) == b"\nbroke"


def test_a_log_past_the_readers_limits_is_an_error():
    benchmark = running()
    finishing.finish(benchmark, b"x" * (2 << 20), None, SETTINGS, at(200))
    assert (benchmark.status.phase, benchmark.status.reason) == ("Error", "LogUnreadable")


@pytest.mark.parametrize(
    ("cores", "peak", "outcome"),
    [(0.5, 100, "Error CpuLimitTooLow"), (0.5, 485, "Passed Completed"), (8, 100, "Failed LowBandwidth")],
)
def test_a_cpu_limit_below_the_ranks_gets_the_blame_for_a_slow_run(cores, peak, outcome):
    benchmark = after(running(), seen(101, job({"cpu_limit": cores})))
    log = simulated_logs.whole(simulated_logs.Job("b", script(machine="p5.48xlarge"), ["n0", "n1"]), peak)
    finishing.finish(benchmark, log.encode(), None, SETTINGS, at(200))
    assert f"{benchmark.status.phase} {benchmark.status.reason}" == outcome
