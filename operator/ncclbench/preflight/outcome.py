"""From what a preflight has found to its result, and to the one line that every node prints."""

from collections import Counter
from dataclasses import dataclass

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import EXIT_CODES
from ncclbench.api.scan import Counts, NodeOutcome, ScanStatus
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding, lower_first, make_finding
from ncclbench.preflight import slurm
from ncclbench.preflight.check import Findings
from ncclbench.preflight.messages import Answer

# With these, the job may well run where our test could not.
_OUR_OWN = (
    Code.PreflightBroken,
    Code.TorchMissing,
    Code.TorchUnsuitable,
    Code.ExecutableMissing,
    Code.UnknownFailure,
)
_REMEDIES: dict[str, str] = {
    Code.TorchMissing: "Name the job's own Python with --python.",
    Code.ExecutableMissing: "Name the job's own Python with --python.",
    Code.TorchUnsuitable: "Name the job's own Python with --python; to test with no GPU, give --platform cpu.",
    Code.BandwidthNotJudged: "Give --machine or --network-gbits.",
    Code.TooManyUntested: "Read the logs in the result's folder.",
    Code.Timeout: "Raise --timeout.",
}
_MOST_NAMED = 8
_SEVERAL = 3


@dataclass(frozen=True)
class Policy:
    spares: int = 0
    is_strict: bool = False
    """Whether a job must not start untested."""
    is_on_slurm: bool = False


@dataclass(frozen=True)
class Outcome:
    status: ScanStatus
    answer: Answer
    excluded: list[str]
    chosen: list[str]
    """The nodes to go on with, unless too few are good."""


def conclude(found: Findings, policy: Policy) -> Outcome:
    shared = _shared_fault(found)
    status = (found.scan or ScanStatus()).model_copy(update={"kept": None})
    of_scan = {node.name: node for node in status.nodes or ()}
    status.nodes = [_node(name, found, of_scan, shared is not None) for name in found.nodes]
    status.bad_nodes = [node for node in status.nodes if node.outcome == "bad"] or None
    status.counts = Counts(total=len(status.nodes), **Counter[str](node.outcome for node in status.nodes))
    named = [node for node in status.nodes if node.outcome == "bad" or _fails_alone(node, found, shared)]
    _word(status, named, shared, found, policy)
    good = [node.name for node in status.nodes if node.outcome == "good"]
    needed = len(found.nodes) - policy.spares
    has_enough = status.phase == "Passed" or (policy.spares > 0 and len(good) >= needed)
    is_untested = status.phase == "Error" and status.reason in _OUR_OWN and not named
    line = f"{status.phase} ({status.reason}): {status.message}"
    if policy.spares and has_enough:
        line += f" Go on with {listed(good[:needed], _MOST_NAMED)}."
    elif is_untested and not policy.is_strict:
        line += " Nothing was measured, which does not hold the job up."
    answer = Answer(
        status=0 if has_enough else EXIT_CODES[str(status.phase)],
        starts_the_job=has_enough or (is_untested and not policy.is_strict),
        line=" ".join(f"ncclbench preflight: {line}".split()),
    )
    # With spares there is room to avoid the nodes that are only in doubt, too.
    avoided = [node for node in status.nodes if node.outcome != "good"] if policy.spares and has_enough else named
    return Outcome(status, answer, [node.name for node in avoided], good[:needed] if has_enough else [])


def broken(nodes: list[str], why: str, policy: Policy) -> Outcome:
    """Returns the outcome of a preflight that a fault of its own has stopped."""
    fault = finding(Code.PreflightBroken, why)
    return conclude(Findings(nodes, alone=dict.fromkeys(nodes, fault)), policy)


def _shared_fault(found: Findings) -> OutcomeFinding | None:
    """Returns what most nodes failed with alone. It is then the job's set-up, and blames none of them."""
    faults = [fault for name, fault in found.alone.items() if name not in found.lost]
    for code, count in Counter(fault.code for fault in faults).most_common(1):
        is_hardware = table.entry(code).outcome == "Failed" and count < _SEVERAL
        if 2 * count > len(found.nodes) and not is_hardware:
            return next(fault for fault in faults if fault.code == code)
    return None


def _fails_alone(node: NodeOutcome, found: Findings, shared: OutcomeFinding | None) -> bool:
    return node.name in found.alone and not shared


def _node(name: str, found: Findings, of_scan: dict[str, NodeOutcome], is_shared: bool) -> NodeOutcome:
    if name in found.lost:
        return NodeOutcome(name=name, outcome="bad", reason=Code.NodeLost, message=f"It {found.lost[name]}.")
    if fault := found.alone.get(name):
        own = NodeOutcome(name=name, outcome="inconclusive", reason=fault.code, message=fault.finding.message)
        if is_shared:
            own.outcome = "untested"
        elif table.entry(fault.code).accuses:
            own.outcome = "bad"
            own.parts = fault.finding.parts
        return own
    if name in of_scan:
        return of_scan[name]
    is_whole_job = len(found.nodes) == 1 and name in found.passed_alone
    return NodeOutcome(name=name, outcome="good" if is_whole_job else "untested")


def _word(
    status: ScanStatus, named: list[NodeOutcome], shared: OutcomeFinding | None, found: Findings, policy: Policy
) -> None:
    """Gives the status its outcome and its findings."""
    replaced = (Code.BadNodes, Code.FaultyParts, Code.Cancelled, Code.NodeLost, Code.TooManyUntested) if named else ()
    rest = [each for each in status.findings or () if each.code not in replaced]
    first = None
    if named:
        first = finding(Code.BadNodes, _naming(named), remedy=_remedy(named, policy), nodes=(n.name for n in named))
    elif shared:
        first = make_finding(shared.outcome, shared.code, f"On most nodes, {lower_first(shared.finding.message)}")
        first.finding.evidence = shared.finding.evidence
        first.finding.remedy = table.entry(shared.code).remedy_elsewhere
    status.findings = [*([first.finding] if first else ()), *rest] or None
    for each in status.findings or ():
        each.remedy = _REMEDIES.get(each.code) or OutcomeFinding("Error", each).for_elsewhere().finding.remedy
    if first:
        status.phase = first.outcome
        status.reason = first.code
    elif not found.scan:
        status.phase = "Passed"
        status.reason = Code.Completed
        status.message = "The job's one node passed alone, so no network was tested."
    if status.findings and status.phase != "Passed":
        status.message = OutcomeFinding("Failed", status.findings[0]).sentence
    elif found.is_on_cpus:
        status.message = f"{status.message} The test ran on CPUs."


def _naming(named: list[NodeOutcome]) -> str:
    def of(node: NodeOutcome) -> str:
        if node.reason == Code.NodeLost:
            return f"{node.name} ({str(node.message).removeprefix('It ').rstrip('.')})"
        parts = f": {listed(part.name for part in node.parts)}" if node.parts else ""
        return f"{node.name} ({node.reason}{parts})"

    return f"{counted(len(named), 'node')} {'are' if named[1:] else 'is'} bad: {listed(map(of, named), _MOST_NAMED)}"


def _remedy(named: list[NodeOutcome], policy: Policy) -> str:
    advice = f"Run the job without {'them' if named[1:] else 'it'}."
    # A node that is only absent, or lacks software, has not been shown to need a repair.
    proven = [node for node in named if node.outcome == "bad" and node.reason != Code.NodeLost]
    if policy.is_on_slurm and proven:
        command = slurm.drain_command(
            [node.name for node in proven], listed(dict.fromkeys(str(n.reason) for n in proven))
        )
        return f"{advice} An admin can drain {'them' if proven[1:] else 'it'} with: {command}"
    return advice
