"""The collectives over MPI's point-to-point calls, and the values that each must produce."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from ncclbench.probe import rails

Array = NDArray[Any]
_COMBINE: dict[str, np.ufunc] = {
    "sum": np.add,
    "avg": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}
# Small enough to go without a handshake, which on a busy link would queue behind the peer's data.
_SEGMENT_BYTES = 60 << 10


class _Move(NamedTuple):
    sent: Array
    to: int
    received: Array
    source: int


@dataclass(frozen=True)
class Collectives:
    """Each collective reads `data` and leaves its result in `out`. Both have the full size, and may be one array."""

    world: MPI.Comm
    op: str
    root: int
    tree: bool = False

    def named(self, collective: str) -> Callable[[Array, Array], None]:
        method: Callable[[Array, Array], None] = getattr(self, collective)
        return method

    def all_reduce(self, data: Array, out: Array) -> None:
        if self.tree:  # up to the root and down again, so that a link carries one direction at a time
            self.reduce(data, out)
            self.broadcast(out, out)
        else:
            self.reduce_scatter(data, out)
            self._ring_gather(out)

    def reduce_scatter(self, data: Array, out: Array) -> None:
        out[:] = data
        for step in range(1, self.world.size):
            moves = self._moves(out, step)
            arrivals = [np.empty_like(move.received) for move in moves]
            self._exchange_all([move._replace(received=arrived) for move, arrived in zip(moves, arrivals, strict=True)])
            for move, arrived in zip(moves, arrivals, strict=True):
                _COMBINE[self.op](move.received, arrived, out=move.received)
        self._finish(self._own(out))

    def all_gather(self, data: Array, out: Array) -> None:
        self._own(out)[:] = self._own(data)
        self._ring_gather(out)

    def broadcast(self, data: Array, out: Array) -> None:
        out[:] = data
        self.world.Bcast(out.view("u1"), self.root)

    def reduce(self, data: Array, out: Array) -> None:
        self.reduce_scatter(data, out)
        self.gather(out, out)

    def alltoall(self, data: Array, out: Array) -> None:
        rank, ranks = self.world.rank, self.world.size
        sent, received = self._shares(data.copy() if data is out else data), self._shares(out)
        for step in range(ranks):
            self._exchange(sent[(rank + step) % ranks], rank + step, received[(rank - step) % ranks], rank - step)

    alltoallv = alltoall  # with equal shares

    def scatter(self, data: Array, out: Array) -> None:
        if self.world.rank != self.root:
            self.world.Recv(self._own(out).view("u1"), self.root)
            return
        self._own(out)[:] = self._own(data)
        MPI.Request.Waitall([self.world.Isend(share.view("u1"), peer) for peer, share in self._of_peers(data)])

    def gather(self, data: Array, out: Array) -> None:
        if self.world.rank != self.root:
            self.world.Send(self._own(data).view("u1"), self.root)
            return
        self._own(out)[:] = self._own(data)
        MPI.Request.Waitall([self.world.Irecv(share.view("u1"), peer) for peer, share in self._of_peers(out)])

    def sendrecv(self, data: Array, out: Array) -> None:
        self._exchange(data.copy() if data is out else data, self.world.rank + 1, out, self.world.rank - 1)

    def hypercube(self, data: Array, out: Array) -> None:
        rank, share = self.world.rank, len(out) // self.world.size
        self._own(out)[:] = self._own(data)
        for width in (1 << bit for bit in range(self.world.size.bit_length() - 1)):
            mine, theirs = (rank & -width) * share, ((rank ^ width) & -width) * share
            span = width * share
            self._exchange(out[mine : mine + span], rank ^ width, out[theirs : theirs + span], rank ^ width)

    def values(self, rank: int, like: Array) -> Array:
        """A rank's input: it differs by rank and place, and stays small so that every reduction is exact."""
        pattern = (np.arange(251) * (2 * rank + 1) + rank) % 251
        pattern = np.where(pattern == 0, 2, 1) if self.op == "prod" else pattern % 7
        return np.resize(pattern.astype(like.dtype), len(like))

    def count_wrong(self, collective: str, out: Array) -> int:
        """How many of this rank's elements differ from what `collective` makes of `values`."""
        rank, ranks = self.world.rank, self.world.size
        if collective in ("reduce", "gather") and rank != self.root:
            return 0
        inputs = (self.values(peer, out) for peer in range(ranks))
        if collective in ("all_reduce", "reduce_scatter", "reduce"):
            wanted = reduce(_COMBINE[self.op], inputs)
            self._finish(wanted)
        elif collective in ("all_gather", "gather", "hypercube"):
            wanted = np.concatenate([self._shares(data)[peer].copy() for peer, data in enumerate(inputs)])
        elif collective in ("alltoall", "alltoallv"):
            wanted = np.concatenate([self._own(data).copy() for data in inputs])
        else:
            wanted = self.values((rank - 1) % ranks if collective == "sendrecv" else self.root, out)
        if collective in ("reduce_scatter", "scatter"):
            out, wanted = self._own(out), self._own(wanted)
        return int(np.count_nonzero(out != wanted))

    def _finish(self, reduced: Array) -> None:
        if self.op == "avg":
            np.divide(reduced, self.world.size, out=reduced, casting="unsafe")

    def _shares(self, array: Array) -> list[Array]:
        ranks = self.world.size
        return [_piece(array, rank, ranks) for rank in range(ranks)]

    def _own(self, array: Array) -> Array:
        return self._shares(array)[self.world.rank]

    def _of_peers(self, array: Array) -> list[tuple[int, Array]]:
        return [(peer, share) for peer, share in enumerate(self._shares(array)) if peer != self.world.rank]

    def _ring_gather(self, out: Array) -> None:
        for step in range(self.world.size - 1):
            self._exchange_all(self._moves(out, step))

    @cached_property
    def _rings(self) -> list[list[int]]:
        return rails.rings(self.world.size)

    def _moves(self, array: Array, step: int) -> list[_Move]:
        """On each ring: pass on its piece of the share of the rank that is `step` places back."""
        shares, ranks, moves = self._shares(array), self.world.size, []
        for index, ring in enumerate(self._rings):
            place = ring.index(self.world.rank)
            sent, received = (
                _piece(shares[ring[(place - back) % ranks]], index, len(self._rings)) for back in (step, step + 1)
            )
            moves.append(_Move(sent, ring[(place + 1) % ranks], received, ring[place - 1]))
        return moves

    def _exchange(self, sent: Array, to: int, received: Array, source: int) -> None:
        self._exchange_all([_Move(sent, to % self.world.size, received, source % self.world.size)])

    def _exchange_all(self, moves: list[_Move]) -> None:
        requests = [self.world.Irecv(segment, move.source) for move in moves for segment in _segments(move.received)]
        requests += [self.world.Isend(segment, move.to) for move in moves for segment in _segments(move.sent)]
        MPI.Request.Waitall(requests)


def _piece(array: Array, index: int, pieces: int) -> Array:
    return array[len(array) * index // pieces : len(array) * (index + 1) // pieces]


def _segments(array: Array) -> list[Array]:
    raw = array.view("u1")
    return [raw[start : start + _SEGMENT_BYTES] for start in range(0, len(raw), _SEGMENT_BYTES)]
