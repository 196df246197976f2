"""Which of a scan's results go on a node's record."""

from ncclbench.api.scan import NcclScan, NodeOutcome, ScanSpec
from ncclbench.node_health import node_taints, records
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import test_strength
from ncclbench.scan.selection import node_selection


class RecordPolicy:
    def __init__(self, scan: NcclScan, settings: Settings) -> None:
        self._spec, self._settings = scan.spec, settings
        self._targets = {node.name for node in scan.status.nodes or ()}
        # Whoever gives a guard a weaker test has chosen that as the proof.
        self._is_guards = any(owner.kind == "NcclGuard" for owner in scan.metadata.owner_references or ())
        asked = scan.spec.template.spec.platform if scan.spec.template else None
        platform = settings.catalogue.platforms.get(asked or "")
        self._is_on_cpus = platform is not None and platform.vendor is None
        self._is_thorough: dict[str | None, bool] = {}
        """By group, as it takes two plans to tell."""

    def counts(self, node: Node, found: NodeOutcome) -> bool:
        if found.outcome == "untested" or (self._is_on_cpus and not self._is_guards and self._is_a_gpu_node(node)):
            return False
        if found.outcome == "good":
            return self._pass_counts(node, found)
        return found.outcome == "bad" or any(test.busbw_gbps for test in found.tests or ())

    def _is_a_gpu_node(self, node: Node) -> bool:
        """Also one whose GPUs have yet to appear."""
        return bool(node.gpus) or any(pool.nodes for pool in node_selection.pools(ScanSpec(), [node], self._settings))

    def _pass_counts(self, node: Node, found: NodeOutcome) -> bool:
        """Only if the test could have found what was wrong, or what the default test finds."""
        was_alone, was_partner = found.reason is not None, node.name not in self._targets
        if node_taints.is_marked(node) or (records.is_in_doubt(node) and (was_alone or was_partner)):
            return False
        if node.found_by:
            return not was_alone and not test_strength.why_not_enough(self._spec, node, self._settings)
        if self._is_guards or self._is_on_cpus:
            return True
        if found.group not in self._is_thorough:
            self._is_thorough[found.group] = not test_strength.why_not_enough(self._spec, node, self._settings)
        return self._is_thorough[found.group]
