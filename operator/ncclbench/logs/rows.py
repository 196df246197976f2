"""One row of a table, in any layout that nccl-tests has had."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from ncclbench.api.collectives import ELEMENT_BYTES
from ncclbench.api.result import Measurement, Row

_TYPES = "|".join([*ELEMENT_BYTES, "char", "int", r"fp8_?e\dm\d", r"b?float(?:8|16|32|64)\w{0,6}", "bf16"])
_OPS = ("sum", "prod", "max", "min", "avg", "mulsum", "none")
LEAD = re.compile(rf"(?<![\w.])(\d{{1,16}})\s+(\d{{1,16}})\s+({_TYPES})(?!\S)")
_NUMBER = re.compile(r"\d{1,15}(?:\.\d{0,12})?(?:e[-+]\d{1,2})?|-?(?:inf|nan)")
_ROOT = re.compile(r"-1|\d{1,7}")
_CHECK = re.compile(r"N/A|(?:\d{1,15}|\d(?:\.\d{1,8})?e[-+]\d{1,3}|-?nan|inf)\*?")
_FIELDS = re.compile(r"(?:\s++(?:[-+.\de]++\*?|N/A|-?nan|inf))++\s*+")
# Fields that cannot take in the first characters of a host name glued to them.
_CLOSED_FIELD = re.compile(rf"-1|N/A|\de[-+]\d\d|0|{'|'.join(_OPS)}|{_TYPES}")
_RANK_LABEL = re.compile(r"\[\d+\]|\|")


@dataclass(frozen=True)
class Layout:
    """For each half, where its time, algbw, busbw and check stand, counted from the first time."""

    halves: tuple[tuple[int, ...], ...] = ((0, 1, 2, 3), (4, 5, 6, 7))
    counts_wrong: bool | None = None
    """Whether the check is a count, or the largest deviation as in older versions."""
    in_place_only: bool = False


_WITH_ITERATION_TIMES = Layout(((0, 1, 2, 3), (8, 9, 10, 11)), counts_wrong=True)


@dataclass(frozen=True)
class ParsedRow:
    row: Row
    count: int
    datatype: str
    op: str | None
    root: int | None
    checked: tuple[bool, ...]
    deviation: float
    """The largest error of an older layout."""
    bus_factor: tuple[float, float]
    """The least and the most that busbw over algbw can be, given their rounding."""
    text: str

    @property
    def reduces(self) -> bool:
        return self.op not in (None, "none")

    @property
    def has_root(self) -> bool:
        return self.root not in (None, -1)


def layout_of(names: list[str], in_place_only: bool) -> Layout | None:
    """From the header line that names the columns."""
    starts = [index for index, name in enumerate(names) if name in ("time", "cputime")]
    checks = ("#wrong", "wrong", "error", "res")
    halves = []
    for start, end in zip(starts, [*starts[1:], len(names)], strict=False):
        places = {name: index - starts[0] for index, name in enumerate(names[start:end], start)}
        check = next((name for name in checks if name in places), None)
        if not check or "algbw" not in places or "busbw" not in places:
            return None
        halves.append((start - starts[0], places["algbw"], places["busbw"], places[check]))
    if len(halves) not in (1, 2):
        return None
    return Layout(tuple(halves), "#wrong" in names or "wrong" in names, in_place_only)


def without_labels(text: str) -> str:
    """MPICH labels each piece of a row, and web pages put bars between its fields."""
    return _RANK_LABEL.sub(" ", text)


def is_continuation(text: str) -> bool:
    fields = _FIELDS.match(f" {text}")
    return bool(fields and (fields.end() > len(text) or len(fields[0].split()) >= 4))


def split_glued(token: str, hosts: set[str]) -> tuple[str | None, str]:
    """A row's field and the host name after it. The field is None where the boundary cannot be told."""
    for cut in range(min(len(token), 16)):
        if token[cut:] in hosts:
            return token[:cut], token[cut:]
    if field := _CLOSED_FIELD.match(token):
        return field[0], token[field.end() :]
    return (None if token[0].isdigit() else ""), token


