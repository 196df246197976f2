"""The schema of readings.yaml."""

from functools import cache
from importlib.resources import files

from pydantic import Field

from ncclbench.api import documents
from ncclbench.api.base import Model
from ncclbench.api.result import Link


class Rule(Model):
    source: str
    path: str
    """The file or the field."""
    is_serial: bool = False
    """Whether it identifies the device. Of several, the last that could be read is shown."""
    is_firmware: bool = False
    is_counter: bool = False
    """Whether only its rise counts. maxRise implies that."""
    healthy: str | None = None
    """A pattern that is found in a healthy value."""
    max_rise: int | None = None
    """The most that it may rise in each five minutes of a run."""
    like_peers: bool = False
    """Whether it must not be below that of the same device in other nodes, or else of its siblings."""
    up_to: str | None = None
    """The reading that holds its greatest possible value. At that, it is healthy whatever its peers have."""
    fault_bits: int | None = None
    """Bits that must not be set."""
    says: str = "{name} rose by {number:,.0f}"
    """What to say of an odd value. It may hold name, value, number and usual."""
    slows: list[Link] = Field(default_factory=list)
    """The shortfalls that it can explain."""
    slows_from: int = 0
    """The least rise that could cause a shortfall. Less is still odd, and explains nothing."""
    is_certain: bool = False
    """Whether it always slows them. Others explain a shortfall only on their own rail or node."""
    stops: bool = False
    """Whether it can explain a hang."""

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def counts(self) -> bool:
        return self.is_counter or self.max_rise is not None


@cache
def by_name() -> dict[str, Rule]:
    (sources,) = documents.load_all((files(__package__) / "readings.yaml").read_bytes())
    rules = [
        documents.parse(Rule, {"source": source, "path": path, **fields})
        for source, paths in sources.items()
        for path, fields in paths.items()
    ]
    named = {rule.name: rule for rule in rules}
    assert len(named) == len(rules), "a worker reports a reading by its name alone"
    return named
