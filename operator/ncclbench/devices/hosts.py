"""Each node's devices, from the markers that the launcher prints of them."""

import re
from dataclasses import dataclass, field
from typing import get_args

from ncclbench.api.inventory import InstalledPart
from ncclbench.api.result import Part, PartKind
from ncclbench.devices import rules
from ncclbench.logs.markers import Launch

_NUMBER = re.compile(r"\d{1,20}(\.\d{1,9})?")


@dataclass(frozen=True, eq=False)
class Device:
    node: str
    kind: PartKind
    name: str
    values: dict[str, str] = field(default_factory=dict)
    """What could not be read is absent. A counter holds its rise."""

    def number(self, name: str) -> float | None:
        """None also where the kernel writes 0 or -1 for a value that it does not know. active_links can be 0."""
        match = _NUMBER.match(self.values.get(name, "").lstrip("+"))
        return float(match[0]) if match and (float(match[0]) or name == "active_links") else None

    @property
    def pci_path(self) -> list[str]:
        """From the root complex down to the device."""
        return [step for step in self.values.get("path", "").split("/") if step]

    @property
    def pci_address(self) -> str | None:
        return next((step for step in reversed(self.pci_path) if re.fullmatch(r"\w{4,8}:\w\w:\w\w\.\d", step)), None)

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.values.get("interface"))

    def as_part(self, reading: str | None = None) -> Part:
        serials = [
            self.values[name] for name, rule in rules.by_name().items() if rule.is_serial and name in self.values
        ]
        return Part(
            node=self.node,
            kind=self.kind,
            name=self.name[:100],
            pci_address=self.pci_address,
            serial=serials[-1][:100] if serials else None,
            reading=reading,
        )


@dataclass
class Host:
    node: str
    devices: list[Device] = field(default_factory=list)
    weight: int = 1
    """The nodes that it stands for. Of many with the same readings, the launcher prints a few."""
    seconds: int = 0
    """Between the two readings."""
    tool_hung: str | None = None
    """Whether nvidia-smi hung from the start, or only after the run."""

    def of_kind(self, kind: PartKind) -> list[Device]:
        return [device for device in self.devices if device.kind == kind]

    def installed(self) -> list[InstalledPart]:
        names = [name for name, rule in rules.by_name().items() if rule.is_firmware]
        return [
            InstalledPart(
                name=device.name,
                serial=device.as_part().serial,
                firmware=next(filter(None, map(device.values.get, names)), None),
            )
            for device in (*self.of_kind("gpu"), *self.of_kind("adapter"))
        ]


def read(launch: Launch) -> dict[str, Host]:
    hosts: dict[str, Host] = {}
    kinds: dict[str | None, PartKind] = {kind: kind for kind in get_args(PartKind)}
    for marker in launch.readings:
        node, kind = marker.values.get("node", ""), marker.values.get("kind")
        host = hosts.setdefault(node, Host(node))
        if kind in kinds:
            host.devices.append(Device(node, kinds[kind], marker.values.get("name", ""), marker.values))
        elif kind == "alike":
            host.weight += marker.number("nodes") or 0
        elif kind == "node":
            host.seconds, host.tool_hung = marker.number("seconds") or 0, marker.values.get("tool_hung")
    for host in hosts.values():
        _identify_links(host)
    return hosts


def _identify_links(host: Host) -> None:
    """A GPU's links are replaced with it, so they carry its address and serial."""
    gpus = {gpu.name: gpu.values for gpu in host.of_kind("gpu")}
    names = ["path", *(name for name, rule in rules.by_name().items() if rule.is_serial)]
    for index, device in enumerate(host.devices):
        if device.kind == "nvlink" and (gpu := gpus.get(device.name)):
            identity = {name: gpu[name] for name in names if name in gpu}
            host.devices[index] = Device(device.node, device.kind, device.name, device.values | identity)
