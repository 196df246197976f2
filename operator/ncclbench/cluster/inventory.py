"""The cluster's nodes and who holds them, listed when needed. A watch would carry every change of thousands."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Generic, TypeVar

from ncclbench.api.base import Json
from ncclbench.api.names import ROLE_LABEL, SCAN_LABEL
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.cluster.kube import ApiError, Kube, pods_path
from ncclbench.platforms.nodes import Node, holds_gpus
from ncclbench.platforms.settings import Settings
from ncclbench.render.plan import Plan, make_plan

T = TypeVar("T")
# A listing is kept this many times as long as it took, which bounds our share of the API server's time.
_KEEP_FACTOR = 20


def running_pods(kube: Kube, namespace: str | None = None) -> AsyncIterator[Json]:
    on_nodes = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
    return kube.each(pods_path(namespace), fieldSelector=on_nodes)


class _Listing(Generic[T]):
    """Empty where we may not list."""

    def __init__(self, read: Callable[[], Awaitable[list[T]]]) -> None:
        self._read = read
        self._items: list[T] = []
        self._fresh_until = 0.0
        self._lock = asyncio.Lock()

    async def __call__(self, fresh: bool = False) -> list[T]:
        async with self._lock:
            if (start := time.monotonic()) >= self._fresh_until or fresh:
                try:
                    self._items = await self._read()
                except ApiError as error:
                    if error.status != 403:
                        raise
                self._fresh_until = start + min((time.monotonic() - start) * _KEEP_FACTOR, 60)
        return self._items


class Inventory:
    def __init__(self, kube: Kube, settings: Settings) -> None:
        self._kube, self._settings = kube, settings
        self._last_plan: tuple[BenchmarkSpec, list[Node], Plan] | None = None
        self.nodes, self._holders = _Listing(self._read_nodes), _Listing(self._read_holders)

    async def plan(self, spec: BenchmarkSpec) -> Plan:
        """The benchmarks of a burst are mostly alike, so the last plan is kept."""
        nodes, last = await self.nodes(), self._last_plan
        if not (last and last[1] is nodes and last[0] == spec):
            last = self._last_plan = spec, nodes, make_plan(spec, nodes, self._settings)
        return last[2]

    async def busy(self, scan_uid: str | None) -> set[str]:
        """The nodes that a pod holds, other than this scan's own."""
        return {node for node, scan in await self._holders() if scan != scan_uid}

    async def held_by_scans(self) -> set[str]:
        return {node for node, scan in await self._holders() if scan}

    async def _read_nodes(self) -> list[Node]:
        return [Node.of(body) async for body in self._kube.each("/api/v1/nodes")]

    async def _read_holders(self) -> list[tuple[str, str | None]]:
        return [
            (pod["spec"]["nodeName"], labels.get(SCAN_LABEL))
            for namespace in self._settings.namespaces
            async for pod in running_pods(self._kube, namespace)
            if (labels := pod["metadata"].get("labels", {})).get(ROLE_LABEL) == "worker" or holds_gpus(pod)
        ]
