"""Scans as a guard sees them, and the pauses after those that gave no verdict."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Self

from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.names import GUARD_LABEL
from ncclbench.api.result import is_finished
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.scan.evidence.ledger import Ledger

_FIRST_PAUSE_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 6 * 3600
# A device plugin that restarts advertises nothing for a moment.
_LASTING_SHORTAGE = timedelta(minutes=5)
_ERRORS_TO_STALL = 3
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
    finished_at: str | None
    has_evidence: bool
    error: str | None
    """Why it judged no node, where the test itself is at fault."""
    has_judged: bool

    @classmethod
    def of(cls, body: Json) -> Self:
        spec = body["spec"]
        status = body["status"]
        targets = spec.get("targets", {}).get("nodeNames", [])
        named = spec.get("template", {}).get("spec", {}).get("placement", {}).get("nodeNames", [])
        members = Ledger.unpack(status["ledger"]).members if status.get("ledger") else []
        nodes = {member.name for member in members if member.left_out in ("", Code.NoPartner)}
        outcomes = status.get("nodes", [])
        gave_way = any(each["outcome"] == "untested" and each.get("reason") in _GAVE_WAY for each in outcomes)
        has_judged = any(each["outcome"] in ("good", "bad") for each in outcomes)
        is_error = status.get("phase") == "Error" and not has_judged and not gave_way
        return cls(
            name=body["metadata"]["name"],
            uid=body["metadata"].get("uid", ""),
            nodes=nodes | set(named if GUARD_LABEL in body["metadata"].get("labels", ()) else ()) | set(targets),
            targets=targets,
            slots=spec.get("maxParallel", 1),
            finished_at=status.get("finishedAt", "") if is_finished(status.get("phase")) else None,
            has_evidence=status.get("phase") == "Failed",
            error=status.get("message") if is_error and status.get("reason") != Code.TargetNotFound else None,
            has_judged=has_judged,
        )


@dataclass(frozen=True)
class Attempts:
    """What a guard keeps in memory. A restart rebuilds it from the scans that are kept, which may shorten a pause."""

    seen: frozenset[str] = frozenset()
    tries: dict[str, tuple[int, datetime]] = field(default_factory=dict)
    """By node: the scans since it was last settled, and when it may have the next."""
    errors: tuple[ScanBrief, ...] = ()
    short_since: dict[str, datetime] = field(default_factory=dict)
    """Since when each node has lacked devices."""

    def after(self, finished: list[ScanBrief], now: datetime) -> Self:
        """Returns the memory with the scans that have ended since the last look."""
        errors = self.errors
        tries = dict(self.tries)
        for scan in (scan for scan in finished if scan.uid not in self.seen):
            if scan.error or scan.has_judged:
                errors = (*errors, scan)[-_ERRORS_TO_STALL:] if scan.error else ()
            for name in scan.targets:
                count = tries.get(name, (0, now))[0] + 1
                pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(count - 1, 12), _LONGEST_PAUSE_SECONDS)
                tries[name] = count, now + timedelta(seconds=pause)
        return replace(self, seen=frozenset(scan.uid for scan in finished), tries=tries, errors=errors)

    def only_for(self, unsettled: set[str], now: datetime) -> Self:
        """Forgets the tries of a node that is no longer due, or that work has taken."""
        return replace(self, tries={name: own for name, own in self.tries.items() if name in unsettled or own[1] > now})

    def resting(self, now: datetime) -> set[str]:
        """Returns the nodes that must wait: after a test with no verdict, or to see whether a shortage lasts."""
        newly_short = {name for name, since in self.short_since.items() if now - since < _LASTING_SHORTAGE}
        return newly_short | {name for name, (_, until) in self.tries.items() if until > now}

    def trouble(self) -> OutcomeFinding | None:
        if len(self.errors) < _ERRORS_TO_STALL:
            return None
        return finding(Code.TestsKeepFailing, "The last three scans judged no node", evidence=self.errors[-1].error)


def deletable(finished: list[ScanBrief]) -> list[ScanBrief]:
    """Returns the scans that need not be kept. `finished` is oldest first."""
    with_evidence = [scan for scan in finished if scan.has_evidence]
    others = [scan for scan in finished if not scan.has_evidence]
    return [*with_evidence[:-_KEPT_WITH_EVIDENCE], *others[:-_KEPT_OTHERS]]
