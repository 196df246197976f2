"""What the nodes' records add to a scan: the speed that each usually has, and what it takes to call it bad."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime, timedelta
from statistics import median_low

from ncclbench.api.base import seconds
from ncclbench.api.names import INSTANCE_TYPE_LABEL
from ncclbench.api.scan import ScanSpec
from ncclbench.node_health import records, together
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import test_strength
from ncclbench.scan.evidence.ledger import Member

# A failure from before that, as of a node that work has held since, may have had another cause.
_LONGEST_GAP = timedelta(hours=24)


def add_to(members: list[Member], spec: ScanSpec, nodes: Mapping[str, Node], settings: Settings, now: datetime) -> None:
    """`nodes` are all of the cluster's, as the others of a member's kind may be busy."""
    if not (spec.confirm_after or any(node.record for node in nodes.values())):
        return
    by_kind: dict[object, list[Node]] = defaultdict(list)
    for node in nodes.values():
        by_kind[_kind(node)].append(node)
    members_by_kind: dict[object, list[Member]] = defaultdict(list)
    for member in members:
        members_by_kind[_kind(nodes[member.name])].append(member)
    for kind, own in members_by_kind.items():
        _add_usual_speeds(own, by_kind[kind], spec, settings)
        if spec.confirm_after:
            _add_confirmation(own, by_kind[kind], {member.name for member in members}, spec.confirm_after, now)


def _kind(node: Node) -> object:
    return node.labels.get(INSTANCE_TYPE_LABEL), node.gpu_product, tuple(sorted(node.devices.items()))


def _add_usual_speeds(members: list[Member], alike: list[Node], spec: ScanSpec, settings: Settings) -> None:
    known = [(node.name, record) for node in alike if (record := records.own(node))]
    if not known:
        return
    test = test_strength.key(spec, alike[0], settings)
    is_default = any(not record.usual for _, record in known) and test == test_strength.key(
        ScanSpec(), alike[0], settings
    )
    speeds = {}
    for name, record in known:
        figures = [each.busbw_gbps for each in record.usual or () if each.test == test]
        # A record of 0.2.0 does not say what was run, and as a rule that was the default test.
        if is_default and not record.usual:
            figures = [each.busbw_gbps for each in record.results if each.outcome == "good" and each.busbw_gbps]
        if figures:
            speeds[name] = median_low(figures)
    of_kind = median_low(speeds.values()) if speeds else 0
    for member in members:
        member.usual_busbw = max(speeds.get(member.name, 0), of_kind)


def _add_confirmation(members: list[Member], alike: list[Node], in_scan: set[str], wait: str, now: datetime) -> None:
    healths = {node.name: NodeHealth.of(node, now) for node in alike}
    sound = sorted(name for name, health in healths.items() if health.may_be_partner)
    in_an_event = {health.node.name for health in together.failing(healths.values())}
    for member in (each for each in members if not each.is_partner):
        health = healths[member.name]
        if health.is_bad:
            continue
        member.is_in_an_event = member.name in in_an_event
        member.must_confirm = health.was_healthy and not _has_failed_before(
            health, timedelta(seconds=seconds(wait)), now
        )
        past = [name for name in (health.record and health.record.partners) or () if name in sound]
        past.sort(key=lambda name: name not in in_scan)
        member.near = list(dict.fromkeys([*past[:1], *_neighbours(member.name, sound)]))


def _has_failed_before(health: NodeHealth, wait: timedelta, now: datetime) -> bool:
    ages = (now - each.time for each in health.failures)
    return any(wait <= age <= wait + _LONGEST_GAP for age in ages)


def _neighbours(name: str, names: list[str]) -> list[str]:
    """Returns the one before and the one after by name. As a rule, one of them is in its rack."""
    at = bisect_left(names, name)
    after = [each for each in names[at : at + 2] if each != name]
    return [*names[max(at - 1, 0) : at], *after[:1]]
