"""A benchmark's timeouts, and when to look at it again."""

from datetime import datetime

from ncclbench.api.base import seconds
from ncclbench.api.benchmark import NcclBenchmark

# The launcher keeps the timeout. Ours is for a launcher that cannot, so it comes later.
_LAUNCHER_MARGIN_SECONDS = 60
_RESYNC_SECONDS = 60
_SHORTEST_PAUSE_SECONDS = 2
_LATE_SECONDS = 5
_SETTLE_SECONDS = 2
# mpi-operator makes five requests a second, so a burst of jobs takes it a while.
_CONTROLLER_SECONDS = 30


def start_clock(benchmark: NcclBenchmark, now: datetime) -> None:
    """Time before the operator first sees a benchmark is no fault of its pods."""
    if not benchmark.status.phase and age(benchmark, now) > _LATE_SECONDS:
        benchmark.status.timings.admitted_at = now


def clock_start(benchmark: NcclBenchmark, now: datetime) -> datetime:
    return benchmark.status.timings.admitted_at or benchmark.metadata.creation_timestamp or now


def age(benchmark: NcclBenchmark, now: datetime) -> float:
    return (now - clock_start(benchmark, now)).total_seconds()


def is_settled(benchmark: NcclBenchmark, now: datetime) -> bool:
    """Before this, missing pods and Events only mean that other controllers have not had their turn."""
    return age(benchmark, now) >= _SETTLE_SECONDS


def controller_is_overdue(benchmark: NcclBenchmark, now: datetime) -> bool:
    return age(benchmark, now) >= _CONTROLLER_SECONDS or seconds_left(benchmark, now) <= 0


def spent_on_starting(benchmark: NcclBenchmark, now: datetime) -> int | None:
    """Over all admissions since the ranks last ran. Without this, a queue that retries would do so for ever."""
    timings = benchmark.status.timings
    if timings.started_at or not timings.admitted_at:
        return None
    return (timings.earlier_start_seconds or 0) + round(age(benchmark, now)) or None


def seconds_left(benchmark: NcclBenchmark, now: datetime) -> float:
    """Until startTimeout, or once the ranks run, until the timeout."""
    if started := benchmark.status.timings.started_at:
        return benchmark.spec.timeout_seconds + _LAUNCHER_MARGIN_SECONDS - (now - started).total_seconds()
    earlier = benchmark.status.timings.earlier_start_seconds or 0
    return seconds(benchmark.spec.start_timeout) - earlier - age(benchmark, now)


def requeue_after(benchmark: NcclBenchmark, now: datetime) -> float:
    """Pods are watched, so this is only for clocks, Events and the job. The longer a wait, the rarer the looks."""
    timings = benchmark.status.timings
    if timings.queued_at:
        return min(max((now - timings.queued_at).total_seconds() / 2, _SHORTEST_PAUSE_SECONDS), _RESYNC_SECONDS)
    waited = (now - (timings.waiting_since or clock_start(benchmark, now))).total_seconds()
    pause = _RESYNC_SECONDS if timings.started_at and not timings.waiting_since else waited / 2
    return max(min(pause, _RESYNC_SECONDS, seconds_left(benchmark, now)), _SHORTEST_PAUSE_SECONDS)
