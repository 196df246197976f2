"""A schedule's memory of its runs, and whether the newest is a regression."""

import hashlib
import json
from datetime import datetime
from itertools import pairwise
from statistics import fmean, median

from ncclbench.api.base import Json, listed, rounded
from ncclbench.api.benchmark import NcclBenchmark, Software
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import Baseline, ScheduleStatus, Summary
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.verdict.speed import TOO_SLOW

MAX_HISTORY = 100
_SAMPLES, _MAX_BASELINES, _MAX_FIGURES = 20, 48, 12
# One or two runs are a poor baseline, so the drop must be larger by this factor.
_FEW_RUNS, _FEW_RUNS_FACTOR = 3, 1.5
# From this many runs on their own spread is known, and a drop must also stand out from that.
_RUNS_FOR_SPREAD, _DEVIATIONS = 10, 3.2
# What was asked for. The image and the nodes are left out, as their changes are what a schedule watches.
_COMPARABLE = {
    "nodes", "machine", "platform", "gpus_per_node", "sizes", "datatype", "op", "env",
    "library_path", "preload", "mscclpp",
}  # fmt: skip


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def _asked(spec: BenchmarkSpec) -> Json:
    env = {name: str(value) for name, value in (spec.env or {}).items() if not name.startswith("NCCL_DEBUG")}
    return spec.model_dump(mode="json", include=_COMPARABLE, exclude_none=True) | {"env": env}


def summary(run: NcclBenchmark | NcclScan, now: datetime) -> Summary:
    status = run.status
    assert status.phase in ("Passed", "Failed", "Error")
    entry = Summary(name=run.metadata.name, finished_at=now, phase=status.phase, reason=status.reason)
    if isinstance(run, NcclScan):
        template = run.spec.template.spec if run.spec.template else BenchmarkSpec()
        entry.series = _digest([_asked(template), template.collectives[0], run.spec.node_selector])
        figures = {group.name: group.median_busbw_gbps for group in run.status.groups or ()}
        entry.bad_nodes, entry.finished_at = (
            run.status.counts.bad if run.status.counts else None,
            run.status.finished_at or now,
        )
        entry.nodes = f"{run.status.counts.total} nodes" if run.status.counts else None
    else:
        resolved, names = run.status.resolved, [node.name for node in run.status.nodes or ()]
        entry.series = _digest(_asked(resolved.spec)) if resolved else None
        # A run that crashed has a peak too, but of some smaller size.
        whole = [
            each for each in run.status.runs or () if each.reason in (None, TOO_SLOW, "HighLatency", "TcpFallback")
        ]
        own = (each for each in reversed(whole) if each.variant in (None, "baseline"))
        figures = dict(reversed({str(each.collective): each.judged_busbw for each in own}.items()))
        entry.percent_of_expected = run.status.percent_of_expected
        entry.finished_at = run.status.timings.finished_at or now
        entry.nodes = (listed(names, 4)[:300] + (f" ({_digest(names)})" if names[4:] else "")) or None
    entry.busbw_gbps = dict([(name[:80], each) for name, each in figures.items() if each][:_MAX_FIGURES]) or None
    entry.software = status.software
    return entry


def record(status: ScheduleStatus, entry: Summary, max_drop_percent: float) -> None:
    """A figure that is not measured leaves its regression as it stands."""
    status.history, status.last_phase = [*(status.history or ()), entry][-MAX_HISTORY:], entry.phase
    if entry.phase == "Passed":
        status.last_successful_time = entry.finished_at
    if not (entry.busbw_gbps and entry.series):
        return
    baselines, drops = {(each.series, each.figure): each for each in status.baselines or ()}, []
    for figure, busbw in entry.busbw_gbps.items():
        baseline = baselines.pop((entry.series, figure), Baseline(series=entry.series, figure=figure, samples=[]))
        baselines[entry.series, figure] = baseline
        usual, limit = baseline.usual or busbw, _threshold(baseline.samples, max_drop_percent)
        # One lucky run must not end a regression, nor one that nearly began it lower the baseline.
        if (drop := 100 * (1 - busbw / usual)) > (limit / 2 if baseline.regression else limit):
            drops.append(drop)
            fall = f"In {entry.name}, {figure} is {busbw:g} GB/s, {drop:.1f}% below the {usual:g} of earlier runs."
            baseline.anchor, baseline.regression = usual, f"{fall} {_changes(status.last_normal, entry)}"[:1500]
            continue
        baseline.regression = None
        # A scan's median stands whatever it found of single nodes.
        if drop < 0.75 * limit and (entry.phase == "Passed" or entry.bad_nodes):
            baseline.samples = [*baseline.samples, busbw][-_SAMPLES:]
        if len(baseline.samples) == _SAMPLES and not baseline.anchor:
            baseline.anchor = rounded(median(baseline.samples))
    status.baselines = list(baselines.values())[-_MAX_BASELINES:]
    status.regression = next((each.regression for each in reversed(status.baselines) if each.regression), None)
    if drops:
        entry.drop_percent = round(max(drops), 1)
    else:
        status.last_normal = entry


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
