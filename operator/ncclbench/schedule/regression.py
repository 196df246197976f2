"""A schedule's memory of its runs, and whether the newest is a regression."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from itertools import pairwise
from statistics import fmean, median
from typing import cast

from ncclbench.api.base import Json, listed, rounded
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark, Software
from ncclbench.api.result import Outcome
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import Baseline, ScheduleStatus, Summary
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.verdict.soundness import sound_figures

MAX_HISTORY = 100
_NAMED_NODES = 4
_SAMPLES, _MAX_BASELINES, _MAX_FIGURES = 20, 48, 12
# One or two runs are a poor baseline, so the drop must be larger by this factor.
_FEW_RUNS, _FEW_RUNS_FACTOR = 3, 1.5
# From this many runs on their own spread is known, and a drop must also stand out from that.
_RUNS_FOR_SPREAD, _DEVIATIONS = 10, 3.2
# What was asked for. The image and the nodes are left out, as their changes are what a schedule watches.
_COMPARABLE = {
    "nodes", "machine", "platform", "gpus_per_node", "sizes", "datatype", "op", "env",
    "library_path", "preload", "mscclpp", "extra_args",
}  # fmt: skip


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def _asked(spec: BenchmarkSpec) -> Json:
    env = {name: str(value) for name, value in (spec.env or {}).items() if not name.startswith("NCCL_DEBUG")}
    return spec.model_dump(mode="json", include=_COMPARABLE, exclude_none=True) | {"env": env}


def summary(run: NcclBenchmark | NcclScan, now: datetime) -> Summary:
    status = run.status
    entry = Summary(name=run.metadata.name, finished_at=now, phase=cast(Outcome, status.phase), reason=status.reason)
    entry.software = status.software
    if isinstance(run, NcclScan):
        _describe_scan(entry, run)
    else:
        _describe_benchmark(entry, run.status)
    return entry


def _describe_scan(entry: Summary, scan: NcclScan) -> None:
    status, template = scan.status, scan.spec.template.spec if scan.spec.template else BenchmarkSpec()
    entry.finished_at = status.finished_at or entry.finished_at
    entry.series = _digest([_asked(template), template.collectives[0], scan.spec.node_selector])
    entry.busbw_gbps = _bounded({group.name: group.median_busbw_gbps for group in status.groups or ()})
    if status.counts:
        entry.bad_nodes, entry.nodes = status.counts.bad, f"{status.counts.total} nodes"


def _describe_benchmark(entry: Summary, status: BenchmarkStatus) -> None:
    entry.finished_at = status.timings.finished_at or entry.finished_at
    entry.series = _digest(_asked(status.resolved.spec)) if status.resolved else None
    entry.busbw_gbps = _bounded(sound_figures(status))
    entry.percent_of_expected = status.percent_of_expected
    if names := [node.name for node in status.nodes or ()]:
        entry.nodes = listed(names, _NAMED_NODES)[:300]
        if len(names) > _NAMED_NODES:  # so that a change among the others shows too
            entry.nodes += f" ({_digest(names)})"


def _bounded(figures: Mapping[str, float | None]) -> dict[str, float] | None:
    measured = [(name[:80], busbw) for name, busbw in figures.items() if busbw]
    return dict(measured[:_MAX_FIGURES]) or None


def record(status: ScheduleStatus, entry: Summary, max_drop_percent: float) -> None:
    """A figure that is not measured leaves its regression as it stands."""
    status.history, status.last_phase = [*(status.history or ()), entry][-MAX_HISTORY:], entry.phase
    if entry.phase == "Passed":
        status.last_successful_time = entry.finished_at
    if not (entry.busbw_gbps and entry.series):
        return
    drops = []
    for figure, busbw in entry.busbw_gbps.items():
        baseline = _take_baseline(status, entry.series, figure)
        if (drop := _hold_against(baseline, busbw, entry, status.last_normal, max_drop_percent)) is not None:
            drops.append(drop)
    status.baselines = (status.baselines or [])[-_MAX_BASELINES:]
    status.regression = next((each.regression for each in reversed(status.baselines) if each.regression), None)
    if drops:
        entry.drop_percent = round(max(drops), 1)
    else:
        status.last_normal = entry


def _take_baseline(status: ScheduleStatus, series: str, figure: str) -> Baseline:
    """Also moves it to the end of the list, so that those unused for longest are dropped first."""
    baselines = {(each.series, each.figure): each for each in status.baselines or ()}
    baseline = baselines.pop((series, figure), Baseline(series=series, figure=figure, samples=[]))
    status.baselines = [*baselines.values(), baseline]
    return baseline


def _hold_against(
    baseline: Baseline, busbw: float, entry: Summary, last_normal: Summary | None, max_drop_percent: float
) -> float | None:
    """Updates the baseline, and returns the drop in percent where it is a regression."""
    usual, limit = baseline.usual or busbw, _threshold(baseline.samples, max_drop_percent)
    drop = 100 * (1 - busbw / usual)
    # One lucky run must not end a regression.
    if drop > (limit / 2 if baseline.regression else limit):
        fall = f"In {entry.name}, {baseline.figure} is {busbw:g} GB/s, {drop:.1f}% below the {usual:g} of earlier runs."
        baseline.anchor, baseline.regression = usual, f"{fall} {_changes(last_normal, entry)}"[:1500]
        return drop
    baseline.regression = None
    # A scan's median stands whatever it found of single nodes.
    counts = entry.phase == "Passed" or entry.bad_nodes
    # A run that nearly began a regression must not lower the baseline.
    if counts and drop < 0.75 * limit:
        baseline.samples = [*baseline.samples, busbw][-_SAMPLES:]
    if len(baseline.samples) == _SAMPLES and not baseline.anchor:
        baseline.anchor = rounded(median(baseline.samples))
    return None


def _threshold(samples: list[float], max_drop_percent: float) -> float:
    if len(samples) < _FEW_RUNS:
        return max_drop_percent * _FEW_RUNS_FACTOR
    if len(samples) < _RUNS_FOR_SPREAD:
        return max_drop_percent
    # From run to run, less the two largest steps, so that one outlier or one improvement does not pass for noise.
    steps = sorted(abs(after - before) for before, after in pairwise(samples))[:-2]
    spread = 100 * fmean(steps) / median(samples)
    return min(max(max_drop_percent, _DEVIATIONS * spread), 2 * max_drop_percent)


def _changes(before: Summary | None, after: Summary) -> str:
    old, new = ((each.software or Software()).dump() | {"nodes": each.nodes} for each in (before or after, after))
    changed = [f"{name} from {old[name]} to {new[name]}" for name in new if old.get(name) not in (None, new[name])]
    return f"Changed meanwhile: {'; '.join(changed)}." if changed else "The image, versions and nodes are the same."


def accept(status: ScheduleStatus) -> None:
    """The latest measurement of each figure that dropped becomes its new normal."""
    measured = [entry for entry in status.history or () if entry.busbw_gbps]
    latest = {(entry.series, name): each for entry in measured for name, each in (entry.busbw_gbps or {}).items()}
    for baseline in (each for each in status.baselines or () if each.regression):
        baseline.samples = list(filter(None, [latest.get((baseline.series, baseline.figure))]))
        baseline.anchor = baseline.regression = None
    status.regression, status.last_normal = None, measured[-1] if measured else None
