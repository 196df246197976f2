"""containerd's store with the project's images, unpacked once. Each node would need ten seconds for it."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from testbed import images
from testbed.shell import background, run, say, until
from testbed.tools import CACHE, alone

_FOLDER = CACHE / "stores"


def contents() -> list[images.Image]:
    return [images.sandbox(), images.probe(), images.operator()]


def unpacked(wanted: list[images.Image]) -> Path:
    store = _FOLDER / hashlib.sha256(repr(wanted).encode()).hexdigest()[:12]
    with alone("stores"):
        if not store.exists():
            say("Unpacking the images (once)")
            shutil.rmtree(_FOLDER, ignore_errors=True)
            _import(wanted, _FOLDER / "partial")
            (_FOLDER / "partial").rename(store)
    return store


def clone(store: Path, root: Path) -> None:
    """As hard links, so `root` must be on the cache's file system. Only the databases are ever changed."""
    run("cp", "--archive", "--link", store, root)
    for database in store.glob("*/*.db"):
        run("cp", "--remove-destination", database, root / database.relative_to(store))


def _import(wanted: list[images.Image], root: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="ncclbench-", dir="/tmp") as name:
        socket, settings = Path(name, "containerd.sock"), Path(name, "containerd.toml")
        settings.write_text(f"""version = 2
root = "{root}"
state = "{name}/state"
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.grpc.v1.cri"]
grpc.address = "{socket}"
""")
        with background(["unshare", "--mount", "--net", "containerd", "--config", settings], Path(name, "log")):
            until(socket.exists, "containerd")
            for image in wanted:
                run("ctr", "--address", socket, "--namespace", "k8s.io", "images", "import", image.archive)
