"""Which adapters carry the GPUs' traffic. Nodes also have ones for storage and management, and unused ports."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median_high

from ncclbench.devices.hosts import Device, Host
from ncclbench.logs.facts import Facts
from ncclbench.logs.markers import Launch

_LISTED = re.compile(r"\[(\d{1,3})\]([\w.+-]{1,64}):(?:\d+/(IB|RoCE))?")
_BUSY_BYTES = 1e6
# What is left of PCIe's raw rate after its encoding and packet headers.
_PCIE_SHARE = 0.8


def listings(facts: Facts, launch: Launch) -> dict[str, list[str]]:
    """By node, the adapters that NCCL says it uses, of the commonest link layer."""
    lines = facts.found.get("adapters") or facts.found.get("sockets") or []
    # Each rank prints one, and a line may have been cut. So a host's longest counts.
    by_length = sorted(lines, key=lambda each: len(each[0]))
    found = {launch.node_of(line.host, line.rank): _LISTED.findall(text) for text, line in by_length}
    layers = Counter(layer for listed in found.values() for _, _, layer in listed).most_common(1)
    return {
        node: list(
            dict.fromkeys(name for _, names, layer in listed if layer == layers[0][0] for name in names.split("+"))
        )
        for node, listed in found.items()
        if node and listed
    }


@dataclass(frozen=True)
class Lack:
    node: str
    has: int
    usual: int
    names: list[str]
    """Empty where the hosts name their adapters differently."""
    absent: list[Device] = field(default_factory=list)
    """A peer's adapters at the PCI addresses where it has none, if its others have taken their names."""

    @property
    def which(self) -> list[str]:
        return [*self.names, *(f"the adapter at {each.pci_address}" for each in self.absent)]


