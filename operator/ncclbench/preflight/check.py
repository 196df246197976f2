"""The stages of a preflight: what each node has, its GPUs alone, and then a scan of those that passed."""

import secrets
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ncclbench.api.base import counted
from ncclbench.api.codes import Code
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.scan import NcclScan, ScanSpec, ScanStatus
from ncclbench.api.spec import BenchmarkSpec, BenchmarkTemplate, Sizes
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.hosts import inventory
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.catalogue import CPU
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors import VENDORS
from ncclbench.preflight.bench import Bench, Devices
from ncclbench.scan.local import LocalExecutor
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Start
from ncclbench.scan.selection import pair_spec
from ncclbench.verdict.untabled_checks import model_in

T = TypeVar("T")
# As in a scan, a node with no peer to vouch for it must fail this often.
_FAILURES_ALONE = 3
# Any name that planning takes for an RDMA adapter.
_RDMA = {"rdma/shared_ib": 1.0}
# On CPUs the links may have any rate, so a first short test finds the size at which one operation takes this long.
_CPU_OPERATION_SECONDS = 0.04
_CPU_SIZES = (256 << 10, 64 << 20)
_CPU_ITERATIONS = 3
_SEE_THE_GPUS = "Check nvidia-smi there, and that the first process on each node may use all its GPUs."


@dataclass
class Findings:
    """All that a preflight has found, before it is put into words."""

    nodes: list[str]
    """Of the whole job."""
    alone: dict[str, OutcomeFinding] = field(default_factory=dict)
    """The fault of each node that failed by itself."""
    lost: dict[str, str] = field(default_factory=dict)
    scan: ScanStatus | None = None
    """Of the others, unless there were too few, or too many nodes had been lost for it to matter."""
    passed_alone: list[str] = field(default_factory=list)
    is_on_cpus: bool = False
    one_offs: dict[str, OutcomeFinding] = field(default_factory=dict)
    """The fault of each node that failed alone, and then passed."""


