"""Takes the flags of nccl-tests, calls the real NCCL, and prints the table of nccl-tests. This runs in the ranks.

NCCL connects the ranks and plans each operation. The times come from speed_model.py, and no value is really checked.
"""

import argparse
import os
import random
import signal
from pathlib import Path
from statistics import fmean

from mpi4py import MPI

from testbed import nccl_tests
from testbed.nccl import speed_model
from testbed.nccl.library import DATATYPES, OPS, Nccl, hostname

_WORLD = MPI.COMM_WORLD
_SIGNALS = {"killed": signal.SIGKILL, "stopped": signal.SIGSTOP}
_NOISE = 0.003


def _flags() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    numbers = {"-b": 32 << 20, "-e": 32 << 20, "-f": 2, "-g": 1, "-c": 1, "-n": 20, "-w": 1, "-N": 1}
    for flag, default in numbers.items():
        parser.add_argument(flag, type=int, default=default)
    parser.add_argument("-d", choices=DATATYPES, default="float")
    parser.add_argument("-o", choices=OPS, default="sum")
    return parser.parse_args()


def _say(text: str) -> None:
    if _WORLD.rank == 0:
        print(text, flush=True)


def _say_header(flags: argparse.Namespace, gpu: int, version: int) -> None:
    address = Path(f"/sys/standin/gpu{gpu}").read_text().partition(".")[0]
    place = f"Pid {os.getpid():6} on {hostname():>10} device {gpu:2} [{address}]"
    devices = _WORLD.allgather(f"#  Rank {_WORLD.rank:2} Group  0 {place} NVIDIA H100 80GB HBM3")
    _say(f"# Collective test starting: {flags.program}")
    _say(
        f"# nThread 1 nGpus 1 minBytes {flags.b} maxBytes {flags.e} step: {flags.f}(factor) "
        f"warmup iters: {flags.w} iters: {flags.n} agg iters: 1 validation: {flags.c} graph: 0"
    )
    _say(f"# The times below are simulated, over the real NCCL {version}")
    _say("\n".join(["#", "# Using devices", *devices]))


def _sizes(flags: argparse.Namespace) -> list[int]:
    sizes = [flags.b]
    while sizes[-1] * flags.f <= flags.e:
        sizes.append(sizes[-1] * flags.f)
    return sizes


def _row(flags: argparse.Namespace, collective: str, size: int, speed: speed_model.Speed) -> tuple[str, float]:
    """Returns the row, and its bus bandwidth."""
    factor = nccl_tests.bus_factor(collective, _WORLD.size)
    seconds = (speed.latency_seconds + size * factor / speed.busbw_gbps / 1e9) * random.gauss(1, _NOISE)
    algbw = size / seconds / 1e9
    half = f"  {seconds * 1e6:7.2f}  {algbw:6.2f}  {algbw * factor:6.2f}  {0 if flags.c else 'N/A':>6}"
    return nccl_tests.row_start(collective, size, _WORLD.size) + half * 2, algbw * factor


def main() -> None:
    flags = _flags()
    collective = flags.program.removesuffix("_perf")
    gpu = int(os.environ.get("NCCL_TESTS_DEVICE") or os.environ["OMPI_COMM_WORLD_LOCAL_RANK"])
    nccl = Nccl(gpu)
    _say_header(flags, gpu, nccl.version())
    nccl.connect(flags.e)
    _say(nccl_tests.COLUMNS.rstrip())
    for size in _sizes(flags):
        elements = nccl_tests.count(collective, size // DATATYPES[flags.d][1], _WORLD.size)
        nccl.run(collective, elements, flags.d, flags.o)
    nccl.check()
    if gpu == 0 and (number := _SIGNALS.get(Path("/sys/standin/fault").read_text().strip())):
        signal.raise_signal(number)
    ranks = _WORLD.allgather(speed_model.own_rank(hostname(), gpu, nccl.connected_adapters()))
    speed = speed_model.speed(collective, ranks)
    connected = sorted({name for rank in ranks for name in rank.adapter_gbps})
    rows = [_row(flags, collective, size, speed) for size in _sizes(flags) * flags.N]
    _say("\n".join(text for text, _ in rows))
    _say(f"# NCCL connected these adapters: {' '.join(connected)}")
    nccl.close()
    _say(f"# Out of bounds values : 0 OK\n# Avg bus bandwidth    : {fmean(busbw for _, busbw in rows):g}")
    _say(f"#\n# Collective test concluded: {flags.program}")


if __name__ == "__main__":
    main()
