"""The benchmark's state machine. docs/architecture.md has its diagram."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum, auto

from ncclbench.api.base import counted, seconds
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.findings.finding import OutcomeFinding, clipped, finding
from ncclbench.verdict.termination import TIMEOUT
from ncclbench.workload import clocks, interruptions, start_blockers, status, yielding
from ncclbench.workload.job_state import JobState, YieldCause
from ncclbench.workload.observation import Observation
from ncclbench.workload.start_blockers import Obstacle

_TURN_SECONDS, _ROOM_SECONDS = 2, 5
_PROGRESS_SECONDS = 3
# No watch tells when the ranks start, so in its first minute a job whose pods all run is polled.
_POLL_SECONDS, _POLLING_AGE_SECONDS = 1, 60
_CANCELLED = finding(Code.Cancelled, "The run was cancelled through spec.cancel")
_HOLDS_NOTHING = "It holds no GPU meanwhile."
_JOB_DELETED = finding(Code.JobDeleted, "The job was deleted before it finished")


class Action(Enum):
    LAUNCH = auto()
    WAIT = auto()
    SUSPEND = auto()
    RESUME = auto()
    FINISH = auto()
    """Judge the log, and record the outcome."""
    CLEAN_UP = auto()


@dataclass(frozen=True)
class Decision:
    action: Action
    status: BenchmarkStatus
    requeue_after: float | None = None
    is_in_line: bool = False
    """Whether younger benchmarks must leave its nodes to it."""
    ending: OutcomeFinding | None = None
    """With FINISH: what stopped the run, unless it ended by itself."""
    job: JobState | None = None
    """With FINISH: the job whose log is to be judged."""
    yield_cause: YieldCause = YieldCause.TURN
    """With SUSPEND."""


def decide(benchmark: NcclBenchmark, seen: Observation) -> Decision:
    """Leaves its input alone: the decision has a status of its own."""
    if benchmark.status.finished:
        return Decision(Action.CLEAN_UP, benchmark.status)
    draft = _draft_of(benchmark)
    _warn_of_ignored_fields(draft, seen)
    has_job_to_follow = draft.status.is_launched and not seen.just_launched
    decision = _launched(draft, seen) if has_job_to_follow else _launching(draft, seen)
    if decision.action is Action.FINISH and seen.log_failure is not None:
        decision = _without_log(draft, benchmark.status, decision, seen)
    if decision.action is not Action.FINISH and decision.requeue_after is None:
        return replace(decision, requeue_after=clocks.requeue_after(draft, seen.now))
    return decision


def after_queue(benchmark: NcclBenchmark, job: JobState, now: datetime) -> tuple[NcclBenchmark, JobState]:
    """Both as they stand once a queue's admissions are counted. This tells an observer what else to read."""
    draft = _draft_of(benchmark)
    status.follow_queue(draft, job, now)
    return draft, job.since(draft.status.timings.admitted_at)


def _draft_of(benchmark: NcclBenchmark) -> NcclBenchmark:
    """A copy of the parts that are changed in place. A deep one would copy the spec too, in every pass."""
    old = benchmark.status
    parts = {"timings": old.timings.model_copy(), "resolved": old.resolved and old.resolved.model_copy()}
    return benchmark.model_copy(update={"status": old.model_copy(update=parts)})


def _warn_of_ignored_fields(draft: NcclBenchmark, seen: Observation) -> None:
    if draft.status.resolved and seen.ignored_fields:
        status.warn(draft.status, seen.ignored_fields.finding)


def _launching(draft: NcclBenchmark, seen: Observation) -> Decision:
    clocks.start_clock(draft, seen.now)
    if seen.just_launched:
        return _starting(draft)
    # A job that exists was made from a spec that was valid then.
    if seen.invalid_spec and not seen.job:
        return _finish(draft, seen.invalid_spec)
    if draft.spec.cancel:
        return _finish(draft, _CANCELLED)
    if seen.launch_failure:
        return _blocked(draft, seen.launch_failure, seen)
    return Decision(Action.LAUNCH, draft.status)


