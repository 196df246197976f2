"""A scan's map of its nodes, and their bandwidths."""

from collections import defaultdict
from collections.abc import Iterator
from math import ceil, sqrt
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ncclbench.api.scan import Group, NodeOutcome, ScanStatus
from ncclbench.report.plots.style import BLUE, GREEN, GREY, MAX_NAMED, RED, add_crosses, add_legend, new_figure
from ncclbench.report.subject import text_of

_NODE_STYLES = {"good": ("#8fcfa4", "s"), "untested": (GREY, "s"), "inconclusive": ("#f0a500", "D"), "bad": (RED, "X")}
_NAMED_ROWS, _MAP_WIDTH = 48, 64


class _Line(NamedTuple):
    title: str
    nodes: list[NodeOutcome]


class _Dot(NamedTuple):
    x: int
    y: int
    node: NodeOutcome


def figures(status: ScanStatus) -> Iterator[Figure]:
    if lines := _lines(status):
        yield _map(lines)
    for group in status.groups or ():
        if measured := [node for node in status.nodes or () if node.busbw_gbps and str(node.group) == group.name]:
            yield _bandwidths(measured, group)


def _lines(status: ScanStatus) -> list[_Line]:
    """One for each domain, or several for a large one."""
    has_several_groups = len(status.groups or ()) > 1
    domains: dict[str, list[NodeOutcome]] = defaultdict(list)
    for node in status.nodes or status.bad_nodes or ():
        parts = (node.group, node.domain) if has_several_groups or not node.domain else (node.domain,)
        domains[text_of(" / ".join(filter(None, parts)))].append(node)
    return [
        _Line(name[-60:] if start == 0 else "", nodes[start : start + _MAP_WIDTH])
        for name, nodes in sorted(domains.items())
        for start in range(0, len(nodes), _MAP_WIDTH)
    ]


def _map(lines: list[_Line]) -> Figure:
    """A large fleet is set in panels side by side, with no room for the domains' names."""
    panel_width = max(len(line.nodes) for line in lines) + 2
    rows = min(len(lines), max(_NAMED_ROWS, ceil(sqrt(len(lines) * panel_width / 2))))
    pitch = min(0.3, 8.5 / (ceil(len(lines) / rows) * panel_width), 10 / rows)
    dots = [
        _Dot(index // rows * panel_width + column, index % rows, node)
        for index, line in enumerate(lines)
        for column, node in enumerate(line.nodes)
    ]
    figure = new_figure(1.1 + pitch * rows)
    axes = figure.subplots()
    _add_dots(axes, dots, pitch)
    if rows == len(lines):
        axes.set_yticks(range(rows), [line.title for line in lines], fontsize=min(10, max(pitch * 60, 6)))
    else:
        axes.set_yticks([])
    _name_bad_nodes(axes, dots)
    axes.set(title="Nodes by topology domain", xticks=[], xlim=(-0.7, 8.5 / pitch), ylim=(rows, -1), frame_on=False)
    axes.tick_params(length=0)
    axes.grid(False)
    add_legend(figure, axes)
    return figure


def _add_dots(axes: Axes, dots: list[_Dot], pitch: float) -> None:
    for outcome, (colour, marker) in _NODE_STYLES.items():
        if own := [dot for dot in dots if dot.node.outcome == outcome]:
            width = max(pitch * 55, 9) if outcome == "bad" else pitch * 55
            xs, ys = [dot.x for dot in own], [dot.y for dot in own]
            axes.scatter(xs, ys, width**2, colour, marker=marker, linewidths=0, label=f"{outcome} ({len(own)})")


def _name_bad_nodes(axes: Axes, dots: list[_Dot]) -> None:
    box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
    for x, y, node in [dot for dot in dots if dot.node.outcome == "bad"][:MAX_NAMED]:
        label = text_of(" in ".join(filter(None, (node.name, node.domain))))
        axes.annotate(label, (x, y), (8, -3), textcoords="offset points", bbox=box, in_layout=False)


def _bandwidths(measured: list[NodeOutcome], group: Group) -> Figure:
    nodes = sorted(measured, key=lambda node: node.busbw_gbps or 0)
    speeds = [node.busbw_gbps or 0 for node in nodes]
    figure = new_figure(2.8)
    axes = figure.subplots()
    axes.plot(speeds, "o", color=BLUE, markersize=5 if len(speeds) <= _MAP_WIDTH else 2)
    if expected := group.expected_busbw_gbps:
        axes.axhline(expected, color=GREEN, linestyle="--", linewidth=1.2, label=f"expected {expected:g}")
        axes.legend(loc="lower right")
    add_crosses(axes, [(index, speeds[index]) for index, node in enumerate(nodes) if node.outcome == "bad"], 60)
    title = f"{text_of(group.name)[:60]}: each node's best bus bandwidth (GB/s), slowest first"
    axes.set(title=title, ylim=(0, 1.1 * max(speeds[-1], expected or 0)), xticks=[])
    if len(nodes) <= _MAP_WIDTH:
        axes.set_xticks(range(len(nodes)), [text_of(node.name)[-24:] for node in nodes], rotation=90 * (len(nodes) > 6))
    return figure
