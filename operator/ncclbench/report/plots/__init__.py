"""The plots of a report, as SVG."""

import io
import re
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from ncclbench.api.fleet import FleetReport
from ncclbench.api.scan import ScanStatus
from ncclbench.api.schedule import ScheduleStatus
from ncclbench.report.plots import fleet, nodes, several, sizes, trends
from ncclbench.report.subject import Subject, text_of
from ncclbench.verdict.comparison import Comparison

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
_MAX_PLOTS = 12


def of(subject: Subject, salt: str) -> list[str]:
    """`salt` keeps the ids of one subject's plots apart from another's."""
    status = subject.status
    if isinstance(status, ScanStatus):
        return _drawn(nodes.figures(status), salt)
    if isinstance(status, ScheduleStatus):
        return _drawn(trends.figures(status), salt)
    if isinstance(status, FleetReport):
        return _drawn(fleet.figures(status), salt)
    return _drawn(sizes.figures(status), salt)


def of_scaling(subjects: list[Subject]) -> list[str]:
    return _drawn(several.scaling([run for subject in subjects for run in subject.runs]), "scaling")


def of_comparison(before: Subject, after: Subject, found: Comparison) -> list[str]:
    names = (f"A: {text_of(before.name)[-50:]}", f"B: {text_of(after.name)[-50:]}")
    if isinstance(before.status, ScanStatus) and isinstance(after.status, ScanStatus):
        return _drawn(several.two_scans(before.status, after.status, names), "scans")
    return _drawn(several.two_runs(found, names), "runs")


def _drawn(figures: Iterator[Figure], salt: str) -> list[str]:
    """The figures are made only here, within the style."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about glyphs that its font lacks; the browser sets the text
        return [_svg(figure, f"{salt}-{index}") for index, figure in zip(range(_MAX_PLOTS), figures, strict=False)]


def _svg(figure: Figure, salt: str) -> str:
    out = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": salt}):
        figure.savefig(out, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return re.sub(r"^.*?(?=<svg)|<style.*?</style>", "", out.getvalue(), flags=re.DOTALL)
