"""A small training job with gloo. FAULT says what goes wrong on the rank FAULT_RANK. It knows nothing of ncclbench."""

import os
import signal
import sys
import time
from datetime import timedelta
from pathlib import Path

import torch
import torch.distributed as dist

RANK = int(os.environ["RANK"])
FAULT = os.environ.get("FAULT") if os.environ.get("FAULT_RANK") == str(RANK) else None
PATIENCE = timedelta(seconds=int(os.environ.get("PATIENCE", "8")))


def load_batch(step: int) -> torch.Tensor:
    batch = {"inputs": torch.ones(64), "labels": torch.ones(64)}
    if step == 3 and FAULT == "exception":
        del batch["labels"]
    if step == 3 and FAULT == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if step == 3 and FAULT == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    if step == 3 and FAULT == "memory":
        torch.empty(1 << 46)
    if step == 3 and FAULT == "stuck":
        time.sleep(3600)
    if step == 3 and FAULT == "left":
        sys.exit(0)
    return batch["inputs"] * batch["labels"]


def save_trace() -> None:
    """PyTorch does this by itself only for NCCL."""
    if prefix := os.environ.get("TORCH_FR_DUMP_TEMP_FILE"):
        Path(f"{prefix}{RANK}").write_bytes(torch._C._distributed_c10d._dump_fr_trace())


def train() -> None:
    for step in range(6):
        gradients = load_batch(step)
        if step == 3 and FAULT == "diverged":
            dist.broadcast(gradients, RANK)
        dist.all_reduce(gradients)
        print(f"step {step} loss {1 / (step + 1):.3f}", flush=True)


def stop(number: int, _: object) -> None:
    save_trace()
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


if FAULT == "absent":
    time.sleep(3600)
dist.init_process_group("gloo", timeout=PATIENCE)
signal.signal(signal.SIGTERM, stop)
try:
    train()
except RuntimeError:
    save_trace()
    raise
dist.destroy_process_group()
