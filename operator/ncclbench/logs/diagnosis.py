"""Finds the causes in one run's lines, and puts the root cause first."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from itertools import islice, pairwise

from ncclbench.logs import causes
from ncclbench.logs.facts import Facts
from ncclbench.logs.lines import Line
from ncclbench.logs.rules import CAUSES_OF_FALLBACK, RULES, DiagnosisInput
from ncclbench.logs.search import Search
from ncclbench.logs.segments import SIGN_OF_FAILURE, Segment

_TELLING = (
    re.compile(r"NCCL WARN|: Test (CUDA|NCCL|HIP|timeout)"),
    re.compile(r"(?i)\b(\w*error|fatal|failed|failure|abort(ed)?|signal|denied|cannot|unable)\b"),
)
# A header shows that the ranks were started, after whatever had kept them from it.
_TIER_OF_LAUNCH = 10
_TIER_OF_CLUES = 92
TIER_OF_FINISHED_RUNS = 100
_CRASH = re.compile(r"Test \w+ failure|exited on signal|srun: error: |Segmentation fault|error while loading shared")
_KINDS = ("signatures", "notices", "clues")
_LINES_OF_A_BANNER = 8
_MOST_WORDINGS = 200


@dataclass(frozen=True)
class Diagnosis:
    cause: causes.Cause
    lines: list[Line]
    """The first is the evidence; together they name the hosts."""
    from_clues: bool = False

    @property
    def tier(self) -> int:
        return _TIER_OF_CLUES if self.from_clues else self.cause.tier


# For each cause, the lines that hold one kind of its texts.
_Matches = dict[str, list[Line]]


def diagnose(
    segment: Segment, facts: Facts, nodes: int | None, fabric: str | None, env: dict[str, str]
) -> list[Diagnosis]:
    found, run = candidates(segment, facts, nodes, fabric, env)
    return _root_cause_first(found, segment.all_lines, run)


def candidates(
    segment: Segment, facts: Facts, nodes: int | None, fabric: str | None, env: dict[str, str]
) -> tuple[list[Diagnosis], DiagnosisInput]:
    """Returns every cause that the lines show, also those that only follow from another."""
    signed, noticed, clued = _match(segment.all_lines)
    run = DiagnosisInput(segment.table, facts, nodes, fabric, signed, noticed, env | facts.settings)
    found = []
    for code, cause in causes.catalogue().items():
        evidence = RULES[code](run) if code in RULES else signed[code] + noticed[code]
        if evidence := _not_disproved(evidence, cause, segment, run):
            found.append(Diagnosis(cause, evidence))
    return found + _from_clues(clued, segment), run


def names_a_cause(text: str) -> bool:
    """Says whether the text holds a signature or a clue of any cause."""
    search, by_hint = _texts_by_hint()
    entries = (entry for hint in search.found_in(f"{text} ") for entry in by_hint[hint])
    return any(kind != "notices" and _evidence(signature, cause, text, "") for kind, signature, cause in entries)


def _from_clues(clued: _Matches, segment: Segment) -> list[Diagnosis]:
    table = segment.table
    if table.has_footer or not any(clued.values()) or (table.rows and not shows_failure(segment)):
        return []
    _, last_row = segment.rows_at or (0, 0)
    late = [line for line in segment.all_lines[last_row:] if not line.is_info]
    texts, fatal = {line.text for line in late}, _fatal_by_nccls_word(late)
    found = []
    for code, lines in clued.items():
        cause = causes.catalogue()[code]
        is_past = cause.tier <= _TIER_OF_LAUNCH and table.has_header
        telling = [
            line for line in lines if line.text in fatal or (line.text in texts and not causes.is_harmless(line.text))
        ]
        if telling and not is_past:
            found.append(Diagnosis(cause, telling, from_clues=True))
    return found


def _fatal_by_nccls_word(lines: list[Line]) -> set[str]:
    """Those that NCCL quotes as its last error, or that its own failure follows on the same host."""
    found = {line.text for line in lines if "Test NCCL failure" in line.text}
    for before, after in pairwise(lines):
        if before.text.endswith("Last error:"):
            found.add(after.text)
        elif "unhandled system error" in after.text and after.host in (None, before.host):
            found.add(before.text)
    return found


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

    def rank(each: Diagnosis) -> tuple[int, bool, int]:
        is_doubtful = each.from_clues and causes.is_harmless(each.lines[0].text)
        return each.tier, is_doubtful, first_at.get(each.lines[0].text, len(lines))

    found = sorted(found, key=rank)
    # What the run survived, such as the cause of a fallback, ranks below any error that then stopped it.
    fatal, survived = [], []
    for each in found:
        if each.cause.tier >= TIER_OF_FINISHED_RUNS or (_led_to_fallback(each.cause, run) and not each.from_clues):
            survived.append(each)
        else:
            fatal.append(each)
    return _without_fallout(fatal) + _without_fallout(survived)


def _without_fallout(found: list[Diagnosis]) -> list[Diagnosis]:
    """What else would have stopped the run follows from the first such cause."""
    stopping = [each for each in found if each.cause.stops_the_run or each.from_clues]
    return [each for each in found if each not in stopping[1:]]


@cache
def _texts_by_hint() -> tuple[Search, dict[str, list[tuple[str, causes.Signature, causes.Cause]]]]:
    by_hint = defaultdict(list)
    for cause in causes.catalogue().values():
        for kind in _KINDS:
            for signature in getattr(cause, kind):
                by_hint[signature.hint].append((kind, signature, cause))
    return Search(by_hint), by_hint


def _match(lines: list[Line]) -> list[_Matches]:
    """In the order of _KINDS."""
    search, by_hint = _texts_by_hint()
    matches: dict[str, _Matches] = {kind: {code: [] for code in causes.catalogue()} for kind in _KINDS}
    for index, line in enumerate(lines):
        rest = _wrapped_rest(lines, index)
        for hint in dict.fromkeys(search.found_in(f"{line.text} {rest} ")):
            for kind, signature, cause in by_hint[hint]:
                if line.is_info and kind != "notices":
                    continue
                if evidence := _evidence(signature, cause, line.text, rest):
                    host = line.host or _host_near(lines, index)
                    matches[kind][cause.code].append(Line(evidence, host, line.rank, line.is_info))
    return list(matches.values())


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
        if matching := _each_wording([line for line in lines if pattern.search(line.text)]):
            return sorted(matching, key=lambda line: (causes.is_harmless(line.text), causes.is_symptom(line.text)))[
                :most
            ]
    return lines[-most:]


def _each_wording(lines: list[Line]) -> list[Line]:
    first: dict[str, Line] = {}
    for line in lines:
        first.setdefault(re.sub(r"\d", "", line.text), line)
    return list(islice(first.values(), _MOST_WORDINGS))


def unexplained_warnings(segment: Segment) -> list[Line]:
    """Those that are neither harmless nor a text of any cause."""
    warnings = _each_wording([line for line in segment.all_lines if "NCCL WARN" in line.text])
    known = {line.text for matches in _match(warnings)[:2] for lines in matches.values() for line in lines}
    return [line for line in warnings if line.text not in known and not causes.is_harmless(line.text)]


def shows_failure(segment: Segment) -> bool:
    """Whether the log itself says that the run failed."""
    lines = segment.all_lines
    first_row, last_row = segment.rows_at or (0, 0)
    late = [] if segment.table.has_footer else [line.text for line in lines[last_row:] if not line.is_info]
    warned = any("NCCL WARN" in text and not causes.is_harmless(text) for text in late)
    return (
        warned
        or any(map(causes.is_symptom, late))
        or any(SIGN_OF_FAILURE.search(line.text) for line in lines[first_row:])
    )


def earlier_failure(segment: Segment) -> Line | None:
    """Of a command above a whole table. A launcher that was retried until it could connect is not one."""
    above = segment.lines[: segment.rows_at[0] if segment.rows_at else 0]
    return next((line for line in above if _CRASH.search(line.text)), None)
