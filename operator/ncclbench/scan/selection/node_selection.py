"""Which nodes a scan covers, in which groups, and why some are left out."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import replace
from datetime import datetime, timedelta
from statistics import median_high

from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BAD_NODE
from ncclbench.api.placement import Placement
from ncclbench.api.scan import MAX_SCAN_NODES, ScanSpec
from ncclbench.node_health import node_taints
from ncclbench.node_health.health import NodeHealth
from ncclbench.planning import room
from ncclbench.planning.plan import Plan, make_plan
from ncclbench.platforms import detect
from ncclbench.platforms.nodes import CORDON_TAINT, Node, allowed_by, how_to_tolerate
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors import VENDORS
from ncclbench.render import policy
from ncclbench.scan.evidence.ledger import Member
from ncclbench.scan.evidence.rule import PASSES_AFTER_A_FAILURE
from ncclbench.scan.selection import devices, targets
from ncclbench.scan.selection.pair_spec import base_spec, scope

# Smaller domains would too often hold no good pair.
_USEFUL_DOMAIN = 4
# Time for drivers and device plugins to come up on a node.
_STARTING_TIME = timedelta(minutes=10)


def pools(spec: ScanSpec, nodes: list[Node], settings: Settings) -> list[detect.Pool]:
    base = base_spec(spec)
    catalogue = settings.catalogue
    covered = {node.name for node in allowed_by(scope(spec), nodes)}
    covered |= targets.names(spec.targets, nodes) if spec.targets else set()
    nodes = [node for node in nodes if node.name in covered]
    if base.machine or (base.platform and base.platform not in catalogue.platforms):
        return _by_offer(detect.choose(base, nodes, catalogue))
    if base.platform and not catalogue.platforms[base.platform].vendor:
        return _by_instance_type(detect.choose(base, nodes, catalogue))
    found = [part for pool in detect.find_pools(nodes, catalogue, base.platform) for part in _by_size(pool)]
    _add_nodes_without_gpus(found, nodes)
    return [part for pool in found for part in _by_offer(pool)]


def _by_offer(pool: detect.Pool) -> list[detect.Pool]:
    """Splits a pool by how its nodes offer their GPUs.

    The workers of one job either request their GPUs or claim them through DRA.
    """
    by_dra = [node for node in pool.nodes if node.vendor and node.vendor.resource in node.claimed]
    others = [node for node in pool.nodes if not (node.vendor and node.vendor.resource in node.claimed)]
    if by_dra and any(node.gpus for node in others):
        return [replace(pool, nodes=others), replace(pool, nodes=by_dra)]
    return [pool]


def _by_instance_type(pool: detect.Pool) -> list[detect.Pool]:
    """Splits a pool by instance type. For a platform that needs no GPU, whose one pool holds nodes of every kind."""
    label = pool.platform.machine_label
    kinds = defaultdict(list)
    for node in pool.nodes:
        kinds[node.labels.get(label)].append(node)
    return [replace(pool, nodes=own, selector={label: kind} if kind else {}) for kind, own in kinds.items()]


def _add_nodes_without_gpus(found: list[detect.Pool], nodes: list[Node]) -> None:
    """Adds the nodes that advertise no GPU to their pools.

    A node whose labels name a GPU, and which advertises none, has lost them all.
    """
    product_labels = {vendor.product_label for vendor in VENDORS.values()}
    named_by_gpu = [pool for pool in found if not product_labels.isdisjoint(pool.selector)]
    pooled = {node.name for pool in found for node in pool.nodes}
    for node in nodes:
        home = next((pool for pool in named_by_gpu if node.has_labels(pool.selector)), None)
        if home and node.name not in pooled:
            home.nodes.append(node)


def _by_size(pool: detect.Pool) -> list[detect.Pool]:
    """Splits a pool by the nodes' numbers of GPUs.

    Where no catalogue says that nodes are alike, one with half the GPUs or fewer is taken for a smaller machine.
    """
    most = max(node.gpus for node in pool.nodes)
    small = [node for node in pool.nodes if 2 * node.gpus <= most]
    if pool.machine.network_gbits or pool.machine.nics or not small:
        return [pool]
    large = replace(pool, nodes=[node for node in pool.nodes if 2 * node.gpus > most])
    return [large, *_by_size(replace(pool, nodes=small))]


def members(spec: ScanSpec, nodes: list[Node], busy: Container[str], settings: Settings, now: datetime) -> list[Member]:
    """Returns the nodes that a scan covers, by name, each with its group and any reason to leave it out."""
    for unknown in room.unknown_names(scope(spec), nodes):
        raise PlanError(Code.TargetNotFound, f"In the template's placement, {unknown}.")
    found = [pool for pool in pools(spec, nodes, settings) if pool.nodes]
    if not spec.targets and sum(len(pool.nodes) for pool in found) > MAX_SCAN_NODES:
        raise PlanError(Code.TooManyNodes, f"A scan covers at most {MAX_SCAN_NODES:,} nodes; narrow spec.nodeSelector.")
    kinds = Counter(pool.kind for pool in found)
    roster = []
    refusals = []
    for pool in found:
        try:
            plan = _allowed_plan(spec, pool, settings)
        except PlanError as error:
            refusals.append(error)
            roster += [Member(node.name, pool.kind, "", error.reason, str(error).rstrip(".")) for node in pool.nodes]
        else:
            kind = _kind_name(pool, plan, kinds[pool.kind] > 1)
            full = devices.full_counts(plan, _peers(pool, spec, nodes))
            roster += _members_of(pool.nodes, plan, kind, full, spec, busy, now)
    if refusals and len(refusals) == len(found):
        raise refusals[0]
    if spec.targets:
        roster = targets.with_partners(roster, spec, nodes, now)
    _leave_out_loners(roster)
    _check_size(roster, spec, settings)
    return sorted(roster, key=lambda member: member.name)


def _allowed_plan(spec: ScanSpec, pool: detect.Pool, settings: Settings) -> Plan:
    base = base_spec(spec)
    assert base.placement
    base.placement.node_names = None  # the pool is within them already
    plan = make_plan(base, pool.nodes, settings)
    for refusal in policy.refusals(plan, settings):
        raise refusal
    return plan


def _check_size(roster: list[Member], spec: ScanSpec, settings: Settings) -> None:
    cap = settings.max_nodes_per_benchmark
    sizes = Counter(member.group for member in roster if not member.left_out)
    if 0 < cap < (max(sizes.values(), default=0) if spec.final_run else 2):
        what = "the final run; turn spec.finalRun off" if cap > 1 else "a pair"
        raise PlanError(Code.TooManyNodes, f"The chart's maxNodesPerBenchmark is {cap}, too few for {what}.")


def _kind_name(pool: detect.Pool, plan: Plan, is_shared: bool) -> str:
    if not pool.platform.vendor:
        return " ".join(pool.selector.values()) or pool.platform_name
    if not is_shared:
        return pool.kind
    by_dra = any(name in plan.claims for name in (vendor.resource for vendor in VENDORS.values()))
    return f"{pool.kind} with {plan.spec.gpus_per_node} GPUs{' by DRA' if by_dra else ''}"


def _leave_out_loners(roster: list[Member]) -> None:
    sizes = Counter(member.group for member in roster if not member.left_out)
    for member in roster:
        if sizes[member.group] == 1 and not member.left_out:
            member.left_out = Code.NoPartner
            member.detail = "no other node of its kind is free"


def _members_of(
    nodes: list[Node],
    plan: Plan,
    kind: str,
    full: dict[str, devices.Count],
    spec: ScanSpec,
    busy: Container[str],
    now: datetime,
) -> list[Member]:
    """Returns a pool's members. `nodes` also holds those that the plan leaves out."""
    own = scope(spec)
    bound = plan.platform.topology_key if own.topology_key is None else own.topology_key
    key = _domain_key(plan) if spec.topology_key is None else spec.topology_key
    roster = []
    for node in nodes:
        group = " in ".join(filter(None, (kind, node.labels.get(bound))))
        member = Member(node.name, group, node.labels.get(key, ""))
        member.left_out, member.detail = why_unavailable(node, plan.placement, node.name in busy and spec.idle_only)
        lacking = devices.lacking(node, full)
        if unfit := plan.unfit.get(node.name):
            member.left_out = unfit.code
            member.detail = f"it has {unfit.why}"
        elif lacking and member.left_out in ("", Code.Busy):
            member.left_out, member.detail = _why_short(node, lacking, now)
        elif not member.left_out and (why := plan.why_not_on(node)):
            member.left_out = Code.Unschedulable
            member.detail = f"it is {why}"
        health = NodeHealth.of(node, now)
        member.is_unmarked = not health.is_marked
        if health.mark == Code.Intermittent or (health.has_failed and not health.is_bad):
            member.min_passes = PASSES_AFTER_A_FAILURE
        roster.append(member)
    return roster


