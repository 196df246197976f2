"""Hands out partners that are known to work, in turn, so that they share the tests."""

from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import cycle, islice, zip_longest

from ncclbench.fleet.evidence import Evidence

Pair = list[int]


def by_domain(members: Iterable[int], evidence: Evidence) -> dict[str, list[int]]:
    domains = defaultdict(list)
    for member in members:
        domains[evidence.members[member].domain].append(member)
    return domains


def two_by_two(line: list[int]) -> list[Pair]:
    """An odd one is left over."""
    return [line[at : at + 2] for at in range(0, len(line) - 1, 2)]


def disjoint_pairs(members: list[int], evidence: Evidence) -> list[Pair]:
    """Within each domain. Nodes that are alone in theirs pair with each other."""
    domains = list(by_domain(members, evidence).values())
    return [pair for line in (*domains, [own[0] for own in domains if len(own) == 1]) for pair in two_by_two(line)]


class Partners:
    def __init__(self, members: list[int], evidence: Evidence) -> None:
        working = [member for member in members if member in evidence.passed and member not in evidence.bad]
        trusted = [member for member in working if not evidence.doubt(member)]
        is_too_noisy = evidence.is_too_noisy(evidence.members[members[0]].group)  # then nearly all are in doubt
        self.all = trusted if trusted[1:] and not is_too_noisy else working
        self._evidence = evidence
        self._near = defaultdict(deque, {name: deque(own) for name, own in by_domain(self.all, evidence).items()})
        self._far = deque(member for row in zip_longest(*self._near.values()) for member in row if member is not None)
        self._crossings: set[tuple[str, str]] = set()

    def tests_of(self, member: int, count: int) -> list[Pair]:
        """Each with a partner that it has not met, while there is one."""
        near, pairs = self._near[self._evidence.members[member].domain], []
        has_enough_near = len([each for each in islice(near, 3) if each != member]) > 1
        lines = [near] if has_enough_near else [near, self._far]
        met = {member, *(each for trial in self._evidence.tests[member] for each in trial.members)}
        for _ in range(count):
            partner = _take(lines, met)
            if partner is None:
                met = {member}
                partner = _take(lines, met)
            if partner is not None:
                met.add(partner)
                pairs += [*self._check_of_crossing(member, partner), [member, partner]]
        return pairs

    def _check_of_crossing(self, member: int, partner: int) -> list[Pair]:
        """The same crossing between two working nodes, which tells a slow link from a slow node."""
        evidence = self._evidence
        own, theirs = crossing = evidence.members[member].domain, evidence.members[partner].domain
        if own == theirs or crossing in self._crossings or all(map(evidence.uplink_is_proven, (member, partner))):
            return []
        self._crossings.add(crossing)
        stand_ins = self._far if evidence.sizes[evidence.place(member)] == 1 else self._near[own]
        other = next((each for each in stand_ins if each != member and evidence.members[each].domain != theirs), None)
        return [] if other is None else [[other, partner]]

    def between_controls(self, tests: list[Pair], count: int) -> list[Pair]:
        """With tests that should pass: `count` before, and two after, which wait for a node of the last."""
        pairs = disjoint_pairs(self.all, self._evidence) or two_by_two(self.all)
        if not pairs:
            return tests
        last = tests[-1][1]
        near = self._near[self._evidence.members[last].domain]
        after = next(([last, each] for each in near if each != last), pairs[0])
        return [list(pair) for pair in (*islice(cycle(reversed(pairs)), count), *tests, after, after)]


def _take(lines: list[deque[int]], met: set[int]) -> int | None:
    for line in lines:
        for _ in range(len(line)):
            line.rotate(-1)
            if line[-1] not in met:
                return line[-1]
    return None
