"""Reads a log of any size in bounded memory.

Nearly all of a large log is debug lines that differ only in their numbers. So lines are known by their shape, which is
the line without its digits, and those of a shape that tells us nothing are passed over with one look-up.
Lines that differ in their words are left to floods.py.
"""

import io
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from typing import BinaryIO, TextIO

from ncclbench.api.errors import InputError
from ncclbench.api.text import open_text
from ncclbench.logs import json_output, lines, markers, rows
from ncclbench.logs.floods import Flood
from ncclbench.logs.hints import failure_hints, info_hints, other_hints
from ncclbench.logs.search import Search
from ncclbench.logs.segments import Reading, RunSplitter, limit_rows

MAX_LINE_CHARACTERS = 1 << 20
_DIGITS = b"0123456789abcdef"
_MAX_SHAPES = 50_000
_MAX_SHAPE_BYTES = 400
# How many lines of one shape are read in a run. Facts can differ from rank to rank in their numbers alone.
_QUOTA_OF_FACTS = 4096
_QUOTA_OF_CHANNELS = 64
_QUOTA_OF_NOISE = 8
_MANY_ROWS = 5000
_BLOCKS_AHEAD = 64


def read(stream: BinaryIO) -> Reading:
    text = open_text(stream)
    first = text.read(MAX_LINE_CHARACTERS).removeprefix("\ufeff")
    if json_output.holds_a_report(first):
        first = json_output.as_text(first + text.read(json_output.MAX_CHARACTERS))
    reader = _Reader()
    for block in _counted_ahead(_whole_lines(first, text), reader):
        reader.add_block(block)
    return reader.finish()


def read_bytes(log: bytes) -> Reading:
    return read(io.BytesIO(log))


def _whole_lines(first: str, text: TextIO) -> Iterator[str]:
    rest = ""
    for chunk in chain([first], iter(lambda: text.read(MAX_LINE_CHARACTERS), "")):
        if len(rest) + len(chunk.partition("\n")[0]) > MAX_LINE_CHARACTERS:
            raise InputError(f"a line is longer than {MAX_LINE_CHARACTERS:,} characters, so this is no nccl-tests log")
        block, _, rest = (rest + chunk.replace("\0", "")).rpartition("\n")
        yield block
    yield rest


def _counted_ahead(blocks: Iterator[str], reader: "_Reader") -> Iterator[str]:
    """Counting rows is far cheaper than reading them, so a log with too many is refused before that."""
    for block in blocks:
        yield block
        if reader.rows > _MANY_ROWS:
            ahead, count = [], reader.rows
            for each in islice(blocks, _BLOCKS_AHEAD):
                count += len(rows.LEAD.findall(each))
                limit_rows(count)
                ahead.append(each)
            yield from ahead


def _shape(text: str) -> bytes:
    return text.encode().translate(None, _DIGITS)


@cache
def _searches() -> tuple[Search, Search, Search, Search]:
    """Building them takes longer than reading a usual log."""
    wanted = [*other_hints(), *info_hints(), *failure_hints()]
    info_shapes = Search(_shape(hint).decode() for hint in (*info_hints(), "<std"))
    other_shapes = Search(_shape(hint).decode() for hint in wanted)
    return info_shapes, other_shapes, Search(info_hints()), Search(wanted)


