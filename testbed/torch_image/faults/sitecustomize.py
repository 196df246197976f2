"""Makes one rank misbehave, as a GPU or a node would. FAULT says how, and FAULT_RANK or FAULT_NODE which."""

import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def _fault() -> str:
    node = os.environ.get("NCCLBENCH_NODE") or socket.gethostname()
    is_its_rank = os.environ.get("FAULT_RANK", os.environ["RANK"]) == os.environ["RANK"]
    return os.environ.get("FAULT", "") if is_its_rank and os.environ.get("FAULT_NODE", node) == node else ""


def _all_reduce(real: Callable[..., Any]) -> Callable[..., Any]:
    def call(tensor: Any, *arguments: Any, **options: Any) -> Any:
        fault = _fault() if tensor.numel() > 1000 else ""
        if fault in ("SIGSTOP", "SIGKILL"):
            os.kill(os.getpid(), getattr(signal, fault))
        if fault in ("node killed", "node stopped"):
            # The rank's parent is the forker, whose parent is the node's preflight.
            preflight = int(Path(f"/proc/{os.getppid()}/stat").read_text().split()[3])
            os.kill(preflight, signal.SIGKILL if fault == "node killed" else signal.SIGSTOP)
        if fault == "no memory":
            raise RuntimeError("CUDA out of memory. Tried to allocate 2.00 GiB")
        work = real(tensor, *arguments, **options)
        if fault == "wrong sum":
            if work:
                work.wait()
            tensor[7] += 1
        return work

    return call


def _matmul(real: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        product = real(*arguments, **options)
        if _fault() == "slow product":
            time.sleep(0.02)
        if _fault() == "wrong product":
            product[3, 5] += 1
        return product

    return call


def _patch() -> None:
    torch: Any = sys.modules.get("torch")
    if torch:
        torch.distributed.all_reduce = _all_reduce(torch.distributed.all_reduce)
        torch.matmul = _matmul(torch.matmul)


os.register_at_fork(after_in_child=_patch)
