"""What a spec comes to on these nodes: its pool, its defaults and its runs."""

from dataclasses import dataclass, field, replace
from functools import cached_property

from ncclbench.api.base import listed, quantity_value
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.parallelism import GroupKind
from ncclbench.api.placement import Placement
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.findings.finding import finding
from ncclbench.planning import defaults, fabric, resources, room, runners, runs, stalls, suitability, variables
from ncclbench.planning.checks import PlannedCheck, Planner
from ncclbench.planning.room import Room
from ncclbench.planning.suitability import Unfit
from ncclbench.platforms import adapting, detect
from ncclbench.platforms.cluster_state import OFFLINE, ClusterState, Holders
from ncclbench.platforms.nodes import CORDON_TAINT, DeviceSource, Node, allowed_by
from ncclbench.platforms.schema import Image, Platform
from ncclbench.platforms.settings import Settings

# What fits in the launcher's log.
MAX_ROWS = 40_000


@dataclass(frozen=True)
class Plan:
    spec: BenchmarkSpec
    """With every default filled in."""
    pool: detect.Pool
    nics: int
    warnings: list[Finding]
    runs: list[runs.PlannedRun]
    isolated: bool
    """Whether a NetworkPolicy lets only its own pods reach them."""
    seen: list[Node] = field(default_factory=list)
    """Every node that planning saw."""
    unfit: dict[str, Unfit] = field(default_factory=dict)
    """Nodes of the pool's kind that are left out of it."""
    domains: list[str] = field(default_factory=list)
    """The values of the topology key that the workers are kept to; empty for any."""
    has_a_choice: bool = False
    """Whether several domains are large enough, so that it matters which nodes are busy."""
    needs_new_nodes: bool = False
    is_watched: bool = False
    image: Image | None = None
    """What the image is known to hold."""
    service_account: str = ""
    checks: list[PlannedCheck] = field(default_factory=list)
    group_kinds: list[GroupKind] = field(default_factory=list)
    we_chose_the_sizes: bool = False
    of_pairs: list["Plan"] = field(default_factory=list)
    """For each of spec.pairs, the plan of a benchmark on only two nodes."""

    @property
    def stall_seconds(self) -> int:
        if self.of_pairs:
            return self.of_pairs[0].stall_seconds
        return stalls.timeout_seconds(self.spec, self.pool, self.image)

    @property
    def platform(self) -> Platform:
        return self.pool.platform

    @property
    def placement(self) -> Placement:
        assert self.spec.placement
        return self.spec.placement

    @property
    def rows(self) -> int:
        assert self.spec.sizes
        return len(self.runs) * len(self.spec.sizes.each()) * self.spec.cycles * max(len(self.of_pairs), 1)

    def why_not_on(self, node: Node) -> str | None:
        """Returns what keeps a worker off one of the pool's nodes, even an idle one."""
        if not node.ready:
            return "not Ready"
        if taints := node.untolerated(self.placement.tolerations or []):
            return "cordoned" if taints == [CORDON_TAINT] else f"tainted {taints[0]}"
        if node.name not in self._allowed:
            return "outside the placement"
        if unfit := self.unfit.get(node.name):
            return f"left out for having {unfit.why}"
        return self._why_not_equipped(node)

    @cached_property
    def _allowed(self) -> set[str]:
        return {node.name for node in allowed_by(self.placement, self.seen or self.pool.nodes)}

    def _why_not_equipped(self, node: Node) -> str | None:
        for name, count in self.devices.items():
            if node.allocatable.get(name, 0) < count:
                return f"short of {name}"
            if (name in node.claimed) != (name in self.claims):
                return f"unlike the others in whether DRA offers its {name}"
        return None

    @cached_property
    def devices(self) -> dict[str, float]:
        """The GPUs and adapters that a worker asks for."""
        limits = (self.spec.resources and self.spec.resources.limits) or {}
        return {name: quantity_value(amount) for name, amount in limits.items() if "/" in name}

    @cached_property
    def claims(self) -> dict[str, DeviceSource]:
        """Those of them that it claims through DRA."""
        return {name: source for name in self.devices if (source := self.pool.claimed(name))}

    @property
    def preferred_levels(self) -> list[str]:
        """The labels whose values the workers should share if they can."""
        bound = self.platform.topology_key
        if self.needs_new_nodes and not self.pool.nodes:
            return list(filter(None, [bound, *self.platform.network_levels]))
        return [] if bound and not self.placement.topology_key else self.platform.network_levels

    def room(self, holders: Holders) -> Room:
        gpus = (self.spec.gpus_per_node or 0) if self.platform.vendor else 0
        return Room(self.spec.node_count, gpus, self.placement, self.seen, self.why_not_on, holders)


