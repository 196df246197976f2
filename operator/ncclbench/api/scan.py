"""The NcclScan resource and its status."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, StrictInt, model_validator

from ncclbench.api.base import Duration, Model, Name, Record, Seconds, StringMap, Text, int_or_string, rules, seconds
from ncclbench.api.benchmark import Resolved, Software
from ncclbench.api.inventory import InstalledPart
from ncclbench.api.node_record import BadNode
from ncclbench.api.resource import Observed, Resource, StoredReference
from ncclbench.api.result import Check, Conclusion, OddReading, Part
from ncclbench.api.spec import SOAK_MARGIN, BenchmarkTemplate

MAX_SCAN_NODES = 10_000
_PASSES_TO_ACCEPT = 5
_PERCENT = r"^(100|[0-9]{1,2})%$"
_NO_SWEEP = "template.spec.sweep cannot be used in a scan"
CountOrPercent = Annotated[
    Annotated[StrictInt, Field(ge=0)] | Annotated[str, Field(pattern=_PERCENT)],
    int_or_string(pattern=_PERCENT, maxLength=4, minimum=0),
]
Action = Literal["Report", "Label", "Taint"]


_NO_TARGET = "targets needs nodeNames, nodeSelector or marked"


class Targets(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            ("has(self.nodeNames) || has(self.nodeSelector) || (has(self.marked) && self.marked)", _NO_TARGET)
        )
    )

    node_names: list[Name] | None = Field(None, min_length=1, max_length=MAX_SCAN_NODES)
    """Judge the nodes with these names."""
    node_selector: StringMap | None = None
    """Judge the nodes with these labels, besides any other targets."""
    marked: bool | None = None
    """Judge the nodes that an earlier scan has labelled or tainted, besides any other targets."""

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if self.node_names is None and self.node_selector is None and not self.marked:
            raise ValueError(_NO_TARGET)
        return self


class ScanSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            ("!has(self.template) || !has(self.template.spec) || !has(self.template.spec.sweep)", _NO_SWEEP)
        )
    )

    node_selector: StringMap | None = None
    """The labels of the nodes to scan. Default: every GPU node."""
    template: BenchmarkTemplate | None = None
    """The benchmark that each pair runs; the scan chooses its nodes. Default: a short all_reduce as a ring."""
    idle_only: bool = True
    """Leave out nodes on which a pod holds a GPU. Otherwise a test waits for them, until its startTimeout."""
    include_cordoned: bool = False
    """Also test cordoned nodes, to check a repair."""
    max_parallel: int | None = Field(None, ge=1, le=MAX_SCAN_NODES, strict=True)
    """The most pairs to test at once. Default: all."""
    tolerance_percent: float = Field(10, gt=0, lt=100)
    """How far a pair may be below its peers, in percent. Default: 10."""
    topology_key: Text | None = None
    """The node label within whose values nodes are paired. Default: the platform's narrowest useful one."""
    expected_nodes: int | None = Field(None, ge=1, strict=True)
    """How many nodes the fleet should have. Finding fewer is a failure."""
    max_untested: CountOrPercent = "25%"
    """How many nodes may stay untested in a scan that passes. A count or a percentage. Default: 25%."""
    across_domains: bool = False
    """Also pair good nodes across topology domains, to find a slow block or link."""
    final_run: bool = False
    """End with one run on all good nodes of a kind together."""
    on_bad_node: Action = "Report"
    """Label or Taint also marks bad nodes and unmarks good ones, where the chart allows that."""
    timeout: Duration = "2h"
    """The time for the whole scan, from its creation. Nodes not reached by then are untested. Default: 2h."""
    ttl_seconds_after_finished: Seconds | None = None
    """Delete this resource and its evidence so long after it finishes. Can be changed."""
    cancel: bool = False
    """Stop the scan and keep what it has found. Can be changed."""
    targets: Targets | None = None
    """Judge only these nodes, even if cordoned, and unmark those that pass. Partners come from nodeSelector."""
    min_passes: int | None = Field(None, ge=1, le=10, strict=True)
    """The clean tests that each node needs. More finds faults that come and go. Default: 1."""
    confirm_after: Duration | None = None
    """A node that has passed before is bad only if it also failed this long ago, or a reading explains its fault.
    Default: 90m in a guard's scans, and else no such wait."""

    accept: bool | None = None
    """An acceptance test: every node, five passes each, no rising errors, acrossDomains and finalRun."""
    duration: Duration | None = None
    """End with a final run that lasts this long, as a soak test. It is added to the timeout."""

    @property
    def timeout_seconds(self) -> int:
        return seconds(self.timeout) + (round(SOAK_MARGIN * seconds(self.duration)) if self.duration else 0)

    @model_validator(mode="after")
    def _with_what_it_implies(self) -> Self:
        if self.accept:
            self.min_passes = max(self.min_passes or 0, _PASSES_TO_ACCEPT)
            self.max_untested = 0
            self.across_domains = True
        if self.accept or self.duration:
            self.final_run = True
        return self

    @model_validator(mode="after")
    def _no_sweep(self) -> Self:
        if self.template and self.template.spec.sweep:
            raise ValueError(_NO_SWEEP)
        return self


class PairTest(Record):
    round: int
    """The round of the test, from 1."""
    partner: str
    """The other node of the pair."""
    busbw_gbps: float | None = None
    """The pair's bus bandwidth, in GB/s."""
    latency_us: float | None = None
    """The time of the pair's small messages, in microseconds."""
    reason: str | None = None
    """Why the test failed; absent where it did not."""
    benchmark: str
    """The test's NcclBenchmark. It still exists if status.kept lists it."""


