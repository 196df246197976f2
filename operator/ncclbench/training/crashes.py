"""The faults that a process suffered by itself: exceptions and kills."""

import re
from collections import defaultdict

from ncclbench.api.codes import Code
from ncclbench.api.diagnosis import Culprit, Layer
from ncclbench.logs import causes
from ncclbench.training.origin import Origin
from ncclbench.training.places import Places, key_of
from ncclbench.training.signs import Exit, Process, Raised, Signs

_OF_THE_SETUP = re.compile(r"ModuleNotFoundError|ImportError|No space left on device|Disk quota exceeded")
# A shell and a container exit with 128 plus the signal's number.
_SIGNALS = {-9: "SIGKILL", -11: "SIGSEGV", -7: "SIGBUS", 139: "SIGSEGV", 135: "SIGBUS"}
_ABORTED = (-6, 134)


def fatal_exceptions(signs: Signs, places: Places) -> list[Raised]:
    """Returns those that ended a process. Programs also print exceptions that they catch."""
    fatal = [each for each in signs.raised if each.is_fatal]
    has_labels = bool(fatal) or any(each.process.rank is not None for each in signs.waits)
    unexplained = _exits_without_last_words(signs, places)
    last_wait = {each.process.stream: each.position for each in signs.waits}
    with_exits = {key_of(each.process.stream) for each in signs.exits}
    unlabelled: dict[Process, list[Raised]] = defaultdict(list)
    for each in signs.raised:
        if not each.is_fatal:
            unlabelled[each.process].append(each)
    for process, own in unlabelled.items():
        last = own[-1]
        stream = process.stream
        is_one_process = stream.is_one_process or places.rank(process) is not None
        if is_one_process and last_wait.get(stream, -1) > last.position:
            continue
        if exits := unexplained.get(key_of(stream)):
            fatal += _with_their_exits(own, exits, signs, is_one_process)
        elif (stream.is_one_process and (last.is_near_the_end or signs.waits)) or (
            last.is_near_the_end and not has_labels and key_of(stream) not in with_exits
        ):
            fatal.append(last)
    return _before_their_timeouts(fatal, signs)


def _before_their_timeouts(raised: list[Raised], signs: Signs) -> list[Raised]:
    """A collective that has timed out leaves garbage in its buffer, on which a rank that only waited may then fail."""
    timeouts: dict[object, int] = {
        (each.process.stream, each.process.rank): each.position
        for each in reversed(signs.waits)
        if each.sequence is not None and each.process.rank is not None
    }
    return [
        each
        for each in raised
        if each.position <= timeouts.get((each.process.stream, each.process.rank), each.position)
    ]


def _exits_without_last_words(signs: Signs, places: Places) -> dict[tuple[str, str], list[Exit]]:
    """By stream, the ends with a status of the process's own, of which no labelled line tells the cause."""
    spoke = {places.rank(each.process) for each in signs.waits}
    spoke |= {places.rank(each.process) for each in signs.raised if each.is_fatal}
    spoke.discard(None)
    with_ranks = {key_of(each.process.stream) for each in signs.exits if each.process.pid}
    speakers = [each.process for each in signs.waits] + [each.process for each in signs.raised]
    has_spoken = {key_of(each.stream) for each in speakers if each.rank is not None}
    found: dict[tuple[str, str], dict[int | None, Exit]] = defaultdict(dict)
    for each in signs.exits:
        stream = key_of(each.process.stream)
        rank = places.rank(each.process)
        is_of_a_launcher = not each.process.pid and (stream in with_ranks or stream in has_spoken)
        if 0 < each.status < 128 and rank not in spoke and not is_of_a_launcher:
            found[stream][rank] = each
    return {stream: list(own.values()) for stream, own in found.items()}


def _with_their_exits(raised: list[Raised], exits: list[Exit], signs: Signs, is_one_process: bool) -> list[Raised]:
    """Gives a stream's last exception to the processes that ended there, unless some of them only waited."""
    last = raised[-1]
    waits = [each for each in signs.waits if each.process == last.process and each.code_line]
    if is_one_process:
        return [last]
    if len(waits) >= len(exits) and waits[-1].position > last.position and not last.is_near_the_end:
        return []
    if waits or len(raised) < len(exits):
        # Several ended, and nothing says which of them raised it.
        return [last]
    return [last._replace(process=each.process) for each in exits]


def of_exceptions(raised: list[Raised], places: Places) -> Origin:
    """Tells of the first rank's. Of a chain of exceptions, a rank's last counts."""
    own = {(places.rank(each.process), places.host(each.process)): each for each in raised}
    ordered = [own[key] for key in sorted(own, key=lambda key: (key[0] is None, key[0] or 0))]
    first = ordered[0]
    culprits = [places.culprit(each.process, each.text) for each in ordered]
    layer: Layer = "setup" if _OF_THE_SETUP.search(first.text) else "job"
    step = f"Look at {first.code_line}." if first.code_line else "Read the traceback above that line."
    return Origin(Code.JobException, layer, f"The job raised {first.text}", first.text, culprits, next_step=step)


def of_kills(signs: Signs, places: Places) -> Origin | None:
    """Returns the processes that a signal ended, other than one from their launcher."""
    found: dict[str, list[Culprit]] = defaultdict(list)
    stopping = {stream for stream, _ in signs.stopped}
    waited = {places.rank(each.process) for each in signs.waits} - {None}
    for each in sorted(signs.exits, key=lambda each: each.process.rank is None):
        process = each.process
        is_by_its_launcher = (process.stream, process.pid) in signs.stopped
        is_own = each.is_first or process.stream in stopping or each.status > 0
        if each.status in _SIGNALS and is_own and not is_by_its_launcher and places.rank(process) not in waited:
            found[_SIGNALS[each.status]].append(places.culprit(process, each.text))
    for signal, culprits in found.items():
        cause = next(each for each in causes.catalogue().values() if signal in each.signals)
        return Origin(cause.code, cause.layer, cause.message, culprits[0].evidence, culprits)
    return None


def of_silent_exits(signs: Signs, places: Places) -> Origin | None:
    """Returns a rank that ended with a status of its own and no word, while all others lost it."""
    if any(each.kind == "timeout" or places.rank(each.process) is None for each in signs.waits if each.code_line):
        return None
    waited = {places.rank(each.process) for each in signs.waits}
    ends = (each for each in signs.exits if each.process.pid and (each.status > 0 or each.status in _ABORTED))
    silent = {places.rank(each.process): each for each in ends if places.rank(each.process) not in waited}
    if len(silent) != 1 or any(each.kind == "timeout" for each in signs.waits) or not signs.waits:
        return None
    (end,) = silent.values()
    what = f"A rank ended with exit status {end.status}, and printed no exception"
    step = "Read the last lines of that rank; torchrun --tee 3 marks each line with its rank."
    return Origin(Code.UnknownFailure, "job", what, end.text, [places.culprit(end.process, end.text)], next_step=step)
