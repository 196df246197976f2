"""Finds the causes in one run's lines, and puts the root cause first."""

import re
from dataclasses import dataclass

from ncclbench.logs import causes
from ncclbench.logs.facts import Facts
from ncclbench.logs.lines import Line
from ncclbench.logs.rules import CAUSES_OF_FALLBACK, RULES, DiagnosisInput
from ncclbench.logs.segments import SIGN_OF_FAILURE, Segment

_TELLING = (
    re.compile(r"NCCL WARN|: Test (CUDA|NCCL|HIP|timeout)"),
    re.compile(r"(?i)\b(error|fatal|failed|failure|abort(ed)?|signal|denied|cannot|unable)\b"),
)
# A header shows that the ranks were started, after whatever had kept them from it.
_TIER_OF_LAUNCH = 10
_TIER_OF_FINISHED_RUNS = 100
_CRASH = re.compile(r"Test \w+ failure|exited on signal|srun: error: |Segmentation fault|error while loading shared")
_LINES_OF_A_BANNER = 8


@dataclass(frozen=True)
class Diagnosis:
    cause: causes.Cause
    lines: list[Line]
    """The first is the evidence; together they name the hosts."""


def diagnose(
    segment: Segment, facts: Facts, nodes: int | None, fabric: str | None, env: dict[str, str]
) -> list[Diagnosis]:
    signed, noticed = _match(segment.all_lines)
    run = DiagnosisInput(segment.table, facts, nodes, fabric, signed, noticed, env | facts.settings)
    found = []
    for code, cause in causes.catalogue().items():
        evidence = RULES[code](run) if code in RULES else signed[code] + noticed[code]
        if evidence := _not_disproved(evidence, cause, segment, run):
            found.append(Diagnosis(cause, evidence))
    return _root_cause_first(found, segment.all_lines, run)


def _led_to_fallback(cause: causes.Cause, run: DiagnosisInput) -> bool:
    return cause.code in CAUSES_OF_FALLBACK and run.fell_back


def _not_disproved(evidence: list[Line], cause: causes.Cause, segment: Segment, run: DiagnosisInput) -> list[Line]:
    """Without the lines that the run got past: those above a finished table, or a launch's above the header."""
    if not evidence:
        return []
    is_whole = segment.table.has_footer and segment.table.rows
    if is_whole and cause.stops_the_run and not _led_to_fallback(cause, run):
        start = segment.footer_at
    elif cause.tier <= _TIER_OF_LAUNCH:
        start = segment.header_at
    else:
        return evidence
    later = tuple({line.text for line in segment.all_lines[start:]})
    return [line for line in evidence if line.text.startswith(later)]


def _root_cause_first(found: list[Diagnosis], lines: list[Line], run: DiagnosisInput) -> list[Diagnosis]:
    first_at = {line.text: index for index, line in reversed(list(enumerate(lines)))}
    found = sorted(found, key=lambda each: (each.cause.tier, first_at.get(each.lines[0].text, len(lines))))
    # What the run survived, such as the cause of a fallback, ranks below any error that then stopped it.
    fatal, survived = [], []
    for each in found:
        if each.cause.tier >= _TIER_OF_FINISHED_RUNS or _led_to_fallback(each.cause, run):
            survived.append(each)
        else:
            fatal.append(each)
    return _without_fallout(fatal) + _without_fallout(survived)


def _without_fallout(found: list[Diagnosis]) -> list[Diagnosis]:
    """What else would have stopped the run follows from the first such cause."""
    root = next((each for each in found if each.cause.stops_the_run), None)
    return [each for each in found if each is root or not each.cause.stops_the_run]


def _match(lines: list[Line]) -> tuple[dict[str, list[Line]], dict[str, list[Line]]]:
    """For each cause, the lines with its signatures and those with its notices."""
    catalogue = causes.catalogue().values()
    signed: dict[str, list[Line]] = {cause.code: [] for cause in catalogue}
    noticed: dict[str, list[Line]] = {cause.code: [] for cause in catalogue}
    notices = [(each.hint, each, cause, noticed) for cause in catalogue for each in cause.notices]
    signatures = [(each.hint, each, cause, signed) for cause in catalogue for each in cause.signatures]
    everything = notices + signatures
    for index, line in enumerate(lines):
        rest = _wrapped_rest(lines, index)
        text = f"{line.text} {rest} "
        for hint, signature, cause, matches in notices if line.is_info else everything:
            if hint in text and (evidence := _evidence(signature, cause, line.text, rest)):
                matches[cause.code].append(
                    Line(evidence, line.host or _host_near(lines, index), line.rank, line.is_info)
                )
    return signed, noticed


def _wrapped_rest(lines: list[Line], index: int) -> str:
    """The next line, where it may carry this one on. mpirun wraps its messages, at places that differ by version."""
    pair = lines[index : index + 2]
    if len(pair) < 2 or any(line.host or line.is_info for line in pair):
        return ""
    return pair[1].text


def _evidence(signature: causes.Signature, cause: causes.Cause, text: str, rest: str) -> str | None:
    if any(exception.is_in(text) for exception in cause.unless):
        return None
    if signature.is_in(f"{text} "):
        return text
    # A signature with a gap could join two lines that have nothing to do with each other.
    is_wrapped = len(signature.pieces) == 1 and signature.is_in(f"{text} {rest} ") and not signature.is_in(f"{rest} ")
    return f"{text} {rest}".strip() if is_wrapped else None


def _host_near(lines: list[Line], index: int) -> str | None:
    """The node that mpirun names in the banner of this line."""
    if lines[index].is_info:
        return None
    nearby = [lines[index]]
    if lines[index].text.startswith(("signal ", "on signal ", "exited on ")):
        nearby += lines[max(index - 1, 0) : index]
    for line in lines[index + 1 : index + _LINES_OF_A_BANNER]:
        if line.text.startswith("----"):
            break
        if line.text.startswith(causes.NODE_HINTS):
            nearby.append(line)
    matches = (causes.NODE_IN_MESSAGE.search(line.text) for line in nearby)
    return next((match[1] or match[2] for match in matches if match), None)


def telling_lines(segment: Segment, most: int = 5) -> list[Line]:
    """Where no cause is known: the first warnings, else the first errors, else the last lines."""
    lines = [line for line in segment.all_lines if not line.is_info and line.text.strip("-#")]
    for pattern in _TELLING:
        if matching := [line for line in lines if pattern.search(line.text)]:
            return list({re.sub(r"\d", "", line.text): line for line in reversed(matching)}.values())[::-1][:most]
    return lines[-most:]


def shows_failure(segment: Segment) -> bool:
    """Whether the log itself says that the run failed."""
    lines = segment.all_lines
    first_row, last_row = segment.rows_at or (0, 0)
    warned = not segment.table.has_footer and any("NCCL WARN" in line.text for line in lines[last_row:])
    return warned or any(SIGN_OF_FAILURE.search(line.text) for line in lines[first_row:])


def earlier_failure(segment: Segment) -> Line | None:
    """Of a command above a whole table. A launcher that was retried until it could connect is not one."""
    above = segment.lines[: segment.rows_at[0] if segment.rows_at else 0]
    return next((line for line in above if _CRASH.search(line.text)), None)
