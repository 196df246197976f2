"""Puts an origin into words, with the one step to take next."""

from collections.abc import Iterable
from shlex import quote

from ncclbench.api import masking
from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.diagnosis import Culprit, Diagnosis
from ncclbench.api.result import Finding, Outcome
from ncclbench.findings import table
from ncclbench.findings.finding import clipped, finding, lower_first, make_finding
from ncclbench.logs import environment
from ncclbench.logs.facts import Facts
from ncclbench.logs.table import Table
from ncclbench.training.origin import Origin, ranges
from ncclbench.training.places import Places
from ncclbench.training.signs import Signs

_MOST_TO_TEST = 16
# For these a test of the nodes shows more than any setting.
_TO_TEST = (Code.IbRetryExceeded, Code.IbAsyncEvent, Code.GpuStalled, Code.CollectiveHung, Code.GpuHardwareFault)
_FAULT_IS_IN = {"job": "the job", "setup": "the set-up", "network": "the network", "gpu": "a GPU"}


def diagnosis(
    origin: Origin | None, others: list[Origin], waiting: set[int], signs: Signs, places: Places, facts: Facts
) -> Diagnosis:
    notes = [*(_finding(each, "Passed") for each in others), *_of_inputs(signs)]
    found = environment.environment(facts, Table(), None)
    software = found if found.dump() else None
    if not origin:
        return _of_no_failure(signs, notes).model_copy(update={"environment": software})
    culprits = _each_once(origin.culprits, places)
    whole_hosts = {each.host for each in culprits if each.rank is None}
    others_waiting = waiting - {each.rank for each in culprits}
    waited = ranges(rank for rank in others_waiting if places.host_of_rank(rank) not in whole_hosts) if culprits else ""
    what = origin.what.rstrip(".")
    message = f"{what}."
    if culprits:
        message = f"It began on {_naming(culprits)}{'. On the first' if culprits[1:] else ''}: {lower_first(what)}."
    if origin.layer in _FAULT_IS_IN:
        message += f" The fault is in {_FAULT_IS_IN[origin.layer]}."
    if waited:
        message += f" {'Rank' if waited.isdecimal() else 'Ranks'} {waited} only waited."
    outcome: Outcome = "Error" if table.entry(origin.code).outcome == "Error" else "Failed"
    first = _finding(origin, outcome)
    step = origin.next_step or _test_command(origin, culprits, signs, places) or first.remedy
    first.remedy = origin.next_step or first.remedy
    return Diagnosis(
        phase=outcome,
        reason=origin.code,
        message=clipped(masking.text(message)),
        findings=[first, *notes],
        environment=software,
        layer=origin.layer,
        culprits=culprits,
        waiting=waited or None,
        next_step=step and clipped(masking.text(step)),
    )


def _of_no_failure(signs: Signs, notes: list[Finding]) -> Diagnosis:
    if signs.left_out:
        message = "What could be read shows no failure, but not all could be read."
        return Diagnosis(
            phase="Error", reason=Code.InputLeftOut, message=message, findings=notes, culprits=[], layer="unknown"
        )
    return Diagnosis(
        phase="Passed",
        reason=Code.NoFailureFound,
        message="Nothing here shows a failure. No speed was measured.",
        findings=notes or None,
        culprits=[],
        next_step=table.entry(Code.NoFailureFound).remedy,
    )


def _finding(origin: Origin, outcome: Outcome) -> Finding:
    hosts = [each.host for each in origin.culprits] if origin.culprits or outcome != "Passed" else origin.hosts
    remedy = table.entry(origin.code).remedy_elsewhere
    return make_finding(outcome, origin.code, origin.what, remedy, origin.evidence, hosts).finding


def _of_inputs(signs: Signs) -> Iterable[Finding]:
    for node, record in signs.bad_nodes.items():
        remedy = f"Keep the job off it; `ncclbench report node/{node}` shows why."
        yield finding(Code.NodeHasFailed, f"{node}: {record}", remedy=remedy, nodes=[node]).finding
    if signs.left_out:
        message = f"{counted(len(signs.left_out), 'input')} could not be read"
        yield finding(Code.InputLeftOut, message, evidence="\n".join(signs.left_out[:5])).finding


def _each_once(culprits: list[Culprit], places: Places) -> list[Culprit]:
    """A host with no rank gives way to a rank on it."""
    with_ranks = {each.host for each in culprits if each.rank is not None}
    kept: dict[object, Culprit] = {}
    for each in culprits:
        if each.rank is not None or (each.host and each.host not in with_ranks):
            shown = each.model_copy(update={"evidence": clipped(masking.text(each.evidence))})
            shown.host = shown.host and clipped(shown.host)
            kept.setdefault(each.host if each.rank is None else each.rank, shown)
    for each in kept.values():
        if each.rank is None and len(kept) == 1 and len(ranks := places.ranks_on(each.host)) == 1:
            each.rank = ranks[0] if places.stated_size else None
    return sorted(kept.values(), key=lambda each: (each.rank is None, each.rank or 0))


def _naming(culprits: list[Culprit]) -> str:
    ranks = [each.rank for each in culprits if each.rank is not None]
    hosts = listed(dict.fromkeys(each.host for each in culprits if each.host))
    if not ranks:
        return hosts
    return f"{'ranks' if ranks[1:] else 'rank'} {ranges(ranks)}" + (f" on {hosts}" if hosts else "")


def _test_command(origin: Origin, culprits: list[Culprit], signs: Signs, places: Places) -> str | None:
    """Returns the command that tests the hosts in doubt, with others of the job as their partners."""
    if origin.code not in _TO_TEST:
        return None
    suspects = [each.host for each in culprits if each.host] or origin.hosts
    partners = sorted(host for host in places.hosts if host[0].isalpha())
    if signs.is_in_a_cluster and suspects:
        return f"ncclbench scan {' '.join(f'--node {quote(host)}' for host in suspects[:_MOST_TO_TEST])}"
    if not suspects or len(suspects) > _MOST_TO_TEST:
        return "Put `ncclbench preflight --` in front of the job's command, which tests all its nodes."
    hosts = list(dict.fromkeys([*suspects, *partners]))[: len(suspects) + 3]
    return f"srun --nodelist={quote(','.join(hosts))} --ntasks-per-node=1 ncclbench preflight"
