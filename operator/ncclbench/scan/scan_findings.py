"""What a scan has to say: of bad nodes, of what is wrong with more than a node, and of what it left out."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import median, stdev

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Outcome
from ncclbench.api.scan import Counts, Group, NodeOutcome, ScanSpec, ScanStatus
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding, make_finding
from ncclbench.scan import warnings
from ncclbench.scan.evidence import links
from ncclbench.scan.evidence.chance import Tally
from ncclbench.scan.evidence.ledger import ACROSS_ROUND, FINAL_ROUND, Ledger
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.selection import pair_spec

# On more nodes bandwidth drops a little, and never to this share of a pair's.
_FINAL_SHARE = 0.5
_TOO_FEW_TO_TELL = 3
# From this share of failing tests on, a doubt that is left says more of the fleet than of the node.
_NOISY_SHARE = 0.05
_WITH_THEIR_OWN_FINDING = (Code.Intermittent, Code.NodeLost, Code.DataCorruption, Code.BelowExpected, Code.BelowHistory)


def of_scan(
    status: ScanStatus, evidence: Evidence, spec: ScanSpec, name_of: Callable[[int], str], ending: OutcomeFinding | None
) -> list[OutcomeFinding]:
    """Returns all of a scan's findings. What decides the outcome comes first."""
    nodes = status.nodes or []
    counts = status.counts or Counts()
    notes = [
        *_bad_nodes([node for node in nodes if node.outcome == "bad"]),
        *_broken_tests(evidence),
        *_slow_alike(nodes),
        *_inconclusive(nodes, evidence.ledger, spec.tolerance_percent),
        *_failed_alone(nodes),
        *_mixed_evidence(nodes, evidence),
        *_unconfirmed_norms(evidence),
        *links.findings(evidence),
        *_final_runs(evidence.ledger, status.groups or [], name_of),
        *filter(None, [ending]),
        *(_coverage(nodes, counts, spec) if nodes or not ending else ()),
        *_passed_alone(nodes),
        *_doubtful_partners(evidence),
        *_one_off_failures(evidence),
        *_slow_groups(evidence.ledger, {node.group for node in nodes if node.reason == Code.BelowExpected}),
        *warnings.of_readings(evidence.ledger, {node.name for node in nodes if node.parts}),
        *warnings.of_tests(evidence.ledger),
        *_not_judged(evidence.ledger),
        *pair_spec.ignored_fields(spec),
    ]
    if any(each.code == Code.TooNoisy for each in notes):  # that is why
        notes = [each for each in notes if each.code != Code.Inconclusive]
    return sorted(notes, key=lambda each: ("Failed", "Error", "Passed").index(each.outcome))


def _bad_nodes(bad: list[NodeOutcome]) -> list[OutcomeFinding]:
    if not bad:
        return []
    how_many = "1 node is" if len(bad) == 1 else f"{len(bad)} nodes are"
    which = listed(f"{node.name} ({node.reason})" for node in bad)
    found = [finding(Code.BadNodes, f"{how_many} bad: {which}", nodes=(node.name for node in bad))]
    if parts := [part for node in bad for part in node.parts or ()]:
        found.append(
            finding(Code.FaultyParts, "Their checks failed" if bad[1:] else "Its checks failed").with_parts(parts)
        )
    return found


def _slow_alike(nodes: list[NodeOutcome]) -> list[OutcomeFinding]:
    """Returns the findings on nodes that kept up with their peers, and not with their hardware or their past."""
    slow = defaultdict(list)
    for node in nodes:
        if node.outcome == "inconclusive" and node.reason in (Code.BelowExpected, Code.BelowHistory):
            slow[node.group, node.reason].append(node)
    found = []
    for (group, reason), own in slow.items():
        reached = median(node.busbw_gbps or 0 for node in own)
        usual = median(node.expected_busbw_gbps or reached for node in own)
        what = "the expected" if reason == Code.BelowExpected else "the earlier"
        figures = f"a median of {reached:g} GB/s, {reached / (usual or 1):.0%} of {what} {usual:g}"
        remedy = table.entry(Code.BelowHistory).remedy if reason == Code.BelowHistory else None
        if reason == Code.BelowExpected or len(own) > _TOO_FEW_TO_TELL:
            message = f"{counted(len(own), 'node')} of {group} reached {figures}, so none is accused"
            found.append(finding(Code.FleetSlow, message, remedy=remedy))
        else:
            names = [node.name for node in own]
            found.append(finding(Code.BelowHistory, f"{listed(names)} reached {figures}", nodes=names))
    return found


