"""Says which PyTorch and NCCL a rank has really loaded, and which variables it was given."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path

import torch

from ncclbench.pytorch.ranks.world import SetupError, World

_OF_COMMUNICATION = ("NCCL_", "RCCL_", "GLOO_", "TORCH_NCCL_", "FI_", "OFI_NCCL_", "UCX_")


def lines(world: World) -> list[str]:
    found = [f"# PyTorch {torch.__version__} with backend {world.backend}"]
    if world.is_on_gpus:
        found.append(_nccl())
    names = sorted(name for name in os.environ if name.startswith(_OF_COMMUNICATION))
    return found + [f"# Rank variable {name}={' '.join(os.environ[name].split())}" for name in names]


def devices() -> str:
    return f"# Devices {torch.cuda.device_count()} of {'amd' if torch.version.hip else 'nvidia'}"


def _nccl() -> str:
    """Asks the library itself. torch.cuda.nccl.version() may give the one that PyTorch was built with."""
    path, code = _linked_nccl()
    own = os.environ.get("NCCLBENCH_OWN_NCCL")
    if own and path != own:
        raise SetupError(f"PyTorch has its own NCCL built in, and does not use {own}")
    return f"# PyTorch loaded library {code} from {path}"


def _linked_nccl() -> tuple[str, int]:
    """Returns the file in which PyTorch finds NCCL's functions, and the version as one number."""
    mappings = [line.split(maxsplit=5) for line in Path("/proc/self/maps").read_text().splitlines()]
    files = {fields[0]: fields[5] for fields in mappings if len(fields) == 6}
    user = next(path for path in files.values() if Path(path).name in ("libtorch_cuda.so", "libtorch_hip.so"))
    get_version = getattr(ctypes.CDLL(user), "ncclGetVersion", None)
    if not get_version:
        major, minor, patch = torch.cuda.nccl.version()[:3]
        return user, major * 10_000 + minor * 100 + patch
    code = ctypes.c_int()
    get_version(ctypes.byref(code))
    address = ctypes.cast(get_version, ctypes.c_void_p).value
    assert address
    return next(path for span, path in files.items() if _holds(span, address)), code.value


def _holds(span: str, address: int) -> bool:
    start, end = span.split("-")
    return int(start, 16) <= address < int(end, 16)
