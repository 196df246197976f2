"""What a guard keeps in memory between its decisions. Losing it to a restart may shorten a pause or extend a wait."""

from collections.abc import Set
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Self

from ncclbench.api.codes import Code
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.guard.roster import Roster
from ncclbench.guard.scans import ScanBrief
from ncclbench.node_health import records

# After each further scan that has left a node due.
_PAUSES_SECONDS = (10, 40, 160, 640, 1800, 3600, 3600, 3600, 6 * 3600)
# A device plugin that restarts advertises nothing for a moment.
_LASTING_SHORTAGE = timedelta(minutes=5)
# A guard decides at least once a minute, so a longer gap is an outage of the operator or of the API server.
_OUTAGE = timedelta(minutes=2)
_ERRORS_TO_STALL = 3


@dataclass(frozen=True)
class Tries:
    identity: str
    """Of the node that was tried. Another under the same name starts afresh, and so does a new boot."""
    count: int
    next_at: datetime


@dataclass(frozen=True)
class Memory:
    looked_at: datetime | None = None
    seen: frozenset[str] = frozenset()
    """The UIDs of the finished scans that have been counted."""
    tries: dict[str, Tries] = field(default_factory=dict)
    errors: tuple[ScanBrief, ...] = ()
    short_since: dict[str, datetime] = field(default_factory=dict)
    """Since when each node has lacked devices."""
    first_seen: dict[str, tuple[str | None, datetime]] = field(default_factory=dict)
    """By node at the gate, its UID and when it was first seen there after any outage."""
    first_tested: dict[str, datetime] = field(default_factory=dict)
    """By node at the gate, when a scan first took it after any outage."""

    def updated(
        self, roster: Roster, finished: list[ScanBrief], in_scans: Set[str], idle_and_due: Set[str], now: datetime
    ) -> Self:
        news = [scan for scan in finished if scan.uid not in self.seen]
        errors = self.errors
        for scan in news:
            if scan.error or scan.has_judged:
                errors = (*errors, scan)[-_ERRORS_TO_STALL:] if scan.error else ()
        tries = self._tries(roster, news, now)
        had_an_outage = self.looked_at is None or now - self.looked_at > _OUTAGE
        uids = {each.node.name: each.node.uid for each in roster.arrivals}
        known = {name: own for name, own in self.first_seen.items() if name in uids and uids[name] == own[0]}
        known = {} if had_an_outage else known
        tested = in_scans | {name for scan in news if not had_an_outage for name in scan.targets}
        first_tested = dict.fromkeys(tested & uids.keys(), now)
        first_tested |= {name: time for name, time in self.first_tested.items() if name in known}
        short = (entry.name for entry in roster.entries if entry.lacks_devices)
        return type(self)(
            looked_at=now,
            seen=frozenset(scan.uid for scan in finished),
            # A node that is no longer due, or that work has taken, starts afresh.
            tries={name: own for name, own in tries.items() if name in idle_and_due | in_scans or own.next_at > now},
            errors=errors,
            short_since={name: self.short_since.get(name, now) for name in short},
            first_seen={name: known.get(name, (uid, now)) for name, uid in uids.items()},
            first_tested=first_tested,
        )

    def _tries(self, roster: Roster, news: list[ScanBrief], now: datetime) -> dict[str, Tries]:
        names = {*self.tries, *(name for scan in news for name in scan.targets)}
        nodes = {entry.name: entry.node for entry in roster.entries if entry.name in names}
        identities = {name: records.identity(node) for name, node in nodes.items()}
        tries = {name: own for name, own in self.tries.items() if own.identity == identities.get(name)}
        for scan in news:
            assert scan.finished_at
            for name in nodes.keys() & scan.targets:
                if scan.finished_at < (nodes[name].up_since or scan.finished_at):
                    continue
                count = tries[name].count if name in tries else 0
                pause = timedelta(seconds=_PAUSES_SECONDS[min(count, len(_PAUSES_SECONDS) - 1)])
                tries[name] = Tries(identities[name], count + 1, min(scan.finished_at, now) + pause)
        return tries

    def with_clocks_stopped(self) -> Self:
        """Forgets how long nodes have been at the gate, for a time in which the guard can start no test."""
        return replace(self, first_seen={}, first_tested={})

    @property
    def clocks(self) -> dict[str, datetime]:
        """By node at the gate, from when its deadline counts: its first test, or until then its arrival."""
        return {name: time for name, (_, time) in self.first_seen.items()} | self.first_tested

    def resting(self, now: datetime) -> set[str]:
        """Returns the nodes that must wait: after a test with no verdict, or to see whether a shortage lasts."""
        newly_short = {name for name, since in self.short_since.items() if now - since < _LASTING_SHORTAGE}
        return newly_short | {name for name, own in self.tries.items() if own.next_at > now}

    def trouble(self) -> OutcomeFinding | None:
        if len(self.errors) < _ERRORS_TO_STALL:
            return None
        return finding(Code.TestsKeepFailing, "The last three scans judged no node", evidence=self.errors[-1].error)
