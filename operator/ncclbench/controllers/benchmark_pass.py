"""One pass over a benchmark: observe, decide, act, save."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import PlanError
from ncclbench.backends import of_job, slim_job
from ncclbench.cluster import jobs
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import launching, observing
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.planning.plan import Plan
from ncclbench.workload import finishing
from ncclbench.workload.job_state import JobState
from ncclbench.workload.observation import Observation
from ncclbench.workload.start_blockers import Obstacle
from ncclbench.workload.state_machine import Action, Decision, decide


class Keeper(Protocol):
    """Holds a benchmark's status and log: in the cluster for the operator, and in memory and a folder for --direct."""

    @property
    def invalid_spec(self) -> OutcomeFinding | None: ...

    @property
    def ignored_fields(self) -> OutcomeFinding | None: ...

    async def keep_log(self, log: bytes) -> None: ...

    async def save(self, seen: Observation) -> None: ...

    async def expire(self) -> float | None:
        """Deletes a finished benchmark whose time is up, or returns the seconds that it has left."""


@dataclass
class Pass:
    runtime: Runtime
    key: Key
    keeper: Keeper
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
        await self.keeper.save(seen)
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
        return replace(seen, invalid_spec=self.keeper.invalid_spec, ignored_fields=self.keeper.ignored_fields)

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
            await self.keeper.keep_log(log)

    async def _plan_now(self) -> Plan | None:
        """The zone or rack that had room at the launch may not be the one that has it now."""
        assert self.benchmark.status.resolved
        with suppress(PlanError):
            return await self.runtime.inventory.plan(
                self.benchmark.status.resolved.spec, uid=self.benchmark.metadata.uid
            )
        return None

    async def _clean_up(self, seen: Observation) -> float | None:
        await jobs.delete(self.runtime.kube, self.benchmark, seen.job.uid if seen.job else None)
        return await self.keeper.expire()
