"""A benchmark's clocks, and its status while it has no outcome."""

from datetime import datetime

from ncclbench.api.base import seconds
from ncclbench.api.benchmark import NcclBenchmark, NodeInfo, Progress
from ncclbench.api.result import Phase, Result
from ncclbench.logs import markers
from ncclbench.logs.markers import Launch
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.vendors import VENDORS
from ncclbench.render.runs import PlannedRun
from ncclbench.verdict.notes import Note
from ncclbench.verdict.obstacles import Obstacle
from ncclbench.verdict.progress import Workload, is_launcher

# The launcher keeps the timeout. Ours is for a launcher that cannot, so it comes later.
_LAUNCHER_MARGIN_SECONDS = 60
_RESYNC_SECONDS = 60
_LATE_SECONDS = 5


def show(benchmark: NcclBenchmark, phase: Phase, reason: str, message: str, why: Note | None = None) -> None:
    status = benchmark.status
    status.phase, status.reason, status.message = phase, reason, message
    waiting = [why.finding.model_copy(update={"severity": "warning"})] if why else []
    status.findings = [*waiting, *((status.resolved and status.resolved.warnings) or ())] or None
    if not why:
        status.timings.waiting_since = None


def endure(benchmark: NcclBenchmark, obstacle: Obstacle, now: datetime) -> bool:
    """Shows the obstacle, and says whether there is still time for it to clear."""
    status, found = benchmark.status, obstacle.note
    if status.reason != found.code or not status.timings.waiting_since:
        status.timings.waiting_since = now
    show(benchmark, "Running" if status.timings.started_at else "Pending", found.code, found.sentence, found)
    if obstacle.patience is None:
        return seconds_left(benchmark, now) > 0
    waited = (now - status.timings.waiting_since).total_seconds()
    return waited < obstacle.patience and (obstacle.outlasts_timeouts or seconds_left(benchmark, now) > 0)


def meet(benchmark: NcclBenchmark, now: datetime) -> None:
    """Time before the operator first sees a benchmark is no fault of its pods."""
    if not benchmark.status.phase and age(benchmark, now) > _LATE_SECONDS:
        benchmark.status.timings.admitted_at = now


def follow_queue(benchmark: NcclBenchmark, workload: Workload, now: datetime) -> None:
    """A queue that takes the job back makes it start anew, also where that happened with the operator away."""
    status, timings, resumed = benchmark.status, benchmark.status.timings, workload.resumed_at
    if workload.suspended:
        timings.queued_at, timings.started_at, status.nodes = timings.queued_at or now, None, None
        show(benchmark, "Pending", "Queued", "The job is waiting in a queue, and its timeouts are not running.")
    elif timings.queued_at:
        timings.queued_at, timings.admitted_at = None, now
    elif resumed and resumed > max(filter(None, (timings.started_at, _clock_start(benchmark, now)))):
        timings.admitted_at, timings.started_at, status.nodes = resumed, None, None


def last_obstacle(benchmark: NcclBenchmark) -> Note | None:
    """What the status says is holding the ranks up."""
    status = benchmark.status
    if status.timings.started_at or not (status.timings.waiting_since and status.findings):
        return None
    return Note("Error", status.findings[0].model_copy(update={"severity": "error"}), is_past=True)


def _clock_start(benchmark: NcclBenchmark, now: datetime) -> datetime:
    return benchmark.status.timings.admitted_at or benchmark.metadata.creation_timestamp or now


def seconds_left(benchmark: NcclBenchmark, now: datetime) -> float:
    """Until startTimeout, or once the ranks run, until the timeout."""
    if started := benchmark.status.timings.started_at:
        return benchmark.spec.timeout_seconds + _LAUNCHER_MARGIN_SECONDS - (now - started).total_seconds()
    return seconds(benchmark.spec.start_timeout) - age(benchmark, now)


def age(benchmark: NcclBenchmark, now: datetime) -> float:
    return (now - _clock_start(benchmark, now)).total_seconds()


