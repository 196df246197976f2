"""Which marks a finished scan removes, and which it sets."""

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.scan import Action, NcclScan, ScanStatus
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.node_health.cap import Cap
from ncclbench.node_health.health import NodeHealth
from ncclbench.node_health.node_taints import MarkChange
from ncclbench.platforms.settings import Settings
from ncclbench.scan import test_strength

_STRENGTH = ("Report", "Label", "Taint")


@dataclass
class MarkPlan:
    changes: list[MarkChange] = field(default_factory=list)
    notes: list[OutcomeFinding] = field(default_factory=list)
    """What was asked for and is not done."""


def action(scan: NcclScan, settings: Settings) -> Action:
    """Returns what the scan asks for, as far as the chart allows it."""
    return min(scan.spec.on_bad_node, settings.node_actions.allow, key=_STRENGTH.index)


def changes_marks(scan: NcclScan, settings: Settings) -> bool:
    """Says whether the scan may set or remove marks.

    A scan with targets checks a repair, so it unmarks them even if it is to mark nobody.
    """
    return action(scan, settings) != "Report" or scan.spec.targets is not None


def not_allowed(scan: NcclScan, settings: Settings) -> list[OutcomeFinding]:
    asked = scan.spec.on_bad_node
    if action(scan, settings) == asked:
        return []
    remedy = f"An admin can set the chart's value nodeActions.allow to {asked}."
    return [finding(Code.ActionNotAllowed, f"The chart does not allow onBadNode: {asked}", remedy=remedy)]


def to_remove(scan: NcclScan, tested: Mapping[str, NodeHealth], rising: Container[str], settings: Settings) -> MarkPlan:
    """Returns the marks that the scan's passes remove.

    `tested` holds the nodes that have not changed since the scan found them.
    """
    plan = MarkPlan()
    kept: dict[str, list[str]] = defaultdict(list)
    proven = cleared(scan.status, tested)
    for name in (each.name for each in scan.status.nodes or () if each.outcome == "good"):
        if name not in tested or not tested[name].is_marked:
            continue
        if settings.node_actions.allow == "Report":
            kept["the chart's nodeActions.allow set to Label or Taint"].append(name)
        elif name in rising:
            kept["its devices' errors and heat no longer rising"].append(name)
        elif name not in proven:
            kept["an unmarked partner, or an expected figure"].append(name)
        elif lack := test_strength.why_not_enough(scan.spec, tested[name].node, settings):
            kept[lack].append(name)
        else:
            plan.changes.append(MarkChange(name, cause=None))
    for lack, names in list(kept.items())[:5]:
        message = f"The mark stays on {listed(names)}"
        plan.notes.append(finding(Code.MarkKept, message, remedy=f"Scan again with {lack}.", nodes=names))
    return plan


def cleared(status: ScanStatus, nodes: Mapping[str, NodeHealth]) -> list[str]:
    """Returns the marked nodes that passed. Marked nodes that only match each other prove nothing."""
    good = [each for each in status.nodes or () if each.outcome == "good" and each.name in nodes]
    # Of all faults, only that of its NVLink is sure to show in a node alone.
    good = [each for each in good if not each.reason or nodes[each.name].mark == Code.SlowNvlink]
    vouched = {each.group for each in good if not nodes[each.name].is_marked}
    vouched |= {group.name for group in status.groups or () if group.good_partners}
    as_expected = status.bandwidth_judged and all(each.code != Code.FleetSlow for each in status.findings or ())
    return [each.name for each in good if nodes[each.name].is_marked and (as_expected or each.group in vouched)]


def to_set(scan: NcclScan, tested: Mapping[str, NodeHealth], cap: Cap, settings: Settings) -> MarkPlan:
    """Returns the marks for the scan's bad nodes."""
    plan = MarkPlan()
    asked = action(scan, settings)
    if asked == "Report":
        return plan
    bad_nodes = [each for each in scan.status.bad_nodes or () if each.name in tested]
    admitted = cap.admitted(each.name for each in bad_nodes)
    spared = [each.name for each in bad_nodes if each.name not in admitted]
    for bad in bad_nodes:
        health = tested[bad.name]
        gets_taint = asked == "Taint" and bad.name in admitted
        cause, found_by = _mark_for(scan, health, bad.reason, settings)
        plan.changes.append(MarkChange(bad.name, cause, gets_taint, found_by))
    if spared:
        message = f"The cap of {cap.most} nodes out of service is reached, so {listed(spared)} got only the label"
        plan.notes.append(finding(Code.TaintCapReached, message, nodes=spared))
    return plan


def _mark_for(
    scan: NcclScan, health: NodeHealth, cause: str | None, settings: Settings
) -> tuple[str | None, str | None]:
    """Returns the cause and the test that found it. A mark that this scan could not clear stays as it is."""
    node = health.node
    if health.mark is not None and test_strength.why_not_enough(scan.spec, node, settings):
        return health.mark or cause, node.found_by
    return cause, test_strength.as_annotation(scan.spec, node, settings)
