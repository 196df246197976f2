"""A benchmark's bandwidth and time against the message size."""

from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator

from ncclbench.api.base import Json, format_size
from ncclbench.api.result import Result, Run
from ncclbench.report.plots.style import BLUE, GREEN, GREY, MAX_NAMED, add_legend, new_figure
from ncclbench.report.subject import text_of

# matplotlib's own colours, without the baseline's blue and the others' grey.
_VARIANT_COLOURS = ("C1", "C3", "C4", "C5", "C6", "C8", "C9", "C2")


def figures(result: Result) -> Iterator[Figure]:
    by_collective: dict[str, list[Run]] = {}
    for run in result.runs or ():
        runs = by_collective.setdefault(run.collective or "unknown collective", [])
        if any(row.size_bytes for row in run.rows or ()):
            runs.append(run)
    winners = [each.name for each in (result.sweep and result.sweep.winners) or ()]
    for collective, runs in by_collective.items():
        if runs:
            yield _figure(collective, runs, winners)


def _figure(collective: str, runs: list[Run], winners: list[str]) -> Figure:
    variants = list(dict.fromkeys(str(run.variant) for run in runs if run.is_variant))
    named = variants if len(variants) <= MAX_NAMED else winners[:MAX_NAMED]
    with size_figure(collective, 3.9 + 0.12 * len(named)) as (figure, bandwidth, latency):
        for index, run in enumerate(runs):
            _add_run(bandwidth, latency, run, _line_style(run, index, len(runs), named))
        if expected := runs[0].expected_busbw_gbps:
            bandwidth.axhline(expected, color=GREEN, linestyle="--", label=f"expected: {expected:g} GB/s")
    return figure


@contextmanager
def size_figure(collective: str, height: float) -> Iterator[tuple[Figure, Axes, Axes]]:
    """Two plots to draw on, which are then fitted to what was drawn."""
    figure = new_figure(height)
    bandwidth, latency = figure.subplots(1, 2)
    yield figure, bandwidth, latency
    bandwidth.set(title=f"{collective}: bus bandwidth (GB/s)", ylim=(0, None))
    latency.set(title=f"{collective}: time of one operation", yscale="log")
    latency.yaxis.set_major_formatter(FuncFormatter(lambda us, _: f"{us / 1000:g} ms" if us >= 1000 else f"{us:g} µs"))
    latency.minorticks_off()
    for axes in (bandwidth, latency):
        _set_size_axis(axes)
    add_legend(figure, bandwidth)


def _line_style(run: Run, index: int, runs: int, named: list[str]) -> Json:
    if run.variant and run.variant in named:
        return {"color": _VARIANT_COLOURS[named.index(run.variant)], "label": text_of(run.variant)[:110], "zorder": 4}
    if run.is_variant:
        return {"color": GREY, "label": "other variants", "linewidth": 0.7, "zorder": 2}
    label = run.variant or (f"run {index + 1}" if runs > 1 else "measured")
    colour = BLUE if run.variant or index == 0 else f"C{index}"
    return {"color": colour, "label": label, "marker": ".", "zorder": 3}


def _add_run(bandwidth: Axes, latency: Axes, run: Run, style: Json) -> None:
    # Of a soak test, the worst cycle at each size.
    rows = {row.size_bytes: row for row in sorted(run.rows or (), key=lambda row: -row.busbw) if row.size_bytes}
    sizes = sorted(rows)
    bandwidth.plot(sizes, [rows[size].busbw for size in sizes], **style)
    latency.plot(sizes, [max(min(half.time_us for half in rows[size].halves), 0.01) for size in sizes], **style)


def _set_size_axis(axes: Axes) -> None:
    low, high = axes.dataLim.intervalx
    if high / low > 1 << 14:
        step = 32
    elif high / low > 64:
        step = 4
    else:
        step = 2
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_locator(LogLocator(step, numticks=12))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda size, _: format_size(int(size))))
    axes.minorticks_off()
