"""The rank and the host of each process, put together from all that the logs say of it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from pathlib import PurePath
from typing import Generic, TypeVar

from ncclbench.api.diagnosis import Culprit
from ncclbench.training.signs import Process, Signs, Stream

T = TypeVar("T")
_MOST_RANKS_OF_A_HOST = 16


class _Unique(Generic[T]):
    """A map that forgets a key once it has had two values."""

    def __init__(self) -> None:
        self._values: dict[Hashable, T | None] = {}

    def add(self, key: Hashable, value: T | None) -> None:
        if value is not None and self._values.setdefault(key, value) != value:
            self._values[key] = None

    def get(self, key: Hashable) -> T | None:
        return self._values.get(key)


def key_of(stream: Stream) -> tuple[str, str]:
    """Returns what is the same wherever a stream is named. A folder may stand before the name of a pod's log."""
    return (PurePath(stream.file).name if stream.host and not stream.label else stream.file, stream.label)


class Places:
    def __init__(self, signs: Signs) -> None:
        self._signs = signs
        self._key = cache(key_of)
        self._nodes = set(signs.hosts.values())
        self._stream_hosts = _Unique[str]()
        self._ranks = _Unique[int]()
        self._first_ranks = _Unique[int]()
        self._hosts = _Unique[str]()
        self._stream_ranks: dict[tuple[str, str], set[int]] = defaultdict(set)
        self.streams: dict[int, set[Stream]] = defaultdict(set)
        """By rank, where it has been seen."""
        self.stated_size = max([signs.world_size, *(each.size for each in signs.members)])
        self.hosts = {self.named(each.host) for each in signs.processes if each.host}
        # Below torchrun, srun's tasks are nodes.
        self._tasks_are_ranks = not signs.launchers and all(
            each.rank in (None, each.stream.task) for each in signs.processes if each.stream.task is not None
        )
        known = [*signs.processes, *self._members_of_the_world()]
        for process in known:
            self._stream_hosts.add(self._key(process.stream), self._named(process.host))
            if process.rank is not None:
                self._stream_ranks[self._key(process.stream)].add(process.rank)
        for process in known:
            self._learn_rank(process)
        for process in known:
            self._learn_host(process)
        self.size = max(self.stated_size, max(self.streams, default=-1) + 1)

    def _members_of_the_world(self) -> Iterable[Process]:
        """Returns the members of the largest communicator, unless there are several of that size."""
        members = [each for each in self._signs.members if each.size == self.stated_size]
        places = {(each.rank, each.process.stream, each.process.host) for each in members}
        highest = max((each.rank or 0 for each in self._signs.processes), default=0)
        if highest >= self.stated_size or len(places) > len({each.rank for each in members}):
            self.stated_size = self._signs.world_size
            return []
        return [each.process._replace(rank=each.rank) for each in members]

    def _named(self, host: str | None) -> str | None:
        """An address may stand for a pod, and that for a node. NCCL cuts a name at its first dot."""
        hosts = self._signs.hosts
        if not host:
            return None
        if host not in hosts and host[0].isalpha() and host not in self._nodes:
            host = host.partition(".")[0]
        host = hosts.get(host, host)
        return hosts.get(host, host)

    def named(self, host: str) -> str:
        return self._named(host) or host

    def _learn_rank(self, process: Process) -> None:
        if process.rank is None:
            return
        stream = self._key(process.stream)
        self.streams[process.rank].add(process.stream)
        if process.pid:
            self._ranks.add((stream, process.pid), process.rank)
            self._ranks.add((self._own_host(process), process.pid), process.rank)
        if process.local_rank is not None:
            self._first_ranks.add(stream, process.rank - process.local_rank)
        if process.stream.is_one_process:
            self._ranks.add(stream, process.rank)

    def _learn_host(self, process: Process) -> None:
        rank = self.rank(process)
        if rank is None:
            return
        self.streams[rank].add(process.stream)
        if process.host:
            for sibling in range(rank - min(process.local_rank or 0, rank), rank + 1):
                self._hosts.add(sibling, self._named(process.host))

    def rank(self, process: Process) -> int | None:
        if process.rank is not None:
            return process.rank
        stream = self._key(process.stream)
        first = self._first_ranks.get(stream)
        by_pid = ((self._own_host(process), process.pid), (stream, process.pid)) if process.pid else ()
        candidates = [
            *map(self._ranks.get, by_pid),
            self._ranks.get(stream),
            None if first is None or process.local_rank is None else first + process.local_rank,
            process.stream.task if self._tasks_are_ranks else None,
        ]
        return next((rank for rank in candidates if rank is not None), None)

    def _own_host(self, process: Process) -> str | None:
        return self._named(process.host or process.stream.host)

    def host(self, process: Process) -> str | None:
        rank = self.rank(process)
        of_rank = None if rank is None else self._hosts.get(rank)
        return self._named(process.host) or of_rank or self._host_of_stream(process.stream)

    def host_of_rank(self, rank: int) -> str | None:
        of_streams = {self._host_of_stream(stream) for stream in self.streams.get(rank, ())} - {None}
        return self._hosts.get(rank) or (of_streams.pop() if len(of_streams) == 1 else None)

    def _host_of_stream(self, stream: Stream) -> str | None:
        if stream.host and stream.host in self._signs.hosts:
            return self._named(stream.host)
        ranks = self._stream_ranks.get(self._key(stream)) or {0}
        # One log with no labels may be of all hosts, of which only one has said its name.
        may_be_merged = not stream.label and len(self._signs.files) == 1 and len(ranks) > 1
        if not may_be_merged and max(ranks) - min(ranks) < _MOST_RANKS_OF_A_HOST:
            said = self._stream_hosts.get(self._key(stream))
        else:
            said = None
        return said or self._named(stream.host) or self._host_in_path(stream)

    def _host_in_path(self, stream: Stream) -> str | None:
        words = set(re.split(r"[/._]", stream.file)) | set(re.split(r"[/._]|(?<=[a-z]{3})-(?=[a-z])", stream.file))
        named = words & self.hosts
        return named.pop() if len(named) == 1 and not stream.label else None

    def ranks_on(self, host: str | None) -> list[int]:
        return [rank for rank in sorted(self.streams) if host and self.host_of_rank(rank) == host]

    def culprit(self, process: Process, evidence: str) -> Culprit:
        return Culprit(rank=self.rank(process), host=self.host(process), evidence=evidence, log=process.stream.file)

    def culprit_of_rank(self, rank: int, evidence: str, log: str | None = None) -> Culprit:
        return Culprit(rank=rank, host=self.host_of_rank(rank), evidence=evidence, log=log)
