"""Two results, size by size."""

from collections.abc import Iterator
from itertools import groupby
from math import exp, expm1
from statistics import fmean
from typing import Literal

from ncclbench.api.base import Record, format_size, listed, rounded
from ncclbench.api.codes import Code
from ncclbench.api.result import Outcome, Result, Run
from ncclbench.api.sweep import BASELINE
from ncclbench.findings.finding import lower_first
from ncclbench.verdict import check_comparison, runners
from ncclbench.verdict.soundness import is_sound
from ncclbench.verdict.winners import band_of, speeds

Answer = Literal["your image", "the network", "neither", "not your image"]
_ALIKE = ("nodes", "ranks", "datatype", "op")
# The few sizes that give the latency are noisier than a band. So is one size, and the more so the smaller it is.
SINGLE_FACTOR = 2
_FACTORS_OF_ONE_SIZE = ((1 << 30, 1.5), (1 << 20, 2), (0, 3))


class SizeChange(Record):
    collective: str | None = None
    size_bytes: int
    before_time_us: float
    after_time_us: float
    before_busbw_gbps: float
    after_busbw_gbps: float
    change_percent: float
    dropped: bool = False


class RangeChange(Record):
    collective: str | None = None
    min_bytes: int
    max_bytes: int
    change_percent: float
    error_percent: float | None = None
    """From `ab`: the standard error of the change."""
    dropped: bool


class FigureChange(Record):
    name: str
    """Such as a collective's latency, or the median of a group of nodes."""
    unit: str
    before: float
    after: float
    change_percent: float
    """In speed, so a longer time is negative."""
    dropped: bool

    @classmethod
    def of(cls, name: str, unit: str, before: float, after: float, allowed_percent: float) -> "FigureChange":
        change = round(100 * ((before / after if unit == "us" else after / before) - 1), 1)
        dropped = -change > allowed_percent
        return cls(name=name, unit=unit, before=before, after=after, change_percent=change, dropped=dropped)

    @property
    def sentence(self) -> str:
        return f"{self.name} went from {self.before:g} to {self.after:g} {self.unit}"


class Difference(Record):
    """In the software, the variables or the hosts. A side that does not have it, or does not say, is absent."""

    name: str
    before: str | None = None
    after: str | None = None


class Comparison(Record):
    phase: Outcome
    reason: str
    message: str
    answer: Answer | None = None
    """From `ab` against the platform's image: what is at fault."""
    rounds: int | None = None
    """From `ab`: how often each side ran."""
    ranges: list[RangeChange] | None = None
    sizes: list[SizeChange] | None = None
    figures: list[FigureChange] | None = None
    new_bad_nodes: list[str] | None = None
    changes: list[Difference] | None = None
    parts: list[Difference] | None = None
    """Between two acceptance records: the machines, serials and firmware that differ."""


def compare(before: Result, after: Result, max_drop_percent: float) -> Comparison:
    """Compares all that both results measured. The second also fails if it has a failure that the first lacks."""
    found = _of_figures(*runners.comparable(before, after), max_drop_percent)
    if failure := check_comparison.new_failure(before, after):
        reason, sentence = failure
        found.message = sentence if found.phase != "Failed" else f"{found.message} {sentence}"
        found.reason = reason if found.phase != "Failed" else found.reason
        found.phase = "Failed"
    return found


def _of_figures(before: Result, after: Result, max_drop_percent: float) -> Comparison:
    old = _runs(before)
    new = _runs(after)
    if len(old) == len(new) == 1 and None in (*old, *new):  # a paste may not name its collective
        name = next(iter(old)) or next(iter(new))
        old = {name: next(iter(old.values()))}
        new = {name: next(iter(new.values()))}
    if differences := _differences(before, after, old, new):
        message = f"These cannot be compared: {'; '.join(differences)}."
        return Comparison(phase="Error", reason=Code.NotComparable, message=message)
    old_variants = {name: run for name, run in _variants(before).items() if is_sound(run)}
    new_variants = _variants(after)
    shared = [name for name in old_variants if name in new_variants and is_sound(new_variants[name])]
    old |= {name: old_variants[name] for name in shared}
    new |= {name: new_variants[name] for name in shared}
    sizes: list[SizeChange] = []
    ranges: list[RangeChange] = []
    figures = _of_checks(before, after, max_drop_percent) + _of_torch(before, after, max_drop_percent)
    for collective, run in old.items():
        later = new[collective]
        sizes += _size_changes(collective, run, later, max_drop_percent)
        ranges += _range_changes(collective, run, later, max_drop_percent)
        if run.latency_us and later.latency_us:
            name = f"The latency of {collective or 'the run'}"
            allowed = SINGLE_FACTOR * max_drop_percent
            figures.append(FigureChange.of(name, "us", run.latency_us, later.latency_us, allowed))
    found = Comparison(
        phase="Failed", reason=Code.BandwidthDropped, message="", ranges=ranges, sizes=sizes, figures=figures or None
    )
    drops = _drops(ranges, sizes, figures, max_drop_percent)
    if broken := [name for name in old_variants if name in new_variants and name not in shared]:
        found.reason = found.reason if drops else str(new_variants[broken[0]].reason)
        drops.append(f"{listed(broken)} measured nothing sound in the second.")
    found.message = " ".join(drops)
    if not drops:
        found.phase = "Passed"
        found.reason = Code.NoDrop
        found.message = _no_drop(ranges, sizes, max_drop_percent)
    lacking = {size for name, run in old.items() for size in speeds(run).keys() - speeds(new[name]).keys()}
    only_first = [*map(format_size, sorted(lacking, reverse=True)), *(old_variants.keys() - new_variants.keys())]
    only_first += map(
        lower_first, sorted(check_comparison.checks_of(before).keys() - check_comparison.checks_of(after))
    )
    if only_first:
        found.message += f" Only the first has {listed(only_first)}."
    return found


