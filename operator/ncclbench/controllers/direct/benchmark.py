"""Takes a benchmark that exists only in this process to its end."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from uuid import uuid4

from ncclbench.api import conditions, masking
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers.benchmark_pass import Pass
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.workload.observation import Observation

SaveLog = Callable[[str, bytes, Iterable[str]], None]
POLL_SECONDS = 0.5
_OUTAGE_SECONDS = 120


def admit(resource: NcclBenchmark | NcclScan, namespace: str) -> None:
    """Gives a resource what the API server would."""
    resource.metadata.namespace = namespace
    resource.metadata.uid = str(uuid4())
    resource.metadata.resource_version = None
    resource.metadata.creation_timestamp = now()


def update_conditions(resource: NcclBenchmark | NcclScan) -> None:
    status = resource.status
    status.conditions = conditions.updated(status.conditions, conditions.of_result(status), None, now())


class Patience:
    """Lets requests fail for a while, as a connection may come back."""

    def __init__(self) -> None:
        self._answered_at = time.monotonic()

    async def attempt(self, step: Callable[[], Awaitable[object]]) -> bool:
        """Says whether the step went through."""
        try:
            await step()
        except ApiError as error:
            if error.is_refusal or time.monotonic() - self._answered_at > _OUTAGE_SECONDS:
                raise InputError(f"{error}; its pods end by themselves, at the timeout at the latest") from error
            return False
        self._answered_at = time.monotonic()
        return True


@dataclass
class _InMemory:
    benchmark: NcclBenchmark
    save_log: SaveLog
    invalid_spec: OutcomeFinding | None = None
    ignored_fields: OutcomeFinding | None = None

    async def keep_log(self, log: bytes) -> None:
        if log:
            self.save_log(self.benchmark.metadata.name, log, masking.known_in(self.benchmark.spec.dump()))

    async def save(self, seen: Observation) -> None:
        update_conditions(self.benchmark)

    async def expire(self) -> None:
        return None


async def follow(
    runtime: Runtime, benchmark: NcclBenchmark, save_log: SaveLog, pause: Callable[[], Awaitable[None]]
) -> None:
    """Returns once it has its outcome and its job is deleted."""
    key = Key(benchmark.kind, str(benchmark.metadata.namespace), benchmark.metadata.name)
    keeper = _InMemory(benchmark, save_log)
    patience = Patience()
    is_new = True
    while True:
        went_through = await patience.attempt(Pass(runtime, key, keeper, benchmark, is_new).run)
        if went_through and benchmark.status.finished:
            runtime.turns.leave(key)
            return
        is_new = False
        await (pause() if went_through else asyncio.sleep(POLL_SECONDS))
