"""Finds the rank for which the others waited, from Flight Recorder's dumps and from ncclras."""

import re
from collections import defaultdict
from functools import lru_cache
from itertools import pairwise

from ncclbench.api.codes import Code
from ncclbench.api.diagnosis import Culprit
from ncclbench.training import hangs
from ncclbench.training.origin import Origin, ranges
from ncclbench.training.places import Places
from ncclbench.training.signs import Call, RasProcess, Signs, Stream, Trace
from ncclbench.training.signs import Process as Printer

_OF_EQUAL_SIZES = re.compile(r"all_?reduce$|broadcast|_base")


@lru_cache(1 << 15)
def _ranks_in(text: str) -> frozenset[int]:
    return frozenset(map(int, re.findall(r"\d{1,7}", text)))


class _Groups:
    def __init__(self, traces: dict[int, Trace]) -> None:
        self.members: dict[str, set[int]] = defaultdict(set)
        listed = {(name or "0", ranks) for trace in traces.values() for name, ranks in trace.members.items()}
        is_gloo = any(trace.is_gloo for trace in traces.values())
        for name, ranks in listed:
            # Gloo lists one group with no name, which is the last that was made.
            if not is_gloo or len(listed) == 1:
                self.members[name] |= _ranks_in(ranks)
        self.last: dict[str, dict[int, int]] = defaultdict(dict)
        """By group and rank, the last collective in its dump."""
        for trace in traces.values():
            for name, sequence in trace.enqueued.items():
                self.members[name].add(trace.rank)
                self.last[name][trace.rank] = sequence
        self.everyone = set(traces).union(*self.members.values())


def waiting(traces: dict[int, Trace]) -> dict[int, Call]:
    """Returns the call in which each rank is held. With gloo, that is a last call which a peer has not made."""
    last = _Groups(traces).last
    least = {name: min(own.values()) for name, own in last.items()}
    return {
        rank: call
        for rank, trace in traces.items()
        if (call := trace.pending) and (not trace.is_gloo or call.is_p2p or least[call.group] < call.sequence)
    }


def of_dumps(signs: Signs, places: Places, logged_waits: set[int]) -> Origin | None:
    traces = signs.traces
    groups = _Groups(traces)
    held = waiting(traces)
    if mismatch := _of_mismatch(traces, places):
        return mismatch
    if not held:
        return None
    awaited = set[int]().union(*(groups.members[name] for name in {call.group for call in held.values()}))
    first = held[min(held)]
    if stalled := _stalled(traces, held, groups):
        culprits = [
            _culprit(traces[rank], f"Its peers finished {_words(held[rank])}, and it did not", places)
            for rank in stalled
        ]
        what = "Its GPU never finished a collective that its peers finished"
        return Origin(
            Code.GpuStalled, "gpu", what, culprits[0].evidence, culprits + _idle(traces, held, awaited, groups, places)
        )
    if culprits := _idle(traces, held, awaited, groups, places):
        blocked = next((call for call in held.values() if culprits[0].rank in groups.members[call.group]), first)
        what = f"It never reached {_words(blocked)}"
        return Origin(
            Code.RankAbsent, "job", what, culprits[0].evidence, culprits, next_step=hangs.why_absent(blocked.code_line)
        )
    missing = sorted(groups.everyone - traces.keys() - logged_waits)
    evidence = f"{traces[min(held)].file} has not finished {_words(first)}"
    if len(missing) == 1 and len(traces) > 1 and not signs.left_out:
        culprit = places.culprit_of_rank(missing[0], "It left no dump, and all that did are waiting")
        return Origin(
            Code.RankAbsent, "unknown", "It alone left no dump, so it had ended or was frozen", evidence, [culprit]
        )
    if missing:
        what = f"The ranks wait in {_words(first)}, and rank {ranges(missing)} left no dump"
        return Origin(Code.CollectiveHung, "unknown", what, evidence, next_step="Give the dumps and logs of all ranks.")
    hosts = list(dict.fromkeys(filter(None, map(places.host_of_rank, _in_the_oldest_call(held, groups)))))
    what = "Every rank waits in a collective, and none is absent. That points to the network or a GPU"
    return Origin(Code.CollectiveHung, "unknown", what, evidence, hosts=hosts)


def _words(call: Call) -> str:
    return f"{call.operation} number {call.sequence} of group {call.group}"


def _culprit(trace: Trace, evidence: str, places: Places) -> Culprit:
    return places.culprit_of_rank(trace.rank, evidence, trace.file)


