"""The reconcile of an NcclBenchmark.

All state is in the cluster, so it may be killed between any two requests.
"""

from dataclasses import dataclass

from ncclbench.api import conditions, status_size
from ncclbench.api.base import Json
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.result import is_finished
from ncclbench.backends import BACKENDS
from ncclbench.cluster import configmap_store
from ncclbench.controllers import common, keeping, status_store
from ncclbench.controllers.benchmark_pass import Pass
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime
from ncclbench.controllers.status_store import StatusStore
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.workload.observation import Observation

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
            return await Pass(runtime, key, _InTheCluster(runtime, store), store.resource, arrival is not None).run()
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
class _InTheCluster:
    runtime: Runtime
    store: StatusStore[NcclBenchmark]

    @property
    def invalid_spec(self) -> OutcomeFinding | None:
        return self.store.invalid_spec

    @property
    def ignored_fields(self) -> OutcomeFinding | None:
        return self.store.ignored_fields

    async def keep_log(self, log: bytes) -> None:
        benchmark = self.store.resource
        status = benchmark.status
        with common.noting_a_refusal(status):
            if log:
                status.log_ref = await configmap_store.save(self.runtime.kube, benchmark, "log", log)
            await common.save_details(self.runtime, benchmark)

    async def save(self, seen: Observation) -> None:
        benchmark = self.store.resource
        status = benchmark.status
        before = self.store.saved
        if _differ_only_in_words(before, status) and not self.runtime.may_reword():
            return
        if status.finished and not is_finished(before.get("phase")):
            with common.noting_a_refusal(status):
                await keeping.archive(self.runtime, benchmark)
        await self.store.save(conditions.of_result(status), status_size.fitted)
        has_changed = (before.get("phase"), before.get("reason")) != (status.phase, status.reason)
        if seen.just_launched and (resolved := status.resolved):
            message = f"Created {BACKENDS[resolved.backend].kind} {resolved.job_name}. {resolved.why}"
            await self.runtime.announce(benchmark, Code.Created, message)
        elif has_changed and status.reason != Code.Starting:
            warning = status.phase in ("Failed", "Error") or status.timings.waiting_since is not None
            await self.runtime.announce(benchmark, status.reason or "", status.message or "", warning=warning)

    async def expire(self) -> float | None:
        benchmark = self.store.resource
        keep = benchmark.spec.ttl_seconds_after_finished
        finished = benchmark.status.timings.finished_at
        return await common.expire(self.runtime, benchmark, keep, finished)