class Fabric:
    def __init__(self, hosts: dict[str, Host], listed: dict[str, list[str]], gpus: int, on_sockets: bool) -> None:
        self._hosts, self._gpus, self._on_sockets = hosts, gpus, on_sockets
        self._best_rates: dict[str, float] = defaultdict(float)
        self._active = Counter[str]()
        for host in hosts.values():
            for adapter in host.of_kind("adapter"):
                self._best_rates[adapter.name] = max(self._best_rates[adapter.name], adapter.number("rate") or 0)
                self._active[adapter.name] += host.weight if "ACTIVE" in adapter.values.get("state", "") else 0
        self._nodes = sum(host.weight for host in hosts.values())
        self._listed = {node: self._beside_gpus(node, self._fastest(names)) for node, names in listed.items()}
        self._usual = self._usual_listing()
        self.lacks = [lack for node in self._listed if (lack := self._lack(node))]

    def _fastest(self, names: list[str]) -> list[str]:
        """Where there are more adapters than GPUs, the slower kind is for storage."""
        top = max((self._best_rates[name] for name in names), default=0)
        has_spares = len(self._best_rates) > self._gpus
        return [name for name in names if not has_spares or self._best_rates[name] in (0, top)]

    def _beside_gpus(self, node: str, names: list[str]) -> list[str]:
        """Drops the adapters that are for storage by their place: where each GPU has one on its switch, the others."""
        host = self._hosts.get(node) or Host(node)
        gpus = {_switch_of(gpu) for gpu in host.of_kind("gpu")}
        places = {adapter.name: _switch_of(adapter) for adapter in host.of_kind("adapter")}
        if not gpus or None in gpus or not gpus.issubset(places.values()):
            return names
        return [name for name in names if name not in places or places[name] in gpus]

    def _usual_listing(self) -> list[str]:
        count = median_high([len(names) for names in self._listed.values()] or [0])
        full = Counter(tuple(names) for names in self._listed.values() if len(names) == count)
        return list(full.most_common(1)[0][0]) if full else []

    def _lack(self, node: str) -> Lack | None:
        own, usual = self._listed[node], self._usual
        # A peer may have a port more for something else.
        has_its_share = self._gpus > 1 and own and len(own) % self._gpus == 0 and len(usual) % self._gpus != 0
        if len(own) >= len(usual) or has_its_share:
            return None
        if by_address := self._lack_by_address(node):
            return by_address
        names = [name for name in usual if name not in own]
        return Lack(node, len(own), len(usual), names if len(names) == len(usual) - len(own) else [])

    def _lack_by_address(self, node: str) -> Lack | None:
        """The kernel numbers the adapters that it finds, so one that is absent at boot renames those after it."""
        peer = next(
            (each for each, names in self._listed.items() if names == self._usual and each in self._hosts), None
        )
        if not peer or node not in self._hosts:
            return None
        listed = self._listed[node]
        own = {each.pci_address: each for each in self._hosts[node].of_kind("adapter")}
        usual = {each.pci_address: each for each in self._hosts[peer].of_kind("adapter") if each.name in self._usual}
        lacking = [address for address in usual if address not in own or own[address].name not in listed]
        # Hosts with other addresses are of another make, or virtual machines.
        if None in usual or len(lacking) != len(self._usual) - len(listed):
            return None
        taken = {each.name for each in own.values()}
        is_renamed = any(each.name != usual[address].name for address, each in own.items() if address in usual)
        gone = [usual[address] for address in lacking if address not in own]
        absent = [each for each in gone if is_renamed or each.name in taken]
        names = [own[address].name for address in lacking if address in own]
        return Lack(
            node, len(listed), len(self._usual), names + [each.name for each in gone if each not in absent], absent
        )

    def adapters(self, host: Host) -> list[Device]:
        """With those that it lacks."""
        own = host.of_kind("adapter")
        if self._usual:
            lacking = [name for lack in self.lacks if lack.node == host.node for name in lack.names]
            names = [*self._listed.get(host.node, self._usual), *lacking]
            return [adapter for adapter in own if any(map(adapter.is_called, names))]
        if self._on_sockets:
            return [adapter for adapter in own if (adapter.number("tx_bytes") or 0) > _BUSY_BYTES]
        names = self._fastest([adapter.name for adapter in own if 2 * self._active[adapter.name] > self._nodes])
        return [adapter for adapter in own if adapter.name in names]

    def gbits(self) -> float | None:
        """The rate of a healthy node's RDMA adapters together."""
        rates = [self._gbits_of(host) for host in self._hosts.values() for _ in range(min(host.weight, 4096))]
        return None if self._on_sockets else median_high(rates or [0]) or None

    def _gbits_of(self, host: Host) -> float:
        cards: dict[str, list[Device]] = defaultdict(list)
        for adapter in self.adapters(host):
            cards[(adapter.pci_address or adapter.name).partition(".")[0]].append(adapter)
        rates = sorted(map(_gbits_of_card, cards.values()), reverse=True)
        # NCCL gives each GPU the same number, so those left over carry nothing.
        return sum(rates[: len(rates) // self._gpus * self._gpus or len(rates)])

    def of_rail(self, host: Host, gpu: Device | None) -> list[Device]:
        """The adapters that are nearest to a GPU, which NCCL picks. Empty where they are all as near."""
        adapters = self.adapters(host)
        nearness = [len({*each.pci_path} & {*gpu.pci_path}) if gpu else 0 for each in adapters]
        nearest = [each for each, near in zip(adapters, nearness, strict=True) if near == max(nearness)]
        return nearest if len(nearest) < len(adapters) or len(adapters) == 1 else []

    def gpus_without_an_adapter(self) -> set[int]:
        """Returns the GPUs that by design share no PCIe switch with an adapter, where others do.

        GPUDirect reaches no further than a switch, so in a real job they send through a neighbour. A card that is
        missing or down is no design: it must be half of the GPUs or more, on most nodes.
        """
        weights = Counter[int]()
        for host in self._hosts.values():
            down = [each for each in host.of_kind("adapter") if "ACTIVE" not in each.values.get("state", "ACTIVE")]
            switches = {_switch_of(each) for each in (*self.adapters(host), *down)} - {None}
            gpus = sorted(host.of_kind("gpu"), key=lambda gpu: gpu.pci_address or "")
            far = [index for index, gpu in enumerate(gpus) if _switch_of(gpu) not in switches]
            if len(gpus) / 2 <= len(far) < len(gpus):
                weights.update(dict.fromkeys(far, host.weight))
        return {index for index, weight in weights.items() if 2 * weight > self._nodes}


def share_a_switch(first: Device, second: Device) -> bool:
    return _switch_of(first) is not None and _switch_of(first) == _switch_of(second)


def _switch_of(device: Device) -> str | None:
    """Returns the topmost PCIe switch above a device. Its path begins with the root complex and a root port."""
    return device.pci_path[2] if len(device.pci_path) > 4 else None


def _gbits_of_card(ports: list[Device]) -> float:
    """The two ports of a card may have more than its slot carries."""
    total = sum(port.number("rate") or 0 for port in ports)
    slot = (ports[0].number("max_link_width") or 0) * (ports[0].number("max_link_speed") or 0) * _PCIE_SHARE
    return min(total, slot) if slot and len(ports) > 1 else total


def used_in(facts: Facts, launch: Launch, node: str) -> list[str]:
    """The adapters that NCCL's channels went through on a node, in a run with one rank on each."""

    def of_node(fact: str) -> list[str]:
        return [text for text, line in facts.found.get(fact, ()) if launch.node_of(line.host, line.rank) == node]

    numbers = of_node("channel_adapter")
    listed = _LISTED.findall(" ".join(of_node("adapters") or of_node("sockets")))
    return list(dict.fromkeys(name for number, names, _ in listed if number in numbers for name in names.split("+")))
