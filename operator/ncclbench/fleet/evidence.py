"""What the tests so far show: which nodes are known to be good, and what stands against the others."""

from collections import Counter, defaultdict
from statistics import median_high
from typing import Literal

from ncclbench.fleet.ledger import ACROSS_ROUND, Ledger, Trial
from ncclbench.verdict.speed import TOO_SLOW

Grade = Literal["good", "short", "unclear"]
BELOW_PEERS = "BelowPeers"
# With fewer pairs than this, half of them can hold a bad node, so the best pair sets the norm.
_PAIRS_FOR_A_MEDIAN = 8


class Evidence:
    def __init__(self, ledger: Ledger, tolerance_percent: float) -> None:
        self.ledger, self.members, self._tolerance = ledger, ledger.members, tolerance_percent / 100
        self.tests: dict[int, list[Trial]] = defaultdict(list)
        """Each node's pair tests in the first three rounds."""
        by_group: dict[str, list[Trial]] = defaultdict(list)
        for trial in ledger.trials:
            if trial.round < ACROSS_ROUND and not trial.is_open:
                by_group[self.members[trial.members[0]].group].append(trial)
                for member in trial.members:
                    self.tests[member].append(trial)
        self._passing = {group: _norm([t for t in own if t.state == "Passed"]) for group, own in by_group.items()}
        self._usual = {group: _norm(own) for group, own in by_group.items()}
        passes = [trial for own in by_group.values() for trial in own if self.grade(trial) == "good"]
        self.good = {member for trial in passes for member in trial.members}
        self.crossed = {self.place(member) for trial in passes if self.crosses(trial) for member in trial.members}
        """The domains that have been seen to reach another at full speed."""
        self.sizes = Counter(map(self.place, range(len(self.members))))
        self._groups_crossed = {group for group, _ in self.crossed}

    def place(self, member: int) -> tuple[str, str]:
        return self.members[member].group, self.members[member].domain

    def crosses(self, trial: Trial) -> bool:
        return self.place(trial.members[0]) != self.place(trial.members[1])

    def grade(self, trial: Trial) -> Grade | None:
        """Unclear is too slow for the hardware but much like its peers, so that noise could have decided it."""
        if trial.is_open or trial.is_void:
            return None
        if trial.state != "Passed" and trial.reason != TOO_SLOW:
            return "short"
        group, busbw = self.members[trial.members[0]].group, trial.busbw or 0
        if busbw < self._passing.get(group, 0) * (1 - self._tolerance):
            return "short"
        if trial.state == "Passed":
            return "good"
        return "short" if busbw < self._usual.get(group, 0) * (1 - self._tolerance / 2) else "unclear"

    def cause(self, trial: Trial) -> str | None:
        return None if self.grade(trial) == "good" else BELOW_PEERS if trial.state == "Passed" else trial.reason

    def uplink_is_proven(self, member: int) -> bool:
        """Whether a failure with a partner in another domain is the node's, and not that of the links between."""
        place = self.place(member)
        return place in self.crossed or (self.sizes[place] == 1 and place[0] in self._groups_crossed)

    def good_partners(self, member: int) -> set[int]:
        return {trial.partner_of(member) for trial in self.tests[member] if self.grade(trial)} & self.good

    def strikes(self, member: int) -> list[Trial]:
        """The tests in which it fell short with a partner that is known to be good."""
        return [
            trial
            for trial in self.tests[member]
            if self.grade(trial) == "short"
            and trial.partner_of(member) in self.good
            and (not self.crosses(trial) or self.uplink_is_proven(member))
        ]

    def is_bad(self, member: int) -> bool:
        return member not in self.good and len({trial.partner_of(member) for trial in self.strikes(member)}) >= 2


def _norm(trials: list[Trial]) -> float:
    measured = [(trial.round, trial.busbw) for trial in trials if trial.busbw is not None and trial.state != "Error"]
    # Later rounds are full of suspects.
    first = [busbw for round_number, busbw in measured if round_number == 1]
    return median_high(first) if len(first) >= _PAIRS_FOR_A_MEDIAN else max((each for _, each in measured), default=0)
