"""The reconcile of an NcclBenchmark: observe, decide, act, save.

All state is in the cluster, so it may be killed between any two requests.
"""

import asyncio
from dataclasses import dataclass, replace

from ncclbench.api import conditions, status_size
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.backends import BACKENDS, of_job
from ncclbench.cluster import configmap_store, jobs
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import common, launching, observing, status_store
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import StatusStore
from ncclbench.workload import finishing
from ncclbench.workload.state_machine import Action, Decision, Observation, decide

_BURST_PAUSE_SECONDS = 0.2


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    if (body := runtime.arrivals.pop(key, None)) and runtime.arrivals and not runtime.settings.network_policy:
        await launching.create_job_early(runtime, body)
        return _BURST_PAUSE_SECONDS
    store = await status_store.load(runtime, NcclBenchmark, key)
    if not store:
        runtime.turns.leave(key)
        return None
    return store.requeue_after(await _Pass(runtime, key, store, store.resource).run())


@dataclass
class _Pass:
    runtime: Runtime
    key: Key
    store: StatusStore[NcclBenchmark]
    benchmark: NcclBenchmark
    unrecorded_job: Json | None = None
    log: bytes = b""

    async def run(self) -> float | None:
        seen = await self._observe()
        decision = self._decide(seen)
        # A launch and a fetch of the log can fail, so what came of them is decided on again.
        if decision.action is Action.LAUNCH:
            seen = await self._launch(seen)
            decision = self._decide(seen)
        if decision.action is Action.FINISH:
            seen = await self._fetch_log(seen, decision)
            decision = self._decide(seen)
        self.benchmark.status = decision.status
        await self._act(decision, seen)
        await self._save(seen)
        return await self._clean_up() if self.benchmark.status.finished else decision.requeue_after

    async def _observe(self) -> Observation:
        if self.benchmark.status.finished:
            return Observation(now())
        if self.benchmark.status.is_launched:
            seen = await observing.observe(self.runtime, self.key, self.benchmark)
        else:
            self.unrecorded_job = job = await launching.adopt(self.runtime, self.benchmark)
            seen = Observation(now(), of_job(job).observe(job, []) if job else None)
        return replace(seen, invalid_spec=self.store.invalid_spec, ignored_fields=self.store.ignored_fields)

    def _decide(self, seen: Observation) -> Decision:
        decision = decide(self.benchmark, seen)
        if not decision.is_in_line:
            self.runtime.turns.leave(self.key)
        return decision

    async def _launch(self, seen: Observation) -> Observation:
        failure = await launching.try_launch(self.runtime, self.benchmark, self.unrecorded_job)
        return replace(seen, just_launched=failure is None, launch_failure=failure)

    async def _fetch_log(self, seen: Observation, decision: Decision) -> Observation:
        launcher = decision.job.launcher if decision.job else None
        if launcher and launcher.has_log:
            try:
                self.log = await jobs.read_log(self.runtime.kube, self.benchmark.metadata.namespace, launcher.name)
            except ApiError as error:
                return replace(seen, log_failure=str(error))
        return seen

    async def _act(self, decision: Decision, seen: Observation) -> None:
        if decision.action in (Action.SUSPEND, Action.RESUME):
            assert seen.job
            await jobs.set_yielded(self.runtime.kube, self.benchmark, seen.job, decision.action is Action.SUSPEND)
        elif decision.action is Action.FINISH:
            log = finishing.whole_log(self.log, decision)
            await asyncio.to_thread(
                finishing.finish, self.benchmark, log, decision.ending, self.runtime.settings, now()
            )
            await self._store(log)

    async def _store(self, log: bytes) -> None:
        benchmark, status = self.benchmark, self.benchmark.status
        try:
            if log:
                status.log_ref = await configmap_store.save(self.runtime.kube, benchmark, "log", log)
            await common.save_details(self.runtime, benchmark)
        except ApiError as error:
            if not error.is_refusal:
                raise
            status.findings = [*(status.findings or ()), common.not_saved(str(error)).finding]

    async def _save(self, seen: Observation) -> None:
        benchmark, status, before = self.benchmark, self.benchmark.status, self.store.saved
        await self.store.save(conditions.of_result(status), status_size.fitted)
        has_changed = (before.get("phase"), before.get("reason")) != (status.phase, status.reason)
        if seen.just_launched and (resolved := status.resolved):
            message = f"Created {BACKENDS[resolved.backend].kind} {resolved.job_name}. {resolved.why}"
            await self.runtime.announce(benchmark, Code.Created, message)
        elif has_changed and status.reason != Code.Starting:
            warning = status.phase in ("Failed", "Error") or status.timings.waiting_since is not None
            await self.runtime.announce(benchmark, status.reason or "", status.message or "", warning=warning)

    async def _clean_up(self) -> float | None:
        benchmark = self.benchmark
        await jobs.delete(self.runtime.kube, benchmark)
        keep, finished = benchmark.spec.ttl_seconds_after_finished, benchmark.status.timings.finished_at
        return await common.expire(self.runtime, benchmark, keep, finished)