class Check:
    def __init__(self, bench: Bench, spec: ScanSpec, settings: Settings, domains: dict[str, str], spares: int) -> None:
        self._bench = bench
        self._team = bench.team
        self._spec = spec
        self._template = spec.template.spec if spec.template else BenchmarkSpec()
        self._settings = settings
        self._domains = domains
        self._spares = spares
        self._found = Findings([*self._team.nodes, *self._team.lost], lost=self._team.lost)
        self._model = ""

    def run(self) -> Findings:
        if not self._is_hopeless and (devices := self._take_stock()):
            self._test_alone(devices)
            if self._usable and not self._is_hopeless:
                self._test_together(devices)
        self._team.call_the_roll()
        return self._found

    @property
    def _is_hopeless(self) -> bool:
        """Whether so many nodes are gone that the job cannot run, and the answer should wait for nothing else."""
        return len(self._team.lost) > self._spares

    @property
    def _usable(self) -> list[str]:
        return [name for name in self._team.nodes if name not in self._found.alone and name not in self._team.lost]

    def _take_stock(self) -> Devices | None:
        """Returns what the test will use on each node, or None if no node can run it."""
        seen = {}
        for name, found in _on_each(self._bench.devices_of, self._usable).items():
            if isinstance(found, Devices):
                seen[name] = found
            else:
                self._found.alone[name] = found
        if not seen:
            return None
        has_gpus = any(each.gpus for each in seen.values()) or any(
            hello.has_gpu_driver or hello.gpus for hello in self._team.nodes.values()
        )
        is_named = self._template.machine or self._template.platform
        if self._template.platform == CPU or not (has_gpus or is_named):
            self._found.is_on_cpus = True
            return Devices(self._template.gpus_per_node or 1, CPU)
        usual = max(Counter(each.gpus for each in seen.values()).items(), key=lambda entry: entry[::-1])[0]
        for name, own in seen.items():
            wanted = self._template.gpus_per_node or self._team.nodes[name].gpus or usual
            # Where no node's PyTorch sees any, the next test says whether it was built for none.
            if own.gpus < wanted and any(each.gpus for each in seen.values()):
                message = f"PyTorch sees {counted(own.gpus, 'GPU')} on it, of {wanted}"
                self._found.alone[name] = finding(Code.MissingDevices, message, remedy=_SEE_THE_GPUS, nodes=[name])
        counts = [seen[name].gpus for name in self._usable]
        vendor = next(iter(seen.values())).vendor
        return Devices(self._template.gpus_per_node or max(min(counts), 1), vendor) if counts else None

    def _test_alone(self, devices: Devices) -> None:
        backend = "gloo" if self._found.is_on_cpus else "nccl"
        outputs = self._bench.compute(self._usable, backend, devices.gpus)
        faults = self._bench.judge_compute(outputs, devices.gpus, "alone-1")
        doubtful = [name for name, fault in faults.items() if not _is_proof(fault.code)]
        self._found.one_offs.update(faults)
        if doubtful and not self._is_hopeless:
            outputs |= self._bench.compute(doubtful, backend, devices.gpus)
            faults = {
                name: fault
                for name, fault in self._bench.judge_compute(outputs, devices.gpus, "alone-2").items()
                if name in faults
            }
        self._found.alone.update(faults)
        self._found.passed_alone = self._usable
        self._model = model_in(line for output in outputs.values() for line in output.lines)

    def _test_together(self, devices: Devices) -> None:
        platform = CPU if self._found.is_on_cpus else self._template.platform
        own = {"runner": "torch", "image": "the-job", "platform": platform, "gpus_per_node": devices.gpus}
        self._template = self._template.model_copy(update=own)
        nodes = self._as_nodes(devices)
        if len(nodes) == 1:
            self._test_one(nodes[0])
            return
        template = BenchmarkTemplate(spec=self._sized(nodes[:2]))
        changes = {"template": template, "topology_key": inventory.DOMAIN_LABEL, "max_untested": 0}
        scan = NcclScan(
            metadata=ObjectMeta(name="test", uid=secrets.token_hex(4)), spec=self._spec.model_copy(update=changes)
        )

        def measure(test: Start) -> PairResult:
            result = self._measure(test.name, test.benchmark(scan, self._settings), test.nodes)
            for name in executor.nodes.keys() & self._team.lost.keys():
                executor.nodes[name] = replace(executor.nodes[name], ready=False)
            if self._is_hopeless:
                scan.spec.cancel = True
            return result

        with ThreadPoolExecutor(len(nodes)) as threads:
            executor = LocalExecutor(nodes, measure, threads)
            executor.run(scan, self._settings)
        self._found.scan = scan.status

    def _test_one(self, node: Node) -> None:
        """Tests the links between the GPUs of a node that has no partner."""
        if self._template.gpus_per_node == 1:
            return
        spec = pair_spec.benchmark_for(
            ScanSpec(template=BenchmarkTemplate(spec=self._template)), [node], self._settings, False
        )
        for attempt in range(_FAILURES_ALONE):
            result = self._measure(f"node-{attempt}", spec.model_copy(update={"checks": []}), [node])
            if result.phase == "Passed":
                return
            assert result.phase in ("Failed", "Error")
            fault = self._found.one_offs[node.name] = OutcomeFinding(result.phase, result.findings[0])
            if _is_proof(fault.code):
                break
        self._found.alone[node.name] = fault

    def _as_nodes(self, devices: Devices) -> list[Node]:
        domains = {name: self._domains.get(name, "") for name in self._usable}
        nodes = inventory.as_nodes(domains, self._template, self._settings)
        if self._template.machine or self._template.platform:
            return nodes
        vendor = VENDORS[devices.vendor]
        has_rdma = any(hello.has_rdma for hello in self._team.nodes.values())
        allocatable = {vendor.resource: float(devices.gpus)} | (_RDMA if has_rdma else {})
        labels = {vendor.product_label: self._model.replace(" ", "-")}
        return [replace(node, labels=node.labels | labels, allocatable=allocatable) for node in nodes]

    def _sized(self, pair: list[Node]) -> BenchmarkSpec:
        """Returns the template with only large sizes. The time of small ones is Python's as much as the network's."""
        template = self._template
        if template.sizes and template.sizes.max:
            return template.model_copy(update={"sizes": Sizes(min=template.sizes.max, max=template.sizes.max)})
        usual = pair_spec.benchmark_for(
            ScanSpec(template=BenchmarkTemplate(spec=template)), pair, self._settings, False
        )
        assert usual.sizes
        if not self._found.is_on_cpus:
            sizes = usual.sizes.each()[-3:]
            return template.model_copy(update={"sizes": Sizes(min=sizes[0], max=sizes[-1], factor=usual.sizes.factor)})
        least, most = _CPU_SIZES
        brief = {"sizes": Sizes(min=least, max=least), "iterations": 1, "check": False, "checks": []}
        busbw = self._measure("sizing", usual.model_copy(update=brief), pair).busbw or 0
        size = min(max(1 << int(busbw * 1e9 * _CPU_OPERATION_SECONDS).bit_length() >> 1, least), most)
        return template.model_copy(
            update={"sizes": Sizes(min=size, max=size), "iterations": template.iterations or _CPU_ITERATIONS}
        )

    def _measure(self, title: str, spec: BenchmarkSpec, nodes: list[Node]) -> PairResult:
        names = [node.name for node in nodes]
        is_known = bool(self._template.machine or self._template.platform)
        return PairResult.of(self._bench.measure(title, make_plan(spec, nodes, self._settings), names, is_known), names)


def _is_proof(code: str) -> bool:
    """Wrong values and a GPU's own errors are never chance. Any other fault must come again."""
    return code == Code.GpuComputesWrong or table.entry(code).is_own


def _on_each(action: Callable[[str], T], names: list[str]) -> dict[str, T]:
    with ThreadPoolExecutor(len(names) or 1) as threads:
        return dict(zip(names, threads.map(action, names), strict=True))
