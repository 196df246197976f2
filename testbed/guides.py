"""Runs the commands of docs/guides on simulated H100 nodes. `make guides` writes their output into the pages."""

import os
import random
import re
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ncclbench.api.spec import BenchmarkSpec
from ncclbench.launch import script
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.settings import Settings
from testbed import cluster as clusters
from testbed import guarded, tools
from testbed.benchmarks import User
from testbed.cluster import Cluster
from testbed.shell import REPOSITORY, stop_on_signals, until
from testbed.simulated_hardware import Hardware
from testbed.simulated_logs import Behaviour, Job, Step, played
from testbed.simulated_nodes import Play, SimulatedNodes, simulated_nodes
from testbed.simulated_parts import DEVICES, LABELS, Fleet

PAGES = sorted((REPOSITORY / "docs/guides").glob("*.md"))
VALUES = {"nodeActions": {"allow": "Taint"}, "clusterName": "example"}
# A comment says what happens to the nodes meanwhile. A command may have a here-document, and is followed by its output.
_STEP = re.compile(
    r"^<!-- meanwhile: (?P<event>.+) -->$|^\$ (?P<command>.*<<END\n(?s:.*?)\nEND|.*)\n(?P<output>(?:(?!\$ |```).*\n)*)",
    re.M,
)
_NODES = [f"gpu-{index}" for index in range(1, 7)]
FAULTY = "gpu-4"
_WIDTH = 118
# The answer comes first, so the end of a long output matters little.
_FIRST_LINES = 12
_LAST_LINES = 3


@dataclass(frozen=True)
class Ran:
    command: str
    documented: str
    status: int
    output: str
    errors: str


class _TrainingImage(Behaviour):
    """One whose settings leave NCCL a single adapter."""

    gpu = "NVIDIA H100 80GB HBM3"

    def debug_lines(self, step: Step) -> list[str]:
        messages = ("NCCL version 2.26.2+cuda12.2", "NCCL_IB_HCA set to mlx5_0", "Using network IB")
        return ["# PyTorch 2.7.0 with backend nccl", *(f"w0:1:1 [0] NCCL INFO {each}" for each in messages)]


class ExampleFleet:
    """The nodes of the guides, and of the simulated demo."""

    def __init__(self, nodes: SimulatedNodes) -> None:
        self._nodes = nodes
        self._fleet = Fleet(
            {name: Hardware(batch=at) for at, name in enumerate(_NODES)}, 0.5, random.Random(0), noise=0.004
        )
        self.log = self._fleet.log
        devices = {key: f"{count:g}" for key, count in DEVICES.items()}
        for name in _NODES:
            nodes.add(name, LABELS | {"topology.kubernetes.io/zone": "zone-a"}, devices)
        nodes.usual_play = lambda job: Play(played(_TrainingImage(job, 95)) if job.is_torch else self.log(job))

    def set_fault(self, is_faulty: bool) -> None:
        """A repair ends with a reboot."""
        self._fleet.hardware[FAULTY] = replace(
            self._fleet.hardware[FAULTY], fault="adapter at x8" if is_faulty else None, place=3
        )
        if not is_faulty:
            self._nodes.reboot(FAULTY)


class Reader:
    """Follows one page, in an empty folder."""

    def __init__(self, cluster: Cluster, nodes: SimulatedNodes, folder: Path) -> None:
        self._cluster, self._fleet, self._folder = cluster, ExampleFleet(nodes), folder
        self.steps: list[Ran] = []

    def follow(self, page: str) -> str:
        """Returns the page with today's output."""
        return _STEP.sub(self._step, page)

    def _step(self, step: re.Match[str]) -> str:
        if step["event"]:
            self._happen(step["event"])
            return step[0]
        folders = (Path(sys.executable).parent, tools.kubernetes("kubectl").parent, os.environ["PATH"])
        environment = self._cluster.environment | {"PATH": os.pathsep.join(map(str, folders))}
        done = subprocess.run(
            ["bash", "-c", step["command"]],
            cwd=self._folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=400,
        )
        self.steps.append(Ran(step["command"], step["output"], done.returncode, _shortened(done.stdout), done.stderr))
        return f"$ {step['command']}\n{self.steps[-1].output}"

    def _happen(self, event: str) -> None:
        match event:
            case "an adapter fails":
                self._fleet.set_fault(True)
            case "it is repaired":
                self._fleet.set_fault(False)
            case "the guard tests every node":
                guards = User(self._cluster, kind="NcclGuard")
                until(lambda: guards.status("fleet").get("counts", {}).get("due") == 0, event, 300)
                until(lambda: "active" not in guards.status("fleet"), event, 300)
            case "the guard clears it":
                until(lambda: guarded.MARK not in guarded.taints(guarded.node(self._cluster, FAULTY)), event, 300)
            case "Slurm runs the pairs":
                self._write_logs_of_pairs()
            case _:
                raise ValueError(f"a guide has the unknown event {event}")

    def _write_logs_of_pairs(self) -> None:
        (self._folder / "logs").mkdir()
        spec = {"machine": "gd-8xh100ib-i128", "env": {"NCCL_ALGO": "Ring"}, "checks": []}
        command = script.launcher_with(make_plan(BenchmarkSpec.model_validate(spec), [], Settings()), "")[-1]
        for step in (1, 2):
            for pair in zip(_NODES, _NODES[step:] + _NODES[:step], strict=True):
                log = re.sub(r"(?m)^#ncclbench.*\n", "", self._fleet.log(Job("", command, list(pair))))
                for index, host in enumerate(pair):
                    log = re.sub(rf"\bw{index}\b", host, log)
                (self._folder / f"logs/{'+'.join(pair)}.out").write_text(log)


def _shortened(output: str) -> str:
    """As a terminal would wrap it. The list of versions and the middle of a long output are left out."""
    lines = []
    for line in re.sub(r"\nEnvironment: .*\n", "", output).rstrip().splitlines():
        is_table = "  " in line.strip() or "──" in line
        if is_table:
            lines.append(line.rstrip() if len(line.rstrip()) <= _WIDTH else f"{line[:_WIDTH]}…")
        else:
            lines += textwrap.wrap(line, _WIDTH, subsequent_indent="  ", break_on_hyphens=False) or [""]
    if len(lines) > _FIRST_LINES + _LAST_LINES + 1:
        lines[_FIRST_LINES:-_LAST_LINES] = ["…"]
    return "".join(f"{line}\n" for line in lines)


@contextmanager
def reader(cluster: Cluster, nodes: SimulatedNodes) -> Iterator[Reader]:
    nodes.remove_all()
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Reader(cluster, nodes, Path(folder))
        finally:
            User(cluster).clear()


def main(names: list[str]) -> None:
    stop_on_signals()
    with clusters.without_nodes() as cluster, simulated_nodes(cluster) as nodes:
        cluster.install_chart(VALUES)
        with cluster.local_operator():
            for page in (each for each in PAGES if each.stem in names or not names):
                with reader(cluster, nodes) as one:
                    page.write_text(one.follow(page.read_text()))
                for step in one.steps:
                    print(f"{page.stem}: {step.status} from {step.command.splitlines()[0]}", flush=True)
                    if step.status > 1:
                        print(step.errors)


if __name__ == "__main__":
    main(sys.argv[1:])
