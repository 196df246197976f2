"""The outcome of one run of one collective."""

from dataclasses import dataclass, replace

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.collectives import COLLECTIVES
from ncclbench.api.result import Outcome, Run
from ncclbench.findings.finding import OutcomeFinding, finding, make_finding
from ncclbench.findings.table import entry
from ncclbench.logs import diagnosis, environment, facts
from ncclbench.logs.facts import Facts
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import Segment
from ncclbench.logs.table import Table
from ncclbench.verdict import completeness, curve, libraries, slowness, speed, termination, unlike_hosts
from ncclbench.verdict.context import Context

# Whoever states a higher rate than this means a fast fabric.
_MOST_GBITS_OF_TCP = 100


@dataclass(frozen=True)
class JudgedRun:
    run: Run
    notes: list[OutcomeFinding]
    """Root cause first."""


def judge_run(segment: Segment, launch: Launch, context: Context, ending: OutcomeFinding | None) -> JudgedRun:
    """`ending` is what stopped the job, if it stopped it during this run."""
    segment = _with_collective(segment, context)
    logged = facts.gather(segment.all_lines)
    run = _measured(segment, logged, context)
    ending = ending or termination.overrun(segment)

    found = _causes(segment, run, logged, launch, context, was_stopped=ending is not None)
    if ending:
        found = _with_ending(found, ending)
    if not _faults(found) and (fault := completeness.unexplained_fault(segment, run, launch, context)):
        found.append(fault)
    found += _library_findings(run, logged, launch, context, found)
    found += unlike_hosts.findings(logged, launch)
    if not _faults(found):
        found = slowness.explained(found + _speed_and_doubts(segment, run, logged, context), run, logged, context)
    if context.is_elsewhere:
        found = [each.for_elsewhere() for each in found]

    faults, advice = _faults(found), _advice(found)
    run.phase = _outcome(faults, segment.table)
    run.reason = faults[0].finding.code if faults else None
    return JudgedRun(run, faults + advice)


def _faults(found: list[OutcomeFinding]) -> list[OutcomeFinding]:
    return [each for each in found if each.is_fault]


def _advice(found: list[OutcomeFinding]) -> list[OutcomeFinding]:
    return [each for each in found if not each.is_fault]


def _with_collective(segment: Segment, context: Context) -> Segment:
    """The launcher's word on the collective beats the table's, then comes the user's, and last a guess."""
    announced = segment.marker.values.get("collective") if segment.marker else None
    collective = next((each for each in COLLECTIVES if each == announced), None)
    collective = collective or segment.table.named_collective or context.collective or segment.table.collective()
    return replace(segment, table=replace(segment.table, named_collective=collective))


def _measured(segment: Segment, logged: Facts, context: Context) -> Run:
    table, nodes = segment.table, _node_count(segment, logged, context)
    variant = segment.marker.values.get("variant") if segment.marker else None
    return Run(
        collective=table.collective(),
        variant=variant,
        named=context.is_named(variant) or None,
        phase="Error",
        datatype=table.datatype,
        op=table.op,
        nodes=nodes or None,
        ranks=table.ranks(),
        peak_busbw_gbps=table.peak,
        worst_cycle_busbw_gbps=_worst_cycle(table),
        latency_us=speed.latency_us(table),
        avg_busbw_gbps=table.average,
        wrong=table.wrong,
        environment=environment.environment(logged, table, nodes),
        rows=[parsed.row for parsed in table.rows],
    )


def _node_count(segment: Segment, logged: Facts, context: Context) -> int | None:
    # In a run of our own, what was asked for is no evidence of what took part.
    stated = None if segment.marker else context.nodes
    return segment.table.nodes() or stated or max(map(int, logged.values("nodes")), default=None)


def _worst_cycle(table: Table) -> float | None:
    cycles = table.cycles()
    whole = [cycle for cycle in cycles if cycle[-1].row.size_bytes == cycles[0][-1].row.size_bytes]
    if len(whole) < 2:
        return None
    return min(max(each.row.busbw for each in cycle) for cycle in whole)