def _launched(draft: NcclBenchmark, seen: Observation) -> Decision:
    if not seen.job:
        return _finish(draft, _CANCELLED if draft.spec.cancel else _JOB_DELETED)
    if seen.job.has_yielded and not draft.spec.cancel:
        return _yielded(draft, seen.job, seen)
    status.follow_queue(draft, seen.job, seen.now)
    job = seen.job.since(draft.status.timings.admitted_at)
    if not job.suspended:
        _record_pods(draft, job, seen)
    if draft.spec.cancel:
        return _finish(draft, _CANCELLED, job)
    if job.suspended:
        return _queued(draft, seen)
    if spoiled := interruptions.two_launchers(job):
        return _finish(draft, spoiled)
    if interruption := interruptions.interruption(job) or interruptions.unnamed_node(job, draft.spec):
        return _finish(draft, interruption, job)
    if job.launcher_has_ended:
        return _finish(draft, _why_it_never_started(draft, job, seen), job)
    if draft.status.timings.started_at:
        return _running(draft, job, seen)
    return _pods_starting(draft, job, seen)


def _queued(draft: NcclBenchmark, seen: Observation) -> Decision:
    limit, since = draft.spec.placement and draft.spec.placement.queue_timeout, draft.status.timings.queued_at
    why = f": {seen.queue_message.rstrip('.')}" if seen.queue_message else ""
    if limit and since and (seen.now - since).total_seconds() >= seconds(limit):
        return _finish(draft, finding(Code.QueueTimeout, f"The job was still in its queue after {limit}{why}"))
    status.set_phase(draft, "Pending", Code.Queued, clipped(f"{status.IN_A_QUEUE}{why}."))
    return Decision(Action.WAIT, draft.status)


def _yielded(draft: NcclBenchmark, job: JobState, seen: Observation) -> Decision:
    """We have suspended the job, as it had only some of its nodes."""
    draft.status.nodes = None
    # Its old pods must be gone, or they would be taken for deleted workers. Until then it holds up no other.
    is_ready = not job.pods and yielding.is_worth_a_try(job, seen)
    if is_ready and not seen.is_behind_another:
        return Decision(Action.RESUME, draft.status, _TURN_SECONDS, is_in_line=True)
    why = _why_yielded(draft, job, seen, is_ready)
    if not status.keep_waiting(draft, Obstacle(why, aside=_HOLDS_NOTHING), seen.now):
        return _finish(draft, why)
    return Decision(Action.WAIT, draft.status, _TURN_SECONDS if is_ready else _ROOM_SECONDS, is_in_line=is_ready)


def _why_yielded(draft: NcclBenchmark, job: JobState, seen: Observation, is_ready: bool) -> OutcomeFinding:
    if is_ready or job.yield_cause is YieldCause.TURN:
        return start_blockers.WAITING_FOR_TURN
    return seen.shortfall or status.last_obstacle(draft) or start_blockers.SLOW_START


def _pods_starting(draft: NcclBenchmark, job: JobState, seen: Observation) -> Decision:
    assert draft.status.resolved
    spec, all_running = draft.status.resolved.spec, job.all_running(draft.spec.node_count)
    if all_running and seen.ranks_started:
        draft.status.timings.started_at = seen.now
        status.set_phase(
            draft, "Running", Code.Running, f"The ranks are running on {counted(spec.node_count, 'node')}."
        )
        return Decision(Action.WAIT, draft.status, _POLL_SECONDS if spec.has_several_runs else None)
    is_overdue = clocks.controller_is_overdue(draft, seen.now)
    if obstacle := start_blockers.obstacle(job, seen.events, spec, seen.nodes, is_overdue, seen.shortfall, seen.idle):
        decision = _blocked(draft, _with_autoscaler(obstacle, seen), seen, job)
        is_partial = job.unscheduled is not None or job.lacks_pods(spec.node_count)
        if decision.action is Action.WAIT and is_partial and (job.holds_a_node or yielding.must_move(job, seen)):
            return _half_placed(draft, job, seen)
        return decision
    if clocks.seconds_left(draft, seen.now) <= 0:
        return _finish(draft, start_blockers.SLOW_START, job)
    is_about_to_start = all_running and clocks.age(draft, seen.now) < _POLLING_AGE_SECONDS
    return _starting(draft, _POLL_SECONDS if is_about_to_start else None)


