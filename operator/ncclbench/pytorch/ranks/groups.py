"""Measures each kind of a training job's groups with its own collective, all groups of a kind at once."""

from statistics import fmean

import torch

from ncclbench.api.collectives import bus_factor
from ncclbench.pytorch.ranks import timing
from ncclbench.pytorch.ranks.collectives import Buffers, Collective
from ncclbench.pytorch.ranks.world import World

# A group's best round counts, so that one hiccup names no group.
_ROUNDS = 3
_ELEMENT_BYTES = 4


def run(world: World, arguments: list[str]) -> bool:
    """Returns whether all values were right.

    The arguments are the iterations, and then KIND:COLLECTIVE:STRIDE:RANKS:BYTES for each kind.
    """
    iterations, *kinds = arguments
    world.connect()
    wrong = 0
    for description in kinds:
        kind, name, *numbers = description.split(":")
        stride, ranks, size = map(int, numbers)
        wrong += _measure(world, kind, name, _groups(world.size, stride, ranks), size, int(iterations))
    return not world.total(wrong)


def _groups(total: int, stride: int, ranks: int) -> list[range]:
    blocks = range(0, total, stride * ranks)
    return [range(block + first, block + stride * ranks, stride) for block in blocks for first in range(stride)]


def _measure(world: World, kind: str, name: str, groups: list[range], size: int, iterations: int) -> int:
    """Prints one line for each group, and returns this rank's wrong elements."""
    # Every rank must take part in the making of every group.
    made = {members: world.new_group(list(members)) for members in groups}
    own = next(members for members in groups if world.rank in members)
    elements = max(size // _ELEMENT_BYTES // len(own), 1) * len(own)
    collective = Collective(name, "sum", Buffers.allocate(elements, torch.float32, world.device), world, own, made[own])
    rounds = [world.gather(str(timing.nanoseconds(collective, world, 1, iterations))) for _ in range(_ROUNDS)]
    wrong = collective.count_wrong()
    wrongs = world.gather(str(wrong))
    moved = elements * _ELEMENT_BYTES
    for members in groups if world.rank == 0 else ():
        nanoseconds = min(fmean(int(times[rank]) for rank in members) for times in rounds)
        busbw = moved / nanoseconds * bus_factor(name, len(members))
        where = f"first {members.start} stride {members.step} ranks {len(members)}"
        figures = f"size {moved} busbw {busbw:.4g} wrong {sum(int(wrongs[rank]) for rank in members)}"
        world.say(f"# Group of {kind} {name} {where} {figures}")
    return wrong
