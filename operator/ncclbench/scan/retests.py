"""The next wave of tests in one group: only for the nodes, and the norms, that are still in doubt."""

from itertools import combinations, zip_longest

from ncclbench.scan.evidence import norms
from ncclbench.scan.evidence.chance import Tally
from ncclbench.scan.evidence.ledger import RETEST_ROUND
from ncclbench.scan.evidence.rule import PASSES_AFTER_A_FAILURE, Evidence
from ncclbench.scan.partners import Pair, Partners, by_domain, two_by_two

# A group this small can try every pair.
_ALL_PAIRS_UP_TO = 5
_TOO_FEW_PEERS = 4
_MOST_FRUITLESS_WAVES = 3
_MOST_TESTS_IN_A_WAVE = 8
_MOST_TRIES_OF_A_FAST_PAIR = 6
# Clean tests that make the flakiness known well enough. More would save a suspect hardly any of its own.
_BACKGROUND = 12


def plan(number: int, members: list[int], evidence: Evidence) -> list[Pair]:
    """Returns the pairs of the next wave.

    `number` is the round, and `members` are the group's nodes that can be tested.
    """
    group = evidence.members[members[0]].group
    partners = Partners(members, evidence)
    repeats = _repeats_of_fast_pairs(group, set(members), evidence)
    if not partners.all:
        return _among_themselves(members, evidence) if number < RETEST_ROUND else repeats
    if number < RETEST_ROUND and (rest := _rest_of_a_small_group(members, evidence)):
        return rest
    undecided = [each for each in members if each not in evidence.bad and not _is_fruitless(each, evidence)]
    if _targets_are_decided(members, evidence):
        # A guard's next scan takes up a partner that never passed, and a user is told of it.
        undecided = [each for each in undecided if each not in evidence.passed and number < RETEST_ROUND]
    unproven = [each for each in undecided if each not in evidence.passed]
    working = [] if evidence.is_too_noisy(group) else [each for each in undecided if each in evidence.passed]
    doubts = {each: evidence.doubt(each) for each in working}

    counts = {each: _tests_to_decide(number, each, len(partners.all), evidence) for each in unproven}
    counts |= {each: min(doubts[each], PASSES_AFTER_A_FAILURE) for each in working if doubts[each]}
    # Turn by turn, so that the ledger's order is that of time.
    turns = zip_longest(*(partners.tests_of(member, count) for member, count in counts.items()))
    retests = [pair for turn in turns for pair in turn if pair]
    if retests and number == RETEST_ROUND and any(_has_fallen_short(member, evidence) for member in counts):
        retests = partners.between_controls(retests, max(_BACKGROUND - evidence.flakiness(group).tests - 2, 2))
    return [*repeats, *_further_passes([each for each in working if not doubts[each]], partners, evidence), *retests]


def _targets_are_decided(members: list[int], evidence: Evidence) -> bool:
    """Says whether every target has its outcome.

    Partners are then not held for further tests, only to settle doubts about themselves.
    """
    targets = [each for each in members if not evidence.members[each].is_partner]
    return len(targets) < len(members) and all(
        (each in evidence.good and not evidence.passes_lacking(each))
        or (each in evidence.bad and len(evidence.good_partners(each)) >= 2)
        for each in targets
    )


def _rest_of_a_small_group(members: list[int], evidence: Evidence) -> list[Pair]:
    """Returns the pairs of a small group that have not yet passed together.

    Each of its few pairs may hold one slow node. With no expected figure, only other pairings show that.
    """
    own = [evidence.members[member] for member in members]
    is_check_of_a_repair = any(each.is_partner for each in own) and not all(each.is_unmarked for each in own)
    if len(members) > _ALL_PAIRS_UP_TO or (evidence.ledger.all_judged and not is_check_of_a_repair):
        return []
    met = {frozenset(trial.members) for member in members for trial in evidence.passes(member)}
    return [list(pair) for pair in combinations(members, 2) if frozenset(pair) not in met]


def _has_fallen_short(member: int, evidence: Evidence) -> bool:
    return any(evidence.grade(trial) == "short" for trial in evidence.tests[member])


def _is_fruitless(member: int, evidence: Evidence) -> bool:
    """Says whether its latest waves brought it neither a pass nor a strike."""
    waves = list(dict.fromkeys((trial.round, trial.wave) for trial in evidence.tests[member]))
    if len(waves) < _MOST_FRUITLESS_WAVES:
        return False
    telling = {(trial.round, trial.wave) for trial in (*evidence.passes(member), *evidence.strikes(member))}
    return telling.isdisjoint(waves[-_MOST_FRUITLESS_WAVES:])


def _tests_to_decide(number: int, member: int, peers: int, evidence: Evidence) -> int:
    """Returns how many tests would convict a node that has never passed, if it failed them all."""
    tests = evidence.tests[member]
    if not tests:  # so few peers may all be slow, which shows only with another partner
        return 2 if peers <= _TOO_FEW_PEERS else 1
    if evidence.ledger.is_from_logs:  # each wave costs the user a round trip
        return 2
    if number < RETEST_ROUND or not _has_fallen_short(member, evidence):
        return 1
    own = evidence.record(member)
    others = evidence.others(member)
    # With room for the failures that this wave itself will bring.
    others = Tally(max(others.tests, _BACKGROUND), min(others.failures * 3 // 2 + 1, max(others.tests, 1)))
    partners_lacking = 2 - len({trial.partners_of(member) for trial in evidence.strikes(member)})
    counts = range(max(partners_lacking, 1), _MOST_TESTS_IN_A_WAVE)
    return next((n for n in counts if evidence.is_proof(own + Tally(n, n), others)), _MOST_TESTS_IN_A_WAVE)


def _among_themselves(members: list[int], evidence: Evidence) -> list[Pair]:
    """Returns pairs among nodes of which none has passed. With no working node yet, new pairs may turn some up."""
    if len(members) <= _ALL_PAIRS_UP_TO:
        return [list(pair) for pair in combinations(members, 2)]
    line = [member for domain in by_domain(members, evidence).values() for member in (*domain[1:], domain[0])]
    return [[line[at], line[(at + 1) % len(line)]] for at in range(0, len(line), 2)]


def _further_passes(members: list[int], partners: Partners, evidence: Evidence) -> list[Pair]:
    """Returns the pairs for nodes that need more passes.

    Nodes that only lack passes earn them together, with changing neighbours.
    """
    lacking = {member: evidence.passes_lacking(member) for member in members}
    pairs = []
    for turn in range(max(lacking.values(), default=0)):
        for line in by_domain((each for each in members if lacking[each] > turn), evidence).values():
            start = (turn + 1) % len(line)
            line = [*line[start:], *line[:start]]
            pairs += two_by_two(line)
            if len(line) % 2:
                pairs += partners.tests_of(line[-1], 1)
    return pairs


def _repeats_of_fast_pairs(group: str, available: set[int], evidence: Evidence) -> list[Pair]:
    pairs = []
    for team in evidence.unconfirmed(group):
        tries = [trial for trial in evidence.tests[team[0]] if set(trial.members) == set(team)]
        if available.issuperset(team) and len(tries) < _MOST_TRIES_OF_A_FAST_PAIR:
            pairs += [list(team) for _ in range(norms.REPEATS)]
    return pairs
