"""The result of a whole log."""

import re

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.result import Finding, Result, Run
from ncclbench.logs.segments import Reading, Segment
from ncclbench.platforms.settings import Settings
from ncclbench.verdict import endings, speed, sweep
from ncclbench.verdict.context import Context, of_benchmark
from ncclbench.verdict.notes import Note, lower_first
from ncclbench.verdict.run import JudgedRun, judge_run

_SEVERITIES = ("error", "warning", "info")
_OWN_WORDS = re.compile(
    r"[NR]CCL (INFO|WARN|version)|: Test (CUDA|NCCL|HIP)|\b(mpirun|prterun|mpiexec|srun:|ORTE|PRTE|MPI_\w+)\W"
)


def judge(reading: Reading, context: Context) -> Result:
    ending = endings.interruption(reading, context)
    segments = _runs_of(reading)
    stopped_run = ending and not (segments[-1].exit and segments[-1].exit.number("status") == 0)
    judged = [
        judge_run(segment, reading.launch, context, ending if stopped_run and segment is segments[-1] else None)
        for segment in segments
    ]
    deciding = [each for each in judged if not sweep.is_variant(each)] or judged
    # The end of the job is the benchmark's outcome, also where a variant was running.
    of_job = None if stopped_run and judged[-1] is deciding[-1] else ending or endings.gap(reading)
    # What a launcher printed before any run is evidence, but no run.
    shown = [each.run for each, segment in zip(judged, segments, strict=True) if _is_run(segment)]
    first = judged[0].run
    result = Result(
        peak_busbw_gbps=first.peak_busbw_gbps,
        expected_busbw_gbps=first.expected_busbw_gbps,
        percent_of_expected=first.percent_of_expected,
        runs=shown or None,
        environment=first.environment if first.environment and first.environment.dump() else None,
        bandwidth_judged=all(map(_speed_was_judged, deciding)),
        sweep=sweep.result(judged, context),
    )
    planned = [Note("Passed", finding) for finding in context.warnings]
    notes = [sweep.advice(each, judged[0], context) if sweep.is_variant(each) else each.notes for each in judged]
    advice = [*(each for own in notes for each in own), *planned]
    decisive = _decide(result, deciding, of_job, advice)
    if not decisive and context.expect.fail_on_warning:
        decisive = _fail_on_warning(result, advice)
    if result.sweep and result.phase == "Passed":
        result.message = f"{result.message}{sweep.summary(result.sweep)}"
    result.findings = _findings(notes, shown, [*filter(None, [of_job]), *planned], decisive) or None
    common = first.environment
    for run in shown:
        run.environment = None if run.environment == common and not result.sweep else run.environment
    return result


def judge_benchmark(reading: Reading, benchmark: NcclBenchmark, settings: Settings, ending: Note | None) -> Result:
    return judge(reading, of_benchmark(benchmark, settings.catalogue, ending))


def is_about_a_run(reading: Reading, result: Result) -> bool:
    """False for a file that has nothing to do with nccl-tests."""
    if (
        result.runs
        or reading.launch.events
        or reading.has_debug_lines
        or result.reason not in ("NoResults", "UnknownFailure")
    ):
        return True
    return any(_OWN_WORDS.search(line.text) for segment in reading.segments for line in segment.lines)


def _is_run(segment: Segment) -> bool:
    return bool(segment.marker or segment.table.rows or segment.table.seen)


def _runs_of(reading: Reading) -> list[Segment]:
    """Text above a table, such as NCCL's start-up or a launcher's early attempts, belongs to that table."""
    runs: list[Segment] = []
    for segment in reading.segments:
        if runs and not _is_run(runs[-1]):
            above = runs.pop()
            lines = [*above.lines, *above.last_lines]
            segment.lines[:0] = lines
            if segment.footer_at is not None:
                segment.footer_at += len(lines)
            if segment.rows_at:
                segment.rows_at = segment.rows_at[0] + len(lines), segment.rows_at[1] + len(lines)
            segment.header_at += len(lines) * segment.table.has_header
        runs.append(segment)
    return runs


def _speed_was_judged(judged: JudgedRun) -> bool:
    codes = {each.code for each in judged.notes}
    return speed.NOT_JUDGED not in codes and (
        judged.run.phase == "Passed" or bool(codes & {speed.TOO_SLOW, "HighLatency"})
    )


def _decide(result: Result, judged: list[JudgedRun], of_job: Note | None, advice: list[Note]) -> Note | None:
    """Sets the outcome. Failed outranks Error, as something was learned about the nodes."""
    for phase in ("Failed", "Error"):
        if worst := next((each for each in judged if each.run.phase == phase), None):
            which = f"In {worst.run.collective}: " if len(judged) > 1 and worst.run.collective else ""
            result.phase, result.reason = worst.run.phase, worst.run.reason
            result.message = which + worst.notes[0].sentence
            return worst.notes[0]
    if of_job:
        result.phase, result.reason, result.message = of_job.outcome, of_job.code, of_job.sentence
        return of_job
    result.phase, result.reason, result.message = "Passed", "Completed", _summary(judged, advice)
    return None


def _fail_on_warning(result: Result, notes: list[Note]) -> Note | None:
    doubt = next((each for each in notes if each.finding.severity == "warning" or each.code == speed.NOT_JUDGED), None)
    if doubt:
        result.phase, result.reason = "Failed", doubt.code
        result.message = f"With failOnWarning: {lower_first(doubt.sentence)}"
    return doubt


def _summary(judged: list[JudgedRun], notes: list[Note]) -> str:
    run = judged[0].run
    where = f" on {run.nodes} node{'s' * (run.nodes != 1)}" if run.nodes else ""
    text = f"{run.collective or 'The run'} reached {run.peak_busbw_gbps:g} GB/s{where}"
    if run.percent_of_expected is not None:
        text += f", {run.percent_of_expected}% of the expected {run.expected_busbw_gbps:g}"
    if len(judged) > 1 and not run.variant:
        text += f", and all {len(judged)} runs passed"
    if warnings := list(dict.fromkeys(each.code for each in notes if each.finding.severity == "warning")):
        text += f", with warning {', '.join(warnings)}"
    if unjudged := next((each.finding.message for each in notes if each.code == speed.NOT_JUDGED), None):
        return f"{text}; {lower_first(unjudged)}"
    return f"{text}."


def _findings(notes: list[list[Note]], shown: list[Run], of_job: list[Note], decisive: Note | None) -> list[Finding]:
    """Each once, with the first run that it was found in."""
    places: list[tuple[Note, int | None]] = [(each, None) for each in of_job]
    places += [(each, index if shown else None) for index, one in enumerate(notes) for each in one]
    places.sort(key=lambda place: (place[0] is not decisive, _SEVERITIES.index(place[0].finding.severity)))
    if not shown:  # an excerpt is given for what its lines show, and that it has no table is the least of that
        places.sort(key=lambda place: place[0].code == "NoResults")
    unique: dict[tuple[str, str], Finding] = {}
    for each, index in places:
        unique.setdefault((each.code, each.finding.message), each.finding.model_copy(update={"run": index}))
    return list(unique.values())
