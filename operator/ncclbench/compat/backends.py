"""Release 0.1.0's functions that knew both back ends by name."""

from collections.abc import Callable
from math import inf
from typing import Any

from ncclbench.api.base import Json
from ncclbench.api.benchmark import Backend
from ncclbench.backends import BACKENDS
from ncclbench.doctor.facts import ClusterSurvey
from ncclbench.platforms.cluster_state import Holder
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.render import keys
from ncclbench.render.identity import Identity
from ncclbench.render.keys import KeyPair
from ncclbench.render.plan import Plan


def for_backend(backend: Backend, plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> list[Json]:
    return BACKENDS[backend].render(plan, identity, make_keys).in_order()


def for_mpijob(plan: Plan, identity: Identity) -> list[Json]:
    return for_backend("mpijob", plan, identity, keys.generate)


def for_job(plan: Plan, identity: Identity, keys: KeyPair) -> list[Json]:
    return for_backend("job", plan, identity, lambda: keys)


class Survey(ClusterSurvey):
    def __init__(
        self,
        nodes: list[Node],
        busy: set[str],
        settings: Settings,
        has_crds: bool,
        operator_ready: bool | None,
        serves_mpijobs: bool,
        serves_compute_domains: bool,
        namespace: Json,
        **later: Any,
    ) -> None:
        backends = {"mpijob", "job"} if serves_mpijobs else {"job"}
        later.setdefault("holders", {name: [Holder("of unknown name", inf)] for name in busy})
        super().__init__(
            nodes, busy, settings, has_crds, operator_ready, backends, serves_compute_domains, namespace, **later
        )

    @property
    def serves_mpijobs(self) -> bool:
        return "mpijob" in self.backends
