"""Turns the bytes of a user's file into text: a log, a manifest or a saved result."""

import gzip
import io
from math import inf
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, TextIO, cast

import charset_normalizer

# What editors and shells write, likeliest first. The last takes any bytes, and no text is refused for looking untidy.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
_HEAD_BYTES = 1 << 20


def open_file(path: str | PathLike[str]) -> BinaryIO:
    """Opens a file for reading, through gzip if its name says so."""
    file = Path(path)
    return cast(BinaryIO, gzip.open(file)) if file.suffix.lower() == ".gz" else file.open("rb")


def decode(content: bytes) -> str:
    return str(_best(content))


def open_text(stream: BinaryIO) -> TextIO:
    """Returns a stream of any length as text, in the encoding of its first MiB."""
    head = stream.read(_HEAD_BYTES)
    return io.TextIOWrapper(rejoined(head, stream), _best(head).encoding, errors="replace")


def _best(content: bytes) -> charset_normalizer.CharsetMatch:
    fitting = charset_normalizer.from_bytes(content, threshold=inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False)
    return min(fitting, key=lambda match: _ENCODINGS.index(match.encoding))


def rejoined(head: bytes, rest: BinaryIO) -> BinaryIO:
    """Returns a stream with what was read of it put back in front, as a pipe cannot seek."""
    return io.BufferedReader(_Rejoined(head, rest))


class _Rejoined(io.RawIOBase):
    def __init__(self, head: bytes, rest: BinaryIO) -> None:
        self._head = io.BytesIO(head)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._head.read(len(buffer)) or self._rest.read(len(buffer))
        buffer[: len(chunk)] = chunk
        return len(chunk)