def _failed_alone(nodes: list[NodeOutcome]) -> list[OutcomeFinding]:
    alone = (node for node in nodes if node.outcome == "inconclusive" and not node.tests)
    names = [node.name for node in alone if node.reason != Code.Intermittent]
    message = f"{listed(names)} failed with no partner, too seldom to prove a fault"
    return [finding(Code.Inconclusive, message, nodes=names)] if names else []


def _passed_alone(nodes: list[NodeOutcome]) -> list[OutcomeFinding]:
    names = [node.name for node in nodes if node.reason == Code.SwitchPathUnproven]
    return [finding(Code.SwitchPathUnproven, f"{listed(names)} passed only alone", nodes=names)] if names else []


def _broken_tests(evidence: Evidence) -> list[OutcomeFinding]:
    """Returns the findings on tests that no later pass makes up for."""
    found = []
    members = evidence.members
    if lost := [members[index].name for index in sorted(evidence.lost - evidence.bad)]:
        found.append(finding(Code.NodeLost, f"{listed(lost)} went down during a test", nodes=lost))
    not_named_bad = (index for index, member in enumerate(members) if member.is_partner or index not in evidence.bad)
    if wrong := [members[index].name for index in not_named_bad if evidence.wrong_values(index)]:
        message = f"A test on {listed(wrong)} gave wrong values"
        first = evidence.ledger.messages.get(Code.DataCorruption)
        found.append(finding(Code.DataCorruption, message, evidence=first, nodes=wrong))
    return found


def _mixed_evidence(nodes: list[NodeOutcome], evidence: Evidence) -> list[OutcomeFinding]:
    mixed = [node for node in nodes if node.reason == Code.Intermittent]
    in_doubt = {node.group for node in mixed if node.outcome != "bad"}
    noisy = [
        group
        for group in evidence.background
        if evidence.is_too_noisy(group) or (group in in_doubt and _is_noisy(evidence.flakiness(group)))
    ]
    found = [_too_noisy(group, evidence) for group in noisy]
    sizes = Counter(node.domain for node in nodes)
    counts = Counter(node.domain for node in mixed)
    shaky = [name for name, count in counts.items() if name and count > max(sizes[name] / 2, 2)]
    if shaky and not any(map(evidence.is_too_noisy, noisy)) and len(shaky) <= len(sizes) / 2:
        message = f"Most nodes of domain {listed(shaky)} fail now and then, so its switch may be at fault"
        found.insert(0, finding(Code.SlowDomain, message, nodes=(node.name for node in mixed if node.domain in shaky)))
    if names := [node.name for node in mixed if node.outcome == "bad" or node.group not in noisy]:
        found.append(finding(Code.Intermittent, f"{listed(names)} passed some tests and failed others", nodes=names))
    return found


def _is_noisy(flakiness: Tally) -> bool:
    return flakiness.failures > _TOO_FEW_TO_TELL and flakiness.share >= _NOISY_SHARE


def _too_noisy(group: str, evidence: Evidence) -> OutcomeFinding:
    own = [trial for trial in evidence.ended if evidence.ledger.group_of(trial) == group]
    own = [
        trial for trial in own if evidence.passed.issuperset(trial.members) and evidence.bad.isdisjoint(trial.members)
    ]
    causes = Counter(str(evidence.cause(trial)) for trial in own if evidence.grade(trial) == "short")
    message = (
        f"The fleet is too noisy to tell: {evidence.flakiness(group).share:.0%} of the tests among working nodes of "
        f"{group} failed ({listed(cause for cause, _ in causes.most_common())})"
    )
    if len(figures := [trial.busbw for trial in own if trial.busbw]) > 1:
        message += f", and their speed varies by {stdev(figures) / median(figures):.1%}"
    return finding(Code.TooNoisy, message)


