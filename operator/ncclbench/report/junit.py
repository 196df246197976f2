"""JUnit's XML, for a CI system. The figures are properties of each test case."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree

from ncclbench.api.base import Record
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.fleet import FleetReport
from ncclbench.api.scan import ScanStatus
from ncclbench.report.subject import Subject, text_of

_ELEMENTS = {
    "Passed": None,
    "good": None,
    "Failed": "failure",
    "bad": "failure",
    "skip": "skipped",
    "untested": "skipped",
}
_FIGURES = ("peakBusbwGBps", "medianBusbwGBps", "busbwGBps", "expectedBusbwGBps", "percentOfExpected", "latencyUs")


@dataclass(frozen=True)
class Case:
    name: str
    outcome: str
    message: str
    figures: Mapping[str, float] = field(default_factory=dict)
    seconds: float | None = None

    @property
    def element(self) -> str | None:
        return _ELEMENTS.get(self.outcome, "error")


@dataclass(frozen=True)
class Suite:
    name: str
    cases: list[Case]
    notes: list[str]
    subject: Subject
    """What gives it its time and its cluster."""


def suite_of(subject: Subject) -> Suite:
    notes = [
        " ".join(filter(None, (f"{f.severity} {f.code}:", f.message, f.evidence, f.remedy))) for f in subject.findings
    ]
    return Suite(subject.name, list(_cases(subject)), notes + [each.sentence for each in subject.accused], subject)


def _cases(subject: Subject) -> Iterator[Case]:
    status = subject.status
    yield Case("outcome", subject.phase, f"{subject.reason}: {subject.message}", _figures(status), _seconds(subject))
    for index, run in enumerate(subject.runs):
        name = " ".join(filter(None, (str(index), run.collective, run.variant)))
        excused = run.is_exploration and run.phase != "Passed"
        yield Case(name, "skip" if excused else run.phase, run.reason or "", _figures(run))
    for criterion in status.criteria or () if isinstance(status, ScanStatus) else ():
        yield Case(criterion.name, {True: "Passed", False: "Failed", None: "skip"}[criterion.met], criterion.detail)
    for machine in status.machines if isinstance(status, FleetReport) else ():
        yield Case(machine.name, "skip" if machine.state == "gone" else machine.state, machine.cause or "")
    accused = {each.node: f" {each.sentence}" for each in subject.accused}
    for node in status.nodes or () if isinstance(status, ScanStatus) else ():
        message = f"{node.reason}: {node.message or ''}{accused.get(node.name, '')}"
        yield Case(node.name, node.outcome, message, _figures(node))


def _figures(record: Record) -> dict[str, float]:
    found = {str(about.alias): getattr(record, name) for name, about in type(record).model_fields.items()}
    return {name: found[name] for name in _FIGURES if found.get(name) is not None}


def _seconds(subject: Subject) -> float | None:
    status = subject.status
    if isinstance(status, ScanStatus) and status.started_at and status.finished_at:
        return (status.finished_at - status.started_at).total_seconds()
    return status.timings.run_seconds if isinstance(status, BenchmarkStatus) else None


def text(suites: list[Suite]) -> str:
    root = ElementTree.Element("testsuites", name="ncclbench")
    for suite in suites:
        kinds = [case.element for case in suite.cases]
        element = _add(
            root,
            "testsuite",
            name=suite.name,
            tests=len(kinds),
            failures=kinds.count("failure"),
            errors=kinds.count("error"),
            skipped=kinds.count("skipped"),
            timestamp=f"{suite.subject.time:%FT%TZ}",
            hostname=suite.subject.cluster or "unknown",
            time=suite.cases[0].seconds,
        )
        for case in suite.cases:
            _add_case(element, suite.name, case)
        _add(element, "system-out").text = _allowed("\n".join(suite.notes))
    ElementTree.indent(root)
    return ElementTree.tostring(root, "unicode", xml_declaration=True) + "\n"


def _add_case(suite: ElementTree.Element, classname: str, case: Case) -> None:
    element = _add(suite, "testcase", classname=classname, name=case.name, time=case.seconds)
    if case.element:
        _add(element, case.element, message=case.message)
    if case.figures:
        properties = _add(element, "properties")
        for name, value in case.figures.items():
            _add(properties, "property", name=name, value=value)
        # Most CI systems show only this.
        _add(element, "system-out").text = ", ".join(f"{name}={value:g}" for name, value in case.figures.items())


def _add(parent: ElementTree.Element, tag: str, **values: object) -> ElementTree.Element:
    return ElementTree.SubElement(
        parent, tag, {name: _allowed(each) for name, each in values.items() if each is not None}
    )


def _allowed(value: object) -> str:
    return re.sub("[\ud800-\udfff\ufffe\uffff]", "", text_of(value))
