"""Each node's outcome."""

from collections import Counter
from collections.abc import Callable

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.scan import NodeOutcome, PairTest
from ncclbench.fleet.evidence import Evidence
from ncclbench.fleet.ledger import PairRun


def outcomes(evidence: Evidence, name_of: Callable[[int], str], ended_by: str | None = None) -> list[NodeOutcome]:
    """`ended_by` is the reason why a scan stopped early."""
    numbers = {id(trial): index for index, trial in enumerate(evidence.ledger.trials)}
    found = []
    for index, member in enumerate(evidence.members):
        graded = [trial for trial in evidence.tests[index] if evidence.grade(trial)]
        node = _outcome(evidence, index, graded, ended_by)
        node.group, node.domain = member.group, member.domain or None
        node.busbw_gbps = max((trial.busbw for trial in graded if trial.busbw is not None), default=None)
        if graded and node.outcome != "good":
            node.tests = [
                PairTest(
                    round=trial.round,
                    partner=evidence.members[trial.partner_of(index)].name,
                    busbw_gbps=trial.busbw,
                    reason=evidence.cause(trial),
                    benchmark=name_of(numbers[id(trial)]),
                )
                for trial in graded
            ]
        found.append(node)
    return found


def _outcome(evidence: Evidence, index: int, graded: list[PairRun], ended_by: str | None) -> NodeOutcome:
    member = evidence.members[index]
    name, detail = member.name, f"{member.detail[:1].upper()}{member.detail[1:]}."
    if index in evidence.good:
        return NodeOutcome(name=name, outcome="good")
    if member.left_out == Code.MissingDevices:
        return NodeOutcome(name=name, outcome="bad", reason=Code.MissingDevices, message=detail)
    if evidence.is_bad(index):
        strikes = evidence.strikes(index)
        shown = (
            evidence.members[trial.partner_of(index)].name + (f" ({trial.busbw:g} GB/s)" if trial.busbw else "")
            for trial in strikes
        )
        message = f"It fell short with the good nodes {listed(shown)}."
        if all(map(evidence.crosses, strikes)):
            message += " It has no partner in its own domain, so the fault may be in its uplink."
        return NodeOutcome(name=name, outcome="bad", reason=_commonest(evidence, strikes), message=message)
    if member.left_out and not evidence.strikes(index):
        return NodeOutcome(name=name, outcome="untested", reason=member.left_out, message=detail)
    if any(trial.state != "Error" or not ended_by for trial in graded):
        message = "It fell short, but not with two partners that are known to be good."
        return NodeOutcome(name=name, outcome="inconclusive", reason=_commonest(evidence, graded), message=message)
    voids = [trial.reason for trial in evidence.tests[index] if trial.state == "Error"]
    return NodeOutcome(name=name, outcome="untested", reason=ended_by or next(reversed(voids), Code.NoPartner))


def _commonest(evidence: Evidence, trials: list[PairRun]) -> str | None:
    return Counter(evidence.cause(trial) for trial in reversed(trials)).most_common(1)[0][0]
