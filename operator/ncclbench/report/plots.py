"""The plots of a report, as SVG."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from math import ceil, sqrt
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator

from ncclbench.api.base import format_size
from ncclbench.api.result import Result, Run
from ncclbench.api.scan import NodeOutcome, ScanStatus
from ncclbench.api.schedule import ScheduleStatus, Summary
from ncclbench.api.sweep import BASELINE
from ncclbench.report.subject import Subject, text_of

_STYLE: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "grid.color": "#e8eaed",
    "legend.frameon": False,
}
_RED, _GREY, _BLUE = "#c5221f", "#b4b9c0", "#1a5fb4"
_NODE_STYLES = {
    "good": ("#8fcfa4", "s"),
    "untested": (_GREY, "s"),
    "inconclusive": ("#f0a500", "D"),
    "bad": (_RED, "X"),
}
_MAX_PLOTS, _MAX_NAMED, _NAMED_ROWS, _MAP_WIDTH = 12, 8, 48, 64


def of(subject: Subject, salt: str) -> list[str]:
    """`salt` keeps the ids of one subject's plots apart from another's."""
    status = subject.status
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs that its font lacks; the browser sets the text
        if isinstance(status, ScanStatus):
            figures = _scan(status)
        else:
            figures = _trends(status) if isinstance(status, ScheduleStatus) else _sizes(status)
        return [_svg(figure, f"{salt}-{index}") for index, figure in zip(range(_MAX_PLOTS), figures, strict=False)]


def _svg(figure: Figure, salt: str) -> str:
    out = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return re.sub(r"^.*?(?=<svg)|<style.*?</style>", "", out.getvalue(), flags=re.DOTALL)


def _figure(height: float) -> Figure:
    return Figure((11, height), layout="constrained")


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    columns = max(1, min(len(unique), 120 // (6 + max(map(len, unique), default=0))))
    figure.legend(unique.values(), unique, loc="outside lower center", ncols=columns)


def _sizes(result: Result) -> Iterator[Figure]:
    by_collective: dict[str, list[Run]] = defaultdict(list)
    for run in result.runs or ():
        by_collective[run.collective or "unknown collective"].extend(
            [run] * any(row.size_bytes for row in run.rows or ())
        )
    winners = [each.name for each in (result.sweep and result.sweep.winners) or ()]
    for collective, runs in by_collective.items():
        if not runs:
            continue
        variants = list(dict.fromkeys(run.variant for run in runs if run.variant not in (None, BASELINE)))
        named = variants if len(variants) <= _MAX_NAMED else winners[:_MAX_NAMED]
        figure = _figure(3.9 + 0.12 * len(named))
        bandwidth, latency = figure.subplots(1, 2)
        for index, run in enumerate(runs):
            if run.variant in named:
                style = {
                    "color": f"C{(1, 3, 4, 5, 6, 8, 9, 2)[named.index(run.variant)]}",
                    "label": text_of(run.variant)[:110],
                    "zorder": 4,
                }
            elif run.variant in variants:
                style = {"color": _GREY, "label": "other variants", "linewidth": 0.7, "zorder": 2}
            else:
                label = run.variant or (f"run {index + 1}" if runs[1:] else "measured")
                style = {
                    "color": _BLUE if run.variant or not index else f"C{index}",
                    "label": label,
                    "marker": ".",
                    "zorder": 3,
                }
            # Of a soak test, the worst cycle at each size.
            rows = {row.size_bytes: row for row in sorted(run.rows or (), key=lambda row: -row.busbw) if row.size_bytes}
            sizes = sorted(rows)
            bandwidth.plot(sizes, [rows[size].busbw for size in sizes], **style)
            latency.plot(sizes, [max(min(half.time_us for half in rows[size].halves), 0.01) for size in sizes], **style)
        if expected := runs[0].expected_busbw_gbps:
            bandwidth.axhline(expected, color="#188038", linestyle="--", label=f"expected: {expected:g} GB/s")
        bandwidth.set(title=f"{collective}: bus bandwidth (GB/s)", ylim=(0, None))
        latency.set(title=f"{collective}: time of one operation", yscale="log")
        latency.yaxis.set_major_formatter(
            FuncFormatter(lambda us, _: f"{us / 1000:g} ms" if us >= 1000 else f"{us:g} µs")
        )
        latency.minorticks_off()
        for axes in (bandwidth, latency):
            low, high = axes.dataLim.intervalx
            axes.set_xscale("log", base=2)
            axes.xaxis.set_major_locator(
                LogLocator(32 if high / low > 1 << 14 else 4 if high / low > 64 else 2, numticks=12)
            )
            axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: format_size(int(size))))
            axes.minorticks_off()
        _legend(figure, bandwidth)
        yield figure


def _scan(status: ScanStatus) -> Iterator[Figure]:
    domains: dict[str, list[NodeOutcome]] = defaultdict(list)
    for node in status.nodes or status.bad_nodes or ():
        domains[
            text_of(
                " / ".join(
                    filter(None, (node.group if (status.groups or [])[1:] or not node.domain else None, node.domain))
                )
            )
        ].append(node)
    if not domains:
        return
    lines = [
        (name[-60:] * (not at), own[at : at + _MAP_WIDTH])
        for name, own in sorted(domains.items())
        for at in range(0, len(own), _MAP_WIDTH)
    ]
    # A large fleet is set in panels side by side, with no room for the domains' names.
    width = max(len(own) for _, own in lines) + 2
    rows = min(len(lines), max(_NAMED_ROWS, ceil(sqrt(len(lines) * width / 2))))
    pitch = min(0.3, 8.5 / (ceil(len(lines) / rows) * width), 10 / rows)
    figure = _figure(1.1 + pitch * rows)
    axes = figure.subplots()
    places = [
        (at // rows * width + x, at % rows, node) for at, (_, own) in enumerate(lines) for x, node in enumerate(own)
    ]
    for outcome, (colour, marker) in _NODE_STYLES.items():
        if own := [(x, y) for x, y, node in places if node.outcome == outcome]:
            size, label = max(pitch * 55, 9 * (outcome == "bad")) ** 2, f"{outcome} ({len(own)})"
            axes.scatter(
                [x for x, _ in own], [y for _, y in own], size, colour, marker=marker, linewidths=0, label=label
            )
    if rows == len(lines):
        axes.set_yticks(range(rows), [name for name, _ in lines], fontsize=min(10, max(pitch * 60, 6)))
    else:
        axes.set_yticks([])
        for x, y, node in [place for place in places if place[2].outcome == "bad"][:_MAX_NAMED]:
            label = text_of(" in ".join(filter(None, (node.name, node.domain))))
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
            axes.annotate(label, (x, y), (8, -3), textcoords="offset points", bbox=box, in_layout=False)
    axes.set(title="Nodes by topology domain", xticks=[], xlim=(-0.7, 8.5 / pitch), ylim=(rows, -1), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(False)
    _legend(figure, axes)
    yield figure
    if measured := sorted(
        (node for node in status.nodes or () if node.busbw_gbps), key=lambda node: node.busbw_gbps or 0
    ):
        figure = _figure(2.8)
        axes = figure.subplots()
        axes.plot([node.busbw_gbps or 0 for node in measured], color=_BLUE, linewidth=2)
        bad = [(at, node.busbw_gbps or 0) for at, node in enumerate(measured) if node.outcome == "bad"]
        axes.scatter([at for at, _ in bad], [busbw for _, busbw in bad], 60, _RED, marker="X", zorder=3, linewidths=0)
        axes.set(
            title="Each node's best bus bandwidth (GB/s), slowest first", ylim=(0, 1.1 * axes.dataLim.y1), xticks=[]
        )
        yield figure


def _trends(status: ScheduleStatus) -> Iterator[Figure]:
    series: dict[tuple[str | None, str], list[tuple[Summary, float]]] = defaultdict(list)
    for entry in status.history or ():
        for name, busbw in (entry.busbw_gbps or {}).items():
            series[entry.series, name].append((entry, busbw))
    baselines = {(each.series, each.figure): each.usual for each in status.baselines or ()}
    for (key, name), points in reversed(series.items()):
        figure = _figure(3.4)
        axes = figure.subplots()
        times = [date2num(entry.finished_at) for entry, _ in points]
        axes.plot(times, [busbw for _, busbw in points], color=_BLUE, marker=".", label="measured")
        if dropped := [(time, busbw) for time, (entry, busbw) in zip(times, points, strict=True) if entry.drop_percent]:
            axes.scatter(
                [t for t, _ in dropped],
                [b for _, b in dropped],
                70,
                _RED,
                marker="X",
                zorder=3,
                linewidths=0,
                label="regressed",
            )
        if usual := baselines.get((str(key), name)):
            axes.axhline(usual, color="#188038", linestyle="--", label=f"baseline: {usual:.4g} GB/s")
        axes.xaxis.set_major_locator(locator := AutoDateLocator())
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
        axes.set(title=f"{text_of(name)}: bus bandwidth (GB/s)", ylim=(0, 1.12 * axes.dataLim.y1))
        _legend(figure, axes)
        yield figure
