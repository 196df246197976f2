"""What is kept on a Node of its tests."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ncclbench.api.base import Record

# Of these, a schedule, a guard and the metrics name so many.
MOST_BAD_NODES = 20


class NodeResult(Record):
    time: datetime
    outcome: Literal["good", "bad", "inconclusive"]
    reason: str | None = None
    busbw_gbps: float | None = None
    parts: list[str] | None = None
    scan: str
    """The scan that tested the node, with its namespace."""
    scan_uid: str | None = Field(None, alias="scanUID")


class UsualSpeed(Record):
    test: str
    """A key of what was run."""
    busbw_gbps: float
    """The best level that the node's passes have held."""
    latest: list[float]


class NodeRecord(Record):
    uid: str | None = None
    boot_id: str | None = Field(None, alias="bootID")
    kernel_version: str | None = None
    driver_version: str | None = None
    """These four are of the node as it was in its latest test."""
    results: list[NodeResult] = Field(min_length=1)
    """The node's last results, oldest first."""
    usual: list[UsualSpeed] | None = None
    devices: dict[str, int] | None = None
    """What the node advertised at its last pass."""
    partners: list[str] | None = None
    """The last nodes that it has passed with."""


class BadNode(Record):
    name: str
    """The node's name."""
    reason: str | None = None
    """Why the node is bad, as one CamelCase code."""
    parts: list[str] | None = None
    """The names of the node's faulty parts."""

    @property
    def sentence(self) -> str:
        return f"{self.name} ({', '.join(filter(None, [self.reason, *(self.parts or ())]))})"