def _with_autoscaler(obstacle: Obstacle, seen: Observation) -> Obstacle:
    if not seen.autoscaler:
        return obstacle
    news = "is bringing nodes" if seen.autoscaler.is_promise else "brings none"
    return replace(obstacle, aside=clipped(f"An autoscaler {news}: {seen.autoscaler.message}"))


def _half_placed(draft: NcclBenchmark, job: JobState, seen: Observation) -> Decision:
    cause = yielding.cause_to_yield(job, seen, clocks.clock_start(draft, seen.now))
    if cause:
        return Decision(Action.SUSPEND, draft.status, _TURN_SECONDS, is_in_line=True, yield_cause=cause)
    return Decision(Action.WAIT, draft.status, _TURN_SECONDS, is_in_line=True)


def _running(draft: NcclBenchmark, job: JobState, seen: Observation) -> Decision:
    if clocks.seconds_left(draft, seen.now) <= 0:
        return _finish(draft, TIMEOUT, job)
    if draft.spec.has_several_runs and job.launcher:
        status.record_progress(draft, seen.log_tail, seen.planned_runs)
        return Decision(Action.WAIT, draft.status, _PROGRESS_SECONDS)
    return Decision(Action.WAIT, draft.status)


def _without_log(draft: NcclBenchmark, before: BenchmarkStatus, finish: Decision, seen: Observation) -> Decision:
    """The run is over and its log cannot be fetched, which is worth a few more tries."""
    obstacle = start_blockers.unreadable_log(str(seen.log_failure), holds_gpus=finish.ending is not None)
    # This pass may have shown the run's own obstacle again, which must not restart the wait for the log.
    draft.status.reason, draft.status.timings.waiting_since = before.reason, before.timings.waiting_since
    if status.keep_waiting(draft, obstacle, seen.now):
        return Decision(Action.WAIT, draft.status)
    return replace(finish, ending=finish.ending or obstacle.note)


def _record_pods(draft: NcclBenchmark, job: JobState, seen: Observation) -> None:
    status.forget_other_nodes(draft, job)
    if names := status.new_nodes(draft, job):
        status.record_nodes(draft, names, seen.nodes)
    status.record_image(draft, job)
    status.record_cpu_limit(draft, job)


def _why_it_never_started(draft: NcclBenchmark, job: JobState, seen: Observation) -> OutcomeFinding | None:
    """A launcher that gave up on a worker knows only that it did not answer."""
    assert draft.status.resolved
    if job.unscheduled is not None and not draft.status.timings.started_at:
        return start_blockers.unschedulable(job.unscheduled, draft.status.resolved.spec, seen.nodes, seen.shortfall)
    return status.last_obstacle(draft)


def _starting(draft: NcclBenchmark, requeue_after: float | None = None) -> Decision:
    status.set_phase(draft, "Pending", Code.Starting, "Waiting for the pods to start.")
    return Decision(Action.WAIT, draft.status, requeue_after)


def _blocked(draft: NcclBenchmark, obstacle: Obstacle, seen: Observation, job: JobState | None = None) -> Decision:
    if status.keep_waiting(draft, obstacle, seen.now):
        return Decision(Action.WAIT, draft.status)
    return _finish(draft, obstacle.note, job)


def _finish(draft: NcclBenchmark, ending: OutcomeFinding | None, job: JobState | None = None) -> Decision:
    return Decision(Action.FINISH, draft.status, ending=ending, job=job)