def _unconfirmed_norms(evidence: Evidence) -> list[OutcomeFinding]:
    found = []
    for group in evidence.background:
        if teams := evidence.unconfirmed(group):
            names = [evidence.members[member].name for member in teams[0]]
            message = f"{listed(names)} were much faster than most of {group}, and no repeat has shown which is normal"
            found.append(finding(Code.Inconclusive, message))
    return found


def _doubtful_partners(evidence: Evidence) -> list[OutcomeFinding]:
    partners = (index for index, member in enumerate(evidence.members) if member.is_partner)
    names = [
        evidence.members[index].name for index in partners if index not in evidence.good and evidence.unexplained(index)
    ]
    return [finding(Code.DoubtfulPartner, f"{listed(names)} failed as partners", nodes=names)] if names else []


def _inconclusive(nodes: list[NodeOutcome], ledger: Ledger, tolerance_percent: float) -> list[OutcomeFinding]:
    tested_by_group: dict[str | None, list[NodeOutcome]] = {node.group: [] for node in nodes}
    for node in nodes:
        if node.outcome == "good" or (node.tests and node.reason not in _WITH_THEIR_OWN_FINDING):
            tested_by_group[node.group].append(node)
    return [
        _why_inconclusive(str(group), tested, ledger, tolerance_percent)
        for group, tested in tested_by_group.items()
        if any(node.outcome == "inconclusive" for node in tested)
    ]


def _why_inconclusive(
    group: str, tested: list[NodeOutcome], ledger: Ledger, tolerance_percent: float
) -> OutcomeFinding:
    unsure = [node for node in tested if node.outcome == "inconclusive"]
    names = [node.name for node in unsure]
    cause = str(Counter(node.reason for node in unsure).most_common(1)[0][0])
    evidence = ledger.messages.get(cause)
    if not any(trial.reached_a_verdict for trial in ledger.trials):
        known = table.entry(cause)
        message = f"No test of {group} measured anything. {known.meaning.partition('. ')[0]}".rstrip(". ")
        return make_finding("Error", cause, message, known.remedy, evidence)
    peers = [member for member in ledger.members if member.group == group and not member.left_out]
    if len(tested) <= _TOO_FEW_TO_TELL and len(peers) <= _TOO_FEW_TO_TELL:
        message = f"{listed(names)} failed ({cause}), and {len(tested)} nodes are too few to tell who is at fault"
        return finding(Code.TooFewToTell, message, evidence=evidence, nodes=names)
    if len(tested) > _TOO_FEW_TO_TELL and _fall_short_alike(unsure, tested, tolerance_percent):
        code = Code.FleetSlow if table.entry(cause).of_speed else Code.FleetFailing
        message = f"{len(unsure)} of {len(tested)} nodes of {group} fail in the same way ({cause}), so none is accused"
        return finding(code, message, evidence=evidence)
    if domains := _whole_domains(unsure, tested):
        message = f"No node of domain {listed(domains)} passed, so its switch may be at fault ({cause})"
        return finding(Code.SlowDomain, message, evidence=evidence, nodes=names)
    message = f"{listed(names)} failed ({cause}), and the tests do not show which node is at fault"
    return finding(Code.Inconclusive, message, evidence=evidence, nodes=names)


def _fall_short_alike(unsure: list[NodeOutcome], tested: list[NodeOutcome], tolerance_percent: float) -> bool:
    """Says whether the fault is the fleet's: they are as fast as the good nodes, or many and not just a domain."""
    usual = median([node.busbw_gbps or 0 for node in tested if node.outcome == "good"] or [0])
    like_the_good = [node for node in unsure if (node.busbw_gbps or 0) > usual * (1 - tolerance_percent / 100)]
    if len(like_the_good) > _TOO_FEW_TO_TELL or len(unsure) == len(tested):
        return True
    return 2 * len(unsure) >= len(tested) and not _whole_domains(unsure, tested)


