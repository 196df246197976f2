"""What an executor tells the state machine of a scan, and what it is told."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import datetime
from math import inf

from ncclbench.api.errors import PlanError
from ncclbench.api.names import SCAN_LABEL
from ncclbench.api.scan import NcclScan, ScanStatus
from ncclbench.api.spec import BenchmarkSpec, Metadata
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.platforms.cluster_state import Holders
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.selection import pair_spec


@dataclass(frozen=True)
class Observation:
    """What an executor has seen."""

    now: datetime
    nodes: Mapping[str, Node]
    results: Mapping[str, PairResult] = field(default_factory=dict)
    """The tests that exist, by name."""
    is_complete: bool = True
    """False where only the started tests were read, or the nodes may be out of date."""
    busy: Set[str] = frozenset()
    """The nodes that somebody else's pods hold."""
    wanted: Set[str] = frozenset()
    """The nodes that the scan must let go for somebody's work."""
    other_scans: Sequence[NcclScan] = ()
    """Those that are running. Like `holders`, they matter only before the scan begins."""
    holders: Holders = field(default_factory=dict)
    not_started: Mapping[str, PlanError] = field(default_factory=dict)
    """The tests of the last decision that could not start, by name."""
    invalid_spec: OutcomeFinding | None = None
    ignored_fields: OutcomeFinding | None = None
    most_starts: float = inf
    """How many tests the executor starts in one step."""
    holds_workers: bool = False
    """Whether the executor can run several pairs in one job, and gains by it."""
    shows_progress: bool = True
    """False where nobody reads the status before the end, which spares weighing the evidence at each step."""


@dataclass(frozen=True, slots=True)
class Start:
    """A test to start."""

    name: str
    nodes: list[Node]
    trial: int | None = None
    """Its place in the ledger. A follow-up has none, nor has a job of several pairs."""
    is_final: bool = False
    checks: BenchmarkSpec | None = None
    """A follow-up's benchmark."""
    pairs: Sequence[list[Node]] = ()
    """For a job of several pairs, the nodes of each test."""
    pairs_of_checks: Sequence[list[Node]] = ()
    """And those of the follow-ups at its end."""

    def benchmark(self, scan: NcclScan, settings: Settings) -> BenchmarkSpec:
        """Returns what to run. Raises PlanError if the nodes no longer fit the scan's template."""
        if self.pairs:
            return pair_spec.job_for(scan.spec, list(self.pairs), list(self.pairs_of_checks), settings)
        return self.checks or pair_spec.benchmark_for(scan.spec, self.nodes, settings, self.is_final)

    def benchmark_in_a_cluster(self, scan: NcclScan, settings: Settings) -> BenchmarkSpec:
        """Returns the same with a label on its pods, by which the scan tells them from other people's."""
        spec = self.benchmark(scan, settings)
        pods = spec.pod_metadata or Metadata()
        labels = (pods.labels or {}) | {SCAN_LABEL: str(scan.metadata.uid)}
        return spec.model_copy(update={"pod_metadata": pods.model_copy(update={"labels": labels})})


@dataclass(frozen=True)
class Decision:
    status: ScanStatus
    """Without the ledger, which only an executor that stores it need pack."""
    ledger: Ledger | None
    """None before the scan begins."""
    start: list[Start]
    """Each is in the ledger that was saved before, so a restart finds it."""
    delete: list[str]
    """The tests to delete once the status is saved."""
    requeue_after: float | None
    """The most seconds until the next step, should no test end before. None when the scan is over."""
