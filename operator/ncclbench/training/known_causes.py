"""The causes of the catalogue that a job's lines show, and whom each blames."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.diagnosis import Culprit
from ncclbench.logs import causes, diagnosis, facts
from ncclbench.logs.lines import Line, line_of
from ncclbench.logs.rules import CAUSES_OF_FALLBACK, DiagnosisInput
from ncclbench.logs.segments import Segment
from ncclbench.training.origin import Origin
from ncclbench.training.places import Places
from ncclbench.training.signs import Message, Raised, Signs

_PEER = re.compile(r"(?:from peer|onnect to|remote peer) (?:::ffff:)?([\w.-]+)<\d")
_OF_AN_ERROR = re.compile(r"WARN|[Ee]rror|ERROR|[Ff]ail|timed out")


@dataclass(frozen=True)
class Known:
    origin: Origin
    tier: int
    is_from_clues: bool
    was_survived: bool
    """Whether the job went on after it, as after a fall-back to sockets."""


def find(signs: Signs, places: Places, raised: list[Raised], has_failed: bool) -> tuple[list[Known], facts.Facts]:
    """Returns them, root first. `raised` are the exceptions that ended a process."""
    fatal = {each.text: each for each in raised}
    caught = {line_of(each.text, None, None).text for each in signs.raised if each.text not in fatal}
    messages = [each for each in signs.messages if each.line.text not in caught]
    # An exception with no label may since have found its rank.
    texts = {line_of(text, None, None).text for text in fatal}
    messages = [each for each in messages if each.line.text not in texts]
    messages += [Message(each.process, line_of(each.text, None, None), True) for each in raised]
    by_line = {_placed(each, places): each for each in messages}
    lines = list(by_line)
    logged = facts.gather([line for line in lines if line.is_info or "CCL version" in line.text])
    hosts = {line.host for line in lines if line.is_info and line.host}
    found, run = diagnosis.candidates(Segment(lines=lines), logged, len(hosts) or None, None, {})
    if run.socket_lines and not run.fell_back and len(hosts) > 1 and run.settings.get("NCCL_NET") != "Socket":
        # Whoever asks why a job is slow must hear of sockets, even if nothing shows that a fast fabric was meant.
        found.append(diagnosis.Diagnosis(causes.catalogue()[Code.TcpFallback], run.socket_lines))
    waited = {places.rank(each.process) for each in signs.waits if each.kind == "timeout"} - {None}
    known = []
    for each in sorted(found, key=lambda each: each.tier):
        was_survived = each.cause.tier >= diagnosis.TIER_OF_FINISHED_RUNS or (
            each.cause.code in CAUSES_OF_FALLBACK and run.fell_back
        )
        own = [line for line in each.lines if was_survived or _counts(line, each, by_line, waited, has_failed)]
        if own:
            origin = _origin(replace(each, lines=own), by_line, places, run)
            known.append(Known(origin, each.tier, each.from_clues, was_survived))
    return known, logged


def _placed(message: Message, places: Places) -> Line:
    return replace(message.line, host=places.host(message.process), rank=places.rank(message.process))


def _counts(
    line: Line, found: diagnosis.Diagnosis, messages: dict[Line, Message], waited: set[int | None], has_failed: bool
) -> bool:
    """Says whether the line may have stopped the job. A job's log is long, and holds much that it got past."""
    is_last = line not in messages or messages[line].is_near_the_end
    if found.from_clues:
        if has_failed:
            return is_last or "NCCL WARN" in line.text
        return is_last and bool(_OF_AN_ERROR.search(line.text))
    if found.cause.layer == "job" and line.rank in waited:
        return False
    return is_last or has_failed or found.cause.layer == "gpu"


def _origin(found: diagnosis.Diagnosis, messages: dict[Line, Message], places: Places, run: DiagnosisInput) -> Origin:
    cause = found.cause
    evidence = found.lines[0].text
    hosts = list(dict.fromkeys(line.host for line in found.lines if line.host))
    origin = Origin(cause.code, cause.layer, cause.message, evidence, hosts=hosts)
    if cause.bystander:
        return _of_links(origin, found.lines, places)
    everyone = {line.host for line in messages if line.is_info}
    is_of_the_job = found.lines[0].is_info and everyone <= {*hosts, None}
    if is_of_the_job or (run.nodes and not hosts):
        return origin
    culprits = []
    for line in found.lines:
        log = messages[line].process.stream.file if line in messages else None
        rank = None if line.is_info else line.rank
        culprits.append(Culprit(rank=rank, host=line.host, evidence=line.text, log=log))
    return replace(origin, culprits=culprits)


def _of_links(origin: Origin, lines: list[Line], places: Places) -> Origin:
    """Blames a host only if it is an end of every link that failed, with two partners or more."""
    partners: dict[str, set[str]] = defaultdict(set)
    for line in lines:
        if line.host and (match := _PEER.search(line.text)) and (peer := places.named(match[1])) != line.host:
            partners[line.host].add(peer)
            partners[peer].add(line.host)
    if not partners:
        return origin
    names = [name for name in partners if not re.fullmatch(r"[\d.]+", name)]
    for host, own in partners.items():
        # Two addresses may be those of one host.
        is_common = len(own) == len(partners) - 1 and all(partners[other] == {host} for other in own)
        if is_common and len(own & set(names)) > 1 and origin.code == Code.IbRetryExceeded:
            what = f"{origin.what}; every link that failed has one end there"
            return replace(origin, what=what, culprits=[Culprit(host=host, evidence=origin.evidence)])
    what = f"{origin.what}. It was between {listed(partners, 4)}, and the logs cannot tell which end is at fault"
    return replace(origin, what=what, hosts=names)
