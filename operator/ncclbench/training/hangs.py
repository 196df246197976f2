"""Finds the rank for which the others waited, from their logs. Those that time out are the victims."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.training.origin import Origin, ranges
from ncclbench.training.places import Places
from ncclbench.training.signs import Signs, Wait

_P2P = re.compile(r"(?i)send|recv|coalesced")
# In the others, each rank may bring a size of its own.
_OF_EQUAL_SIZES = re.compile(r"(?i)all_?reduce|broadcast|_base")
_NEVER_JOINED = re.compile(r"keys: |waiting for clients|store based barrier|RendezvousTimeout|Socket Timeout")
# More ranks than this share that seem to be absent say that the logs lack something.
_FEW = 1 / 4
TURN_ON = (
    "Run it with TORCH_FR_BUFFER_SIZE=2000, TORCH_NCCL_DUMP_ON_TIMEOUT=1, TORCH_FR_DUMP_TEMP_FILE on a shared disk "
    "and NCCL_DEBUG=INFO, and give the dumps with every rank's log."
)


def odd_ones(calls: Mapping[int, Hashable]) -> list[int]:
    """Returns the ranks whose call differs from that of a majority."""
    usual, count = Counter(calls.values()).most_common(1)[0]
    return [rank for rank, call in calls.items() if call != usual] if 2 * count > len(calls) else []


def by_rank(signs: Signs, places: Places) -> dict[int, Wait]:
    """Returns the wait of each rank that says most."""
    is_one_group = all(
        each.process.rank in (None, each.group_rank) for each in signs.waits if each.group_rank is not None
    )
    unlabelled = Counter(each.group_rank for each in signs.waits if each.sequence and "terminated" not in each.text)
    found: dict[int, Wait] = {}
    for wait in sorted(signs.waits, key=lambda each: (each.kind != "timeout", not each.operation)):
        rank = places.rank(wait.process)
        if rank is None and is_one_group and unlabelled[wait.group_rank] == 1:
            rank = wait.group_rank
        if rank is not None and wait.kind != "error":
            found.setdefault(rank, wait)
    return found


def of_mismatch(signs: Signs, places: Places, waits: dict[int, Wait]) -> Origin | None:
    """Compares the calls that ranks of one group made at one place in its sequence."""
    numbered = {rank: wait for rank, wait in waits.items() if wait.sequence is not None}
    is_one_group = all(wait.group_rank == rank for rank, wait in numbered.items())
    alike: dict[object, dict[int, Wait]] = defaultdict(dict)
    for rank, wait in numbered.items():
        if group := signs.groups.get(rank) or ("0" if is_one_group else None):
            alike[group, wait.sequence][rank] = wait
    # Gloo numbers nothing, but its calls block. So if all wait, one that is alone in its call has no partner there.
    if not numbered and len(waits) == places.size > 2 and all(wait.operation for wait in waits.values()):
        is_alone = len(odd_ones({rank: wait.operation for rank, wait in waits.items()})) == 1
        has_timed_out = sum(wait.kind == "timeout" for wait in waits.values()) > 1
        alike[None] = waits if is_alone and has_timed_out else {}
    for own in alike.values():
        calls = {rank: _call(wait) for rank, wait in own.items()}
        if len(set(calls.values())) > 1 and not any(map(_P2P.search, calls.values())):
            lines = {rank: (wait.text, wait.process.stream.file, wait.code_line) for rank, wait in own.items()}
            return mismatch(calls, lines, places)
    return None


def _call(wait: Wait) -> str:
    has_size = wait.elements is not None and _OF_EQUAL_SIZES.search(str(wait.operation))
    return f"{wait.operation} of {wait.elements} elements" if has_size else str(wait.operation)


def mismatch(calls: dict[int, str], lines: Mapping[int, tuple[str, str, str | None]], places: Places) -> Origin:
    """`lines` has each rank's evidence, its file, and its line of code."""
    odd = odd_ones(calls)
    if not odd:
        what = f"The ranks called different collectives, {listed(sorted(set(calls.values())))}, and none has a majority"
        return Origin(Code.CollectiveMismatch, "job", what, next(iter(lines.values()))[0])
    usual = next(call for rank, call in calls.items() if rank not in odd)
    evidence, _, code_line = lines[odd[0]]
    step = f"Look at {code_line}, and at why the other ranks did not get there." if code_line else None
    culprits = [places.culprit_of_rank(rank, *lines[rank][:2]) for rank in odd]
    what = f"It called {calls[odd[0]]} where the others called {usual}"
    return Origin(Code.CollectiveMismatch, "job", what, evidence, culprits, next_step=step)


def of_awaited(signs: Signs, places: Places, waits: dict[int, Wait]) -> Origin | None:
    """Returns the ranks that others say they were waiting for."""
    absent = {rank: line for rank, line in signs.awaited.items() if rank not in waits or "Barrier" in line}
    if not absent:
        return None
    culprits = [places.culprit_of_rank(rank, line) for rank, line in sorted(absent.items())]
    if any("heartbeat" in each.text for each in signs.waits):
        return Origin(Code.WorkerLost, "unknown", "It stopped answering the others", culprits[0].evidence, culprits)
    return Origin(Code.RankAbsent, "job", "It never arrived, and the others timed out", culprits[0].evidence, culprits)


