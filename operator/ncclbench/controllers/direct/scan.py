"""The executor of `scan --direct`: each test is a benchmark that this process follows."""

import asyncio
from collections.abc import Awaitable, Callable

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import PlanError
from ncclbench.api.resource import ObjectMeta, Owner
from ncclbench.api.scan import NcclScan
from ncclbench.controllers.direct import benchmark as direct
from ncclbench.controllers.direct.benchmark import SaveLog
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.scan import loop
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Decision, Observation, Start

# With no watch, each running test is polled. Together they make about twice this many requests a second.
_LOOKS_A_SECOND = 20


class DirectScan:
    def __init__(self, runtime: Runtime, scan: NcclScan, save_log: SaveLog) -> None:
        self._runtime = runtime
        self._scan = scan
        self._save_log = save_log
        self._ledger: Ledger | None = None
        self._tests: dict[str, NcclBenchmark] = {}
        self._running: dict[str, asyncio.Task[None]] = {}
        self._ended: dict[str, PairResult] = {}

    async def follow(self, pause: Callable[[], Awaitable[None]]) -> None:
        patience = direct.Patience()
        try:
            while not self._scan.status.finished:
                await patience.attempt(lambda: loop.step(self._scan, self._ledger, self, self._runtime.settings))
                await pause()
        finally:
            await self.delete(list(self._running))
        self._scan.status.kept = None
        direct.update_conditions(self._scan)

    async def observe(self, ledger: Ledger | None, complete: bool = False) -> Observation:
        for name in [name for name, task in self._running.items() if task.done()]:
            self._running.pop(name).result()
            self._ended[name] = _result(self._tests.pop(name))
        running = {name: _so_far(self._tests[name]) for name in self._running}
        inventory = self._runtime.inventory
        return Observation(
            now=now(),
            nodes={node.name: node for node in await inventory.nodes()},
            results=self._ended | running,
            busy=await inventory.busy(self._scan.metadata.uid),
            holders={} if ledger else await inventory.holders(),
            holds_workers=True,
        )

    async def start(self, tests: list[Start]) -> dict[str, PlanError]:
        not_started = {}
        for test in tests:
            try:
                spec = test.benchmark_in_a_cluster(self._scan, self._runtime.settings)
            except PlanError as error:  # the nodes have changed since the scan began
                not_started[test.name] = error
                continue
            owner = Owner(kind=self._scan.kind, uid=str(self._scan.metadata.uid))
            own = NcclBenchmark(metadata=ObjectMeta(name=test.name, owner_references=[owner]), spec=spec)
            direct.admit(own, str(self._scan.metadata.namespace))
            self._tests[test.name] = own
            self._running[test.name] = asyncio.create_task(
                direct.follow(self._runtime, own, self._save_log, self._pause)
            )
        return not_started

    async def _pause(self) -> None:
        await asyncio.sleep(max(direct.POLL_SECONDS, len(self._running) / _LOOKS_A_SECOND))

    async def save(self, decision: Decision) -> None:
        self._ledger = decision.ledger

    async def delete(self, names: list[str]) -> None:
        running = [name for name in names if name in self._running]
        for name in running:
            self._tests.pop(name).spec.cancel = True
        await asyncio.gather(*(self._running.pop(name) for name in running), return_exceptions=True)
        for name in names:
            self._ended.pop(name, None)


def _result(test: NcclBenchmark) -> PairResult:
    assert test.spec.placement
    return PairResult.of(test.status, test.spec.placement.node_names or [])


def _so_far(test: NcclBenchmark) -> PairResult:
    """Its outcome counts only once its job is deleted, so that the next test finds the nodes free."""
    result = _result(test)
    return PairResult(result.nodes, "Running") if result.finished else result
