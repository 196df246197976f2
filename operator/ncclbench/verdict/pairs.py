"""The result of a benchmark that ran its pairs in turns. Each pair is judged as a benchmark of its own would be."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import PairOutcome, Result
from ncclbench.findings.finding import finding
from ncclbench.logs.markers import Launch, Marker
from ncclbench.logs.segments import PairLog, Reading, Segment
from ncclbench.verdict import termination
from ncclbench.verdict.context import Context

# So that all pairs fit in a status.
_MOST_FINDINGS = 4
_MOST_READINGS = 8
_CUT_OFF = finding(Code.LogTruncated, "The launcher's log stops before its last pair ended")


def judge_each(reading: Reading, context: Context, judge: Callable[[Reading, Context], Result]) -> Result:
    """Leaves out the pairs that the end of the job cut off, as they say nothing of their nodes."""
    spec = context.spec and context.spec.model_copy(update={"nodes": 2, "pairs": None})
    own = replace(context, nodes=2, spec=spec, interruption=None)
    bounds = [*reading.pairs, PairLog(Marker("", {}), len(reading.segments), len(reading.checks))]
    pairs = [_outcome(pair, judge(_part(reading, pair, end), own)) for pair, end in pairwise(bounds) if pair.exit]
    pairs.sort(key=lambda each: each.index)
    result = Result(pairs=pairs or None, bandwidth_judged=bool(pairs) and all(each.bandwidth_judged for each in pairs))
    ending = termination.interruption(reading, context)
    asked = reading.launch.events["begin"].number("pairs") if "begin" in reading.launch.events else None
    if not ending and len(pairs) != asked:
        ending = _CUT_OFF
    short = sorted((each for each in pairs if each.phase != "Passed"), key=lambda each: each.phase != "Failed")
    findings = [each for pair in short for each in (pair.findings or [])[:1]] + ([ending.finding] if ending else [])
    findings += [each for pair in pairs for each in pair.findings or () if each.severity == "warning"]
    result.findings = list({(each.code, each.message): each for each in findings}.values()) or None
    if short and (short[0].phase == "Failed" or not ending):
        result.phase = short[0].phase
        result.reason = short[0].reason
        result.message = (
            f"{len(short)} of {len(pairs)} pairs did not pass. {listed(short[0].nodes)}: {short[0].message}"
        )
    elif ending:
        result.phase = ending.outcome
        result.reason = ending.code
        result.message = ending.sentence
    else:
        result.phase = "Passed"
        result.reason = Code.Completed.value
        result.message = f"{counted(len(pairs), 'pair')} passed."
    return result


def _nodes(pair: PairLog) -> list[str]:
    return pair.marker.values.get("nodes", "").split(",")


def _part(reading: Reading, pair: PairLog, end: PairLog) -> Reading:
    """Returns what the launcher of a benchmark on only this pair would have printed."""
    assert pair.exit
    launch = reading.launch
    names = _nodes(pair)
    begin = launch.events["begin"].values if "begin" in launch.events else {}
    events = {"begin": Marker("begin", begin | pair.marker.values | {"nodes": "2"}), "end": pair.exit}
    workers = [worker for name in names for worker in launch.workers if worker.values.get("node") == name]
    readings = [each for each in launch.readings if each.values.get("node") in names]
    return replace(
        reading,
        segments=reading.segments[pair.first_segment : end.first_segment] or [Segment()],
        launch=Launch(events, workers, readings),
        checks=reading.checks[pair.first_check : end.first_check],
        pairs=[],
    )


def _outcome(pair: PairLog, result: Result) -> PairOutcome:
    assert result.phase in ("Passed", "Failed", "Error")
    brief = {"rows": None, "environment": None, "expectation": None}
    return PairOutcome(
        index=pair.marker.number("index") or 0,
        nodes=_nodes(pair),
        phase=result.phase,
        reason=result.reason,
        message=result.message,
        bandwidth_judged=result.bandwidth_judged,
        runs=[run.model_copy(update=brief) for run in result.runs or ()] or None,
        checks=result.checks,
        findings=(result.findings or [])[:_MOST_FINDINGS] or None,
        readings=(result.readings or [])[:_MOST_READINGS] or None,
    )
