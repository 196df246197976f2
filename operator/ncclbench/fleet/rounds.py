"""Who is paired with whom."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise, zip_longest

from ncclbench.api.placement import MAX_NODES
from ncclbench.api.scan import ScanSpec
from ncclbench.fleet.evidence import Evidence
from ncclbench.fleet.ledger import ACROSS_ROUND, FINAL_ROUND, Ledger, PairRun

_MAX_VOIDS = 3
# A group this small with no good node tries every pair.
_ALL_PAIRS_UP_TO = 5
_SEVERAL_PAIRS = 3
_TOO_FEW_PEERS = 4
Pair = list[int]


def next_trials(ledger: Ledger, spec: ScanSpec) -> list[PairRun]:
    """For when no test is open. Empty once the scan is over."""
    evidence, groups = Evidence(ledger, spec.tolerance_percent), defaultdict(list)
    for index, member in enumerate(ledger.members):
        if not member.left_out:
            groups[member.group].append(index)
    rounds = [1, 2, 3]
    if spec.across_domains:
        rounds.append(ACROSS_ROUND)
    if spec.final_run:
        rounds.append(FINAL_ROUND)
    # The third comes again for tests that were lost to something other than their nodes.
    for number in (each for each in rounds if each > ledger.round or each == ledger.round == 3):
        pairs = [pair for members in groups.values() for pair in _pairs(number, members, evidence)]
        if pairs:
            return [PairRun(number, pair) for pair in pairs]
    return []


def _pairs(number: int, members: list[int], evidence: Evidence) -> Iterable[Pair]:
    good = [member for member in members if member in evidence.good]
    if number == 1:
        return _first(members, evidence)
    if number == 2:
        return _second(members, good, evidence)
    if number == 3:
        return _third(members, good, evidence)
    if number == ACROSS_ROUND:
        return _across(good, evidence)
    return [good[:MAX_NODES]] if len(good) > 1 else []


def _suspects(members: list[int], evidence: Evidence) -> list[int]:
    """Those that have not passed, unless their tests are lost again and again."""

    def voids(member: int) -> int:
        return len([trial for trial in evidence.tests[member] if trial.is_void])

    return [member for member in members if member not in evidence.good and voids(member) < _MAX_VOIDS]


def _second(members: list[int], good: list[int], evidence: Evidence) -> list[Pair]:
    if len(members) == 3:  # one pair has no peers, so the odd node meets both of it
        return [[members[2], other] for other in members[:2]]
    suspects = _suspects(members, evidence)
    if not good:
        return _among_themselves(suspects, evidence)
    pairs = list(_with_good_partners(2, suspects, good, evidence))
    if len(good) <= _TOO_FEW_PEERS:  # they may all be slow, which only a pair without them shows
        waiting = [member for member in suspects if not evidence.tests[member]]
        pairs += [waiting[at : at + 2] for at in range(0, len(waiting) - 1, 2)]
    return pairs


def _third(members: list[int], good: list[int], evidence: Evidence) -> list[Pair]:
    if not good:
        return []
    suspects = _suspects(members, evidence)
    pairs = list(_with_good_partners(3, suspects, good, evidence))
    if pairs and not all(map(evidence.tests_still_work, suspects)):
        pairs += _good_pairs(good, pairs, evidence)
    return pairs


def _by_domain(members: list[int], evidence: Evidence) -> dict[str, list[int]]:
    domains = defaultdict(list)
    for member in members:
        domains[evidence.members[member].domain].append(member)
    return domains


def _first(members: list[int], evidence: Evidence) -> list[Pair]:
    """An odd node waits for a good partner. Nodes that are alone in their domains pair with each other."""
    domains = list(_by_domain(members, evidence).values())
    lines = [*domains, [domain[0] for domain in domains if len(domain) == 1]]
    return [line[at : at + 2] for line in lines for at in range(0, len(line) - 1, 2)]


def _among_themselves(suspects: list[int], evidence: Evidence) -> list[Pair]:
    """With no good node yet, new pairs may turn some up."""
    if len(suspects) <= _ALL_PAIRS_UP_TO:
        return [list(pair) for pair in combinations(suspects, 2)]
    line = [member for domain in _by_domain(suspects, evidence).values() for member in (*domain[1:], domain[0])]
    return [[line[at], line[(at + 1) % len(line)]] for at in range(0, len(line), 2)]


def _with_good_partners(number: int, suspects: list[int], good: list[int], evidence: Evidence) -> Iterator[Pair]:
    near = defaultdict(deque, {name: deque(own) for name, own in _by_domain(good, evidence).items()})
    far = deque(member for row in zip_longest(*near.values()) for member in row if member is not None)
    controlled: set[str] = set()
    for suspect in suspects:
        domain, used = evidence.members[suspect].domain, evidence.good_partners(suspect)
        for attempt in range(_tests_needed(number, suspect, evidence)):
            partner = _take(near[domain], used)
            if partner is None:
                partner = _take(far, used)
            if partner is None and not attempt:  # every good node has had its turn
                partner = _take(near[domain] or far, set())
            if partner is None:
                break
            used.add(partner)
            yield [suspect, partner]
            is_far = evidence.members[partner].domain != domain
            if is_far and not evidence.uplink_is_proven(suspect) and domain not in controlled:
                controlled.add(domain)
                yield from _control(suspect, partner, near[domain], good, evidence)


def _good_pairs(good: list[int], planned: list[Pair], evidence: Evidence) -> list[Pair]:
    """Two tests that should pass, which tell bad nodes from an outage."""
    engaged = {member for pair in planned for member in pair}
    pairs = _first(sorted(good, key=engaged.__contains__), evidence)
    return (sorted(pairs, key=lambda pair: len(engaged.intersection(pair))) * 2)[:2]


def _tests_needed(number: int, suspect: int, evidence: Evidence) -> int:
    if number == 2:
        return 1
    third = [trial for trial in evidence.tests[suspect] if trial.round == 3]
    lacking = 2 - len(evidence.good_partners(suspect))
    if evidence.ledger.round < 3:
        return max(lacking, 1)
    return lacking if any(trial.is_void for trial in third) else 0


def _take(partners: deque[int], used: set[int]) -> int | None:
    """In turn, so that good nodes share the work. One serves twice in a round only where they are few."""
    for _ in range(len(partners)):
        partners.rotate(-1)
        if partners[-1] not in used:
            return partners[-1]
    return None


def _control(suspect: int, partner: int, near: deque[int], good: list[int], evidence: Evidence) -> list[Pair]:
    """The same crossing between two good nodes, which tells a slow link from a slow node."""
    if near:
        return [[near[0], partner]]
    is_alone = evidence.sizes[evidence.place(suspect)] == 1
    other = next((each for each in good if evidence.place(each) != evidence.place(partner)), None) if is_alone else None
    return [] if other is None else [[other, partner]]


def _across(good: list[int], evidence: Evidence) -> list[Pair]:
    """The domains as a ring, and each link of it twice."""
    domains = [deque(own) for own in _by_domain(good, evidence).values()]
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
    """The Error that several disjoint pairs share, while no test has measured anything."""
    if any(trial.reached_a_verdict for trial in ledger.trials):
        return None
    struck: dict[str, set[int]] = defaultdict(set)
    for trial in ledger.trials:
        if trial.state == "Error" and struck[trial.reason].isdisjoint(trial.members):
            struck[trial.reason].update(trial.members)
    return next((reason for reason, members in struck.items() if len(members) >= 2 * _SEVERAL_PAIRS), None)


def startable(ledger: Ledger, most: int) -> list[int]:
    """The planned tests whose nodes are in no other, up to `most` running at once."""
    running = [trial for trial in ledger.trials if trial.state == "started"]
    engaged = {member for trial in running for member in trial.members}
    chosen: list[int] = []
    for index, trial in enumerate(ledger.trials):
        if trial.state == "planned" and len(running) + len(chosen) < most and engaged.isdisjoint(trial.members):
            engaged.update(trial.members)
            chosen.append(index)
    return chosen
