"""What a launcher would print on simulated nodes. Every figure here is made up from a rate."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from testbed import nccl_tests

_LATENCY_SECONDS = 30e-6
# Of H100 nodes: a ring over a default all_reduce on two of them, and a ring inside one in GB/s.
RING_SHARE, NVLINK_GBPS = 0.75, 360


@dataclass(frozen=True)
class Job:
    name: str
    """The benchmark's."""
    script: str
    nodes: list[str]

    @property
    def slots(self) -> int:
        return int(re.findall(r"slots=(\d+)", self.script)[0])

    @property
    def is_torch(self) -> bool:
        return "program.pyz" in self.script

    @property
    def is_ring(self) -> bool:
        return "-x NCCL_ALGO=Ring" in self.script


@dataclass(frozen=True)
class Step:
    """One start of nccl-tests."""

    check: str | None
    rail: int | None
    workers: list[int]
    variant: str = ""


@dataclass(frozen=True)
class _Link:
    busbw_gbps: float
    latency_seconds: float
    gpu: str


class Behaviour:
    """How the nodes of a job behave. By default all their parts are alike."""

    gpu = "CPU"

    def __init__(self, job: Job, busbw_gbps: float) -> None:
        self.job, self.busbw = job, busbw_gbps

    def speed(self, step: Step) -> float:
        ring = self.busbw * (1 if self.job.is_ring or len(self.job.nodes) == 1 else RING_SHARE)
        of_checks = {"network": ring, "rails": ring / self.job.slots, "loopback": 42, "nvlink": NVLINK_GBPS}
        return of_checks[step.check] if step.check else self.busbw

    def latency_seconds(self, step: Step) -> float:
        return _LATENCY_SECONDS

    def debug_lines(self, step: Step) -> list[str]:
        return []

    def readings(self) -> str:
        return ""


def opening(job: Job) -> str:
    workers = [f"worker host=w{index} node={node}" for index, node in enumerate(job.nodes)]
    about = re.findall(r"\b(?:platform|machine|checks|pairs)=[\w.-]+", job.script.partition("\n")[0])
    runs = len(re.findall(r"run 'index=", job.script))
    begin = f"begin runs={runs} nodes={len(job.nodes)} slots={job.slots} {' '.join(about)}"
    return "".join(f"#ncclbench {line}\n" for line in (begin, "waiting", f"started at={time.time():.0f}", *workers))


def whole(job: Job, busbw_gbps: float, wrong: int = 0) -> str:
    return played(Behaviour(job, busbw_gbps), wrong)


def played(behaviour: Behaviour, wrong: int = 0) -> str:
    """Follows the steps of the launcher's script."""
    job, lines, last_speed, is_short, is_skipped = behaviour.job, [], 0.0, False, False
    for command in job.script.partition("benchmarks() {\n")[2].partition("\n}")[0].splitlines():
        word, _, rest = command.strip().partition(" ")
        if word in ("if", "fi"):
            is_skipped = not is_short if "fell_short" in rest else word == "if" and wrong > 0
        elif word == "short_of" and not is_skipped:
            is_short = is_short or (last_speed < float(rest.split()[0]) and not wrong)
        elif not is_skipped:
            for marker, step in _steps(job, word, rest):
                last_speed = behaviour.speed(step)
                lines += _printed(behaviour, marker, step, rest, last_speed, wrong)
            lines += ["#ncclbench soaked collectives=1\n"] if word == "soak" else []
    return f"{opening(job)}{''.join(lines)}{behaviour.readings()}#ncclbench end reason=Completed at={time.time():.0f}\n"


def _steps(job: Job, word: str, rest: str) -> list[tuple[str, Step]]:
    marker, everyone = rest.split("'")[1], list(range(len(job.nodes)))
    values = dict(pair.split("=", 1) for pair in marker.split())
    rail = int(values["rail"]) if "rail" in values else None
    if word == "check_each":
        return [(f"{marker} worker={each}", Step(values["name"], None, [each])) for each in everyone]
    return [(marker, Step(values.get("name"), rail, everyone, unquote(values.get("variant", ""))))]


def _printed(behaviour: Behaviour, marker: str, step: Step, command: str, speed: float, wrong: int) -> list[str]:
    collective, arguments = re.findall(r"(\w+?)(?:_perf)? (-b .*)", command)[0]
    slots = 1 if step.check == "rails" else behaviour.job.slots
    link = _Link(speed, behaviour.latency_seconds(step), behaviour.gpu)
    lines = [*behaviour.debug_lines(step), *_table(step.workers, slots, collective, arguments.split(), link, wrong)]
    lines, status = "\n".join(lines).splitlines(), f"status={7 if wrong else 0}"
    if step.check:
        return [
            f"#ncclbench {line}\n"
            for line in (f"check {marker}", *(f"| {each}" for each in lines), f"checked {status}")
        ]
    return [f"{line}\n" for line in (f"#ncclbench run {marker}", *lines, f"#ncclbench exit {status}")]


def _table(
    workers: list[int], slots: int, collective: str, arguments: list[str], link: _Link, wrong: int
) -> Iterator[str]:
    flags, ranks = dict(zip(arguments[::2], arguments[1::2], strict=True)), len(workers) * slots
    yield f"# Collective test starting: {collective}_perf"
    for rank in range(ranks):
        worker, device = divmod(rank, slots)
        yield f"#  Rank {rank:2} Group  0 Pid {100 + rank:6} on w{workers[worker]} device {device:2} [0x00] {link.gpu}"
    yield nccl_tests.COLUMNS.rstrip()
    factor = nccl_tests.bus_factor(collective, ranks)
    for size in list(_sizes(flags)) * int(flags.get("-N", 1)):
        seconds = link.latency_seconds + size * factor / link.busbw_gbps / 1e9
        algbw = size / seconds / 1e9
        half = f"  {seconds * 1e6:9.2f}  {algbw:#10.4g}  {algbw * factor:#10.4g}  {wrong:6}"
        yield nccl_tests.row_start(collective, size, ranks) + half * 2
    yield f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}"
    yield f"# Avg bus bandwidth    : {link.busbw_gbps / 3:.4g}"


def _sizes(flags: dict[str, str]) -> Iterator[int]:
    size = int(flags["-b"])
    while size <= int(flags["-e"]):
        yield size
        size *= int(flags["-f"])
