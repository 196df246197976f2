"""Which nodes a scan covers, and the benchmark for a set of them."""

from collections import Counter, defaultdict
from dataclasses import replace
from statistics import median_high

from ncclbench.api.base import size_bytes
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BAD_NODE
from ncclbench.api.placement import Placement, Toleration
from ncclbench.api.scan import MAX_NODES, ScanSpec
from ncclbench.api.spec import BenchmarkSpec, Sizes
from ncclbench.fleet.ledger import Member
from ncclbench.platforms import detect
from ncclbench.platforms.nodes import CORDON_TAINT, Node, allowed_by
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors import VENDORS
from ncclbench.render import fabric, policy, sizing
from ncclbench.render.plan import Plan, make_plan

# Smaller domains would too often hold no good pair.
_USEFUL_DOMAIN = 4


def _base(spec: ScanSpec) -> BenchmarkSpec:
    template = spec.template.spec if spec.template else BenchmarkSpec()
    placement = template.placement or Placement()
    taints = [BAD_NODE, CORDON_TAINT] if spec.include_cordoned else [BAD_NODE]
    own = {
        "node_selector": (placement.node_selector or {}) | (spec.node_selector or {}) or None,
        "tolerations": [*(placement.tolerations or ()), *(Toleration(key=key, operator="Exists") for key in taints)],
    }
    fixed = {"nodes": 1, "ttl_seconds_after_finished": None, "cancel": False}
    return template.model_copy(update=fixed | {"placement": placement.model_copy(update=own)})


def pools(spec: ScanSpec, nodes: list[Node], settings: Settings) -> list[detect.Pool]:
    base, catalogue = _base(spec), settings.catalogue
    assert base.placement
    nodes = allowed_by(base.placement, nodes)
    if base.machine or (base.platform and base.platform not in catalogue.platforms):
        return _by_offer(detect.choose(base, nodes, catalogue))
    if base.platform and not catalogue.platforms[base.platform].vendor:
        return _by_instance_type(detect.choose(base, nodes, catalogue))
    found = [part for pool in detect.find_pools(nodes, catalogue, base.platform) for part in _by_size(pool)]
    _add_nodes_without_gpus(found, nodes)
    return [part for pool in found for part in _by_offer(pool)]


def _by_offer(pool: detect.Pool) -> list[detect.Pool]:
    """The workers of one job either request their GPUs or claim them through DRA."""
    by_dra = [node for node in pool.nodes if node.vendor and node.vendor.resource in node.claimed]
    others = [node for node in pool.nodes if not (node.vendor and node.vendor.resource in node.claimed)]
    if by_dra and any(node.gpus for node in others):
        return [replace(pool, nodes=others), replace(pool, nodes=by_dra)]
    return [pool]


def _by_instance_type(pool: detect.Pool) -> list[detect.Pool]:
    """For a platform that needs no GPU, whose one pool holds nodes of every kind."""
    label, kinds = pool.platform.machine_label, defaultdict(list)
    for node in pool.nodes:
        kinds[node.labels.get(label)].append(node)
    return [replace(pool, nodes=own, selector={label: kind} if kind else {}) for kind, own in kinds.items()]


def _add_nodes_without_gpus(found: list[detect.Pool], nodes: list[Node]) -> None:
    """A node whose labels name a GPU, and which advertises none, has lost them all."""
    product_labels = {vendor.product_label for vendor in VENDORS.values()}
    named_by_gpu = [pool for pool in found if not product_labels.isdisjoint(pool.selector)]
    pooled = {node.name for pool in found for node in pool.nodes}
    for node in nodes:
        home = next((pool for pool in named_by_gpu if node.has_labels(pool.selector)), None)
        if home and node.name not in pooled:
            home.nodes.append(node)


def _by_size(pool: detect.Pool) -> list[detect.Pool]:
    """Where no catalogue says that nodes are alike, one with half the GPUs or fewer is taken for a smaller machine."""
    most = max(node.gpus for node in pool.nodes)
    small = [node for node in pool.nodes if 2 * node.gpus <= most]
    if pool.machine.network_gbits or pool.machine.nics or not small:
        return [pool]
    large = replace(pool, nodes=[node for node in pool.nodes if 2 * node.gpus > most])
    return [large, *_by_size(replace(pool, nodes=small))]


