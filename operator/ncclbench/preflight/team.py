"""The leader's connections to the nodes of its job."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from pydantic import ValidationError

from ncclbench.hosts.launcher_log import Output
from ncclbench.preflight.membership import Membership
from ncclbench.preflight.messages import HEARTBEAT_SECONDS, SILENCE_SECONDS, Answer, Hello
from ncclbench.pytorch import channel, conductor
from ncclbench.pytorch.channel import Channel, Message

_FAREWELL_SECONDS = 15
_KEPT_LINES = 20_000
_GONE = "went away or stopped answering"


class Team:
    def __init__(self, membership: Membership) -> None:
        """Starts to listen. Raises OSError if none of the job's ports is free."""
        self.nodes: dict[str, Hello] = {}
        """Those that arrived in time, by a name that no other has."""
        self.lost: dict[str, str] = {}
        """By name, what became of each node that cannot be tested."""
        self._membership = membership
        self._server = _listen(membership.ports)
        self.port: int = self._server.getsockname()[1]
        self._everyone: list[Channel] = []
        self._by_rank: dict[int, tuple[Hello, Channel]] = {}
        self._channels: dict[str, Channel] = {}
        self._answer: Message | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._accept, daemon=True).start()
        threading.Thread(target=self._beat, daemon=True).start()

    def _accept(self) -> None:
        with suppress(OSError):  # the server has been closed
            while True:
                connection, _ = self._server.accept()
                threading.Thread(target=self._admit, args=(connection,), daemon=True).start()

    def _admit(self, connection: socket.socket) -> None:
        """A process that comes late, or as a second one of its node, only gets the answer."""
        with suppress(OSError, ValidationError):
            caller = channel.admit(connection, self._membership.token)
            hello = Hello.model_validate(caller.receive())
            with self._changed:
                self._everyone.append(caller)
                caller.send(self._answer or self._heartbeat)
                if hello.is_first_on_its_node and 0 <= hello.rank < self._membership.nodes:
                    self._by_rank.setdefault(hello.rank, (hello, caller))
                self._changed.notify_all()

    @property
    def _heartbeat(self) -> Message:
        return {"step": "heartbeat", "leader": self._membership.name}

    def _beat(self) -> None:
        while not self._answer:
            for caller in list(self._everyone):
                caller.send(self._heartbeat)
            time.sleep(HEARTBEAT_SECONDS)

    def gather(self, seconds: float) -> None:
        """Waits for all nodes, and notes those that do not come."""
        with self._changed:
            self._changed.wait_for(lambda: len(self._by_rank) == self._membership.nodes, seconds)
            arrived = dict(self._by_rank)
        # The leader's own node dials through loopback, which is not where the others reach it.
        outside = next((caller.own_address for rank, (_, caller) in arrived.items() if rank), None)
        for rank in range(self._membership.nodes):
            if rank not in arrived:
                self.lost[self._unique(self._membership.name_of(rank), rank)] = f"never arrived in {seconds:g} s"
                continue
            hello, caller = arrived[rank]
            name = self._unique(hello.name, rank)
            self.nodes[name] = hello
            self._channels[name] = caller
            caller.send({"step": "welcome", "name": name, "address": None if rank else outside})

    def _unique(self, name: str, rank: int) -> str:
        word = "_".join(name.split())
        return f"{word}-rank{rank}" if word in self.nodes or word in self.lost else word

    def run(self, names: list[str], test: conductor.Test, stall_seconds: int) -> Output:
        if gone := next((name for name in names if name in self.lost), None):
            return Output([], 1, lost=gone)
        lines: list[str] = []

        def keep(line: bytes) -> None:
            # Only the debug lines can be a flood.
            if len(lines) < _KEPT_LINES or b"NCCL INFO" not in line:
                lines.append(line.decode(errors="replace").rstrip("\n"))

        outcome = conductor.run(test, {name: self._channels[name] for name in names}, keep, stall_seconds)
        self.lost.update(dict.fromkeys(outcome.lost, _GONE))
        stalled = stall_seconds if outcome.status == conductor.TIMED_OUT else None
        return Output(lines, outcome.status, stalled, next(iter(outcome.lost), None))

    def read_devices(self, name: str) -> list[str]:
        reply = self._ask(name, "read")
        return list(reply["readings"].splitlines()) if reply else []

    def call_the_roll(self) -> None:
        """Notices the nodes that have gone while no test was running on them."""
        with ThreadPoolExecutor(len(self.nodes) or 1) as threads:
            list(threads.map(lambda name: self._ask(name, "port"), self.nodes))

    def _ask(self, name: str, step: str) -> Message | None:
        if name in self.lost:
            return None
        node = self._channels[name]
        node.send({"step": step})
        node.socket.settimeout(2 * SILENCE_SECONDS if step == "read" else SILENCE_SECONDS)
        reply = node.receive()
        node.socket.settimeout(None)
        if not reply:
            self.lost[name] = _GONE
        return reply

    def dismiss(self, answer: Answer) -> None:
        """Tells every process the answer, and frees the port once they have freed their GPUs."""
        with self._changed:
            self._answer = {"step": "answer", "answer": answer.dump()}
            everyone = list(self._everyone)
        for caller in everyone:
            caller.send(self._answer)
        deadline = time.monotonic() + _FAREWELL_SECONDS
        silent = [self._channels.get(name) for name in self.lost]
        for caller in (each for each in everyone if each not in silent):
            caller.socket.settimeout(max(deadline - time.monotonic(), 0.001))
            caller.read()
            caller.close()
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()


def _listen(ports: list[int]) -> socket.socket:
    for port in ports[:-1]:
        with suppress(OSError):
            return channel.listen(port)
    return channel.listen(ports[-1])
