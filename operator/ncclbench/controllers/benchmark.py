"""The reconcile of an NcclBenchmark: observe, decide, act, save.

All state is in the cluster, so it may be killed between any two requests.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from ncclbench.api import conditions, status_size
from ncclbench.api.base import Json
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.backends import BACKENDS, of_job, slim_job
from ncclbench.cluster import configmap_store, jobs
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import common, launching, observing, status_store
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import StatusStore
from ncclbench.planning.plan import Plan
from ncclbench.workload import finishing
from ncclbench.workload.job_state import JobState
from ncclbench.workload.observation import Observation
from ncclbench.workload.start_blockers import Obstacle
from ncclbench.workload.state_machine import Action, Decision, decide

# While a benchmark waits for one reason, these only say more about that.
_WORDS = ("message", "findings", "conditions")


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    arrival = runtime.arrivals.pop(key, None)
    try:
        if rest := runtime.postponed.pop(key, None):
            await rest()
            return 0
        store = await status_store.load(runtime, NcclBenchmark, key, known=arrival or runtime.cache.body(key))
        if store:
            return await _Pass(runtime, key, store, store.resource, arrival is not None).run()
    except Exception:
        runtime.cache.forget(key)  # it may be the cause
        raise
    runtime.turns.leave(key)
    runtime.cache.forget(key)
    return None


def _differ_only_in_words(before: Json, status: BenchmarkStatus) -> bool:
    if not status.timings.waiting_since:
        return False
    after = status.dump()
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    return bool(changed) and changed.issubset(_WORDS)


@dataclass
class _Pass:
    runtime: Runtime
    key: Key
    store: StatusStore[NcclBenchmark]
    benchmark: NcclBenchmark
    is_new: bool
    """Whether it was created while we watched and no pass has seen it, so that it cannot have a job."""
    unrecorded_job: Json | None = None
    used_cache: bool = False
    log: bytes = b""

    async def run(self) -> float | None:
        seen = await self._observe(may_use_cache=True)
        decision = self._decide(seen)
        if self.used_cache and decision.action is not Action.WAIT:
            seen = await self._observe(may_use_cache=False)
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
        if seen.just_launched and self.runtime.arrivals:
            # Its pods can start without its status, and those of the others cannot without their jobs.
            self.unrecorded_job = self.unrecorded_job and slim_job(self.unrecorded_job)
            self.runtime.postponed[self.key] = partial(self._record, decision, seen)
            return 0
        return await self._record(decision, seen)

    async def _record(self, decision: Decision, seen: Observation) -> float | None:
        await self._save(seen)
        if seen.just_launched:
            self.runtime.cache.keep_job(self.key, self.unrecorded_job)
        return await self._clean_up(seen) if self.benchmark.status.finished else decision.requeue_after

    async def _observe(self, may_use_cache: bool) -> Observation:
        if self.benchmark.status.finished:
            return Observation(now())
        if self.benchmark.status.is_launched:
            seen = await observing.observe(self.runtime, self.key, self.benchmark, await self._job(may_use_cache))
        elif self.is_new:
            seen = Observation(now())
        else:
            self.unrecorded_job = job = await launching.adopt(self.runtime, self.benchmark)
            seen = Observation(now(), of_job(job).observe(job, []) if job else None)
        return replace(seen, invalid_spec=self.store.invalid_spec, ignored_fields=self.store.ignored_fields)

    async def _job(self, may_use_cache: bool) -> JobState | None:
        cached = await self.runtime.cache.job_state(self.key, self.benchmark) if may_use_cache else None
        self.used_cache = cached is not None
        return cached or await observing.read_job(self.runtime, self.key, self.benchmark)

    def _decide(self, seen: Observation) -> Decision:
        decision = decide(self.benchmark, seen)
        if not decision.is_in_line:
            self.runtime.turns.leave(self.key)
        return decision

    async def _launch(self, seen: Observation) -> Observation:
        outcome = await launching.try_launch(self.runtime, self.benchmark, self.unrecorded_job)
        if isinstance(outcome, Obstacle):
            return replace(seen, launch_failure=outcome)
        self.unrecorded_job = outcome
        return replace(seen, just_launched=True)

    async def _fetch_log(self, seen: Observation, decision: Decision) -> Observation:
        launcher = decision.job.launcher if decision.job else None
        if launcher and launcher.has_log:
            try:
                self.log = await jobs.read_log(self.runtime.kube, self.benchmark.metadata.namespace, launcher.name)
            except ApiError as error:
                return replace(seen, log_failure=str(error))
        return seen

    async def _act(self, decision: Decision, seen: Observation) -> None:
        if decision.action is Action.SUSPEND:
            assert seen.job
            await jobs.suspend(self.runtime.kube, self.benchmark, seen.job, decision.yield_cause, seen.now)
            self.runtime.cache.keep_job(self.key, None)
        elif decision.action is Action.RESUME:
            assert seen.job
            await jobs.resume(self.runtime.kube, self.benchmark, seen.job, await self._plan_now())
            self.runtime.cache.keep_job(self.key, None)
        elif decision.action is Action.FINISH:
            log = finishing.whole_log(self.log, decision)
            await asyncio.to_thread(
                finishing.finish, self.benchmark, log, decision.ending, self.runtime.settings, now()
            )
            await self._store(log)

    async def _plan_now(self) -> Plan | None:
        """The zone or rack that had room at the launch may not be the one that has it now."""
        assert self.benchmark.status.resolved
        with suppress(PlanError):
            return await self.runtime.inventory.plan(
                self.benchmark.status.resolved.spec, uid=self.benchmark.metadata.uid
            )
        return None

    async def _store(self, log: bytes) -> None:
        benchmark = self.benchmark
        status = self.benchmark.status
        with common.noting_a_refusal(status):
            if log:
                status.log_ref = await configmap_store.save(self.runtime.kube, benchmark, "log", log)
            await common.save_details(self.runtime, benchmark)

    async def _save(self, seen: Observation) -> None:
        benchmark = self.benchmark
        status = self.benchmark.status
        before = self.store.saved
        if _differ_only_in_words(before, status) and not self.runtime.may_reword():
            return
        await self.store.save(conditions.of_result(status), status_size.fitted)
        has_changed = (before.get("phase"), before.get("reason")) != (status.phase, status.reason)
        if seen.just_launched and (resolved := status.resolved):
            message = f"Created {BACKENDS[resolved.backend].kind} {resolved.job_name}. {resolved.why}"
            await self.runtime.announce(benchmark, Code.Created, message)
        elif has_changed and status.reason != Code.Starting:
            warning = status.phase in ("Failed", "Error") or status.timings.waiting_since is not None
            await self.runtime.announce(benchmark, status.reason or "", status.message or "", warning=warning)

    async def _clean_up(self, seen: Observation) -> float | None:
        benchmark = self.benchmark
        await jobs.delete(self.runtime.kube, benchmark, seen.job.uid if seen.job else None)
        keep = benchmark.spec.ttl_seconds_after_finished
        finished = benchmark.status.timings.finished_at
        return await common.expire(self.runtime, benchmark, keep, finished)
