"""Retests that share nodes cannot overlap, so they run in one job whose workers are held, and start only once."""

from collections import Counter
from collections.abc import Iterator

from ncclbench.api.spec import MAX_PAIRS
from ncclbench.scan.evidence.ledger import RETEST_ROUND, Ledger, Trial
from ncclbench.scan.evidence.rule import Evidence

_MOST_NODES = 16
_FEWEST_IN_A_ROW = 3
_PARTNERS_OF_CHECKS = 2


def form(ledger: Ledger, wave: list[Trial], most_nodes: float) -> None:
    """Gives the same `job` to each set of a new wave's tests that is worth a job. The wave is not in the ledger yet."""
    if ledger.has_lost_a_job or wave[0].round > RETEST_ROUND:
        return
    for places in _linked(wave):
        turns = Counter(member for at in places for member in wave[at].members)
        # With room for the checks of one suspect.
        fits = len(turns) <= min(most_nodes, _MOST_NODES) and len(places) <= MAX_PAIRS - _PARTNERS_OF_CHECKS
        if fits and max(turns.values()) >= _FEWEST_IN_A_ROW:
            job = len(ledger.trials) + places[0]
            ledger.job_sizes[job] = len(places)
            for at in places:
                wave[at].job = job


def _linked(wave: list[Trial]) -> Iterator[list[int]]:
    """Yields the places of each set of tests that are linked by their nodes."""
    parents: dict[int, int] = {}

    def root(member: int) -> int:
        while parents.setdefault(member, member) != member:
            parents[member] = parents[parents[member]]
            member = parents[member]
        return member

    for trial in wave:
        parents[root(trial.members[0])] = root(trial.members[1])
    sets: dict[int, list[int]] = {}
    for at, trial in enumerate(wave):
        sets.setdefault(root(trial.members[0]), []).append(at)
    yield from sets.values()


def checks_in(trials: list[Trial], evidence: Evidence) -> list[list[int]]:
    """Returns the pairs that look for a faulty part: each node that has only failed, with two partners."""
    pairs: list[list[int]] = []
    for suspect in dict.fromkeys(trial.members[0] for trial in trials):
        if suspect in evidence.passed or evidence.members[suspect].is_partner or not evidence.strikes(suspect):
            continue
        partners = dict.fromkeys(trial.members[1] for trial in trials if trial.members[0] == suspect)
        working = [partner for partner in partners if partner in evidence.passed]
        # With other nodes than those of the last control, the checks run beside it.
        working = sorted(working, key=lambda partner: partner in trials[-1].members)[:_PARTNERS_OF_CHECKS]
        if len(working) == _PARTNERS_OF_CHECKS and len(trials) + len(pairs) + len(working) <= MAX_PAIRS:
            pairs += [[suspect, partner] for partner in working]
    return pairs


def give_up(ledger: Ledger, trials: list[Trial]) -> None:
    """Plans a broken job's open tests again, each by itself. Its failure cannot be put down to one pair."""
    for trial in (each for each in trials if each.is_open and each.job is not None):
        trial.state = "planned"
        trial.job = None
        ledger.has_lost_a_job = True
