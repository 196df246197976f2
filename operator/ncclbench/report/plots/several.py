"""Plots of several results together."""

from collections.abc import Iterator
from itertools import groupby

from matplotlib.figure import Figure

from ncclbench.api.base import format_size
from ncclbench.api.result import Run
from ncclbench.api.scan import ScanStatus
from ncclbench.report import tables
from ncclbench.report.plots.sizes import size_figure
from ncclbench.report.plots.style import BLUE, GREEN, GREY, RED, add_crosses, add_legend, new_figure
from ncclbench.report.subject import text_of
from ncclbench.verdict.comparison import Comparison, SizeChange


def scaling(runs: list[Run]) -> Iterator[Figure]:
    for collective, own in tables.by_node_count(runs).items():
        figure = new_figure(3.6)
        axes = figure.subplots()
        counts = [run.nodes or 0 for run in own]
        axes.plot(counts, [run.judged_busbw for run in own], color=BLUE, marker="o", label="measured")
        if expected := {run.nodes or 0: run.expected_busbw_gbps for run in own if run.expected_busbw_gbps}:
            axes.plot(
                list(expected), list(expected.values()), color=GREEN, linestyle="--", marker="_", label="expected"
            )
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, map(str, counts))
        axes.minorticks_off()
        axes.set(title=f"{collective}: bus bandwidth (GB/s)", xlabel="nodes", ylim=(0, 1.1 * axes.dataLim.ymax))
        add_legend(figure, axes)
        yield figure


def two_runs(found: Comparison, names: tuple[str, str]) -> Iterator[Figure]:
    for collective, group in groupby(found.sizes or (), lambda each: each.collective):
        own = list(group)
        sizes = [each.size_bytes for each in own]
        with size_figure(collective or "unknown collective", 3.9) as (figure, bandwidth, latency):
            bandwidth.plot(sizes, [each.before_busbw_gbps for each in own], color=GREY, marker="o", label=names[0])
            bandwidth.plot(sizes, [each.after_busbw_gbps for each in own], color=BLUE, marker=".", label=names[1])
            latency.plot(sizes, [each.before_time_us for each in own], color=GREY, marker="o")
            latency.plot(sizes, [each.after_time_us for each in own], color=BLUE, marker=".")
            if fallen := [(float(each.size_bytes), each.after_busbw_gbps) for each in own if each.dropped]:
                add_crosses(bandwidth, fallen, 70, "dropped")
        yield figure
        yield _change(str(collective), own)


def _change(collective: str, sizes: list[SizeChange]) -> Figure:
    figure = new_figure(2.6)
    axes = figure.subplots()
    axes.bar(
        range(len(sizes)),
        [each.change_percent for each in sizes],
        color=[RED if each.dropped else GREY for each in sizes],
    )
    step = len(sizes) // 12 + 1
    axes.set_xticks(range(0, len(sizes), step), [format_size(each.size_bytes) for each in sizes[::step]])
    axes.set(title=f"{collective}: the speed of B over that of A (%)")
    return figure


def two_scans(before: ScanStatus, after: ScanStatus, names: tuple[str, str]) -> Iterator[Figure]:
    for group in before.groups or ():
        figure = new_figure(3.4)
        axes = figure.subplots()
        for status, label, colour in ((before, names[0], GREY), (after, names[1], BLUE)):
            nodes = [node for node in status.nodes or () if node.group == group.name and node.busbw_gbps]
            nodes.sort(key=lambda node: node.busbw_gbps or 0)
            axes.plot([node.busbw_gbps or 0 for node in nodes], ".", color=colour, label=label)
            if bad := [(float(at), node.busbw_gbps or 0) for at, node in enumerate(nodes) if node.outcome == "bad"]:
                add_crosses(axes, bad, 70, "bad")
        axes.set(title=f"{text_of(group.name)}: bus bandwidth (GB/s)", xlabel="nodes, the slowest first", xticks=[])
        axes.set_ylim(0, 1.1 * max(axes.dataLim.ymax, 1e-3))
        add_legend(figure, axes)
        yield figure
