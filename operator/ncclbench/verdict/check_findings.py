"""What the checks and the readings have to say, and which parts they name."""

import re
from collections import defaultdict
from dataclasses import dataclass

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Check
from ncclbench.findings import table
from ncclbench.findings.finding import OutcomeFinding, finding, lower_first, make_finding
from ncclbench.logs import facts
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import Segment
from ncclbench.platforms.vendors import find_gpu
from ncclbench.verdict import tracing
from ncclbench.verdict.checks import JudgedCheck
from ncclbench.verdict.survey import DeviceSurvey
from ncclbench.verdict.tracing import Tracer

SHORTFALLS = (Code.LowBandwidth, Code.BelowExpected)
MOST_OF_A_KIND = 8
_SLOW_RANK = re.compile(r"rank \d+ \(([^)]+)\): (\d+(?:\.\d+)?) Gbit/s.* median (\d+(?:\.\d+)?)")
# The other lines with this tag say that a check had nothing to go on.
_PROBLEM = re.compile(r"only \d+/\d+|off median|mismatch|differ|(?<!setup )failed|uncorrect|inactive", re.IGNORECASE)


@dataclass(frozen=True)
class Runs:
    """What the runs before the checks came to."""

    passed: bool
    own_floor: bool
    """Whether the user's floor replaces the hardware's."""
    may_hide_the_network: bool


def of_checks(checks: list[JudgedCheck], tracer: Tracer, runs: Runs) -> list[OutcomeFinding]:
    some_rail_works = any(each.check.name == "rails" and each.check.busbw_gbps for each in checks)
    by_check: dict[str, list[OutcomeFinding]] = defaultdict(list)
    for each in checks:
        if each.check.name == "rails" and some_rail_works and _has_broken(each, runs.passed):
            found = _slow_rail(each, tracer)
        elif each.check.reason == Code.SlowNvlink:
            found = _slow_nvlink(each, tracer)
        elif each.trouble and _is_news(each.trouble, runs):
            found = _other_trouble(each, each.trouble, tracer, runs)
        else:
            continue
        by_check[f"{each.check.name} {found.code}"].append(found)
    most = (
        own[: MOST_OF_A_KIND if own[0].code == Code.SlowRail or own[0].finding.nodes else 1]
        for own in by_check.values()
    )
    # What names a part or a rail says more than the shortfall that it explains.
    return sorted((each for own in most for each in own), key=lambda each: each.code in SHORTFALLS)


def _is_news(trouble: OutcomeFinding, runs: Runs) -> bool:
    if trouble.code in SHORTFALLS and not runs.passed:
        return False
    return trouble.is_fault or not runs.own_floor


def _has_broken(rail: JudgedCheck, runs_passed: bool) -> bool:
    """An error that nothing else bears out is more likely a flaky test."""
    check = rail.check
    if check.busbw_gbps is not None:
        return check.reason == Code.SlowRail
    is_borne_out = check.phase == "Failed" or not runs_passed
    return rail.trouble is not None and table.entry(check.reason).accuses and is_borne_out


def _share(check: Check, peers: float | None, who: str) -> str:
    usual, busbw = peers or check.expected_busbw_gbps or 1, check.busbw_gbps or 0
    return f"runs at {busbw:g} GB/s, {busbw / usual:.0%} of {who if peers else 'the expected'} {usual:g}"


def _slow_rail(rail: JudgedCheck, tracer: Tracer) -> OutcomeFinding:
    check = rail.check
    how = _share(check, rail.peers, "the other rails'") if rail.peers else f"fails alone ({check.reason})"
    where = " and ".join(rail.nodes) if len(rail.nodes) == 2 else counted(len(rail.nodes), "node")
    if len(rail.nodes) == 2:
        check.ends = tracer.ends_of(rail) or None
    if parts := tracer.of_rail(rail):
        return finding(Code.SlowRail, f"Rail {check.rail} {how}").with_parts(parts)
    ends = listed((end.sentence for end in check.ends or ()), 4)
    message = f"Rail {check.rail} between {where} {how}, and no reading shows which end is at fault"
    return finding(Code.SlowRail, message, evidence=f"It runs through {ends}." if ends else None)


