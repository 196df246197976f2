"""When a job that has only some of its nodes gives them back, and when it tries again."""

from datetime import datetime

from ncclbench.workload.job_state import JobState, YieldCause
from ncclbench.workload.observation import Observation

# Time for an autoscaler to speak. With the longest grace period of our pods, the GPUs are free within 90 s.
_HOLD_SECONDS = 60
# Time for the scheduler to place the rest, where waiting longer harms another benchmark or cannot help.
_SHORT_HOLD_SECONDS = 5
_UNKNOWN_PAUSE_SECONDS, _RETRY_PAUSE_SECONDS = 120, 300


def must_move(job: JobState, seen: Observation) -> bool:
    """Only a suspended job can be given other nodes. A queue has admitted it as it is."""
    return seen.has_room_elsewhere and not job.has_queue


def cause_to_yield(job: JobState, seen: Observation, admitted_at: datetime) -> YieldCause | None:
    if seen.autoscaler and seen.autoscaler.is_promise:
        return None
    placed = [pod.scheduled_at or admitted_at for pod in job.workers if pod.node]
    held = (seen.now - min(placed, default=admitted_at)).total_seconds()
    if must_move(job, seen) and held >= _SHORT_HOLD_SECONDS:
        return YieldCause.ROOM
    # A queue has its own order.
    if seen.is_behind_another and not job.has_queue and held >= _SHORT_HOLD_SECONDS:
        return YieldCause.TURN
    if held < (_SHORT_HOLD_SECONDS if seen.autoscaler and seen.shortfall else _HOLD_SECONDS):
        return None
    if not seen.shortfall:
        return YieldCause.UNKNOWN
    return YieldCause.RETRY if seen.autoscaler or seen.may_fit_anyway else YieldCause.ROOM


def is_worth_a_try(job: JobState, seen: Observation) -> bool:
    if job.yield_cause is YieldCause.TURN:
        return True
    paused = (seen.now - (job.yielded_at or seen.now)).total_seconds()
    if seen.shortfall:
        return job.yield_cause is YieldCause.RETRY and paused >= _RETRY_PAUSE_SECONDS
    return job.yield_cause is not YieldCause.UNKNOWN or paused >= _UNKNOWN_PAUSE_SECONDS
