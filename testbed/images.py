"""Builds the project's Dockerfiles with buildah, on a Debian base made here so that no registry is needed."""

import hashlib
import os
import ssl
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ncclbench import __version__
from testbed.shell import REPOSITORY, run, say
from testbed.tools import CACHE, alone, install_node_programs

_FOLDER = CACHE / "images"
_BASE = "localhost/debian:bookworm"


@dataclass(frozen=True)
class Image:
    name: str
    archive: Path


def operator(source: Path = REPOSITORY, tag: str = __version__) -> Image:
    return _of_project(f"localhost/ncclbench:{tag}", source / "Dockerfile")


def probe() -> Image:
    return _of_project(f"localhost/ncclbench-probe:{__version__}", REPOSITORY / "Dockerfile.probe")


@cache
def _of_project(name: str, dockerfile: Path) -> Image:
    """buildah takes eight seconds to find that nothing has changed, so a link remembers what each image was made of."""
    link = _FOLDER / f"made-of-{_digest(name, dockerfile)}"
    if not link.exists():
        archive = build(name, dockerfile, dockerfile.parent, _base()).archive
        run("ln", "--symbolic", "--force", archive, link)
    return Image(name, link.resolve())


def _digest(name: str, dockerfile: Path) -> str:
    """Of all that .dockerignore lets into a build."""
    source, digest = dockerfile.parent, hashlib.sha256(name.encode())
    for path in sorted([dockerfile, *source.glob("requirements/runtime.txt"), *source.glob("operator/**/*")]):
        if path.is_file() and "__pycache__" not in path.parts:
            digest.update(bytes(path.relative_to(source)) + path.read_bytes())
    return digest.hexdigest()[:12]


@cache
def sandbox() -> Image:
    """Stands in for the pause image."""
    return _exported(_base())


@cache
def build(name: str, dockerfile: Path, context: Path, base: str) -> Image:
    say(f"Building {name}")
    # Behind a proxy, pip in the build needs this machine's certificates.
    (_FOLDER / "pip.conf").write_text("[global]\ncert = /etc/host-ca.crt\n")
    certificates = os.environ.get("PIP_CERT") or ssl.get_default_verify_paths().cafile
    volumes = [f"-v={certificates}:/etc/host-ca.crt:ro", f"-v={_FOLDER}/pip.conf:/etc/pip.conf:ro"]
    options = ["--isolation=chroot", "--layers", "--pull-never", f"--build-arg=BASE={base}"]
    with alone(_stem(name)):
        _buildah("bud", *options, *(volumes if certificates else []), "--tag", name, "--file", dockerfile, context)
    return _exported(name)


def _stem(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:8]


def _exported(name: str) -> Image:
    identity = _buildah("images", "--quiet", name).strip()
    archive = _FOLDER / f"{_stem(name)}-{identity}.tar"
    with alone(_stem(name)):
        if not archive.exists():
            for stale in _FOLDER.glob(f"{_stem(name)}-*"):
                stale.unlink()
            partial = archive.with_suffix(".partial")
            _buildah("push", name, f"docker-archive:{partial}:{name}")
            partial.rename(archive)
    return Image(name, archive)


@cache
@alone("base")
def _base() -> str:
    install_node_programs()
    _FOLDER.mkdir(parents=True, exist_ok=True)
    if _BASE not in _buildah("images", "--format", "{{.Name}}:{{.Tag}}"):
        say("Making a Debian base image (once)")
        root = _FOLDER / "debian.tar"
        slim = [f"--dpkgopt=path-exclude=/usr/share/{folder}/*" for folder in ("doc", "man", "locale")]
        run("unshare", "--mount", "mmdebstrap", "--variant=apt", *slim, "bookworm", root, input="")
        (_FOLDER / "Dockerfile").write_text(
            "FROM scratch\nADD debian.tar /\n"
            "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\n"
            'CMD ["sleep", "infinity"]\n'
        )
        _buildah("bud", "--isolation=chroot", "--tag", _BASE, _FOLDER)
        root.unlink()
    return _BASE


def _buildah(*arguments: str | Path) -> str:
    # Its own store, and its own mount and process namespaces, so that an interrupted build leaves nothing.
    store = ["--root", str(_FOLDER / "store"), "--runroot", str(_FOLDER / "run")]
    return run("unshare", "--mount", "--pid", "--kill-child", "--mount-proc", "buildah", *store, *arguments)
