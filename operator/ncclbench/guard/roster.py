"""What is known of each guarded node, and when it is due."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum

from ncclbench.api.codes import Code
from ncclbench.api.guard import GuardSpec
from ncclbench.api.placement import Placement, Toleration
from ncclbench.api.scan import ScanSpec
from ncclbench.api.spec import BenchmarkTemplate, Metadata
from ncclbench.guard.gate import Gated
from ncclbench.node_health import node_taints, records
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors import VENDORS
from ncclbench.scan.evidence.ledger import Member
from ncclbench.scan.selection import node_selection

# A repair may leave no sign on the Node, and a node that passed alone may find a partner.
_SOONER = timedelta(hours=24)
_ABOUT_TO_GO = "DeletionCandidateOfClusterAutoscaler"
# A test must not be the reason why a node stays.
_MAY_BE_MOVED = {"karpenter.sh/do-not-disrupt": "false", "cluster-autoscaler.kubernetes.io/safe-to-evict": "true"}


class Urgency(IntEnum):
    AT_THE_GATE = 0
    NEW_OR_CHANGED = 1
    MARKED = 2
    OLD = 3


@dataclass(frozen=True)
class Entry:
    node: Node
    member: Member
    urgency: Urgency
    due_at: datetime
    is_proven: bool
    gated: Gated | None

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def can_be_tested(self) -> bool:
        """Once it is idle. A node that is cordoned with no mark of ours is being drained for something else."""
        node = self.node
        is_leaving = any(taint["key"] == _ABOUT_TO_GO for taint in node.taints)
        signs = (sign for vendor in VENDORS.values() for sign in vendor.upgrade_signs.items())
        is_upgrading = any(re.fullmatch(pattern, node.labels.get(label, "")) for label, pattern in signs)
        is_drained = node.cordoned and not (self.gated or node_taints.is_marked(node))
        return self.member.left_out in ("", Code.NoPartner, Code.MissingDevices) and not (
            is_leaving or is_upgrading or is_drained
        )


def base_scan(spec: GuardSpec, settings: Settings) -> ScanSpec:
    """All of its scans but their nodes."""
    asked = spec.scan_template.spec if spec.scan_template else ScanSpec()
    template = asked.template or BenchmarkTemplate()
    placement, pods = template.spec.placement or Placement(), template.spec.pod_metadata or Metadata()
    gate = [Toleration(key=spec.startup_taint.key, operator="Exists")] if spec.startup_taint else []
    placed = {
        "tolerations": [*(placement.tolerations or ()), *gate] or None,
        "priority_class_name": placement.priority_class_name or settings.idle_priority_class or None,
    }
    pair = {
        "placement": placement.model_copy(update=placed),
        "pod_metadata": pods.model_copy(update={"annotations": _MAY_BE_MOVED | (pods.annotations or {})}),
    }
    ours = {
        "template": template.model_copy(update={"spec": template.spec.model_copy(update=pair)}),
        "node_selector": (asked.node_selector or {}) | (spec.node_selector or {}) or None,
        "on_bad_node": "Label" if asked.on_bad_node == "Label" and not gate else settings.node_actions.allow,
    }
    fixed = {"idle_only": True, "targets": None, "expected_nodes": None, "final_run": False, "across_domains": False}
    return asked.model_copy(update=ours | fixed | {"ttl_seconds_after_finished": None, "cancel": False})


def entries(spec: GuardSpec, nodes: list[Node], gated: list[Gated], settings: Settings, now: datetime) -> list[Entry]:
    """Most urgent first."""
    at_gate = {each.node.name: each for each in gated}
    # At the gate, devices that have not appeared are the deadline's matter, and no fault.
    nodes = [replace(node, up_since=now) if node.name in at_gate else node for node in nodes]
    by_name, scan = {node.name: node for node in nodes}, base_scan(spec, settings)
    members = node_selection.members(scan.model_copy(update={"include_cordoned": True}), nodes, set(), settings, now)
    found = [_entry(by_name[member.name], member, at_gate.get(member.name), spec, now) for member in members]
    return sorted(found, key=lambda entry: (entry.urgency, _order_within(entry)))


def _entry(node: Node, member: Member, gated: Gated | None, spec: GuardSpec, now: datetime) -> Entry:
    result, lifetime = records.standing(node), timedelta(seconds=spec.retest_seconds)
    is_marked = node_taints.is_marked(node)
    is_proven = bool(result and result.outcome == "good" and now < result.time + lifetime and not is_marked)
    due_at = now
    has_them_back = result and result.reason == Code.MissingDevices and member.left_out != Code.MissingDevices
    if result and result.outcome != "inconclusive" and not has_them_back:
        is_plain_pass = result.outcome == "good" and not result.reason and not is_marked
        due_at = result.time + (lifetime if is_plain_pass else min(lifetime, _SOONER))
    if gated:
        urgency = Urgency.AT_THE_GATE
    elif is_marked:
        urgency = Urgency.MARKED
    else:
        urgency = Urgency.OLD if result and result.outcome == "good" else Urgency.NEW_OR_CHANGED
    return Entry(node, member, urgency, due_at, is_proven, gated)


def _order_within(entry: Entry) -> float:
    """Of nodes with no proof the one that came up last, as on a guard's first day none has any."""
    if entry.gated:
        return entry.gated.since.timestamp()
    if entry.urgency is Urgency.NEW_OR_CHANGED and entry.node.up_since:
        return -entry.node.up_since.timestamp()
    return records.tested_at(entry.node)
