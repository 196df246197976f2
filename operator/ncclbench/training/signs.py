"""What a job has left behind, as data. No sign has a time, since the clocks of hosts differ."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ncclbench.logs.lines import Line


class Stream(NamedTuple):
    """The lines that one pod, task or process has printed into one file."""

    file: str
    label: str = ""
    task: int | None = None
    """The number that srun or mpirun gave it. That is a rank only where no other launcher runs below."""
    host: str | None = None
    is_one_process: bool = False


class Process(NamedTuple):
    """What one line says of who printed it."""

    stream: Stream
    rank: int | None = None
    local_rank: int | None = None
    host: str | None = None
    pid: int | None = None


class Raised(NamedTuple):
    """An exception that is no failure of a collective."""

    process: Process
    text: str
    code_line: str | None
    """The last frame that is the user's own."""
    is_fatal: bool
    """Whether its form shows that nothing caught it."""
    is_near_the_end: bool
    position: int


class Wait(NamedTuple):
    """A rank that failed in a collective."""

    process: Process
    kind: Literal["timeout", "peer lost", "error"]
    text: str
    position: int = 0
    group_rank: int | None = None
    sequence: int | None = None
    operation: str | None = None
    elements: int | None = None
    peer: str | None = None
    code_line: str | None = None


class Exit(NamedTuple):
    process: Process
    status: int
    """Negative for a signal."""
    text: str
    is_first: bool = False
    """Whether its launcher saw no earlier end."""


class Message(NamedTuple):
    """A line that holds a fact, or a text of the catalogue of causes."""

    process: Process
    line: Line
    is_near_the_end: bool = False


class Member(NamedTuple):
    """A process's place in a communicator, which may or may not span the job."""

    process: Process
    rank: int
    size: int


class Event(NamedTuple):
    """What a scheduler or a cluster did to the job."""

    code: str
    text: str
    process: Process | None = None


class Call(NamedTuple):
    """One entry of a Flight Recorder dump."""

    group: str
    sequence: int
    operation: str
    sizes: str
    is_p2p: bool
    code_line: str | None


@dataclass(frozen=True)
class Trace:
    """What counts of one rank's dump."""

    rank: int
    file: str
    is_gloo: bool
    """Gloo records calls, but not whether they finished."""
    pending: Call | None
    """The oldest unfinished call; with gloo, the last."""
    oldest_pending: dict[str, int]
    """By group, the number of the oldest unfinished collective."""
    enqueued: dict[str, int]
    """By group, the number of the last collective."""
    members: dict[str, str]
    """By group, its ranks as the dump writes them."""


class RasProcess(NamedTuple):
    host: str
    pid: int
    rank: int | None = None


@dataclass
class RasReport:
    file: str
    lost: dict[RasProcess, str] = field(default_factory=dict)
    """With the evidence, the processes that are dead or do not answer."""
    behind: dict[RasProcess, str] = field(default_factory=dict)
    """Those that have launched fewer operations than their peers, and lead in no other communicator."""
    errors: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)
    """All that it says of progress, which is the same in two reports of a hung job."""


@dataclass
class Signs:
    raised: list[Raised] = field(default_factory=list)
    echoes: list[Raised] = field(default_factory=list)
    """Exceptions that only follow from the end of another process. They name nobody, but are no success."""
    waits: list[Wait] = field(default_factory=list)
    exits: list[Exit] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    traces: dict[int, Trace] = field(default_factory=dict)
    ras: list[RasReport] = field(default_factory=list)
    awaited: dict[int, str] = field(default_factory=dict)
    """The ranks that others name as absent, with such a line."""
    groups: dict[int | None, str] = field(default_factory=dict)
    """By rank, the name of the group in which it timed out."""
    progress: dict[Process, tuple[int, int]] = field(default_factory=dict)
    """The default group's last enqueued and completed collective, which live ranks print when one times out."""
    processes: set[Process] = field(default_factory=set)
    stopped: set[tuple[Stream, int]] = field(default_factory=set)
    """The process IDs that a launcher has ended."""
    launchers: set[Stream] = field(default_factory=set)
    """The streams in which torchrun or DeepSpeed runs."""
    ended: set[Stream] = field(default_factory=set)
    """Those that go on to their launcher's last words."""
    cut_files: set[str] = field(default_factory=set)
    files: list[str] = field(default_factory=list)
    files_of_the_job: set[str] = field(default_factory=set)
    """A job's folder holds other files too, such as keys."""
    hosts: dict[str, str] = field(default_factory=dict)
    """By an address or a pod's name, the host."""
    world_size: int = 0
    is_training: bool = False
    """Whether a framework or the kernel has spoken, and not only NCCL or MPI."""
    is_a_job: bool = False
    is_of_ncclbench: bool = False
    is_in_a_cluster: bool = False
    bad_nodes: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)

    @property
    def has_output_of_a_job(self) -> bool:
        return bool(self.is_a_job or self.is_training or self.messages or self.waits)