def parse(lead: re.Match[str], layout: Layout | None) -> ParsedRow | None:
    """None unless the whole row is there."""
    fields = lead.string[lead.end() :].split()
    op = fields.pop(0) if fields and fields[0] in _OPS else None
    for candidate in (layout,) if layout else (Layout(), _WITH_ITERATION_TIMES):
        for root, values in _with_and_without_root(fields, op):
            halves = [[values[index] for index in half if index < len(values)] for half in candidate.halves]
            if all(map(_is_half, halves)):
                return _row(lead, op, root, halves, candidate)
    return None


def _with_and_without_root(fields: list[str], op: str | None) -> Iterator[tuple[int | None, list[str]]]:
    """Older versions print no root, and a time can look like one."""
    if fields and _ROOT.fullmatch(fields[0]):
        yield int(fields[0]), fields[1:]
    if op != "none":
        yield None, fields


def _is_half(fields: list[str]) -> bool:
    return len(fields) == 4 and all(map(_NUMBER.fullmatch, fields[:3])) and bool(_CHECK.fullmatch(fields[3]))


def _row(lead: re.Match[str], op: str | None, root: int | None, halves: list[list[str]], layout: Layout) -> ParsedRow:
    checks = [half[3] for half in halves]
    counts_wrong = layout.counts_wrong
    if counts_wrong is None:
        counts_wrong = root == -1 or op == "none" or any(check.rstrip("*").isdigit() for check in checks)
    measurements = [_measurement(half, counts_wrong) for half in halves]
    places = ("in_place",) if layout.in_place_only and len(halves) == 1 else ("out_of_place", "in_place")
    return ParsedRow(
        row=Row(size_bytes=int(lead[1]), **dict(zip(places, measurements, strict=False))),
        count=int(lead[2]),
        datatype=lead[3],
        op=op,
        root=root,
        checked=tuple(check != "N/A" for check in checks),
        deviation=max(_deviation(check, counts_wrong) for check in checks),
        bus_factor=_bus_factor_bounds(halves),
        text=" ".join(lead.string[lead.start() :].split()),
    )


def _measurement(half: list[str], counts_wrong: bool) -> Measurement:
    time, algbw, busbw, check = half
    # Only version 1 has three decimals, and its times are in milliseconds.
    scale = 1000 if not counts_wrong and len(time.partition(".")[2]) == 3 else 1
    is_a_count = counts_wrong and check != "N/A" and not _is_out_of_bounds(check)
    return Measurement(
        time_us=round(_finite(time) * scale, 3),
        algbw_gbps=_finite(algbw),
        busbw_gbps=_finite(busbw),
        wrong=min(int(float(check)), 2**53) if is_a_count else None,
    )


def _is_out_of_bounds(check: str) -> bool:
    """nccl-tests marks such an error with a star."""
    return check.endswith("*") or not math.isfinite(float(check))


def _deviation(check: str, counts_wrong: bool) -> float:
    if check == "N/A":
        return 0.0
    if _is_out_of_bounds(check):
        return math.inf
    return 0.0 if counts_wrong else float(check)


def _bus_factor_bounds(halves: list[list[str]]) -> tuple[float, float]:
    low, high = 0.0, math.inf
    for _, algbw, busbw, _ in halves:
        alg, bus = _finite(algbw), _finite(busbw)
        if alg > 0 and busbw[-1].isdigit():
            low = max(low, (bus - _rounding(busbw)) / (alg + _rounding(algbw)))
            high = min(high, (bus + _rounding(busbw)) / (alg - _rounding(algbw)))
    return low, high


def _finite(number: str) -> float:
    """A row of size 0 can print nan."""
    return value if math.isfinite(value := float(number)) else 0.0


def _rounding(number: str) -> float:
    return 0.51 * 10.0 ** int(Decimal(number).as_tuple().exponent)
