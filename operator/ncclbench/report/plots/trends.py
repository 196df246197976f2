"""A schedule's figures over time."""

from collections import defaultdict
from collections.abc import Iterator

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from ncclbench.api.schedule import ScheduleStatus, Summary
from ncclbench.report.plots.style import BLUE, GREEN, add_crosses, add_legend, new_figure
from ncclbench.report.subject import text_of


def figures(status: ScheduleStatus) -> Iterator[Figure]:
    by_figure: dict[tuple[str | None, str], list[tuple[Summary, float]]] = defaultdict(list)
    for entry in status.history or ():
        for name, busbw in (entry.busbw_gbps or {}).items():
            by_figure[entry.series, name].append((entry, busbw))
    baselines = {(each.series, each.figure): each.usual for each in status.baselines or ()}
    for (series, name), runs in reversed(by_figure.items()):
        yield _figure(name, runs, baselines.get((str(series), name)))


def _figure(name: str, runs: list[tuple[Summary, float]], usual: float | None) -> Figure:
    figure = new_figure(3.4)
    axes = figure.subplots()
    times = [date2num(entry.finished_at) for entry, _ in runs]
    axes.plot(times, [busbw for _, busbw in runs], color=BLUE, marker=".", label="measured")
    if dropped := [(date2num(entry.finished_at), busbw) for entry, busbw in runs if entry.drop_percent]:
        add_crosses(axes, dropped, 70, "regressed")
    if usual:
        axes.axhline(usual, color=GREEN, linestyle="--", label=f"baseline: {usual:.4g} GB/s")
    locator = AutoDateLocator()
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    axes.set(title=f"{text_of(name)}: bus bandwidth (GB/s)", ylim=(0, 1.12 * axes.dataLim.y1))
    add_legend(figure, axes)
    return figure
