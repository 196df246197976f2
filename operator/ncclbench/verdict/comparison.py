"""Two results, size by size."""

from collections.abc import Iterator
from itertools import groupby
from math import exp, expm1
from statistics import fmean

from ncclbench.api.base import Record, format_size, rounded
from ncclbench.api.codes import Code
from ncclbench.api.result import Outcome, Result, Run
from ncclbench.api.sweep import BASELINE
from ncclbench.verdict.soundness import is_sound
from ncclbench.verdict.winners import band_of, speeds

_ALIKE = ("nodes", "ranks", "datatype", "op")


class SizeChange(Record):
    collective: str | None = None
    size_bytes: int
    before_time_us: float
    after_time_us: float
    before_busbw_gbps: float
    after_busbw_gbps: float
    change_percent: float


class RangeChange(Record):
    collective: str | None = None
    min_bytes: int
    max_bytes: int
    change_percent: float
    dropped: bool


class Comparison(Record):
    phase: Outcome
    reason: str
    message: str
    ranges: list[RangeChange] | None = None
    sizes: list[SizeChange] | None = None


def compare(before: Result, after: Result, max_drop_percent: float) -> Comparison:
    """Ranges are judged and not single sizes, one of which is often off by chance."""
    old, new = _runs(before), _runs(after)
    if len(old) == len(new) == 1 and None in (*old, *new):  # a paste may not name its collective
        name = next(iter(old)) or next(iter(new))
        old, new = {name: next(iter(old.values()))}, {name: next(iter(new.values()))}
    if differences := _differences(before, after, old, new):
        message = f"These cannot be compared: {'; '.join(differences)}."
        return Comparison(phase="Error", reason=Code.NotComparable, message=message)
    sizes: list[SizeChange] = []
    ranges: list[RangeChange] = []
    for collective, run in old.items():
        sizes += _size_changes(collective, run, new[collective])
        ranges += _range_changes(collective, run, new[collective], max_drop_percent)
    worst = min(ranges, key=lambda each: each.change_percent)
    where = f"{worst.collective or 'The run'} from {format_size(worst.min_bytes)} to {format_size(worst.max_bytes)}"
    if worst.dropped:
        message = f"{where} is {-worst.change_percent:g}% slower, and {max_drop_percent:g}% is allowed."
        return Comparison(phase="Failed", reason=Code.BandwidthDropped, message=message, ranges=ranges, sizes=sizes)
    message = f"No range of sizes is more than {max_drop_percent:g}% slower; the worst is {worst.change_percent:+g}%."
    return Comparison(phase="Passed", reason=Code.NoDrop, message=message, ranges=ranges, sizes=sizes)


def _size_changes(collective: str | None, before: Run, after: Run) -> list[SizeChange]:
    first, second = speeds(before), speeds(after)
    old_busbw, new_busbw = ({row.size_bytes: row.busbw for row in run.rows or ()} for run in (before, after))
    return [
        SizeChange(
            collective=collective,
            size_bytes=size,
            before_time_us=rounded(exp(-first[size])),
            after_time_us=rounded(exp(-second[size])),
            before_busbw_gbps=old_busbw[size],
            after_busbw_gbps=new_busbw[size],
            change_percent=round(100 * expm1(second[size] - first[size]), 1),
        )
        for size in sorted(first.keys() & second.keys())
    ]


def _range_changes(collective: str | None, before: Run, after: Run, max_drop_percent: float) -> Iterator[RangeChange]:
    first, second = speeds(before), speeds(after)
    for _, group in groupby(sorted(first.keys() & second.keys()), band_of):
        band = list(group)
        change = round(100 * expm1(fmean(second[size] - first[size] for size in band)), 1)
        yield RangeChange(
            collective=collective,
            min_bytes=band[0],
            max_bytes=band[-1],
            change_percent=change,
            dropped=-change > max_drop_percent,
        )


def _runs(result: Result) -> dict[str | None, Run]:
    found: dict[str | None, Run] = {}
    for run in result.runs or ():
        known = found.get(run.collective)
        # Of several tables the worst counts; a sweep's repeats are only there to measure noise.
        if (not known and run.variant == BASELINE) or (
            not run.variant and (not known or run.judged_busbw < known.judged_busbw)
        ):
            found[run.collective] = run
    return found


def _differences(before: Result, after: Result, old: dict[str | None, Run], new: dict[str | None, Run]) -> list[str]:
    if unusable := [*_why_unusable("first", before, old), *_why_unusable("second", after, new)]:
        return unusable
    if old.keys() != new.keys():
        return [f"the collectives are {', '.join(map(str, old))} and {', '.join(map(str, new))}"]
    found = []
    pairs = [("gpu", _gpu(before), _gpu(after))]
    for collective, run in old.items():
        found += _unlike_sizes(run, new[collective])
        pairs += [(name, getattr(run, name), getattr(new[collective], name)) for name in _ALIKE]
    return found + [f"{name} is {a} and {b}" for name, a, b in dict.fromkeys(pairs) if a and b and a != b]


def _gpu(result: Result) -> str | None:
    return result.environment.gpu if result.environment else None


def _why_unusable(label: str, result: Result, runs: dict[str | None, Run]) -> list[str]:
    for run in runs.values():
        if not is_sound(run):
            return [f"the {label} is no sound measurement ({run.reason})"]
    if not runs or result.phase == "Error":
        return [f"the {label} is no sound measurement ({result.reason or 'no runs'})"]
    if not all(run.rows for run in runs.values()):
        return [f"the {label} lacks its rows, which `ncclbench report -o json` fetches"]
    return []


def _unlike_sizes(before: Run, after: Run) -> list[str]:
    """Each range of sizes that either run has must hold a size that both have."""
    first, second = speeds(before).keys(), speeds(after).keys()
    shared = first & second
    if shared and set(map(band_of, shared)) == set(map(band_of, first | second)):
        return []
    spans = (f"{format_size(min(each, default=0))} to {format_size(max(each, default=0))}" for each in (first, second))
    return [f"the sizes are {' and '.join(spans)}"]
