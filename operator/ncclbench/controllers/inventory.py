"""The cluster's nodes, listed when needed. A watch would carry every heartbeat of thousands of them."""

import asyncio
import time
from collections.abc import AsyncIterator

from ncclbench.api.base import Json
from ncclbench.controllers.kube import ApiError, Kube
from ncclbench.platforms.nodes import Node

# A listing is kept this many times as long as it took, which bounds our share of the API server's time.
_KEEP_FACTOR = 20


def running_pods(kube: Kube) -> AsyncIterator[Json]:
    return kube.each("/api/v1/pods", fieldSelector="spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed")


class Inventory:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._nodes: list[Node] = []
        self._fresh_until = 0.0
        self._lock = asyncio.Lock()

    async def nodes(self) -> list[Node]:
        """Empty where we may not list them."""
        async with self._lock:
            if (start := time.monotonic()) >= self._fresh_until:
                try:
                    self._nodes = [Node.of(body) async for body in self._kube.each("/api/v1/nodes")]
                except ApiError as error:
                    if error.status != 403:
                        raise
                self._fresh_until = start + min((time.monotonic() - start) * _KEEP_FACTOR, 60)
        return self._nodes
