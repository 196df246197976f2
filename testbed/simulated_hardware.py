"""Stand-ins for a node's GPUs and RDMA adapters: a sysfs tree and an nvidia-smi, in the real formats.

Each GPU shares a PCIe switch with one adapter. A healthy node shows all that has misled other monitors.
"""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from testbed.files import write_files, write_link

Moment = Literal["before", "load", "after"]
# For each fault: the kind of part, and the shares that are left of its rail and of the node's NVLink. None is any.
FAULTS: dict[str, tuple[str, float | None, float | None]] = {
    "adapter at x8": ("adapter", 0.55, 1),
    "adapter at half rate": ("adapter", 0.5, 1),
    "adapter down": ("adapter", 0.5, 1),
    "cable with errors": ("adapter", None, 1),
    "cable with no sign": ("adapter", None, 1),
    "gpu at gen 3": ("gpu", 0.3, 1),
    "gpu hot": ("gpu", 1, None),
    "nvlinks down": ("nvlink", 1, 12 / 18),
    "nvlink errors": ("nvlink", 1, None),
    "switch at x4": ("pcie", None, 1),
}
_SPEEDS = {1: "2.5 GT/s PCIe", 3: "8.0 GT/s PCIe", 4: "16.0 GT/s PCIe", 5: "32.0 GT/s PCIe"}