class NodeOutcome(Record):
    name: str
    """The node's name."""
    outcome: Literal["good", "bad", "inconclusive", "untested"]
    """What the scan concluded."""
    reason: str | None = None
    """The cause, or why there is no conclusion, as one CamelCase code."""
    message: str | None = None
    """The cause, or why there is no conclusion, for a person."""
    group: str | None = None
    """The node's machine type and zone."""
    domain: str | None = None
    """The node's topology domain."""
    busbw_gbps: float | None = None
    """The best bus bandwidth that the node reached, in GB/s."""
    tests: list[PairTest] | None = None
    """The first 20 tests of a node that is not good."""
    provider_id: str | None = Field(None, alias="providerID")
    """The cloud's name for a node that is bad or in doubt; with accept, for every node."""
    expected_busbw_gbps: float | None = None
    """What a bad or doubtful node should have reached, in GB/s: its hardware's figure, or else its peers'."""
    parts: list[Part] | None = None
    """The parts that a bad node's fault was traced to."""
    checks: list[Check] | None = None
    """The node's checks with good partners, or alone."""
    readings: list[OddReading] | None = None
    """The node's devices that read oddly in any of its tests, such as with rising errors or heat."""
    installed: list[InstalledPart] | None = None
    """With accept: the node's GPUs and adapters."""

    def in_brief(self) -> BadNode:
        return BadNode(name=self.name, reason=self.reason, parts=[part.name for part in self.parts or ()][:4] or None)


class Counts(Record):
    total: int = 0
    """The nodes that the scan covers."""
    good: int = 0
    """The nodes that reached their peers' speed."""
    bad: int = 0
    """The nodes that failed too often to be healthy, or lack devices."""
    inconclusive: int = 0
    """The nodes that failed, where the fault may be another's."""
    untested: int = 0
    """The nodes that could not be tested, or have not been yet."""


class ScanProgress(Record):
    round: int
    """The round under way, or the last: 1, 2, 3 for all further retests, 4 across domains, 5 for the final run."""
    tests: int
    """The tests planned so far."""
    finished: int
    """The tests that have ended."""


class Group(Record):
    name: str
    """The machine type, and the zone or other bound of the fabric."""
    nodes: int
    """How many nodes the group has."""
    median_busbw_gbps: float | None = None
    """The median of the best figures of the group's nodes, in GB/s."""
    spread_percent: float | None = None
    """The distance from the 5th to the 95th percentile of the nodes' figures, over their median."""
    final_busbw_gbps: float | None = None
    """The bus bandwidth of the final run on all good nodes, in GB/s."""
    latency_us: float | None = None
    """The usual time of small messages, in microseconds."""
    flaky_percent: float | None = None
    """The share of tests that failed between nodes that work."""
    good_partners: int | None = None
    """With targets: how many other nodes took part and were good."""
    expected_busbw_gbps: float | None = None
    """What a pair of this hardware should reach, in GB/s."""
    nvlink_busbw_gbps: float | None = None
    """What the group's nodes usually reach alone, in GB/s."""


class Criterion(Record):
    name: str
    """What an acceptance test asks for."""
    met: bool | None = None
    """Whether that was met; absent where it does not apply, or could not be measured."""
    detail: str
    """What was found."""


class ScanStatus(Observed, Conclusion):
    progress: ScanProgress | None = None
    """How far the scan has got."""
    counts: Counts | None = None
    """The nodes, by outcome."""
    median_busbw_gbps: float | None = None
    """The median bus bandwidth of the largest group of nodes, in GB/s."""
    percent_of_expected: int | None = None
    """That median as a share of what the hardware should reach."""
    spread_percent: float | None = None
    """How far the figures of the largest group's nodes differ, from the 5th to the 95th percentile."""
    groups: list[Group] | None = None
    """The groups of alike nodes. Nodes are paired and compared only within a group."""
    bad_nodes: list[NodeOutcome] | None = None
    """The bad nodes, with their evidence."""
    nodes: list[NodeOutcome] | None = None
    """Every node. Where they do not fit in status, detailsRef holds them."""
    kept: list[str] | None = None
    """The NcclBenchmarks that are kept as evidence, at most 300."""
    software: Software | None = None
    """The software of the first pair to be measured."""
    pair: Resolved | None = None
    """What was chosen for the first pair to be measured."""
    started_at: datetime | None = None
    """When the first round was planned."""
    finished_at: datetime | None = None
    """When the outcome was reached."""
    details_ref: StoredReference | None = None
    """Where the whole status is saved as JSON, when it is too large to stand here."""
    next_pairs: list[list[str]] | None = None
    """Only from `analyze --fleet`: the tests that would decide what the logs cannot."""
    criteria: list[Criterion] | None = None
    """With accept: each criterion, and whether it was met."""
    not_tested: list[str] | None = None
    """With accept: what this test says nothing of."""
    ledger: str | None = None
    """The operator's own record of a running scan."""


class NcclScan(Resource):
    """Finds the bad nodes of a fleet by testing them in pairs."""

    plural = "ncclscans"

    kind: Literal["NcclScan"] = "NcclScan"
    spec: ScanSpec = Field(default_factory=ScanSpec)
    """What to scan. Only ttlSecondsAfterFinished and cancel can be changed."""
    status: ScanStatus = Field(default_factory=ScanStatus)
    """The progress and the result."""
