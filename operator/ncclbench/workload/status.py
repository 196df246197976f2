"""The changes that a benchmark's status goes through. Each function changes the status that it is given."""

from datetime import datetime

from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark, NodeInfo, Progress
from ncclbench.api.codes import Code
from ncclbench.api.result import Finding, Phase, Result
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.logs import markers
from ncclbench.logs.markers import Launch
from ncclbench.planning import resources
from ncclbench.planning.runs import PlannedRun
from ncclbench.platforms import gpus
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.vendors import VENDORS
from ncclbench.workload import clocks
from ncclbench.workload.job_state import JobState
from ncclbench.workload.start_blockers import Obstacle

IN_A_QUEUE = "The job is waiting in a queue, and its timeouts are not running"


def set_phase(
    benchmark: NcclBenchmark, phase: Phase, reason: str, message: str, why: OutcomeFinding | None = None
) -> None:
    status = benchmark.status
    status.phase, status.reason, status.message = phase, reason, message
    waiting = [why.with_severity("warning")] if why else []
    status.findings = [*waiting, *((status.resolved and status.resolved.warnings) or ())] or None
    if not why:
        status.timings.waiting_since = None


def warn(status: BenchmarkStatus, warning: Finding) -> None:
    """Shown from now on, and in the result. It replaces an earlier one with its code."""
    assert status.resolved

    def with_it(findings: list[Finding] | None) -> list[Finding]:
        return [*(each for each in findings or () if each.code != warning.code), warning]

    status.resolved.warnings, status.findings = with_it(status.resolved.warnings), with_it(status.findings)


def keep_waiting(benchmark: NcclBenchmark, obstacle: Obstacle, now: datetime) -> bool:
    """Shows the obstacle, and says whether there is still time for it to clear."""
    status, found = benchmark.status, obstacle.note
    if status.reason != found.code or not status.timings.waiting_since:
        status.timings.waiting_since = now
    message = f"{found.sentence} {obstacle.aside}".rstrip()
    set_phase(benchmark, "Running" if status.timings.started_at else "Pending", found.code, message, found)
    has_time = obstacle.outlasts_timeouts or clocks.seconds_left(benchmark, now) > 0
    waited = (now - status.timings.waiting_since).total_seconds()
    return has_time and (obstacle.patience is None or waited < obstacle.patience)


def last_obstacle(benchmark: NcclBenchmark) -> OutcomeFinding | None:
    """What the status says is holding the ranks up."""
    status = benchmark.status
    if status.timings.started_at or not (status.timings.waiting_since and status.findings):
        return None
    if status.reason == Code.LogUnavailable:  # that came after the run
        return None
    return OutcomeFinding("Error", status.findings[0].model_copy(update={"severity": "error"}), is_past=True)


def follow_queue(benchmark: NcclBenchmark, job: JobState, now: datetime) -> None:
    """A queue that takes the job back makes it start anew, also where that happened with the operator away."""
    status, timings = benchmark.status, benchmark.status.timings
    last_start = max(filter(None, (timings.started_at, clocks.clock_start(benchmark, now))))
    if job.suspended:
        if not timings.queued_at:
            timings.queued_at, timings.earlier_start_seconds = now, clocks.spent_on_starting(benchmark, now)
        timings.started_at = status.nodes = None
        set_phase(benchmark, "Pending", Code.Queued, f"{IN_A_QUEUE}.")
    elif timings.queued_at:
        timings.queued_at, timings.admitted_at = None, now
    elif job.resumed_at and job.resumed_at > last_start:
        timings.admitted_at = job.resumed_at
        timings.started_at = status.nodes = None


def record_progress(benchmark: NcclBenchmark, tail: bytes, planned: list[PlannedRun]) -> None:
    """From the last run that the end of the launcher's log announces."""
    index = _latest_run(tail)
    if index is None or index >= len(planned):
        return
    run, variants = planned[index], max(each.position for each in planned)
    benchmark.status.progress = Progress(
        run=index + 1, runs=len(planned), variant=run.position or None, variants=variants or None
    )
    if run.variant:
        what = f"{run.collective} of variant {run.position} of {variants} ({run.variant.name})"
    elif variants:
        what = f"{run.collective} of the baseline"
    else:
        what = f"{run.collective}, {index + 1} of {len(planned)}"
    set_phase(benchmark, "Running", Code.Running, f"Running {what}.")


