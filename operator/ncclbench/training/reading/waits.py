"""The lines of ranks that failed in a collective. Sources: PyTorch's c10d, gloo, NCCL and XLA."""

import re

from ncclbench.logs import causes
from ncclbench.training.signs import Process, Signs, Wait

_TIMEOUTS = (
    "caught collective operation timeout",
    "Timed out waiting",
    "wait timeout after",
    "Socket Timeout",
    "waiting for clients",
    "in store based barrier",
    "failed to pass monitoredBarrier",
    "RendezvousTimeoutError",
    "DEADLINE_EXCEEDED",
    "and may be stuck",
    "Termination timeout for",
)
_LOSSES = (
    "Connection closed by",
    "Connection reset by peer",
    "Broken pipe",
    "Failed to recv, got 0 bytes",
    "failed to recv, got 0 bytes",
    "remote process exited",
    "ncclRemoteError",
    "RendezvousConnectionError",
    "stopped sending heartbeats",
    "JAX distributed service detected fatal errors",
)
HINTS = (*_TIMEOUTS, *_LOSSES, "PG GUID", "(default_pg)", "Last enqueued NCCL work", "/task:")
OF_A_WAIT = frozenset((*_TIMEOUTS, *_LOSSES))
_TIMEOUT = re.compile("|".join(_TIMEOUTS))
_LOSS = re.compile("|".join(_LOSSES))
# Other programs time out and lose connections too, and go on.
_OF_A_COLLECTIVE = re.compile(
    r"NCCL|nccl|[Gg]loo|Watchdog|c10d|torch\.distributed|Dist\w+Error|TCPStore|Barrier|barrier|[Rr]endezvous"
    r"|waiting for clients|JAX|jax|[Xx]la|heartbeats|may be stuck|ms for (?:recv|send) operation|by peer \["
)
_COLLECTIVE_ERROR = re.compile(
    r"Dist(?:Backend|Store|Network)Error|Rendezvous\w*Error|gloo/|Gloo |NCCL operation|UNAVAILABLE: |ABORTED: "
    r"|Application timeout caused pair closure|NCCL communicator|is setting up NCCL"
)
_WATCHDOG = re.compile(
    r"Rank (\d+)\] Watchdog caught collective operation timeout: WorkNCCL\((?:SeqNum=(\d+), )?OpType=(\w+)"
    r", (?:NumelIn=(\d+),)?"
)
_GROUP = re.compile(
    r"\[PG (?:ID \d+ PG GUID ([^\s(]+)|(0) \(default_pg\))\S* Rank \d+\]\s+"
    r"(?:failure detected by watchdog|Exception \(either an error or timeout\)|Timeout at NCCL work)"
)
_PROGRESS = re.compile(r"Rank (\d+)\].*Last enqueued NCCL work: (-?\d+), last completed NCCL work: (-?\d+)")
_PEER = re.compile(r"(?:by (?:remote )?peer|Read error) \[?(?:::ffff:)?([\w.:-]+?)(?:\]:|<)\d")
_AWAITED = re.compile(
    r"keys: /default_pg/0//(?:cpu|cuda)//0/(?:rank_)?(\d+)"
    r"|Ranks? (\d[\d, ]*) failed to pass monitoredBarrier"
    r"|^/job:jax_worker/replica:0/task:(\d+)\s*$"
    r"|Task /job:jax_worker/replica:0/task:(\d+) heartbeat timeout"
)


def note_progress(signs: Signs, process: Process, text: str) -> bool:
    """Notes the group in which a rank has timed out, or how far it has got. Says whether the line told either."""
    if "[PG " not in text:
        return False
    if match := _GROUP.search(text):
        signs.groups.setdefault(process.rank, match[1] or match[2])
    elif match := _PROGRESS.search(text):
        process = process._replace(rank=int(match[1]))
        signs.progress[process] = int(match[2]), int(match[3])
    else:
        return False
    signs.processes.add(process)
    signs.is_training = True
    return True


def note_awaited(signs: Signs, text: str) -> None:
    if ("keys: " in text or "Barrier" in text or "/task:" in text) and (match := _AWAITED.search(text)):
        for rank in re.findall(r"\d+", match[match.lastindex or 0]):
            signs.awaited.setdefault(int(rank), text)


def in_a_line(process: Process, text: str, position: int) -> Wait | None:
    """Returns the wait that a line outside a traceback shows."""
    if "Watchdog caught" in text and (match := _WATCHDOG.search(text)):
        sequence = int(match[2]) if match[2] else None
        elements = int(match[4]) if match[4] else None
        return Wait(process, "timeout", text, position, int(match[1]), sequence, match[3], elements)
    if (_TIMEOUT.search(text) or _LOSS.search(text)) and _OF_A_COLLECTIVE.search(text) and "etrying" not in text:
        return _wait(process, text, position)
    return None


def in_an_exception(process: Process, text: str, position: int, is_in_a_collective: bool) -> Wait | None:
    if wait := in_a_line(process, text, position):
        return wait
    is_of_a_peer = is_in_a_collective and (_TIMEOUT.search(text) or _LOSS.search(text))
    if is_of_a_peer or _COLLECTIVE_ERROR.search(text) or (causes.is_symptom(text) and _OF_A_COLLECTIVE.search(text)):
        return _wait(process, text, position)
    return None


def _wait(process: Process, text: str, position: int) -> Wait:
    if _TIMEOUT.search(text):
        return Wait(process, "timeout", text, position)
    peer = _PEER.search(text)
    return Wait(process, "peer lost" if _LOSS.search(text) else "error", text, position, peer=peer[1] if peer else None)
