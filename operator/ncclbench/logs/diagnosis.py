"""Finds the causes in one run's lines, and puts the root cause first."""

import re
from dataclasses import dataclass

from ncclbench.logs import causes
from ncclbench.logs.facts import Facts
from ncclbench.logs.lines import Line
from ncclbench.logs.rules import CAUSES_OF_FALLBACK, RULES, Situation
from ncclbench.logs.segments import SIGN_OF_FAILURE, Segment

_TELLING = (
    re.compile(r"NCCL WARN|: Test (CUDA|NCCL|HIP|timeout)"),
    re.compile(r"(?i)\b(error|fatal|failed|failure|abort(ed)?|signal|denied|cannot|unable)\b"),
)
# A header shows that the ranks were started, after whatever had kept them from it.
_TIER_OF_LAUNCH = 10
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
    lines = [*segment.lines, *segment.last_lines]
    catalogue = causes.catalogue()
    signed, noticed = _match(lines)
    situation = Situation(segment.table, facts, nodes, fabric, signed, noticed, env | facts.settings)
    place = {line.text: index for index, line in reversed(list(enumerate(lines)))}
    after_footer = {line.text for line in lines[segment.footer_at :]}
    after_header = {line.text for line in lines[segment.header_at :]}
    found = []
    for code, cause in catalogue.items():
        evidence = RULES[code](situation) if code in RULES else signed[code] + noticed[code]
        outlasts = not cause.stops_the_run or (code in CAUSES_OF_FALLBACK and situation.fell_back)
        if segment.table.has_footer and segment.table.rows and not outlasts:
            evidence = [line for line in evidence if any(line.text.startswith(late) for late in after_footer)]
        elif cause.tier <= _TIER_OF_LAUNCH:
            evidence = [line for line in evidence if any(line.text.startswith(late) for late in after_header)]
        if evidence:
            found.append(Diagnosis(cause, evidence))

    def precedence(each: Diagnosis) -> tuple[bool, int, int]:
        # A fallback's cause ranks below any error that then stopped the run.
        survived = each.cause.code in CAUSES_OF_FALLBACK and situation.fell_back
        return survived or each.cause.tier >= 100, each.cause.tier, place.get(each.lines[0].text, len(lines))

    found.sort(key=precedence)
    # What else would have stopped the run is fallout from the first such cause.
    stopping = [each for each in found if each.cause.stops_the_run and not precedence(each)[0]]
    behind_fallback = [each for each in found if each.cause.stops_the_run and precedence(each)[0]]
    fallout = {each.cause.code for each in (*stopping[1:], *behind_fallback[1:])}
    return [each for each in found if each.cause.code not in fallout]


def _match(lines: list[Line]) -> tuple[dict[str, list[Line]], dict[str, list[Line]]]:
    catalogue = causes.catalogue()
    signed: dict[str, list[Line]] = {code: [] for code in catalogue}
    noticed: dict[str, list[Line]] = {code: [] for code in catalogue}
    notices = [(notice.hint, notice, cause, noticed) for cause in catalogue.values() for notice in cause.notices]
    signatures = [(each.hint, each, cause, signed) for cause in catalogue.values() for each in cause.signatures]
    for index, line in enumerate(lines):
        following = lines[index + 1] if index + 1 < len(lines) else line
        # mpirun wraps its messages, at places that differ between versions.
        wrapped = following is not line and not (line.host or following.host or line.is_info or following.is_info)
        text = f"{line.text} {following.text} " if wrapped else f"{line.text} "
        for hint, signature, cause, matches in notices if line.is_info else notices + signatures:
            if hint not in text or not signature.is_in(text):
                continue
            whole = signature.is_in(f"{line.text} ")
            if not whole and (len(signature.pieces) > 1 or signature.is_in(f"{following.text} ")):
                continue
            if not any(exception.is_in(line.text) for exception in cause.unless):
                evidence = line.text if whole else text.strip()
                host = line.host or _host_near(lines, index)
                matches[cause.code].append(Line(evidence, host, line.rank, line.is_info))
    return signed, noticed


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
    lines = [line for line in (*segment.lines, *segment.last_lines) if not line.is_info and line.text.strip("-#")]
    for pattern in _TELLING:
        if matching := [line for line in lines if pattern.search(line.text)]:
            return list({re.sub(r"\d", "", line.text): line for line in reversed(matching)}.values())[::-1][:most]
    return lines[-most:]


def shows_failure(segment: Segment) -> bool:
    """Whether the log itself says that the run failed."""
    lines, (first_row, last_row) = [*segment.lines, *segment.last_lines], segment.rows_at or (0, 0)
    warned = not segment.table.has_footer and any("NCCL WARN" in line.text for line in lines[last_row:])
    return warned or any(SIGN_OF_FAILURE.search(line.text) for line in lines[first_row:])


def earlier_failure(segment: Segment) -> Line | None:
    """Of a command above a whole table. A launcher that was retried until it could connect is not one."""
    above = segment.lines[: segment.rows_at[0] if segment.rows_at else 0]
    return next((line for line in above if _CRASH.search(line.text)), None)
