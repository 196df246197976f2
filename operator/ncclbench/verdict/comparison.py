"""Two results, size by size."""

from itertools import groupby
from math import exp, expm1
from statistics import fmean

from ncclbench.api.base import Record, format_size, rounded
from ncclbench.api.result import Outcome, Result, Run
from ncclbench.api.sweep import BASELINE
from ncclbench.verdict.speed import TOO_SLOW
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
        return Comparison(phase="Error", reason="NotComparable", message=message)
    sizes, ranges = [], []
    for collective, run in old.items():
        first, second = speeds(run), speeds(new[collective])
        busbw = [{row.size_bytes: row.busbw for row in each.rows or ()} for each in (run, new[collective])]
        shared = sorted(first.keys() & second.keys())
        sizes += [
            SizeChange(
                collective=collective,
                size_bytes=size,
                before_time_us=rounded(exp(-first[size])),
                after_time_us=rounded(exp(-second[size])),
                before_busbw_gbps=busbw[0][size],
                after_busbw_gbps=busbw[1][size],
                change_percent=round(100 * expm1(second[size] - first[size]), 1),
            )
            for size in shared
        ]
        for band in (list(group) for _, group in groupby(shared, band_of)):
            change = round(100 * expm1(fmean(second[size] - first[size] for size in band)), 1)
            ranges.append(
                RangeChange(
                    collective=collective,
                    min_bytes=band[0],
                    max_bytes=band[-1],
                    change_percent=change,
                    dropped=-change > max_drop_percent,
                )
            )
    worst = min(ranges, key=lambda each: each.change_percent)
    where = f"{worst.collective or 'The run'} from {format_size(worst.min_bytes)} to {format_size(worst.max_bytes)}"
    if worst.dropped:
        message = f"{where} is {-worst.change_percent:g}% slower, and {max_drop_percent:g}% is allowed."
        return Comparison(phase="Failed", reason="BandwidthDropped", message=message, ranges=ranges, sizes=sizes)
    message = f"No range of sizes is more than {max_drop_percent:g}% slower; the worst is {worst.change_percent:+g}%."
    return Comparison(phase="Passed", reason="NoDrop", message=message, ranges=ranges, sizes=sizes)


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
    found = []
    for label, result, runs in (("first", before, old), ("second", after, new)):
        spoiled = (
            run.reason for run in runs.values() if run.reason not in (None, TOO_SLOW, "HighLatency", "TcpFallback")
        )
        if why := next(spoiled, None if runs and result.phase != "Error" else result.reason or "no runs"):
            found.append(f"the {label} is no sound measurement ({why})")
        elif not all(run.rows for run in runs.values()):
            found.append(f"the {label} lacks its rows, which `ncclbench report -o json` fetches")
    if not found and old.keys() != new.keys():
        found.append(f"the collectives are {', '.join(map(str, old))} and {', '.join(map(str, new))}")
    if found:
        return found
    pairs = [("gpu", *(each.environment.gpu if each.environment else None for each in (before, after)))]
    for collective, run in old.items():
        pairs += [(name, getattr(run, name), getattr(new[collective], name)) for name in _ALIKE]
        first, second = speeds(run).keys(), speeds(new[collective]).keys()
        if not first & second or {*map(band_of, first | second)} != {*map(band_of, first & second)}:
            spans = (
                f"{format_size(min(each, default=0))} to {format_size(max(each, default=0))}"
                for each in (first, second)
            )
            found.append(f"the sizes are {' and '.join(spans)}")
    return found + [f"{name} is {a} and {b}" for name, a, b in dict.fromkeys(pairs) if a and b and a != b]
