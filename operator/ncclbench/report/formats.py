"""CSV, Markdown and JUnit. Text from logs and specs stays text in each."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from ncclbench.api import documents
from ncclbench.api.errors import InputError
from ncclbench.api.scan import ScanStatus
from ncclbench.report import env_snippets
from ncclbench.report.subject import Subject, text_of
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
    return "\n\n".join(block for subject in subjects for block in _blocks(subject)) + "\n"


def _blocks(subject: Subject) -> Iterator[str]:
    yield f"# {_escaped(subject.name)}: {subject.phase}"
    yield f"**{_escaped(subject.reason)}**: {_escaped(subject.message)}"
    yield _escaped(subject.when_and_where)
    yield from map(markdown_table, subject.for_repair())
    if subject.findings:
        rows: list[list[Cell]] = [
            [f.severity, f.code, f.message, ", ".join(f.nodes or ()), f.evidence, f.remedy] for f in subject.findings
        ]
        yield markdown_table(Grid("Findings", ["severity", "code", "message", "nodes", "evidence", "remedy"], rows))
    yield from map(markdown_table, [*subject.overview(), *subject.checks()])
    if sweep := subject.sweep:
        yield "## Winners\n\n" + "\n".join(f"- {_escaped(each.message)}" for each in sweep.ranges or ())
        yield from (_fenced(block, "sh") for block in env_snippets.blocks(sweep))
    yield from map(markdown_table, subject.sizes())
    if subject.facts:
        yield markdown_table(Grid("Environment", ["name", "value"], [list(pair) for pair in subject.facts.items()]))
    if subject.to_repeat:
        yield "## To repeat it\n\n" + _fenced(documents.dump_all([subject.to_repeat]), "yaml")


# A test case's name, its outcome and its message.
_Case = tuple[str, str, str]
_ELEMENTS = {
    "Passed": None,
    "good": None,
    "Failed": "failure",
    "bad": "failure",
    "skip": "skipped",
    "untested": "skipped",
}


def _cases(subject: Subject) -> Iterator[_Case]:
    yield "outcome", subject.phase, f"{subject.reason}: {subject.message}"
    for index, run in enumerate(subject.runs):
        name = " ".join(filter(None, (str(index), run.collective, run.variant)))
        excused = run.is_variant and run.phase != "Passed"
        yield name, "skip" if excused else run.phase, run.reason or f"{run.peak_busbw_gbps} GB/s"
    accused = {each.node: f" {each.sentence}" for each in subject.accused}
    for node in subject.status.nodes or () if isinstance(subject.status, ScanStatus) else ():
        yield node.name, node.outcome, f"{node.reason}: {node.message or ''}{accused.get(node.name, '')}"


def as_junit(subjects: list[Subject]) -> str:
    def attributes(**values: object) -> dict[str, str]:
        return {name: re.sub("[\ud800-\udfff\ufffe\uffff]", "", text_of(value)) for name, value in values.items()}

    root = ElementTree.Element("testsuites", name="ncclbench")
    for subject in subjects:
        cases = [(name, _ELEMENTS.get(outcome, "error"), message) for name, outcome, message in _cases(subject)]
        kinds = [kind for _, kind, _ in cases]
        counts = {"failures": kinds.count("failure"), "errors": kinds.count("error"), "skipped": kinds.count("skipped")}
        suite = ElementTree.SubElement(root, "testsuite", attributes(name=subject.name, tests=len(cases), **counts))
        suite.attrib |= attributes(timestamp=_timestamp(subject), hostname=subject.cluster or "unknown")
        for name, kind, message in cases:
            case = ElementTree.SubElement(suite, "testcase", attributes(classname=subject.name, name=name))
            if kind:
                ElementTree.SubElement(case, kind, attributes(message=message))
        lines = (
            " ".join(filter(None, (f"{f.severity} {f.code}:", f.message, f.evidence, f.remedy)))
            for f in subject.findings
        )
        ElementTree.SubElement(suite, "system-out").text = attributes(
            text="\n".join([*lines, *(each.sentence for each in subject.accused)])
        )["text"]
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"
