"""Reads a job's files, each by what it holds."""

import json
import pickle
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from typing import BinaryIO

from ncclbench.api import text
from ncclbench.api.errors import InputError
from ncclbench.training.reading import logs, pods, ras
from ncclbench.training.signs import RasReport, Signs, Stream

Open = Callable[[str], AbstractContextManager[BinaryIO]]
_HEAD_BYTES = 4096
_MAX_JSON_BYTES = 256 << 20
_DUMP = re.compile(rb'\W*\{\s*"(?:entries|pg_config|pg_status|comm_lib_version|nccl_comm_state|version)"\s*:')
_RAS = re.compile(rb'\W*\{\s*"nccl_version"\s*:[^\[]*"communicators')
_BINARY = (b"PK\x03\x04", b"\x7fELF", b"\x89PNG", b"\x1f\x8b")


def is_a_dump(head: bytes) -> bool:
    return (head.startswith(pickle.PROTO) and head[1:2] in b"\2\3\4\5") or bool(_DUMP.match(head))


def is_binary(head: bytes) -> bool:
    return head.startswith(_BINARY)


def read(names: Iterable[str], opened: Open) -> Signs:
    """A file that cannot be read is noted in `left_out`."""
    signs = Signs()
    contents = _dumps_after_reading_the_rest(names, opened, signs)
    if first := next(contents, None):
        from ncclbench.training.reading import dumps

        for trace in dumps.read_all(chain([first], contents)):
            if isinstance(trace, str):
                signs.left_out.append(trace)
            else:
                signs.traces[trace.rank] = trace
                signs.files_of_the_job.add(trace.file)
    if signs.traces or signs.ras:
        signs.is_training = True
    return signs


def _dumps_after_reading_the_rest(names: Iterable[str], opened: Open, signs: Signs) -> Iterator[tuple[str, bytes]]:
    for name in names:
        try:
            with opened(name) as stream:
                dump = _read_one("standard input" if name == "-" else name, stream, signs)
        except (InputError, OSError, EOFError, zlib.error) as error:
            signs.left_out.append(str(error))
        else:
            if dump:
                yield name, dump


def _read_one(name: str, stream: BinaryIO, signs: Signs) -> bytes | None:
    """Returns the content if it is a dump."""
    head = stream.read(_HEAD_BYTES)
    whole = text.rejoined(head, stream)
    if is_binary(head):
        raise InputError("it is no text; unpack an archive first")
    if _RAS.match(head):
        signs.ras += _ras_reports(text.decode(whole.read(_MAX_JSON_BYTES)), name)
        signs.files_of_the_job.add(name)
    elif is_a_dump(head):
        from ncclbench.training.reading.dumps import MAX_BYTES

        content = whole.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(f"a dump may have at most {MAX_BYTES >> 20} MiB")
        return content
    elif name.endswith(pods.FILE):
        pods.read_saved(whole.read(_MAX_JSON_BYTES), signs)
        signs.files_of_the_job.add(name)
    else:
        logs.read(text.open_text(whole), _stream_of(name), signs)
    return None


def _ras_reports(content: str, name: str) -> list[RasReport]:
    try:
        return [ras.of_json(json.loads(each), name) for each in re.split(r"(?m)^(?=\{)", content) if each.strip()]
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError("it is cut off, or is no output of ncclras") from error


def _stream_of(name: str) -> Stream:
    return Stream(name, host=pods.pod_of_log(name))
