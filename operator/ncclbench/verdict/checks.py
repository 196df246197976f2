"""The outcome of each check that prints a table: by itself, against the hardware, and beside the others of its kind."""

from dataclasses import dataclass, replace
from typing import get_args

from ncclbench.api.base import rounded
from ncclbench.api.codes import Code
from ncclbench.api.collectives import Collective
from ncclbench.api.expect import Expect, Limits
from ncclbench.api.result import Check, CheckName, Run
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs import facts, reader
from ncclbench.logs.facts import Facts
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import CheckLog, Reading, Segment
from ncclbench.nccl import expected
from ncclbench.planning.checks import ON_ONE_NODE, env_of, not_for_checks
from ncclbench.platforms.vendors import find_gpu
from ncclbench.verdict import speed
from ncclbench.verdict.context import Context
from ncclbench.verdict.run import judge_run
from ncclbench.verdict.statistics import upper_quartile
from ncclbench.verdict.survey import DeviceSurvey
from ncclbench.verdict.topology import is_at_full_speed, network_gbits

# Below these shares of its peers, a rail or a node's NVLink is slow.
_SHARE_OF_PEERS: dict[CheckName, float] = {"rails": 0.8, "nvlink": 0.85}
_CODES: dict[CheckName, Code] = {"rails": Code.SlowRail, "nvlink": Code.SlowNvlink}
_MOST_NODES_LISTED = 32
_CHOICE_OF_ADAPTERS = ("NCCL_IB_HCA", "NCCL_IB_DISABLE", "NCCL_NET", "NCCL_NET_GDR_LEVEL", "FI_PROVIDER")
# A floor, which replaces the check against the hardware.
_ANY_SPEED = 1e-12


@dataclass
class JudgedCheck:
    check: Check
    nodes: list[str]
    segment: Segment
    facts: Facts
    trouble: OutcomeFinding | None
    """Its fault, or the warning that it is somewhat slow. None also where the end of the job cut it off."""
    is_optional: bool
    """Whether an error in it leaves the benchmark's outcome alone."""
    was_judged: bool
    """Whether its speed was held against the hardware's."""
    peers: float | None = None
    """What the others of its kind reached, where it is well below that."""


def judge_checks(
    reading: Reading, context: Context, survey: DeviceSurvey, ending: OutcomeFinding | None
) -> list[JudgedCheck]:
    known: dict[str | None, CheckName] = {name: name for name in get_args(CheckName) if name != "compute"}
    logs = [log for log in reading.checks if log.marker.values.get("name") in known]

    def judge_all() -> list[JudgedCheck]:
        return [_judge(log, known[log.marker.values["name"]], reading.launch, context, survey, ending) for log in logs]

    judged = judge_all()
    if not survey.far_gpus and (far_gpus := _far_gpus_by_speed(judged, context)):
        survey = replace(survey, far_gpus=far_gpus)
        judged = judge_all()
    for name in _SHARE_OF_PEERS:
        _compare([each for each in judged if each.check.name == name and each.check.rail not in survey.far_gpus], name)
    return judged


def _far_gpus_by_speed(judged: list[JudgedCheck], context: Context) -> set[int]:
    """Returns the slow rails, if the machine has just so many GPUs more than adapters. No reading may show which."""
    machine = context.machine
    figures = {each.check.rail: each.check.busbw_gbps for each in judged if each.check.name == "rails"}
    measured = {rail: busbw for rail, busbw in figures.items() if rail is not None and busbw}
    slow = {rail for rail, busbw in measured.items() if busbw < _SHARE_OF_PEERS["rails"] * max(measured.values())}
    return slow if machine and machine.nics and len(slow) == machine.gpus - machine.nics else set()


def has_own_floor(context: Context) -> bool:
    """Whether the user's floors replace the hardware's in every run."""
    collectives = context.spec.collectives if context.spec else [context.collective or "all_reduce"]
    return all(context.expect.of(each).min_busbw_gbps for each in collectives)


def _judge(
    log: CheckLog,
    name: CheckName,
    launch: Launch,
    context: Context,
    survey: DeviceSurvey,
    ending: OutcomeFinding | None,
) -> JudgedCheck:
    nodes, rail = _nodes(log, name, launch), log.marker.number("rail")
    segment = replace(reader.read_bytes("\n".join(log.lines).encode()).runs()[-1], exit=log.exit)
    stalled = log.exit.number("stalled") if log.exit else None
    hang = finding(Code.CollectiveHung, f"The ranks made no progress for {stalled} s") if stalled else None
    collective: Collective = "all_gather" if log.marker.values.get("collective") == "all_gather" else "all_reduce"
    own = _context_of(name, rail, collective, len(nodes), context)
    begin = launch.events.get("begin")
    own = replace(own, ranks_per_node=begin.number("slots") if begin and name != "rails" else None)
    judged = judge_run(segment, Launch(workers=launch.workers), own, hang)
    run, notes = judged.run, judged.notes
    if run.phase == "Passed" and name in ("rails", "loopback"):
        # Alone, a GPU with no adapter beside it goes through host memory, for which no figure is published.
        has_a_detour = rail in survey.far_gpus if name == "rails" else bool(survey.far_gpus)
        is_judged = _may_use_all(run, context) and not has_a_detour
        notes = _against_one_rail(run, name, survey, context) if is_judged else []
    trouble = next((each for each in notes if each.is_fault or each.code == Code.BelowExpected), None)
    is_fault = trouble is not None and trouble.is_fault
    check = Check(
        name=name,
        rail=rail,
        nodes=nodes if 0 < len(nodes) <= _MOST_NODES_LISTED else None,
        phase=trouble.outcome if trouble else "Passed",
        reason=trouble.code if trouble and is_fault else None,
        busbw_gbps=run.peak_busbw_gbps if run.reason in (None, Code.LowBandwidth) else None,
        expected_busbw_gbps=None if run.percent_of_expected is None else run.expected_busbw_gbps,
    )
    # The survivors of an eviction print errors that accuse the fabric.
    if not log.exit or (ending and log.exit.number("status") and not stalled):
        check.phase, check.reason, trouble = "Error", ending.code if ending else Code.LogTruncated, None
    is_optional = "optional" in log.marker.values or name == "loopback"
    return JudgedCheck(
        check,
        nodes,
        segment,
        facts.gather(segment.all_lines),
        trouble,
        is_optional,
        run.percent_of_expected is not None,
    )