def next_look(benchmark: NcclBenchmark, now: datetime) -> float:
    """Pods are watched, so this is only for clocks, Events and the job. The longer a wait, the rarer the looks."""
    timings = benchmark.status.timings
    if timings.queued_at:
        return _RESYNC_SECONDS
    waited = (now - (timings.waiting_since or _clock_start(benchmark, now))).total_seconds()
    pause = _RESYNC_SECONDS if timings.started_at and not timings.waiting_since else waited / 2
    return max(min(pause, _RESYNC_SECONDS, seconds_left(benchmark, now)), 2)


def record_progress(benchmark: NcclBenchmark, tail: bytes, planned: list[PlannedRun]) -> None:
    """From the last run that the end of the launcher's log announces."""
    found = (markers.parse(line) for line in reversed(tail.decode(errors="replace").splitlines()))
    index = next((marker.number("index") for marker in found if marker and marker.event == "run"), None)
    if index is None or index >= len(planned):
        return
    run, variants = planned[index], max(each.position for each in planned)
    benchmark.status.progress = Progress(
        run=index + 1, runs=len(planned), variant=run.position or None, variants=variants or None
    )
    what = f"variant {run.position} of {variants} ({run.variant.name})" if run.variant else "the baseline"
    what = f"{run.collective} of {what}" if variants else f"{run.collective}, {index + 1} of {len(planned)}"
    show(benchmark, "Running", "Running", f"Running {what}.")


def new_nodes(benchmark: NcclBenchmark, workload: Workload) -> set[str]:
    known = {node.name for node in benchmark.status.nodes or ()}
    return {pod["spec"].get("nodeName") for pod in workload.workers} - known - {None}


def record_nodes(benchmark: NcclBenchmark, names: set[str], nodes: list[Node]) -> None:
    infos = {name: NodeInfo(name=name) for name in names}
    for node in nodes:
        if info := infos.get(node.name):
            versions = (node.labels.get(vendor.driver_version_label) for vendor in VENDORS.values())
            info.driver_version = next(filter(None, versions), None)
            domains = (node.labels.get(vendor.domain_label or "") for vendor in VENDORS.values())
            info.nvlink_domain = next(filter(None, domains), None)
            info.provider_id, info.kernel_version = node.provider_id, node.kernel_version
    benchmark.status.nodes = sorted([*(benchmark.status.nodes or ()), *infos.values()], key=lambda info: info.name)


def record_image(benchmark: NcclBenchmark, workload: Workload) -> None:
    containers = (
        each for pod in workload.pods if is_launcher(pod) for each in pod["status"].get("containerStatuses", ())
    )
    image = next((each["imageID"] for each in containers if each.get("imageID")), None)
    if image and benchmark.status.resolved:
        benchmark.status.resolved.image_digest = image.rpartition("@")[2]


def conclude(benchmark: NcclBenchmark, result: Result, launch: Launch, now: datetime) -> None:
    status, timings = benchmark.status, benchmark.status.timings
    for name in Result.model_fields:
        setattr(status, name, getattr(result, name))
    drivers = {worker.values.get("node"): worker.values.get("driver") for worker in launch.workers}
    # A worker's pod may be gone before the operator has seen it.
    if unseen := {name for name in drivers if name} - {node.name for node in status.nodes or ()}:
        record_nodes(benchmark, unseen, [])
    for node in status.nodes or ():
        node.driver_version = drivers.get(node.name) or node.driver_version
    started, ended = (_time_of(launch, event, now) for event in ("started", "end"))
    timings.started_at = started or (None if launch.events else timings.started_at)
    timings.finished_at, timings.waiting_since, status.progress = now, None, None
    if timings.started_at:
        timings.start_seconds = max(round(age(benchmark, timings.started_at)), 0)
        timings.run_seconds = max(round(((ended or now) - timings.started_at).total_seconds()), 0)


def _time_of(launch: Launch, event: str, now: datetime) -> datetime | None:
    stamp = launch.events[event].number("at") if event in launch.events else None
    return min(datetime.fromtimestamp(stamp, now.tzinfo), now) if stamp else None
