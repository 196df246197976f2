"""Each node's outcome."""

from collections import Counter
from collections.abc import Callable

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.scan import NodeOutcome, PairTest
from ncclbench.scan.evidence import norms
from ncclbench.scan.evidence.ledger import Trial
from ncclbench.scan.evidence.rule import Evidence

_MOST_TESTS_SHOWN = 20


def outcomes(evidence: Evidence, ended_by: str | None = None) -> list[NodeOutcome]:
    """Returns each member's outcome. `ended_by` is the reason why a scan stopped early."""
    found = []
    for index, member in enumerate(evidence.members):
        graded = [trial for trial in evidence.tests[index] if evidence.grade(trial)]
        node = _outcome(evidence, index, graded, ended_by)
        node.group = member.group
        node.domain = member.domain or None
        node.busbw_gbps = max((trial.busbw for trial in graded if trial.busbw is not None), default=None)
        node.readings = evidence.ledger.readings.get(member.name)
        found.append(node)
    return found


def add_tests(nodes: list[NodeOutcome], evidence: Evidence, name_of: Callable[[int], str]) -> None:
    """Lists the tests of each node that is not good, and does not list them yet."""
    numbers = {id(trial): index for index, trial in enumerate(evidence.ledger.trials)}
    for index, node in enumerate(nodes):
        if node.outcome == "good" or node.tests:
            continue
        is_lost = index in evidence.lost
        shown = [
            trial for trial in evidence.tests[index] if evidence.grade(trial) or (is_lost and trial.state != "dropped")
        ]
        node.tests = [
            PairTest(
                round=trial.round,
                partner=_partners(evidence, trial, index),
                busbw_gbps=trial.busbw,
                latency_us=trial.latency_us,
                reason=evidence.cause(trial),
                benchmark=name_of(numbers[id(trial)]),
            )
            for trial in shown[:_MOST_TESTS_SHOWN]
        ] or None


def _outcome(evidence: Evidence, index: int, graded: list[Trial], ended_by: str | None) -> NodeOutcome:
    member = evidence.members[index]
    name = member.name
    detail = f"{member.detail[:1].upper()}{member.detail[1:]}." if member.detail else None
    if index in evidence.good:
        return NodeOutcome(name=name, outcome="good")
    if member.left_out == Code.MissingDevices:
        return NodeOutcome(name=name, outcome="bad", reason=Code.MissingDevices, message=detail)
    if index in evidence.bad:
        return _convicted(evidence, index)
    if doubt := _why_in_doubt(evidence, index, graded):
        return NodeOutcome(name=name, outcome="inconclusive", reason=doubt[0], message=doubt[1])
    if passes := evidence.passes(index):
        detail = f"It passed {len(passes)} of the {evidence.min_passes(index)} tests that it needs."
    voids = [trial.reason for trial in evidence.tests[index] if trial.state == "Error"]
    reason = member.left_out or ended_by or next(reversed(voids), Code.NoPartner)
    return NodeOutcome(name=name, outcome="untested", reason=reason, message=detail)


def _convicted(evidence: Evidence, index: int) -> NodeOutcome:
    name = evidence.members[index].name
    strikes = evidence.strikes(index)
    cause = _commonest(evidence, strikes)
    shown = dict.fromkeys(_partners(evidence, trial, index) + _figure(evidence, trial) for trial in strikes)
    others = evidence.others(index)
    message = (
        f"It failed {len(strikes)} of {evidence.record(index).tests} tests with good nodes: {listed(shown)}. "
        f"Without it, {others.failures} of {counted(others.tests, 'test')} did."
    )
    if all(map(evidence.crosses, evidence.tests[index])):
        message += " It has no partner in its own domain, so the fault may be in its uplink."
    if evidence.comes_and_goes(index):
        return NodeOutcome(name=name, outcome="bad", reason=Code.Intermittent, message=f"{cause}. {message}")
    return NodeOutcome(name=name, outcome="bad", reason=cause, message=message)


def _why_in_doubt(evidence: Evidence, index: int, graded: list[Trial]) -> tuple[str, str] | None:
    if index in evidence.lost:
        return Code.NodeLost, f"Its test broke off, and now {evidence.members[index].detail or 'it is not Ready'}."
    if evidence.wrong_values(index):
        return Code.DataCorruption, "A test of it gave wrong values, without proof of whose fault that is."
    if index in evidence.passed:
        if not evidence.doubt(index):
            return None
        failures = evidence.unexplained(index)
        passes = evidence.passes(index)
        cause = _commonest(evidence, failures)
        return (
            Code.Intermittent,
            f"It passed {counted(len(passes), 'test')} and failed {len(failures)} ({cause}).",
        )
    # Only a partner that is known to be at fault explains a failure.
    at_fault = evidence.bad | evidence.lost
    if any(at_fault.isdisjoint(trial.partners_of(index)) for trial in graded):
        return _commonest(
            evidence, graded
        ), "It failed too few tests with good partners to show that the fault is its own."
    return None


def _partners(evidence: Evidence, trial: Trial, index: int) -> str:
    return listed((evidence.members[each].name for each in trial.partners_of(index)), 3)


def _figure(evidence: Evidence, trial: Trial) -> str:
    """Returns the test's worst figure, as text."""
    figure = evidence.shortfall(trial)[1]
    if figure == norms.LATENCY:
        return f" ({trial.latency_us:g} us)"
    if figure:
        return f" ({figure} at {norms.speeds(trial)[figure]:g} GB/s)"
    return f" ({trial.busbw:g} GB/s)" if trial.busbw else ""


def _commonest(evidence: Evidence, trials: list[Trial]) -> str:
    return str(Counter(evidence.cause(trial) for trial in reversed(trials)).most_common(1)[0][0])