def members(spec: ScanSpec, nodes: list[Node], busy: set[str], settings: Settings) -> list[Member]:
    found = [pool for pool in pools(spec, nodes, settings) if pool.nodes]
    if sum(len(pool.nodes) for pool in found) > MAX_NODES:
        raise PlanError(Code.TooManyNodes, f"A scan covers at most {MAX_NODES:,} nodes; narrow spec.nodeSelector.")
    kinds, roster = Counter(pool.kind for pool in found), []
    for pool in found:
        try:
            plan = make_plan(_base(spec), pool.nodes, settings)
        except PlanError as error:
            if error.reason not in (Code.SharedGpus, Code.ImageMismatch) or len(found) == 1:
                raise
            roster += [Member(node.name, pool.kind, "", error.reason, str(error).rstrip(".")) for node in pool.nodes]
            continue
        for refusal in policy.refusals(plan, settings):
            raise refusal
        roster += _members_of(pool.nodes, plan, _kind_name(pool, plan, is_shared=kinds[pool.kind] > 1), spec, busy)
    _leave_out_loners(roster)
    return sorted(roster, key=lambda member: member.name)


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
            member.left_out, member.detail = Code.NoPartner, "no other node of its kind is free"


def _members_of(nodes: list[Node], plan: Plan, kind: str, spec: ScanSpec, busy: set[str]) -> list[Member]:
    """`nodes` also holds those that the plan leaves out."""
    own = _base(spec).placement or Placement()
    bound = plan.platform.topology_key if own.topology_key is None else own.topology_key
    key = _domain_key(plan) if spec.topology_key is None else spec.topology_key
    fit = [node for node in nodes if node.name not in plan.unfit]
    usual = {name: median_high(int(node.allocatable.get(name, 0)) for node in fit) for name in plan.devices}
    roster = []
    for node in nodes:
        group = " in ".join(filter(None, (kind, node.labels.get(bound))))
        member = Member(node.name, group, node.labels.get(key, ""))
        # The count of a shared resource is one of pods, so only its absence means anything.
        lacking = [
            f"{node.allocatable.get(name, 0):g} {name} and its peers {count}"
            for name, count in usual.items()
            if node.allocatable.get(name, 0) < (min(count, 1) if fabric.is_shared(name, plan.pool) else count)
        ]
        member.left_out, member.detail = why_unavailable(node, plan.placement, node.name in busy and spec.idle_only)
        if unfit := plan.unfit.get(node.name):
            member.left_out, member.detail = unfit.code, f"it has {unfit.why}"
        elif lacking and member.left_out in ("", Code.Busy):
            member.left_out, member.detail = Code.MissingDevices, f"it advertises {'; '.join(lacking)}"
        elif not member.left_out and (why := plan.why_not_on(node)):
            member.left_out, member.detail = Code.Unschedulable, f"it is {why}"
        roster.append(member)
    return roster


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


def placement_on(spec: ScanSpec, nodes: list[Node], settings: Settings) -> Placement:
    """With the platform's tolerations, where the nodes still show which platform that is."""
    try:
        return make_plan(_base(spec), nodes, settings).placement
    except PlanError:
        return Placement(tolerations=[Toleration(operator="Exists")])


def benchmark_for(spec: ScanSpec, nodes: list[Node], settings: Settings, final: bool) -> BenchmarkSpec:
    """A ring between two nodes, with no NVLink between them, is bound by the network."""
    base = _base(spec)
    assert base.placement
    names = {"node_names": [node.name for node in nodes], "topology_key": ""}
    base = base.model_copy(update={"nodes": len(nodes), "placement": base.placement.model_copy(update=names)})
    plan = make_plan(base.model_copy(update={"nodes": 1}), nodes, settings)
    env: dict[str, str | int] = {} if final or not plan.platform.vendor else {"NCCL_ALGO": "Ring"}
    if plan.platform.has_nvlink_domains and not final:
        env["NCCL_MNNVL_ENABLE"] = 0
    sized = sizing.choose(base, plan.pool, plan.spec.gpus_per_node or 1)
    short = _largest_sizes(sized.largest, final) if plan.platform.vendor else Sizes(min="1M", max="4M")
    defaults = {
        "env": env | (base.env or {}) or None,
        "sizes": base.sizes or short,
        "iterations": base.iterations or min(sized.iterations, 20),
        "timeout": base.timeout or (None if final else "5m"),
    }
    return base.model_copy(update=defaults)


def _largest_sizes(affordable: int | str, final: bool) -> Sizes:
    """Only the plateau matters. On a slow network it comes early, and large sizes would outlast the timeout."""
    usual = "16G" if final else "4G"
    if size_bytes(affordable) >= size_bytes(usual):
        return Sizes(min="1G", max=usual)
    return Sizes(min=size_bytes(affordable) // 4, max=affordable)
