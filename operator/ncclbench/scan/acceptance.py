"""The criteria of an acceptance test, and whether a scan has met each."""

from collections.abc import Iterable, Iterator, Mapping

from ncclbench.api import inventory
from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.scan import Criterion, NodeOutcome, ScanSpec, ScanStatus
from ncclbench.findings.finding import finding
from ncclbench.platforms.nodes import Node
from ncclbench.scan.evidence.ledger import ACROSS_ROUND, FINAL_ROUND, Trial
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.pair_result import PairResult

_NOT_TESTED = [
    "GPU memory as a whole, and heat and power under a compute load",
    "Bandwidth between the host and its GPUs",
    "Storage, and the network that the nodes are managed through",
    "All uplinks of a switch under load at once",
    "A real training job",
]


def add_to(
    status: ScanStatus, evidence: Evidence, spec: ScanSpec, nodes: Mapping[str, Node], results: Iterable[PairResult]
) -> None:
    """Gives a finished scan its criteria and each node's parts. A scan that missed a criterion does not pass."""
    installed = {name: parts for result in results for name, parts in result.inventory.items()}
    outcomes = status.nodes or []
    for node in outcomes:
        node.provider_id = nodes[node.name].provider_id if node.name in nodes else None
        node.installed = inventory.of_text(installed.get(node.name, "")) or None
    status.criteria = list(_criteria(status, evidence, spec))
    status.not_tested = [*_NOT_TESTED, *([] if spec.duration else ["Hours of load, which `duration` adds"])]
    if status.phase != "Passed":
        return
    if missed := [each for each in status.criteria if each.met is False]:
        fault = finding(Code.NotAccepted, f"Not accepted: {' '.join(each.detail for each in missed)}", remedy="")
        status.phase = "Failed"
        status.reason = fault.code
        status.message = fault.sentence
        status.findings = [fault.finding, *(status.findings or ())]
    else:
        status.message = f"Accepted. {status.message}"
        if unknown := [f'"{each.name}"' for each in status.criteria if each.met is None]:
            status.message += f" These criteria were not checked: {listed(unknown, 9)}."


def _criteria(status: ScanStatus, evidence: Evidence, spec: ScanSpec) -> Iterator[Criterion]:
    nodes = status.nodes or []
    codes = {each.code for each in status.findings or ()}
    untested = [node.name for node in nodes if node.outcome == "untested"]
    total = max(len(nodes), spec.expected_nodes or 0)
    tested = f"The scan tested {len(nodes) - len(untested)} of {counted(total, 'node')}"
    yield Criterion(
        name="Every node was tested",
        met=0 < total == len(nodes) - len(untested),
        detail=f"{tested}; not {listed(untested)}." if untested else f"{tested}.",
    )
    yield _of_passes(nodes, evidence, spec.min_passes or 1)
    yield _of_speed(status, codes)
    yield _of_errors(nodes, evidence, codes)
    trials = evidence.ledger.trials
    yield _of_domains(nodes, [each for each in trials if each.round == ACROSS_ROUND], codes)
    final = _of_final_runs(nodes, [each for each in trials if each.round == FINAL_ROUND], codes)
    yield final
    if spec.duration:
        detail = f"The final run {'went on' if final.met else 'did not pass'} for {spec.duration}."
        yield Criterion(name=f"A soak of {spec.duration}", met=bool(final.met), detail=detail)


def _of_passes(nodes: list[NodeOutcome], evidence: Evidence, wanted: int) -> Criterion:
    passes = {member.name: len(evidence.passes(index)) for index, member in enumerate(evidence.members)}
    short = [node.name for node in nodes if node.outcome != "good" or passes[node.name] < wanted]
    detail = f"{listed(short)} did not pass {wanted} tests cleanly." if short else f"{counted(len(nodes), 'node')} did."
    return Criterion(name=f"Each node passed {wanted} tests", met=bool(nodes) and not short, detail=detail)


def _of_speed(status: ScanStatus, codes: set[str]) -> Criterion:
    name = "Speed fits the hardware"
    if not status.bandwidth_judged:
        return Criterion(name=name, detail="The nodes were compared only with each other, as their rates are unknown.")
    is_slow = bool(codes & {Code.BelowExpected, Code.FleetSlow})
    share = f"The median is {status.percent_of_expected}% of the expected figure."
    detail = share if status.percent_of_expected else "It is above the floor that was given."
    return Criterion(name=name, met=not is_slow, detail=f"Some nodes are too slow. {detail}" if is_slow else detail)


def _of_errors(nodes: list[NodeOutcome], evidence: Evidence, codes: set[str]) -> Criterion:
    name = "No errors or heat rose"
    ledger = evidence.ledger
    if rising := sorted(ledger.rising()):
        readings = [each.sentence for node in rising for each in ledger.readings.get(node, ()) if each.rising]
        return Criterion(name=name, met=False, detail=f"Errors or heat rose on {listed(readings or rising)}.")
    unread = [node.name for node in nodes if not node.installed]
    if unread or not nodes:
        detail = f"No device of {listed(unread) or 'any node'} was read, so errors cannot be ruled out."
        return Criterion(name=name, met=False, detail=detail)
    if Code.ReadingsIncomplete in codes:
        return Criterion(name=name, detail="Some counters could not be read. Those that were read did not rise.")
    return Criterion(name=name, met=True, detail="The counters that the pods can read were read around every test.")


def _of_domains(nodes: list[NodeOutcome], trials: list[Trial], codes: set[str]) -> Criterion:
    name = "Links between domains passed"
    if len({(node.group, node.domain) for node in nodes}) == len({node.group for node in nodes}):
        return Criterion(name=name, detail="The nodes of each kind are in one domain, or have no label for it.")
    passed = sum(trial.state == "Passed" for trial in trials)
    is_met = 0 < passed == len(trials) and not codes & {Code.SlowDomain, Code.SlowLink, Code.LinksUntested}
    return Criterion(name=name, met=is_met, detail=f"{passed} of {len(trials)} tests between domains passed.")


def _of_final_runs(nodes: list[NodeOutcome], trials: list[Trial], codes: set[str]) -> Criterion:
    passed = [trial for trial in trials if trial.state == "Passed"]
    is_met = bool(nodes) and len(passed) == len({node.group for node in nodes}) and Code.FinalRunFailed not in codes
    runs = [f"{len(trial.members)} nodes reached {trial.busbw:g} GB/s" for trial in trials if trial.busbw]
    detail = f"In the final run, {listed(runs)}." if runs else "No final run measured anything."
    return Criterion(name="A run on all good nodes passed", met=is_met, detail=detail)
