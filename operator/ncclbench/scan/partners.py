"""Chooses partners that are known to work, and as near as can be, since labels may not show the whole topology."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import cycle, islice

from ncclbench.scan.evidence.rule import Evidence

Pair = list[int]


def by_domain(members: Iterable[int], evidence: Evidence) -> dict[str, list[int]]:
    domains = defaultdict(list)
    for member in members:
        domains[evidence.members[member].domain].append(member)
    return domains


def two_by_two(line: list[int]) -> list[Pair]:
    """Pairs neighbours. An odd one is left over."""
    return [line[at : at + 2] for at in range(0, len(line) - 1, 2)]


def disjoint_pairs(members: list[int], evidence: Evidence) -> list[Pair]:
    """Pairs the nodes within each domain. Those that are alone in theirs pair with each other."""
    domains = list(by_domain(members, evidence).values())
    return [pair for line in (*domains, [own[0] for own in domains if len(own) == 1]) for pair in two_by_two(line)]


class Partners:
    def __init__(self, members: list[int], evidence: Evidence) -> None:
        working = [member for member in members if member in evidence.passed and member not in evidence.bad]
        trusted = [member for member in working if not evidence.doubt(member)]
        is_too_noisy = evidence.is_too_noisy(evidence.members[members[0]].group)  # then nearly all are in doubt
        self.all = trusted if trusted[1:] and not is_too_noisy else working
        self._available = set(self.all)
        self._evidence = evidence
        self._by_domain = by_domain(self.all, evidence)
        self._load = Counter[int]()
        self._crossings: set[tuple[str, str]] = set()

    def tests_of(self, member: int, count: int) -> list[Pair]:
        pairs = []
        for partner in islice(cycle(self._candidates(member, count)), count):
            self._load[partner] += 1
            pairs += [*self._check_of_crossing(member, partner), [member, partner]]
        return pairs

    def _candidates(self, member: int, count: int) -> list[int]:
        """Returns partners: one that it keeps passing with, or else first those least met and least busy."""
        evidence = self._evidence
        passed = {trial.partner_of(member) for trial in evidence.passes(member)} & self._available
        failed = {trial.partner_of(member) for trial in evidence.tests[member] if evidence.grade(trial) == "short"}
        if passed and failed and passed.isdisjoint(failed):
            return [min(passed, key=lambda each: abs(each - member))]
        met = Counter(trial.partner_of(member) for trial in evidence.tests[member])
        nearest = sorted(self._nearest(member, count + len(met) + 2), key=lambda each: (met[each], self._load[each]))
        return list(dict.fromkeys([*sorted(passed)[:1], *nearest]))

    def _nearest(self, member: int, count: int) -> list[int]:
        """Returns the working nodes that are nearest by name, from other domains only if its own has fewer than two."""
        own = _around(member, self._by_domain[self._evidence.members[member].domain], max(count, 2))
        return own if own[1:] else list(dict.fromkeys([*own, *_around(member, self.all, max(count, 2))]))

    def _check_of_crossing(self, member: int, partner: int) -> list[Pair]:
        """Returns the same crossing between two working nodes, which tells a slow link from a slow node."""
        evidence = self._evidence
        own, theirs = crossing = evidence.members[member].domain, evidence.members[partner].domain
        if own == theirs or crossing in self._crossings or all(map(evidence.uplink_is_proven, (member, partner))):
            return []
        self._crossings.add(crossing)
        stand_ins = self.all if evidence.sizes[evidence.place(member)] == 1 else self._by_domain[own]
        other = next((each for each in stand_ins if each != member and evidence.members[each].domain != theirs), None)
        return [] if other is None else [[other, partner]]

    def between_controls(self, tests: list[Pair], count: int) -> list[Pair]:
        """Returns the tests with controls around them.

        With tests that should pass: `count` before, and two after, which wait for a node of the last.
        """
        neighbours = disjoint_pairs(self.all, self._evidence) or two_by_two(self.all)
        if not neighbours:
            return tests
        # Strangers too, as a suspect's partners are.
        halves = ((line[: len(line) // 2], line[len(line) // 2 :]) for line in self._by_domain.values())
        strangers = [list(pair) for first, second in halves for pair in zip(first, second, strict=False)] or neighbours
        # The first test need not wait for controls that other nodes can run.
        neighbours = [pair for pair in neighbours if tests[0][1] not in pair] or neighbours
        strangers = [pair for pair in strangers if tests[0][1] not in pair] or strangers
        mixed = (pair for both in zip(cycle(reversed(neighbours)), cycle(strangers)) for pair in both)
        last = tests[-1][1]
        after = [last, *self._nearest(last, 1)[:1]]
        return [list(pair) for pair in (*islice(mixed, count), *tests, after, after)]


def _around(member: int, line: list[int], count: int) -> list[int]:
    at = bisect(line, member)
    others = [each for each in line[max(at - count - 1, 0) : at + count] if each != member]
    return sorted(others, key=lambda each: abs(each - member))[:count]
