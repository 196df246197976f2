"""A scan's status, while it runs and at its end."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import median, quantiles

from ncclbench.api.base import counted, rounded
from ncclbench.api.codes import Code
from ncclbench.api.scan import Counts, Group, NodeOutcome, ScanProgress, ScanSpec, ScanStatus
from ncclbench.findings.finding import OutcomeFinding, lower_first
from ncclbench.scan import review, scan_findings
from ncclbench.scan.evidence import blame, norms
from ncclbench.scan.evidence.ledger import ACROSS_ROUND, FINAL_ROUND, Ledger
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.follow_ups import FollowUps

_MAX_FINDINGS = 40


def show_progress(status: ScanStatus, evidence: Evidence) -> None:
    """Updates the status of a running scan. Nobody is accused before the last round."""
    ledger = evidence.ledger
    judged = {index for index, member in enumerate(ledger.members) if not member.is_partner}
    good = len(evidence.good & judged)
    bad = [member.left_out for member in ledger.members].count(Code.MissingDevices)
    status.counts = Counts(total=len(judged), good=good, bad=bad, untested=len(judged) - good - bad)
    status.progress = done = _progress(ledger)
    status.phase = "Running"
    status.reason = Code.Running
    name = {ACROSS_ROUND: "Across domains", FINAL_ROUND: "Final run"}.get(done.round, f"Round {done.round}")
    status.message = f"{name}: {done.finished} of {done.tests} tests have ended, and {counted(good, 'node')} passed."


def _progress(ledger: Ledger) -> ScanProgress:
    finished = len([trial for trial in ledger.trials if not trial.is_open])
    return ScanProgress(round=ledger.round, tests=len(ledger.trials), finished=finished)


def conclude(
    status: ScanStatus,
    evidence: Evidence,
    spec: ScanSpec,
    name_of: Callable[[int], str],
    ending: OutcomeFinding | None,
    follow_ups: FollowUps | None = None,
) -> None:
    """Writes the outcome of the scan and of each node into `status`. `ending` is why it stopped early."""
    ledger = evidence.ledger
    outcomes = blame.outcomes(evidence, ending.code if ending else None)
    blame.add_tests(outcomes, evidence, name_of)
    for index, node in enumerate(outcomes):
        if follow_ups and (node.outcome == "bad" or node.reason == Code.NoPartner):
            follow_ups.add_to(node, index, evidence)
    review.revise(outcomes, evidence, spec.tolerance_percent)
    blame.add_tests(outcomes, evidence, name_of)
    for node in (each for each in outcomes if each.tests and not each.expected_busbw_gbps):
        node.expected_busbw_gbps = _expected(str(node.group), evidence)
    _record_nodes(status, outcomes, evidence)
    status.progress = _progress(ledger)
    status.ledger = None
    judged_any = any(trial.state == "Passed" or trial.reason == Code.LowBandwidth for trial in ledger.trials)
    passed_alone = any(node.reason == Code.SwitchPathUnproven for node in outcomes)
    status.bandwidth_judged = ledger.all_judged and (judged_any or passed_alone)
    if status.groups and status.bandwidth_judged:
        status.percent_of_expected = _percent_of_expected(status.groups[0])
    found = scan_findings.of_scan(status, evidence, spec, name_of, ending)
    found += follow_ups.of_switches(evidence) if follow_ups else []
    status.findings = [each.finding for each in found[:_MAX_FINDINGS]] or None
    decisive = next((each for each in found if each.is_fault), None)
    warning = next((each for each in found if each.is_warning), None)
    if decisive:
        status.phase = decisive.outcome
        status.reason = decisive.code
        status.message = decisive.sentence
    elif warning and spec.template and spec.template.spec.expect and spec.template.spec.expect.fail_on_warning:
        status.phase = "Failed"
        status.reason = warning.code
        status.message = f"With failOnWarning: {lower_first(warning.sentence)}"
    else:
        status.phase = "Passed"
        status.reason = Code.Completed
        status.message = _summary(status)


def of_partners(evidence: Evidence, spec: ScanSpec) -> list[NodeOutcome]:
    """Returns the outcomes of a targeted scan's partners. A scan accuses no partner, so a bad one is only in doubt."""
    if not spec.targets:
        return []
    outcomes = blame.outcomes(evidence)
    review.revise(outcomes, evidence, spec.tolerance_percent)
    own = (node for node, member in zip(outcomes, evidence.members, strict=True) if member.is_partner)
    return [node.model_copy(update={"outcome": "inconclusive"}) if node.outcome == "bad" else node for node in own]


