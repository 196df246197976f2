"""Times one collective over a range of sizes."""

import argparse
import os
import socket
from statistics import fmean

import numpy as np
from mpi4py import MPI

from ncclbench.api.collectives import REDUCING, ROOTED, SHARED, UNCHECKED_IN_PLACE, binary_name, bus_factor
from ncclbench.probe import flags as flag_parser
from ncclbench.probe import rails, table
from ncclbench.probe.collectives import Array, Collectives

_WRONG_VALUES_STATUS = 7  # as nccl-tests


def main(collective: str, arguments: list[str] | None = None) -> int:
    flags = flag_parser.parse(arguments)
    world = MPI.COMM_WORLD
    collectives = Collectives(
        world, flags.op, flags.root % world.size, os.environ.get("NCCL_ALGO", "").lower() == "tree"
    )
    _say_header(collective, flags)
    element = np.dtype(flag_parser.DATATYPES[flags.datatype])
    sizes = list(flag_parser.sizes(flags)) * flags.run_cycles
    if collective == "hypercube" and world.size.bit_count() != 1:
        _say(f"nRanks {world.size} is not a power of 2, skipping")
        sizes = []
    bandwidths, failed_checks = [], 0
    for size in sizes:
        shares = world.size if collective in SHARED else 1
        count = size // element.itemsize // shares
        buffer = np.empty(count * shares, element)
        op = flags.op if collective in REDUCING or collective == "sendrecv" else "none"
        row = table.lead(buffer.nbytes, count, flags.datatype, op, collectives.root if collective in ROOTED else -1)
        for in_place in (False, True):
            seconds, wrong = _measure(collectives, collective, buffer, in_place, flags)
            # nccl-tests leaves a rank's own share out of hypercube's bytes.
            moved = buffer.nbytes - count * element.itemsize if collective == "hypercube" else buffer.nbytes
            algbw = moved / seconds / 1e9
            bandwidths.append(algbw * bus_factor(collective, world.size))
            if wrong:
                failed_checks += 1
            row += table.half(seconds, algbw, bandwidths[-1], wrong)
        _say(row)
    _say(table.footer(binary_name(collective), failed_checks, fmean(bandwidths or [0])))
    world.Barrier()  # a rank that leaves with an error would end rank 0 before its footer
    return _WRONG_VALUES_STATUS if failed_checks else 0


def _measure(
    collectives: Collectives, collective: str, out: Array, in_place: bool, flags: argparse.Namespace
) -> tuple[float, int | None]:
    """The mean time of one operation over the ranks, and the wrong elements of one checked operation."""
    world, run = collectives.world, collectives.named(collective)
    values = collectives.values(world.rank, out)
    out[:] = values
    data = out if in_place else values
    with np.errstate(all="ignore"):  # repeated in place, the values overflow
        for _ in range(flags.warmup_iters):
            run(data, out)
        world.Barrier()
        start = MPI.Wtime()
        for _ in range(flags.iters):
            run(data, out)
        if collective in ROOTED:
            world.Barrier()  # a sender returns once the kernel has its bytes
        seconds = world.allreduce(MPI.Wtime() - start) / world.size / flags.iters
    if not flags.check or (in_place and collective in UNCHECKED_IN_PLACE):
        return seconds, None
    out[:] = values if in_place else 99
    run(data, out)
    return seconds, world.allreduce(collectives.count_wrong(collective, out))


def _say_header(collective: str, flags: argparse.Namespace) -> None:
    _say(table.opening(binary_name(collective), flags))
    own = table.device(MPI.COMM_WORLD.rank, os.getpid(), socket.gethostname().partition(".")[0], rails.device())
    _say("\n".join([*(MPI.COMM_WORLD.gather(own) or []), table.HEADER]))


def _say(text: str) -> None:
    if MPI.COMM_WORLD.rank == 0:
        print(text, flush=True)