class _Reader:
    def __init__(self) -> None:
        self._splitter = RunSplitter()
        self._quotas: dict[bytes, int] = {}
        # Open MPI 4 tags each chunk that it reads, so another rank can cut into a line.
        self._unfinished: dict[tuple[str, str], str] = {}
        self._flood = Flood()
        self._info_shapes, self._other_shapes, self._info_hints, self._all_hints = _searches()

    @property
    def rows(self) -> int:
        return self._splitter.rows

    def add_block(self, block: str) -> None:
        if "NCCL INFO" in block:
            self._splitter.reading.has_debug_lines = True
        quota_of, unfinished = self._quotas.get, self._unfinished
        for text, shape in zip(block.split("\n"), _shape(block).split(b"\n"), strict=True):
            if unfinished or (quota_of(shape, 1) and not self._is_held_back(text)):
                self._add_raw(text, shape)

    def _is_held_back(self, text: str) -> bool:
        if "NCCL INFO " in text or text.count("<std") > 1:
            return False
        if self._flood.holds_back(text):
            return True
        if "#" in text:  # a footer or a marker, after which they would belong to another part of the log
            self._add_held_back()
        return False

    def _add_held_back(self) -> None:
        for text in self._flood.take_last():
            self._add_tagged(lines.printable(text))

    def finish(self) -> Reading:
        self._add_held_back()
        for (rank, _), text in self._unfinished.items():
            self._add(text, int(rank))
        return self._splitter.reading

    def _add_raw(self, text: str, shape: bytes) -> None:
        quota = self._quotas.get(shape) or self._first_quota(shape)
        runs = len(self._splitter.reading.segments)
        in_table = (quota != 0 or bool(self._unfinished)) and self._add_tagged(lines.printable(text))
        if runs != len(self._splitter.reading.segments):
            self._quotas.clear()
            self._flood = Flood()
        elif len(self._quotas) > _MAX_SHAPES:
            self._quotas.clear()
        elif quota is not None and not in_table and len(shape) < _MAX_SHAPE_BYTES:
            self._quotas[shape] = max(quota - 1, 0)

    def _first_quota(self, shape: bytes) -> int | None:
        """None where every line of the shape must be read."""
        head, is_info, message = shape.partition(b"NCCL INFO ")
        if not is_info:
            hinted = self._other_shapes.found_in(" ".join(shape.decode().split()))
            return None if hinted or shape.count(b"<st") > 1 else _QUOTA_OF_NOISE
        if head.count(b" ") > 2 and _may_hold_row(head):
            return None
        if self._info_shapes.found_in(message.decode()):
            return _quota_of_fact(message)
        return None if head.count(b"<st") > 1 else 0

    def _add_tagged(self, text: str) -> bool:
        if "<std" not in text:
            return self._add(text, None)
        prefix, *tagged = lines.TAG.split(text)
        pieces = [((tagged[at], tagged[at + 1]), tagged[at + 2]) for at in range(0, len(tagged), 3)]
        if not pieces:
            return self._add(prefix, None)
        for stream, piece in pieces:
            self._unfinished[stream] = (self._unfinished.get(stream, "") + piece)[:MAX_LINE_CHARACTERS]
        return self._add(self._unfinished.pop(stream), int(stream[0]))

    def _add(self, text: str, rank: int | None) -> bool:
        """Says whether the line was part of a table or a marker."""
        self._splitter.rank = lines.srun_label(text) if rank is None else rank
        text = lines.without_prefixes(text[: 2 * lines.MAX_KEPT_CHARACTERS])
        if text.lstrip().startswith(markers.CHECK_PREFIX):
            self._splitter.add_check_line(text.partition(markers.CHECK_PREFIX)[2])
            return True
        if marker := markers.parse(text):
            self._splitter.add_marker(marker)
            return True
        origin = lines.NCCL_ORIGIN.search(text) if " [" in text else None
        if origin:
            in_table, host = self._add_glued(text[: origin.start()], origin[1])
            message = text[origin.end() :]
            self._splitter.hosts.add(host)
            self._keep(lines.line_of(host + text[origin.end(1) :], host, rank), (host, message))
            return in_table
        if failure := lines.TEST_FAILURE.search(text):
            in_table, host = self._add_glued(text[: failure.start()], failure[1])
            self._keep(lines.line_of(host + text[failure.end(1) :], host, rank), None)
            return in_table
        if ucx := lines.UCX_ORIGIN.search(text):
            in_table, text = self._splitter.add_table_text(text[: ucx.start()]), text[ucx.start() :]
            self._keep(lines.line_of(text, ucx[1], rank), None)
            return in_table
        if self._splitter.add_table_text(text):
            return True
        if text.strip("# \t"):
            self._keep(lines.line_of(text, None, rank), None)
        return False

    def _add_glued(self, before: str, token: str) -> tuple[bool, str]:
        """Takes the piece of a row that stands before a message, whose host name `token` ends with."""
        before = lines.without_timestamp(before)
        if not before.strip():
            return False, token
        field, host = ("", token) if before[-1] != " " else rows.split_glued(token, self._splitter.hosts)
        if field is None:
            self._splitter.drop_open_row()
            return True, host
        return (True, host) if self._splitter.add_table_text(before + field) else (False, token)

    def _keep(self, line: lines.Line, key: object) -> None:
        wanted = bool((self._info_hints if line.is_info else self._all_hints).found_in(line.text))
        if (wanted or not line.is_info) and not json_output.ENVIRONMENT.search(line.text):
            self._splitter.add_line(line, wanted, key)


def _quota_of_fact(message: bytes) -> int | None:
    """In a shape, Open MPI's `<std` is `<st` and a channel's `via` is `vi`: a to f count as digits."""
    if b"<st" in message:
        return None
    return _QUOTA_OF_CHANNELS if b"] vi " in message else _QUOTA_OF_FACTS


def _may_hold_row(head: bytes) -> bool:
    """Whether the shape of what stands before `NCCL INFO` can be more than prefixes and NCCL's own origin."""
    return head.count(b" ") > 5 or head.count(b". ") > 1 or b"  " in head
