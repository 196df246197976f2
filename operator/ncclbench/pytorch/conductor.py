"""Runs one test on several nodes, and collects what all of their ranks print."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from ncclbench.pytorch.channel import Channel, Message, decoded

# After one node has failed, the others have this long to print their own errors.
_LAST_WORDS_SECONDS = 2
# A node that has been told to stop and does not say that it has is lost.
_STOPPING_SECONDS = 10
_LOST = 255
TIMED_OUT = 124
_BY_A_SIGNAL = 128
_MOST_WAITING_LINES = 10_000


@dataclass(frozen=True)
class Forker:
    """How a node starts the process that imports PyTorch. It keeps that process for as long as this stays the same."""

    command: list[str]
    env: dict[str, str]


@dataclass(frozen=True)
class Test:
    arguments: list[str]
    changes: dict[str, str]
    """Variables that are set after PyTorch's import. An empty value unsets one."""
    ranks_per_node: int
    forker: Forker | None = None
    """None where each node has its own."""


@dataclass
class Outcome:
    status: int = 0
    lost: list[str] = field(default_factory=list)
    """The nodes that went away, or stopped answering."""


def run(test: Test, nodes: dict[str, Channel], say: Callable[[bytes], None], seconds: float | None = None) -> Outcome:
    """Returns once every node has ended its ranks. With `seconds`, it ends them after so long with no output."""
    names = list(nodes)
    first = nodes[names[0]]
    first.send({"step": "port"})
    first.socket.settimeout(_STOPPING_SECONDS)
    store = first.receive()
    if not store:
        say(_loss(names[0]))
        return Outcome(_LOST, names[:1])
    first.socket.settimeout(None)
    events: queue.Queue[tuple[str, bytes]] = queue.Queue(_MOST_WAITING_LINES)
    for index, (name, node) in enumerate(nodes.items()):
        node.send({"step": "run", "node": index, "nodes": len(names), **store, **asdict(test)})
        threading.Thread(target=_listen, args=(name, node, events), daemon=True).start()
    return _Follower(nodes, events, say).follow(seconds)


def _listen(name: str, node: Channel, events: queue.Queue[tuple[str, bytes]]) -> None:
    while True:
        line = node.read()
        events.put((name, line))
        if not line or decoded(line):
            return


def _loss(name: str) -> bytes:
    return f"Connection to {name} closed by remote host.\n".encode()


class _Follower:
    def __init__(
        self, nodes: dict[str, Channel], events: queue.Queue[tuple[str, bytes]], say: Callable[[bytes], None]
    ) -> None:
        self._running = dict(nodes)
        self._events = events
        self._say = say
        self._outcome = Outcome()

    def follow(self, seconds: float | None) -> Outcome:
        while self._running and not self._outcome.status:
            if not self._take_one(seconds):
                self._outcome.status = TIMED_OUT
        if self._outcome.status != TIMED_OUT:
            self._take_for(_LAST_WORDS_SECONDS)
        for node in self._running.values():
            node.send({"step": "stop"})
        self._take_for(_STOPPING_SECONDS)
        self._outcome.lost += self._running
        return self._outcome

    def _take_for(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._running and time.monotonic() < deadline:
            self._take_one(max(deadline - time.monotonic(), 0))

    def _take_one(self, seconds: float | None) -> bool:
        try:
            name, line = self._events.get(timeout=seconds)
        except queue.Empty:
            return False
        if not line:
            self._say(_loss(name))
            self._outcome.lost.append(name)
            self._note_end(name, {"status": _LOST})
        elif message := decoded(line):
            self._note_end(name, message)
        else:
            self._say(line)
        return True

    def _note_end(self, name: str, message: Message) -> None:
        """The peers of a rank that a signal has killed fail too, and may be the first to say so."""
        del self._running[name]
        known = self._outcome.status
        if not known or (known != TIMED_OUT and known <= _BY_A_SIGNAL < message["status"]):
            self._outcome.status = message["status"]
