"""Installs the testbed's programs once, into a cache."""

import asyncio
import fcntl
import json
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

import rattler

from testbed.shell import TestbedError, run, say

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ncclbench"
KUBERNETES = os.environ.get("TESTBED_KUBERNETES", "1.34.3")
HELM = os.environ.get("TESTBED_HELM", "3.19")
MPI_OPERATOR = "github.com/kubeflow/mpi-operator"
MPI_OPERATOR_VERSIONS = ("v0.8.2", "v0.6.0")
KUEUE, KUEUE_VERSION = "sigs.k8s.io/kueue", "v0.19.2"
KARPENTER, KARPENTER_VERSION = "sigs.k8s.io/karpenter", "v1.9.0"
_DEBIAN_PACKAGES = {
    "containerd": "containerd",
    "runc": "runc",
    "/usr/lib/cni/ptp": "containernetworking-plugins",
    "tc": "iproute2",
    "mmdebstrap": "mmdebstrap",
    "buildah": "buildah",
    "gcc": "gcc",
    "/usr/include/stdio.h": "libc6-dev",
    "/usr/include/infiniband/verbs.h": "libibverbs-dev",
    "/usr/share/keyrings/debian-archive-keyring.gpg": "debian-archive-keyring",
}


class ModuleRefusedError(TestbedError):
    """The Go proxy does not serve a module that a program needs."""


@cache
def conda(*specs: str) -> Path:
    """The bin folder of an environment with these conda-forge packages."""
    prefix = CACHE / "conda" / "+".join(re.sub(r"[= ]", "-", spec).replace("*", "") for spec in specs)
    with alone("conda"):
        if not (prefix / ".installed").exists():
            say(f"Installing {', '.join(specs)} from conda-forge (once)")
            asyncio.run(_install(specs, prefix))
            (prefix / ".installed").touch()
    return prefix / "bin"


async def _install(specs: tuple[str, ...], prefix: Path) -> None:
    gateway = rattler.Gateway(cache_dir=CACHE / "repodata")
    virtual = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=virtual)
    await rattler.install(records, prefix, cache_dir=CACHE / "packages", show_progress=False)


@contextmanager
def alone(name: str) -> Iterator[None]:
    """Tests and the set-up run side by side, and must not install one thing twice at once."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def kubernetes(program: str) -> Path:
    packages = (f"kubernetes-{part}={KUBERNETES}" for part in ("server", "node", "client"))
    return conda(*packages, "etcd", "coredns") / program


def helm() -> Path:
    return conda(f"kubernetes-helm={HELM}") / "helm"


def promtool() -> Path:
    """conda-forge's Prometheus lacks it. Debian's is unpacked, as installing it would start a server."""
    folder = CACHE / "promtool"
    if not (folder / "usr/bin/promtool").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run("apt-get", "update")
        package = "promtool" if run("apt-cache", "search", "--names-only", "^promtool$") else "prometheus"
        run("apt-get", "download", package, cwd=folder)
        run("dpkg-deb", "--extract", *folder.glob("*.deb"), folder)
    return folder / "usr/bin/promtool"


def install_node_programs() -> None:
    install_debian_packages(_DEBIAN_PACKAGES)


@alone("apt")
def install_debian_packages(packages: dict[str, str]) -> None:
    """`packages` are by a program or a file that each brings."""
    missing = [package for name, package in packages.items() if not (shutil.which(name) or Path(name).exists())]
    if not missing:
        return
    if not shutil.which("apt-get"):
        raise TestbedError(f"this machine has no apt-get to install {', '.join(missing)}")
    say(f"Installing {', '.join(missing)} with apt (once)")
    run("apt-get", "update")
    environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    run("apt-get", "install", "--yes", "--no-install-recommends", *missing, env=environment)


def _go() -> str | Path:
    return shutil.which("go") or conda("go-nocgo") / "go"


def _run_go(name: str, *arguments: str, **options: Any) -> str:
    try:
        return run(_go(), *arguments, **options)
    except TestbedError as error:
        if refused := re.search(r"([\w./-]+@[\w.+-]+): .*?reading \S+ (403 Forbidden|404 Not Found)", str(error)):
            raise ModuleRefusedError(f"{name} cannot be built: the Go proxy refuses {refused[1]}") from error
        raise


def go_source(module: str, version: str) -> Path:
    name = module.rpartition("/")[2]
    link = CACHE / f"{name}-{version}-source"
    with alone(link.name):
        if not link.exists():
            answer = _run_go(f"{name} {version}", "mod", "download", "-json", f"{module}@{version}", cwd="/")
            link.unlink(missing_ok=True)
            link.symlink_to(json.loads(answer)["Dir"])
    return link


def go_program(package: str, version: str) -> Path:
    name = package.rpartition("/")[2]
    folder = CACHE / f"{name}-{version}"
    if not (folder / name).exists():
        say(f"Building {name} {version} (once, some minutes)")
        _run_go(f"{name} {version}", "install", f"{package}@{version}", env=os.environ | {"GOBIN": str(folder)})
    return folder / name


def mpi_operator(version: str) -> Path:
    return go_program(f"{MPI_OPERATOR}/cmd/mpi-operator", version)


def mpijob_crd(version: str | None = None) -> Path:
    source = partial(go_source, MPI_OPERATOR)
    return source(version or _first_served(source)) / "manifests/base/kubeflow.org_mpijobs.yaml"


@cache
def mpi_operator_version() -> str:
    """The one that TESTBED_MPI_OPERATOR names, or another where the Go proxy refuses that."""
    return _first_served(mpi_operator)


def _first_served(install: Callable[[str], Path]) -> str:
    wanted = os.environ.get("TESTBED_MPI_OPERATOR") or MPI_OPERATOR_VERSIONS[0]
    refusals = []
    for version in dict.fromkeys([wanted, *MPI_OPERATOR_VERSIONS]):
        try:
            install(version)
        except ModuleRefusedError as refusal:
            say(str(refusal))
            refusals.append(str(refusal))
        else:
            return version
    raise ModuleRefusedError("; ".join(refusals))
