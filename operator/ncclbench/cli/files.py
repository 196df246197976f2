"""The files that commands read. `-` is standard input."""

import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, BinaryIO, TypeVar

import typer

from ncclbench.api import documents, text
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.api.resource import Resource
from ncclbench.logs.lines import printable
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings

R = TypeVar("R", bound=Resource)
# `kubectl get nodes -o yaml` of 10,000 nodes is about half of this.
_MAX_YAML_BYTES = 256 << 20
Values = Annotated[str | None, typer.Option("--values", metavar="FILE", help="The Helm values of the installation.")]


@contextmanager
def opened(name: str, title: str | None = None) -> Iterator[BinaryIO]:
    """Puts the file's name on any error about it."""
    try:
        with sys.stdin.buffer if name == "-" else text.open_file(name) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, InputError) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{'standard input' if name == '-' else title or name}: {reason}") from error


@dataclass(frozen=True)
class Rereadable:
    """Opens a file any number of times: one of this folder, one of the user's, or a pipe, which is copied there."""

    folder: Path

    def opened(self, name: str) -> AbstractContextManager[BinaryIO]:
        if Path(name).name == name and (self.folder / name).is_file():
            return opened(str(self.folder / name))
        if name != "-" and not Path(name).is_fifo():
            return opened(name)
        copy = self.folder / f"pipe{re.sub(r'[^0-9a-z]', '-', name)}"
        if not copy.exists():
            with opened(name) as stream, copy.open("wb") as target:
                shutil.copyfileobj(stream, target)
        return opened(str(copy), "standard input" if name == "-" else name)


def within(names: list[str]) -> list[str]:
    """With each folder replaced by the files below it, but for hidden ones."""
    found = []
    for name in names:
        if name == "-" or not Path(name).is_dir():
            found.append(name)
            continue
        shown = (
            path
            for path in Path(name).rglob("*")
            if not any(part.startswith(".") for part in path.relative_to(name).parts)
        )
        own = sorted(str(path) for path in shown if path.is_file())
        found += own or [name]  # which is then refused like a file
    return found


def objects_in(stream: BinaryIO) -> list[Json]:
    content = stream.read(_MAX_YAML_BYTES + 1)
    if len(content) > _MAX_YAML_BYTES:
        raise InputError(f"it is larger than {_MAX_YAML_BYTES >> 20} MiB")
    return documents.load_all(content)


def resources(name: str, kind: type[R]) -> list[R]:
    with opened(name) as stream:
        objects = [each for each in objects_in(stream) if str(each.get("kind")).lower() == kind.__name__.lower()]
        if not objects:
            raise InputError(f"it holds no object with `kind: {kind.__name__}`")
        return [documents.parse(kind, each | {"status": None}) for each in objects]


def only(found: list[R]) -> R:
    if found[1:]:
        raise InputError(f"the file holds {len(found)} objects of kind {found[0].kind}; give one, or use kubectl apply")
    return found[0]


def nodes(name: str | None) -> list[Node]:
    if not name:
        return []
    with opened(name) as stream:
        objects = objects_in(stream)
        try:
            found = [Node.of(each) for each in objects if each.get("kind", "Node") == "Node"]
        except (KeyError, TypeError, ValueError, AttributeError):
            found = []
        if objects and not found:
            raise InputError("expected the output of `kubectl get nodes -o yaml`")
        return found


def settings(name: str | None) -> Settings:
    if not name:
        return Settings()
    with opened(name) as stream:
        return Settings.of(next(iter(objects_in(stream)), {}))


def warn(message: str) -> None:
    print(f"warning: {printable(message)}", file=sys.stderr)
