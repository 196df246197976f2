"""The collectives through torch.distributed, and the values that each must produce."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
import torch.distributed as dist

from ncclbench.api.collectives import REDUCING
from ncclbench.pytorch.ranks.world import World

DATATYPES = {
    "int8": torch.int8, "uint8": torch.uint8, "int32": torch.int32, "int64": torch.int64, "half": torch.float16,
    "float": torch.float32, "double": torch.float64, "bfloat16": torch.bfloat16,
}  # fmt: skip
_OPS = {"sum": "SUM", "prod": "PRODUCT", "max": "MAX", "min": "MIN", "avg": "AVG"}
# What a rank gives at the places that are not its own, which leaves the result exact with any number of ranks.
_NEUTRAL = {"sum": 0, "prod": 1, "max": 0, "min": 9, "avg": 0}
# Primes, so that data which lands in the wrong place shows. Their sum fits every type.
_PERIOD = 61
_OFFSETS = 59
_UNWRITTEN = 125
# An average is rounded, by up to a bfloat16's last digit.
_TOLERANCE_OF_AN_AVERAGE = 0.02
_COMPARED_AT_ONCE = 1 << 24
# PyTorch 2.13 has new names for these two.
_all_gather = getattr(dist, "all_gather_single", None) or dist.all_gather_into_tensor
_reduce_scatter = getattr(dist, "reduce_scatter_single", None) or dist.reduce_scatter_tensor


@dataclass(frozen=True)
class Buffers:
    """Three of one size and type."""

    data: torch.Tensor
    out: torch.Tensor
    wanted: torch.Tensor

    @classmethod
    def allocate(cls, elements: int, dtype: torch.dtype, device: torch.device) -> Buffers:
        return cls(*(torch.empty(elements, dtype=dtype, device=device) for _ in range(3)))

    def first(self, elements: int) -> Buffers:
        return Buffers(self.data[:elements], self.out[:elements], self.wanted[:elements])


class Collective:
    """One collective on one size, in a group whose first rank is the root.

    PyTorch reduces and broadcasts only in place, and exchanges only out of place. Those run alike in both placements.
    """

    def __init__(
        self,
        name: str,
        op: str,
        buffers: Buffers,
        world: World,
        members: Sequence[int],
        group: dist.ProcessGroup = None,
        in_place: bool = False,
    ) -> None:
        self._name = name
        self._op = op
        self._reduce_op = getattr(dist.ReduceOp, _OPS[op])
        self._lanes = world.lanes
        self._members = members
        self._group = group
        self._rank = members.index(world.rank)
        self._ranks = len(members)
        self._out = buffers.out
        self._wanted = buffers.wanted
        can_be_in_place = in_place and name in ("all_gather", "reduce_scatter")
        self._data = buffers.out if can_be_in_place or name in ("all_reduce", "reduce", "broadcast") else buffers.data
        self.run: Callable[[], None] = getattr(self, f"_{name}")

    def _all_reduce(self) -> None:
        if self._lanes == 1:
            dist.all_reduce(self._out, self._reduce_op, self._group)
            return
        # Gloo gives each call one interface, so it takes several calls to use all of them, as NCCL does.
        pieces = self._out.chunk(self._lanes)
        for work in [dist.all_reduce(piece, self._reduce_op, self._group, async_op=True) for piece in pieces]:
            work.wait()

    def _reduce(self) -> None:
        dist.reduce(self._out, self._members[0], self._reduce_op, self._group)

    def _reduce_scatter(self) -> None:
        _reduce_scatter(self._own(self._out), self._data, self._reduce_op, self._group)

    def _all_gather(self) -> None:
        if self._out.is_cuda:
            _all_gather(self._out, self._own(self._data), self._group)
        else:  # the only form that every gloo has
            dist.all_gather(list(self._shares(self._out)), self._own(self._data), self._group)

    def _broadcast(self) -> None:
        dist.broadcast(self._out, self._members[0], self._group)

    def _alltoall(self) -> None:
        dist.all_to_all_single(self._out, self._data, group=self._group)

    def _scatter(self) -> None:
        shares = None if self._rank else list(self._shares(self._data))
        dist.scatter(self._own(self._out), shares, self._members[0], self._group)

    def _gather(self) -> None:
        shares = None if self._rank else list(self._shares(self._out))
        dist.gather(self._own(self._data), shares, self._members[0], self._group)

    def _sendrecv(self) -> None:
        if self._ranks == 1:
            self._out.copy_(self._data)
            return
        send = dist.P2POp(dist.isend, self._data, self._members[(self._rank + 1) % self._ranks], self._group)
        receive = dist.P2POp(dist.irecv, self._out, self._members[self._rank - 1], self._group)
        # A receive that is posted first spares gloo a wait behind its own data.
        for work in dist.batch_isend_irecv([receive, send]):
            work.wait()

    def _shares(self, buffer: torch.Tensor) -> torch.Tensor:
        return buffer.view(self._ranks, len(buffer) // self._ranks)

    def _own(self, buffer: torch.Tensor) -> torch.Tensor:
        return self._shares(buffer)[self._rank]

    def fill(self) -> None:
        """Gives the input its values, and the output some that no collective produces."""
        self._out.fill_(_UNWRITTEN)
        if self._name in REDUCING:
            places = torch.arange(_PERIOD * self._ranks + 1)
            is_own = places % self._ranks == self._rank
            _repeat(self._data[None], torch.where(is_own, 2 + places % 5, _NEUTRAL[self._op]))
        elif self._name in ("all_gather", "gather"):
            _number(self._own(self._data), [self._rank])
        elif self._name in ("alltoall", "scatter"):
            _number(self._data, [3 * self._rank + peer for peer in range(self._ranks)])
        else:
            _number(self._data, [self._rank])

    def count_wrong(self) -> int:
        """Runs it once on known values, and returns how many of this rank's elements are not as they must be."""
        self.fill()
        self.run()
        if self._rank and self._name in ("reduce", "gather"):
            return 0
        self._work_out_the_result()
        is_shared = self._name in ("reduce_scatter", "scatter")
        out = self._own(self._out) if is_shared else self._out
        wanted = self._own(self._wanted) if is_shared else self._wanted
        pieces = zip(out.split(_COMPARED_AT_ONCE), wanted.split(_COMPARED_AT_ONCE))
        return sum(int(self._differs(*piece).sum()) for piece in pieces)

    def _work_out_the_result(self) -> None:
        peers = range(self._ranks)
        if self._name in REDUCING:
            pattern = 2 + torch.arange(_PERIOD * self._ranks + 1) % 5
            _repeat(self._wanted[None], pattern / self._ranks if self._op == "avg" else pattern)
        elif self._name in ("all_gather", "gather", "scatter"):
            _number(self._wanted, peers)
        elif self._name == "alltoall":
            _number(self._wanted, [3 * peer + self._rank for peer in peers])
        else:
            _number(self._wanted, [(self._rank - 1) % self._ranks if self._name == "sendrecv" else 0])

    def _differs(self, out: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
        if self._op == "avg" and self._name in REDUCING:
            return ~torch.isclose(out, wanted, rtol=_TOLERANCE_OF_AN_AVERAGE)
        return out != wanted


def _repeat(rows: torch.Tensor, pattern: torch.Tensor) -> None:
    """Fills each row with the pattern over and over, with no copy of the rows' size."""
    pattern = pattern.to(rows)
    repeats, rest = divmod(rows.shape[1], len(pattern))
    whole = repeats * len(pattern)
    if repeats:
        rows[:, :whole].unflatten(1, (repeats, len(pattern))).copy_(pattern)
    rows[:, whole:].copy_(pattern[:rest])


def _number(buffer: torch.Tensor, offsets: Sequence[int]) -> None:
    """Splits a buffer into one share for each offset, and gives each values that tell it from the others."""
    rows = buffer.view(len(offsets), len(buffer) // len(offsets))
    _repeat(rows, torch.arange(_PERIOD))
    rows.add_((torch.tensor(offsets) % _OFFSETS).to(rows)[:, None])
