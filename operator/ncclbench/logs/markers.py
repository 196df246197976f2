"""The lines by which the launcher script tells the reader what it did: `#ncclbench EVENT key=value ...`."""

from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from ncclbench.logs.lines import printable

PREFIX = "#ncclbench "
# Before each line of a check, so that no reader takes its table for a run.
CHECK_PREFIX = f"{PREFIX}| "
_PIECE = 300


@dataclass(frozen=True)
class Marker:
    event: str
    values: dict[str, str]

    def number(self, key: str) -> int | None:
        value = self.values.get(key, "")
        return int(value) if value.isdecimal() and len(value) < 12 else None


def pairs(**values: object) -> str:
    return " ".join(f"{key}={quote(str(value), safe='=,')}" for key, value in values.items() if value is not None)


def of_spec(text: str) -> list[str]:
    """Returns the lines that carry a spec, in pieces that the reader does not cut."""
    return [f"{PREFIX}spec {pairs(part=text[at : at + _PIECE])}" for at in range(0, len(text), _PIECE)]


def parse(text: str) -> Marker | None:
    if not text.lstrip().startswith(PREFIX):
        return None
    event, *pairs = text.split()[1:] or [""]
    return Marker(
        event,
        {key: printable(unquote(value[:1000])) for key, _, value in (pair.partition("=") for pair in pairs) if value},
    )


@dataclass
class Launch:
    """The markers that are about the whole job."""

    events: dict[str, Marker] = field(default_factory=dict)
    """The latest of each kind: begin, waiting, started, end."""
    workers: list[Marker] = field(default_factory=list)
    """In the order of the host file, and so of the ranks."""
    readings: list[Marker] = field(default_factory=list)
    """One for each device."""
    spec: list[str] = field(default_factory=list)
    """The pieces of the spec's JSON, in the log of a script for Slurm."""
    _indexed: int = field(default=0, init=False, compare=False)
    _by_name: dict[str, set[str | None]] = field(default_factory=dict, init=False, compare=False)
    _by_short_name: dict[str, set[str | None]] = field(default_factory=dict, init=False, compare=False)

    def node_of(self, host: str | None, rank: int | None) -> str | None:
        """The node's name where the launcher told it, else the host's."""
        if host:
            return self._node_of_host(host)
        begin = self.events.get("begin")
        slots = begin and begin.number("slots")
        if rank is None or not slots or rank // slots >= len(self.workers):
            return None
        return self.workers[rank // slots].values.get("node")

    def _node_of_host(self, host: str) -> str:
        """Returns the node, or the host if it fits none or several. NCCL cuts a host's name at its first dot."""
        for worker in self.workers[self._indexed :]:
            values = worker.values
            for name in filter(None, (values.get("host"), values.get("address"))):
                self._by_name.setdefault(name, set()).add(values.get("node"))
            self._by_short_name.setdefault(values.get("host", "").partition(".")[0], set()).add(values.get("node"))
        self._indexed = len(self.workers)
        nodes = self._by_name.get(host) or self._by_short_name.get(host.partition(".")[0], set())
        return (next(iter(nodes)) if len(nodes) == 1 else None) or host