def _variants(result: Result) -> dict[str, Run]:
    """Returns the runs of a sweep's variants, by collective and name."""
    return {f"{run.collective} of {run.variant}": run for run in result.runs or () if run.is_variant}


def _of_checks(before: Result, after: Result, allowed_percent: float) -> list[FigureChange]:
    later = check_comparison.checks_of(after)
    return [
        FigureChange.of(name, "GB/s", check.busbw_gbps, figure, allowed_percent)
        for name, check in sorted(check_comparison.checks_of(before).items())
        if check.busbw_gbps and name in later and (figure := later[name].busbw_gbps)
    ]


def _of_torch(before: Result, after: Result, allowed_percent: float) -> list[FigureChange]:
    later = check_comparison.figures_of_torch(after)
    return [
        FigureChange.of(name, unit, figure, later[name, unit], SINGLE_FACTOR * allowed_percent)
        for (name, unit), figure in check_comparison.figures_of_torch(before).items()
        if figure and (name, unit) in later
    ]


def _allowed_at(size: int, max_drop_percent: float) -> float:
    return max_drop_percent * next(factor for least, factor in _FACTORS_OF_ONE_SIZE if size >= least)


def _drops(
    ranges: list[RangeChange], sizes: list[SizeChange], figures: list[FigureChange], allowed: float
) -> list[str]:
    found = []
    worst = min(ranges, key=lambda each: each.change_percent)
    if worst.dropped:
        where = f"{worst.collective or 'The run'} from {format_size(worst.min_bytes)} to {format_size(worst.max_bytes)}"
        found.append(f"{where} is {-worst.change_percent:g}% slower, and {allowed:g}% is allowed.")
    elif fallen := [each for each in sizes if each.dropped]:
        size = min(fallen, key=lambda each: each.change_percent).size_bytes
        found.append(f"{_worst_size(fallen)}, and {_allowed_at(size, allowed):g}% is allowed at that size.")
    return found + [f"{each.sentence}." for each in figures if each.dropped]


def _no_drop(ranges: list[RangeChange], sizes: list[SizeChange], allowed: float) -> str:
    worst = min(each.change_percent for each in ranges)
    text = f"No range of sizes is more than {allowed:g}% slower; the worst is {worst:+g}%."
    if worst > allowed:
        text = f"Every range of sizes is at least {worst:g}% faster."
    if odd := [each for each in sizes if -each.change_percent > allowed]:
        return f"{text} {_worst_size(odd)}, which may be chance; repeat the second run to find out."
    return text


def _worst_size(sizes: list[SizeChange]) -> str:
    worst = min(sizes, key=lambda each: each.change_percent)
    return f"{worst.collective or 'The run'} at {format_size(worst.size_bytes)} is {-worst.change_percent:g}% slower"


def _size_changes(collective: str | None, before: Run, after: Run, allowed_percent: float) -> list[SizeChange]:
    first, second = speeds(before), speeds(after)
    old_times, new_times = _times(before), _times(after)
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
            # A hiccup slows one of a row's two measurements, so even the best must have fallen.
            dropped=100 * (1 - max(old_times[size]) / min(new_times[size])) > _allowed_at(size, allowed_percent),
        )
        for size in sorted(first.keys() & second.keys())
    ]


def _times(run: Run) -> dict[int, list[float]]:
    times: dict[int, list[float]] = {}
    for row in run.rows or ():
        times.setdefault(row.size_bytes, []).extend(half.time_us for half in row.halves if half.time_us)
    return times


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
    tables = {(run.collective, run.datatype, run.op) for run in result.runs or ()}
    for run in result.runs or ():
        has_other_tables = len([each for each in tables if each[0] == run.collective]) > 1
        name = " ".join(filter(None, (run.collective, run.datatype, run.op))) if has_other_tables else run.collective
        known = found.get(name)
        # Of tables that are alike the worst counts; a sweep's repeats are only there to measure noise.
        if (not known and run.variant == BASELINE) or (
            not run.variant and (not known or run.judged_busbw < known.judged_busbw)
        ):
            found[name] = run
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
    for run in result.runs or ():
        if not run.is_variant and not is_sound(run):
            return [f"the {label} is no sound measurement ({run.reason})"]
    if not runs or result.phase == "Error" or result.reason == Code.DataCorruption:
        return [f"the {label} is no sound measurement ({result.reason or 'no runs'})"]
    if not all(run.rows for run in runs.values()):
        return [f"the {label} lacks its rows, which `ncclbench report -o json` fetches"]
    return []


def _unlike_sizes(before: Run, after: Run) -> list[str]:
    """Each range of sizes that either run has must hold a size that both have."""
    first, second = speeds(before).keys(), speeds(after).keys()
    shared = first & second
    if empty := [row.size_bytes for row in after.rows or () if row.size_bytes in first - second]:
        return [f"the second measured nothing at {format_size(empty[-1])}"]
    if shared and set(map(band_of, shared)) == set(map(band_of, first | second)):
        return []
    spans = (f"{format_size(min(each, default=0))} to {format_size(max(each, default=0))}" for each in (first, second))
    return [f"the sizes are {' and '.join(spans)}"]
