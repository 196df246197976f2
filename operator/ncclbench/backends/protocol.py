"""What a back end must do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ncclbench.api import benchmark
from ncclbench.api.base import Json
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.render.identity import Identity
from ncclbench.render.keys import KeyPair
from ncclbench.render.plan import Plan
from ncclbench.workload.job_state import JobState


@dataclass(frozen=True)
class Manifests:
    job: Json
    needs: list[Json]
    """What its pods need. The operator makes the job their owner."""

    def in_order(self) -> list[Json]:
        """As `kubectl create` should get them."""
        return [*self.needs, self.job]


class Backend(Protocol):
    name: benchmark.Backend
    api_version: str
    kind: str
    plural: str

    def not_installed(self) -> OutcomeFinding | None:
        """What to say where the cluster does not serve its kind. None if Kubernetes always does."""

    def render(self, plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> Manifests: ...

    def observe(self, job: Json, pods: list[Json]) -> JobState: ...

    def suspend(self, suspended: bool) -> Json:
        """The merge patch of the job's spec that suspends or resumes it."""
