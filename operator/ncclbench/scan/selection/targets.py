"""A scan that judges only some nodes: which those are, and whom it borrows as their partners."""

from collections import Counter
from datetime import datetime

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.scan import ScanSpec, Targets
from ncclbench.node_health.health import NodeHealth
from ncclbench.node_health.node_taints import is_marked
from ncclbench.planning import room
from ncclbench.platforms.nodes import Node
from ncclbench.scan.evidence.ledger import Member

# One for the target, and a pair that sets the norm without it.
_FEWEST_PARTNERS = 3


def partners_for(count: int) -> int:
    """Returns how many partners so many targets of one domain need, so that all can be paired."""
    return _FEWEST_PARTNERS if count % 2 else _FEWEST_PARTNERS + 1


def names(targets: Targets, nodes: list[Node]) -> set[str]:
    found = set(targets.node_names or ())
    for unknown in room.unknown_names(Placement.model_construct(node_names=targets.node_names), nodes):
        raise PlanError(Code.TargetNotFound, f"In spec.targets, {unknown}.")
    if targets.node_selector is not None:
        found |= _some([node for node in nodes if node.has_labels(targets.node_selector)], "has the labels of")
    if targets.marked:
        found |= _some(list(filter(is_marked, nodes)), "is marked as bad, for")
    return found


def _some(nodes: list[Node], verb: str) -> set[str]:
    if not nodes:
        raise PlanError(Code.TargetNotFound, f"No node {verb} spec.targets.")
    return {node.name for node in nodes}


def with_partners(roster: list[Member], spec: ScanSpec, nodes: list[Node], now: datetime) -> list[Member]:
    """Returns the targets, and a few free nodes of each one's group, from its own domain where that has them."""
    assert spec.targets
    wanted = names(spec.targets, nodes)
    listed_names = {member.name for member in roster}
    healths = {node.name: NodeHealth.of(node, now) for node in nodes if node.name in listed_names}
    chosen = [member for member in roster if member.name in wanted]
    missing = set(spec.targets.node_names or ()).difference(member.name for member in chosen)
    if missing or not chosen:
        message = f"{listed(sorted(missing or wanted))} cannot be tested: no GPU, or not the template's machine"
        raise PlanError(Code.TargetNotFound, f"{message}. For nodes with no GPU, use platform cpu.")

    def may_serve(member: Member) -> bool:
        health = healths[member.name]
        is_drained = health.node.cordoned and not spec.include_cordoned
        return health.may_be_partner and not (member.left_out or is_drained)

    spare = [member for member in roster if member.name not in wanted and may_serve(member)]
    for (group, domain), count in Counter((each.group, each.domain) for each in chosen if not each.left_out).items():
        free = [member for member in spare if member.group == group and not member.is_partner]
        # A partner's pass renews its own proof, so they take turns.
        free.sort(key=lambda member: (member.domain != domain, healths[member.name].tested_at))
        for member in free[: partners_for(count)]:
            member.is_partner = True
    return [*chosen, *(member for member in spare if member.is_partner)]
