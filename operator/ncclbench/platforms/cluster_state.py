"""What planning knows of a cluster besides its Nodes. `ncclbench render` knows none of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ncclbench.api.base import Json


@dataclass(frozen=True)
class Holder:
    """A pod on a node, that holds GPUs or is a benchmark's worker."""

    pod: str
    """With its namespace."""
    gpus: float
    benchmark_uid: str | None = None
    scan_uid: str | None = None
    due_at: datetime | None = None
    """When it should be gone, if it is being deleted."""


# By node.
Holders = Mapping[str, Sequence[Holder]]


@dataclass(frozen=True)
class ClusterState:
    is_live: bool = False
    """Whether an operator will watch the job. An empty list of nodes may then be a pool at zero."""
    holders: Holders = field(default_factory=dict)
    limit_ranges: Sequence[Json] = ()
    """Those of the benchmark's namespace."""
    lacks_compute_domains: bool = False
    plugin_versions: Mapping[str, str] = field(default_factory=dict)
    """By node, the release of the network plugin that an installer has put there."""


OFFLINE = ClusterState()
