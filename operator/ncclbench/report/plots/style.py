"""What all plots share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

RED, GREEN, GREY, BLUE = "#c5221f", "#188038", "#b4b9c0", "#1a5fb4"
# More names than this would crowd a plot.
MAX_NAMED = 8


def new_figure(height: float) -> Figure:
    return Figure((11, height), layout="constrained")


def add_legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    unique = dict(zip(labels, handles, strict=True))
    columns = max(1, min(len(unique), 120 // (6 + max(map(len, unique), default=0))))
    figure.legend(unique.values(), unique, loc="outside lower center", ncols=columns)


def add_crosses(axes: Axes, points: list[tuple[float, float]], size: float, label: str | None = None) -> None:
    axes.scatter(
        [x for x, _ in points], [y for _, y in points], size, RED, marker="X", zorder=3, linewidths=0, label=label
    )
