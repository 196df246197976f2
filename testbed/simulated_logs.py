"""What a launcher would print on simulated nodes. Every figure here is made up from a rate."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from ncclbench.api.collectives import SHARED, bus_factor
from ncclbench.probe import flags, table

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
    asked, ranks = flags.parse(arguments), len(job.nodes) * job.slots
    yield f"# Collective test starting: {collective}_perf"
    yield from (table.device(rank, 100 + rank, f"w{rank // job.slots}", rank % job.slots) for rank in range(ranks))
    yield table.HEADER
    factor = bus_factor(collective, ranks)
    for size in list(flags.sizes(asked)) * asked.run_cycles:
        seconds = _LATENCY_SECONDS + size * factor / busbw_gbps / 1e9
        half = table.half(seconds, size / seconds / 1e9, size * factor / seconds / 1e9, wrong)
        yield table.lead(size, size // 4 // (ranks if collective in SHARED else 1), "float", "sum", -1) + half * 2
    yield table.footer(f"{collective}_perf", wrong, busbw_gbps / 3)
