"""What each worker reserves, and the most that it may use."""

from collections.abc import Sequence

from ncclbench.api.base import Json, quantity_value
from ncclbench.api.codes import Code
from ncclbench.api.spec import BenchmarkSpec, Resources
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.planning import fabric
from ncclbench.platforms.cluster_state import ClusterState
from ncclbench.platforms.detect import Pool

Amounts = dict[str, int | str]
# A pod may reserve less of these than it may use. Of any other resource, Kubernetes wants both amounts equal.
_OVERCOMMITTABLE = ("cpu", "memory")
# For each rank, which polls without pause.
_RESERVED = {"cpu": 1, "memory": 2 << 30}
# For each rank, where a limit there must be. Network plugins run many threads beside the ranks.
_AMPLE = {"cpu": 16, "memory": 16 << 30}
_KARPENTER_LABEL = "karpenter.sh/nodepool"


def of_worker(spec: BenchmarkSpec, pool: Pool, gpus: int, state: ClusterState, may_add_nodes: bool) -> Resources:
    own = spec.resources or Resources()
    own_requests = own.requests or {}
    limits = {**_of_platform(pool, may_add_nodes), **fabric.nic_resource(spec, pool)}
    # The platform's limit follows a request, except that one for less memory or CPU only reserves less.
    for name, amount in own_requests.items():
        if name not in _OVERCOMMITTABLE or quantity_value(amount) > quantity_value(limits.get(name, amount)):
            limits[name] = amount
    limits |= own.limits or {}
    if vendor := pool.platform.accelerator:
        limits[vendor.resource] = gpus
    requests = _for_ranks(pool, gpus) | _above_zero(limits)
    requests |= {name: amount for name, amount in own_requests.items() if name in _OVERCOMMITTABLE}
    requests = _above_zero(requests)
    limits = _above_zero(limits)
    for name in _OVERCOMMITTABLE:
        if vendor and name not in limits:
            _outbid_default_limit(name, gpus, requests, limits, state.limit_ranges)
    return Resources(requests=requests, limits=limits)


def _above_zero(amounts: Amounts) -> Amounts:
    return {name: amount for name, amount in amounts.items() if quantity_value(amount)}


def _as_quantity(name: str, value: float) -> int | str:
    if name == "memory":
        return f"{int(value) >> 20}Mi"
    return int(value) if value == int(value) else f"{int(value * 1000)}m"


def _for_ranks(pool: Pool, gpus: int) -> Amounts:
    """Returns the CPU and memory that the ranks request. At most half of a node, which leaves room for its daemons."""
    if not pool.platform.vendor:
        return {}
    reserved: Amounts = {}
    for name, amount in _RESERVED.items():
        halves = [node.allocatable[name] / 2 for node in pool.nodes if name in node.allocatable]
        reserved[name] = _as_quantity(name, min([amount * gpus, *halves]))
    return reserved


def _outbid_default_limit(name: str, gpus: int, requests: Amounts, limits: Amounts, ranges: Sequence[Json]) -> None:
    """Sets limits of our own where a LimitRange would set lower ones.

    A LimitRange gives its default to a container with no limit, and that may be meant for far smaller ones.
    """
    items = [item for each in ranges for item in each["spec"]["limits"] if item["type"] in ("Container", "Pod")]

    def stated(part: str) -> list[float]:
        return [quantity_value(item[part][name]) for item in items if name in item.get(part, ())]

    reserved = quantity_value(requests.get(name, 0))
    defaults = stated("default")
    if not (defaults or stated("max")):
        return
    # One with room for the plugins' threads will do, and a quota may be counting on it.
    is_enough = defaults and min(defaults) >= max(2 * _RESERVED[name] * gpus, reserved)
    wanted = min(defaults) if is_enough else max(_AMPLE[name] * gpus, reserved)
    limit = min([wanted, *stated("max"), *(ratio * reserved for ratio in stated("maxLimitRequestRatio"))])
    limits[name] = _as_quantity(name, limit)
    if reserved > limit:
        requests[name] = limits[name]


def _of_platform(pool: Pool, may_add_nodes: bool) -> Amounts:
    """Returns the resources that the platform asks for.

    As far as the nodes can give them. No autoscaler expects huge pages of a node that it has yet to start.
    """
    resources = dict(pool.platform.resources)
    equipped = [node for node in pool.nodes if node.gpus] or pool.nodes
    is_elastic = may_add_nodes or any(_KARPENTER_LABEL in node.labels for node in equipped)
    for name, amount in pool.platform.resources.items():
        offered = [node.allocatable.get(name, 0) for node in equipped]
        if name.startswith("hugepages-") and (is_elastic or (offered and min(offered) < quantity_value(amount))):
            del resources[name]
        elif name == "memory" and 0 < max(offered, default=0) < 2 * quantity_value(amount):
            resources[name] = _as_quantity(name, max(offered) / 2)
    return resources


def throttling(cpu_limit: float | None, ranks: int) -> OutcomeFinding | None:
    if not cpu_limit or cpu_limit >= ranks:
        return None
    message = f"Each worker may use {cpu_limit:g} cores for its {ranks} ranks, which need one each"
    return finding(Code.CpuLimitTooLow, message, outcome="Passed")
