"""A guard's scans, as it sees them."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.names import GUARD_LABEL
from ncclbench.api.result import is_finished
from ncclbench.api.scan import ScanSpec
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.evidence.rule import Evidence

_KEPT_WITH_EVIDENCE = 20
_KEPT_OTHERS = 3
# The node was wanted for something else, which is no trouble of the test's.
_GAVE_WAY = (
    Code.Busy,
    Code.NoPartner,
    Code.Gone,
    Code.NotReady,
    Code.Cordoned,
    Code.Tainted,
    Code.WorkerEvicted,
    Code.NotEnoughGpus,
    Code.NotEnoughNodes,
)


@dataclass(frozen=True)
class ScanBrief:
    name: str
    uid: str
    nodes: set[str]
    targets: list[str]
    slots: int
    finished_at: datetime | None
    has_evidence: bool
    error: str | None
    """Why it judged no node, where the test itself is at fault."""
    has_judged: bool
    failing: set[str]
    has_an_owner: bool

    @classmethod
    def of(cls, body: Json) -> Self:
        spec = body["spec"]
        status = body["status"]
        targets = spec.get("targets", {}).get("nodeNames", [])
        named = spec.get("template", {}).get("spec", {}).get("placement", {}).get("nodeNames", [])
        ledger = Ledger.unpack(status["ledger"]) if status.get("ledger") else Ledger([])
        is_a_guards = GUARD_LABEL in body["metadata"].get("labels", ())
        nodes = {member.name for member in ledger.members if member.left_out in ("", Code.NoPartner)}
        outcomes = status.get("nodes", [])
        gave_way = any(each["outcome"] == "untested" and each.get("reason") in _GAVE_WAY for each in outcomes)
        has_judged = any(each["outcome"] in ("good", "bad") for each in outcomes)
        is_error = status.get("phase") == "Error" and not has_judged and not gave_way
        return cls(
            name=body["metadata"]["name"],
            uid=body["metadata"].get("uid", ""),
            nodes=nodes | set(named if is_a_guards else ()) | set(targets),
            targets=targets,
            slots=spec.get("maxParallel", 1),
            finished_at=_finished_at(status),
            has_evidence=status.get("phase") == "Failed",
            error=status.get("message") if is_error and status.get("reason") != Code.TargetNotFound else None,
            has_judged=has_judged,
            failing=_failing(ledger, spec.get("tolerancePercent", ScanSpec().tolerance_percent))
            if is_a_guards
            else set(),
            has_an_owner=bool(body["metadata"].get("ownerReferences")),
        )


def _failing(ledger: Ledger, tolerance_percent: float) -> set[str]:
    """Returns the nodes that have failed a test, and have not made up for it yet."""
    evidence = Evidence(ledger, tolerance_percent)
    failed = {
        member for trial in evidence.ended if evidence.grade(trial) in ("short", "unclear") for member in trial.members
    }
    return {ledger.members[member].name for member in failed - evidence.good}


def _finished_at(status: Json) -> datetime | None:
    if not is_finished(status.get("phase")):
        return None
    return datetime.fromisoformat(status["finishedAt"]) if "finishedAt" in status else datetime.fromtimestamp(0, UTC)


def deletable(finished: list[ScanBrief]) -> list[ScanBrief]:
    """Returns the scans that need not be kept. `finished` is oldest first."""
    with_evidence = [scan for scan in finished if scan.has_evidence]
    others = [scan for scan in finished if not scan.has_evidence]
    return [*with_evidence[:-_KEPT_WITH_EVIDENCE], *others[:-_KEPT_OTHERS]]
