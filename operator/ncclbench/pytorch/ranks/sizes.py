"""Measures one collective over a range of sizes, and prints the table of nccl-tests."""

from __future__ import annotations

import argparse
import os
from statistics import fmean

import torch

from ncclbench.api.collectives import ELEMENT_BYTES, REDUCING, ROOTED, SHARED, binary_name, bus_factor
from ncclbench.probe import flags as flag_parser
from ncclbench.probe import table
from ncclbench.pytorch.ranks import software, timing
from ncclbench.pytorch.ranks.collectives import DATATYPES, Buffers, Collective
from ncclbench.pytorch.ranks.world import World

# Left to NCCL's own buffers, as nccl-tests does.
_SPARE_BYTES = 1 << 30


def run(world: World, name: str, arguments: list[str]) -> bool:
    """Returns whether all values were right."""
    flags = flag_parser.parse(arguments, DATATYPES)
    devices = world.gather(table.device(world.rank, os.getpid(), world.host, world.index, world.bus, world.device_name))
    world.say(*software.lines(world), table.opening(binary_name(name), flags), *devices, table.HEADER)
    sizes = _that_fit(world, list(flag_parser.sizes(flags)))
    elements = sizes[-1] // ELEMENT_BYTES[flags.datatype]
    buffers = Buffers.allocate(elements, DATATYPES[flags.datatype], world.device)
    world.connect()
    if world.is_on_gpus:
        # NCCL connects each algorithm at its first use, which must not be a timed one.
        for size in sizes:
            _collective(world, name, size, buffers, flags, in_place=False).run()
    halves = [half for size in sizes * flags.run_cycles for half in _row(world, name, size, buffers, flags)]
    failed_checks = sum(bool(wrong) for _, wrong in halves)
    world.say(table.footer(binary_name(name), failed_checks, fmean(busbw for busbw, _ in halves)))
    return not failed_checks


def _that_fit(world: World, sizes: list[int]) -> list[int]:
    """Leaves out the sizes that are too large for any rank's GPU, as nccl-tests does."""
    if not world.is_on_gpus:
        return sizes
    _, memory = torch.cuda.mem_get_info()
    while sizes[1:] and world.total(int(3 * sizes[-1] > memory - _SPARE_BYTES)):
        sizes = sizes[:-1]
    return sizes


def _shares(world: World, name: str) -> int:
    return world.size if name in SHARED else 1


def _count(world: World, name: str, size: int, flags: argparse.Namespace) -> int:
    return size // ELEMENT_BYTES[flags.datatype] // _shares(world, name)


def _collective(
    world: World, name: str, size: int, buffers: Buffers, flags: argparse.Namespace, in_place: bool
) -> Collective:
    elements = _count(world, name, size, flags) * _shares(world, name)
    return Collective(name, flags.op, buffers.first(elements), world, range(world.size), in_place=in_place)


def _row(
    world: World, name: str, size: int, buffers: Buffers, flags: argparse.Namespace
) -> list[tuple[float, int | None]]:
    """Prints one row, and returns the bus bandwidth and the wrong elements of each half."""
    count = _count(world, name, size, flags)
    moved = count * _shares(world, name) * ELEMENT_BYTES[flags.datatype]
    op = flags.op if name in REDUCING or name == "sendrecv" else "none"
    text = table.lead(moved, count, flags.datatype, op, 0 if name in ROOTED else -1)
    halves = []
    for in_place in (False, True):
        collective = _collective(world, name, size, buffers, flags, in_place)
        own = timing.nanoseconds(collective, world, flags.warmup_iters, flags.iters, name in ROOTED)
        seconds = world.total(own) / world.size / 1e9
        wrong = world.total(collective.count_wrong()) if flags.check else None
        algbw = moved / seconds / 1e9
        busbw = algbw * bus_factor(name, world.size)
        text += table.half(seconds, algbw, busbw, wrong)
        halves.append((busbw, wrong))
    world.say(text)
    return halves
