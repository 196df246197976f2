"""What a scan has to say: of bad nodes, of what is wrong with more than a node, and of what it left out."""

from collections import Counter
from collections.abc import Callable
from statistics import median

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Outcome
from ncclbench.api.scan import Counts, Group, NodeOutcome, ScanSpec, ScanStatus
from ncclbench.findings.finding import OutcomeFinding, finding, make_finding
from ncclbench.fleet import links
from ncclbench.fleet.evidence import Evidence
from ncclbench.fleet.ledger import ACROSS_ROUND, FINAL_ROUND, Ledger

# On more nodes bandwidth drops a little, and never to this share of a pair's.
_FINAL_SHARE = 0.5
_TOO_FEW_TO_TELL = 3


def of_scan(
    status: ScanStatus, evidence: Evidence, spec: ScanSpec, name_of: Callable[[int], str], ending: OutcomeFinding | None
) -> list[OutcomeFinding]:
    """What decides the outcome comes first."""
    nodes, counts = status.nodes or [], status.counts or Counts()
    notes = [
        *_bad_nodes([node for node in nodes if node.outcome == "bad"]),
        *_inconclusive(nodes, evidence.ledger, spec.tolerance_percent),
        *links.findings(evidence),
        *_final_runs(evidence.ledger, status.groups or [], name_of),
        *filter(None, [ending]),
        *_coverage(nodes, counts, spec),
        *_one_off_failures(evidence),
        *_slow_groups(evidence.ledger),
        *_not_judged(evidence.ledger),
    ]
    return sorted(notes, key=lambda each: ("Failed", "Error", "Passed").index(each.outcome))


def _bad_nodes(bad: list[NodeOutcome]) -> list[OutcomeFinding]:
    if not bad:
        return []
    how_many = "1 node is" if len(bad) == 1 else f"{len(bad)} nodes are"
    which = listed(f"{node.name} ({node.reason})" for node in bad)
    return [finding(Code.BadNodes, f"{how_many} bad: {which}", nodes=(node.name for node in bad))]


def _inconclusive(nodes: list[NodeOutcome], ledger: Ledger, tolerance_percent: float) -> list[OutcomeFinding]:
    tested_by_group: dict[str | None, list[NodeOutcome]] = {node.group: [] for node in nodes}
    for node in nodes:
        if node.outcome == "good" or node.tests:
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
    names, cause = [node.name for node in unsure], str(Counter(node.reason for node in unsure).most_common(1)[0][0])
    evidence = ledger.messages.get(cause)
    if not any(trial.reached_a_verdict for trial in ledger.trials):
        return make_finding("Error", cause, f"No test of {group} measured anything", evidence=evidence)
    if len(tested) <= _TOO_FEW_TO_TELL:
        message = f"{listed(names)} fell short ({cause}), and {len(tested)} nodes are too few to tell who is at fault"
        return finding(Code.TooFewToTell, message, evidence=evidence, nodes=names)
    if _fall_short_alike(unsure, tested, tolerance_percent):
        code = Code.FleetSlow if cause in (Code.LowBandwidth, Code.BelowPeers) else Code.FleetFailing
        message = f"{len(unsure)} of {len(tested)} nodes of {group} fall short alike ({cause}), so none is accused"
        return finding(code, message, evidence=evidence)
    if domains := _whole_domains(unsure, tested):
        message = f"No node of domain {listed(domains)} passed, so its switch may be at fault ({cause})"
        return finding(Code.SlowDomain, message, evidence=evidence, nodes=names)
    message = f"{listed(names)} fell short ({cause}), without proof of whose fault it is"
    return finding(Code.Inconclusive, message, evidence=evidence, nodes=names)


def _fall_short_alike(unsure: list[NodeOutcome], tested: list[NodeOutcome], tolerance_percent: float) -> bool:
    """Whether the fault is the fleet's: they are as fast as the good nodes, or they are many and not just a domain."""
    usual = median([node.busbw_gbps or 0 for node in tested if node.outcome == "good"] or [0])
    like_the_good = [node for node in unsure if (node.busbw_gbps or 0) > usual * (1 - tolerance_percent / 100)]
    if len(like_the_good) > _TOO_FEW_TO_TELL or len(unsure) == len(tested):
        return True
    return 2 * len(unsure) >= len(tested) and not _whole_domains(unsure, tested)


def _whole_domains(unsure: list[NodeOutcome], tested: list[NodeOutcome]) -> list[str]:
    """Those of several nodes in which every tested node is unsure."""
    sizes = Counter(node.domain for node in tested)
    counts = Counter(node.domain for node in unsure)
    return [domain for domain, count in counts.items() if domain and count > 1 and count == sizes[domain]]


def _final_runs(ledger: Ledger, groups: list[Group], name_of: Callable[[int], str]) -> list[OutcomeFinding]:
    medians, notes = {group.name: group.median_busbw_gbps or 0 for group in groups}, []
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
    notes, limit = [], spec.max_untested
    if spec.expected_nodes and counts.total < spec.expected_nodes:
        message = f"{counts.total} nodes match, and {spec.expected_nodes} were expected"
        notes.append(finding(Code.MissingNodes, message))
    untested = [node for node in nodes if node.outcome == "untested"]
    why = listed(f"{count} {reason}" for reason, count in Counter(node.reason for node in untested).most_common())
    allowed = limit if isinstance(limit, int) else int(limit[:-1]) * counts.total / 100
    if counts.total < 2:
        message = f"The selector matches {counted(counts.total, 'GPU node')}, and a scan needs at least two"
        notes.append(finding(Code.TooFewNodes, message))
    elif counts.untested > allowed or counts.untested == counts.total:
        message = f"{counts.untested} of {counts.total} nodes were not tested ({why})"
        notes.append(finding(Code.TooManyUntested, message, nodes=(node.name for node in untested)))
    elif untested:
        message = f"{counts.untested} nodes were not tested ({why})"
        notes.append(finding(Code.Untested, message, remedy="", nodes=(node.name for node in untested)))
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
    message = f"{len(once)} tests fell short ({causes}) whose nodes both passed with other partners"
    names = (evidence.members[member].name for trial in once for member in trial.members)
    return [finding(Code.OneOffFailure, message, nodes=names)]


def _slow_groups(ledger: Ledger) -> list[OutcomeFinding]:
    passed = [trial for trial in ledger.trials if trial.round == 1 and trial.state == "Passed"]
    warned = Counter(ledger.group_of(trial) for trial in passed if trial.reason == Code.BelowExpected)
    found = []
    for group, count in Counter(map(ledger.group_of, passed)).items():
        if 2 * warned[group] > count:
            message = f"Most pairs of {group} are somewhat below what their hardware should reach"
            evidence = ledger.messages.get(Code.BelowExpected)
            found.append(finding(Code.FleetSlow, message, evidence=evidence, outcome="Passed"))
    return found


def _not_judged(ledger: Ledger) -> list[OutcomeFinding]:
    if ledger.all_judged:
        return []
    message = "Speed was judged only against the nodes' peers, so a fleet that is slow as a whole would pass"
    return [finding(Code.BandwidthNotJudged, message, remedy="Set hardware or expect in the template.")]
