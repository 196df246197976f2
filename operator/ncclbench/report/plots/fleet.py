"""A fleet's bandwidth from day to day, with the changes of its software."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from ncclbench.api.fleet import FleetReport
from ncclbench.report.plots.style import BLUE, GREY, MAX_NAMED, RED, add_legend, new_figure
from ncclbench.report.subject import text_of


def figures(report: FleetReport) -> Iterator[Figure]:
    for kind, group in groupby(report.days, lambda each: each.kind):
        own = list(group)
        days: list[Any] = [each.day for each in own]
        figure = new_figure(3.2)
        axes = figure.subplots()
        axes.plot(days, [each.median_busbw_gbps for each in own], color=BLUE, marker=".", label="the day's median")
        axes.plot(days, [each.slowest_busbw_gbps for each in own], ".", color=RED, zorder=1, label="its slowest node")
        changes = [each for each in report.changes if each.kind == kind][-MAX_NAMED:]
        for index, change in enumerate(changes):
            day: Any = change.day
            axes.axvline(day, color=GREY, linestyle="--")
            label = text_of(f"{change.what} {change.after.rpartition('/')[2][:32]}")
            place = (day, 0.04 + 0.09 * (index % 3))
            axes.annotate(
                label, place, (-4, 0), ("data", "axes fraction"), "offset points", ha="right", in_layout=False
            )
        locator = AutoDateLocator()
        axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        axes.set(title=f"{text_of(kind)[:60]}: bus bandwidth (GB/s)", ylim=(0, 1.1 * axes.dataLim.ymax))
        axes.set_xlim(report.since, report.until)  # type: ignore[arg-type]
        add_legend(figure, axes)
        yield figure
