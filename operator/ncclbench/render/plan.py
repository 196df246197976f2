"""What a spec comes to on these nodes: its pool, its defaults and its runs."""

from dataclasses import dataclass, replace

from ncclbench.api.base import quantity_value
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.findings.finding import finding
from ncclbench.platforms import detect
from ncclbench.platforms.nodes import CORDON_TAINT, Node, allowed_by
from ncclbench.platforms.schema import Platform
from ncclbench.platforms.settings import Settings
from ncclbench.render import defaults, fabric, runs, variables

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
    _check_hardware(spec, pool)
    resolved = defaults.resolve(spec, pool, settings)
    planned = _planned_runs(resolved, pool)
    plan = Plan(resolved, pool, _nics(spec, pool), _warnings(spec, pool), planned, settings.network_policy)
    if plan.rows > MAX_ROWS:
        message = f"This would print {plan.rows:,} rows and the limit is {MAX_ROWS:,}"
        raise PlanError(Code.TooManyRows, f"{message}; lower spec.cycles or narrow spec.sizes.")
    return plan


def _check_hardware(spec: BenchmarkSpec, pool: detect.Pool) -> None:
    vendor, installed = pool.platform.accelerator, defaults.installed_gpus(pool)
    if not vendor:
        return
    if pool.machine_name and defaults.gpus_per_node(spec, pool) > max(installed, pool.machine.gpus):
        raise PlanError(Code.TooManyGpus, f"{pool.title} nodes have {installed} GPUs; lower spec.gpusPerNode.")
    for collective in spec.collectives:
        if collective in vendor.missing_collectives:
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
    return [*fabric.check(spec, pool), *variables.unknown(names), *_unused_limits(spec), *_fewer_gpus(pool)]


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
