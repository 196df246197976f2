"""The result of a whole log."""

import re
from dataclasses import replace
from itertools import chain

from ncclbench.api import inventory, masking
from ncclbench.api.base import counted
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.result import Finding, Result, Run
from ncclbench.findings.finding import OutcomeFinding, lower_first
from ncclbench.logs.segments import Reading, Segment
from ncclbench.platforms.settings import Settings
from ncclbench.verdict import (
    check_findings,
    checks,
    compute,
    hangs,
    pairs,
    survey,
    sweep,
    termination,
    traffic,
    untabled_checks,
)
from ncclbench.verdict.context import Context, of_benchmark
from ncclbench.verdict.run import JudgedRun, judge_run
from ncclbench.verdict.tracing import Tracer

_SEVERITIES = ("error", "warning", "info")
_NOT_OF_THE_NODES = (
    Code.UnknownField,
    Code.UnknownNode,
    Code.UnknownVariable,
    Code.UnusedExpectation,
    Code.CpuLimitTooLow,
    Code.NoGangScheduling,
    Code.SharedGpus,
    Code.AboveExpected,
    Code.FloorTooLow,
    Code.RateOfBothDirections,
    Code.DebugFileSet,
    Code.EmptyRows,
)
_OWN_WORDS = re.compile(
    r"[NR]CCL (INFO|WARN|version|error|communicator|operations)|(CUDA|Cuda|HIP|NCCL) failure|\bnccl[A-Z]\w+"
    r"|\b(mpirun|prterun|mpiexec|srun:|ORTE|PRTE|MPI_\w+|UCX)\W|ProcessGroupNCCL|\bNET/\w|socketProgress"
    r"|libfabric:|\buc[tp]_\w+\(|fastrak_"
)


def judge(reading: Reading, context: Context) -> Result:
    """Returns the outcome of a log. It leaves its input alone, so one reading can be judged in several contexts."""
    if reading.pairs or (context.spec and context.spec.pairs and "started" in reading.launch.events):
        return pairs.judge_each(reading, context, judge)
    segments, launch = reading.runs(), reading.launch
    devices = survey.of(segments[0], launch, context)
    context = replace(context, read_gbits=devices.fabric.gbits())
    ending = termination.interruption(reading, context)
    checked = checks.judge_checks(reading, context, devices, ending)
    tracer = Tracer(devices, checked, launch)
    if ending and ending.code == Code.CollectiveHung:
        ending = hangs.explained(ending, segments[-1], launch, devices, tracer.of_hang())
    for each in checked:
        if each.trouble and each.trouble.code == Code.CollectiveHung:
            each.trouble = hangs.explained(each.trouble, each.segment, launch, devices, tracer.of_hang())

    untabled = untabled_checks.read(reading, context, devices, tracer, ending)
    of_all_checks = [each.segment for each in checked] + [each.segment for each in untabled]
    endings = termination.of_each_run(ending, segments, of_all_checks)
    judged = [judge_run(segment, launch, context, own) for segment, own in zip(segments, endings, strict=True)]
    judged = [_in_light_of_checks(each, checked, tracer) for each in judged]
    judged = list(map(sweep.with_name, sweep.against_baseline(judged)))
    deciding = [each for each in judged if not each.run.is_exploration] or judged
    plain = [each for each in judged if not sweep.is_variant(each)] or judged
    # The end of the job is the benchmark's outcome, also where a variant was running.
    is_told_by_last = endings[-1] and judged[-1] is deciding[-1]
    of_job = None if is_told_by_last else ending or termination.gap(reading) or termination.short_soak(reading, context)

    may_hide = any(note.code == Code.NetworkMayBeHidden for each in plain for note in each.notes)
    runs = check_findings.Runs(not _worst(plain), checks.has_own_floor(context), may_hide)
    compute_checks, of_compute = compute.judge(untabled, launch, devices)
    groups, of_groups = traffic.judge(untabled, launch, judged[0].run)
    of_checks = [*of_compute, *check_findings.of_checks(checked, tracer, runs), *of_groups]
    of_no_run = [
        *of_checks,
        *check_findings.of_readings(devices, tracer),
        *check_findings.of_diagnostics(segments, launch),
        *sweep.unread_variables(judged, context),
        *(OutcomeFinding("Passed", warning) for warning in context.warnings),
    ]
    result = _figures(segments, judged, context)
    result.bandwidth_judged = all(map(_speed_was_judged, plain))
    result.checks = [*(each.check for each in checked), *compute_checks] or None
    result.traffic = groups or None
    result.readings = tracer.readings() or None
    if len(devices.hosts) <= 2:
        installed = {name: inventory.as_text(host.installed()) for name, host in devices.hosts.items()}
        result.inventory = {name: parts for name, parts in installed.items() if parts} or None
    by_run = _findings_by_run(judged, context)
    decisive = _decide(result, deciding, _first_fault(of_checks, of_job), [*chain(*by_run), *of_no_run], context)
    of_no_run = [of_job, *of_no_run] if of_job else of_no_run
    result.findings = _findings(by_run, result.runs or [], of_no_run, decisive) or None
    return _masked(result, context)


