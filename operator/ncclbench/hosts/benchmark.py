"""Runs one benchmark as a series of calls to the user's function, and judges their logs as one launcher's."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ncclbench.api import text
from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.api.result import Result
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.launch import commands
from ncclbench.launch.commands import Command
from ncclbench.logs import markers, reader
from ncclbench.logs.segments import Reading
from ncclbench.planning.checks import ON_ONE_NODE
from ncclbench.planning.plan import Plan
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.verdict import context
from ncclbench.verdict.judge import judge


@dataclass(frozen=True)
class HostTest:
    """One start of nccl-tests."""

    hosts: list[str]
    command: list[str]
    """The program of each rank, and its flags."""
    env: dict[str, str]
    ranks_per_host: int | None
    """None for one on each GPU, where their number is not known."""
    timeout_seconds: int
    """After this long the ranks have hung, and `run` should end them."""


Run = Callable[[HostTest], str | bytes]


def measure(plan: Plan, hosts: list[str], run: Run, catalogue: Catalogue, knows_gpus: bool) -> Result:
    reading = reader.read_bytes("\n".join(_log(plan, hosts, run, knows_gpus)).encode())
    known = context.of_plan(plan, catalogue)
    if not knows_gpus:
        spec = plan.spec.model_copy(update={"gpus_per_node": None})
        known = replace(known, spec=spec, machine=None, platform=None, warnings=[])
    result = judge(reading, known)
    if stray := _ran_elsewhere(reading, hosts):
        return Result(phase="Error", reason=stray.code, message=stray.sentence, findings=[stray.finding])
    return result


def _log(plan: Plan, hosts: list[str], run: Run, knows_gpus: bool) -> Iterator[str]:
    """Yields each command's output between the markers that our launcher would print."""
    slots = plan.spec.gpus_per_node if knows_gpus else None

    def output(command: Command, on: list[str], ranks_per_host: int | None) -> list[str]:
        env = {"NCCL_DEBUG": "INFO"} | {name: str(value) for name, value in (plan.spec.env or {}).items()} | command.env
        program = f"{plan.spec.tests_path}/{command.program}" if plan.spec.tests_path else command.program
        env = {name: value for name, value in env.items() if value}
        log = run(HostTest(list(on), [program, *command.flags], env, ranks_per_host, plan.spec.timeout_seconds))
        if not isinstance(log, str | bytes):
            raise InputError(f"run must return the text of the log, and returned {type(log).__name__}")
        whole = text.decode(log) if isinstance(log, bytes) else log
        return [line for line in whole.splitlines() if markers.PREFIX not in line]

    yield f"{markers.PREFIX}begin {markers.pairs(runs=len(plan.runs), nodes=len(hosts), slots=slots)}"
    for host in hosts:
        yield f"{markers.PREFIX}worker {markers.pairs(host=host, node=host)}"
    for index, planned in enumerate(plan.runs):
        command = commands.of_run(plan, index, planned)
        yield f"{markers.PREFIX}run {command.marker}"
        yield from output(command, hosts, slots)
        yield f"{markers.PREFIX}exit"
    for marker, command, on, ranks_per_host in _checks(plan, hosts):
        yield f"{markers.PREFIX}check {marker}"
        yield from (markers.CHECK_PREFIX + line for line in output(command, on, ranks_per_host))
        yield f"{markers.PREFIX}checked"
    yield f"{markers.PREFIX}end reason={Code.Completed}"


def _checks(plan: Plan, hosts: list[str]) -> Iterator[tuple[str, Command, list[str], int | None]]:
    """Yields the marker, the command, the hosts and the ranks on each of every check that is sure to be wanted."""
    gpus = plan.spec.gpus_per_node
    for check in (each for each in plan.checks if not each.only_if_short):
        for rail in range(gpus or 1) if check.name == "rails" else [None]:
            command = commands.of_check(plan, check, rail)
            if check.name in ON_ONE_NODE:
                yield from ((f"{command.marker} worker={at}", command, [host], gpus) for at, host in enumerate(hosts))
            else:
                yield command.marker, command, hosts, 1 if check.name == "rails" else gpus


def _ran_elsewhere(reading: Reading, hosts: list[str]) -> OutcomeFinding | None:
    """A launcher may ignore the hosts that it is given, and then the log says nothing of them.

    A host may call itself by another name than its address, so only names that look like those asked for count.
    """
    asked = {_short(host) for host in hosts}
    named = {_short(device.host) for segment in reading.segments for device in segment.table.devices.values()}
    others = {name for name in named - asked if _shape(name) in map(_shape, asked)}
    if not others:
        return None
    return finding(Code.RanElsewhere, f"The test of {listed(hosts)} ran on {listed(sorted(others))}")


def _short(host: str) -> str:
    return host.partition(".")[0].lower()


def _shape(name: str) -> str:
    return re.sub(r"\d+", "0", name)
