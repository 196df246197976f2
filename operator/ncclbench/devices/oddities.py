"""The readings that are not as they should be. docs/parts.md lists the false alarms that this avoids."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from math import ceil
from statistics import median_high

from ncclbench.api.result import Link
from ncclbench.devices import rules
from ncclbench.devices.fabric import Fabric
from ncclbench.devices.hosts import Device, Host
from ncclbench.devices.rules import Rule

_PERIOD_SECONDS = 300
_NOT_LISTED = Rule(source="", path="", slows=["network"], is_certain=True)


@dataclass(frozen=True)
class Oddity:
    device: Device
    rule: Rule
    text: str
    is_unused: bool = False
    """Whether NCCL left the adapter out. Its GPU then borrows another, and alone it may look healthy."""

    @property
    def slows(self) -> list[Link]:
        """The shortfalls that a reading of this size could cause."""
        return self.rule.slows if (self.device.number(self.rule.name) or 0) >= self.rule.slows_from else []


def find(hosts: dict[str, Host], fabric: Fabric) -> list[Oddity]:
    judged = {node: _in_use(host, fabric) for node, host in hosts.items()}
    peers = _Peers(hosts, judged)
    found = []
    for node, devices in judged.items():
        for device in devices:
            for rule in filter(None, map(rules.by_name().get, device.values)):
                if text := _what_is_odd(device, rule, hosts[node], peers):
                    found.append(Oddity(device, rule, text))
    return _with_unused_adapters(found, hosts, fabric)


def _in_use(host: Host, fabric: Fabric) -> list[Device]:
    ends = [*fabric.adapters(host), *host.of_kind("gpu")]
    on_their_paths = {step for device in ends for step in device.pci_path}
    return [*ends, *host.of_kind("nvlink"), *(each for each in host.of_kind("pcie") if each.name in on_their_paths)]


class _Peers:
    def __init__(self, hosts: dict[str, Host], judged: dict[str, list[Device]]) -> None:
        self._judged = judged
        self._namesakes: dict[tuple[str, str, str], Counter[float]] = defaultdict(Counter)
        compared = [name for name, rule in rules.by_name().items() if rule.like_peers]
        for node, devices in judged.items():
            for device in devices:
                for name in compared:
                    if (number := device.number(name)) is not None:
                        self._namesakes[device.kind, device.name, name][number] += min(hosts[node].weight, 4096)

    def usual(self, device: Device, rule: Rule) -> float:
        """That of the same device in the other nodes, since a node's own devices may differ by design."""
        namesakes = self._namesakes[device.kind, device.name, rule.name]
        if namesakes.total() > 1:
            return median_high(namesakes.elements())
        most = device.number(rule.up_to or "")
        siblings = (each for each in self._judged[device.node] if each.kind == device.kind)
        numbers = (each.number(rule.name) for each in siblings if each.number(rule.up_to or "") == most)
        return median_high(number for number in numbers if number is not None)


def _what_is_odd(device: Device, rule: Rule, host: Host, peers: _Peers) -> str | None:
    value, number, usual = device.values[rule.name], device.number(rule.name), 0.0
    if rule.healthy:
        is_odd = not re.search(rf"\b({rule.healthy})\b", value)
    elif rule.fault_bits:
        is_odd = bool(re.fullmatch("0x[0-9a-fA-F]+", value) and int(value, 16) & rule.fault_bits)
    elif rule.max_rise is not None:
        is_odd = (number or 0) > rule.max_rise * max(ceil(host.seconds / _PERIOD_SECONDS), 1)
    elif rule.like_peers and number is not None:
        usual = peers.usual(device, rule)
        most = (device.number(rule.up_to) or 0) if rule.up_to else usual
        is_odd = number < min(usual, most)
    else:
        is_odd = False
    plain = value.rpartition(": ")[2][:60]  # a port's state has its number in front
    return rule.says.format(name=rule.name, value=plain, number=number or 0, usual=usual) if is_odd else None


def _with_unused_adapters(found: list[Oddity], hosts: dict[str, Host], fabric: Fabric) -> list[Oddity]:
    """A port that is down has an odd rate too, which says nothing more."""
    down = {each.device: each for each in found if each.rule.healthy and each.device.kind == "adapter"}
    found = [each for each in found if down.get(each.device, each) is each]
    for lack in fabric.lacks:
        own = hosts[lack.node].of_kind("adapter") if lack.node in hosts else []
        absent = [
            Device(lack.node, "adapter", f"the adapter at {each.pci_address}", {"path": each.values["path"]})
            for each in lack.absent
        ]
        named = [
            next((each for each in own if each.is_called(name)), Device(lack.node, "adapter", name))
            for name in lack.names
        ]
        for device in (*named, *absent):
            why = (
                down[device].text if device in down else f"NCCL lists {lack.has} adapters of {lack.usual}, and not this"
            )
            found = [each for each in found if each.device is not device]
            found.append(Oddity(device, down[device].rule if device in down else _NOT_LISTED, why, is_unused=True))
    return found
