"""The logs and dumps of a large training job with one fault, in the words of PyTorch 2.6, NCCL 2.27 and torchrun.

Ranks make a fixed series of collectives in their tensor, data and world groups. The simulator plays the series until
no rank can go on, and each rank then prints what it would have seen. It knows nothing of how ncclbench reads that.
"""

import pickle
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

FAULTS = ("exception", "gpu memory", "killed", "stuck", "diverged", "xid", "link", "dead switch")
_GPUS = 8
_STEP = (
    ("tensor", "_ALLGATHER_BASE"),
    ("tensor", "_REDUCE_SCATTER_BASE"),
    ("data", "ALLREDUCE"),
    ("world", "ALLREDUCE"),
)
_STEPS_DONE = 40
_DEBUG_LINES_OF_A_RANK = 96
_SITE = "/usr/lib/python3.12/site-packages/torch"
_TRACEBACK = (
    "Traceback (most recent call last):",
    '  File "/app/train.py", line 210, in <module>',
    "    main()",
    '  File "/app/train.py", line 97, in forward_step',
    "    loss = model(**batch)",
    f'  File "{_SITE}/nn/modules/module.py", line 1739, in _wrapped_call_impl',
    "    return self._call_impl(*args, **kwargs)",
)
_EXCEPTIONS = {
    "exception": "KeyError: 'labels'",
    "gpu memory": "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.",
    "xid": "RuntimeError: CUDA error: uncorrectable NVLink error detected during the execution",
}