def make_plan(spec: BenchmarkSpec, nodes: list[Node], settings: Settings, state: ClusterState = OFFLINE) -> Plan:
    pool = _on_this_cluster(_chosen_pool(spec, nodes, settings), settings, state)
    runners.check(spec, pool.platform)
    image = settings.contents_of(spec.image or pool.platform.image)
    suitability.check_image(spec, pool, image)
    unfit = suitability.left_out(spec, pool, image)
    pool = replace(pool, nodes=[node for node in pool.nodes if node.name not in unfit])
    _check_hardware(spec, pool)
    of_pairs = _plans_of_pairs(spec, nodes, settings, state)
    if of_pairs:  # they are judged by the resolved spec, so it must have their sizes
        first = of_pairs[0].spec
        spec = spec.model_copy(update={"sizes": first.sizes, "iterations": first.iterations})
    needs_new_nodes = bool(nodes or state.is_live) and len(pool.nodes) < spec.node_count
    resolved = defaults.resolve(spec, pool, settings, state, needs_new_nodes)
    plan = Plan(
        spec=resolved,
        pool=pool,
        nics=_nics(spec, pool),
        warnings=[
            *_warnings(spec, pool),
            *suitability.warnings(pool, unfit),
            *_cluster_warnings(resolved, pool, nodes),
        ],
        runs=_planned_runs(resolved, pool),
        isolated=settings.network_policy,
        seen=nodes,
        unfit=unfit,
        needs_new_nodes=needs_new_nodes,
        is_watched=state.is_live,
        image=image,
        service_account=settings.worker_service_account,
        checks=[] if of_pairs else Planner(resolved, pool).checks(),
        group_kinds=runners.group_kinds(resolved),
        of_pairs=of_pairs,
        we_chose_the_sizes=not (spec.sizes and spec.sizes.max),
    )
    if plan.rows > MAX_ROWS:
        message = f"This would print {plan.rows:,} rows and the limit is {MAX_ROWS:,}"
        raise PlanError(Code.TooManyRows, f"{message}; lower spec.cycles or narrow spec.sizes.")
    space = plan.room(state.holders)
    return replace(plan, domains=space.domains(), has_a_choice=space.has_a_choice)


def _plans_of_pairs(spec: BenchmarkSpec, nodes: list[Node], settings: Settings, state: ClusterState) -> list[Plan]:
    """Pairs with the same checks share one plan."""
    asked = [spec.checks if pair.checks is None else pair.checks for pair in spec.pairs or ()]
    plans = {
        str(checks): make_plan(
            spec.model_copy(update={"nodes": 2, "pairs": None, "checks": checks}), nodes, settings, state
        )
        for checks in {str(each): each for each in asked}.values()
    }
    return [plans[str(checks)] for checks in asked]


def _chosen_pool(spec: BenchmarkSpec, nodes: list[Node], settings: Settings) -> detect.Pool:
    placement = spec.placement or Placement()
    unknown = room.unknown_names(placement, nodes)
    if unknown and len({node.name for node in nodes}.intersection(placement.node_names or ())) < spec.node_count:
        message = f"Too few of the named nodes exist: {unknown[0]}; correct spec.placement.nodeNames."
        raise PlanError(Code.NotEnoughNodes, message, may_clear=True)
    try:
        return detect.choose(spec, nodes, settings.catalogue)
    except PlanError as error:
        with_gpus = [node for node in nodes if node.vendor]
        if error.reason != Code.NoGpuNodes or not with_gpus or allowed_by(placement, with_gpus):
            raise
        why = "; ".join(room.why_excluded(placement, with_gpus))
        if placement.node_names and allowed_by(placement, nodes):
            why = f"{listed(placement.node_names)} advertise none"
        message = (
            f"No GPU node matches this benchmark: {why}. Check spec.placement, or set spec.machine for a pool at zero."
        )
        raise PlanError(error.reason, message, may_clear=True) from error


