"""A schedule's memory of its runs, and whether the newest is a regression."""

import hashlib
import json
from collections.abc import Mapping
from datetime import datetime
from typing import cast

from ncclbench.api.base import Json, listed, rounded
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark, Software
from ncclbench.api.result import Outcome
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import Baseline, ScheduleStatus, Summary
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.schedule.baseline import dropped_from
from ncclbench.verdict.soundness import is_sound, sound_figures

MAX_HISTORY = 100
_NAMED_NODES = 4
_MAX_BASELINES, _MAX_FIGURES = 96, 12
# Latency depends on how far apart a run's nodes happen to be, so it must double.
_LATENCY, _LATENCY_LIMIT = " latency", 0.5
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
    entry.latency_us = _bounded({group.name: group.latency_us for group in status.groups or ()})
    if status.counts:
        entry.bad_nodes, entry.nodes = status.counts.bad, f"{status.counts.total} nodes"


def _describe_benchmark(entry: Summary, status: BenchmarkStatus) -> None:
    entry.finished_at = status.timings.finished_at or entry.finished_at
    entry.series = _digest(_asked(status.resolved.spec)) if status.resolved else None
    entry.busbw_gbps = _bounded(sound_figures(status))
    sound = [run for run in status.runs or () if is_sound(run) and not run.is_variant]
    entry.latency_us = _bounded({str(run.collective): run.latency_us for run in sound[:1]})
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
    # A scan's median stands whatever it found of single nodes.
    counts = entry.phase == "Passed" or bool(entry.bad_nodes)
    for figure, speed in _figures(entry).items():
        baseline = _take_baseline(status, entry.series, figure)
        limit = max(max_drop_percent / 100, _LATENCY_LIMIT if figure.endswith(_LATENCY) else 0)
        level, baseline.regression = dropped_from(baseline, speed, limit, counts), None
        if level:
            drops.append(100 * (1 - speed / level))
            changes = _changes(status.last_normal, entry)
            baseline.regression = f"In {entry.name}, {_fall(figure, speed, level)}. {changes}"[:1500]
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


def _figures(entry: Summary) -> dict[str, float]:
    """By a baseline's name. Higher is better in each."""
    latencies = {f"{name}{_LATENCY}": rounded(1e6 / micros) for name, micros in (entry.latency_us or {}).items()}
    return (entry.busbw_gbps or {}) | latencies


def _fall(figure: str, speed: float, level: float) -> str:
    if figure.endswith(_LATENCY):
        return f"{figure} is {1e6 / speed:.4g} us, {level / speed:.1f} times the {1e6 / level:.4g} of earlier runs"
    return f"{figure} is {speed:g} GB/s, {100 * (1 - speed / level):.1f}% below the {level:g} of earlier runs"


def _changes(before: Summary | None, after: Summary) -> str:
    old, new = ((each.software or Software()).dump() | {"nodes": each.nodes} for each in (before or after, after))
    changed = [f"{name} from {old[name]} to {new[name]}" for name in new if old.get(name) not in (None, new[name])]
    return f"Changed meanwhile: {'; '.join(changed)}." if changed else "The image, versions and nodes are the same."


def accept(status: ScheduleStatus) -> None:
    """The latest measurement of each figure that dropped becomes its new normal."""
    measured = [entry for entry in status.history or () if entry.busbw_gbps]
    latest = {(entry.series, name): each for entry in measured for name, each in _figures(entry).items()}
    for baseline in (each for each in status.baselines or () if each.regression):
        baseline.samples = list(filter(None, [latest.get((baseline.series, baseline.figure))]))
        baseline.anchor = baseline.regression = baseline.lows = None
    status.regression, status.last_normal = None, measured[-1] if measured else None
