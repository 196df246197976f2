"""The Nodes as the operator's watch has seen them. Only a guard asks for that watch, to see a new node at once."""

import asyncio
from collections.abc import Callable

from ncclbench.api.base import Json
from ncclbench.platforms.nodes import Node

# A late reply comes within seconds, so only the latest deletions need be remembered.
_DELETIONS_KEPT = 10_000


class NodeCache:
    def __init__(self) -> None:
        self._nodes: dict[str, Node] = {}
        self._versions: dict[str, int] = {}
        self._deleted: dict[str | None, None] = {}
        """The UIDs of Nodes that are gone, oldest first."""
        self.is_current = False
        self.wanted = asyncio.Event()
        self.on_change: Callable[[], None] = lambda: None

    def nodes(self) -> list[Node] | None:
        """Returns them by name, or None while the watch is not running."""
        return [self._nodes[name] for name in sorted(self._nodes)] if self.is_current else None

    def uids(self) -> dict[str, str | None]:
        return {name: node.uid for name, node in self._nodes.items()}

    def is_news(self, metadata: Json) -> bool:
        is_newer = int(metadata["resourceVersion"]) > self._versions.get(metadata["name"], 0)
        return is_newer and metadata["uid"] not in self._deleted

    def offer(self, body: Json) -> None:
        """Takes a Node from the watch, or from the reply to a write, which the watch would bring a moment later."""
        if not (self.wanted.is_set() and self.is_news(body["metadata"])):
            return
        node = Node.of(body)
        self._versions[node.name] = int(body["metadata"]["resourceVersion"])
        if self._nodes.get(node.name) != node:
            self._nodes[node.name] = node
            self.on_change()

    def forget(self, name: str, uid: str | None) -> None:
        """Drops a deleted Node. No late reply can bring it back."""
        self._deleted[uid] = None
        if len(self._deleted) > _DELETIONS_KEPT:
            del self._deleted[next(iter(self._deleted))]
        if name in self._nodes and self._nodes[name].uid == uid:
            del self._nodes[name]
            del self._versions[name]
            self.on_change()
