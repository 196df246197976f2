"""A scan's status, while it runs and at its end."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import median, quantiles

from ncclbench.api.base import rounded
from ncclbench.api.scan import Counts, Group, NodeOutcome, ScanProgress, ScanSpec, ScanStatus
from ncclbench.fleet import blame, findings
from ncclbench.fleet.evidence import Evidence
from ncclbench.fleet.ledger import FINAL_ROUND, MISSING_DEVICES, Ledger
from ncclbench.verdict.notes import Note
from ncclbench.verdict.speed import TOO_SLOW

_MAX_FINDINGS = 40


def show_progress(status: ScanStatus, ledger: Ledger, spec: ScanSpec) -> None:
    """Nobody is accused before the last round."""
    good = len(Evidence(ledger, spec.tolerance_percent).good)
    bad = sum(member.left_out == MISSING_DEVICES for member in ledger.members)
    status.counts = Counts(total=len(ledger.members), good=good, bad=bad, untested=len(ledger.members) - good - bad)
    status.progress = done = _progress(ledger)
    status.phase = status.reason = "Running"
    status.message = f"Round {done.round}: {done.finished} of {done.tests} tests have ended, and {good} nodes are good."


def _progress(ledger: Ledger) -> ScanProgress:
    finished = sum(not trial.is_open for trial in ledger.trials)
    return ScanProgress(round=ledger.round, tests=len(ledger.trials), finished=finished)


def conclude(
    status: ScanStatus, ledger: Ledger, spec: ScanSpec, name_of: Callable[[int], str], ending: Note | None
) -> None:
    evidence = Evidence(ledger, spec.tolerance_percent)
    status.nodes = nodes = blame.outcomes(evidence, name_of, ending.code if ending else None)
    status.bad_nodes = [node for node in nodes if node.outcome == "bad"] or None
    status.counts = counts = Counts(total=len(nodes), **Counter[str](node.outcome for node in nodes))
    status.progress, status.ledger, status.groups = _progress(ledger), None, _groups(nodes, ledger) or None
    if status.groups:
        status.median_busbw_gbps = status.groups[0].median_busbw_gbps
        status.spread_percent = status.groups[0].spread_percent
    status.bandwidth_judged = ledger.all_judged and any(
        t.state == "Passed" or t.reason == TOO_SLOW for t in ledger.trials
    )
    notes = findings.of_scan(status, evidence, spec, name_of, ending)
    status.findings = [each.finding for each in notes[:_MAX_FINDINGS]] or None
    if notes and notes[0].outcome != "Passed":
        status.phase, status.reason, status.message = notes[0].outcome, notes[0].code, notes[0].sentence
    else:
        status.phase, status.reason = "Passed", "Completed"
        status.message = (
            f"{counts.good} of {counts.total} nodes are good, at a median of {status.median_busbw_gbps} GB/s"
        )
        status.message += "." if status.bandwidth_judged else "; speed was judged only against their peers."


def _groups(nodes: list[NodeOutcome], ledger: Ledger) -> list[Group]:
    finals = {
        ledger.members[trial.members[0]].group: trial.busbw for trial in ledger.trials if trial.round == FINAL_ROUND
    }
    speeds: dict[str | None, list[float]] = defaultdict(list)
    for node in nodes:
        speeds[node.group].extend(filter(None, [node.busbw_gbps]))
    groups = []
    for name, count in Counter(str(node.group) for node in nodes).most_common():
        group = Group(name=name, nodes=count, final_busbw_gbps=finals.get(name))
        if len(figures := speeds[name]) > 1:
            low, *_, high = quantiles(figures, n=20, method="inclusive")
            group.median_busbw_gbps = rounded(median(figures))
            group.spread_percent = round(100 * (high - low) / median(figures), 1)
        groups.append(group)
    return groups