def _masked(result: Result, context: Context) -> Result:
    rows = [run.rows for run in result.runs or ()]
    for run in result.runs or ():
        run.rows = None
    known = masking.known_in(context.spec.dump() if context.spec else {"env": context.env})
    shown = result.dump()
    if (masked := masking.document(shown, known)) != shown:
        result = Result.model_validate(masked)
    for run, own in zip(result.runs or (), rows, strict=True):
        run.rows = own
    return result


def _in_light_of_checks(judged: JudgedRun, checked: list[checks.JudgedCheck], tracer: Tracer) -> JudgedRun:
    network_was_tested = any(each.check.name == "network" and each.was_judged for each in checked)
    notes = []
    for note in judged.notes:
        if note.code in check_findings.SHORTFALLS and not judged.run.is_variant:
            notes.append(note.with_parts(tracer.of_run(judged.run.nodes or 0)))
        elif not (note.code == Code.NetworkMayBeHidden and network_was_tested):
            notes.append(note)
    return JudgedRun(judged.run, notes)


def _first_fault(of_checks: list[OutcomeFinding], of_job: OutcomeFinding | None) -> OutcomeFinding | None:
    """What decides where the runs passed. Failed outranks Error."""
    faults = [each for each in (of_job, *of_checks) if each and each.is_fault]
    return min(faults, key=lambda each: each.outcome != "Failed", default=None)


def _figures(segments: list[Segment], judged: list[JudgedRun], context: Context) -> Result:
    first, swept = judged[0].run, sweep.result(judged, context)
    # What a launcher printed before any run is evidence, but no run.
    runs = [each.run.model_copy() for each, segment in zip(judged, segments, strict=True) if segment.is_run]
    for run in runs:
        if run.environment == first.environment and not swept:
            run.environment = None
    return Result(
        peak_busbw_gbps=first.peak_busbw_gbps,
        expected_busbw_gbps=first.expected_busbw_gbps,
        percent_of_expected=first.percent_of_expected,
        runs=runs or None,
        environment=first.environment if first.environment and first.environment.dump() else None,
        sweep=swept,
    )


def _findings_by_run(judged: list[JudgedRun], context: Context) -> list[list[OutcomeFinding]]:
    return [sweep.advice(each, judged[0], context) if sweep.is_variant(each) else each.notes for each in judged]


def judge_benchmark(
    reading: Reading, benchmark: NcclBenchmark, settings: Settings, ending: OutcomeFinding | None
) -> Result:
    return judge(reading, of_benchmark(benchmark, settings.catalogue, ending))


def is_about_a_run(reading: Reading, result: Result) -> bool:
    """False for a file that has nothing to do with nccl-tests."""
    if (
        result.runs
        or reading.launch.events
        or reading.has_debug_lines
        or result.reason not in (Code.NoResults, Code.UnknownFailure)
    ):
        return True
    return any(_OWN_WORDS.search(line.text) for segment in reading.segments for line in segment.lines)


def _speed_was_judged(judged: JudgedRun) -> bool:
    codes = {each.code for each in judged.notes}
    if Code.BandwidthNotJudged in codes:
        return False
    return judged.run.phase == "Passed" or Code.LowBandwidth in codes or Code.HighLatency in codes


