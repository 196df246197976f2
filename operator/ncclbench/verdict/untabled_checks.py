"""Reads the checks of the PyTorch program that print lines of their own, and no table."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ncclbench.findings.finding import OutcomeFinding, lower_first
from ncclbench.logs import reader
from ncclbench.logs.markers import Launch, Marker
from ncclbench.logs.segments import CheckLog, Reading, Segment
from ncclbench.verdict import hangs
from ncclbench.verdict.context import Context
from ncclbench.verdict.run import judge_run
from ncclbench.verdict.survey import DeviceSurvey
from ncclbench.verdict.tracing import Tracer

_FIGURE = r"\d{1,9}(?:\.\d{1,12})?(?:e[-+]\d\d)?"
_COUNT = r"\d{1,15}"
_LINES = {
    "compute": re.compile(
        rf"# Compute device (?P<index>{_COUNT}) \[(?P<bus>\S*)\] tflops (?P<tflops>{_FIGURE}) "
        rf"copy (?P<copy>{_FIGURE}) wrong (?P<wrong>{_COUNT}) (?P<model>.+)"
    ),
    "groups": re.compile(
        rf"# Group of (?P<kind>\w+) (?P<collective>\w+) first (?P<first>\d{{1,6}}) stride (?P<stride>[1-9]\d{{0,5}}) "
        rf"ranks (?P<ranks>[1-9]\d{{0,5}}) size (?P<size>{_COUNT}) busbw (?P<busbw>{_FIGURE}) wrong (?P<wrong>{_COUNT})"
    ),
}


@dataclass(frozen=True)
class UntabledCheck:
    name: str
    marker: Marker
    lines: list[re.Match[str]]
    segment: Segment
    trouble: OutcomeFinding | None
    """Why it did not run to its end. Wrong values are in its lines."""


def read(
    reading: Reading, context: Context, survey: DeviceSurvey, tracer: Tracer, ending: OutcomeFinding | None
) -> list[UntabledCheck]:
    found = []
    for log in reading.checks:
        name = log.marker.values.get("name", "")
        if name not in _LINES:
            continue
        lines = list(filter(None, map(_LINES[name].search, log.lines)))
        segment = replace(reader.read_bytes("\n".join(log.lines).encode()).runs()[-1], exit=log.exit)
        trouble: OutcomeFinding | None
        if stalled := log.exit and log.exit.number("stalled"):
            message = f"The ranks made no progress for {stalled} s in the {name} check"
            trouble = hangs.with_place(message, reading.launch, survey, tracer.of_hang())
        elif _is_whole(log, lines, reading.launch):
            trouble = None
        else:
            # The survivors of an eviction print errors that accuse the fabric.
            trouble = ending or _cause(name, segment, reading.launch, context)
        found.append(UntabledCheck(name, log.marker, lines, segment, trouble))
    return found


def model_in(lines: Iterable[str]) -> str:
    """Returns the first device's model in the output of a compute check."""
    return next((line["model"].strip() for line in filter(None, map(_LINES["compute"].search, lines))), "")


def _is_whole(log: CheckLog, lines: list[re.Match[str]], launch: Launch) -> bool:
    begin = launch.events.get("begin")
    wanted = log.marker.number("groups") or (begin and begin.number("slots")) or 1
    if not log.exit or len(lines) < wanted:
        return False
    return not log.exit.number("status") or any(int(line["wrong"]) for line in lines)


def _cause(name: str, segment: Segment, launch: Launch, context: Context) -> OutcomeFinding:
    own = Context(platform=context.platform, env=context.setup(None).env or {}, is_a_check=True)
    cause = judge_run(segment, replace(launch, events={}), own, None).notes[0]
    message = f"In the {name} check, {lower_first(cause.finding.message)}"
    return replace(cause, finding=cause.finding.model_copy(update={"message": message}))
