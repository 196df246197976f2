"""Multiplies matrices and copies memory on each rank's own device, and checks the values."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median

import torch

from ncclbench.pytorch.ranks.world import World


@dataclass(frozen=True)
class _Load:
    side: int
    dtype: torch.dtype
    copied_bytes: int
    calls_in_a_burst: int
    seconds: float


_ON_A_GPU = _Load(side=8192, dtype=torch.float16, copied_bytes=1 << 30, calls_in_a_burst=20, seconds=2)
_ON_A_CPU = _Load(side=256, dtype=torch.float32, copied_bytes=4 << 20, calls_in_a_burst=1, seconds=0.25)


def run(world: World) -> bool:
    """Prints one line for each device, and returns whether all values were right."""
    load = _ON_A_GPU if world.is_on_gpus else _ON_A_CPU
    torch.manual_seed(0)
    world.barrier()
    tflops, wrong_products = _multiply(world, load)
    gbps, wrong_copies = _copy(world, load)
    wrong = wrong_products + wrong_copies
    figures = f"tflops {tflops:.4g} copy {gbps:.4g} wrong {wrong}"
    world.say(*world.gather(f"# Compute device {_driver_index(world)} [{world.bus}] {figures} {world.device_name}"))
    return not world.total(wrong)


def _driver_index(world: World) -> int:
    """Returns the number by which nvidia-smi knows this GPU."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")[world.index :]
    return int(visible[0]) if visible and visible[0].isdecimal() else world.index


def _signs(world: World, *shape: int) -> torch.Tensor:
    return torch.randint(2, shape, dtype=torch.int8, device=world.device) * 2 - 1


def _multiply(world: World, load: _Load) -> tuple[float, int]:
    """Returns the TFLOP/s, and the wrong results."""
    # Sums of 1 and -1 stay far below 2,048, so they are exact in half precision, in whatever order they are taken.
    left = _signs(world, load.side, load.side).to(load.dtype)
    right = _signs(world, load.side, load.side).to(load.dtype)
    first = torch.matmul(left, right)
    # Freivalds' test, which needs no second multiplication of matrices.
    weights = 1 + torch.arange(load.side, device=world.device) % 7
    wrong = int((_times(first, weights) != _times(left, _times(right, weights))).sum())
    product = torch.empty_like(first)
    seconds, differing = _repeat(world, load, lambda: torch.matmul(left, right, out=product), first)
    return 2 * load.side**3 / seconds / 1e12, wrong + differing


def _times(matrix: torch.Tensor, vector: torch.Tensor) -> torch.Tensor:
    return (matrix.double() * vector).sum(1)


def _copy(world: World, load: _Load) -> tuple[float, int]:
    """Returns the GB/s that were read and written, and the wrong elements."""
    source = torch.randint(1 << 62, (load.copied_bytes // 8,), device=world.device)
    target = torch.empty_like(source)
    seconds, wrong = _repeat(world, load, lambda: target.copy_(source), source)
    return 2 * load.copied_bytes / seconds / 1e9, wrong


def _repeat(world: World, load: _Load, call: Callable[[], torch.Tensor], wanted: torch.Tensor) -> tuple[float, int]:
    """Returns the time of one call, and how many elements of the results differed."""
    times: list[float] = []
    wrong = 0
    deadline = time.monotonic() + load.seconds
    while len(times) < 5 or time.monotonic() < deadline:
        world.synchronize()
        start = time.perf_counter()
        for _ in range(load.calls_in_a_burst):
            result = call()
        world.synchronize()
        times.append((time.perf_counter() - start) / load.calls_in_a_burst)
        wrong += int(torch.count_nonzero(result != wanted))
        result.zero_()
    # A GPU slows down as it warms up, which is what counts. A CPU is slowed by other processes, which is not.
    return median(times[len(times) // 2 :]) if world.is_on_gpus else min(times), wrong
