"""Which of a scan's results go on a node's record."""

from collections.abc import Container, Iterable
from datetime import datetime

from ncclbench.api.base import Json
from ncclbench.api.names import FOUND_BY_ANNOTATION
from ncclbench.api.scan import NcclScan, NodeOutcome, ScanSpec
from ncclbench.node_health import condition, records
from ncclbench.node_health.cap import Cap
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import outcome, test_strength
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.selection import node_selection


def unchanged(ledger: Ledger, nodes: Iterable[Node], now: datetime) -> dict[str, NodeHealth]:
    """Returns the health of the scan's nodes that are still as it found them."""
    identities = {member.name: member.identity for member in ledger.members}
    own = (node for node in nodes if node.name in identities)
    return {
        node.name: NodeHealth.of(node, now) for node in own if records.identity(node).startswith(identities[node.name])
    }


def outcomes(scan: NcclScan, ledger: Ledger) -> list[NodeOutcome]:
    """Returns those of a finished scan's nodes, and of the partners that it borrowed."""
    partners = outcome.of_partners(Evidence.of(ledger, scan.spec), scan.spec) if scan.spec.targets else []
    return [*(scan.status.nodes or ()), *partners]


def patches(
    scan: NcclScan, ledger: Ledger, nodes: list[Node], settings: Settings, now: datetime
) -> list[tuple[Node, Json]]:
    """Returns the patches that record a finished scan's results. `nodes` are all, with the marks that it has set."""
    tested = unchanged(ledger, nodes, now)
    evidence = Evidence.of(ledger, scan.spec)
    policy = RecordPolicy(scan, settings, ledger.rising())
    counting = [
        each for each in outcomes(scan, ledger) if each.name in tested and policy.counts(tested[each.name], each)
    ]
    admitted = Cap.of(nodes, settings).admitted(each.name for each in counting if each.outcome == "bad")
    numbers = {member.name: index for index, member in enumerate(ledger.members)}
    keys: dict[str | None, str] = {}
    changes = []
    for found in counting:
        health = tested[found.name]
        passed = None
        if found.outcome == "good":
            if found.group not in keys:
                keys[found.group] = test_strength.key(scan.spec, health.node, settings)
            partners = (trial.partner_of(numbers[found.name]) for trial in evidence.passes(numbers[found.name]))
            passed = records.Pass(keys[found.group], [ledger.members[each].name for each in partners])
        result = records.result_of(found, scan.metadata, now)
        if not (patch := condition.with_result(health, result, found.name in admitted, passed)):
            continue
        # With no mark, this still says which test may undo the condition.
        if not health.is_marked and found.outcome != "inconclusive":
            test = test_strength.as_annotation(scan.spec, health.node, settings) if found.outcome == "bad" else None
            patch["metadata"]["annotations"][FOUND_BY_ANNOTATION] = test
        changes.append((health.node, patch))
    return changes


class RecordPolicy:
    def __init__(self, scan: NcclScan, settings: Settings, rising: Container[str] = ()) -> None:
        """`rising` are the nodes whose errors or heat rose in a test."""
        self._rising = rising
        self._spec = scan.spec
        self._settings = settings
        self._targets = {node.name for node in scan.status.nodes or ()}
        # Whoever gives a guard a weaker test has chosen that as the proof.
        self._is_guards = any(owner.kind == "NcclGuard" for owner in scan.metadata.owner_references or ())
        asked = scan.spec.template.spec.platform if scan.spec.template else None
        platform = settings.catalogue.platforms.get(asked or "")
        self._is_on_cpus = platform is not None and platform.vendor is None
        self._is_thorough: dict[str | None, bool] = {}
        """By group, as it takes two plans to tell."""

    def counts(self, health: NodeHealth, found: NodeOutcome) -> bool:
        """Says whether this outcome goes on the node's record."""
        node = health.node
        if found.outcome == "untested" or (self._is_on_cpus and not self._is_guards and self._is_a_gpu_node(node)):
            return False
        return found.outcome != "good" or self._pass_counts(health, found)

    def _is_a_gpu_node(self, node: Node) -> bool:
        """Says whether it has GPUs, or is of a kind whose GPUs have yet to appear."""
        return bool(node.gpus) or any(pool.nodes for pool in node_selection.pools(ScanSpec(), [node], self._settings))

    def _pass_counts(self, health: NodeHealth, found: NodeOutcome) -> bool:
        """Says whether the test could have found what was wrong, or else what the default test finds."""
        node = health.node
        was_alone = found.reason is not None
        was_partner = node.name not in self._targets
        if health.is_marked or (health.has_failed and (was_alone or was_partner)):
            return False
        if node.found_by:
            if node.name in self._rising:
                return False
            return not was_alone and not test_strength.why_not_enough(self._spec, node, self._settings)
        if self._is_guards or self._is_on_cpus:
            return True
        if found.group not in self._is_thorough:
            self._is_thorough[found.group] = not test_strength.why_not_enough(self._spec, node, self._settings)
        return self._is_thorough[found.group]
