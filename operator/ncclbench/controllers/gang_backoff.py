"""Without gang scheduling, jobs can each get some of their nodes and wait for the others' for ever.

So a half-placed job is suspended while an older one is waiting for the same nodes. What is kept here is only a view of
the cluster, which the next passes restore after a restart.
"""

from dataclasses import dataclass, field

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.placement import Placement
from ncclbench.controllers.queue import Key
from ncclbench.platforms.nodes import Node, allowed_by


@dataclass
class GangBackoff:
    _waiting: dict[Key, tuple[tuple[str, Key], frozenset[str]]] = field(default_factory=dict)

    def must_wait(self, key: Key, benchmark: NcclBenchmark, nodes: list[Node]) -> bool:
        """Also puts it in the line."""
        if key not in self._waiting:
            resolved = benchmark.status.resolved
            assert resolved
            placement = resolved.spec.placement or Placement()
            # Where we may not list nodes, all are taken to want the same ones.
            wanted = frozenset(node.name for node in allowed_by(placement, nodes)) or frozenset([""])
            self._waiting[key] = (str(benchmark.metadata.creation_timestamp), key), wanted
        age, wanted = self._waiting[key]
        return any(other < age and not wanted.isdisjoint(theirs) for other, theirs in self._waiting.values())

    def leave(self, key: Key) -> None:
        self._waiting.pop(key, None)
