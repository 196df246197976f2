"""Imports PyTorch once, and then forks a node's ranks for each test. The import takes longer than a short test.

It never touches a GPU itself, as CUDA does not survive a fork.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import selectors
import signal
import socket
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ncclbench.pytorch import channel
from ncclbench.pytorch.channel import Message

_OLDEST_TORCH = (2, 1)
_NCCL_FILES = ("libnccl.so.2", "librccl.so.1")
# After one rank has failed, the others have this long to print their own errors.
_LAST_WORDS_SECONDS = 1
_POLL_SECONDS = 0.05
_MAX_LINE_BYTES = 1 << 16
_BY_A_SIGNAL = 128
_PR_SET_PDEATHSIG = 1


def main(arguments: list[str]) -> int:
    """The argument is the file in which to list the ranks' processes, for the reading that follows a hang."""
    (pid_file,) = arguments
    if not load_pytorch():
        return 1
    from ncclbench.pytorch.ranks.main import main as run_rank

    for line in sys.stdin.buffer:
        request = channel.decoded(line)
        assert request
        ranks = _Ranks(request, run_rank)
        Path(pid_file).write_text("".join(f"{rank} {pid}\n" for pid, rank in ranks.alive.items()))
        status = ranks.follow()
        Path(pid_file).write_text("")
        _write(channel.encoded({"status": status}))
    return 0


def load_pytorch() -> bool:
    """Says whether that went well, and prints why not."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # as torchrun does
    # PyTorch looks up the names of its peers for its log. A DNS server that is silent would cost each test 10 s.
    os.environ.setdefault("RES_OPTIONS", "timeout:1 attempts:1")
    if complaint := _import_pytorch():
        print(f"[{socket.gethostname()}:{os.getpid()}] {complaint}", flush=True)
    return not complaint


def _import_pytorch() -> str | None:
    """Returns what is wrong, if anything."""
    try:
        _load_own_nccl()
        import torch
    except Exception as error:
        return f"PyTorch cannot be imported by {sys.executable}: {error}"
    if tuple(map(int, torch.__version__.split(".")[:2])) < _OLDEST_TORCH:
        return f"PyTorch {torch.__version__} is too old for this test"
    if not torch.distributed.is_available():
        return f"PyTorch cannot be imported by {sys.executable}: it was built without torch.distributed"
    return None


def _load_own_nccl() -> None:
    """Loads the NCCL of libraryPath first. PyTorch's wheels have an RPATH, which beats LD_LIBRARY_PATH."""
    folders = filter(None, os.environ.get("NCCLBENCH_OWN_PATH", "").split(":"))
    files = (Path(folder, name) for folder in folders for name in _NCCL_FILES)
    if own := next(filter(Path.exists, files), None):
        ctypes.CDLL(str(own), ctypes.RTLD_GLOBAL)
        os.environ["NCCLBENCH_OWN_NCCL"] = str(own.resolve())


def _write(line: bytes) -> None:
    sys.stdout.buffer.write(line)
    sys.stdout.buffer.flush()


@dataclass
class _Stream:
    tag: bytes
    unfinished: bytes = b""


class _Ranks:
    """The processes of one test. Their output gets the tags of mpirun, by which our reader knows its rank."""

    def __init__(self, request: Message, run_rank: Callable[[list[str]], int]) -> None:
        self.alive: dict[int, int] = {}
        self._status = 0
        self._host = request["changes"].get("NCCLBENCH_HOST") or socket.gethostname()
        self._parent = os.getppid()
        self._selector = selectors.DefaultSelector()
        for local_rank in range(request["ranks_per_node"]):
            rank = request["node"] * request["ranks_per_node"] + local_rank
            pipes = {"stdout": os.pipe(), "stderr": os.pipe()}
            pid = os.fork()
            if not pid:
                os.dup2(pipes["stdout"][1], sys.stdout.fileno())
                os.dup2(pipes["stderr"][1], sys.stderr.fileno())
                _become_rank(request, rank, local_rank, run_rank)
            self.alive[pid] = rank
            for name, (read_end, write_end) in pipes.items():
                os.close(write_end)
                self._selector.register(read_end, selectors.EVENT_READ, _Stream(f"[1,{rank}]<{name}>:".encode()))

    def follow(self) -> int:
        """Passes the output on until all ranks have ended, and returns the status of the one that tells most."""
        while self.alive and not self._status:
            self._step()
        deadline = time.monotonic() + _LAST_WORDS_SECONDS
        while self.alive and time.monotonic() < deadline:
            self._step()
        for pid in self.alive:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        while self._read(0):
            pass
        for key in list(self._selector.get_map().values()):
            os.close(key.fd)
        self._selector.close()
        return self._status

    def _step(self) -> None:
        if os.getppid() != self._parent:
            os._exit(1)  # the kernel then ends the ranks
        # A rank whose pipes have closed is about to end.
        self._read(_POLL_SECONDS if len(self._selector.get_map()) == 2 * len(self.alive) else _POLL_SECONDS / 10)
        for pid in list(self.alive):
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                self._note_end(self.alive.pop(pid), pid, os.waitstatus_to_exitcode(status))

    def _note_end(self, rank: int, pid: int, code: int) -> None:
        if code < 0:
            who = f"Process rank {rank} with PID {pid} on node {self._host}"
            _write(f"{who} exited on signal {-code} ({signal.strsignal(-code)}).\n".encode())
            self._status = _BY_A_SIGNAL - code
        self._status = self._status or code

    def _read(self, seconds: float) -> bool:
        ready = self._selector.select(seconds)
        for key, _ in ready:
            stream = key.data
            chunk = os.read(key.fd, _MAX_LINE_BYTES)
            *lines, rest = (stream.unfinished + (chunk or b"\n")).replace(channel.MESSAGE_MARK, b"").split(b"\n")
            stream.unfinished = rest[:_MAX_LINE_BYTES]
            _write(b"".join(stream.tag + line + b"\n" for line in lines if line))
            if not chunk:
                self._selector.unregister(key.fd)
                os.close(key.fd)
        return bool(ready)


def _become_rank(request: Message, rank: int, local_rank: int, run_rank: Callable[[list[str]], int]) -> None:
    """Sets the variables that torchrun would, runs the rank, and never returns."""
    status = 1
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for name, value in request["changes"].items():
            os.environ[name] = value
            if not value:
                del os.environ[name]
        # Under torchrun, this would have rank 0 look for the launcher's store, and not start its own.
        os.environ.pop("TORCHELASTIC_USE_AGENT_STORE", None)
        os.environ.update(
            RANK=str(rank),
            LOCAL_RANK=str(local_rank),
            WORLD_SIZE=str(request["nodes"] * request["ranks_per_node"]),
            LOCAL_WORLD_SIZE=str(request["ranks_per_node"]),
            MASTER_ADDR=request["address"],
            MASTER_PORT=str(request["port"]),
            NCCLBENCH_INTERFACE=request["interface"] or "",
        )
        status = run_rank(request["arguments"])
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)
