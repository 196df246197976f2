"""Reads what the benchmark's state machine needs to know, and no more: each part costs a request."""

from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import PlanError
from ncclbench.backends import of_job
from ncclbench.cluster import jobs, kueue
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import finding_of
from ncclbench.planning import runs
from ncclbench.render import quota
from ncclbench.verdict import context
from ncclbench.workload import autoscalers, clocks, interruptions, state_machine, status
from ncclbench.workload.job_state import JobState, YieldCause
from ncclbench.workload.observation import Observation
from ncclbench.workload.start_blockers import lacks_more_than_gpus

_PROGRESS_LINES = 1000


async def read_job(runtime: Runtime, key: Key, benchmark: NcclBenchmark) -> JobState | None:
    try:
        job = await _read_job(runtime, key, benchmark, runtime.cache.pods_version)
    except ApiError as error:
        if error.status == HTTPStatus.GATEWAY_TIMEOUT:  # it lacks that version, as after etcd was restored
            runtime.cache.pods_version = 0
        raise
    # Pods that are a moment old can look lost, or hide why the launcher failed.
    if job and not job.suspended and (job.launcher_has_failed or interruptions.interruption(job)):
        return await _read_job(runtime, key, benchmark)
    return job


async def _read_job(runtime: Runtime, key: Key, benchmark: NcclBenchmark, pods_version: int = 0) -> JobState | None:
    found = await jobs.read(runtime.kube, benchmark, pods_version)
    runtime.cache.keep_job(key, found[0] if found else None)
    return of_job(found[0]).observe(*found) if found else None


async def observe(runtime: Runtime, key: Key, benchmark: NcclBenchmark, job: JobState | None) -> Observation:
    """For a benchmark that is launched and has no outcome."""
    seen = Observation(now(), job)
    if not job:
        return seen
    if job.has_yielded:
        return seen if job.pods else await _while_yielded(runtime, key, benchmark, job, seen)
    if job.suspended:
        workload = await kueue.workload_of(runtime.kube, benchmark.metadata.namespace, job.uid)
        return replace(seen, queue_message=kueue.why_waiting(workload) if workload else None)
    benchmark, job = state_machine.after_queue(benchmark, job, seen.now)
    if job.unscheduled is not None or status.new_nodes(benchmark, job):
        seen = replace(seen, nodes=await runtime.inventory.nodes())
    if job.launcher_has_ended:
        return seen
    if benchmark.status.timings.started_at:
        return await _with_progress(runtime, benchmark, job, seen)
    return await _while_starting(runtime, key, benchmark, job, seen)


async def _while_yielded(
    runtime: Runtime, key: Key, benchmark: NcclBenchmark, job: JobState, seen: Observation
) -> Observation:
    if job.yield_cause is not YieldCause.TURN:
        seen = await _with_room(runtime, benchmark, job, seen)
    return await _with_place_in_line(runtime, key, benchmark, seen, await _free_nodes(runtime, benchmark))


async def _free_nodes(runtime: Runtime, benchmark: NcclBenchmark) -> int:
    """In the zone or rack that has most."""
    assert benchmark.status.resolved
    try:
        plan = await runtime.inventory.plan(benchmark.status.resolved.spec, uid=benchmark.metadata.uid)
    except PlanError:
        return 0
    room = plan.room(await runtime.inventory.holders(benchmark.metadata.uid))
    return max(room.by_domain(room.free).values(), default=0) if room.gpus else 0


async def _while_starting(
    runtime: Runtime, key: Key, benchmark: NcclBenchmark, job: JobState, seen: Observation
) -> Observation:
    namespace = benchmark.metadata.namespace
    if job.all_running(benchmark.spec.node_count):
        return replace(seen, ranks_started=await _ranks_started(runtime, benchmark, job))
    if clocks.is_settled(benchmark, seen.now):
        seen = replace(seen, events=await runtime.events.warnings(namespace, job))
    # No autoscaler can bring a node of a given name.
    if job.unscheduled is not None and not (benchmark.spec.placement and benchmark.spec.placement.node_names):
        events = await runtime.events.of_autoscalers(namespace)
        seen = replace(seen, autoscaler=autoscalers.last_word(job, events, seen.now))
    if job.unscheduled is not None or (seen.events and job.lacks_pods(benchmark.spec.node_count)):
        seen = await _with_room(runtime, benchmark, job, seen)
        if job.holds_a_node:
            return await _with_place_in_line(runtime, key, benchmark, seen)
    return seen


async def _with_room(runtime: Runtime, benchmark: NcclBenchmark, job: JobState, seen: Observation) -> Observation:
    assert benchmark.status.resolved
    inventory = runtime.inventory
    metadata = benchmark.metadata
    try:
        plan = await inventory.plan(benchmark.status.resolved.spec, uid=metadata.uid)
    except PlanError as error:  # the nodes have changed since the launch
        return replace(seen, shortfall=finding_of(error))
    room = plan.room(await inventory.holders(metadata.uid))
    if shortfall := room.shortfall():
        return replace(seen, shortfall=shortfall, may_fit_anyway=room.may_fit_anyway)
    seen = replace(seen, has_room_elsewhere=bool(job.domains) and not room.fits_in(job.domains))
    if lacks_more_than_gpus(job.unscheduled or ""):
        taken = {pod.node for pod in job.workers}
        seen = replace(seen, idle=[node.name for node in room.free if node.name not in taken])
    if len(job.workers) >= plan.spec.node_count:
        return seen
    return replace(seen, shortfall=quota.shortfall(plan, await inventory.quotas(metadata.namespace), len(job.workers)))


async def _ranks_started(runtime: Runtime, benchmark: NcclBenchmark, job: JobState) -> bool:
    if not job.launcher:
        return False
    try:
        tail = await jobs.read_log(runtime.kube, benchmark.metadata.namespace, job.launcher.name, tailLines=1)
    except ApiError:
        return True  # the launcher keeps startTimeout itself
    return bool(tail) and not tail.startswith((b"#ncclbench begin", b"#ncclbench waiting"))


async def _with_progress(runtime: Runtime, benchmark: NcclBenchmark, job: JobState, seen: Observation) -> Observation:
    if not (benchmark.spec.has_several_runs and job.launcher and benchmark.status.resolved):
        return seen
    spec = benchmark.status.resolved.spec
    tail = b""
    with suppress(ApiError):  # only the final read must succeed
        tail = await jobs.read_log(
            runtime.kube, benchmark.metadata.namespace, job.launcher.name, tailLines=_PROGRESS_LINES
        )
    known = context.of_benchmark(benchmark, runtime.settings.catalogue, None)
    planned = runs.planned(spec, runs.skipped(spec, known.platform, known.machine))
    return replace(seen, log_tail=tail, planned_runs=planned)


async def _with_place_in_line(
    runtime: Runtime, key: Key, benchmark: NcclBenchmark, seen: Observation, free: int = 0
) -> Observation:
    """This joins the line. It comes last, so that the decision can leave the line before another pass looks at it."""
    nodes = await runtime.inventory.nodes()
    return replace(seen, is_behind_another=runtime.turns.must_wait(key, benchmark, nodes, free))
