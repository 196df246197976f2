"""What the tests across topology domains say of the links between them."""

from collections import Counter, defaultdict
from typing import NamedTuple

from ncclbench.api.base import counted
from ncclbench.api.codes import Code
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.scan.evidence.ledger import ACROSS_ROUND, Trial
from ncclbench.scan.evidence.rule import Evidence

# A group, and a domain in it.
_Place = tuple[str, str]


class _Link(NamedTuple):
    left: _Place
    right: _Place


def findings(evidence: Evidence) -> list[OutcomeFinding]:
    """Returns the findings on slow links and domains.

    A link is slow where both of its tests failed; a domain, where both of its links are.
    """
    across = [trial for trial in evidence.ledger.trials if trial.round == ACROSS_ROUND]
    tests: dict[_Link, list[Trial]] = defaultdict(list)
    for trial in filter(evidence.grade, across):
        tests[_Link(*map(evidence.place, trial.members))].append(trial)
    slow = {link: own for link, own in tests.items() if _fell_short_twice(own, evidence)}
    domains = _slow_domains(list(slow), healthy=[link for link in tests if link not in slow])
    found = [_slow_domain(domain, slow) for domain in sorted(domains)]
    found += [_slow_link(link, own) for link, own in slow.items() if domains.isdisjoint(link)]
    once = [
        trial for link, own in tests.items() if link not in slow for trial in own if evidence.grade(trial) != "good"
    ]
    if once:
        message = f"{counted(len(once), 'test')} across domains failed, on links that did not fail twice"
        names = (evidence.members[member].name for trial in once for member in trial.members)
        found.append(finding(Code.OneOffFailure, message, evidence=_figures(once), nodes=names))
    if lost := [trial for trial in across if trial.is_void]:
        found.append(finding(Code.LinksUntested, f"{counted(len(lost), 'test')} across domains could not run"))
    return found


def _fell_short_twice(tests: list[Trial], evidence: Evidence) -> bool:
    return len([trial for trial in tests if evidence.grade(trial) != "good"]) >= 2


def _slow_domains(slow: list[_Link], healthy: list[_Link]) -> set[_Place]:
    """Returns the domains with two slow links, of which one leads to a domain that has a healthy link."""
    slow_links = Counter(place for link in slow for place in link)
    reachable = {place for link in healthy for place in link}
    return {place for link in slow for place in link if slow_links[place] > 1 and not reachable.isdisjoint(link)}


def _slow_domain(place: _Place, slow: dict[_Link, list[Trial]]) -> OutcomeFinding:
    tests = [trial for link, own in slow.items() if place in link for trial in own]
    message = f"Good nodes of domain {place[1]} are slow to both neighbouring domains"
    return finding(Code.SlowDomain, message, remedy="Check that domain's uplinks.", evidence=_figures(tests))


def _slow_link(link: _Link, tests: list[Trial]) -> OutcomeFinding:
    message = f"Good nodes are slow between domains {link.left[1]} and {link.right[1]}"
    return finding(Code.SlowLink, message, evidence=_figures(tests))


def _figures(tests: list[Trial]) -> str:
    return ", ".join(f"{trial.busbw:g} GB/s" if trial.busbw else trial.reason for trial in tests)
