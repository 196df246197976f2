"""nccl-tests' table, with four significant digits because a test link moves hundredths of a GB/s."""

from __future__ import annotations

import argparse

_NAMES = f"{'time':>11}{'algbw':>12}{'busbw':>12}{'#wrong':>8}"
_UNITS = f"{'(us)':>11}{'(GB/s)':>12}{'(GB/s)':>12}{'':8}"
HEADER = f"""#
#{"out-of-place":>82}{"in-place":>41}
#{"size":>11}{"count":>14}{"type":>10}{"redop":>8}{"root":>8}{_NAMES}{_NAMES}
#{"(B)":>11}{"(elements)":>14}{"":26}{_UNITS}{_UNITS}"""


def opening(program: str, flags: argparse.Namespace) -> str:
    step = f"{flags.stepfactor}(factor)" if flags.stepfactor > 1 else f"{flags.stepbytes}(bytes)"
    return (
        f"# Collective test starting: {program}\n"
        f"# nThread 1 nGpus 1 minBytes {flags.minbytes} maxBytes {flags.maxbytes} step: {step} "
        f"warmup iters: {flags.warmup_iters} iters: {flags.iters} agg iters: 1 validation: {flags.check} graph: 0\n"
        "#\n# Using devices"
    )


def lead(size: int, count: int, datatype: str, op: str, root: int) -> str:
    return f"{size:12}  {count:12}  {datatype:>8}  {op:>6}  {root:6}"


def half(seconds: float, algbw: float, busbw: float, wrong: int | None) -> str:
    return f"  {seconds * 1e6:9.2f}  {algbw:#10.4g}  {busbw:#10.4g}  {'N/A' if wrong is None else wrong:>6}"


def device(rank: int, pid: int, host: str, local_rank: int, bus: str = "0x00", name: str = "CPU") -> str:
    return f"#  Rank {rank:2} Group  0 Pid {pid:6} on {host:>10} device {local_rank:2} [{bus}] {name}"


def footer(program: str, failed_checks: int, average: float) -> str:
    return (
        f"# Out of bounds values : {failed_checks} {'FAILED' if failed_checks else 'OK'}\n"
        f"# Avg bus bandwidth    : {average:.4g}\n#\n# Collective test concluded: {program}"
    )
