"""What `ncclbench doctor` has seen of a cluster, and the benchmarks that it tries on it."""

from dataclasses import dataclass, field

from ncclbench.api.base import Json
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.backends import candidates, wanted_for
from ncclbench.backends.protocol import Backend
from ncclbench.doctor.tolerations import DaemonSet
from ncclbench.planning.plan import Plan, make_plan
from ncclbench.platforms import detect
from ncclbench.platforms.cluster_state import ClusterState, Holders
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings


@dataclass(frozen=True)
class DryRun:
    """What the API server made of a plan's job and pods."""

    refusals: list[str] = field(default_factory=list)
    is_allowed: bool = True
    """Whether we may create pods at all."""
    cpu_limit: float | None = None
    """A worker's, as admitted."""


@dataclass(frozen=True)
class Queue:
    name: str
    covered: set[str] | None
    """The resources that its ClusterQueue lists; None where either queue does not exist."""


@dataclass(frozen=True)
class ClusterSurvey:
    nodes: list[Node]
    settings: Settings
    has_crds: bool
    operator_ready: bool | None
    """None where we may not look."""
    backends: set[str]
    """The names of those whose kind the cluster serves."""
    serves_compute_domains: bool
    namespace: Json
    spec: BenchmarkSpec | None = None
    """The user's own. Without one, two nodes of each kind are tried."""
    holders: Holders = field(default_factory=dict)
    limit_ranges: list[Json] = field(default_factory=list)
    quotas: list[Json] = field(default_factory=list)
    runtime_classes: list[str] = field(default_factory=list)
    lacks_controller: bool = False
    """Whether the back end's controller holds no Lease."""
    queue: Queue | None = None
    daemon_sets: list[DaemonSet] = field(default_factory=list)
    startup_taints: list[str] = field(default_factory=list)
    """The keys of the guards' gates."""
    plugin_versions: dict[str, str] = field(default_factory=dict)
    dry_runs: list[DryRun] = field(default_factory=list)
    """One for each of `attempts`."""

    def is_busy(self, node: Node) -> bool:
        return any(pod.gpus for pod in self.holders.get(node.name, ()))

    @property
    def backend(self) -> Backend:
        allowed = candidates(wanted_for(self.spec, self.settings.backend))
        return next((each for each in allowed if each.name in self.backends), allowed[0])

    @property
    def pools(self) -> list[detect.Pool]:
        return detect.find_pools(self.nodes, self.settings.catalogue)

    def attempts(self) -> list[Plan | PlanError]:
        """The user's benchmark, or one for each pool."""
        if self.spec:
            return [self._plan(self.spec, self.nodes)]
        return [self.plan_on(pool) for pool in self.pools]

    def plan_on(self, pool: detect.Pool) -> Plan | PlanError:
        spec = BenchmarkSpec(nodes=min(len(pool.nodes), 2), placement=Placement(node_selector=pool.selector))
        return self._plan(spec, pool.nodes)

    def _plan(self, spec: BenchmarkSpec, nodes: list[Node]) -> Plan | PlanError:
        state = ClusterState(
            True, self.holders, self.limit_ranges, not self.serves_compute_domains, self.plugin_versions
        )
        try:
            return make_plan(spec, nodes, self.settings, state)
        except PlanError as error:
            return error
