"""The NcclGuard resource and its status."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from ncclbench.api.base import Duration, Model, Record, StringMap, seconds
from ncclbench.api.node_record import BadNode
from ncclbench.api.resource import Observed, Resource
from ncclbench.api.result import Finding
from ncclbench.api.scan import MAX_SCAN_NODES
from ncclbench.api.schedule import ScanTemplate

# The types of the conditions that a guard has only while they hold.
FLEET_EVENT = "FleetEvent"
CAP_REACHED = "CapReached"
_TAINT_KEY = r"^([a-z0-9]([-a-z0-9.]*[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"


class StartupTaint(Model):
    key: str = Field(pattern=_TAINT_KEY, max_length=317)
    """The key of the taint with which new nodes register."""
    deadline: Duration | None = None
    """How long a node may wait for its devices, and then again from the start of its first test. Default: 12m."""
    on_deadline: Literal["Release", "Hold"] | None = None
    """What becomes of a node that has neither passed nor failed by then. Default: Release."""

    @property
    def deadline_seconds(self) -> int:
        return seconds(self.deadline or "12m")


class GuardSpec(Model):
    node_selector: StringMap | None = None
    """The labels of the nodes to guard. Default: every GPU node."""
    scan_template: ScanTemplate | None = None
    """The template of the guard's scans. The guard chooses their targets and partners, and always marks bad nodes."""
    retest_after: Duration | None = None
    """How long a pass counts. Default: 168h."""
    max_parallel: int | None = Field(None, ge=1, le=MAX_SCAN_NODES, strict=True)
    """The most pairs to test at once. Default: one for every 50 nodes, and at least 8; the gate may add more."""
    startup_taint: StartupTaint | None = None
    """Holds new and rebooted nodes until they pass."""
    suspend: bool | None = None
    """Start no more tests. Deadlines still hold. Default: false."""

    @property
    def retest_seconds(self) -> int:
        return seconds(self.retest_after or "168h")


class GuardCounts(Record):
    total: int = 0
    """The nodes that the guard covers."""
    proven: int = 0
    """The nodes with a fresh pass."""
    bad: int = 0
    """The nodes that are marked, or that a scan has proven bad."""
    due: int = 0
    """The nodes that will be tested when they are idle."""
    gated: int = 0
    """The nodes that still have the start-up taint."""
    suspect: int | None = None
    """The nodes with a failure that is unexplained and proves no fault; absent if there are none."""


class GatedNode(Record):
    name: str
    """The node's name."""
    since: datetime
    """When the node's wait at the gate began."""
    overdue: bool | None = None
    """Whether the node is held past its deadline."""
    overdue_since: datetime | None = None
    """When that was first seen."""
    failed: bool | None = None
    """Whether it has failed a test, so that only a pass releases it."""
    message: str | None = None
    """Why it is held."""


class GuardStatus(Observed):
    reason: str | None = None
    """Guarding, Suspended, a fleet event, or what is wrong with the guard."""
    message: str | None = None
    """One sentence for a person."""
    findings: list[Finding] | None = None
    """What is worth knowing."""
    counts: GuardCounts | None = None
    """The nodes, by what is known of them."""
    coverage_percent: int | None = None
    """The share of the nodes that have a fresh pass."""
    active: list[str] | None = None
    """The NcclScans that are running."""
    bad_nodes: list[BadNode] | None = None
    """The first 20 bad nodes."""
    gate: list[GatedNode] | None = None
    """The 100 nodes that have waited longest at the gate."""


class NcclGuard(Resource):
    """Tests every GPU node regularly, and tests new nodes before work lands on them."""

    plural = "ncclguards"

    kind: Literal["NcclGuard"] = "NcclGuard"
    spec: GuardSpec = Field(default_factory=GuardSpec)
    """Which nodes to guard, and how. Every field can be changed."""
    status: GuardStatus = Field(default_factory=GuardStatus)
    """How many nodes are proven, and what is being tested."""
