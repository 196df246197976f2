"""Traces a measured shortfall to parts. A reading explains a shortfall, and never accuses by itself."""

from collections import defaultdict

from ncclbench.api.base import listed
from ncclbench.api.result import Link, OddReading, Part
from ncclbench.devices import fabric
from ncclbench.devices.hosts import Device, Host
from ncclbench.devices.oddities import Oddity
from ncclbench.logs.markers import Launch
from ncclbench.verdict.checks import JudgedCheck
from ncclbench.verdict.survey import DeviceSurvey

_MOST_READINGS = 32


def as_parts(oddities: list[Oddity]) -> list[Part]:
    """One for each device."""
    texts: dict[Device, list[str]] = defaultdict(list)
    for each in oddities:
        texts[each.device].append(each.text)
    return [device.as_part("; ".join(dict.fromkeys(own))) for device, own in texts.items()]


class Tracer:
    def __init__(self, survey: DeviceSurvey, checks: list[JudgedCheck], launch: Launch) -> None:
        self._survey, self._checks, self._launch = survey, checks, launch
        self._used: set[int] = set()

    def of_rail(self, rail: JudgedCheck) -> list[Part]:
        """A rail has an end on each node, so only a reading can say which is at fault."""
        on_it = [each for each in self._slowing("network") if self._runs_through(rail, each.device)]
        return self._use(_most_telling(on_it, len(rail.nodes)))

    def ends_of(self, rail: JudgedCheck) -> list[Part]:
        """On each node: what is odd on the rail, or else its adapters."""
        ends = []
        for node in rail.nodes:
            odd = [each for each in self._slowing("network", node) if self._runs_through(rail, each.device)]
            ends += as_parts(_most_telling(odd, 1)) or _as_one_part(self._adapters(rail, node), rail)
        return ends

    def of_node(self, node: str, link: Link) -> list[Part]:
        """For a test of that node alone. Counters on a path that it shares with sound parts say too little."""
        odd = self._slowing(link, node)
        if link == "network":
            odd = [each for each in odd if each.rule.is_certain]
        return self._use(_most_telling(odd, 1))

    def of_run(self, nodes: int) -> list[Part]:
        if nodes == 1 and len(self._survey.hosts) == 1:
            return self.of_node(next(iter(self._survey.hosts)), "nvlink")
        return self.of_whole_run(nodes) if nodes != 1 else []

    def of_whole_run(self, nodes: int) -> list[Part]:
        """What is left to explain a slow run on several nodes."""
        odd = [each for each in self._slowing("network") if self._is_sure_to_slow(each, "network")]
        if any(each.peers for each in self._checks):  # a slow rail or node explains it already
            odd = [each for each in odd if each.is_unused]
        return self._use(_most_telling(odd, nodes))

    def of_hang(self) -> list[Part]:
        return self._use([each for each in self._survey.oddities if each.rule.stops and not each.is_unused])

    def unexplained(self) -> list[Oddity]:
        return [each for each in self._survey.oddities if id(each) not in self._used and not each.is_unused]

    def readings(self) -> list[OddReading]:
        """Those that slow something come first."""
        found = []
        for each in self._survey.oddities:
            slows = [link for link in each.slows if self._is_sure_to_slow(each, link)]
            is_rising = each.rule.counts or bool(each.rule.fault_bits)
            part = each.device.as_part(each.text).model_dump()
            found.append(OddReading(**part, slows=slows or None, rising=is_rising or None))
        return sorted(found, key=lambda each: not each.slows)[:_MOST_READINGS]

    def _use(self, oddities: list[Oddity]) -> list[Part]:
        devices = {each.device for each in oddities}
        self._used.update(id(each) for each in self._survey.oddities if each.device in devices and each.rule.slows)
        self._used.update(map(id, oddities))
        return as_parts(oddities)

    def _slowing(self, link: Link, node: str | None = None) -> list[Oddity]:
        return [each for each in self._survey.oddities if link in each.slows and node in (None, each.device.node)]

    def _is_sure_to_slow(self, oddity: Oddity, link: Link) -> bool:
        """With one GPU in a node, the run is itself the test of its only rail."""
        if oddity.is_unused:
            return True
        if not (oddity.rule.is_certain or self._survey.gpus == 1):
            return False
        passed = [each for each in self._checks if each.check.phase == "Passed" and oddity.device.node in each.nodes]
        if link == "nvlink":
            return not any(each.check.name == "nvlink" for each in passed)
        # A switch that is enough for one rail may not be for two.
        rails = (each for each in passed if each.check.name == "rails" and oddity.device.kind != "pcie")
        return not any(self._runs_through(each, oddity.device) for each in rails)

    def _runs_through(self, rail: JudgedCheck, device: Device) -> bool:
        ends = [*self._adapters(rail, device.node), *filter(None, [self._gpu(rail, device.node)])]
        ends += self._left_out(rail, device.node)
        return device in ends or (device.kind == "pcie" and any(device.name in end.pci_path for end in ends))

    def _left_out(self, rail: JudgedCheck, node: str) -> list[Device]:
        """Returns the adapters that NCCL left out on a node, and that the rail would have used."""
        nearest = self._survey.fabric.of_rail(self._host(node), self._gpu(rail, node))
        # Where a virtual machine hides the PCIe switches, the other nodes show which adapters belong to the rail.
        of_peers = {name for peer in rail.nodes for name in fabric.used_in(rail.facts, self._launch, peer)}
        unused = (each.device for each in self._survey.oddities if each.is_unused and each.device.node == node)
        gpu = self._gpu(rail, node)
        present = self._host(node).devices
        return [
            each
            for each in unused
            if (gpu and each not in present and fabric.share_a_switch(each, gpu))
            or (each in nearest if nearest else each.name in of_peers)
        ]

    def _host(self, node: str) -> Host:
        return self._survey.hosts.get(node) or Host(node)

    def _gpu(self, rail: JudgedCheck, node: str) -> Device | None:
        """By the address in the table, as a program may number its GPUs unlike the driver. Else by its index."""
        gpus = self._host(node).of_kind("gpu")
        rank = rail.nodes.index(node) if node in rail.nodes else -1
        devices = rail.segment.table.devices
        bus = devices[rank].bus.lower() if rank in devices else ""
        at_address = [gpu for gpu in gpus if ":" in bus and (gpu.pci_address or "").startswith(bus)]
        by_index = [gpu for gpu in gpus if gpu.name == f"GPU {rail.check.rail}"]
        return next(iter(at_address or by_index), None)

    def _adapters(self, rail: JudgedCheck, node: str) -> list[Device]:
        host = self._host(node)
        used = [
            next((each for each in host.of_kind("adapter") if each.is_called(name)), Device(node, "adapter", name))
            for name in fabric.used_in(rail.facts, self._launch, node)
        ]
        return used or self._survey.fabric.of_rail(host, self._gpu(rail, node))


def _most_telling(oddities: list[Oddity], nodes: int) -> list[Oddity]:
    """Counters that rise on most nodes point at none of them."""
    if certain := [each for each in oddities if each.rule.is_certain]:
        return certain
    return oddities if len({each.device.node for each in oddities}) <= max(nodes // 2, 1) else []


def _as_one_part(adapters: list[Device], rail: JudgedCheck) -> list[Part]:
    """Nothing tells the adapters of one rail apart."""
    if len(adapters) < 2:
        return [adapter.as_part() for adapter in adapters]
    name = f"rail {rail.check.rail} ({listed((each.name for each in adapters), 4)})"
    return [Part(node=adapters[0].node, kind="adapter", name=name)]
