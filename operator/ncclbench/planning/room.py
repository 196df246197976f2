"""Whether a cluster has room for all workers of a run, where, and if not, what is in the way."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from math import inf

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.placement import Placement
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.platforms.cluster_state import Holders
from ncclbench.platforms.nodes import Node, allowed_by


@dataclass(frozen=True)
class Room:
    wanted: int
    gpus: int
    """On each node; 0 for a run on CPUs."""
    placement: Placement
    nodes: list[Node]
    """All of the cluster. Empty where they may not be listed."""
    why_not_on: Callable[[Node], str | None]
    holders: Holders

    @cached_property
    def allowed(self) -> list[Node]:
        return allowed_by(self.placement, self.nodes)

    @cached_property
    def usable(self) -> list[Node]:
        """Those that could take a worker if they were idle."""
        return [node for node in self.allowed if not self.why_not_on(node)]

    @cached_property
    def free(self) -> list[Node]:
        return [node for node in self.usable if not self._is_busy(node)]

    def _is_busy(self, node: Node) -> bool:
        return self.gpus > 0 and node.gpus - sum(each.gpus for each in self.holders.get(node.name, ())) < self.gpus

    def by_domain(self, nodes: list[Node]) -> Counter[str]:
        """Counts the nodes in each domain. A domain is a value of the label that all workers must share."""
        key = self.placement.topology_key
        return Counter(node.labels[key] if key else "" for node in nodes if not key or key in node.labels)

    def _large_enough(self, nodes: list[Node]) -> list[str]:
        return sorted(domain for domain, count in self.by_domain(nodes).items() if count >= self.wanted)

    @property
    def has_a_choice(self) -> bool:
        """Whether it matters which nodes are busy."""
        return len(self._large_enough(self.usable)) > 1

    @property
    def may_fit_anyway(self) -> bool:
        """Whether busy nodes might take a worker: by preemption, or as the claims on them are not for GPUs."""
        has_claims = any(each.gpus == inf for node in self.usable for each in self.holders.get(node.name, ()))
        return not self.is_too_small and (has_claims or bool(self.placement.priority_class_name))

    @property
    def is_too_small(self) -> bool:
        return not self._large_enough(self.usable)

    def fits_in(self, domains: Iterable[str]) -> bool:
        return not self.nodes or not set(domains).isdisjoint(self._large_enough(self.free))

    def domains(self) -> list[str]:
        """Returns the domains to keep the workers in, or none for any. The scheduler would follow its first choice."""
        # By the time that a queue admits the job, other nodes are free.
        free_now = [] if self.placement.queue else self._large_enough(self.free)
        chosen = free_now or self._large_enough(self.usable)
        return chosen if len(chosen) < len(self.by_domain(self.allowed)) else []

    def shortfall(self) -> OutcomeFinding | None:
        if not self.nodes or self._large_enough(self.free):
            return None
        if len(self.usable) < self.wanted:
            return self._too_few_nodes()
        if self.is_too_small:
            return self._no_domain(Code.NotEnoughNodes, self.usable, "nodes that can take a worker")
        return self._too_few_free()

    def _too_few_nodes(self) -> OutcomeFinding:
        kept_off: dict[str, list[str]] = {}
        for node in self.allowed:
            if why := self.why_not_on(node):
                kept_off.setdefault(why, []).append(node.name)
        causes = [f"{listed(names)} {'are' if names[1:] else 'is'} {why}" for why, names in kept_off.items()][:4]
        if len(self.allowed) < self.wanted:
            causes += why_excluded(self.placement, self.nodes)
        needed = "1 node is" if self.wanted == 1 else f"{self.wanted} nodes are"
        message = f"{needed} needed and {len(self.usable)} can take a worker: {'; '.join(causes)}"
        return finding(Code.NotEnoughNodes, message, nodes=(name for names in kept_off.values() for name in names))

    def _no_domain(self, code: Code, nodes: list[Node], what: str) -> OutcomeFinding:
        counts = listed((f"{domain} has {count}" for domain, count in self.by_domain(nodes).most_common()), 5)
        message = f"No {self.placement.topology_key} has {self.wanted} {what} ({counts or 'none has the label'})"
        remedy = 'Lower spec.nodes, or set spec.placement.topologyKey to "" if the fabric joins them.'
        return finding(code, message, remedy=remedy)

    def _too_few_free(self) -> OutcomeFinding:
        large = self._large_enough(self.usable)
        key = self.placement.topology_key
        busy = [node for node in self.usable if self._is_busy(node) and (not key or node.labels.get(key) in large)]
        held = listed(f"pod {self.holders[node.name][0].pod} holds {node.name}" for node in busy)
        where = f" in one {key}" if len(self.free) >= self.wanted else ""
        message = f"Fewer than {self.wanted} nodes{where} have {self.gpus} free GPUs: {held}"
        return finding(Code.NotEnoughGpus, message, nodes=(node.name for node in busy))


def why_excluded(placement: Placement, nodes: list[Node]) -> list[str]:
    """Returns what in a placement narrows the nodes down."""
    causes = unknown_names(placement, nodes)
    if placement.node_names:
        named = set(placement.node_names)
        nodes = [node for node in nodes if node.name in named]
    for key, value in (placement.node_selector or {}).items():
        if lacking := [node.name for node in nodes if node.labels.get(key) != value]:
            causes.append(_lack_label(f"{key}={value}", lacking, nodes))
    selected = [node for node in nodes if node.has_labels(placement.node_selector or {})]
    if len(allowed_by(placement, selected)) < len(selected):
        causes.append(f"the node affinity ({_in_words(placement)}) rules others out")
    return causes or [f"the cluster has only {counted(len(nodes), 'node')}"]


def _in_words(placement: Placement) -> str:
    required = placement.node_affinity and placement.node_affinity.required_during_scheduling_ignored_during_execution
    terms = required.node_selector_terms if required else []
    parts = (each for term in terms for each in (*(term.match_expressions or ()), *(term.match_fields or ())))
    return listed(f"{each.key} {each.operator} {'|'.join(each.values or ())}".rstrip() for each in parts)


def _lack_label(label: str, lacking: list[str], nodes: list[Node]) -> str:
    if len(lacking) < len(nodes):
        return f"{listed(lacking)} {'lack' if lacking[1:] else 'lacks'} the label {label}"
    key = label.partition("=")[0]
    # Not every label of every node, which would take long to compare.
    others = {f"{key}={node.labels[key]}" for node in nodes if key in node.labels}
    others = others or {f"{name}={value}" for node in nodes[:50] for name, value in node.labels.items()}
    return f"no node has the label {label}{_did_you_mean(label, others)}"


def unknown_names(placement: Placement, nodes: list[Node]) -> list[str]:
    names = placement.node_names or []
    existing = {node.name for node in nodes}
    unknown = [name for name in names if name not in existing] if nodes else []
    if not unknown:
        return []
    return [f"there is no node named {listed(unknown)}{_did_you_mean(unknown[0], existing.difference(names))}"]


def _did_you_mean(word: str, choices: set[str]) -> str:
    close = get_close_matches(word, choices, 1)
    return f" (did you mean {close[0]}?)" if close else ""