def _percent_of_expected(group: Group) -> int | None:
    if group.median_busbw_gbps and group.expected_busbw_gbps:
        return round(100 * group.median_busbw_gbps / group.expected_busbw_gbps)
    return None


def _expected(group: str, evidence: Evidence) -> float | None:
    usual = (norm.speed for (_, figure), norm in evidence.norms.get(group, {}).items() if not figure)
    return evidence.ledger.expected.get(group) or next(usual, None)


def _record_nodes(status: ScanStatus, outcomes: list[NodeOutcome], evidence: Evidence) -> None:
    pairs = zip(outcomes, evidence.members, strict=True)
    status.nodes = nodes = [node for node, member in pairs if not member.is_partner]
    status.bad_nodes = [node for node in nodes if node.outcome == "bad"] or None
    status.counts = Counts(total=len(nodes), **Counter[str](node.outcome for node in nodes))
    status.groups = _groups(nodes, evidence) or None
    if status.groups:
        largest = status.groups[0]
        status.median_busbw_gbps = largest.median_busbw_gbps
        status.spread_percent = largest.spread_percent


def _summary(status: ScanStatus) -> str:
    counts = status.counts or Counts()
    text = f"{counts.good} of {counted(counts.total, 'node')} {'is' if counts.total == 1 else 'are'} good"
    if status.median_busbw_gbps:
        text += f", at a median of {status.median_busbw_gbps} GB/s"
    if status.groups and status.percent_of_expected is not None:
        text += f", {status.percent_of_expected}% of the expected {status.groups[0].expected_busbw_gbps:g}"
    if warnings := dict.fromkeys(each.code for each in status.findings or () if each.severity == "warning"):
        text += f", with warning {', '.join(warnings)}"
    return f"{text}." if status.bandwidth_judged else f"{text}; speed was judged only against their peers."


def _groups(nodes: list[NodeOutcome], evidence: Evidence) -> list[Group]:
    ledger = evidence.ledger
    partners = Counter(ledger.members[index].group for index in evidence.good if ledger.members[index].is_partner)
    finals = {ledger.group_of(trial): trial.busbw for trial in ledger.trials if trial.round == FINAL_ROUND}
    speeds: dict[str | None, list[float]] = defaultdict(list)
    for node in nodes:
        speeds[node.group].extend(filter(None, [node.busbw_gbps]))
    groups = []
    for name, count in Counter(str(node.group) for node in nodes).most_common():
        group = Group(name=name, nodes=count, final_busbw_gbps=finals.get(name), good_partners=partners.get(name))
        if background := evidence.background.get(name):
            group.flaky_percent = round(100 * background.share, 1) if background.tests else None
        if latency := evidence.norms.get(name, {}).get(("", norms.LATENCY)):
            group.latency_us = rounded(1 / latency.speed)
        if nvlink := evidence.norms.get(name, {}).get(("", norms.NVLINK)):
            group.nvlink_busbw_gbps = rounded(nvlink.speed)
        group.expected_busbw_gbps = ledger.expected.get(name)
        if figures := speeds[name]:
            group.median_busbw_gbps = rounded(median(figures))
        if len(figures) > 1:
            low, *_, high = quantiles(figures, n=20, method="inclusive")
            group.spread_percent = round(100 * (high - low) / median(figures), 1)
        groups.append(group)
    return groups
