"""The nodes of a job as a preflight's leader sees them, with made-up H100s and figures."""

import random
import threading
from collections import Counter
from dataclasses import dataclass, field

from ncclbench.api.scan import ScanSpec
from ncclbench.hosts.launcher_log import Output
from ncclbench.platforms.settings import Settings
from ncclbench.preflight import outcome
from ncclbench.preflight.bench import Bench
from ncclbench.preflight.check import Check
from ncclbench.preflight.messages import Hello
from ncclbench.pytorch.conductor import Test
from testbed import nccl_tests

_GPU = "NVIDIA H100 80GB HBM3"
_GPUS = 8
# In GB/s: a ring over two nodes, one rail, and one node alone.
_RING, _RAIL, _NVLINK = 365, 46, 355
SLOW_RAIL = 3


@dataclass
class SimulatedTeam:
    size: int
    faults: dict[str, str] = field(default_factory=dict)
    """By node: `slow rail`, `slow gpu`, `lacks a gpu`, `hangs`, `dies` or `no torch`."""
    lost: dict[str, str] = field(default_factory=dict)
    tests_of_pairs: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        names = [f"gpu-{index:04}" for index in range(self.size)]
        self.nodes = {
            name: Hello(rank=rank, name=name, hostname=name, has_gpu_driver=True, has_rdma=True)
            for rank, name in enumerate(names)
        }
        self._chance = random.Random(self.size)
        self._lock = threading.Lock()

    def preflight(self, spec: ScanSpec | None = None, policy: outcome.Policy | None = None) -> outcome.Outcome:
        settings = Settings(allow_privileged_platforms=["*"])
        policy = policy or outcome.Policy()
        bench = Bench(self, settings.catalogue, 120, lambda name, log: None)
        return outcome.conclude(Check(bench, spec or ScanSpec(), settings, {}, policy.spares).run(), policy)

    def read_devices(self, name: str) -> list[str]:
        return []

    def call_the_roll(self) -> None:
        return None

    def run(self, names: list[str], test: Test, stall_seconds: int) -> Output:
        faults = {self.faults.get(name) for name in names}
        if "no torch" in faults:
            return Output(["PyTorch cannot be imported by python3: No module named 'torch'"], 1)
        if test.arguments[1] == "devices":
            return Output([f"# Devices {_GPUS - ('lacks a gpu' in faults)} of nvidia"], 0)
        if test.arguments[1] == "compute":
            speeds = [350 if "slow gpu" in faults and index == 5 else 700 for index in range(test.ranks_per_node)]
            lines = [
                f"# Compute device {at} [0x00] tflops {each} copy 2900 wrong 0 {_GPU}" for at, each in enumerate(speeds)
            ]
            return Output(lines, 0)
        if dying := next((name for name in names if self.faults.get(name) == "dies"), None):
            self.lost[dying] = "went away"
            return Output([], 1, lost=dying)
        if names[1:] and "hangs" in faults:
            return Output([], 124, stalled=stall_seconds)
        return Output(self._table(names, test, "slow rail" in faults), 0)

    def _table(self, names: list[str], test: Test, is_slow: bool) -> list[str]:
        rail = test.changes.get("NCCL_TESTS_DEVICE")
        if not names[1:]:
            busbw: float = _NVLINK
        elif rail:
            busbw = _RAIL / (2 if is_slow and rail == str(SLOW_RAIL) else 1)
        else:
            busbw = _RING / (2 if is_slow else 1)
        with self._lock:
            busbw *= self._chance.gauss(1, 0.01)
            self.tests_of_pairs.update(names if names[1:] and not rail else ())
        ranks = len(names) * test.ranks_per_node
        flags = dict(zip(test.arguments[2::2], test.arguments[3::2], strict=True))
        lines = ["# PyTorch 2.7.0 with backend nccl", "# Collective test starting: all_reduce_perf"]
        for rank in range(ranks):
            host = names[rank // test.ranks_per_node]
            lines.append(f"#  Rank {rank} Group 0 Pid {rank + 100} on {host} device {rank % _GPUS} [0x00] {_GPU}")
        lines += nccl_tests.COLUMNS.splitlines()
        size = int(flags["-b"])
        while size <= int(flags["-e"]):
            algbw = busbw / nccl_tests.bus_factor("all_reduce", ranks)
            half = f"  {size / algbw / 1e3:9.2f}  {algbw:7.2f}  {busbw:7.2f}  0"
            lines.append(nccl_tests.row_start("all_reduce", size, ranks) + half * 2)
            size *= int(flags["-f"])
        return [*lines, "# Out of bounds values : 0 OK", f"# Avg bus bandwidth    : {busbw:.2f}"]