def _peers(pool: detect.Pool, spec: ScanSpec, nodes: list[Node]) -> list[Node]:
    """Returns the machines of a pool's kind outside the names that a targeted scan is limited to."""
    if not (spec.targets and pool.selector):
        return []
    most = max(node.gpus for node in pool.nodes)
    in_scope = allowed_by(scope(spec).model_copy(update={"node_names": None}), nodes)
    return [node for node in in_scope if node.has_labels(pool.selector) and node.gpus == most]


def _why_short(node: Node, lacking: dict[str, int], now: datetime) -> tuple[str, str]:
    counts = "; ".join(f"{node.allocatable.get(name, 0):g} of {count} {name}" for name, count in lacking.items())
    if node_taints.is_tainted(node) and not node.allocatable.keys() >= lacking.keys():
        advice = how_to_tolerate(BAD_NODE).rstrip(".")
        counts += f". Our taint may keep its drivers and device plugins from starting. {advice}"
    is_young = node.up_since and now - node.up_since < _STARTING_TIME
    # A plugin that has registered has counted its devices.
    if is_young and node.allocatable.keys().isdisjoint(lacking):
        return Code.StillStarting, f"it has just come up, and advertises {counts}"
    return Code.MissingDevices, f"it advertises {counts}"


def _domain_key(plan: Plan) -> str:
    for key in reversed(plan.platform.network_levels):
        sizes = Counter(node.labels[key] for node in plan.pool.nodes if node.labels.get(key))
        if sizes and median_high(sizes.values()) >= _USEFUL_DOMAIN:
            return key
    return ""


def why_unavailable(node: Node | None, placement: Placement, is_busy: bool) -> tuple[str, str]:
    if not node:
        return Code.Gone, "it has left the cluster"
    if not node.ready:
        return Code.NotReady, "it is not Ready"
    if taints := node.untolerated(placement.tolerations or []):
        return (
            (Code.Cordoned, "it is cordoned")
            if CORDON_TAINT in taints
            else (Code.Tainted, f"it is tainted {taints[0]}")
        )
    return (Code.Busy, "a pod holds its GPUs") if is_busy else ("", "")
