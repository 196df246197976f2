"""Scans as a guard sees them, and the pauses after those that came to nothing."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Self

from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.names import GUARD_LABEL
from ncclbench.api.result import is_finished
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.scan.evidence.ledger import Ledger

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 10, 6 * 3600
# A device plugin that restarts advertises nothing for a moment.
_LASTING_SHORTAGE = timedelta(minutes=5)
_ERRORS_TO_STALL = 3
_KEPT_WITH_EVIDENCE, _KEPT_OTHERS = 20, 3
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
        spec, status = body["spec"], body["status"]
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
            uid=body["metadata"]["uid"],
            nodes=nodes | set(named if GUARD_LABEL in body["metadata"].get("labels", ()) else ()) | set(targets),
            targets=targets,
            slots=spec.get("maxParallel", 1),
            finished_at=status.get("finishedAt", "") if is_finished(status.get("phase")) else None,
            has_evidence=status.get("phase") == "Failed",
            error=status.get("message") if is_error and status.get("reason") != Code.TargetNotFound else None,
            has_judged=has_judged,
        )


@dataclass
class Attempts:
    """Only in memory. After a restart it is rebuilt from the scans that are kept, which at worst shortens a pause."""

    seen: set[str] = field(default_factory=set)
    tries: dict[str, tuple[int, datetime]] = field(default_factory=dict)
    """By node: the scans since it was last settled, and when it may have the next."""
    errors: list[ScanBrief] = field(default_factory=list)
    short_since: dict[str, datetime] = field(default_factory=dict)

    def newly_short(self, short: set[str], now: datetime) -> set[str]:
        """Of the nodes that lack devices, those that have not done so for long."""
        self.short_since = {name: self.short_since.get(name, now) for name in short}
        return {name for name, since in self.short_since.items() if now - since < _LASTING_SHORTAGE}

    def note(self, finished: list[ScanBrief], now: datetime) -> None:
        for scan in finished:
            if scan.uid in self.seen:
                continue
            if scan.error or scan.has_judged:
                self.errors = [*self.errors, scan][-_ERRORS_TO_STALL:] if scan.error else []
            for name in scan.targets:
                count = self.tries.get(name, (0, now))[0] + 1
                pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(count - 1, 12), _LONGEST_PAUSE_SECONDS)
                self.tries[name] = count, now + timedelta(seconds=pause)
        self.seen = {scan.uid for scan in finished}

    def keep_only(self, unsettled: set[str], now: datetime) -> None:
        """A node that is no longer due, or that work has taken, starts afresh."""
        self.tries = {name: tried for name, tried in self.tries.items() if name in unsettled or tried[1] > now}

    def resting(self, now: datetime) -> set[str]:
        return {name for name, (_, until) in self.tries.items() if until > now}

    def trouble(self) -> OutcomeFinding | None:
        if len(self.errors) < _ERRORS_TO_STALL:
            return None
        return finding(Code.TestsKeepFailing, "The last three scans judged no node", evidence=self.errors[-1].error)


def deletable(finished: list[ScanBrief]) -> list[ScanBrief]:
    """`finished` is oldest first."""
    with_evidence = [scan for scan in finished if scan.has_evidence]
    others = [scan for scan in finished if not scan.has_evidence]
    return [*with_evidence[:-_KEPT_WITH_EVIDENCE], *others[:-_KEPT_OTHERS]]
