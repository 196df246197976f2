"""A result in a terminal. All text goes in as Text, so that nothing from a log is read as markup."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

from rich import box
from rich.console import RenderableType
from rich.padding import Padding
from rich.segment import Segment, Segments
from rich.style import Style
from rich.table import Table
from rich.text import Text

from ncclbench.api.base import counted, format_size
from ncclbench.api.diagnosis import Diagnosis
from ncclbench.api.result import Finding, Measurement, Row, Run, SweepResult
from ncclbench.logs.lines import printable
from ncclbench.report import ticket
from ncclbench.report.comparisons import Compared
from ncclbench.report.subject import Subject, text_of
from ncclbench.report.tables import Grid, without_empty_columns

_STYLES = {"Passed": "green", "Failed": "red", "Error": "yellow", "error": "red", "warning": "yellow", "info": "cyan"}
_BAR_WIDTH = 16
# Error is an outcome, and a run that Failed has findings of that severity too.
_LABELS = {"error": "fault", "warning": "warning", "info": "note"}
_MOST_SIZES = 40
_MOST_ROWS = 16
_FEW_CHECKS = 4
_ON_REQUEST = "-o wide shows all tables."
_ROW_HEADINGS = (
    ["", "time", "algbw", "busbw", "in place", ""],
    ["size", "(us)", "(GB/s)", "(GB/s)", "(GB/s)", "wrong"],
)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def grid(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in headings:
        table.add_column(plain(heading), overflow="fold")
    for row in rows:
        table.add_row(*(Text(text_of(cell)) for cell in row))
    return table


def show(subject: Subject, titled: bool, is_wide: bool = False) -> Iterator[RenderableType]:
    """Yields the verdict, the node and the part first. Unless `is_wide`, long tables are left out or cut."""
    if titled:
        yield plain(subject.name, "bold underline")
    yield _headline(subject.phase, subject.reason, subject.message)
    if isinstance(subject.status, Diagnosis):
        yield from _diagnosis_lines(subject.status)
        return
    yield from _findings(subject, is_wide)
    runs = subject.runs[:1] if subject.sweep else subject.runs
    has_room = is_wide or sum(len(run.rows or ()) for run in runs) <= _MOST_SIZES
    overview = subject.overview() if subject.sweep or not subject.runs or not has_room else []
    whole = [*subject.for_repair(), *overview, *subject.checks(), *subject.evidence()]
    shown = whole if is_wide else _in_brief(subject, overview)
    for each in shown:
        yield Text()
        yield grid(each.headings, each.rows)
    for run in runs if has_room else ():
        yield from _run_lines(run)
    if subject.sweep:
        yield from _sweep_lines(subject, subject.sweep)
    notes = (
        [f"Environment: {', '.join(f'{name}={value}' for name, value in subject.facts.items())}"]
        if subject.facts
        else []
    )
    notes += [subject.when_and_where] if subject.finished_at or subject.accused else []
    notes += [_ON_REQUEST] if shown != whole or not has_room else []
    if notes:
        yield Text()
        yield from (plain(note, "dim") for note in notes)


def _headline(phase: str, reason: str, message: str) -> Text:
    return Text.assemble(Text(phase, f"bold {_STYLES.get(phase, '')}"), plain(f" ({reason}): {message}"))


def _findings(subject: Subject, is_wide: bool) -> Iterator[RenderableType]:
    """Yields what the headline has not said, and of the findings with one code only the first."""
    counts = Counter(each.code for each in subject.findings)
    said = subject.message
    shown: set[str] = set()
    for finding in subject.findings:
        is_again = finding.code in shown and finding.run is not None
        if is_again and not is_wide:
            continue
        shown.add(finding.code)
        rest = _not_yet_said(finding, said)
        said += f" {finding.message} {finding.remedy}"
        if rest.message and counts[finding.code] > 1 and finding.run is not None and not is_wide:
            rest.message += f" {counted(counts[finding.code] - 1, 'more run')} had the same."
        if rest.message:
            yield Text()
        yield from finding_lines(rest)


def _in_brief(subject: Subject, overview: list[Grid]) -> list[Grid]:
    checks = ticket.checks_in(subject.status)
    # A scan's findings have said what its checks found.
    telling = ticket.of_checks([each for each in checks if each.phase != "Passed" or len(checks) <= _FEW_CHECKS])
    of_runs = [telling, *(each for each in subject.checks() if each.title != telling.title)] if subject.runs else []
    grids = [ticket.in_brief(subject.accused), *overview, *of_runs]
    cut = (replace(each, rows=each.rows[:_MOST_ROWS]) for each in grids if each.rows)
    return list(map(without_empty_columns, cut))


def _diagnosis_lines(found: Diagnosis) -> Iterator[RenderableType]:
    notes = list(found.findings or ())
    first = notes.pop(0) if notes and notes[0].severity == "error" else None
    evidence = [f"{each.log}: {each.evidence}" if each.log else each.evidence for each in found.culprits[:3]]
    for line in dict.fromkeys([*evidence, *([first.evidence] if first and not evidence else ())]):
        yield _indented(f"Evidence: {line}")
    if first and first.remedy and first.remedy != found.next_step:
        yield _indented(f"Remedy: {first.remedy}")
    for note in notes:
        yield Text()
        yield from finding_lines(note)
    if found.next_step:
        yield Text()
        yield plain(f"Next: {found.next_step}", "bold")


def _indented(text: str) -> RenderableType:
    return Padding(plain(text), (0, 0, 0, 2), expand=False)


def _run_lines(run: Run) -> Iterator[RenderableType]:
    if not run.rows:
        return
    yield Text()
    yield _caption(run)
    if run.expectation:
        yield plain(f"Expected: {run.expectation}", "dim")
    yield _rows(run)


def _sweep_lines(subject: Subject, sweep: SweepResult) -> Iterator[RenderableType]:
    yield Text()
    for skipped in sweep.skipped or ():
        yield plain(f"Skipped {skipped.variant}, as {skipped.reason}.", "dim")
    yield from map(plain, subject.sweep_sentences)
    for block in subject.advice:
        yield Text(f"\n{block}", overflow="ignore", no_wrap=True)


def comparison_lines(compared: Compared, is_wide: bool) -> Iterator[RenderableType]:
    found = compared.found
    yield _headline(found.phase, found.reason, found.message)
    for table in compared.grids(with_sizes=is_wide):
        yield Text()
        yield grid(table.headings, table.rows)
    yield Text()
    yield plain(f"{compared.title}." + (f" {_ON_REQUEST}" if found.sizes and not is_wide else ""), "dim")


def finding_lines(finding: Finding) -> Iterator[RenderableType]:
    if finding.message:
        label = (_LABELS[finding.severity], _STYLES[finding.severity])
        yield Text.assemble(label, plain(f" {finding.code}: {finding.message}"))
    parts = {"Nodes": ", ".join(finding.nodes or ()), "Evidence": finding.evidence, "Remedy": finding.remedy}
    yield from (_indented(f"{name}: {text}") for name, text in parts.items() if text)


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


def _rows(run: Run) -> Segments:
    """Laid out here, as Rich's tables take over a millisecond for each row."""
    rows = run.rows or []
    lines = [*_ROW_HEADINGS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    texts = ["  ".join(map(str.rjust, cells, widths)) for cells in lines]
    segments = [Segment(f"{text}\n", Style(bold=True)) for text in texts[:2]]
    segments.append(Segment("─" * (len(texts[0]) + 2 + _BAR_WIDTH) + "\n"))
    red, cyan = Style(color="red"), Style(color="cyan")
    for text, row in zip(texts[2:], rows, strict=True):
        segments.append(Segment(text, red if any(half.wrong for half in row.halves) else None))
        segments += [Segment(f"  {bar(row.busbw / (run.peak_busbw_gbps or 1))}".rstrip(), cyan), Segment.line()]
    return Segments(segments)


def _cells(row: Row) -> list[str]:
    counts = [half.wrong for half in row.halves if half.wrong is not None]
    in_place = f"{row.in_place.busbw_gbps:g}" if row.in_place else ""
    return [format_size(row.size_bytes), *_figures(row.halves[0]), in_place, str(sum(counts)) if counts else "-"]


def _not_yet_said(finding: Finding, said: str) -> Finding:
    def is_said(text: str | None) -> bool:
        return bool(text and text.rstrip(".").lower() in said.lower())

    words = set(re.findall(r"[\w.-]*\w", f"{said} {finding.message}"))
    changes = {
        "message": "" if is_said(finding.message) else finding.message,
        "remedy": None if is_said(finding.remedy) else finding.remedy,
        "nodes": None if words.issuperset(finding.nodes or ()) else finding.nodes,
    }
    return finding.model_copy(update=changes)


def _figures(half: Measurement) -> list[str]:
    return [f"{half.time_us:,.1f}", f"{half.algbw_gbps:g}", f"{half.busbw_gbps:g}"]


def bar(share: float) -> str:
    whole, eighths = divmod(round(share * _BAR_WIDTH * 8), 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
