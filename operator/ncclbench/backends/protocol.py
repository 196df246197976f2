"""What a back end must do."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from ncclbench.api import benchmark
from ncclbench.api.base import Json
from ncclbench.api.result import Finding
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.launch.keys import KeyPair
from ncclbench.planning.plan import Plan
from ncclbench.render.identity import Identity
from ncclbench.workload.job_state import JobState


@dataclass(frozen=True)
class Manifests:
    job: Json
    needs: list[Json]
    """What its pods need. The operator makes the job their owner."""
    pod_templates: list[Json] = field(default_factory=list)
    """Those in the job, the workers' first."""
    warnings: list[Finding] = field(default_factory=list)
    """What this back end cannot do of the plan."""

    def in_order(self) -> list[Json]:
        """As `kubectl create` should get them."""
        return [*self.needs, self.job]


class Backend(Protocol):
    name: benchmark.Backend
    api_version: str
    kind: str
    plural: str
    lease: str | None
    """The name of the Lease that its controller holds. None if that is part of Kubernetes."""

    def not_installed(self) -> OutcomeFinding | None:
        """What to say where the cluster does not serve its kind. None if Kubernetes always does."""

    def render(self, plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> Manifests: ...

    def observe(self, job: Json, pods: list[Json]) -> JobState: ...

    def suspend(self, suspended: bool) -> Json:
        """The merge patch of the job's spec that suspends or resumes it."""

    def move(self, node_affinity: Json | None) -> list[tuple[str, Json]]:
        """The merge patches that give a suspended job's workers other nodes, each after the end of its path."""