@dataclass(frozen=True)
class Hardware:
    gpus: int = 8
    fault: str | None = None
    place: int = 0
    """The rail that has the fault."""
    has_counters: bool = True
    """A pod with a network of its own sees none."""
    is_victim: bool = False
    """Whether its partner is faulty, which makes its own timeouts rise."""
    idle_gpu: int = 0
    """One that drops its PCIe speed when idle."""
    batch: int = 0
    """Machines of different batches have different serials."""
    spare_adapter: tuple[int, str] | None = None
    """The place and the GUID of an adapter that came from elsewhere."""

    def has(self, fault: str, place: int) -> bool:
        return (self.fault, self.place) == (fault, place)

    def faulty_part(self) -> tuple[str, str]:
        """Its kind and name."""
        kind = FAULTS[str(self.fault)][0]
        return kind, {"adapter": f"mlx5_{self.place}", "pcie": _address(self.place, 1)}.get(kind, f"GPU {self.place}")

    def listed_adapters(self) -> list[str]:
        """Those whose port is active, as NCCL lists them: with the one for storage."""
        return [f"mlx5_{place}" for place in range(self.gpus) if not self.has("adapter down", place)] + ["mlx5_storage"]

    def write(self, root: Path, moment: Moment = "load") -> None:
        runs = 1 if moment == "after" else 0
        for place in range(self.gpus):
            switch = f"pci0000:{16 * place + 16:02x}/{_address(place, 0)}/{_address(place, 1)}"
            _pci(root, switch, width=4 if self.has("switch at x4", place) else 16)
            generation = 1 if place == self.idle_gpu and moment != "load" else 5
            _pci(
                root,
                f"{switch}/{_address(place, 2)}/{_address(place, 3)}",
                generation=3 if self.has("gpu at gen 3", place) else generation,
            )
            adapter = _pci(
                root,
                f"{switch}/{_address(place, 4)}/{_address(place, 5)}",
                width=8 if self.has("adapter at x8", place) else 16,
            )
            write_files(adapter, {f"net/eth{place + 1}/operstate": "up"})
            _adapter(root, f"mlx5_{place}", adapter, self._port(place, runs))
        self._write_others(root, runs)
        self._write_identities(root)
        self._write_smi(root, runs, moment)

    def _port(self, place: int, runs: int) -> dict[str, object]:
        port: dict[str, object] = {"state": "4: ACTIVE", "rate": "400 Gb/sec (4X NDR)", "link_layer": "InfiniBand"}
        if self.has("adapter at half rate", place):
            port["rate"] = "200 Gb/sec (2X NDR)"
        if self.has("adapter down", place):
            port |= {"state": "1: DOWN", "rate": "10 Gb/sec (4X SDR)"}
        counters = {
            "counters/link_downed": 255,
            "counters/symbol_error": 5100 + runs * (900 if self.has("cable with errors", place) else 1),
            "counters/port_rcv_errors": "N/A (no PMA)" if place == 1 else 40,
            "counters/port_xmit_wait": 10**9 * (1 + runs),
            "hw_counters/np_cnp_sent": 10**6 * (1 + runs),
            "hw_counters/local_ack_timeout_err": 10**4 * runs * self.is_victim,
            "hw_counters/packet_seq_err": 10**4 * runs * self.is_victim,
        }
        return port | counters if self.has_counters else port

    def _write_others(self, root: Path, runs: int) -> None:
        """For storage, in a narrow slot and with errors of its own; an unused port; and one that manages NVLink."""
        storage = {"state": "4: ACTIVE", "rate": "100 Gb/sec (2X HDR)", "counters/symbol_error": 500 * runs}
        _adapter(root, "mlx5_storage", _pci(root, "pci0000:00/0000:00:02.0/0000:02:00.0", 8, 4), storage)
        unused = {"state": "1: DOWN", "rate": "10 Gb/sec (4X SDR)"}
        _adapter(root, "mlx5_unused", _pci(root, "pci0000:00/0000:00:02.0/0000:02:00.1", 8, 4), unused)
        manager = _adapter(
            root, "mlx5_manager", _pci(root, "pci0000:00/0000:00:03.0/0000:03:00.0", 2, 3), {"state": "2: INIT"}
        )
        (manager / "ports/1/counters/link_downed").mkdir(parents=True, exist_ok=True)  # so that reading it fails

    def _write_identities(self, root: Path) -> None:
        for adapter in (root / "sys/class/infiniband").iterdir():
            guid = (adapter / "node_guid").read_text().strip()[:-4] + f"{self.batch + 1:04}"
            is_spare = self.spare_adapter and adapter.name == f"mlx5_{self.spare_adapter[0]}"
            own = self.spare_adapter[1] if self.spare_adapter and is_spare else guid
            write_files(adapter, {"node_guid": own, "fw_ver": "28.39.1002"})

    def _write_smi(self, root: Path, runs: int, moment: Moment) -> None:
        links, errors, rows = [], [], list[str]()
        for place in range(self.gpus):
            is_hot, uuid = self.has("gpu hot", place), f"GPU-{place:08x}-1111-2222-3333-444444444444"
            fields = {
                "index": place,
                "uuid": uuid,
                "serial": f"165292301{10 * self.batch + place:04}",
                "vbios_version": "96.00.74.00.01",
                "pci.bus_id": f"0000{_address(place, 3).upper()}",
                "clocks_throttle_reasons.active": f"0x{0x4 if moment == 'load' else 0x5:016X}",
                "clocks_event_reasons_counters.sw_power_cap": 10**7 * (1 + runs),
                "clocks_event_reasons_counters.hw_thermal_slowdown": 3 * 10**8 + runs * is_hot * 9 * 10**6,
                "ecc.errors.corrected.volatile.total": 20 + runs,
                "ecc.errors.uncorrected.volatile.total": 2,
                "remapped_rows.pending": "No",
                "remapped_rows.failure": "No",
                "fabric.state": "[N/A]" if place % 2 else "Completed",
                "gpu_recovery_action": "N/A" if place % 2 else "None",
            }
            rows = [*(rows or ["|".join(fields)]), "|".join(map(str, fields.values()))]
            title = f"GPU {place}: NVIDIA H100 80GB HBM3 (UUID: {uuid})"
            active = 12 if self.has("nvlinks down", place) else 18
            links += [title, *(f"\t Link {n}: {'26.562 GB/s' if n < active else '<inactive>'}" for n in range(18))]
            counts = {"Replay Errors": 7 + runs * 400 * self.has("nvlink errors", place), "CRC Errors": 0}
            counts |= {"FEC Errors - 0": 10**9 * (1 + runs), "Raw Errors": 10**4 * (1 + runs)}
            errors += [title, *(f"\t Link {n}: {name}: {count}" for n in range(18) for name, count in counts.items())]
            errors.append("\t Link 0: Effective BER: 15e-255")
        write_files(
            root,
            {
                "smi/gpus": "\n".join(rows),
                "smi/links": "\n".join(links),
                "smi/errors": "\n".join(errors),
                "dev/nvidiactl": "",
            },
        )
        (root / "bin").mkdir(exist_ok=True)
        shutil.copyfile(Path(__file__).with_name("nvidia-smi.sh"), root / "bin/nvidia-smi")
        (root / "bin/nvidia-smi").chmod(0o755)


def _address(place: int, step: int) -> str:
    return f"0000:{16 * place + 16 + 2 * step:02x}:00.0"


def _pci(root: Path, path: str, width: int = 16, generation: int = 5) -> Path:
    folder = root / "sys/devices" / path
    write_files(
        folder,
        {
            "max_link_width": 16,
            "max_link_speed": _SPEEDS[5],
            "current_link_width": width,
            "current_link_speed": _SPEEDS[generation],
        },
    )
    write_link(root / "sys/bus/pci/devices" / folder.name, folder)
    return folder


def _adapter(root: Path, name: str, device: Path, port: Mapping[str, object]) -> Path:
    folder = device / "infiniband" / name
    write_files(
        folder, {"node_guid": f"a088:c203:00{device.name[5:7]}:0001"} | {f"ports/1/{file}": port[file] for file in port}
    )
    write_link(folder / "device", device)
    write_link(root / "sys/class/infiniband" / name, folder)
    return folder
