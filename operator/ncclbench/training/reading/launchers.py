"""What torchrun, DeepSpeed, Lightning, vLLM, Ray, Slurm and a shell say of their processes."""

import re
from collections.abc import Callable

from ncclbench.api.codes import Code
from ncclbench.training.signs import Event, Exit, Member, Process, Signs, Stream

_SIGNALS = {"Killed": -9, "Out Of Memory": -9, "Segmentation fault": -11, "Bus error": -7, "Aborted": -6}
_TERMINATED = -15


class Launchers:
    """Those of one file."""

    def __init__(self, signs: Signs) -> None:
        self._signs = signs
        self._entries: dict[Stream, Process] = {}
        self._at_root_cause: set[Stream] = set()
        self._is_cancelled = False

    def take(self, hints: list[str], process: Process, text: str) -> bool:
        """Says whether the line was a launcher's."""
        for hint in hints:
            if hint in _READERS and (match := _READERS[hint][0].search(text)):
                _READERS[hint][1](self, process, match)
                self._signs.is_a_job = True
                return True
        return False

    def _launcher(self, process: Process) -> Stream:
        self._signs.launchers.add(process.stream)
        self._signs.is_training = True
        return process.stream

    def _stopping(self, process: Process, match: re.Match[str]) -> None:
        self._signs.stopped.add((self._launcher(process), int(match[1])))

    def _failed(self, process: Process, match: re.Match[str]) -> None:
        child = Process(self._launcher(process), local_rank=int(match[2]), pid=int(match[3]))
        self._signs.exits.append(Exit(child, int(match[1]), match[0], is_first=True))

    def _heading(self, process: Process, match: re.Match[str]) -> None:
        self._at_root_cause.add(self._launcher(process))
        self._signs.ended.add(process.stream)

    def _host(self, process: Process, match: re.Match[str]) -> None:
        self._entries[process.stream] = Process(self._launcher(process), host=match[1])

    def _rank(self, process: Process, match: re.Match[str]) -> None:
        entry = self._entries.get(process.stream, Process(self._launcher(process)))
        self._entries[process.stream] = entry._replace(rank=int(match[1]), local_rank=int(match[2]))

    def _exit_code(self, process: Process, match: re.Match[str]) -> None:
        entry = self._entries.pop(process.stream, Process(self._launcher(process)))._replace(pid=int(match[2]))
        is_first = process.stream in self._at_root_cause
        self._at_root_cause.discard(process.stream)
        self._signs.processes.add(entry)
        self._signs.exits.append(Exit(entry, int(match[1]), match[0].strip(), is_first))

    def _deepspeed_exit(self, process: Process, match: re.Match[str]) -> None:
        self._signs.ended.add(self._launcher(process))
        self._signs.exits.append(Exit(Process(process.stream), int(match[1]), match[0], is_first=True))

    def _deepspeed_ranks(self, process: Process, match: re.Match[str]) -> None:
        for host, ranks in re.findall(r"'([\w.-]+)': \[([\d, ]+)\]", match[0]):
            for local_rank, rank in enumerate(map(int, re.findall(r"\d+", ranks))):
                stream = (
                    process.stream
                    if process.stream.host in (None, host)
                    else Stream(process.stream.file, host, host=host)
                )
                self._signs.processes.add(Process(stream, rank, local_rank, None if host == "localhost" else host))
        self._launcher(process)

    def _tasks_ended(self, process: Process, match: re.Match[str]) -> None:
        host, tasks, how = match.groups()
        code = re.match(r"Exited with exit code (\d+)", how)
        status = int(code[1]) if code else _SIGNALS.get(how.removesuffix(" (core dumped)"), _TERMINATED)
        if self._is_cancelled and how == "Killed":
            status = _TERMINATED
        for first, last in re.findall(r"(\d{1,7})(?:-(\d{1,7}))?", tasks):
            for task in range(int(first), min(int(last or first), int(first) + _MOST_TASKS_OF_A_NODE) + 1):
                stream = Stream(process.stream.file, str(task), task)
                self._signs.exits.append(Exit(Process(stream, host=host), status, match[0], is_first=True))
                self._signs.processes.add(Process(stream, host=host))

    def _cancelled(self, process: Process, match: re.Match[str]) -> None:
        self._is_cancelled = True
        if re.search("TIME LIMIT|PREEMPTION|REQUEUE", match[0]):
            self._signs.events.append(Event(Code.JobStopped, match[0]))
        elif "NODE FAILURE" in match[0]:
            self._signs.events.append(Event(Code.WorkerLost, match[0]))
        elif "*** JOB" in match[0]:
            self._signs.events.append(Event(Code.JobStopped, match[0]))

    def _node_failure(self, process: Process, match: re.Match[str]) -> None:
        self._is_cancelled = True
        self._signs.events.append(Event(Code.WorkerLost, match[0], Process(process.stream, host=match[1])))

    def _signalled(self, process: Process, match: re.Match[str]) -> None:
        self._launcher(process)
        self._signs.events.append(Event(Code.JobStopped, match[0]))

    def _ray_worker(self, process: Process, match: re.Match[str]) -> None:
        self._signs.processes.add(Process(process.stream, int(match[3]), host=match[1], pid=int(match[2])))

    def _ray_death(self, process: Process, match: re.Match[str]) -> None:
        worker = Process(process.stream, host=match[1], pid=int(match[2]))
        if match[3] == "SYSTEM_ERROR":
            self._signs.exits.append(Exit(worker, -9, match[0], is_first=True))

    def _child_ended(self, process: Process, match: re.Match[str]) -> None:
        rank = int(match[1]) if match[1] else process.rank
        child = Process(self._launcher(process), rank, pid=int(match[2]))
        self._signs.exits.append(Exit(child, int(match[3]), match[0], is_first=True))

    def _command_ended(self, process: Process, match: re.Match[str]) -> None:
        status = _SIGNALS.get(match[1], _TERMINATED)
        self._signs.exits.append(Exit(Process(process.stream), status, match[0], is_first=not self._is_cancelled))

    def _worker_died(self, process: Process, match: re.Match[str]) -> None:
        self._launcher(process)
        self._signs.events.append(Event(Code.UnknownFailure, match[0]))

    def _gloo_member(self, process: Process, match: re.Match[str]) -> None:
        self._signs.members.append(Member(process, int(match[1]), int(match[2]) + 1))
        self._signs.is_training = True

    def _world_size(self, process: Process, match: re.Match[str]) -> None:
        self._signs.world_size = max(self._signs.world_size, int(match[1]))


