"""A node's GPUs and InfiniBand adapters as NCCL and the workers find them: a sysfs tree, and nvidia-smi's answers."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from testbed.files import write_files, write_link

Layout = Literal["hgx", "two ports", "fewer adapters", "azure v4", "azure v5", "ethernet"]
# The last two are perf.py's, and `no gpudirect` is a missing kernel module. The others are in standin/.
Fault = Literal[
    "no gpudirect", "ecc", "gpu memory", "multicast", "memlock", "no route", "port error", "adapter fatal",
    "killed", "stopped",
]  # fmt: skip
# Azure's machines show no PCIe switch, and give each GPU a PCI domain. Source: Azure/azhpc-images, topology/.
_AZURE_DOMAINS = {"azure v4": (1, 2, 3, 4, 11, 12, 13, 14), "azure v5": (1, 2, 3, 8, 9, 10, 11, 12)}
_BRIDGE = "0x060400"
_GPU = "0x030200"
_INFINIBAND = "0x020700"
_DRIVER = "580.95.05"


@dataclass(frozen=True)
class Hardware:
    layout: Layout = "hgx"
    """In hgx each GPU shares a PCIe switch with one adapter. With fewer adapters, only the even GPUs do."""
    gpus: int = 2
    fault: Fault | None = None
    port_down: str | None = None
    """The adapter whose port is down."""

    def adapters_of(self, gpu: int) -> list[str]:
        """The adapters that share a PCIe switch with this GPU."""
        if self.layout == "ethernet":
            return []
        if self.layout == "fewer adapters":
            return [] if gpu % 2 else [f"mlx5_{gpu // 2}"]
        if self.layout == "two ports":
            return [f"mlx5_{2 * gpu}", f"mlx5_{2 * gpu + 1}"]
        return [f"mlx5_{gpu}"]

    def write(self, root: Path, node: str) -> None:
        """Replaces what `root` holds."""
        for name in ("sys", "smi"):
            shutil.rmtree(root / name, ignore_errors=True)
        sys = root / "sys"
        addresses = [self._write_rail(sys, gpu) for gpu in range(self.gpus)]
        write_files(sys, {"standin/node": node, "standin/fault": self.fault or "", "module/nvidia/version": _DRIVER})
        write_files(sys, {f"devices/system/node/node{numa}/cpumap": "ffffffff" for numa in (0, 1)})
        (sys / "fs/cgroup").mkdir(parents=True)
        if self.fault != "no gpudirect":
            write_files(sys, {"module/nvidia_peermem/version": _DRIVER})
        rows = [f"{gpu}|0000{address.upper()}" for gpu, address in enumerate(addresses)]
        write_files(root, {"smi/gpus": "\n".join(["index|pci.bus_id", *rows]), "smi/links": "", "smi/errors": ""})
        write_files(root, {"dev/nvidiactl": ""})

    def _write_rail(self, sys: Path, gpu: int) -> str:
        """Writes a GPU with its adapters, and returns the GPU's address."""
        numa = 2 * gpu // self.gpus
        to_gpu, to_card = self._paths(gpu)
        _write_pci_device(sys, to_gpu, _GPU, numa)
        write_files(sys, {f"standin/gpu{gpu}": to_gpu[-1]})
        if not self.adapters_of(gpu):
            write_files(sys, {f"standin/gpu{gpu}_has_no_adapter": ""})
        for function, name in enumerate(self.adapters_of(gpu)):
            to_port = [*to_card[:-1], f"{to_card[-1][:-1]}{function}"]
            adapter = sys / "class/infiniband" / name
            write_link(adapter / "device", _write_pci_device(sys, to_port, _INFINIBAND, numa))
            write_files(adapter / "ports/1", self._port(name))
        return to_gpu[-1]

    def _paths(self, gpu: int) -> tuple[list[str], list[str]]:
        """The PCI addresses from the root port down to a GPU, and down to its adapter's card."""
        if self.layout in _AZURE_DOMAINS:
            return [f"{_AZURE_DOMAINS[self.layout][gpu]:04x}:00:00.0"], [f"{0x101 + gpu:04x}:00:00.0"]
        bus = 0x10 * (gpu + 1)
        switch = [f"0000:{bus:02x}:01.0", f"0000:{bus + 1:02x}:00.0"]
        to_gpu = [*switch, f"0000:{bus + 2:02x}:00.0", f"0000:{bus + 3:02x}:00.0"]
        to_card = [*switch, f"0000:{bus + 2:02x}:01.0", f"0000:{bus + 4:02x}:00.0"]
        return to_gpu, to_card

    def _port(self, name: str) -> dict[str, object]:
        if name == self.port_down:
            return {"state": "1: DOWN", "rate": "10 Gb/sec (4X SDR)"}
        is_hdr = self.layout in ("two ports", "azure v4")
        return {"state": "4: ACTIVE", "rate": "200 Gb/sec (4X HDR)" if is_hdr else "400 Gb/sec (4X NDR)"}


def _write_pci_device(sys: Path, path: list[str], kind: str, numa: int) -> Path:
    """Writes the device at the end of `path` with the bridges above it, and returns its folder."""
    folder = sys / "devices" / f"pci{path[0][:7]}"
    for address in path:
        bus = folder / "pci_bus" / address[:7]
        bus.mkdir(parents=True, exist_ok=True)
        write_link(sys / "class/pci_bus" / bus.name, bus)
        folder /= address
        files: dict[str, object] = {"class": kind if address == path[-1] else _BRIDGE, "numa_node": numa}
        files |= dict.fromkeys(("vendor", "device", "subsystem_vendor", "subsystem_device"), "0x0000")
        files |= dict.fromkeys(("max_link_speed", "current_link_speed"), "32.0 GT/s PCIe")
        files |= dict.fromkeys(("max_link_width", "current_link_width"), 16)
        write_files(folder, files)
        write_link(sys / "bus/pci/devices" / address, folder)
        # Without this link NCCL does not take the folder for a PCI device.
        write_link(folder / "subsystem", sys / "bus/pci")
    return folder