def _whole_domains(unsure: list[NodeOutcome], tested: list[NodeOutcome]) -> list[str]:
    """Returns the domains of several nodes in which every tested node is in doubt."""
    sizes = Counter(node.domain for node in tested)
    counts = Counter(node.domain for node in unsure)
    return [domain for domain, count in counts.items() if domain and count > 1 and count == sizes[domain]]


def _final_runs(ledger: Ledger, groups: list[Group], name_of: Callable[[int], str]) -> list[OutcomeFinding]:
    medians = {group.name: group.median_busbw_gbps or 0 for group in groups}
    notes = []
    for index, trial in enumerate(ledger.trials):
        if trial.round != FINAL_ROUND or trial.is_open:
            continue
        usual = medians[ledger.group_of(trial)]
        if trial.state != "Passed":
            ending = f"ended with {trial.reason}"
        elif (trial.busbw or 0) < _FINAL_SHARE * usual:
            ending = f"reached {trial.busbw} GB/s, and their pairs {usual:g}"
        else:
            continue
        message = f"The run on all {len(trial.members)} good nodes {ending}"
        outcome: Outcome = "Failed" if trial.reached_a_verdict else "Error"
        notes.append(
            finding(Code.FinalRunFailed, message, remedy=f"Read NcclBenchmark {name_of(index)}.", outcome=outcome)
        )
    return notes


def _coverage(nodes: list[NodeOutcome], counts: Counts, spec: ScanSpec) -> list[OutcomeFinding]:
    notes = []
    limit = spec.max_untested
    if spec.expected_nodes and counts.total < spec.expected_nodes:
        message = f"{counts.total} nodes match, and {spec.expected_nodes} were expected"
        notes.append(finding(Code.MissingNodes, message))
    untested = [node for node in nodes if node.outcome == "untested"]
    why = listed(f"{count} {reason}" for reason, count in Counter(node.reason for node in untested).most_common())
    not_tested = f"{counts.untested} of {counts.total} nodes were not tested ({why})"
    allowed = limit if isinstance(limit, int) else int(limit[:-1]) * counts.total / 100
    if counts.total < 2 and not spec.targets:
        message = f"The selector matches {counted(counts.total, 'GPU node')}, and a scan needs at least two"
        notes.append(finding(Code.TooFewNodes, message))
    elif counts.untested > allowed or counts.untested == counts.total:
        notes.append(finding(Code.TooManyUntested, not_tested, nodes=(node.name for node in untested)))
    elif untested:
        notes.append(finding(Code.Untested, not_tested, remedy="", nodes=(node.name for node in untested)))
    return notes


def _one_off_failures(evidence: Evidence) -> list[OutcomeFinding]:
    once = [
        trial
        for trial in evidence.ledger.trials
        if trial.round < ACROSS_ROUND and evidence.grade(trial) == "short" and evidence.good.issuperset(trial.members)
    ]
    if not once:
        return []
    causes = listed(dict.fromkeys(str(evidence.cause(trial)) for trial in once))
    message = f"{counted(len(once), 'test')} failed ({causes}), and the same nodes then passed repeatedly"
    names = (evidence.members[member].name for trial in once for member in trial.members)
    return [finding(Code.OneOffFailure, message, nodes=names)]


def _slow_groups(ledger: Ledger, failed: set[str | None]) -> list[OutcomeFinding]:
    passed = [trial for trial in ledger.trials if trial.round == 1 and trial.state == "Passed"]
    warned = Counter(ledger.group_of(trial) for trial in passed if trial.reason == Code.BelowExpected)
    found = []
    for group, count in Counter(map(ledger.group_of, passed)).items():
        if 2 * warned[group] > count and group not in failed:
            message = f"Most pairs of {group} are somewhat below what their hardware should reach"
            evidence = ledger.messages.get(Code.BelowExpected)
            found.append(finding(Code.FleetSlow, message, evidence=evidence, outcome="Passed"))
    return found


def _not_judged(ledger: Ledger) -> list[OutcomeFinding]:
    if ledger.all_judged:
        return []
    message = "Speed was judged only against the nodes' peers, so a fleet that is slow as a whole would pass"
    return [finding(Code.BandwidthNotJudged, message, remedy="Set hardware or expect in the template.")]