def _on_this_cluster(pool: detect.Pool, settings: Settings, state: ClusterState) -> detect.Pool:
    pool = replace(pool, platform=adapting.adapted(pool.platform, pool.nodes, state.plugin_versions))
    pool = _mirrored(suitability.with_image_for_its_gpus(pool, settings), settings)
    if state.lacks_compute_domains and pool.platform.hosts_have_imex:
        return replace(pool, platform=pool.platform.model_copy(update={"compute_domain": False}))
    return pool


def _cluster_warnings(resolved: BenchmarkSpec, pool: detect.Pool, nodes: list[Node]) -> list[Finding]:
    assert resolved.placement and resolved.resources
    unknown = room.unknown_names(resolved.placement, nodes)
    found = [finding(Code.UnknownNode, f"The others are used, as {each}").finding for each in unknown]
    cores = quantity_value((resolved.resources.limits or {}).get("cpu", 0))
    if pool.platform.vendor and (throttled := resources.throttling(cores, resolved.gpus_per_node or 1)):
        found.append(throttled.finding)
    return found


def _check_hardware(spec: BenchmarkSpec, pool: detect.Pool) -> None:
    vendor = pool.platform.accelerator
    installed = defaults.installed_gpus(pool)
    if not vendor:
        return
    if pool.machine_name and defaults.gpus_per_node(spec, pool) > max(installed, pool.machine.gpus):
        raise PlanError(Code.TooManyGpus, f"{pool.title} nodes have {installed} GPUs; lower spec.gpusPerNode.")
    for collective in spec.collectives:
        if collective in vendor.missing_collectives and not spec.runs_torch:
            message = f"{vendor.name} has no test of {collective}; change spec.collectives."
            raise PlanError(Code.UnsupportedCollective, message)


def _planned_runs(resolved: BenchmarkSpec, pool: detect.Pool) -> list[runs.PlannedRun]:
    skipped = runs.skipped(resolved, pool.platform, pool.machine)
    planned = runs.planned(resolved, skipped)
    if skipped and not any(run.variant for run in planned):
        message = f"Every variant would be skipped, as {skipped[0].reason}; change spec.sweep."
        raise PlanError(Code.NothingToSweep, message)
    return planned


def _nics(spec: BenchmarkSpec, pool: detect.Pool) -> int:
    if asked := fabric.nic_resource(spec, pool):
        return max(sum(asked.values()), 1)
    return pool.machine.nics or 1


def _warnings(spec: BenchmarkSpec, pool: detect.Pool) -> list[Finding]:
    names = [*(spec.env or ()), *(name for variant in spec.variants for name in variant.env or ())]
    return [
        *fabric.check(spec, pool),
        *variables.unknown(names),
        *_debug_file(spec),
        *_unused_limits(spec),
        *_fewer_gpus(pool),
    ]


def _debug_file(spec: BenchmarkSpec) -> list[Finding]:
    file = str((spec.env or {}).get("NCCL_DEBUG_FILE", ""))
    if not file or file.startswith("/dev/std"):
        return []
    return [finding(Code.DebugFileSet, "NCCL_DEBUG_FILE keeps NCCL's messages out of the log").finding]


def _fewer_gpus(pool: detect.Pool) -> list[Finding]:
    installed = defaults.installed_gpus(pool)
    if installed >= pool.machine.gpus:
        return []
    message = f"The nodes advertise {installed} GPUs, and a {pool.title} has {pool.machine.gpus}"
    return [finding(Code.FewerGpus, message).finding]


def _unused_limits(spec: BenchmarkSpec) -> list[Finding]:
    limits = (spec.expect and spec.expect.collectives) or ()
    return [
        finding(Code.UnusedExpectation, f"expect has limits for {each.name}, which is not run", remedy="").finding
        for each in limits
        if each.name not in spec.collectives
    ]


def _mirrored(pool: detect.Pool, settings: Settings) -> detect.Pool:
    sidecars = [sidecar | {"image": settings.mirrored(sidecar["image"])} for sidecar in pool.platform.sidecars]
    moved = {"image": settings.mirrored(pool.platform.image), "sidecars": sidecars}
    return replace(pool, platform=pool.platform.model_copy(update=moved))