def _by_call(held: dict[int, Call]) -> dict[tuple[str, int], dict[int, Call]]:
    calls: dict[tuple[str, int], dict[int, Call]] = defaultdict(dict)
    for rank, call in held.items():
        if not call.is_p2p:
            calls[call.group, call.sequence][rank] = call
    return calls


def _in_the_oldest_call(held: dict[int, Call], groups: _Groups) -> list[int]:
    """Returns the ranks of the collectives in which all members wait. Everybody else waits for them."""
    whole = (own for (name, _), own in _by_call(held).items() if own.keys() == groups.members[name])
    return sorted(rank for own in whole for rank in own) or sorted(held)


def _of_mismatch(traces: dict[int, Trace], places: Places) -> Origin | None:
    for own in _by_call({rank: trace.pending for rank, trace in traces.items() if trace.pending}).values():
        calls = {
            rank: f"{call.operation} of {call.sizes}" if _OF_EQUAL_SIZES.search(call.operation) else call.operation
            for rank, call in own.items()
        }
        if len(set(calls.values())) > 1:
            lines = {
                rank: (f"It is in {_words(call)}", traces[rank].file, call.code_line) for rank, call in own.items()
            }
            return hangs.mismatch(calls, lines, places)
    return None


def _idle(
    traces: dict[int, Trace], held: dict[int, Call], awaited: set[int], groups: _Groups, places: Places
) -> list[Culprit]:
    """Returns the ranks that have nothing in hand, and have not made a call in which another waits."""
    found: set[int] = set()
    for (name, sequence), _ in _by_call(held).items():
        found |= {rank for rank in groups.members[name] if groups.last[name].get(rank, -1) < sequence}
    idle = sorted(rank for rank in found or awaited if rank in traces and rank not in held)
    evidence = "Its dump has no unfinished collective, while its peers wait in one"
    return [_culprit(traces[rank], evidence, places) for rank in idle]


def _stalled(traces: dict[int, Trace], held: dict[int, Call], groups: _Groups) -> list[int]:
    """Returns the ranks that are alone in a collective which all their peers have finished."""
    found: list[int] = []
    for (name, sequence), own in _by_call(held).items():
        peers = groups.members[name] - own.keys()
        if len(own) > 1 or not peers or traces[min(own)].is_gloo or not peers <= traces.keys():
            continue
        have_entered = all(groups.last[name].get(peer, -1) >= sequence for peer in peers)
        if have_entered and all(traces[peer].oldest_pending.get(name, sequence + 1) > sequence for peer in peers):
            found += own
    return sorted(found)


def of_ras(signs: Signs, places: Places) -> Origin | None:
    """Healthy ranks differ in their counts too, so one that is behind counts only once the job has stopped."""
    if not signs.ras:
        return None
    last = signs.ras[-1]

    def culprits(processes: dict[RasProcess, str]) -> list[Culprit]:
        printers = {each: Printer(Stream(last.file), each.rank, host=each.host, pid=each.pid) for each in processes}
        return [places.culprit(printers[each], line) for each, line in processes.items()]

    if lost := culprits(last.lost):
        return Origin(
            Code.WorkerLost, "unknown", "It is dead or does not answer", lost[0].evidence, lost, next_step=_LOOK_THERE
        )
    if last.errors:
        step = "Give the job's logs too, with NCCL_DEBUG=WARN."
        return Origin(Code.UnknownFailure, "unknown", "NCCL has an error on some ranks", last.errors[0], next_step=step)
    if not last.counts:
        return None
    has_stopped = any(a.counts == b.counts for a, b in pairwise(signs.ras[-2:])) or bool(signs.waits)
    if has_stopped and (behind := culprits(last.behind)):
        return Origin(
            Code.RankAbsent, "job", "It has launched fewer collectives than its peers", behind[0].evidence, behind
        )
    if has_stopped:
        what = "The ranks make no progress, and the report cannot tell which one holds the others up"
        return Origin(
            Code.CollectiveHung, "unknown", what, last.counts[0], next_step="Give the output of ncclras -f json."
        )
    if signs.ras[1:]:
        return None
    step = "Run ncclras again in a minute, and give both outputs."
    what = "The ranks have launched different numbers of collectives, which one report cannot tell from a running job"
    return Origin(Code.CollectiveHung, "unknown", what, last.counts[0], next_step=step)


_LOOK_THERE = "Read that process's log, and the dmesg or the events of its host."
