"""The reconcile of an NcclBenchmark. All state is in the cluster, so it may be killed between any two requests."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field, replace

from ncclbench.api import conditions
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError, PlanError
from ncclbench.controllers import jobs, launching, reconciling, stored
from ncclbench.controllers.kube import ApiError
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.logs import reader
from ncclbench.render import runs
from ncclbench.verdict import context, endings, fitting, lifecycle, obstacles, progress
from ncclbench.verdict.judge import judge_benchmark
from ncclbench.verdict.notes import Note, note
from ncclbench.verdict.obstacles import Obstacle
from ncclbench.verdict.progress import Workload

# Before this, missing pods and Events only mean that other controllers have not had their turn.
_SETTLE_SECONDS = 2
_TURN_SECONDS = 2
_BURST_PAUSE_SECONDS = 0.2
_PROGRESS_SECONDS, _PROGRESS_LINES = 3, 1000
_CANCELLED = note("Error", "Cancelled", "The run was cancelled through spec.cancel")
_JOB_DELETED = note("Error", "JobDeleted", "The job was deleted before it finished", endings.RUN_AGAIN)


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    if (body := runtime.arrivals.pop(key, None)) and runtime.arrivals and not runtime.settings.network_policy:
        await launching.head_start(runtime, body)
        return _BURST_PAUSE_SECONDS
    benchmark, invalid = await reconciling.load(runtime, NcclBenchmark, key, {})
    one_pass = _Pass(runtime, key, benchmark, benchmark.status.dump()) if benchmark else None
    pause = await one_pass.run(invalid) if one_pass else None
    if not (one_pass and one_pass.is_in_line):
        runtime.turns.leave(key)
    return pause


@dataclass
class _Pass:
    runtime: Runtime
    key: Key
    benchmark: NcclBenchmark
    saved: Json
    """The status as the cluster has it."""
    workload: Workload | None = field(default=None, init=False)
    is_in_line: bool = field(default=False, init=False)

    async def run(self, invalid: Note | None) -> float | None:
        status, pause = self.benchmark.status, None
        if status.finished:
            pass
        elif invalid:
            await self._finish(invalid)
        elif status.resolved and status.resolved.job_uid:
            pause = await self._follow()
        else:
            await self._launch()
        await self._save()
        if self.benchmark.status.finished:
            return await self._clear_away()
        return pause or lifecycle.next_look(self.benchmark, now())

    async def _launch(self) -> None:
        benchmark, status = self.benchmark, self.benchmark.status
        lifecycle.meet(benchmark, now())
        job = await launching.adopt(self.runtime, benchmark)
        if benchmark.spec.cancel:
            await self._finish(_CANCELLED)
            return
        try:
            kind = await launching.launch(self.runtime, benchmark, job)
        except PlanError as error:
            found = note("Error", error.reason, str(error), nodes=error.nodes)
            await self._endure(Obstacle(found, None if error.may_clear else 0))
        except ApiError as error:
            if not (error.is_refusal or error.status == 404):
                raise
            obstacle = obstacles.refusal(str(error))
            # A job whose pods cannot start without what was refused still holds its GPUs.
            holds_gpus = await jobs.find(self.runtime.kube, benchmark)
            await self._endure(replace(obstacle, patience=0) if holds_gpus else obstacle)
        else:
            lifecycle.show(benchmark, "Pending", "Starting", "Waiting for the pods to start.")
            await self._save(announce=False)
            assert status.resolved
            await self.runtime.announce(
                benchmark, "Created", f"Created {kind} {status.resolved.job_name}. {status.resolved.why}"
            )

    async def _follow(self) -> float | None:
        benchmark = self.benchmark
        workload = await jobs.observe(self.runtime.kube, benchmark)
        if not workload:
            await self._finish(_CANCELLED if benchmark.spec.cancel else _JOB_DELETED)
            return None
        if workload.has_yielded and not benchmark.spec.cancel:
            return await self._await_turn(workload)
        lifecycle.follow_queue(benchmark, workload, now())
        self.workload = workload = workload.since(benchmark.status.timings.admitted_at)
        if not workload.suspended:
            if names := lifecycle.new_nodes(benchmark, workload):
                lifecycle.record_nodes(benchmark, names, await self.runtime.inventory.nodes())
            lifecycle.record_image(benchmark, workload)
        interruption = None if workload.suspended else progress.interruption(workload)
        if benchmark.spec.cancel:
            await self._finish(_CANCELLED)
        elif workload.suspended:
            pass
        elif interruption or progress.has_ended(workload.launcher):
            await self._finish(interruption or await self._why_it_never_started(workload))
        elif not benchmark.status.timings.started_at:
            return await self._await_start(workload)
        elif lifecycle.seconds_left(benchmark, now()) <= 0:
            await self._finish(endings.TIMEOUT)
        elif self._has_several_runs and workload.launcher:
            await self._read_progress(workload.launcher)
            return _PROGRESS_SECONDS
        return None

    async def _must_wait(self) -> bool:
        self.is_in_line = True
        return self.runtime.turns.must_wait(self.key, self.benchmark, await self.runtime.inventory.nodes())

    async def _await_turn(self, workload: Workload) -> float:
        self.benchmark.status.nodes = None
        # Its old pods must be gone, or they would be taken for deleted workers. Until then it holds up no other.
        if workload.pods or await self._must_wait():
            await self._endure(Obstacle(obstacles.WAITING_FOR_TURN))
        else:
            await jobs.set_yielded(self.runtime.kube, self.benchmark, workload, False)
        self.is_in_line &= not self.benchmark.status.finished
        return _TURN_SECONDS

    async def _why_it_never_started(self, workload: Workload) -> Note | None:
        """The launcher gave up on a worker, and knows only that it did not answer."""
        assert self.benchmark.status.resolved
        if workload.unscheduled and not self.benchmark.status.timings.started_at:
            nodes, spec = await self.runtime.inventory.nodes(), self.benchmark.status.resolved.spec
            return obstacles.unschedulable(workload.unscheduled.get("message", ""), spec, nodes)
        return lifecycle.last_obstacle(self.benchmark)

    @property
    def _has_several_runs(self) -> bool:
        return bool(self.benchmark.spec.sweep or self.benchmark.spec.collectives[1:])

    async def _read_progress(self, launcher: Json) -> None:
        assert self.benchmark.status.resolved
        spec = self.benchmark.status.resolved.spec
        known = context.of_benchmark(self.benchmark, self.runtime.settings.catalogue, None)
        with suppress(ApiError):  # only the final read must succeed
            tail = await jobs.log_of(self.runtime.kube, launcher, tailLines=_PROGRESS_LINES)
            planned = runs.planned(spec, runs.skipped(spec, known.platform, known.machine))
            lifecycle.record_progress(self.benchmark, tail, planned)

    async def _await_start(self, workload: Workload) -> float | None:
        benchmark, kube = self.benchmark, self.runtime.kube
        assert benchmark.status.resolved
        spec, settled = benchmark.status.resolved.spec, lifecycle.age(benchmark, now()) >= _SETTLE_SECONDS
        all_running = workload.all_running(benchmark.spec.node_count)
        if all_running and await self._ranks_started(workload):
            benchmark.status.timings.started_at = now()
            lifecycle.show(benchmark, "Running", "Running", f"The ranks are running on {spec.nodes} nodes.")
            return 1 if self._has_several_runs else None
        events = await jobs.warnings(kube, workload) if settled and not all_running else []
        nodes = await self.runtime.inventory.nodes() if workload.unscheduled else []
        if obstacle := obstacles.obstacle(workload, events, spec, nodes, settled):
            await self._endure(obstacle)
            contends = (
                obstacle.note.code == "NotEnoughGpus" and workload.is_half_placed and not benchmark.status.finished
            )
            if contends and await self._must_wait() and settled:
                await jobs.set_yielded(kube, benchmark, workload, True)
            if contends:
                return _TURN_SECONDS
        elif lifecycle.seconds_left(benchmark, now()) <= 0:
            await self._finish(obstacles.SLOW_START)
        else:
            lifecycle.show(benchmark, "Pending", "Starting", "Waiting for the pods to start.")
        return 1 if all_running and lifecycle.age(benchmark, now()) < 60 else None

    async def _ranks_started(self, workload: Workload) -> bool:
        assert workload.launcher
        try:
            tail = await jobs.log_of(self.runtime.kube, workload.launcher, tailLines=1)
        except ApiError:
            return True  # the launcher keeps startTimeout itself
        return bool(tail) and not tail.startswith((b"#ncclbench begin", b"#ncclbench waiting"))

    async def _endure(self, obstacle: Obstacle) -> None:
        if not lifecycle.endure(self.benchmark, obstacle, now()):
            await self._finish(obstacle.note)

    async def _finish(self, interruption: Note | None) -> None:
        benchmark, kube, workload = self.benchmark, self.runtime.kube, self.workload
        log = b""
        if workload and workload.launcher and progress.has_log(workload.launcher):
            try:
                log = await jobs.log_of(kube, workload.launcher)
            except ApiError as error:
                obstacle = obstacles.unreadable_log(str(error), holds_gpus=bool(interruption))
                if lifecycle.endure(benchmark, obstacle, now()):
                    return
                interruption = interruption or obstacle.note
        if workload and interruption and interruption.code == "WorkerFailed":
            log += b"\n" + progress.last_words(workload).encode()

        def decide() -> None:
            try:
                reading, ending = reader.read_bytes(log), interruption
            except InputError as error:
                reading, ending = reader.read_bytes(b""), note("Error", "LogUnreadable", str(error).capitalize())
            result = judge_benchmark(reading, benchmark, self.runtime.settings, ending)
            lifecycle.conclude(benchmark, result, reading.launch, now())

        await asyncio.to_thread(decide)
        await self._store(log)

    async def _store(self, log: bytes) -> None:
        benchmark, kube, status = self.benchmark, self.runtime.kube, self.benchmark.status
        try:
            if log:
                status.log_ref = await stored.save(kube, benchmark, "log", log)
            if fitting.size_of(status) > fitting.MAX_STATUS_BYTES:
                status.details_ref = await stored.save(kube, benchmark, "details", json.dumps(status.dump()).encode())
        except ApiError as error:
            if not error.is_refusal:
                raise
            status.findings = [*(status.findings or ()), obstacles.not_saved(str(error)).finding]

    async def _save(self, announce: bool = True) -> None:
        benchmark, status, before = self.benchmark, self.benchmark.status, self.saved
        claims = conditions.of_result(status)
        self.saved = await reconciling.save(self.runtime, benchmark, status, before, claims, fitting.fitted)
        changed = (before.get("phase"), before.get("reason")) != (status.phase, status.reason)
        if announce and changed and status.reason != "Starting":
            warning = status.phase in ("Failed", "Error") or bool(status.timings.waiting_since)
            await self.runtime.announce(benchmark, status.reason or "", status.message or "", warning=warning)

    async def _clear_away(self) -> float | None:
        benchmark = self.benchmark
        await jobs.delete(self.runtime.kube, benchmark)
        keep, finished = benchmark.spec.ttl_seconds_after_finished, benchmark.status.timings.finished_at
        return await reconciling.expire(self.runtime, benchmark, keep, finished)
