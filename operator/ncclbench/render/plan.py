"""Fills in a spec's defaults from the platform, the machine and the nodes."""

from dataclasses import dataclass, replace

from ncclbench.api.base import quantity_value, size_bytes
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement, Toleration
from ncclbench.api.result import Finding
from ncclbench.api.spec import DEFAULT_MIN_NCCL_VERSION, BenchmarkSpec, Resources, Sizes
from ncclbench.api.sweep import Sweep
from ncclbench.platforms import detect
from ncclbench.platforms.nodes import CORDON_TAINT, Node, allowed_by
from ncclbench.platforms.schema import Platform
from ncclbench.platforms.settings import Settings
from ncclbench.render import fabric, runs, variables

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
        return len(self.runs) * len(self.spec.sizes.each()) * self.spec.cycles

    def why_not_on(self, node: Node) -> str | None:
        """What keeps a worker off one of the pool's nodes, even an idle one."""
        if not node.ready:
            return "not Ready"
        if taints := node.untolerated(self.placement.tolerations or []):
            return "cordoned" if taints == [CORDON_TAINT] else f"tainted {taints[0]}"
        if not allowed_by(self.placement, [node]):
            return "outside the placement"
        return next((f"short of {name}" for name, n in self.devices.items() if node.allocatable.get(name, 0) < n), None)

    @property
    def devices(self) -> dict[str, float]:
        """The GPUs and adapters that a worker asks for."""
        limits = (self.spec.resources and self.spec.resources.limits) or {}
        return {name: quantity_value(amount) for name, amount in limits.items() if "/" in name}


def make_plan(spec: BenchmarkSpec, nodes: list[Node], settings: Settings) -> Plan:
    pool = _mirrored(detect.choose(spec, nodes, settings.catalogue), settings)
    platform, vendor = pool.platform, pool.platform.accelerator
    installed = (pool.usual(vendor.resource) if vendor else None) or pool.machine.gpus
    stated = spec.resources and vendor and {**(spec.resources.requests or {}), **(spec.resources.limits or {})}
    gpus = (
        spec.gpus_per_node or (stated and vendor and int(quantity_value(stated.get(vendor.resource, 0)))) or installed
    )
    if vendor and pool.machine_name and gpus > max(installed, pool.machine.gpus):
        raise PlanError("TooManyGpus", f"{pool.title} nodes have {installed} GPUs; lower spec.gpusPerNode.")
    if vendor and (missing := set(spec.collectives) & set(vendor.missing_collectives)):
        raise PlanError(
            "UnsupportedCollective", f"{vendor.name} has no test of {missing.pop()}; change spec.collectives."
        )
    nic_resource = fabric.nic_resource(spec, pool)
    secrets = {each.name: each for each in (*settings.image_pull_secrets, *(spec.image_pull_secrets or ()))}
    resolved = spec.model_copy(
        update={
            "nodes": spec.node_count,
            "machine": pool.machine_name,
            "platform": pool.platform_name,
            "image": spec.image or platform.image,
            "image_pull_secrets": list(secrets.values()) or None,
            "gpus_per_node": gpus,
            "resources": _resources(spec, pool, gpus, nic_resource),
            "sizes": _sizes(spec.sizes or Sizes(), platform),
            "env": spec.env and variables.understood(spec.env),
            "sweep": spec.sweep and _understood(spec.sweep),
            "min_nccl_version": spec.min_nccl_version or (DEFAULT_MIN_NCCL_VERSION if vendor else None),
            "timeout": spec.timeout or f"{spec.timeout_seconds // 60}m",
            "iterations": spec.iterations or platform.iterations,
            "warmup_iterations": _first(spec.warmup_iterations, platform.warmup_iterations),
            "placement": _placement(spec.placement or Placement(), pool, spec.node_count),
        }
    )
    skipped = runs.skipped(resolved, platform, pool.machine)
    planned = runs.planned(resolved, skipped)
    if skipped and not any(run.variant for run in planned):
        raise PlanError("NothingToSweep", f"Every variant would be skipped, as {skipped[0].reason}; change spec.sweep.")
    nics = max(sum(nic_resource.values()), 1) if nic_resource else pool.machine.nics or 1
    names = [name for each in (spec, *(spec.sweep.each() if spec.sweep else ())) for name in each.env or ()]
    plan = Plan(
        resolved,
        pool,
        nics,
        fabric.check(spec, pool) + variables.unknown(names) + _unused_limits(spec) + _fewer_gpus(pool, installed),
        planned,
        settings.network_policy,
    )
    if plan.rows > MAX_ROWS:
        message = f"This would print {plan.rows:,} rows and the limit is {MAX_ROWS:,}"
        raise PlanError("TooManyRows", f"{message}; lower spec.cycles or narrow spec.sizes.")
    return plan


