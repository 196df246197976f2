"""What the tests so far show: which nodes are known to be good, and what stands against the others."""

from collections import Counter, defaultdict
from statistics import median, median_high
from typing import Literal

from ncclbench.api.codes import Code
from ncclbench.fleet.ledger import ACROSS_ROUND, Ledger, PairRun

Grade = Literal["good", "short", "unclear"]
# With fewer pairs than this, half of them can hold a bad node, so the best pair sets the norm.
_PAIRS_FOR_A_MEDIAN = 8


class Evidence:
    def __init__(self, ledger: Ledger, tolerance_percent: float) -> None:
        self.ledger, self.members, self._tolerance = ledger, ledger.members, tolerance_percent / 100
        self.sizes = Counter(map(self.place, range(len(self.members))))
        self.tests: dict[int, list[PairRun]] = defaultdict(list)
        """Each node's pair tests in the first three rounds."""
        self.good: set[int] = set()
        self.crossed: set[tuple[str, str]] = set()
        """The domains that have been seen to reach another at full speed."""
        self.last_pass: dict[str, int] = {}
        """By group, the last round in which a test passed."""
        ended = [trial for trial in ledger.trials if trial.round < ACROSS_ROUND and not trial.is_open]
        by_group: dict[str, list[PairRun]] = defaultdict(list)
        for trial in ended:
            by_group[ledger.group_of(trial)].append(trial)
        self._passing = {group: _norm(own, self._tolerance) for group, own in by_group.items()}
        self._usual = {group: _usual(own) for group, own in by_group.items()}
        for trial in ended:
            self._count(trial)
        self._groups_crossed = {group for group, _ in self.crossed}

    def _count(self, trial: PairRun) -> None:
        for member in trial.members:
            self.tests[member].append(trial)
        if self.grade(trial) == "good":
            self.good.update(trial.members)
            self.last_pass[self.ledger.group_of(trial)] = trial.round
            if self.crosses(trial):
                self.crossed.update(map(self.place, trial.members))

    def place(self, member: int) -> tuple[str, str]:
        return self.members[member].group, self.members[member].domain

    def crosses(self, trial: PairRun) -> bool:
        return self.place(trial.members[0]) != self.place(trial.members[1])

    def grade(self, trial: PairRun) -> Grade | None:
        """Unclear is too slow for the hardware but much like its peers, so that noise could have decided it."""
        if trial.is_open or trial.is_void:
            return None
        if trial.state != "Passed" and trial.reason != Code.LowBandwidth:
            return "short"
        group, busbw = self.ledger.group_of(trial), trial.busbw or 0
        # Where many pairs are too slow for the hardware, the few that passed may only have been lucky.
        margin = 1.5 if trial.reason == Code.LowBandwidth and not self._usual.get(group) else 1
        if busbw < self._passing.get(group, 0) * (1 - margin * self._tolerance):
            return "short"
        if trial.state == "Passed":
            return "good"
        return "short" if busbw < self._usual.get(group, 0) * (1 - self._tolerance / 2) else "unclear"

    def cause(self, trial: PairRun) -> str | None:
        if self.grade(trial) == "good":
            return None
        return Code.BelowPeers if trial.state == "Passed" else trial.reason

    def uplink_is_proven(self, member: int) -> bool:
        """Whether a failure with a partner in another domain is the node's, and not that of the links between."""
        place = self.place(member)
        return place in self.crossed or (self.sizes[place] == 1 and place[0] in self._groups_crossed)

    def good_partners(self, member: int) -> set[int]:
        return {trial.partner_of(member) for trial in self.tests[member] if self.grade(trial)} & self.good

    def strikes(self, member: int) -> list[PairRun]:
        """The tests in which it fell short with a partner that is known to be good."""
        return [
            trial
            for trial in self.tests[member]
            if self.grade(trial) == "short"
            and trial.partner_of(member) in self.good
            and (not self.crosses(trial) or self.uplink_is_proven(member))
        ]

    def tests_still_work(self, member: int) -> bool:
        """Whether any test has passed since it first fell short. If none has, an outage could explain it all."""
        first = next((trial.round for trial in self.tests[member] if self.grade(trial)), 3)
        return self.last_pass.get(self.members[member].group, 0) >= min(first + 1, 3)

    def is_bad(self, member: int) -> bool:
        partners = {trial.partner_of(member) for trial in self.strikes(member)}
        once_kept_up = member in self.good or any(
            self.grade(trial) == "unclear" and trial.partner_of(member) in self.good for trial in self.tests[member]
        )
        return not once_kept_up and len(partners) >= 2 and self.tests_still_work(member)


def _norm(trials: list[PairRun], tolerance: float) -> float:
    """The median of the pairs that are near the fastest tenth, so that it holds even where most pairs are slow."""
    passed = [(trial.round, trial.busbw) for trial in trials if trial.state == "Passed" and trial.busbw is not None]
    # Later rounds are full of suspects.
    first = sorted(busbw for round_number, busbw in passed if round_number == 1)
    if len(first) < _PAIRS_FOR_A_MEDIAN:
        return max((busbw for _, busbw in passed), default=0)
    fast = first[round(0.9 * (len(first) - 1))]
    return median_high(busbw for busbw in first if busbw >= fast * (1 - tolerance))


def _usual(trials: list[PairRun]) -> float:
    """The median of round one, where most of it was fast enough for the hardware; else 0."""
    first = [trial for trial in trials if trial.round == 1 and trial.busbw is not None]
    too_slow = [trial for trial in first if trial.reason == Code.LowBandwidth]
    return median(trial.busbw or 0 for trial in first) if first and 4 * len(too_slow) <= len(first) else 0
