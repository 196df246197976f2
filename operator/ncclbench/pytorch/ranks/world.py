"""One rank's device, and its way to the others."""

from __future__ import annotations

import os
import socket
import sys
import time
from datetime import timedelta
from itertools import count

import torch
import torch.distributed as dist

from ncclbench.probe import rails

# The launcher ends a hang and says where it is, so PyTorch's own watchdog must not come first.
_PATIENCE = timedelta(days=1)
_POLL_SECONDS = 0.005


class SetupError(Exception):
    """The test cannot run as it was asked to, for the reason in the message."""


def host() -> str:
    """Returns the name that a preflight has given the node, or else the host's, cut as nccl-tests cuts it."""
    return os.environ.get("NCCLBENCH_HOST") or socket.gethostname().partition(".")[0]


class World:
    """The ranks agree through PyTorch's store, as those of nccl-tests do through MPI.

    So the settings under test never apply to anything but the collective that is measured.
    """

    def __init__(self, backend: str) -> None:
        self.backend = backend
        self.is_on_gpus = backend == "nccl"
        self.index = int(os.environ.get("NCCL_TESTS_DEVICE") or os.environ["LOCAL_RANK"])
        self.host = host()
        self.lanes = 1
        """How many interfaces gloo takes in turns."""
        self.device = self._take_gpu() if self.is_on_gpus else self._take_cpu()
        self._store, self.rank, self.size = next(dist.rendezvous("env://", timeout=_PATIENCE))
        self._steps = count()

    def _take_gpu(self) -> torch.device:
        if not dist.is_nccl_available():
            raise SetupError(f"PyTorch {torch.__version__} was built without NCCL")
        torch.cuda.set_device(self.index)
        return torch.device("cuda", self.index)

    def _take_cpu(self) -> torch.device:
        names = rails.interfaces()
        if names and "NCCL_TESTS_DEVICE" in os.environ:
            rails.announce(names, self.index % len(names), self.index)
            os.environ["GLOO_SOCKET_IFNAME"] = names[self.index % len(names)]
        elif chosen := ",".join(names) or os.environ.get("NCCLBENCH_INTERFACE"):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", chosen)
        self.lanes = len(os.environ.get("GLOO_SOCKET_IFNAME", "").split(","))
        return torch.device("cpu")

    def connect(self) -> None:
        store = dist.PrefixStore("group", self._store)
        dist.init_process_group(self.backend, store=store, rank=self.rank, world_size=self.size, timeout=_PATIENCE)

    def new_group(self, ranks: list[int]) -> dist.ProcessGroup:
        return dist.new_group(ranks, timeout=_PATIENCE)

    def synchronize(self) -> None:
        """Waits for all that was given to this rank's GPU."""
        if self.is_on_gpus:
            torch.cuda.synchronize()

    def total(self, number: int) -> int:
        """Returns the sum over all ranks, once all have called it."""
        step = next(self._steps)
        if number:
            self._store.add(f"{step}/sum", number)
        if self._store.add(f"{step}/arrived", 1) == self.size:
            self._store.set(f"{step}/total", str(self._store.add(f"{step}/sum", 0)))
        return int(self._store.get(f"{step}/total"))

    def barrier(self) -> None:
        self.total(0)

    def gather(self, text: str) -> list[str]:
        """Returns every rank's text in rank 0, and nothing in the others."""
        step = next(self._steps)
        self._store.set(f"{step}/{self.rank}", text)
        if self.rank:
            return []
        return [self._store.get(f"{step}/{rank}").decode() for rank in range(self.size)]

    def say(self, *lines: str) -> None:
        if self.rank == 0:
            sys.stdout.write("".join(f"{line}\n" for line in lines))
            sys.stdout.flush()

    def leave(self) -> None:
        """Rank 0 holds the store, so it leaves last."""
        self.barrier()
        if dist.is_initialized():
            dist.destroy_process_group()
        self._store.add("left", 1)
        while self.rank == 0 and self._store.add("left", 0) < self.size:
            time.sleep(_POLL_SECONDS)

    @property
    def device_name(self) -> str:
        return str(torch.cuda.get_device_name(self.device)) if self.is_on_gpus else "CPU"

    @property
    def bus(self) -> str:
        """The GPU's PCI address, which only a recent PyTorch tells."""
        found = torch.cuda.get_device_properties(self.device) if self.is_on_gpus else None
        if found is None or not hasattr(found, "pci_bus_id"):
            return "0x00"
        return f"{found.pci_domain_id:04x}:{found.pci_bus_id:02x}:{found.pci_device_id:02x}"