_MOST_TASKS_OF_A_NODE = 1024
_OF_A_SHELL = r"(?:^|: line \d+: +\d+ )(Killed|Segmentation fault|Bus error|Aborted|Illegal instruction)\b.*"
_Reader = Callable[[Launchers, Process, re.Match[str]], None]
# By the text that makes a line worth a look: its pattern, and what is made of it.
_PATTERNS: dict[str, tuple[str, _Reader]] = {
    " closing signal ": (r"Sending process (\d+) closing signal", Launchers._stopping),
    "Unable to shutdown process": (r"Unable to shutdown process (\d+)", Launchers._stopping),
    "failed (exitcode: ": (r"failed \(exitcode: (-?\d+)\) local_rank: (\d+) \(pid: (\d+)\)", Launchers._failed),
    "Root Cause (first": (r"^\s*Root Cause \(first", Launchers._heading),
    "host      :": (r"^\s*host\s+: (\S+)", Launchers._host),
    "(local_rank: ": (r"^\s*rank\s*: (\d+) \(local_rank: (\d+)\)", Launchers._rank),
    " (pid: ": (r"^\s*exitcode\s*: (-?\d+) \(pid: (\d+)\)", Launchers._exit_code),
    ") received by PID": (r"traceback\s*: Signal ", lambda *_: None),
    " death signal": (r"Received \S+ death signal", Launchers._signalled),
    "exits with return code": (r"exits with return code = (-?\d+)", Launchers._deepspeed_exit),
    "global_rank_mapping": (r"global_rank_mapping=.*", Launchers._deepspeed_ranks),
    "dist_world_size=": (r"dist_world_size=(\d{1,7})", Launchers._world_size),
    "srun: error: ": (r"srun: error: ([\w.-]+): tasks? ([\d,-]+): (.+)", Launchers._tasks_ended),
    "Node failure on": (r"srun: error: Node failure on (\S+)", Launchers._node_failure),
    " CANCELLED AT ": (r"\*\*\* (?:JOB|STEP) .* CANCELLED AT .*", Launchers._cancelled),
    "srun: Terminating": (r"srun: Terminating", Launchers._cancelled),
    "srun: Job step aborted": (r"srun: Job step aborted", Launchers._cancelled),
    " world_rank=": (r"ip=([\w.:]+), pid=(\d+)\) world_rank=(\d+)", Launchers._ray_worker),
    "Worker exit type": (r"Worker IP address: (\S+) .*Worker PID: (\d+) Worker exit type: (\w+)", Launchers._ray_death),
    "Child process with PID": (
        r"(?:\[rank: (\d+)\] )?Child process with PID (\d+) terminated with code (-?\d+)",
        Launchers._child_ended,
    ),
    " died unexpectedly": (r"(?:Worker|Engine core) proc \S+ died unexpectedly", Launchers._worker_died),
    " Killed  ": (_OF_A_SHELL, Launchers._command_ended),
    " Segmentation fault  ": (_OF_A_SHELL, Launchers._command_ended),
    "(core dumped)": (_OF_A_SHELL, Launchers._command_ended),
    " peer ranks. Expected": (r"^\[Gloo\] Rank (\d+) is connected to (\d+) peer", Launchers._gloo_member),
}
_READERS = {hint: (re.compile(pattern), reader) for hint, (pattern, reader) in _PATTERNS.items()}
HINTS = tuple(_PATTERNS)
