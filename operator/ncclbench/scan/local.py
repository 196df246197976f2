"""The executor that runs a scan's tests in this process, on a fixed list of nodes."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime

from ncclbench.api.errors import PlanError
from ncclbench.api.scan import NcclScan
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import loop
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Decision, Observation, Start


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


class LocalExecutor:
    """`measure` runs one test to its end. It is called in `threads` if there are any, and else at once."""

    def __init__(
        self,
        nodes: Iterable[Node],
        measure: Callable[[Start], PairResult],
        threads: ThreadPoolExecutor | None = None,
        clock: Callable[[], datetime] = _now,
    ) -> None:
        self.nodes = {node.name: node for node in nodes}
        self.ledger: Ledger | None = None
        self._measure = measure
        self._clock = clock
        self._threads = threads
        self._results: dict[str, PairResult] = {}
        self._running: dict[str, Future[PairResult]] = {}

    def run(self, scan: NcclScan, settings: Settings) -> None:
        """Takes the scan to its end, and leaves the outcome in its status."""
        # In a thread, since the caller's may have an event loop already, as in a notebook.
        with ThreadPoolExecutor(1) as thread:
            try:
                thread.submit(asyncio.run, self._run(scan, settings)).result()
            except KeyboardInterrupt:
                scan.spec = scan.spec.model_copy(update={"cancel": True})
                raise

    async def _run(self, scan: NcclScan, settings: Settings) -> None:
        scan.metadata.creation_timestamp = self._clock()
        while not scan.status.finished:
            decision = await loop.step(scan, self.ledger, self, settings)
            if self._running and decision.requeue_after:
                futures.wait(self._running.values(), min(decision.requeue_after, 1), futures.FIRST_COMPLETED)

    async def observe(self, ledger: Ledger | None, complete: bool = False) -> Observation:
        for name in [name for name, test in self._running.items() if test.done()]:
            self._results[name] = self._running.pop(name).result()
        return Observation(self._clock(), self.nodes, self._results, shows_progress=False)

    async def start(self, tests: list[Start]) -> dict[str, PlanError]:
        for test in tests:
            if self._threads:
                self._results[test.name] = PairResult([node.name for node in test.nodes], "Running")
                self._running[test.name] = self._threads.submit(self._measure, test)
            else:
                self._results[test.name] = self._measure(test)
        return {}

    async def save(self, decision: Decision) -> None:
        self.ledger = decision.ledger

    async def delete(self, names: list[str]) -> None:
        for name in names:
            del self._results[name]
            if name in self._running:
                self._running.pop(name).cancel()
