"""A scan's rounds, and which of their tests can start."""

from collections import defaultdict, deque
from itertools import pairwise
from math import inf

from ncclbench.api.placement import MAX_NODES
from ncclbench.api.scan import ScanSpec
from ncclbench.scan import retests
from ncclbench.scan.evidence.ledger import ACROSS_ROUND, FINAL_ROUND, RETEST_ROUND, Ledger, Trial
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.partners import Pair, by_domain, disjoint_pairs

__all__ = ["Pair", "next_trials", "shared_setup_error", "startable"]

# So that a scan always ends, and its ledger stays below etcd's limit.
_MOST_WAVES = 10
_MOST_TESTS = 60_000
_SEVERAL_PAIRS = 3


def next_trials(ledger: Ledger, spec: ScanSpec) -> list[Trial]:
    """Returns the next wave, once no test is open. It is empty when the rounds are over."""
    evidence = Evidence.of(ledger, spec)
    groups = defaultdict(list)
    for index, member in enumerate(ledger.members):
        if not member.left_out:
            groups[member.group].append(index)
    wave = ledger.trials[-1].wave + 1 if ledger.trials else 1
    for number in _rounds_left(ledger, spec, wave):
        pairs = [pair for members in groups.values() for pair in _pairs(number, members, evidence)]
        if number <= RETEST_ROUND:
            pairs = pairs[: max(_MOST_TESTS - len(ledger.trials), 0)]
        if pairs:
            return [Trial(number, pair, wave=wave) for pair in pairs]
    return []


def _rounds_left(ledger: Ledger, spec: ScanSpec, wave: int) -> list[int]:
    wanted = {1: True, 2: True, RETEST_ROUND: True, ACROSS_ROUND: spec.across_domains, FINAL_ROUND: spec.final_run}
    later = [number for number in wanted if wanted[number] and number > ledger.round]
    return [RETEST_ROUND, *later] if ledger.round == RETEST_ROUND and wave <= _MOST_WAVES else later


def _pairs(number: int, members: list[int], evidence: Evidence) -> list[Pair]:
    if number == 1:  # partners go last, so that some meet each other and set the norm
        return disjoint_pairs(sorted(members, key=lambda member: evidence.members[member].is_partner), evidence)
    if number <= RETEST_ROUND:
        return retests.plan(number, members, evidence)
    good = [member for member in members if member in evidence.good]
    if number == ACROSS_ROUND:
        return _across(good, evidence)
    return [good[:MAX_NODES]] if len(good) > 1 else []


def _across(good: list[int], evidence: Evidence) -> list[Pair]:
    """Returns pairs that join the domains in a ring, two for each link."""
    domains = [deque(own) for own in by_domain(good, evidence).values()]
    links = list(pairwise(domains))
    if len(domains) > 2:
        links.append((domains[-1], domains[0]))
    pairs = []
    for left, right in links * 2:
        pairs.append([left[0], right[0]])
        left.rotate(-1)
        right.rotate(-1)
    return pairs


def shared_setup_error(ledger: Ledger) -> str | None:
    """Returns the Error that several disjoint pairs share, while no test has measured anything."""
    if any(trial.reached_a_verdict for trial in ledger.trials):
        return None
    struck: dict[str, set[int]] = defaultdict(set)
    for trial in ledger.trials:
        if trial.state == "Error" and struck[trial.reason].isdisjoint(trial.members):
            struck[trial.reason].update(trial.members)
    return next((reason for reason, members in struck.items() if len(members) >= 2 * _SEVERAL_PAIRS), None)


def startable(ledger: Ledger, most: int, most_nodes: float = inf) -> list[list[int]]:
    """Returns the planned tests that are next for all of their nodes, while no more than `most` pairs run at once.

    The tests of one job start together.
    """

    def members_of(indexes: list[int]) -> set[int]:
        return {member for index in indexes for member in ledger.trials[index].members}

    def pairs_in(indexes: list[int]) -> int:
        return len(members_of(indexes)) // 2 if indexes[1:] else 1

    running = ledger.tests_by_start("started")
    engaged = {member for indexes in running for member in members_of(indexes)}
    held = len(engaged)
    pairs = sum(map(pairs_in, running))
    chosen = []
    for indexes in ledger.tests_by_start("planned"):
        members = members_of(indexes)
        if (
            engaged.isdisjoint(members)
            and pairs + pairs_in(indexes) <= most
            and (held + len(members) <= most_nodes or not held)
        ):
            chosen.append(indexes)
            held += len(members)
            pairs += pairs_in(indexes)
        engaged |= members
    return chosen
