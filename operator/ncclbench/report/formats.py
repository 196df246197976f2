"""Results as CSV, Markdown and JUnit. Text from logs and specs stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

from ncclbench.api import documents
from ncclbench.api.errors import InputError
from ncclbench.api.scan import ScanStatus
from ncclbench.report import junit
from ncclbench.report.subject import Subject, scaling_of, text_of
from ncclbench.report.tables import Cell, Grid


def as_csv(subjects: list[Subject]) -> str:
    grids = [subject.details() for subject in subjects]
    if len({grid.title for grid in grids}) > 1:
        raise InputError("one CSV file holds one kind: benchmarks and logs, scans, or schedules")
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["name", "result", *grids[0].headings, "time", "cluster", "toRepair"])
    for subject, grid in zip(subjects, grids, strict=True):
        accused = {each.node: each.sentence for each in subject.accused}
        of_all, when = " ".join(accused.values()), _timestamp(subject)
        for row in grid.rows or [[None] * len(grid.headings)]:
            to_repair = accused.get(str(row[0])) if isinstance(subject.status, ScanStatus) else of_all
            writer.writerow(map(_inert, [subject.name, subject.phase, *row, when, subject.cluster, to_repair]))
    return out.getvalue()


def _timestamp(subject: Subject) -> str:
    return f"{subject.time:%FT%TZ}"


def _inert(cell: Cell) -> str:
    """A spreadsheet would run text that starts like a formula."""
    text = text_of(cell)
    return f"'{text}" if isinstance(cell, str) and text.lstrip().startswith(("=", "+", "-", "@")) else text


def _escaped(cell: object) -> str:
    return re.sub(
        r"[\\`*\[\]<>|~#&!$@]|(?<![a-zA-Z0-9])_|_(?![a-zA-Z0-9])|:(?=/)", r"\\\g<0>", " ".join(text_of(cell).split())
    )


def _fenced(text: str, language: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def markdown_table(grid: Grid) -> str:
    lines: list[Iterable[str]] = [
        grid.headings,
        ["---"] * len(grid.headings),
        *(map(_escaped, row) for row in grid.rows),
    ]
    return f"## {_escaped(grid.title)}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def as_markdown(subjects: list[Subject]) -> str:
    blocks = [block for subject in subjects for block in _blocks(subject)]
    return "\n\n".join([*map(markdown_table, scaling_of(subjects)), *blocks]) + "\n"


def markdown_head(name: str, phase: str, reason: str, message: str) -> list[str]:
    return [f"# {_escaped(name)}: {phase}", f"**{_escaped(reason)}**: {_escaped(message)}"]


def _blocks(subject: Subject) -> Iterator[str]:
    yield from markdown_head(subject.name, subject.outcome, subject.reason, subject.message)
    yield _escaped(subject.when_and_where)
    yield from map(markdown_table, subject.for_repair())
    if subject.findings:
        rows: list[list[Cell]] = [
            [f.severity, f.code, f.message, ", ".join(f.nodes or ()), f.evidence, f.remedy] for f in subject.findings
        ]
        yield markdown_table(Grid("Findings", ["severity", "code", "message", "nodes", "evidence", "remedy"], rows))
    yield from map(markdown_table, [*subject.overview(), *subject.evidence(), *subject.checks()])
    if subject.sweep:
        yield "## Winners\n\n" + "\n".join(f"- {_escaped(each)}" for each in subject.sweep_sentences)
        yield from (_fenced(block, "sh") for block in subject.advice)
    yield from map(markdown_table, subject.sizes())
    if subject.facts:
        yield markdown_table(Grid("Environment", ["name", "value"], [list(pair) for pair in subject.facts.items()]))
    if subject.to_repeat:
        yield "## To repeat it\n\n" + _fenced(documents.dump_all([subject.to_repeat]), "yaml")


def as_junit(subjects: list[Subject]) -> str:
    return junit.text([junit.suite_of(subject) for subject in subjects])
