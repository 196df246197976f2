"""What `report fleet` says of a fleet's last weeks or months."""

from datetime import date, datetime
from typing import Literal

from pydantic import Field

from ncclbench.api.base import Record
from ncclbench.api.inventory import InstalledPart
from ncclbench.api.result import Conclusion

State = Literal["good", "bad", "inconclusive", "untested", "gone"]


class PastTest(Record):
    time: datetime
    node: str | None = None
    """The name that the machine had then, where that was another."""
    scan: str
    """The scan, with its namespace."""
    outcome: str
    """good, bad, inconclusive, or partial for a pass in a test that could not have found its fault."""
    reason: str | None = None
    busbw_gbps: float | None = None
    driver: str | None = None
    notes: list[str] | None = None
    """Its faulty parts, its odd readings, and the parts that had changed."""


class Fault(Record):
    node: str
    cause: str | None = None
    parts: list[str] | None = None
    found_at: datetime
    repaired_at: datetime | None = None
    """When it next passed."""
    gpu_hours_lost: float
    """Within the report's period. For a machine that is gone, only until its last test."""


class Machine(Record):
    name: str
    earlier_names: list[str] | None = None
    provider_id: str | None = Field(None, alias="providerID")
    kind: str | None = None
    domain: str | None = None
    state: State
    cause: str | None = None
    busbw_gbps: float | None = None
    tested_at: datetime | None = None
    faults: int
    """In all of its history."""
    installed: list[InstalledPart] | None = None
    tests: list[PastTest]


class Day(Record):
    day: date
    kind: str
    tests: int
    median_busbw_gbps: float
    slowest_busbw_gbps: float


class SoftwareChange(Record):
    day: date
    kind: str
    what: Literal["driver", "image"]
    before: str
    after: str


class Domain(Record):
    name: str
    nodes: int
    usable: int


class FleetReport(Conclusion):
    since: datetime
    until: datetime
    nodes: int
    """Those that are not gone."""
    usable_nodes: int
    """Those whose last test passed, and still counts."""
    domains: list[Domain]
    gpu_hours_lost: float
    median_hours_to_repair: float | None = None
    faults: list[Fault]
    days: list[Day]
    changes: list[SoftwareChange]
    machines: list[Machine]

    @property
    def whole_domains(self) -> int:
        return sum(each.usable == each.nodes for each in self.domains)

    @property
    def repeat_offenders(self) -> list[Machine]:
        return sorted((each for each in self.machines if each.faults > 1), key=lambda each: -each.faults)
