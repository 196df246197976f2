"""What the tests so far show of each node. docs/evidence.md explains the rule."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal, Self

from ncclbench.api.codes import Code
from ncclbench.api.scan import ScanSpec
from ncclbench.scan.evidence import chance, norms
from ncclbench.scan.evidence.chance import Tally
from ncclbench.scan.evidence.ledger import ACROSS_ROUND, Ledger, Trial

Grade = Literal["good", "short", "unclear"]
# A node that fails half of its tests gets through these 3 times in 100.
PASSES_AFTER_A_FAILURE = 6
_PASSES_AFTER_ANOTHER = 3
# In tolerances. A pass that is further below the norm may be a slow node's lucky one.
_MARGINAL = 0.5
_PASSES_IF_MARGINAL = 3
_FEWEST_STRIKES = 3
_TOO_NOISY = Tally(tests=40, failures=6)
# In tolerances. Where most pairs differ from the norm, a smaller shortfall may be a matter of distance.
BEYOND_NOISE = 3
# These may not accuse, but do say that a test had begun.
_BROKEN_OFF = (Code.WorkerDeleted, Code.WorkerEvicted, Code.LauncherStopped, Code.LogUnavailable, Code.LogTruncated)

_CAUSES = {norms.LATENCY: Code.HighLatency, norms.NVLINK: Code.SlowNvlink}


class Evidence:
    def __init__(self, ledger: Ledger, tolerance_percent: float, min_passes: int = 1) -> None:
        self.ledger = ledger
        self.members = ledger.members
        self._min_passes = min_passes
        self.sizes = Counter(map(self.place, range(len(self.members))))
        self.ended = [trial for trial in ledger.trials if trial.round < ACROSS_ROUND and not trial.is_open]
        self.tests: dict[int, list[Trial]] = defaultdict(list)
        """Each node's, of those that have ended."""
        self._by_group: dict[str, list[Trial]] = defaultdict(list)
        for trial in self.ended:
            self._by_group[ledger.group_of(trial)].append(trial)
            for member in trial.members:
                self.tests[member].append(trial)
        self.norms = {group: norms.of_group(own, tolerance_percent / 100) for group, own in self._by_group.items()}
        self._grades = {id(trial): self._grade(trial) for trial in ledger.trials}

        passes = [trial for trial in self.ended if self.grade(trial) == "good"]
        self.passed = {member for trial in passes for member in trial.members}
        """The nodes that have been seen to work at least once."""
        self.crossed = {self.place(member) for trial in passes if self.crosses(trial) for member in trial.members}
        """The domains that have been seen to reach another at full speed."""
        self._groups_crossed = {group for group, _ in self.crossed}
        self._outside_outages = self._tests_outside_outages()
        self._across: dict[int, list[Trial]] = defaultdict(list)
        for trial in (each for each in ledger.trials if each.round == ACROSS_ROUND and not each.is_open):
            for member in trial.members:
                self._across[member].append(trial)
        self.lost = {member for member in self.tests if self._died_in_a_test(member)}

        self.bad: set[int] = set()
        self.background = {group: self._tally(own) for group, own in self._by_group.items()}
        """By group, the tests among nodes that work and are not bad. Its share of failures is the flakiness."""
        self._by_place: dict[tuple[str, str], Tally] = defaultdict(Tally)
        """Likewise for the tests that touch each domain."""
        for trial in self.ended:
            for place in set(map(self.place, trial.members)):
                self._by_place[place] += self._tally([trial])
        self._noisy = set(filter(self.is_too_noisy, self.background))
        self._convict()
        self.good = {member for member in self.passed - self.bad - self.lost if self._is_cleared(member)}

    @classmethod
    def of(cls, ledger: Ledger, spec: ScanSpec) -> Self:
        return cls(ledger, spec.tolerance_percent, spec.min_passes or 1)

    # One test

    def place(self, member: int) -> tuple[str, str]:
        return self.members[member].group, self.members[member].domain

    def crosses(self, trial: Trial) -> bool:
        return self.members[trial.members[0]].domain != self.members[trial.members[1]].domain

    def grade(self, trial: Trial) -> Grade | None:
        """Returns how a test went, or None if it says nothing of its nodes.

        Unclear is too slow for the hardware but much like its peers, so that noise could have decided it.
        """
        return self._grades[id(trial)] if id(trial) in self._grades else self._grade(trial)

    def _grade(self, trial: Trial) -> Grade | None:
        if trial.is_open or trial.is_void:
            return None
        shortfall = self.shortfall(trial)[0]
        if trial.state == "Passed":
            return "short" if shortfall > 1 else "good"
        return "unclear" if norms.speeds(trial) and shortfall <= _MARGINAL else "short"

    def shortfall(self, trial: Trial) -> tuple[float, str]:
        """Returns how many tolerances its worst figure is below the norm, and which figure that is."""
        known = self.norms.get(self.ledger.group_of(trial), {})
        gaps = (
            (known[trial.setup, figure].shortfall(speed), figure)
            for figure, speed in norms.speeds(trial).items()
            if (trial.setup, figure) in known
        )
        return max(gaps, default=(0, ""))

    def cause(self, trial: Trial) -> str | None:
        if self.grade(trial) == "good":
            return None
        if trial.state != "Passed":
            return trial.reason
        return _CAUSES.get(self.shortfall(trial)[1], Code.BelowPeers)

    def uplink_is_proven(self, member: int) -> bool:
        """Says whether a failure with a partner in another domain is a node's, and not that of the links between."""
        place = self.place(member)
        return place in self.crossed or (self.sizes[place] == 1 and place[0] in self._groups_crossed)

    def _tells_of_nodes(self, trial: Trial) -> bool:
        return bool(self.grade(trial)) and (not self.crosses(trial) or all(map(self.uplink_is_proven, trial.members)))

    def _tests_outside_outages(self) -> set[int]:
        """Returns the ids of the tests that ran while others passed.

        A retest must lie between two passes of its wave. Round one is too short to convict a node.
        """
        between = self._after_a_pass(self.ended) & self._after_a_pass(reversed(self.ended))
        return between | {id(trial) for trial in self.ended if trial.round == 1}

    def _after_a_pass(self, trials: Iterable[Trial]) -> set[int]:
        found = set()
        working = set()
        for trial in trials:
            wave = self.ledger.group_of(trial), trial.round, trial.wave
            if self.grade(trial) == "good":
                working.add(wave)
            if wave in working:
                found.add(id(trial))
        return found

    # What stands against a node

    def _works(self, member: int) -> bool:
        return member in self.passed and member not in self.bad and member not in self.lost

    def _tally(self, trials: list[Trial]) -> Tally:
        """Counts the tests in which every node works, and their failures."""
        own = [trial for trial in trials if self._tells_of_nodes(trial) and all(map(self._works, trial.members))]
        return Tally(len(own), len([trial for trial in own if self.grade(trial) == "short"]))

    def fair_tests(self, member: int) -> list[Trial]:
        """Returns its tests in which nothing else is known to be at fault: no partner, no uplink and no outage."""
        return [
            trial
            for trial in self.tests[member]
            if self._tells_of_nodes(trial)
            and id(trial) in self._outside_outages
            and all(map(self._works, trial.partners_of(member)))
        ]

    def strikes(self, member: int) -> list[Trial]:
        return [trial for trial in self.fair_tests(member) if self.grade(trial) == "short"]

    def good_partners(self, member: int) -> set[int]:
        return {trial.partner_of(member) for trial in self.tests[member] if self.grade(trial)} & self.good

    def record(self, member: int) -> Tally:
        return Tally(len(self.fair_tests(member)), len(self.strikes(member)))

    def _group_without(self, member: int) -> Tally:
        return self.background.get(self.members[member].group, Tally()) - self._tally(self.tests[member])

    def others(self, member: int) -> Tally:
        """Returns how often other nodes' tests fail: those of its domain, if a switch there seems to fail them."""
        group = self._group_without(member)
        domain = self._by_place[self.place(member)] - self._tally(self.tests[member])
        return domain if domain.failures >= _FEWEST_STRIKES and domain.share > 2 * group.share else group

    def is_proof(self, own: Tally, others: Tally) -> bool:
        is_unlikely = chance.of_doing_as_badly(own, others) * len(self.members) <= chance.RISK
        return own.failures >= _FEWEST_STRIKES and is_unlikely

    def _convict(self) -> None:
        """Finds the bad nodes.

        The plainest case first, as its failures then count against neither its partners nor the fleet.
        """
        failed = {member for trial in self.ended if self.grade(trial) == "short" for member in trial.members}
        suspects = [member for member in sorted(failed) if self.strikes(member)[1:]]
        suspects.sort(key=lambda member: chance.of_doing_as_badly(self.record(member), self.others(member)))
        for member in suspects:
            if self._may_be_its_links(member):
                continue
            others = self.others(member)
            if self.is_proof(self.record(member), others) or self._is_plain_from_logs(member, others):
                self._take_out_of_background(member)
                self.bad.add(member)

    def _may_be_its_links(self, member: int) -> bool:
        """Says whether it fails only with one partner, or with some partners always and with others never."""
        strikes = self.strikes(member)
        failed_with = {trial.partners_of(member) for trial in strikes}
        passed_with = {trial.partners_of(member) for trial in self.passes(member)}
        if len(failed_with) < 2 or (passed_with and passed_with.isdisjoint(failed_with)):
            return True
        is_slightly_slow = all(1 < self.shortfall(trial)[0] < BEYOND_NOISE for trial in strikes)
        return is_slightly_slow and self.members[member].group in self._noisy

    def _take_out_of_background(self, member: int) -> None:
        self.background[self.members[member].group] = self._group_without(member)
        for trial in self.tests[member]:
            for place in set(map(self.place, trial.members)):
                self._by_place[place] -= self._tally([trial])

    def _is_plain_from_logs(self, member: int, others: Tally) -> bool:
        """Says whether a user's logs show the node to be bad.

        Logs cannot be added to at will and mark no node, so less will do where they show no flakiness at all.
        """
        if not self.ledger.is_from_logs or others.failures or member in self.passed:
            return False
        strikes = self.strikes(member)
        return len(strikes) >= _FEWEST_STRIKES or all(map(norms.speeds, strikes))

    def comes_and_goes(self, member: int) -> bool:
        """Says whether it has also run at full speed, and not just scraped through."""
        return any(self.shortfall(trial)[0] <= _MARGINAL for trial in self.passes(member))

    def _died_in_a_test(self, member: int) -> bool:
        if self.members[member].left_out not in (Code.NotReady, Code.Gone):
            return False
        ran = [trial for trial in (*self.tests[member], *self._across[member]) if trial.state != "dropped"]
        return bool(ran) and not norms.speeds(ran[-1]) and (not ran[-1].is_void or ran[-1].reason in _BROKEN_OFF)

    # What a node must still show

    def _explains_a_failure(self, member: int) -> bool:
        if member in self.passed or member in self.lost:
            return not self._works(member)
        failures = [trial for trial in self.tests[member] if self.grade(trial)]
        return len(failures) > 1 or not self.members[member].left_out

    def unexplained(self, member: int) -> list[Trial]:
        """Returns the failures that may be its own."""
        return [
            trial
            for trial in self.tests[member]
            if self.grade(trial) == "short"
            and self._tells_of_nodes(trial)
            and not any(map(self._explains_a_failure, trial.partners_of(member)))
        ]

    def doubt(self, member: int) -> int:
        """Returns the passes that it owes for those failures."""
        failures = set(map(id, self.unexplained(member)))
        owed = 0
        for trial in self.tests[member] if failures else ():
            if id(trial) in failures:
                owed += _PASSES_AFTER_ANOTHER if owed else PASSES_AFTER_A_FAILURE
            elif owed and self.grade(trial) == "good":
                owed -= 1
        return owed

    def passes(self, member: int) -> list[Trial]:
        return [trial for trial in self.tests[member] if self.grade(trial) == "good"]

    def min_passes(self, member: int) -> int:
        own = self.members[member]
        return 1 if own.is_partner else max(self._min_passes, own.min_passes)

    def passes_lacking(self, member: int) -> int:
        """Returns how many more passes it needs, besides those that it owes for failures."""
        passes = self.passes(member)
        is_marginal = all(self.shortfall(trial)[0] > _MARGINAL for trial in passes)
        return max(max(self.min_passes(member), _PASSES_IF_MARGINAL if is_marginal else 1) - len(passes), 0)

    def wrong_values(self, member: int) -> list[Trial]:
        """Returns its tests that gave wrong values.

        No number of passes makes up for these, unless a partner was the cause.
        """
        own = (trial for trial in (*self.tests[member], *self._across[member]) if trial.reason == Code.DataCorruption)
        return [trial for trial in own if self.bad.isdisjoint(trial.partners_of(member))]

    def _is_cleared(self, member: int) -> bool:
        has_passed_enough = len(self.passes(member)) >= self.min_passes(member)
        return has_passed_enough and not self.doubt(member) and not self.wrong_values(member)

    # The group as a whole

    def flakiness(self, group: str) -> Tally:
        """Returns how often the group's tests fail, without the node that fails most, which may be the only cause."""
        failed = (trial for trial in self._by_group[group] if self.grade(trial) == "short")
        counts = Counter(member for trial in failed if all(map(self._works, trial.members)) for member in trial.members)
        return self._group_without(counts.most_common(1)[0][0]) if counts else self.background.get(group, Tally())

    def is_too_noisy(self, group: str) -> bool:
        """Says whether retests would raise doubts faster than they clear them."""
        flakiness = self.flakiness(group)
        return flakiness.failures >= _TOO_NOISY.failures and flakiness.share >= _TOO_NOISY.share

    def unconfirmed(self, group: str) -> list[tuple[int, ...]]:
        """Returns the pairs that may show a higher norm."""
        return list(dict.fromkeys(team for norm in self.norms.get(group, {}).values() for team in norm.unconfirmed))
