"""What a launcher would print on simulated nodes. Every figure here is made up from a rate."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from testbed import nccl_tests

_LATENCY_SECONDS = 30e-6


@dataclass(frozen=True)
class Job:
    name: str
    """The benchmark's."""
    script: str
    nodes: list[str]

    @property
    def slots(self) -> int:
        return int(re.findall(r"slots=(\d+)", self.script)[0])


def opening(job: Job) -> str:
    workers = [f"worker host=w{index} node={node}" for index, node in enumerate(job.nodes)]
    about = re.findall(r"\b(?:platform|machine)=[\w.-]+", job.script.partition("\n")[0])
    begin = f"begin runs={len(_runs(job))} nodes={len(job.nodes)} slots={job.slots} {' '.join(about)}"
    return "".join(f"#ncclbench {line}\n" for line in (begin, "waiting", f"started at={time.time():.0f}", *workers))


def whole(job: Job, busbw_gbps: float, wrong: int = 0) -> str:
    runs = (
        f"#ncclbench run {marker}\n" + "\n".join(_table(job, collective, arguments.split(), busbw_gbps, wrong)) + "\n"
        f"#ncclbench exit status={7 if wrong else 0}\n"
        for marker, collective, arguments in _runs(job)
    )
    return f"{opening(job)}{''.join(runs)}#ncclbench end reason=Completed at={time.time():.0f}\n"


def _runs(job: Job) -> list[tuple[str, str, str]]:
    return re.findall(r"run '(index=\d+ collective=(\w+)[^']*)' .*_perf (-b .*)", job.script)


def _table(job: Job, collective: str, arguments: list[str], busbw_gbps: float, wrong: int) -> Iterator[str]:
    flags, ranks = dict(zip(arguments[::2], arguments[1::2], strict=True)), len(job.nodes) * job.slots
    yield f"# Collective test starting: {collective}_perf"
    for rank in range(ranks):
        worker, device = divmod(rank, job.slots)
        yield f"#  Rank {rank:2} Group  0 Pid {100 + rank:6} on w{worker} device {device:2} [0x00] CPU"
    yield nccl_tests.COLUMNS.rstrip()
    factor = nccl_tests.bus_factor(collective, ranks)
    for size in list(_sizes(flags)) * int(flags.get("-N", 1)):
        seconds = _LATENCY_SECONDS + size * factor / busbw_gbps / 1e9
        algbw = size / seconds / 1e9
        half = f"  {seconds * 1e6:9.2f}  {algbw:#10.4g}  {algbw * factor:#10.4g}  {wrong:6}"
        yield nccl_tests.row_start(collective, size, ranks) + half * 2
    yield f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}"
    yield f"# Avg bus bandwidth    : {busbw_gbps / 3:.4g}"


def _sizes(flags: dict[str, str]) -> Iterator[int]:
    size = int(flags["-b"])
    while size <= int(flags["-e"]):
        yield size
        size *= int(flags["-f"])
