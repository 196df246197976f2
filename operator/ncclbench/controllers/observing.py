"""Reads what the benchmark's state machine needs to know, and no more: each part costs a request."""

from contextlib import suppress
from dataclasses import replace

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.cluster import jobs
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.render import runs
from ncclbench.verdict import context
from ncclbench.workload import clocks, state_machine, status
from ncclbench.workload.job_state import JobState, WarningEvent
from ncclbench.workload.state_machine import Observation

_PROGRESS_LINES = 1000


async def observe(runtime: Runtime, key: Key, benchmark: NcclBenchmark) -> Observation:
    """For a benchmark that is launched and has no outcome."""
    job = await jobs.observe(runtime.kube, benchmark)
    seen = Observation(now(), job)
    if not job:
        return seen
    if job.has_yielded:
        return seen if job.pods else await _with_place_in_line(runtime, key, benchmark, seen)
    if job.suspended:
        return seen
    benchmark, job = state_machine.after_queue(benchmark, job, seen.now)
    if job.unscheduled is not None or status.new_nodes(benchmark, job):
        seen = replace(seen, nodes=await runtime.inventory.nodes())
    if job.launcher_has_ended:
        return seen
    if benchmark.status.timings.started_at:
        return await _with_progress(runtime, benchmark, job, seen)
    seen = await _with_start(runtime, benchmark, job, seen)
    return await _with_place_in_line(runtime, key, benchmark, seen) if job.is_half_placed else seen


async def _with_start(runtime: Runtime, benchmark: NcclBenchmark, job: JobState, seen: Observation) -> Observation:
    if job.all_running(benchmark.spec.node_count):
        return replace(seen, ranks_started=await _ranks_started(runtime, benchmark, job))
    if not clocks.is_settled(benchmark, seen.now):
        return seen
    events = await jobs.warning_events(runtime.kube, benchmark.metadata.namespace, job)
    return replace(seen, events=[WarningEvent(each.get("reason"), each.get("message")) for each in events])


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
    spec, tail = benchmark.status.resolved.spec, b""
    with suppress(ApiError):  # only the final read must succeed
        tail = await jobs.read_log(
            runtime.kube, benchmark.metadata.namespace, job.launcher.name, tailLines=_PROGRESS_LINES
        )
    known = context.of_benchmark(benchmark, runtime.settings.catalogue, None)
    planned = runs.planned(spec, runs.skipped(spec, known.platform, known.machine))
    return replace(seen, log_tail=tail, planned_runs=planned)


async def _with_place_in_line(runtime: Runtime, key: Key, benchmark: NcclBenchmark, seen: Observation) -> Observation:
    """This joins the line. It comes last, so that the decision can leave the line before another pass looks at it."""
    return replace(seen, is_behind_another=runtime.turns.must_wait(key, benchmark, await runtime.inventory.nodes()))
