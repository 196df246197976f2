"""Runs plans on the nodes of a team, and judges them as the operator would."""

import re
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Protocol

from ncclbench.api.codes import Code
from ncclbench.api.result import Result
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.hosts import launcher_log
from ncclbench.hosts.launcher_log import Output
from ncclbench.launch import commands
from ncclbench.launch.commands import Command
from ncclbench.logs import reader
from ncclbench.logs.segments import Segment
from ncclbench.planning import checks
from ncclbench.planning.plan import Plan
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.preflight.messages import Hello
from ncclbench.pytorch.conductor import Test
from ncclbench.verdict import compute, context, survey, untabled_checks
from ncclbench.verdict.judge import judge
from ncclbench.verdict.tracing import Tracer

_DEVICES = re.compile(r"# Devices (\d{1,3}) of (\w+)")
# The first import of PyTorch from a shared disk can take minutes, and is no hang.
_STALLS_OF_AN_IMPORT = 5


class Nodes(Protocol):
    """A team, or a simulation of one."""

    nodes: dict[str, Hello]
    lost: dict[str, str]

    def run(self, names: list[str], test: Test, stall_seconds: int) -> Output: ...

    def read_devices(self, name: str) -> list[str]: ...

    def call_the_roll(self) -> None: ...


@dataclass(frozen=True)
class Devices:
    gpus: int
    vendor: str


class Bench:
    def __init__(
        self, team: Nodes, catalogue: Catalogue, stall_seconds: int, save_log: Callable[[str, bytes], None]
    ) -> None:
        self.team = team
        self._catalogue = catalogue
        self._stall_seconds = stall_seconds
        self._save_log = save_log
        self._readings: dict[str, list[str]] = {}

    def devices_of(self, name: str) -> Devices | OutcomeFinding:
        """Returns what a node's PyTorch sees, or why it could not say."""
        output = self.team.run([name], Test(["gloo", "devices"], {}, 1), _STALLS_OF_AN_IMPORT * self._stall_seconds)
        if output.stalled and not output.lost:
            remedy = "Look at the disk that it is on, or raise --stall-timeout."
            return finding(Code.StartTimeout, f"PyTorch had not loaded after {output.stalled} s", remedy=remedy)
        if not output.status and (found := _DEVICES.search("\n".join(output.lines))):
            return Devices(int(found[1]), found[2])
        log = launcher_log.of_one_step(name, output)
        self._save_log(f"devices-{name}", log)
        result = judge(reader.read_bytes(log), context.Context(is_elsewhere=True))
        assert result.findings and result.phase in ("Failed", "Error")
        return OutcomeFinding(result.phase, result.findings[0])

    def compute(self, names: list[str], backend: str, gpus: int) -> dict[str, Output]:
        """Runs the compute check on all these nodes at once, and reads their devices after it."""
        test = Test([backend, "compute"], checks.env_of("compute", None, ""), gpus)

        def on(name: str) -> Output:
            output = self.team.run([name], test, self._stall_seconds)
            self._readings[name] = self.team.read_devices(name)
            return output

        with ThreadPoolExecutor(len(names)) as threads:
            return dict(zip(names, threads.map(on, names), strict=True))

    def judge_compute(self, outputs: Mapping[str, Output], gpus: int, title: str) -> dict[str, OutcomeFinding]:
        """Returns the first fault of each node that has one. All GPUs of the job are each other's peers."""
        log = launcher_log.of_compute(self._workers(list(outputs)), gpus, outputs, self._readings)
        reading = reader.read_bytes(log)
        devices = survey.of(Segment(), reading.launch, context.Context())
        untabled = untabled_checks.read(reading, context.Context(), devices, Tracer(devices, [], reading.launch), None)
        faults = {node: own[0] for node, own in compute.faults_by_node(untabled, reading.launch, devices) if own}
        if faults:
            self._save_log(title, log)
        return faults

    def measure(self, title: str, plan: Plan, names: list[str], is_known: bool) -> Result:
        """`is_known` says that the user named the machine or the platform. Otherwise only the log says what ran."""

        def start(command: Command, on: list[str], ranks: int | None) -> Output:
            test = Test(commands.torch_words(plan, command), _variables_of_a_test(plan) | command.env, ranks or 1)
            return self.team.run(on, test, self._stall_seconds)

        def readings() -> list[str]:
            if any(check.name == "rails" for check in plan.checks):
                self._readings.update({name: self.team.read_devices(name) for name in names})
            return [line for name in names for line in self._readings.get(name, ())]

        log = launcher_log.of_plan(plan, self._workers(names), plan.spec.gpus_per_node, start, readings)
        known = replace(context.of_plan(plan, self._catalogue), is_elsewhere=True)
        if not is_known:
            known = replace(known, machine=None, platform=None, warnings=[])
        result = judge(reader.read_bytes(log), known)
        if result.phase != "Passed" or not result.bandwidth_judged:
            self._save_log(title, log)
        return result

    def _workers(self, names: list[str]) -> dict[str, str]:
        return {name: self.team.nodes[name].hostname for name in names}


def _variables_of_a_test(plan: Plan) -> dict[str, str]:
    return {name: str(value) for name, value in (plan.spec.env or {}).items()}
