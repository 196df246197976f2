"""What is known of each guarded node, and when it is due."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.guard import GuardSpec, NcclGuard
from ncclbench.api.placement import Placement, Toleration
from ncclbench.api.scan import ScanSpec
from ncclbench.api.spec import BenchmarkTemplate, Metadata
from ncclbench.findings.finding import OutcomeFinding, finding, finding_of
from ncclbench.guard import gate
from ncclbench.guard.gate import Arrival
from ncclbench.node_health.cap import Cap
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors import VENDORS
from ncclbench.scan.evidence.ledger import Member
from ncclbench.scan.selection import node_selection

# Longer than the hour for which other tenants' traffic may slow a node.
_CONFIRM_AFTER = "90m"
_ITS_OWN_CHOICE = (
    "acrossDomains", "finalRun", "expectedNodes", "targets", "idleOnly", "includeCordoned", "maxParallel",
    "ttlSecondsAfterFinished", "cancel",
)  # fmt: skip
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
    health: NodeHealth
    member: Member
    urgency: Urgency
    arrival: Arrival | None
    """Present while it is at the gate."""

    @property
    def node(self) -> Node:
        return self.health.node

    @property
    def name(self) -> str:
        return self.member.name

    @property
    def lacks_devices(self) -> bool:
        return self.member.left_out == Code.MissingDevices

    @property
    def can_be_tested(self) -> bool:
        """Whether it can be, once it is idle. A cordoned node with no mark of ours is drained for something else."""
        node = self.node
        is_leaving = any(taint["key"] == _ABOUT_TO_GO for taint in node.taints)
        signs = (sign for vendor in VENDORS.values() for sign in vendor.upgrade_signs.items())
        is_upgrading = any(re.fullmatch(pattern, node.labels.get(label, "")) for label, pattern in signs)
        is_drained = node.cordoned and not (self.arrival or self.health.is_marked)
        return self.member.left_out in ("", Code.NoPartner, Code.MissingDevices) and not (
            is_leaving or is_upgrading or is_drained
        )


@dataclass(frozen=True)
class Roster:
    entries: list[Entry]
    """Most urgent first."""
    arrivals: list[Arrival]
    cap: Cap
    fault: OutcomeFinding | None = None
    """Why the nodes cannot be tested."""


def of(guard: NcclGuard, nodes: list[Node], settings: Settings, now: datetime) -> Roster:
    arrivals = gate.arrivals(guard, nodes, now)
    cap = Cap.of(nodes, settings)
    try:
        return Roster(_entries(guard.spec, nodes, arrivals, settings, now), arrivals, cap)
    except PlanError as error:
        # A pool at zero is nothing to guard.
        return Roster([], arrivals, cap, None if error.reason == Code.NoGpuNodes else finding_of(error))


def refused_fields(spec: GuardSpec) -> OutcomeFinding | None:
    """Returns a fault if the template sets what a guard cannot honour. It goes on testing without those fields."""
    asked = spec.scan_template.spec.dump() if spec.scan_template else {}
    usual = ScanSpec().dump()
    names = [
        f"scanTemplate.spec.{name}" for name in _ITS_OWN_CHOICE if asked.get(name, usual.get(name)) != usual.get(name)
    ]
    remedy = "Remove it. For a test of the whole fleet, such as acrossDomains, use an NcclSchedule."
    return finding(Code.InvalidSpec, f"A guard cannot honour {listed(names)}", remedy=remedy) if names else None


def base_scan(spec: GuardSpec, settings: Settings) -> ScanSpec:
    """Returns the spec of the guard's scans, without their nodes."""
    asked = spec.scan_template.spec if spec.scan_template else ScanSpec()
    template = asked.template or BenchmarkTemplate()
    placement = template.spec.placement or Placement()
    pods = template.spec.pod_metadata or Metadata()
    of_gate = [Toleration(key=spec.startup_taint.key, operator="Exists")] if spec.startup_taint else []
    placed = {
        "tolerations": [*(placement.tolerations or ()), *of_gate] or None,
        "priority_class_name": placement.priority_class_name or settings.idle_priority_class or None,
    }
    pair = {
        "placement": placement.model_copy(update=placed),
        "pod_metadata": pods.model_copy(update={"annotations": _MAY_BE_MOVED | (pods.annotations or {})}),
    }
    ours = {
        "template": template.model_copy(update={"spec": template.spec.model_copy(update=pair)}),
        "confirm_after": asked.confirm_after or _CONFIRM_AFTER,
        "node_selector": (asked.node_selector or {}) | (spec.node_selector or {}) or None,
        "on_bad_node": "Label" if asked.on_bad_node == "Label" and not of_gate else settings.node_actions.allow,
    }
    fixed = {"idle_only": True, "targets": None, "expected_nodes": None, "final_run": False, "across_domains": False}
    return asked.model_copy(update=ours | fixed | {"ttl_seconds_after_finished": None, "cancel": False})


def _entries(
    spec: GuardSpec, nodes: list[Node], arrivals: list[Arrival], settings: Settings, now: datetime
) -> list[Entry]:
    at_gate = {each.node.name: each for each in arrivals}
    # At the gate, devices that have not appeared are the deadline's matter, and no fault.
    nodes = [replace(node, up_since=now) if node.name in at_gate else node for node in nodes]
    by_name = {node.name: node for node in nodes}
    scan = base_scan(spec, settings)
    members = node_selection.members(scan.model_copy(update={"include_cordoned": True}), nodes, set(), settings, now)
    found = [_entry(by_name[member.name], member, at_gate.get(member.name), spec, now) for member in members]
    return sorted(found, key=lambda entry: (entry.urgency, _order_within(entry)))


def _entry(node: Node, member: Member, arrival: Arrival | None, spec: GuardSpec, now: datetime) -> Entry:
    shortage = f"{member.detail[:1].upper()}{member.detail[1:]}." if member.left_out == Code.MissingDevices else ""
    health = NodeHealth.of(node, now, timedelta(seconds=spec.retest_seconds), shortage)
    if arrival:
        urgency = Urgency.AT_THE_GATE
    elif health.is_marked:
        urgency = Urgency.MARKED
    else:
        urgency = Urgency.OLD if health.result and not health.has_failed else Urgency.NEW_OR_CHANGED
    return Entry(health, member, urgency, arrival)


def _order_within(entry: Entry) -> float:
    """Returns a key for sorting. The newest untested node goes first, as on a guard's first day all are untested."""
    if entry.arrival:
        return entry.arrival.since.timestamp()
    if entry.urgency is Urgency.NEW_OR_CHANGED and entry.node.up_since:
        return -entry.node.up_since.timestamp()
    return entry.health.tested_at
