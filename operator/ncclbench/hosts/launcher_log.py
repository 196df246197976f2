"""Runs a plan's steps through a function, and writes the log that our launcher in a pod would have printed."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from ncclbench.api.codes import Code
from ncclbench.launch import commands
from ncclbench.launch.commands import Command
from ncclbench.logs import lines, markers
from ncclbench.planning.checks import ON_ONE_NODE
from ncclbench.planning.plan import Plan


@dataclass(frozen=True)
class Output:
    """Of one start of the ranks."""

    lines: list[str]
    status: int | None = None
    stalled: int | None = None
    """The seconds with no progress after which they were ended."""
    lost: str | None = None
    """A node that went away meanwhile."""


# Takes the command, the nodes, and the ranks on each.
Start = Callable[[Command, list[str], int | None], Output]


def of_plan(
    plan: Plan, hosts: Mapping[str, str], slots: int | None, start: Start, readings: Callable[[], list[str]] = list
) -> bytes:
    """`hosts` gives each node's own name for itself."""
    names = list(hosts)
    log = _opening(hosts, slots, len(plan.runs))
    output = Output([])
    for index, planned in enumerate(plan.runs):
        command = commands.of_run(plan, index, planned)
        output = start(command, names, slots)
        log += _run(command.marker, output)
        if output.stalled or output.lost:
            return _joined([*log, _end(output)])
    # A run that has failed is a verdict already.
    for marker, checked in () if output.status else _checks(plan, names, start):
        log += _check(marker, checked)
        if checked.lost:
            return _joined([*log, _end(checked)])
    return _joined([*log, *readings(), _end(Output([]))])


def of_one_step(node: str, output: Output) -> bytes:
    return _joined([*_opening({node: node}, 1, 1), *_run("index=0", output), _end(output)])


def of_compute(
    hosts: Mapping[str, str], slots: int, outputs: Mapping[str, Output], readings: Mapping[str, list[str]]
) -> bytes:
    log = _opening(hosts, slots, 0)
    for at, name in enumerate(hosts):
        log += [*_check(markers.pairs(name="compute", worker=at), outputs[name]), *readings.get(name, ())]
    return _joined([*log, _end(Output([]))])


def _checks(plan: Plan, names: list[str], start: Start) -> Iterator[tuple[str, Output]]:
    """Runs every check that is sure to be wanted, and yields its marker and output."""
    gpus = plan.spec.gpus_per_node
    for check in (each for each in plan.checks if not each.only_if_short):
        for rail in range(gpus or 1) if check.name == "rails" else [None]:
            command = commands.of_check(plan, check, rail)
            if check.name not in ON_ONE_NODE:
                yield command.marker, start(command, names, 1 if check.name == "rails" else gpus)
                continue
            with ThreadPoolExecutor() as threads:
                started = [threads.submit(start, command, [name], gpus) for name in names]
            yield from ((f"{command.marker} worker={at}", each.result()) for at, each in enumerate(started))


def _marker(event: str, **values: object) -> str:
    return f"{markers.PREFIX}{event} {markers.pairs(**values)}"


def _opening(hosts: Mapping[str, str], slots: int | None, runs: int) -> list[str]:
    workers = (_marker("worker", host=host, node=node, address=node) for node, host in hosts.items())
    return [_marker("begin", runs=runs, nodes=len(hosts), slots=slots), *workers]


def _own_lines(output: Output) -> list[str]:
    return [line for line in output.lines if markers.PREFIX not in line]


def _run(marker: str, output: Output) -> list[str]:
    return [f"{markers.PREFIX}run {marker}", *_own_lines(output), _marker("exit", status=output.status)]


def _check(marker: str, output: Output) -> list[str]:
    shown = (markers.CHECK_PREFIX + lines.TAG.sub("", line) for line in _own_lines(output))
    return [f"{markers.PREFIX}check {marker}", *shown, _marker("checked", status=output.status, stalled=output.stalled)]


def _end(last: Output) -> str:
    if last.lost:
        return _marker("end", reason=Code.WorkerLost, host=last.lost)
    if last.stalled:
        return _marker("end", reason=Code.CollectiveHung, seconds=last.stalled)
    return _marker("end", reason=Code.Completed)


def _joined(log: list[str]) -> bytes:
    return "".join(f"{line}\n" for line in log).encode()