def _understood(sweep: Sweep) -> Sweep:
    grid = {name: [variables.value_of(name, each) for each in values] for name, values in (sweep.env or {}).items()}
    named = [
        each.model_copy(update={"env": each.env and variables.understood(each.env)}) for each in sweep.variants or ()
    ]
    return sweep.model_copy(update={"env": grid or None, "variants": named or None})


def _fewer_gpus(pool: detect.Pool, installed: int) -> list[Finding]:
    if installed >= pool.machine.gpus:
        return []
    message = f"The nodes advertise {installed} GPUs, and a {pool.title} has {pool.machine.gpus}."
    return [
        Finding(code="FewerGpus", severity="warning", message=message, remedy="Check their GPUs and device plugin.")
    ]


def _unused_limits(spec: BenchmarkSpec) -> list[Finding]:
    return [
        Finding(
            code="UnusedExpectation",
            severity="warning",
            message=f"expect has limits for {each.name}, which is not run.",
        )
        for each in (spec.expect and spec.expect.collectives) or ()
        if each.name not in spec.collectives
    ]


def _mirrored(pool: detect.Pool, settings: Settings) -> detect.Pool:
    sidecars = [sidecar | {"image": settings.mirrored(sidecar["image"])} for sidecar in pool.platform.sidecars]
    moved = {"image": settings.mirrored(pool.platform.image), "sidecars": sidecars}
    return replace(pool, platform=pool.platform.model_copy(update=moved))


def _first(value: int | None, default: int) -> int:
    return default if value is None else value


def _sizes(sizes: Sizes, platform: Platform) -> Sizes:
    """Where only one end is given, the other's default gives way."""
    largest = sizes.max or max(platform.max_size, sizes.min or 1, key=size_bytes)
    return Sizes(min=sizes.min or min(8, largest, key=size_bytes), max=largest, factor=sizes.factor)


def _resources(spec: BenchmarkSpec, pool: detect.Pool, gpus: int, nics: dict[str, int]) -> Resources:
    defaults = {**pool.platform.resources, **nics}
    equipped = [node for node in pool.nodes if node.gpus] or pool.nodes
    for name, amount in pool.platform.resources.items():
        offered = [node.allocatable.get(name, 0) for node in equipped]
        if name.startswith("hugepages-") and offered and min(offered) < quantity_value(amount):
            del defaults[name]
        elif name == "memory" and 0 < max(offered, default=0) < 2 * quantity_value(amount):
            defaults[name] = f"{int(max(offered)) >> 21}Mi"  # half of a small machine
    own = spec.resources or Resources()
    own_requests, own_limits = own.requests or {}, own.limits or {}
    # The platform's limit follows a request, except that one for less memory or CPU only reserves less.
    for name, amount in own_requests.items():
        if name not in ("cpu", "memory") or quantity_value(amount) > quantity_value(defaults.get(name, amount)):
            defaults[name] = amount
    vendor = pool.platform.accelerator
    devices = {vendor.resource: gpus} if vendor else {}
    limits = {name: amount for name, amount in (defaults | own_limits | devices).items() if quantity_value(amount)}
    reserved = {name: amount for name, amount in own_requests.items() if name in ("cpu", "memory")}
    return Resources(requests=limits | reserved, limits=limits)


def _placement(placement: Placement, pool: detect.Pool, nodes: int) -> Placement:
    platform, vendor = pool.platform, pool.platform.accelerator
    for key, value in pool.selector.items():
        if (placement.node_selector or {}).get(key, value) != value:
            raise PlanError(
                "ConflictingPlacement", f"spec.machine needs {key}={value}; correct placement.nodeSelector."
            )
    architecture = {"kubernetes.io/arch": platform.architecture} if platform.architecture else {}
    tolerations = [Toleration(key=vendor.resource, operator="Exists")] if vendor else []
    tolerations += [*platform.tolerations, *(placement.tolerations or [])]
    domain = vendor and vendor.domain_label if platform.compute_domain and nodes <= pool.machine.domain_size else None
    # Required affinity on a label that the nodes lack would never schedule.
    keys = (key for key in (domain, platform.topology_key) if key)
    topology_key = next((key for key in keys if not pool.nodes or any(key in node.labels for node in pool.nodes)), "")
    return placement.model_copy(
        update={
            "node_selector": pool.selector | platform.node_selector | architecture | (placement.node_selector or {}),
            "tolerations": list({each.model_dump_json(): each for each in tolerations}.values()),
            "topology_key": topology_key if placement.topology_key is None else placement.topology_key,
        }
    )