def _nodes(log: CheckLog, name: CheckName, launch: Launch) -> list[str]:
    workers, index = launch.workers, log.marker.number("worker") or 0
    return [each.values.get("node", "") for each in (workers[index : index + 1] if name in ON_ONE_NODE else workers)]


def _context_of(name: CheckName, rail: int | None, collective: Collective, nodes: int, context: Context) -> Context:
    asked = {
        key: value for key, value in (context.setup(None).env or {}).items() if key not in not_for_checks(collective)
    }
    percent = context.expect.of("all_reduce").min_percent_of_expected
    own = Context(
        nodes=nodes or None, collective=collective, env=asked | dict(env_of(name, rail, collective)), is_a_check=True
    )
    own = replace(own, platform=context.platform, expect=Expect(min_percent_of_expected=percent))
    if name in ("rails", "loopback") or (name == "nvlink" and has_own_floor(context)):
        return replace(own, expect=Expect(min_busbw_gbps=_ANY_SPEED))
    return replace(own, machine=context.machine, hardware=context.hardware, read_gbits=context.read_gbits)


def _may_use_all(run: Run, context: Context) -> bool:
    """Whether the user has left NCCL all of its speed and the adapters."""
    own, of_platform = context.setup(None).env or {}, context.platform.env if context.platform else {}
    logged = (run.environment and run.environment.settings) or {}
    env = {name: str(value) for name, value in (of_platform | own | logged).items() if name != "NCCL_P2P_DISABLE"}
    is_narrowed = any(name in env and env[name] != str(of_platform.get(name)) for name in _CHOICE_OF_ADAPTERS)
    has_fewer = any(each.code == Code.FewerAdapters for each in context.warnings)
    return is_at_full_speed(env, own) and not has_fewer and (not is_narrowed or bool(context.hardware.network_gbits))


def _against_one_rail(run: Run, name: CheckName, survey: DeviceSurvey, context: Context) -> list[OutcomeFinding]:
    machine = context.machine
    logged = find_gpu((run.environment and run.environment.gpu) or "")
    model = logged[1] if logged else machine and machine.model
    has_links = (machine and machine.gpu_link_gbps) or (model and model.link_gbps)
    gbits = context.hardware.network_gbits or ((network_gbits(context) or context.read_gbits) if has_links else None)
    if not gbits or has_own_floor(context):
        return []
    figure_of = expected.of_one_rail if name == "rails" else expected.of_loopback
    figure = figure_of(gbits / 8, max(max(survey.gpus, machine.gpus if machine else 1) - len(survey.far_gpus), 1))
    size = max(row.size_bytes for row in run.rows or ())
    curve = expected.Expectation(figure, "", expected.plateau_bytes(figure, run.ranks or 1))
    if size < curve.plateau_bytes:
        return []
    figure = curve.at_size(size)
    share = 100 * run.judged_busbw / figure
    run.expected_busbw_gbps, run.percent_of_expected = rounded(figure), round(share)
    percent = context.expect.of("all_reduce").min_percent_of_expected
    return speed.against_expected(run, share, Limits(min_percent_of_expected=percent))


def _compare(peers: list[JudgedCheck], name: CheckName) -> None:
    """Fails those that are far slower than the others."""
    figures = [each.check.busbw_gbps for each in peers if each.check.busbw_gbps]
    if not figures:
        return
    usual = upper_quartile(figures)
    for each in peers:
        check = each.check
        is_as_expected = check.expected_busbw_gbps and not each.trouble
        is_slow = check.busbw_gbps is not None and check.busbw_gbps < _SHARE_OF_PEERS[name] * usual
        # A rail may have more than its share, where GPUs share adapters.
        if is_slow and not (is_as_expected and name == "rails"):
            each.peers, check.phase, check.reason = usual, "Failed", _CODES[name]
        elif name == "nvlink" and check.reason == Code.LowBandwidth:
            check.reason = Code.SlowNvlink
        if len(figures) > 1:
            check.expected_busbw_gbps = check.expected_busbw_gbps or usual
