"""One archive for a repair ticket: the report, and for each subject its result and its logs."""

import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ncclbench.api import masking, text
from ncclbench.api.errors import InputError
from ncclbench.report import formats, html
from ncclbench.report.subject import Subject
from ncclbench.training.reading import files, pods
from ncclbench.training.reading.files import Open

_FORMATS = {".zip": "zip", ".tar": "tar"}
_HEAD_BYTES = 4096
_BLOCK_CHARACTERS = 1 << 20


def write(subjects: list[Subject], archive: Path) -> None:
    with _packing(archive) as folder:
        for name, content in _contents(subjects).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def write_diagnosis(subject: Subject, names: list[str], opened: Open, archive: Path) -> None:
    """Packs a diagnosis, and under inputs/ all that it was made from."""
    with _packing(archive) as folder:
        (folder / "diagnosis.json").write_text(json.dumps(subject.status.dump(), indent=2))
        (folder / "diagnosis.md").write_text(formats.as_markdown([subject]), encoding="utf-8")
        for index, name in enumerate(names):
            target = folder / "inputs" / _file_name(Path(name).name.removesuffix(".gz"))
            if target.exists():
                target = folder / "inputs" / str(index) / target.name
            target.parent.mkdir(parents=True, exist_ok=True)
            with suppress(InputError), opened(name) as stream:  # the diagnosis lists what cannot be read
                _copy_masked(stream, target)


def _copy_masked(stream: BinaryIO, target: Path) -> None:
    """A dump holds no variables. Any other file that is no text cannot be masked, and stays out."""
    head = stream.read(_HEAD_BYTES)
    whole = text.rejoined(head, stream)
    if files.is_a_dump(head):
        target.write_bytes(whole.read())
    elif target.name.endswith(pods.FILE):
        target.write_text(json.dumps(masking.document(json.load(whole)), indent=1))
    elif not files.is_binary(head):
        source = text.open_text(whole)
        with target.open("w", encoding="utf-8") as copy:
            while lines := source.readlines(_BLOCK_CHARACTERS):
                copy.write(masking.text("".join(lines)))


@contextmanager
def _packing(archive: Path) -> Iterator[Path]:
    """Yields a folder, and then makes a zip or a tar of it if the name ends so, else a gzipped tar."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, _file_name(archive.name.partition(".")[0]))
        folder.mkdir()
        yield folder
        form = _FORMATS.get(archive.suffix.lower(), "gztar")
        packed = shutil.make_archive(f"{scratch}/.packed", form, scratch, folder.name)
        try:
            shutil.copyfile(packed, archive)
        except OSError as error:
            raise InputError(f"{archive}: {error.strerror}") from error


def _contents(subjects: list[Subject]) -> dict[str, bytes]:
    contents = {"report.html": html.as_html(subjects).encode(), "report.md": formats.as_markdown(subjects).encode()}
    for index, subject in enumerate(subjects, 1):
        folder = f"{index}-{_file_name(Path(subject.name).name)}"
        contents[f"{folder}/result.json"] = json.dumps(subject.status.dump(), indent=2).encode()
        contents |= {f"{folder}/{_file_name(name)}": content for name, content in subject.files.items()}
    return contents


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name, flags=re.ASCII).lstrip(".")[-100:] or "ticket"
