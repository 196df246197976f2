"""A result in a terminal. All text goes in as Text, so that nothing from a log is read as markup."""

from collections.abc import Iterable, Iterator

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from ncclbench.api.base import counted, format_size
from ncclbench.api.result import Finding, Measurement, Run, SweepResult
from ncclbench.logs.lines import printable
from ncclbench.report import env_snippets, tables
from ncclbench.report.subject import Subject, text_of
from ncclbench.verdict.comparison import Comparison

_STYLES = {"Passed": "green", "Failed": "red", "Error": "yellow", "error": "red", "warning": "yellow", "info": "cyan"}
_BAR_WIDTH = 16


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def grid(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(text_of(cell)) for cell in row))
    return table


def show(subject: Subject, titled: bool) -> Iterator[RenderableType]:
    if titled:
        yield plain(subject.name, "bold underline")
    phase = Text(subject.phase, f"bold {_STYLES.get(subject.phase, '')}")
    yield Text.assemble(phase, plain(f" ({subject.reason}): {subject.message}"))
    if subject.finished_at or subject.accused:
        yield plain(subject.when_and_where, "dim")
    for finding in subject.findings:
        yield Text()
        yield from finding_lines(finding)
    for run in subject.runs[:1] if subject.sweep else subject.runs:
        yield from _run_lines(run)
    overview = subject.overview() if subject.sweep or not subject.runs else []
    for each in (*overview, *subject.checks(), *subject.for_repair()):
        yield Text()
        yield grid(each.headings, each.rows)
    if subject.facts:
        yield Text()
        yield plain(f"Environment: {', '.join(f'{name}={value}' for name, value in subject.facts.items())}", "dim")
    if subject.sweep:
        yield from _sweep_lines(subject.sweep)


def _run_lines(run: Run) -> Iterator[RenderableType]:
    if not run.rows:
        return
    yield Text()
    yield _caption(run)
    if run.expectation:
        yield plain(f"Expected: {run.expectation}", "dim")
    yield _rows(run)


def _sweep_lines(sweep: SweepResult) -> Iterator[RenderableType]:
    yield Text()
    for skipped in sweep.skipped or ():
        yield plain(f"Skipped {skipped.variant}, as {skipped.reason}.", "dim")
    for each in sweep.ranges or ():
        yield plain(each.message, "bold" if each.winner else "")
    for block in env_snippets.blocks(sweep):
        yield Text(f"\n{block}", overflow="ignore", no_wrap=True)


def comparison_lines(found: Comparison) -> Iterator[RenderableType]:
    if found.sizes and found.ranges:
        for table in tables.of_comparison(found):
            yield grid(table.headings, table.rows)
            yield Text()
    yield plain(f"{found.phase} ({found.reason}): {found.message}")


def finding_lines(finding: Finding) -> Iterator[RenderableType]:
    yield Text.assemble((finding.severity, _STYLES[finding.severity]), plain(f" {finding.code}: {finding.message}"))
    parts = {"Nodes": ", ".join(finding.nodes or ()), "Evidence": finding.evidence, "Remedy": finding.remedy}
    yield from (Padding(plain(f"{name}: {text}"), (0, 0, 0, 2), expand=False) for name, text in parts.items() if text)


def _caption(run: Run) -> Text:
    parts = [
        run.collective or "unknown collective",
        run.ranks and counted(run.ranks, "rank"),
        run.nodes and counted(run.nodes, "node"),
        f"peak {run.peak_busbw_gbps:g} GB/s",
        run.worst_cycle_busbw_gbps is not None and f"worst cycle {run.worst_cycle_busbw_gbps:g} GB/s",
        run.percent_of_expected is not None and f"{run.percent_of_expected}% of expected",
        run.phase,
    ]
    return plain(", ".join(str(part) for part in parts if part), "bold")


def _rows(run: Run) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in ("size", "time\n(us)", "algbw\n(GB/s)", "busbw\n(GB/s)", "in place\n(GB/s)", "wrong"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("busbw", no_wrap=True, overflow="crop")
    for row in run.rows or ():
        counts = [half.wrong for half in row.halves if half.wrong is not None]
        table.add_row(
            format_size(row.size_bytes),
            *_figures(row.out_of_place or row.halves[0]),
            f"{row.in_place.busbw_gbps:g}" if row.in_place else "",
            Text(str(sum(counts)), "red" if any(counts) else "") if counts else "-",
            Text(bar(row.busbw / (run.peak_busbw_gbps or 1)), "cyan"),
        )
    return table


def _figures(half: Measurement) -> list[str]:
    return [f"{half.time_us:,.1f}", f"{half.algbw_gbps:g}", f"{half.busbw_gbps:g}"]


def bar(share: float) -> str:
    whole, eighths = divmod(round(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
