"""Without gang scheduling, jobs can each get some of their nodes and wait for the others' for ever.

So a half-placed job is suspended while an older one is waiting for the same nodes, until there is room for both. What
is kept here is only a view of the cluster, which the next passes restore after a restart.
"""

from dataclasses import dataclass, field

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.placement import Placement
from ncclbench.controllers.process.queue import Key
from ncclbench.platforms.nodes import Node, allowed_by


@dataclass(frozen=True)
class _Place:
    age: tuple[str, Key]
    nodes: frozenset[str]
    count: int


@dataclass
class GangBackoff:
    _waiting: dict[Key, _Place] = field(default_factory=dict)

    def must_wait(self, key: Key, benchmark: NcclBenchmark, nodes: list[Node], free: int = 0) -> bool:
        """Also puts it in the line. `free` of the nodes could take one of its workers now."""
        if key not in self._waiting:
            resolved = benchmark.status.resolved
            assert resolved
            placement = resolved.spec.placement or Placement()
            # Where we may not list nodes, all are taken to want the same ones.
            wanted = frozenset(node.name for node in allowed_by(placement, nodes)) or frozenset([""])
            self._waiting[key] = _Place(
                (str(benchmark.metadata.creation_timestamp), key), wanted, benchmark.spec.node_count
            )
        own = self._waiting[key]
        ahead = sum(
            each.count for each in self._waiting.values() if each.age < own.age and not own.nodes.isdisjoint(each.nodes)
        )
        return ahead > 0 and ahead + own.count > free

    def leave(self, key: Key) -> None:
        self._waiting.pop(key, None)
