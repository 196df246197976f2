"""Reads the dumps of PyTorch's Flight Recorder. Source: torch/csrc/distributed/c10d/FlightRecorder.hpp."""

import gc
import io
import json
import pickle
import re
import resource
import signal
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from multiprocessing import get_context
from typing import Any, NoReturn

from ncclbench.api import text
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.training.reading.tracebacks import user_line
from ncclbench.training.signs import Call, Trace

MAX_BYTES = 64 << 20
MAX_DEPTH = 16
_MAX_SECONDS = 20
_MAX_MEMORY = 2 << 30
_WORKERS = 2
_BATCH_BYTES = 16 << 20
_RANK = re.compile(r"(\d{1,7})(?:\.[A-Za-z]+)*$")


class _PlainData(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise InputError(f"it is a pickle that names {module}.{name}, and a dump holds only plain data")


def read_all(dumps: Iterable[tuple[str, bytes]]) -> Iterator[Trace | str]:
    """Yields each file's trace, or why it has none.

    Even a pickle of plain data can take all memory or crash Python, so other processes read them, within limits.
    """
    contents = iter(dumps)
    with ProcessPoolExecutor(_WORKERS, get_context("fork"), _limit_memory) as pool:
        while batch := list(_up_to(_BATCH_BYTES, contents)):
            try:
                traces = list(pool.map(_read, batch, chunksize=len(batch) // _WORKERS + 1))
            except BrokenProcessPool as error:
                names = ", ".join(name for name, _ in islice(batch, 3))
                raise InputError(f"a dump is too deep or too slow to be read, among {names}") from error
            yield from map(_sharing_its_groups, traces)


def _up_to(size: int, contents: Iterator[tuple[str, bytes]]) -> Iterator[tuple[str, bytes]]:
    while size > 0 and (dump := next(contents, None)):
        size -= len(dump[1])
        yield dump


def _sharing_its_groups(trace: Trace | str) -> Trace | str:
    """Every rank lists all ranks of the job."""
    if isinstance(trace, str):
        return trace
    return replace(trace, members={name: sys.intern(ranks) for name, ranks in trace.members.items()})


def _limit_memory() -> None:
    gc.disable()
    with suppress(ValueError, OSError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY, _MAX_MEMORY))


def _read(dump: tuple[str, bytes]) -> Trace | str:
    name, content = dump
    signal.alarm(_MAX_SECONDS)
    try:
        if not (rank := _RANK.search(name)):
            raise InputError("a dump's name must end with its rank, as in trace_rank_3")
        is_pickle = content.startswith(pickle.PROTO)
        body = _PlainData(io.BytesIO(content)).load() if is_pickle else json.loads(text.decode(content))
        _require_shallow(body, len(content))
        return _trace(int(rank[1]), name, body)
    except InputError as error:
        return f"{name}: {error}"
    except (RecursionError, MemoryError):
        return f"{name}: it is nested more than {MAX_DEPTH} deep, or takes too much memory"
    # A damaged pickle can raise nearly anything.
    except Exception:
        return f"{name}: it is cut off, or is no Flight Recorder dump"
    finally:
        signal.alarm(0)


def _require_shallow(body: Any, size: int) -> None:
    level = [body]
    for _ in range(MAX_DEPTH):
        level = gc.get_referents(*level)
        # A pickle can refer to one list many times.
        if len(level) > 4 * size:
            break
        if not level:
            return
    raise RecursionError


def _trace(rank: int, name: str, body: Json) -> Trace:
    entries = body.get("entries", []) if "version" in body else body["entries"]
    is_gloo = bool(entries) and all(str(each["profiling_name"]).startswith("gloo") for each in entries)
    unfinished = entries[-1:] if is_gloo else [each for each in entries if _is_unfinished(each)]
    collectives = [each for each in entries if not each.get("is_p2p")]
    oldest = {_group(each): _sequence(each) for each in reversed(unfinished) if not each.get("is_p2p")}
    return Trace(
        rank=rank,
        file=name,
        is_gloo=is_gloo,
        pending=_call(unfinished[0]) if unfinished else None,
        oldest_pending=oldest,
        enqueued={_group(each): _sequence(each) for each in collectives},
        members={str(group): str(own["ranks"]) for group, own in body.get("pg_config", {}).items()},
    )


def _is_unfinished(entry: Json) -> bool:
    """The parts of a coalesced call have no events of their own, so they are retired with no state."""
    is_part = entry.get("retired") and entry["state"] == "scheduled" and entry.get("is_p2p")
    return entry["state"] != "completed" and not is_part and not entry.get("time_discovered_completed_ns")


def _group(entry: Json) -> str:
    return str(entry["process_group"][0] if "process_group" in entry else entry["pg_id"])


def _sequence(entry: Json) -> int:
    return int(entry["collective_seq_id" if "collective_seq_id" in entry else "seq_id"])


def _call(entry: Json) -> Call:
    frames = (user_line(each["filename"], each["line"], each["name"]) for each in entry.get("frames") or ())
    return Call(
        group=_group(entry),
        sequence=_sequence(entry),
        operation=str(entry["profiling_name"]).partition(":")[2][:80],
        sizes=f"{entry.get('input_dtypes', '')} {entry.get('input_sizes', '')}"[:200],
        is_p2p=bool(entry.get("is_p2p")),
        code_line=next(filter(None, frames), None),
    )
