"""The Nodes, kept up to date by a watch. Only a guard starts it, as it must see a new node's devices at once."""

import asyncio
import logging
from collections.abc import Callable

from ncclbench.api.base import Json
from ncclbench.cluster.kube import NODES, ApiError, Kube
from ncclbench.platforms.nodes import Node

log = logging.getLogger("ncclbench")
_RETRY_SECONDS = 5


class NodeWatch:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._nodes: dict[str, tuple[int, Node]] = {}
        self._is_current = False
        self.wanted = asyncio.Event()
        self.on_change: Callable[[], None] = lambda: None

    def nodes(self) -> list[Node] | None:
        """None while the watch is not running."""
        return [node for _, (_, node) in sorted(self._nodes.items())] if self._is_current else None

    def offer(self, body: Json) -> None:
        """Also from the reply to a write, which the watch would bring a moment later."""
        name, version = body["metadata"]["name"], int(body["metadata"]["resourceVersion"])
        known_version, known = self._nodes.get(name, (0, None))
        if version > known_version and self.wanted.is_set():
            node = Node.of(body)
            self._nodes[name] = version, known if known and known == node else node
            if known != node and self._is_current:
                self.on_change()

    async def run(self) -> None:
        await self.wanted.wait()
        while True:
            try:
                version = await self._list()
                while True:
                    version = await self._follow(version)
            except (ApiError, ValueError) as error:
                log.info("The watch of Nodes starts anew: %s", error)
            self._is_current = False
            await asyncio.sleep(_RETRY_SECONDS)

    async def _list(self) -> str:
        # Taken first, so that no change is missed. Those that the list holds already are passed over.
        version: str = (await self._kube.request("GET", NODES, limit=1))["metadata"]["resourceVersion"]
        self._nodes = {}
        async for body in self._kube.each(NODES):
            self.offer(body)
        self._is_current = True
        self.on_change()
        return version

    async def _follow(self, version: str) -> str:
        async for event in self._kube.watch(NODES, version):
            body = event["object"]
            if event["type"] == "ERROR":
                raise ApiError(body.get("code", 0), body.get("message", ""))
            version = body["metadata"]["resourceVersion"]
            if event["type"] in ("ADDED", "MODIFIED"):
                self.offer(body)
            elif event["type"] == "DELETED" and self._nodes.get(body["metadata"]["name"], (0,))[0] <= int(version):
                self._nodes.pop(body["metadata"]["name"], None)
                self.on_change()
        return version
