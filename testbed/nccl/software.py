"""Installs NCCL from its wheels, and builds the stand-ins and the test program. Pods mount them from the cache."""

import hashlib
import platform
import shutil
import sys
from functools import cache
from pathlib import Path

from testbed.files import write_link
from testbed.shell import TestbedError, run, say
from testbed.tools import CACHE, alone, install_node_programs

# The oldest and the newest wheel for CUDA 13, which is what the stand-in imitates.
VERSIONS = {"oldest": "2.27.7", "newest": "2.32.7"}
_HEADERS = ("nvidia-cuda-runtime", "nvidia-cuda-crt", "nvidia-cuda-cccl", "nvidia-nvml-dev")
_COLLECTIVES = ("all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall", "sendrecv")
_SOURCE = Path(__file__).parent
_FOLDER = CACHE / "nccl"


def _wheels(name: str, *requirements: str) -> Path:
    folder = _FOLDER / name
    if not folder.exists():
        say(f"Installing {', '.join(requirements)} (once)")
        partial = _FOLDER / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", partial, *requirements)
        partial.rename(folder)
    return folder / "nvidia"


@cache
def mounts() -> dict[str, Path]:
    """By the path in a pod, the folder of this machine that belongs there."""
    if platform.machine() != "x86_64":
        raise TestbedError("the stand-in for CUDA needs x86-64")
    with alone("nccl"):
        folders = {
            f"/opt/nccl/{age}": _wheels(version, f"nvidia-nccl-cu13=={version}") / "nccl/lib"
            for age, version in VERSIONS.items()
        }
        built = _built()
    return folders | {
        "/usr/local/nvidia": built / "driver",
        "/opt/nccl-tests/build": built / "tests",
        "/opt/plugins": built / "plugins",
    }


def _built() -> Path:
    sources = sorted(path for path in _SOURCE.parent.rglob("*") if path.suffix in (".py", ".c", ".h", ".sh"))
    folder = _FOLDER / f"built-{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"
    if not folder.exists():
        install_node_programs()
        partial = _FOLDER / "partly-built"
        shutil.rmtree(partial, ignore_errors=True)
        _build_driver(partial / "driver")
        _install_tests(partial / "tests")
        _compile(partial / "plugins/net/libnccl-net.so", _SOURCE / "plugins/net.c")
        _compile(partial / "plugins/tuner/libnccl-tuner-example.so", _SOURCE / "plugins/tuner.c")
        partial.rename(folder)
    return folder


def _compile(library: Path, *arguments: str | Path) -> None:
    library.parent.mkdir(parents=True)
    run("gcc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, *arguments)


def _build_driver(folder: Path) -> None:
    headers = _wheels("cuda-13.0", *(f"{name}==13.0.*" for name in _HEADERS)) / "cu13/include"
    library = folder / "lib64/libcuda.so.1"
    versions = f"-Wl,--version-script={_SOURCE}/standin/versions.map"
    _compile(library, f"-isystem{headers}", versions, *_SOURCE.glob("standin/*.c"))
    for name in ("libcuda.so", "libnvidia-ml.so.1", "libibverbs.so", "libibverbs.so.1"):
        write_link(library.with_name(name), library)
    _install_script(_SOURCE.parent / "nvidia-smi.sh", folder / "bin/nvidia-smi")


def _install_tests(folder: Path) -> None:
    shutil.copytree(_SOURCE.parent, folder / "testbed")
    for collective in _COLLECTIVES:
        _install_script(_SOURCE / "perf.sh", folder / f"{collective}_perf")


def _install_script(source: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    shutil.copyfile(source, target)
    target.chmod(0o755)