def of_silence(signs: Signs, places: Places, waits: dict[int, Wait]) -> Origin | None:
    """Returns the ranks that were not in a collective when all others failed in one."""
    progress = {process.rank: counts for process, counts in signs.progress.items()}
    awaited = min(
        (wait.sequence for rank, wait in waits.items() if wait.sequence and signs.groups.get(rank) == "0"), default=None
    )
    # A rank that has work in hand was waiting too, and was ended before its own timeout.
    busy = {rank for rank, (enqueued, completed) in progress.items() if enqueued > completed}
    unheard = [rank for rank in range(places.size) if rank not in waits and rank not in busy]
    silent = [rank for rank in unheard if _has_a_whole_log(rank, signs, places)]
    if not waits or not silent or any(places.rank(each.process) is None and each.code_line for each in signs.waits):
        return None
    are_alive = all(rank in progress for rank in silent)
    are_behind = are_alive and awaited and all(progress[rank][0] < awaited for rank in silent)
    if len(unheard) > 1 and not (are_alive and len(unheard) <= _FEW * places.size and (are_behind or not silent[1:])):
        return None
    first = next(iter(waits.values()))
    # The first timeout makes a launcher end the others, so one rank's alone does not show that they were absent.
    if len(waits) == 1 and first.sequence and signs.stopped and not are_behind:
        return None
    call = f"{first.operation or 'a collective'}" + (f" number {first.sequence}" if first.sequence else "")
    has_left = all(wait.kind == "peer lost" for wait in waits.values())
    evidence = "It printed no error, while all other ranks failed in a collective"
    if are_behind:
        evidence = f"Its last collective was number {progress[silent[0]][0]}, and the others wait in number {awaited}"
    culprits = [places.culprit_of_rank(rank, evidence) for rank in silent]
    what = f"It {'left before' if has_left else 'never reached'} {call}"
    return Origin(Code.RankAbsent, "job", what, first.text, culprits, next_step=why_absent(first.code_line))


def why_absent(code_line: str | None) -> str | None:
    if not code_line:
        return None
    return f"Find out why it did not reach {code_line}; py-spy dump --pid shows where it is while the job hangs."


def _has_a_whole_log(rank: int, signs: Signs, places: Places) -> bool:
    """Says whether the rank's error would be in the logs, had it printed one."""
    streams = places.streams.get(rank)
    if not streams:
        is_one_log = len({each.process.stream for each in signs.waits}) == 1 and len(signs.files) == 1
        return is_one_log and rank < places.stated_size and not signs.cut_files
    if streams & signs.ended:
        return True
    is_cut = any(each.file in signs.cut_files for each in streams) and len(signs.files) > 1
    return not is_cut and not signs.ended


def unexplained(signs: Signs, places: Places, waits: dict[int, Wait]) -> Origin:
    """Says what is known of a job whose logs name nobody."""
    timeouts = [each for each in signs.waits if each.kind == "timeout"]
    unheard = [rank for rank in range(places.size) if rank not in waits]
    quiet = list(dict.fromkeys(filter(None, map(places.host_of_rank, unheard))))
    if not timeouts:
        return _of_lost_peers(signs, places, quiet)
    evidence = timeouts[0].text
    if all(_NEVER_JOINED.search(each.text) for each in timeouts):
        step = "Check that the job was started on every node, with the same MASTER_ADDR, port and number of nodes."
        return Origin(
            Code.RankAbsent, "setup", "Not all ranks joined, and the logs do not say which", evidence, next_step=step
        )
    if not unheard and places.stated_size and len({(wait.sequence, wait.operation) for wait in waits.values()}) == 1:
        hosts = list(dict.fromkeys(filter(None, map(places.host_of_rank, waits))))
        what = "All ranks entered one collective, and it never finished. That points to the network or a GPU"
        return Origin(Code.CollectiveHung, "unknown", what, evidence, hosts=hosts)
    what = "A collective timed out, and the logs cannot tell on which rank it began"
    if unheard and waits:
        what += f". They hold no timeout of rank {ranges(unheard)}" + (f", on {listed(quiet)}" if quiet else "")
    return Origin(Code.CollectiveHung, "unknown", what, evidence, next_step=TURN_ON)


def _of_lost_peers(signs: Signs, places: Places, quiet: list[str]) -> Origin:
    losses = [each for each in signs.waits if each.kind == "peer lost"]
    bystanders = {places.host(each.process) for each in losses}
    peers = dict.fromkeys(places.named(each.peer) for each in losses if each.peer)
    gone = [peer for peer in peers if peer not in bystanders] or quiet or list(peers)
    what = f"These ranks are bystanders, whose peer{f' on {listed(gone)}' if gone else ''} ended first"
    step = f"Read the log of {listed(gone) or 'every rank'}, and the dmesg or the events of the host."
    return Origin(Code.WorkerLost, "unknown", what, losses[0].text, next_step=step)