def _causes(
    segment: Segment, run: Run, logged: Facts, launch: Launch, context: Context, was_stopped: bool
) -> list[OutcomeFinding]:
    asked = {name: str(value) for name, value in (context.setup(run.variant).env or {}).items()}
    fabric = context.platform.fabric if context.platform else None
    wants_sockets = (asked | logged.settings).get("NCCL_NET", "").lower() == "socket"
    if not fabric and not wants_sockets and (context.hardware.network_gbits or 0) > _MOST_GBITS_OF_TCP:
        fabric = "rdma"
    if context.platform and (network := context.platform.env.get("NCCL_NET")):
        asked.setdefault("NCCL_NET", str(network))
    found = diagnosis.diagnose(segment, logged, run.nodes or context.nodes, fabric, asked)
    if was_stopped:
        found = [each for each in found if each.tier not in termination.FALLOUT_TIERS]
    return [_finding_of_cause(each, segment, launch, logged, asked | logged.settings) for each in found]


def _finding_of_cause(
    found: diagnosis.Diagnosis, segment: Segment, launch: Launch, logged: Facts, env: dict[str, str]
) -> OutcomeFinding:
    cause = found.cause
    hosts: dict[int | None, str] = {rank: device.host for rank, device in segment.table.devices.items()}
    places = (launch.node_of(line.host or hosts.get(line.rank), line.rank) for line in found.lines)
    nodes = list(dict.fromkeys(filter(None, places)))
    driverless = [each.values.get("node") for each in launch.workers if "no_driver" in each.values]
    if driverless and cause.code in (Code.CudaDriverTooOld, Code.GpuNotVisible):
        message = f"The pod on {listed(map(str, driverless))} has no GPU driver at all"
        return finding(Code.NoGpuDriver, message, evidence=found.lines[0].text, nodes=driverless)
    is_infiniband = _has_only_infiniband(logged) or "local GID N/A" in found.lines[0].text
    wording = cause.on_infiniband if cause.on_infiniband and is_infiniband else cause
    message = wording.message + libraries.details(cause.code, found.lines[0].text, logged, env)
    if nodes:
        message += f" (seen on {listed(nodes)})"
    return make_finding(cause.outcome, cause.code, message, wording.remedy, found.lines[0].text, nodes)


def _has_only_infiniband(logged: Facts) -> bool:
    listings = " ".join(logged.values("adapters"))
    return "/IB" in listings and "/RoCE" not in listings


def _with_ending(causes: list[OutcomeFinding], ending: OutcomeFinding) -> list[OutcomeFinding]:
    if not termination.explains_itself(ending):
        return [*causes, ending]
    # The survivors of an eviction print errors that accuse the fabric. Only wrong values cannot come from that.
    corruption = [each for each in causes if each.code == Code.DataCorruption]
    return [ending, *corruption, *_advice(causes)]


def _library_findings(
    run: Run, logged: Facts, launch: Launch, context: Context, found: list[OutcomeFinding]
) -> list[OutcomeFinding]:
    named = {each.code for each in _faults(found)}
    return [each for each in libraries.check(run, logged, launch, context) if each.code not in named]


def _speed_and_doubts(segment: Segment, run: Run, logged: Facts, context: Context) -> list[OutcomeFinding]:
    doubts = completeness.doubts(segment, context)
    if _faults(doubts):
        return doubts
    layers = (context.platform.env if context.platform else {}, context.setup(run.variant).env or {}, logged.settings)
    env = {name: str(value) for layer in layers for name, value in layer.items()}
    of_speed = speed.check(run, segment.table, logged, context, env)
    # A point of a grid is tried to learn its speed, so a low one is no fault.
    if run.is_exploration:
        return doubts
    return of_speed + curve.findings(run, bool(context.platform and not context.platform.vendor)) + doubts


def _outcome(faults: list[OutcomeFinding], table: Table) -> Outcome:
    if not faults:
        return "Passed"
    codes = {fault.code for fault in faults}
    # Wrong values in a footer prove a fault even where no row is left.
    is_proven = Code.DataCorruption in codes or (table.rows and any(entry(code).proves_fault for code in codes))
    return "Failed" if is_proven and Code.MpiNotBuilt not in codes else faults[0].outcome
