"""Runs one benchmark as a series of calls to the user's function, and judges their logs as one launcher's."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from ncclbench.api import text
from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.api.result import Result
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.hosts.names import HostNames
from ncclbench.launch import commands
from ncclbench.launch.commands import Command
from ncclbench.logs import lines, markers, reader
from ncclbench.planning.checks import ON_ONE_NODE
from ncclbench.planning.plan import Plan
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.scan.from_logs import BY_THE_SCHEDULER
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


class Runner:
    """Runs the benchmarks of one scan."""

    def __init__(self, run: Run, fleet: Iterable[str], catalogue: Catalogue, knows_gpus: bool) -> None:
        self._run = run
        self._names = HostNames(fleet)
        self._catalogue = catalogue
        self._knows_gpus = knows_gpus

    def measure(self, plan: Plan, hosts: list[str]) -> Result:
        faults: list[OutcomeFinding] = []
        reading = reader.read_bytes("\n".join(self._log(plan, hosts, faults)).encode())
        known = context.of_plan(plan, self._catalogue)
        if not self._knows_gpus:
            spec = plan.spec.model_copy(update={"gpus_per_node": None})
            known = replace(known, spec=spec, machine=None, platform=None, warnings=[])
        result = judge(reading, known)
        # Whatever the scheduler did, a failure that was measured on the right hosts stands.
        fault = next((each for each in faults if result.phase != "Failed" or each.code == Code.RanElsewhere), None)
        if fault:
            return Result(phase="Error", reason=fault.code, message=fault.sentence, findings=[fault.finding])
        return result

    def _log(self, plan: Plan, hosts: list[str], faults: list[OutcomeFinding]) -> Iterator[str]:
        """Yields each command's output between the markers that our launcher would print."""
        slots = plan.spec.gpus_per_node if self._knows_gpus else None

        def output(command: Command, on: list[str], ranks_per_host: int | None) -> list[str]:
            log = self._output(plan, command, on, ranks_per_host)
            faults.extend(self._not_as_asked(log, on))
            return [line for line in log.splitlines() if markers.PREFIX not in line]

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
            yield from (markers.CHECK_PREFIX + lines.TAG.sub("", line) for line in output(command, on, ranks_per_host))
            yield f"{markers.PREFIX}checked"
        yield f"{markers.PREFIX}end reason={Code.Completed}"

    def _output(self, plan: Plan, command: Command, hosts: list[str], ranks_per_host: int | None) -> str:
        spec = plan.spec
        asked = {"NCCL_DEBUG": "INFO"} | {name: str(value) for name, value in (spec.env or {}).items()} | command.env
        env = {name: value for name, value in asked.items() if value}
        program = f"{spec.tests_path}/{command.program}" if spec.tests_path else command.program
        log = self._run(HostTest(list(hosts), [program, *command.flags], env, ranks_per_host, spec.timeout_seconds))
        if not isinstance(log, str | bytes):
            raise InputError(f"run must return the text of the log, and returned {type(log).__name__}")
        return text.decode(log) if isinstance(log, bytes) else log

    def _not_as_asked(self, log: str, hosts: list[str]) -> Iterator[OutcomeFinding]:
        """Yields the signs that a command did not run as it was asked to, and so says nothing of these hosts."""
        if line := BY_THE_SCHEDULER.search(log):
            yield finding(Code.Cancelled, "The scheduler did not let the test run", remedy="", evidence=line[0])
        for segment in reader.read_bytes(log.encode()).segments:
            ranks = Counter(device.host for device in segment.table.devices.values())
            if others := self._names.strangers(ranks, hosts):
                yield finding(Code.RanElsewhere, f"The test of {listed(hosts)} ran on {listed(others)}")
            elif segment.table.has_footer and len(set(ranks.values())) > 1:
                counts = listed(f"{count} on {host}" for host, count in ranks.items())
                yield finding(Code.TooFewRanks, f"The hosts differ in their ranks: {counts}", remedy="")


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