def _latest_run(tail: bytes) -> int | None:
    for line in reversed(tail.decode(errors="replace").splitlines()):
        marker = markers.parse(line)
        if marker and marker.event == "run":
            return marker.number("index")
    return None


def new_nodes(benchmark: NcclBenchmark, job: JobState) -> set[str]:
    known = {node.name for node in benchmark.status.nodes or ()}
    return {pod.node for pod in job.workers if pod.node} - known


def forget_other_nodes(benchmark: NcclBenchmark, job: JobState) -> None:
    """Those of an earlier attempt, once every worker of this one is placed."""
    placed = {pod.node for pod in job.workers if pod.node}
    if len(placed) == benchmark.spec.node_count:
        benchmark.status.nodes = [node for node in benchmark.status.nodes or () if node.name in placed]


def record_nodes(benchmark: NcclBenchmark, names: set[str], nodes: list[Node]) -> None:
    infos = {name: NodeInfo(name=name) for name in names}
    for node in nodes:
        if info := infos.get(node.name):
            versions = (node.labels.get(vendor.driver_version_label) for vendor in VENDORS.values())
            info.driver_version = next(filter(None, versions), None) or gpus.driver_version(node)
            domains = (
                node.labels.get(label)
                for vendor in VENDORS.values()
                for label in (vendor.domain_label or "", *vendor.other_domain_labels)
            )
            info.nvlink_domain = next(filter(None, domains), None)
            info.provider_id, info.kernel_version = node.provider_id, node.kernel_version
    benchmark.status.nodes = sorted([*(benchmark.status.nodes or ()), *infos.values()], key=lambda info: info.name)


def record_image(benchmark: NcclBenchmark, job: JobState) -> None:
    if job.launcher and job.launcher.image_id and benchmark.status.resolved:
        benchmark.status.resolved.image_digest = job.launcher.image_id.rpartition("@")[2]


def record_cpu_limit(benchmark: NcclBenchmark, job: JobState) -> None:
    resolved = benchmark.status.resolved
    cores = min((pod.cpu_limit for pod in job.workers if pod.cpu_limit), default=None)
    if resolved and (throttled := resources.throttling(cores, resolved.spec.gpus_per_node or 1)):
        warn(benchmark.status, throttled.finding)


def conclude(benchmark: NcclBenchmark, result: Result, launch: Launch, now: datetime) -> None:
    for name in Result.model_fields:
        setattr(benchmark.status, name, getattr(result, name))
    benchmark.status.progress = None
    _record_workers(benchmark, launch)
    _record_times(benchmark, launch, now)


def _record_workers(benchmark: NcclBenchmark, launch: Launch) -> None:
    drivers = {worker.values.get("node"): worker.values.get("driver") for worker in launch.workers}
    # A worker's pod may be gone before the operator has seen it.
    if unseen := {name for name in drivers if name} - {node.name for node in benchmark.status.nodes or ()}:
        record_nodes(benchmark, unseen, [])
    for node in benchmark.status.nodes or ():
        node.driver_version = drivers.get(node.name) or node.driver_version


def _record_times(benchmark: NcclBenchmark, launch: Launch, now: datetime) -> None:
    """The launcher's own times are the exact ones."""
    timings = benchmark.status.timings
    if launch.events:
        timings.started_at = _time_of(launch, "started", now)
    timings.finished_at, timings.waiting_since = now, None
    if timings.started_at:
        ended = _time_of(launch, "end", now) or now
        timings.start_seconds = max(round(clocks.age(benchmark, timings.started_at)), 0)
        timings.run_seconds = max(round((ended - timings.started_at).total_seconds()), 0)


def _time_of(launch: Launch, event: str, now: datetime) -> datetime | None:
    stamp = launch.events[event].number("at") if event in launch.events else None
    return min(datetime.fromtimestamp(stamp, now.tzinfo), now) if stamp else None
