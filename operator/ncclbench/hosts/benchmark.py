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
from ncclbench.hosts import launcher_log
from ncclbench.hosts.launcher_log import Output
from ncclbench.hosts.names import HostNames
from ncclbench.launch.commands import Command
from ncclbench.logs import reader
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

        def start(command: Command, on: list[str], ranks_per_host: int | None) -> Output:
            log = self._output(plan, command, on, ranks_per_host)
            faults.extend(self._not_as_asked(log, on))
            return Output(log.splitlines())

        slots = plan.spec.gpus_per_node if self._knows_gpus else None
        reading = reader.read_bytes(launcher_log.of_plan(plan, {host: host for host in hosts}, slots, start))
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
