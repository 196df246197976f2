"""How many nodes we may take out of service at once, by a taint or by the condition False, which starts repairs."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from ncclbench.node_health import node_taints
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings

_LEAST = 3
_PERCENT = 5


@dataclass(frozen=True)
class Cap:
    most: int
    taken: frozenset[str]

    @classmethod
    def of(cls, nodes: Iterable[Node], settings: Settings) -> Self:
        """`nodes` are all of the cluster's."""
        fleet = [node for node in nodes if node.vendor or node.record or node.health or node_taints.is_marked(node)]
        most = settings.node_actions.max_tainted
        if most is None:
            most = max(_LEAST, len(fleet) * _PERCENT // 100)
        is_out = (
            node for node in fleet if node_taints.is_tainted(node) or (node.health or {}).get("status") == "False"
        )
        return cls(most, frozenset(node.name for node in is_out))

    def admitted(self, names: Iterable[str]) -> set[str]:
        """Returns those that are out of service already, and the first of the others while there is room."""
        names = list(names)
        new = [name for name in names if name not in self.taken]
        return {*self.taken.intersection(names), *new[: max(self.most - len(self.taken), 0)]}