def _decide(
    result: Result,
    judged: list[JudgedRun],
    of_job: OutcomeFinding | None,
    advice: list[OutcomeFinding],
    context: Context,
) -> OutcomeFinding | None:
    """Sets the outcome, and returns the finding that decided it."""
    worst = _worst(judged)
    fault = worst.notes[0] if worst else of_job
    if fault and (throttled := _throttling_behind(fault.code, advice)):
        result.phase, result.reason = "Error", throttled.code
        result.message = f"The run was slow, which says nothing of the nodes: {lower_first(throttled.sentence)}"
        return throttled
    if worst:
        has_several = len({each.run.collective for each in judged}) > 1 if worst.run.named else len(judged) > 1
        which = f"In {worst.run.collective}: " if has_several and worst.run.collective else ""
        result.phase, result.reason, result.message = worst.run.phase, worst.run.reason, which + worst.notes[0].sentence
        if worst.run.reason == Code.LowBandwidth and of_job and of_job.code in (Code.SlowRail, Code.SlowNvlink):
            result.message = f"{which}{worst.notes[0].finding.message} {of_job.sentence}"
        return worst.notes[0]
    if of_job:
        result.phase, result.reason, result.message = of_job.outcome, of_job.code, of_job.sentence
        return of_job
    if context.expect.fail_on_warning and (doubt := _first_doubt(advice)):
        result.phase, result.reason = "Error" if doubt.code in _NOT_OF_THE_NODES else "Failed", doubt.code
        result.message = f"With failOnWarning: {lower_first(doubt.sentence)}"
        return doubt
    result.phase, result.reason, result.message = "Passed", Code.Completed.value, _summary(judged, advice)
    if result.sweep:
        result.message += sweep.summary(result.sweep)
    return None


def _worst(judged: list[JudgedRun]) -> JudgedRun | None:
    """Failed outranks Error, as something was learned about the nodes."""
    for phase in ("Failed", "Error"):
        for each in judged:
            if each.run.phase == phase:
                return each
    return None


def _throttling_behind(reason: str | None, advice: list[OutcomeFinding]) -> OutcomeFinding | None:
    if reason not in (
        Code.LowBandwidth,
        Code.HighLatency,
        Code.Timeout,
        Code.SlowRail,
        Code.SlowNvlink,
        Code.SlowGroup,
    ):
        return None
    return next((each for each in advice if each.code == Code.CpuLimitTooLow), None)


def _first_doubt(advice: list[OutcomeFinding]) -> OutcomeFinding | None:
    return next((each for each in advice if each.is_warning or each.code == Code.BandwidthNotJudged), None)


def _summary(judged: list[JudgedRun], notes: list[OutcomeFinding]) -> str:
    run = judged[0].run
    where = f" on {counted(run.nodes, 'node')}" if run.nodes else ""
    text = f"{run.collective or 'The run'} reached {run.peak_busbw_gbps:g} GB/s{where}"
    if run.percent_of_expected is not None:
        text += f", {run.percent_of_expected}% of the expected {run.expected_busbw_gbps:g}"
    if len(judged) > 1 and not run.variant:
        text += f", and all {len(judged)} runs passed"
    if warnings := list(dict.fromkeys(each.code for each in notes if each.is_warning)):
        text += f", with warning {', '.join(warnings)}"
    if unjudged := next((each.finding.message for each in notes if each.code == Code.BandwidthNotJudged), None):
        return f"{text}; {lower_first(unjudged)}"
    return f"{text}."


def _findings(
    notes: list[list[OutcomeFinding]], shown: list[Run], of_job: list[OutcomeFinding], decisive: OutcomeFinding | None
) -> list[Finding]:
    """Each once, with the first run that it was found in."""
    places: list[tuple[OutcomeFinding, int | None]] = [(each, None) for each in of_job]
    places += [(each, index if shown else None) for index, one in enumerate(notes) for each in one]
    places.sort(key=lambda place: (place[0] is not decisive, _SEVERITIES.index(place[0].finding.severity)))
    if not shown:  # an excerpt is given for what its lines show, and that it has no table is the least of that
        places.sort(key=lambda place: place[0].code == Code.NoResults)
    unique: dict[tuple[str, str], Finding] = {}
    for each, index in places:
        unique.setdefault((each.code, each.finding.message), each.finding.model_copy(update={"run": index}))
    return list(unique.values())
