"""Which of a scan's results go on a node's record."""

from collections.abc import Iterable
from datetime import datetime

from ncclbench.api.base import Json
from ncclbench.api.names import FOUND_BY_ANNOTATION
from ncclbench.api.scan import NcclScan, NodeOutcome, ScanSpec
from ncclbench.node_health import condition, records
from ncclbench.node_health.health import NodeHealth, State
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import outcome, test_strength
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.selection import node_selection


def unchanged(ledger: Ledger, nodes: Iterable[Node], now: datetime) -> dict[str, NodeHealth]:
    """Returns the health of the scan's nodes that are still as it found them."""
    identities = {member.name: member.identity for member in ledger.members}
    own = (node for node in nodes if node.name in identities)
    return {
        node.name: NodeHealth.of(node, now) for node in own if identities[node.name] in ("", records.identity(node))
    }


def patches(
    scan: NcclScan, ledger: Ledger, nodes: Iterable[Node], settings: Settings, now: datetime
) -> list[tuple[Node, Json]]:
    """Returns the patches that record a finished scan's results. `nodes` have the marks that it set and removed."""
    tested = unchanged(ledger, nodes, now)
    policy = RecordPolicy(scan, settings)
    name = f"{scan.metadata.namespace}/{scan.metadata.name}"
    changes = []
    for found in (*(scan.status.nodes or ()), *outcome.of_partners(ledger, scan.spec)):
        health = tested.get(found.name)
        if not (health and policy.counts(health, found)):
            continue
        if not (patch := condition.with_result(health, records.result_of(found, name, now))):
            continue
        # With no mark, this still says which test may undo the condition.
        if not health.is_marked and found.outcome != "inconclusive":
            test = test_strength.as_annotation(scan.spec, health.node, settings) if found.outcome == "bad" else None
            patch["metadata"]["annotations"][FOUND_BY_ANNOTATION] = test
        changes.append((health.node, patch))
    return changes


class RecordPolicy:
    def __init__(self, scan: NcclScan, settings: Settings) -> None:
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
        if found.outcome == "good":
            return self._pass_counts(health, found)
        return found.outcome == "bad" or any(test.busbw_gbps for test in found.tests or ())

    def _is_a_gpu_node(self, node: Node) -> bool:
        """Says whether it has GPUs, or is of a kind whose GPUs have yet to appear."""
        return bool(node.gpus) or any(pool.nodes for pool in node_selection.pools(ScanSpec(), [node], self._settings))

    def _pass_counts(self, health: NodeHealth, found: NodeOutcome) -> bool:
        """Says whether the test could have found what was wrong, or else what the default test finds."""
        node = health.node
        was_alone = found.reason is not None
        was_partner = node.name not in self._targets
        if health.is_marked or (health.state is State.SUSPECT and (was_alone or was_partner)):
            return False
        if node.found_by:
            return not was_alone and not test_strength.why_not_enough(self._spec, node, self._settings)
        if self._is_guards or self._is_on_cpus:
            return True
        if found.group not in self._is_thorough:
            self._is_thorough[found.group] = not test_strength.why_not_enough(self._spec, node, self._settings)
        return self._is_thorough[found.group]
