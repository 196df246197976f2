"""A finding together with the outcome that it leads to."""

from collections.abc import Iterable
from dataclasses import dataclass

from ncclbench.api.result import Finding, Outcome, Severity
from ncclbench.logs.lines import printable

_MAX_TEXT = 700
_MAX_NODES = 32


@dataclass(frozen=True)
class Note:
    outcome: Outcome
    finding: Finding
    is_past: bool = False
    """Whether it was seen at an earlier look, and may have cleared."""

    @property
    def code(self) -> str:
        return self.finding.code

    @property
    def sentence(self) -> str:
        """What happened and what to do."""
        message, remedy = self.finding.message, self.finding.remedy
        return f"{message.rstrip('.')}; {lower_first(remedy)}" if remedy else message


def note(
    outcome: Outcome,
    code: str,
    message: str,
    remedy: str | None = None,
    evidence: str | None = None,
    nodes: Iterable[str | None] = (),
    severity: Severity | None = None,
) -> Note:
    """With outcome Passed it is a warning, unless `severity` says otherwise."""
    finding = Finding(
        code=code,
        severity=severity or ("warning" if outcome == "Passed" else "error"),
        message=clipped(message.rstrip(".")) + ".",
        evidence=clipped(evidence) if evidence else None,
        remedy=remedy,
        nodes=[clipped(node) for node in dict.fromkeys(nodes) if node][:_MAX_NODES] or None,
    )
    return Note(outcome, finding)


def clipped(text: str) -> str:
    text = printable(text)
    return text if len(text) <= _MAX_TEXT else text[: _MAX_TEXT - 1] + "…"


def lower_first(sentence: str) -> str:
    """Leaves a name such as NCCL_ALGO alone."""
    return sentence if sentence[1:2].isupper() else sentence[:1].lower() + sentence[1:]
