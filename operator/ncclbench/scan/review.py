"""A second look at each node's outcome, with what its peers in one scan cannot show. It only ever ends in doubt."""

from collections import defaultdict
from statistics import median

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.scan import NodeOutcome
from ncclbench.findings import table
from ncclbench.scan.evidence.rule import BEYOND_NOISE, Evidence

# Below this share of its hardware's figure a fleet fails, and below this share of its usual speed a node is in doubt.
LEAST_SHARE = 0.8


def revise(outcomes: list[NodeOutcome], evidence: Evidence, tolerance_percent: float) -> None:
    """Changes the outcomes, of which there is one for each member."""
    slow_groups = _slow_groups(outcomes, evidence)
    least_of_usual = min(LEAST_SHARE, 1 - 2 * tolerance_percent / 100)
    for index, (node, member) in enumerate(zip(outcomes, evidence.members, strict=True)):
        if node.outcome == "bad" and (why := _why_unconfirmed(node, index, evidence)):
            node.outcome = "inconclusive"
            node.message = f"{node.message} {why}"
        if node.outcome == "untested" and _breaks_every_test(index, evidence):
            node.outcome = "inconclusive"
        if node.outcome != "good" or not node.busbw_gbps:
            continue
        expected = evidence.ledger.expected.get(member.group, 0)
        if member.group in slow_groups and node.busbw_gbps < LEAST_SHARE * expected:
            _doubt(node, Code.BelowExpected, f"the {expected:g} GB/s that its hardware should reach", expected)
        elif node.busbw_gbps < least_of_usual * member.usual_busbw:
            usual = member.usual_busbw
            _doubt(node, Code.BelowHistory, f"the {usual:g} GB/s that it, or its kind, reached before", usual)


def _breaks_every_test(member: int, evidence: Evidence) -> bool:
    """Says whether its tests began and broke, with two partners that work. Such an error accuses no node by itself."""
    broken = (each for each in evidence.tests[member] if table.entry(each.reason).section == table.CAUSES_SECTION)
    return len({trial.partner_of(member) for trial in broken} & evidence.passed) >= 2


def _doubt(node: NodeOutcome, reason: Code, what: str, figure: float) -> None:
    node.outcome = "inconclusive"
    node.reason = reason
    node.expected_busbw_gbps = figure
    node.message = f"It reached {node.busbw_gbps:g} GB/s, {(node.busbw_gbps or 0) / figure:.0%} of {what}."


def _slow_groups(outcomes: list[NodeOutcome], evidence: Evidence) -> set[str]:
    """Returns the groups whose median is too far below the hardware's figure.

    Their tests must have warned of that, which they do not where the user's floor replaces that figure.
    """
    ledger = evidence.ledger
    warned = {ledger.group_of(trial) for trial in evidence.ended if trial.reason == Code.BelowExpected}
    speeds = defaultdict(list)
    for node in outcomes:
        if node.group in warned and node.outcome != "bad" and node.busbw_gbps:
            speeds[str(node.group)].append(node.busbw_gbps)
    return {group for group, own in speeds.items() if median(own) < LEAST_SHARE * ledger.expected.get(group, 0)}


def _why_unconfirmed(node: NodeOutcome, index: int, evidence: Evidence) -> str | None:
    """Returns why other traffic, or the distance to its partners, may yet explain a node's failures."""
    member = evidence.members[index]
    if table.entry(node.reason).is_own or any(part.name in _odd_parts(node) for part in node.parts or ()):
        return None
    if member.is_in_an_event:
        return "Many nodes of its kind fail at once, so the cause is more likely something that they share."
    strikes = evidence.strikes(index)
    failed_with = {evidence.members[trial.partner_of(index)].name for trial in strikes}
    slight = [trial for trial in strikes if 0 < evidence.shortfall(trial)[0] < BEYOND_NOISE]
    is_slight = 2 * len(slight) > len(strikes)
    is_in_a_domain = member.domain and not all(map(evidence.crosses, strikes))
    if (
        is_slight
        and not is_in_a_domain
        and (untried := [name for name in member.near or () if name not in failed_with])
    ):
        return f"Its partners may be far from it, so it is not called bad before it has failed with {listed(untried)}."
    if member.must_confirm:
        return "It has passed before, so it is called bad only if it fails again after spec.confirmAfter."
    return None


def _odd_parts(node: NodeOutcome) -> set[str]:
    return {each.name for each in node.readings or ()}