@dataclass
class Job:
    ranks: int
    fault: str
    chance: random.Random
    cut_share: float = 0
    """Of the hosts, those whose log stops at a random byte."""
    culprit: int = field(init=False)
    cut_hosts: set[int] = field(init=False)

    def __post_init__(self) -> None:
        self.culprit = self.chance.randrange(self.ranks)
        self.cut_hosts = {host for host in range(self.ranks // _GPUS) if self.chance.random() < self.cut_share}
        self._tensor = self.chance.choice((2, 4, 8))
        self._at = self.chance.choice([at for at in range(len(_STEP)) if self._can_fail_at(at)])
        self._held = self._play()

    def _can_fail_at(self, at: int) -> bool:
        """Of two ranks that disagree, neither is the odd one."""
        return self.fault != "diverged" or len(self._members(_STEP[at][0], 0)) > 2

    @property
    def culprits(self) -> set[int]:
        """The ranks that may be named."""
        if self.fault == "link":
            return set(self._ranks_of(self.culprit // _GPUS))
        return set() if self.fault == "dead switch" else {self.culprit}

    @staticmethod
    def host(rank: int) -> str:
        return f"gpu-{rank // _GPUS:04}"

    def _ranks_of(self, host: int) -> range:
        return range(host * _GPUS, (host + 1) * _GPUS)

    def _members(self, kind: str, rank: int) -> range:
        if kind == "tensor":
            return range(rank - rank % self._tensor, rank - rank % self._tensor + self._tensor)
        return range(rank % self._tensor, self.ranks, self._tensor) if kind == "data" else range(self.ranks)

    def _play(self) -> dict[int, int]:
        """Returns the place in the series at which each rank stays. Only the culprit may not have entered that call."""
        held = {self.culprit: self._at}
        for at in range(self._at, len(_STEP)):
            for members in {self._members(_STEP[at][0], rank) for rank in held}:
                held = dict.fromkeys(members, at) | held
        return held

    def _is_waiting(self, rank: int) -> bool:
        return rank != self.culprit or self.fault in ("diverged", "link", "dead switch")

    def _call(self, rank: int) -> tuple[str, int, int, str]:
        """Returns the name of the rank's group, its place in it, the call's number and its operation."""
        at = self._held[rank]
        kind, operation = _STEP[at]
        members = self._members(kind, rank)
        name = {"world": 0, "data": 1 + members[0], "tensor": 9 + members[0] // self._tensor}[kind]
        number = _STEPS_DONE * [each for each, _ in _STEP].count(kind) + [each for each, _ in _STEP[: at + 1]].count(
            kind
        )
        is_odd = rank == self.culprit and self.fault == "diverged"
        return str(name), members.index(rank), number, "BROADCAST" if is_odd else operation

    def write(self, folder: Path, is_merged: bool, with_dumps: bool) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for host in self.chance.sample(range(self.ranks // _GPUS), self.ranks // _GPUS):
            label = f"{host:4}: " if is_merged else ""
            log = "".join(f"{label}{line}\n" for line in self._log(host))
            if host in self.cut_hosts:
                log = log[: self.chance.randrange(len(log) * 3 // 4, len(log))] + ("\n" if is_merged else "")
            with (folder / ("job.out" if is_merged else f"task-{host}.log")).open("a") as file:
                file.write(log)
        for rank in range(self.ranks) if with_dumps else ():
            has_died = self.fault in (*_EXCEPTIONS, "killed") and rank // _GPUS == self.culprit // _GPUS
            if not has_died:
                (folder / f"trace_rank_{rank}").write_bytes(pickle.dumps(self._dump(rank), 2))

    def _log(self, host: int) -> list[str]:
        now = datetime(2026, 3, 4, 12) + timedelta(seconds=self.chance.uniform(-900, 900))
        ranks = self._ranks_of(host)
        lines = [line for rank in ranks for line in self._start(rank)]
        if self.chance.random() < 0.1:
            lines += [*_TRACEBACK[:3], "requests.exceptions.ConnectionError: the tracker does not answer; going on"]
        lines += [
            f"{now:%F %T} iteration {step} | lm loss: {self.chance.random():.6E} |" for step in range(_STEPS_DONE)
        ]
        if self.culprit in ranks and self.fault in (*_EXCEPTIONS, "killed"):
            own = [] if self.fault == "killed" else [*_TRACEBACK, _EXCEPTIONS[self.fault]]
            lines += [f"[rank{self.culprit}]: {line}" for line in own]
            return lines + self._torchrun(ranks, self.culprit, 1 if own else -9, now)
        for rank in self.chance.sample(ranks, _GPUS):
            lines += self._end(rank, now)
        return lines + self._torchrun(ranks, self.chance.choice(list(filter(self._is_waiting, ranks))), -6, now)

    def _pid(self, rank: int) -> int:
        return 700 + rank % _GPUS

    def _origin(self, rank: int) -> str:
        return f"{self.host(rank)}:{self._pid(rank)}:{self._pid(rank) + 90} [{rank % _GPUS}]"

    def _address(self, rank: int) -> str:
        return f"10.1.{rank // _GPUS // 200}.{rank // _GPUS % 200 + 1}"

    def _start(self, rank: int) -> list[str]:
        messages = [f"Bootstrap: Using eth0:{self._address(rank)}<0>", "Using network IB"]
        for members in (self._members(kind, rank) for kind in ("world", "tensor", "data")):
            comm = f"comm {self.chance.getrandbits(44):#x} rank {members.index(rank)} nranks {len(members)}"
            messages.append(f"ncclCommInitRankConfig {comm} cudaDev {rank % _GPUS} - Init COMPLETE")
        for channel in range(_DEBUG_LINES_OF_A_RANK - len(messages)):
            way = f"[receive] via NET/IB/{rank % _GPUS}/GDRDMA" if channel % 8 == 0 else "via P2P/CUMEM"
            messages.append(f"Channel {channel % 32:02}/0 : {(rank - 1) % self.ranks}[0] -> {rank}[1] {way}")
        return [f"{self._origin(rank)} NCCL INFO {message}" for message in messages]

    def _end(self, rank: int, now: datetime) -> list[str]:
        head = f"[rank{rank}]:[E{now.month}{now:%d %T}.123456789 ProcessGroupNCCL.cpp:629]"
        last = _STEPS_DONE + (self._held[rank] == len(_STEP) - 1 and self._is_waiting(rank))
        signal = (
            f"{head} [PG ID 0 PG GUID 0(default_pg) Rank {rank}] Received a dump signal due to a collective timeout "
            "from  rank 0 and we will try our best to dump the debug info. "
            f"Last enqueued NCCL work: {last}, last completed NCCL work: {_STEPS_DONE}."
        )
        if not self._is_waiting(rank):
            return [signal]
        name, place, number, operation = self._call(rank)
        work = f"WorkNCCL(SeqNum={number}, OpType={operation}, NumelIn=4096, NumelOut=4096, Timeout(ms)=600000)"
        lines = [
            f"{head} [Rank {place}] Watchdog caught collective operation timeout: {work} ran for 600012 milliseconds "
            "before timing out.",
            f"{head} [PG ID 2 PG GUID {name} Rank {place}]  failure detected by watchdog at work sequence id: {number} "
            f"PG status: last enqueued work: {number}, last completed work: {number - 1}",
            signal,
        ]
        is_a_neighbour = (rank - self.culprit) % self.ranks in (_GPUS, self.ranks - _GPUS)
        # The peers of a dead process get the same error as those of a dead link.
        if is_a_neighbour and self.fault in ("link", "exception", "killed"):
            completion = f"Got completion from peer {self._address(self.culprit)}<41234> with status=12 opcode=0 len=0"
            lines.insert(0, f"{self._origin(rank)} transport/net_ib.cc:2451 NCCL WARN NET/IB: {completion}")
        return lines

    def _torchrun(self, ranks: range, first: int, status: int, now: datetime) -> list[str]:
        head = f"{now:%m%d %T}.000000 1 torch/distributed/elastic/multiprocessing/api.py:897]"
        others = [rank for rank in ranks if rank != first]
        lines = [f"W{head} Sending process {self._pid(rank)} closing signal SIGTERM" for rank in others]
        # A rank that is held in a driver's call does not end on SIGTERM.
        stubborn = self.chance.choice(others)
        lines.append(f"W{head} Unable to shutdown process {self._pid(stubborn)} via 15, forcefully exiting via 9")
        lines.append(
            f"E{head} failed (exitcode: {status}) local_rank: {first % _GPUS} (pid: {self._pid(first)}) of binary: py"
        )
        lines += [_TRACEBACK[0], f'  File "{_SITE}/distributed/run.py", line 918, in main', "    run(args)"]
        lines += ["torch.distributed.elastic.multiprocessing.errors.ChildFailedError: ", "train.py FAILED", "Failures:"]
        for rank in [*others, first]:
            code = status if rank == first else -9 if rank == stubborn else -15
            lines += ["Root Cause (first observed failure):"] if rank == first else []
            lines += [
                f"[{rank % _GPUS}]:",
                f"  time      : {now:%F_%T}",
                f"  host      : {self.host(rank)}.cluster.local",
            ]
            lines += [
                f"  rank      : {rank} (local_rank: {rank % _GPUS})",
                f"  exitcode  : {code} (pid: {self._pid(rank)})",
            ]
        return lines

    def _dump(self, rank: int) -> dict[str, object]:
        """Holds only the unfinished calls, as a dump on a timeout does."""
        name, _, number, operation = self._call(rank)
        members = self._members(_STEP[self._held[rank]][0], rank)
        entry = {
            "process_group": (name, "group"),
            "collective_seq_id": number,
            "profiling_name": f"nccl:{operation.lower()}",
            "input_sizes": [[4096]],
            "state": "scheduled",
            "retired": False,
            "is_p2p": False,
        }
        groups = {name: {"ranks": str(list(members))}}
        return {"version": "2.9", "pg_config": groups, "entries": [entry] if self._is_waiting(rank) else []}
