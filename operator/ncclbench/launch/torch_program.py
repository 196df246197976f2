"""Packs the PyTorch program into one file that Python can run, so that an image needs nothing installed."""

import io
import zipfile
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

NAME = "program.pyz"
_SHARED_MODULES = ("api/collectives.py", "probe/flags.py", "probe/rails.py", "probe/table.py")
_OWN_FILES = {
    "__main__.py": "from ncclbench.pytorch.main import main\nmain()\n",
    "ncclbench/__init__.py": "",
    "ncclbench/api/__init__.py": "",
    "ncclbench/probe/__init__.py": "",
}


@cache
def archive() -> bytes:
    package = files("ncclbench")
    sources = {f"ncclbench/{path}": (package / path).read_text() for path in _SHARED_MODULES}
    sources |= _modules_in(package / "pytorch", "ncclbench/pytorch")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as zipped:
        for path, text in sorted((_OWN_FILES | sources).items()):
            # An entry of our own making has no date, so the same sources give the same bytes.
            zipped.writestr(zipfile.ZipInfo(path), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _modules_in(folder: Traversable, path: str) -> Iterator[tuple[str, str]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _modules_in(entry, f"{path}/{entry.name}")
        elif entry.name.endswith(".py"):
            yield f"{path}/{entry.name}", entry.read_text()
