"""From what a preflight has found to its result, and to the one line that every node prints."""

import re
from collections import Counter
from dataclasses import dataclass

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import EXIT_CODES
from ncclbench.api.scan import Counts, NodeOutcome, ScanStatus
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding, make_finding
from ncclbench.preflight import slurm
from ncclbench.preflight.check import Findings
from ncclbench.preflight.messages import Answer

# With these, the job may well run where our test could not.
_OUR_OWN = (
    Code.PreflightBroken,
    Code.TorchMissing,
    Code.TorchUnsuitable,
    Code.ExecutableMissing,
    Code.StartTimeout,
)
# An error of CUDA or NCCL would meet the job too. These are errors of our program.
_OF_OUR_PROGRAM = re.compile(r"\b(Attribute|Type|Name|Import|ModuleNotFound|Key|Value|Index|Syntax)Error\b")
_REMEDIES: dict[str, str] = {
    Code.TorchMissing: "Name the job's own Python with --python.",
    Code.ExecutableMissing: "Name the job's own Python with --python.",
    Code.TorchUnsuitable: "Name the job's own Python with --python; to test with no GPU, give --platform cpu.",
    Code.BandwidthNotJudged: "Give --machine or --network-gbits.",
    Code.TooManyUntested: "Read the logs in the result's folder.",
    Code.Timeout: "Raise --timeout.",
}
_MOST_NAMED = 8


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
    status.nodes = [_node(name, found, of_scan, shared, policy) for name in found.nodes]
    status.bad_nodes = [node for node in status.nodes if node.outcome == "bad"] or None
    status.counts = Counts(total=len(status.nodes), **Counter[str](node.outcome for node in status.nodes))
    named = [node for node in status.nodes if node.outcome == "bad" or _fails_alone(node, found, shared)]
    _word(status, named, shared, found, policy)
    good = [node.name for node in status.nodes if node.outcome == "good"]
    needed = len(found.nodes) - policy.spares
    has_enough = status.phase == "Passed" or (policy.spares > 0 and len(good) >= needed)
    is_untested = status.phase == "Error" and _is_our_own(status) and not named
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
    chosen = good if has_enough else found.nodes
    return Outcome(status, answer, [node.name for node in avoided], chosen[:needed] if answer.starts_the_job else [])


def _is_our_own(status: ScanStatus) -> bool:
    evidence = status.findings[0].evidence if status.findings else None
    return status.reason in _OUR_OWN or (
        status.reason == Code.UnknownFailure and bool(_OF_OUR_PROGRAM.search(evidence or ""))
    )


def broken(nodes: list[str], why: str, policy: Policy) -> Outcome:
    """Returns the outcome of a preflight that a fault of its own has stopped."""
    fault = finding(Code.PreflightBroken, why)
    return conclude(Findings(nodes, alone=dict.fromkeys(nodes, fault)), policy)


def _shared_fault(found: Findings) -> OutcomeFinding | None:
    """Returns what most nodes failed with alone. It is then the job's set-up, and blames none of them."""
    faults = [fault for name, fault in found.alone.items() if name not in found.lost]
    for code, count in Counter(fault.code for fault in faults).most_common(1):
        is_hardware = table.entry(code).outcome == "Failed" and code != Code.MissingDevices
        if 2 * count > len(found.nodes) and not is_hardware:
            return next(fault for fault in faults if fault.code == code)
    return None


def _fails_alone(node: NodeOutcome, found: Findings, shared: OutcomeFinding | None) -> bool:
    return node.name in found.alone and not (shared and shared.code == found.alone[node.name].code)


def _node(
    name: str, found: Findings, of_scan: dict[str, NodeOutcome], shared: OutcomeFinding | None, policy: Policy
) -> NodeOutcome:
    if name in found.lost:
        return NodeOutcome(name=name, outcome="bad", reason=Code.NodeLost, message=f"It {found.lost[name]}.")
    if fault := found.alone.get(name):
        own = NodeOutcome(name=name, outcome="inconclusive", reason=fault.code, message=fault.finding.message)
        if shared and shared.code == fault.code:
            own.outcome = "untested"
        elif table.entry(fault.code).accuses:
            own.outcome = "bad"
            own.parts = fault.finding.parts
        return own
    if name in of_scan:
        return of_scan[name]
    is_whole_job = len(found.nodes) - policy.spares == 1 and name in found.passed_alone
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
        message = shared.finding.message.rstrip(".") + (", on most nodes" if found.nodes[1:] else "")
        first = make_finding(shared.outcome, shared.code, message, shared.finding.remedy, shared.finding.evidence)
    for name, fault in found.one_offs.items():
        if name not in found.alone:
            message = f"{name} failed alone once ({fault.code}), and then passed"
            rest.append(
                finding(Code.OneOffFailure, message, remedy="", evidence=fault.finding.message, nodes=[name]).finding
            )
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
        return
    if len(found.passed_alone) == 2 and not status.bandwidth_judged:
        status.message = "Both nodes work, but their speed was not judged; give --machine or --network-gbits."
    if once := [name for name in found.one_offs if name not in found.alone]:
        status.message = f"{status.message} {listed(once)} failed once, and then passed."
    if found.is_on_cpus:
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