def _slow_nvlink(alone: JudgedCheck, tracer: Tracer) -> OutcomeFinding:
    node, how = "".join(alone.nodes), _share(alone.check, alone.peers, "its peers'")
    found = finding(Code.SlowNvlink, f"Between its own GPUs, {node} {how}", nodes=[node])
    return found.with_parts(tracer.of_node(node, "nvlink"))


def _other_trouble(each: JudgedCheck, trouble: OutcomeFinding, tracer: Tracer, runs: Runs) -> OutcomeFinding:
    check, said, is_slow = each.check, trouble.finding, trouble.code in SHORTFALLS
    where = f" on {each.nodes[0]}" if len(each.nodes) == 1 else ""
    message = f"In the {check.name} check{where}, {lower_first(said.message)}"
    # Rails that are all alike have a common cause, which a test of all of them together measures better.
    decides_nothing = check.name == "rails" and not runs.may_hide_the_network if is_slow else each.is_optional
    if check.name == "loopback" and is_slow and not _is_a_proven_figure(each):
        decides_nothing = not tracer.of_node("".join(each.nodes), "network")
    if trouble.is_fault and (decides_nothing or (runs.own_floor and check.name == "network")):
        return finding(Code.CheckFailed, message, evidence=said.evidence)
    nodes = said.nodes or (each.nodes if len(each.nodes) == 1 else ())
    found = make_finding(trouble.outcome, trouble.code, message, said.remedy, said.evidence, nodes)
    found.finding.parts = said.parts
    if not is_slow or check.name == "rails":
        return found
    if check.name == "network":
        return found.with_parts(tracer.of_whole_run(len(each.nodes)))
    return found.with_parts(tracer.of_node("".join(each.nodes), "nvlink" if check.name == "nvlink" else "network"))


def _is_a_proven_figure(loopback: JudgedCheck) -> bool:
    """A healthy loopback is published only for the A100. On other GPUs a shortfall needs a reading to bear it out."""
    models = (find_gpu(device.gpu) for device in loopback.segment.table.devices.values())
    return any(found and found[1].has_loopback_figure for found in models)


def of_readings(survey: DeviceSurvey, tracer: Tracer) -> list[OutcomeFinding]:
    """After all tracing, so that what has explained a shortfall is not said again."""
    found = []
    for lack in survey.fabric.lacks[:MOST_OF_A_KIND]:
        which = f"; it lacks {listed(lack.which, 8)}" if lack.which else ""
        message = f"NCCL lists {counted(lack.has, 'adapter')} on {lack.node} and {lack.usual} on its peers{which}"
        found.append(finding(Code.MissingAdapter, message, nodes=[lack.node]))
    if parts := tracing.as_parts(tracer.unexplained()):
        message = (
            f"No shortfall was traced to these, but they read oddly: {listed((each.sentence for each in parts), 5)}"
        )
        found.append(finding(Code.OddReading, message, nodes=(each.node for each in parts)))
    if mute := [node for node, host in survey.hosts.items() if host.tool_hung]:
        found.append(
            finding(Code.ReadingsIncomplete, f"The GPUs of {listed(mute)} could not be read in time", nodes=mute)
        )
    return found


def of_diagnostics(segments: list[Segment], launch: Launch) -> list[OutcomeFinding]:
    """Rank 0 prints them all, so only a host in the text is a place."""
    lines = [line for segment in segments for line in segment.all_lines if "NCCL DIAG" in line.text]
    found = []
    for text in filter(_PROBLEM.search, facts.gather(lines).values("diagnostic")):
        rank = _SLOW_RANK.search(text)
        is_faster = rank and float(rank[2]) > float(rank[3])
        if not is_faster:
            nodes = [launch.node_of(rank[1], None)] if rank else []
            found.append(finding(Code.NcclDiagnostic, f"NCCL's own diagnostics say: {text}", nodes=nodes))
    return found[:MOST_OF_A_KIND]
