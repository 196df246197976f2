"""Benchmarks and scans of H100 nodes with one faulty part. The workers' real script reads the stand-in devices."""

import os
import random
import subprocess
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ncclbench import judge_log, read_log
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.result import Result
from ncclbench.api.scan import NcclScan, ScanSpec, ScanStatus
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.launch import script
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan.local import LocalExecutor
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Start
from testbed import simulated_logs
from testbed.simulated_hardware import FAULTS, Hardware
from testbed.simulated_logs import Behaviour, Job, Step

LABELS = {"node.coreweave.cloud/type": "gd-8xh100ib-i128"}
DEVICES = {"nvidia.com/gpu": 8.0, "rdma/ib": 64.0}
_SETTINGS = Settings()
# In GB/s: one adapter, and the most that two nodes reach when they reduce inside each first.
_RAIL, _TWO_NODES = 47.5, 480
# In a sweep: each variant's bandwidth and latency, over those of NCCL's own choice.
_VARIANTS = {
    "NCCL_ALGO=Ring,NCCL_PROTO=LL": (0.3, 0.9),
    "NCCL_ALGO=Ring,NCCL_PROTO=Simple": (0.97, 1.8),
    "NCCL_ALGO=Tree,NCCL_PROTO=LL": (0.25, 0.7),
    "NCCL_ALGO=Tree,NCCL_PROTO=Simple": (1.08, 1.4),
}


class Worker:
    """Runs the script with which a worker reads its devices, on the tree in a folder."""

    def __init__(self, folder: Path, limit_seconds: int = 20, shell: str = "/bin/sh") -> None:
        self.root, self._state, self._shell = folder / "root", folder / "state", shell
        self._state.mkdir()
        for name, text in script.reader_files(True, limit_seconds).items():
            (self._state / name).write_text(text)

    def ask(self, *words: str) -> str:
        own = {"NCCLBENCH_ROOT": str(self.root), "NCCLBENCH_NODE": "NODE", "PATH": f"{self.root}/bin:{os.defpath}"}
        command = [self._shell, str(self._state / "devices"), *words]
        return subprocess.run(command, env=own, capture_output=True, text=True, timeout=100).stdout

    def before(self) -> None:
        self.ask("begin")

    def under_load(self) -> None:
        (self._state / "under_load").write_text(self.ask("links"))


@cache
def readings_of(hardware: Hardware) -> str:
    with tempfile.TemporaryDirectory() as folder:
        worker = Worker(Path(folder))
        hardware.write(worker.root, "before")
        worker.before()
        hardware.write(worker.root, "load")
        worker.under_load()
        hardware.write(worker.root, "after")
        return worker.ask("after")


@dataclass
class Fleet:
    hardware: dict[str, Hardware]
    share: float
    """What is left of a faulty part's speed, where its kind of fault does not fix that."""
    chance: random.Random
    noise: float = 0.02

    def rail(self, node: str, place: int) -> float:
        own = self.hardware[node]
        return _RAIL * ((FAULTS[own.fault][1] or self.share) if own.fault and own.place == place else 1)

    def nvlink(self, node: str) -> float:
        fault = self.hardware[node].fault
        return (FAULTS[fault][2] or self.share) if fault else 1

    def log(self, job: Job) -> str:
        return simulated_logs.played(_Parts(job, self))

    def benchmark(self, spec: BenchmarkSpec, names: list[str]) -> Result:
        plan = make_plan(spec, _nodes(names), _SETTINGS)
        job = Job("", script.launcher_with(plan, "")[-1], names)
        return judge_log(read_log(self.log(job)), plan)

    def scan(self, spec: ScanSpec | None = None) -> ScanStatus:
        scan = NcclScan(metadata=ObjectMeta(name="scan", uid="12345"), spec=spec or ScanSpec())

        def measure(test: Start) -> PairResult:
            names = [node.name for node in test.nodes]
            return PairResult.of(self.benchmark(test.benchmark(scan, _SETTINGS), names), names)

        LocalExecutor(_nodes(list(self.hardware)), measure).run(scan, _SETTINGS)
        return scan.status


def _nodes(names: list[str]) -> list[Node]:
    return [Node(name, LABELS | {"kubernetes.io/hostname": name}, DEVICES) for name in names]


class _Parts(Behaviour):
    """NCCL gives each rail the same share, so the slowest sets the pace."""

    gpu = "NVIDIA H100 80GB HBM3"

    def __init__(self, job: Job, fleet: Fleet) -> None:
        super().__init__(job, 0)
        self._fleet = fleet

    def speed(self, step: Step) -> float:
        fleet, nodes = self._fleet, [self.job.nodes[each] for each in step.workers]
        nvlink, slowest = min(map(fleet.nvlink, nodes)), min(fleet.rail(node, at) for node in nodes for at in range(8))
        if step.rail is not None:  # a GPU whose port is down borrows the next one's
            speed = min(
                _RAIL if fleet.hardware[node].fault == "adapter down" else fleet.rail(node, step.rail) for node in nodes
            )
        elif step.check == "loopback":
            speed = 0.9 * slowest
        elif len(nodes) == 1:
            speed = nvlink * (simulated_logs.NVLINK_GBPS if step.check or self.job.is_ring else 470)
        elif len(nodes) == 2 and not (step.check or self.job.is_ring):
            speed = min(14 * slowest, nvlink * _TWO_NODES)
        else:
            speed = min(8 * slowest, nvlink * 375)
        return speed * _VARIANTS.get(step.variant, (1, 1))[0] * fleet.chance.gauss(1, fleet.noise)

    def latency_seconds(self, step: Step) -> float:
        return super().latency_seconds(step) * _VARIANTS.get(step.variant, (1, 1))[1]

    def debug_lines(self, step: Step) -> list[str]:
        lines = []
        for worker in step.workers:
            origin, names = (
                f"w{worker}:7:7 [0] NCCL INFO",
                self._fleet.hardware[self.job.nodes[worker]].listed_adapters(),
            )
            listing = " ".join(f"[{number}]{name}:1/IB" for number, name in enumerate(names))
            lines.append(f"{origin} NET/IB : Using {listing} [RO]; OOB eth0:10.0.0.{worker}<0>")
            # The launcher keeps such a line for only some hosts.
            if step.rail is not None and self._fleet.chance.random() < 0.5:
                own = f"mlx5_{step.rail}" if f"mlx5_{step.rail}" in names else f"mlx5_{step.rail ^ 1}"
                lines.append(f"{origin} Channel 00/0 : 0[0] -> 1[0] [send] via NET/IB/{names.index(own)}/GDRDMA")
        return lines

    def readings(self) -> str:
        hardware = {node: self._fleet.hardware[node] for node in self.job.nodes}
        has_a_fault = any(each.fault for each in hardware.values())
        return "".join(
            readings_of(replace(each, is_victim=has_a_fault)).replace("node=NODE", f"node={node}")
            for node, each in hardware.items()
        )
