"""A finding together with the outcome that it leads to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ncclbench.api import masking
from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.result import Finding, Outcome, Part, Severity
from ncclbench.findings import table
from ncclbench.logs.lines import printable

_MAX_TEXT = 700
_MAX_NODES = 32


@dataclass(frozen=True)
class OutcomeFinding:
    outcome: Outcome
    finding: Finding
    is_past: bool = False
    """Whether it was seen at an earlier look, and may have cleared."""

    @property
    def code(self) -> str:
        return self.finding.code

    @property
    def is_fault(self) -> bool:
        """Whether it keeps a run from passing."""
        return self.outcome != "Passed"

    @property
    def is_warning(self) -> bool:
        return self.finding.severity == "warning"

    def with_severity(self, severity: Severity) -> Finding:
        return self.finding.model_copy(update={"severity": severity})

    def with_parts(self, parts: list[Part]) -> "OutcomeFinding":
        """Traced to these, it names their nodes."""
        if not parts:
            return self
        named = listed(part.sentence for part in parts)
        changes = {
            "message": clipped(f"{self.finding.message.rstrip('.')}, traced to {named}") + ".",
            "parts": parts[:_MAX_NODES],
            "nodes": list(dict.fromkeys(part.node for part in parts))[:_MAX_NODES],
            "remedy": table.entry(Code.FaultyParts).remedy,
        }
        return replace(self, finding=self.finding.model_copy(update=changes))

    def for_elsewhere(self) -> "OutcomeFinding":
        """Returns it with the remedy for a run that was not ours, unless it has a more exact one."""
        entry = table.entry(self.code)
        if self.finding.remedy != entry.remedy:
            return self
        return replace(self, finding=self.finding.model_copy(update={"remedy": entry.remedy_elsewhere}))

    @property
    def sentence(self) -> str:
        """What happened and what to do."""
        message, remedy = self.finding.message, self.finding.remedy
        return f"{message.rstrip('.')}; {lower_first(remedy)}" if remedy else message


def finding(
    code: Code,
    message: str,
    *,
    remedy: str | None = None,
    evidence: str | None = None,
    nodes: Iterable[str | None] = (),
    outcome: Outcome | None = None,
) -> OutcomeFinding:
    """The outcome and the remedy are the table's, unless they are given. An empty remedy leaves it out."""
    entry = table.entries()[code]
    outcome = outcome or entry.outcome
    assert outcome, f"{code} names a state, and is no finding"
    remedy = entry.remedy if remedy is None else remedy
    return make_finding(outcome, code, message, remedy or None, evidence, nodes, entry.severity)


def finding_of(error: PlanError) -> OutcomeFinding:
    """Its message holds the remedy already."""
    return finding(error.reason, str(error), remedy="", nodes=error.nodes)


def make_finding(
    outcome: Outcome,
    code: str,
    message: str,
    remedy: str | None = None,
    evidence: str | None = None,
    nodes: Iterable[str | None] = (),
    severity: Severity | None = None,
) -> OutcomeFinding:
    """For a code that comes from data. With outcome Passed it is a warning, unless `severity` says otherwise."""
    made = Finding(
        code=code,
        severity=severity or ("warning" if outcome == "Passed" else "error"),
        message=clipped(masking.text(message).rstrip(".")) + ".",
        evidence=clipped(masking.text(evidence)) if evidence else None,
        remedy=remedy,
        nodes=[clipped(node) for node in dict.fromkeys(nodes) if node][:_MAX_NODES] or None,
    )
    return OutcomeFinding(outcome, made)


def clipped(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"


def lower_first(sentence: str) -> str:
    """Leaves a name such as NCCL_ALGO alone."""
    return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]
