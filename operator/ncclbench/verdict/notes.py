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

    @property
    def code(self) -> str:
        return self.finding.code

    @property
    def sentence(self) -> str:
        """What happened and what to do."""
        message, remedy = self.finding.message, self.finding.remedy
        if not remedy:
            return message
        return f"{message.rstrip('.')}; {remedy[0].lower() if remedy[1].islower() or remedy[1] == ' ' else remedy[0]}{remedy[1:]}"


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


def listed(names: Iterable[str], most: int = 3) -> str:
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")
