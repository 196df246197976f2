"""One archive for a repair ticket: the report, and for each subject its result and its logs."""

import json
import re
import shutil
import tempfile
from pathlib import Path

from ncclbench.api.errors import InputError
from ncclbench.report import formats, html
from ncclbench.report.subject import Subject

_FORMATS = {".zip": "zip", ".tar": "tar"}


def write(subjects: list[Subject], archive: Path) -> None:
    """A zip or a tar if its name ends so, else a gzipped tar."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, _file_name(archive.name.partition(".")[0]))
        for name, content in _contents(subjects).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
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


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]", "_", text, flags=re.ASCII).lstrip(".")[-100:] or "ticket"
