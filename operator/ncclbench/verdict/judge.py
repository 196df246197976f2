"""The result of a whole log."""

import re
from itertools import chain

from ncclbench.api.base import counted
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.result import Finding, Result, Run
from ncclbench.findings.finding import OutcomeFinding, lower_first
from ncclbench.logs.segments import Reading, Segment
from ncclbench.platforms.settings import Settings
from ncclbench.verdict import sweep, termination
from ncclbench.verdict.context import Context, of_benchmark
from ncclbench.verdict.run import JudgedRun, judge_run

_SEVERITIES = ("error", "warning", "info")
_NOT_OF_THE_NODES = (Code.UnknownField, Code.UnknownNode, Code.CpuLimitTooLow, Code.NoGangScheduling, Code.SharedGpus)
_OWN_WORDS = re.compile(
    r"[NR]CCL (INFO|WARN|version)|: Test (CUDA|NCCL|HIP)|\b(mpirun|prterun|mpiexec|srun:|ORTE|PRTE|MPI_\w+)\W"
)


def judge(reading: Reading, context: Context) -> Result:
    """Leaves its input alone, so one reading can be judged in several contexts."""
    segments = _runs_of(reading)
    ending = termination.interruption(reading, context)
    ending_of_last = None if _exited_well(segments[-1]) else ending
    judged = [judge_run(segment, reading.launch, context, None) for segment in segments[:-1]]
    judged.append(judge_run(segments[-1], reading.launch, context, ending_of_last))
    deciding = [each for each in judged if not sweep.is_variant(each)] or judged
    # The end of the job is the benchmark's outcome, also where a variant was running.
    is_told_by_last = ending_of_last and judged[-1] is deciding[-1]
    of_job = None if is_told_by_last else ending or termination.gap(reading)

    result = _figures(segments, judged, context)
    result.bandwidth_judged = all(map(_speed_was_judged, deciding))
    by_run = _findings_by_run(judged, context)
    of_plan = [OutcomeFinding("Passed", warning) for warning in context.warnings]
    decisive = _decide(result, deciding, of_job, [*chain(*by_run), *of_plan], context)
    of_no_run = [of_job, *of_plan] if of_job else of_plan
    result.findings = _findings(by_run, result.runs or [], of_no_run, decisive) or None
    return result


def _exited_well(segment: Segment) -> bool:
    return segment.exit is not None and segment.exit.number("status") == 0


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


def _runs_of(reading: Reading) -> list[Segment]:
    """Text above a table, such as NCCL's start-up or a launcher's early attempts, belongs to that table."""
    runs: list[Segment] = []
    for segment in reading.segments:
        if runs and not runs[-1].is_run:
            runs[-1] = segment.below(runs[-1])
        else:
            runs.append(segment)
    return runs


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
    if (worst := _worst(judged)) and (throttled := _throttling_behind(worst, advice)):
        result.phase, result.reason = "Error", throttled.code
        result.message = f"The run was slow, which says nothing of the nodes: {lower_first(throttled.sentence)}"
        return throttled
    if worst:
        which = f"In {worst.run.collective}: " if len(judged) > 1 and worst.run.collective else ""
        result.phase, result.reason, result.message = worst.run.phase, worst.run.reason, which + worst.notes[0].sentence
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


def _throttling_behind(worst: JudgedRun, advice: list[OutcomeFinding]) -> OutcomeFinding | None:
    if worst.run.reason not in (Code.LowBandwidth, Code.HighLatency, Code.Timeout):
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
