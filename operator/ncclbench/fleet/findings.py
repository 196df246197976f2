"""What a scan has to say: of bad nodes, of what is wrong with more than a node, and of what it left out."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import median

from ncclbench.api.base import listed
from ncclbench.api.result import Outcome
from ncclbench.api.scan import Counts, Group, NodeOutcome, ScanSpec, ScanStatus
from ncclbench.fleet.evidence import BELOW_PEERS, Evidence
from ncclbench.fleet.ledger import ACROSS_ROUND, FINAL_ROUND, Ledger, Trial
from ncclbench.verdict.notes import Note, note
from ncclbench.verdict.speed import BELOW_EXPECTED, NOT_JUDGED, TOO_SLOW

FLEET_SLOW = "FleetSlow"
# On more nodes bandwidth drops a little, and never to this share of a pair's.
_FINAL_SHARE = 0.5
_TOO_FEW_TO_TELL = 3


def of_scan(
    status: ScanStatus, evidence: Evidence, spec: ScanSpec, name_of: Callable[[int], str], ending: Note | None
) -> list[Note]:
    """What decides the outcome comes first."""
    nodes, counts = status.nodes or [], status.counts or Counts()
    notes = [
        *_bad_nodes([node for node in nodes if node.outcome == "bad"]),
        *_inconclusive(nodes, evidence.ledger, spec.tolerance_percent),
        *_links(evidence),
        *_final_runs(evidence.ledger, status.groups or [], name_of),
        *filter(None, [ending]),
        *_coverage(nodes, counts, spec),
        *_remarks(evidence),
    ]
    return sorted(notes, key=lambda each: ("Failed", "Error", "Passed").index(each.outcome))


def _bad_nodes(bad: list[NodeOutcome]) -> list[Note]:
    if not bad:
        return []
    message = (
        f"{len(bad)} node{' is' if len(bad) == 1 else 's are'} bad: {listed(f'{n.name} ({n.reason})' for n in bad)}"
    )
    return [note("Failed", "BadNodes", message, "See status.badNodes for the evidence.", nodes=(n.name for n in bad))]


def _inconclusive(nodes: list[NodeOutcome], ledger: Ledger, tolerance_percent: float) -> list[Note]:
    tested: dict[str | None, list[NodeOutcome]] = defaultdict(list)
    for node in nodes:
        tested[node.group].extend([node] * bool(node.outcome == "good" or node.tests))
    learned = any(trial.state in ("Passed", "Failed") for trial in ledger.trials)
    notes = []
    for group, own in tested.items():
        if not (unsure := [node for node in own if node.outcome == "inconclusive"]):
            continue
        names, cause = [node.name for node in unsure], str(Counter(n.reason for n in unsure).most_common(1)[0][0])
        evidence = ledger.messages.get(cause)
        domains = Counter(node.domain for node in own)
        whole = [
            name for name, count in Counter(n.domain for n in unsure).items() if name and count == domains[name] > 1
        ]
        good = median([node.busbw_gbps or 0 for node in own if node.outcome == "good"] or [0])
        like_the_good = sum((node.busbw_gbps or 0) > good * (1 - tolerance_percent / 100) for node in unsure)
        if not learned:
            notes.append(note("Error", cause, f"No test of {group} measured anything", None, evidence))
        elif len(own) <= _TOO_FEW_TO_TELL:
            message = f"{listed(names)} fell short ({cause}), and {len(own)} nodes are too few to tell who is at fault"
            notes.append(note("Failed", "TooFewToTell", message, "Scan them with more of their kind.", evidence, names))
        elif like_the_good > _TOO_FEW_TO_TELL or (
            2 * len(unsure) >= len(own) and (not whole or len(unsure) == len(own))
        ):
            code = FLEET_SLOW if cause in (TOO_SLOW, BELOW_PEERS) else "FleetFailing"
            message = f"{len(unsure)} of {len(own)} nodes of {group} fall short alike ({cause}), so none is accused"
            notes.append(note("Failed", code, message, "Look at what they share: image, settings, fabric.", evidence))
        elif whole:
            message = f"No node of domain {listed(whole)} passed, so its switch may be at fault ({cause})"
            notes.append(note("Failed", "SlowDomain", message, "Check what those nodes share.", evidence, names))
        else:
            message = f"{listed(names)} fell short ({cause}), without proof of whose fault it is"
            notes.append(note("Failed", "Inconclusive", message, "Scan again.", evidence, names))
    return notes


def _links(evidence: Evidence) -> list[Note]:
    """A link is slow where both of its tests fell short; a domain, where both of its links are."""
    results: dict[tuple[str, ...], list[Trial]] = defaultdict(list)
    for trial in evidence.ledger.trials:
        if trial.round == ACROSS_ROUND and evidence.grade(trial):
            (group, left), (_, right) = map(evidence.place, trial.members)
            results[group, left, right].append(trial)
    slow = {link: own for link, own in results.items() if sum(evidence.grade(each) != "good" for each in own) > 1}
    ends = Counter((group, end) for group, *pair in slow for end in pair)
    healthy = {(group, end) for group, *pair in results.keys() - slow.keys() for end in pair}
    blocks = {
        place
        for place, count in ends.items()
        if count > 1 and any((link[0], end) in healthy for link in slow if place[1] in link[1:] for end in link[1:])
    }

    def figures(trials: list[Trial]) -> str:
        return ", ".join(f"{each.busbw:g} GB/s" if each.busbw else each.reason for each in trials)

    notes = []
    for group, domain in sorted(blocks):
        own = [each for link, trials in slow.items() if link[0] == group and domain in link[1:] for each in trials]
        message = f"Good nodes of domain {domain} are slow to both neighbouring domains"
        notes.append(note("Failed", "SlowDomain", message, "Check that domain's uplinks.", figures(own)))
    for (group, left, right), own in slow.items():
        if not blocks & {(group, left), (group, right)}:
            message = f"Good nodes are slow between domains {left} and {right}"
            notes.append(note("Failed", "SlowLink", message, "Check the links between them.", figures(own)))
    if lost := sum(trial.round == ACROSS_ROUND and trial.is_void for trial in evidence.ledger.trials):
        notes.append(note("Passed", "LinksUntested", f"{lost} tests across domains could not run", "Scan again."))
    return notes


def _final_runs(ledger: Ledger, groups: list[Group], name_of: Callable[[int], str]) -> list[Note]:
    medians, notes = {group.name: group.median_busbw_gbps or 0 for group in groups}, []
    for index, trial in enumerate(ledger.trials):
        if trial.round != FINAL_ROUND or trial.is_open:
            continue
        usual = medians[ledger.members[trial.members[0]].group]
        if trial.state != "Passed":
            ending = f"ended with {trial.reason}"
        elif (trial.busbw or 0) < _FINAL_SHARE * usual:
            ending = f"reached {trial.busbw} GB/s, and their pairs {usual:g}"
        else:
            continue
        message = f"The run on all {len(trial.members)} good nodes {ending}"
        outcome: Outcome = "Failed" if trial.state in ("Passed", "Failed") else "Error"
        notes.append(note(outcome, "FinalRunFailed", message, f"Read NcclBenchmark {name_of(index)}."))
    return notes


def _coverage(nodes: list[NodeOutcome], counts: Counts, spec: ScanSpec) -> list[Note]:
    notes, limit = [], spec.max_untested
    if spec.expected_nodes and counts.total < spec.expected_nodes:
        message = f"{counts.total} nodes match, and {spec.expected_nodes} were expected"
        notes.append(note("Failed", "MissingNodes", message, "Look for nodes that never joined the cluster."))
    untested = [node for node in nodes if node.outcome == "untested"]
    why = listed(f"{count} {reason}" for reason, count in Counter(node.reason for node in untested).most_common())
    allowed = limit if isinstance(limit, int) else int(limit[:-1]) * counts.total / 100
    if counts.total < 2:
        message = (
            f"The selector matches {counts.total} GPU node{'s' * (counts.total != 1)}, and a scan needs at least two"
        )
        notes.append(note("Error", "TooFewNodes", message, "Change spec.nodeSelector; with no GPUs, use platform cpu."))
    elif counts.untested > allowed or counts.untested == counts.total:
        message = f"{counts.untested} of {counts.total} nodes were not tested ({why})"
        remedy = "Scan when they are free, or raise spec.maxUntested."
        notes.append(note("Error", "TooManyUntested", message, remedy, nodes=(node.name for node in untested)))
    elif untested:
        message = f"{counts.untested} nodes were not tested ({why})"
        notes.append(note("Passed", "Untested", message, nodes=(node.name for node in untested)))
    return notes


def _remarks(evidence: Evidence) -> list[Note]:
    ledger, notes = evidence.ledger, []
    once = [
        t
        for t in ledger.trials
        if t.round < ACROSS_ROUND and evidence.grade(t) == "short" and {*t.members} <= evidence.good
    ]
    if once:
        causes = listed(dict.fromkeys(str(evidence.cause(trial)) for trial in once))
        message = f"{len(once)} tests fell short ({causes}) whose nodes both passed with other partners"
        names = (ledger.members[member].name for trial in once for member in trial.members)
        notes.append(note("Passed", "OneOffFailure", message, "Watch whether the same nodes recur.", nodes=names))
    passed = [trial for trial in ledger.trials if trial.round == 1 and trial.state == "Passed"]
    for group, count in Counter(ledger.members[trial.members[0]].group for trial in passed).items():
        own = (trial for trial in passed if ledger.members[trial.members[0]].group == group)
        if 2 * sum(trial.reason == BELOW_EXPECTED for trial in own) > count:
            message = f"Most pairs of {group} are somewhat below what their hardware should reach"
            remedy = "Look at what they share: image, settings, fabric."
            notes.append(note("Passed", FLEET_SLOW, message, remedy, ledger.messages.get(BELOW_EXPECTED)))
    if not ledger.all_judged:
        message = "Speed was judged only against the nodes' peers, so a fleet that is slow as a whole would pass"
        notes.append(note("Passed", NOT_JUDGED, message, "Set hardware or expect in the template.", severity="info"))
    return notes
