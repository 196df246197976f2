"""The adapters that a worker asks for, and what is amiss with the nodes' own."""

from fnmatch import fnmatchcase

from ncclbench.api.base import listed, quantity_value
from ncclbench.api.errors import PlanError
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec, Resources
from ncclbench.platforms.detect import Pool

_MAX_NAMED = 32


def nic_resource(spec: BenchmarkSpec, pool: Pool) -> dict[str, int]:
    nics = pool.platform.nics
    if not nics:
        return {}
    own = spec.resources or Resources()
    for name, amount in {**(own.requests or {}), **(own.limits or {})}.items():
        if any(fnmatchcase(name, pattern) for pattern in nics.resources):
            return {name: int(quantity_value(amount))}
    advertised = next(filter(None, (node.find_resource(nics.resources) for node in pool.nodes)), None)
    if not advertised and pool.nodes and spec.node_count == 1:
        return {}
    name = advertised or nics.resources[0]
    return {name: 1 if is_shared(name, pool) else pool.usual(name) or pool.machine.nics or 1}


def is_shared(resource: str, pool: Pool) -> bool:
    return bool(pool.platform.nics and any(fnmatchcase(resource, pattern) for pattern in pool.platform.nics.shared))


def check(spec: BenchmarkSpec, pool: Pool) -> list[Finding]:
    """Refuses a run that nodes without adapters keep from starting."""
    nics, asked = pool.platform.nics, nic_resource(spec, pool)
    if spec.node_count == 1:
        return []
    if pool.platform.fabric == "tcp" and pool.platform.vendor and not spec.platform:
        message = "The nodes advertise no EFA or RDMA resource, so this measures TCP."
        remedy = "Install the fabric's device plugin, or set spec.platform if TCP is meant."
        return [Finding(code="NoFastFabric", severity="warning", message=message, remedy=remedy)]
    if not nics or not any(asked.values()):
        return []
    (resource,) = asked
    if lacking := [node.name for node in pool.nodes if resource not in node.allocatable]:
        known = resource if len(lacking) < len(pool.nodes) or len(nics.resources) == 1 else "RDMA resource"
        message = f"GPU nodes advertise no {known}: {listed(lacking)}."
        if len(pool.nodes) - len(lacking) < spec.node_count:
            advice = f"{nics.remedy} To measure TCP instead, set spec.platform to a TCP one."
            raise PlanError("MissingFabric", f"{message} {advice}", may_clear=True, nodes=lacking)
        nodes = lacking[:_MAX_NAMED]
        message += " They are left out."
        return [Finding(code="MissingFabric", severity="info", message=message, remedy=nics.remedy, nodes=nodes)]
    usual, full = pool.usual(resource), pool.machine.nics
    if usual and full and usual < full and not is_shared(resource, pool):
        message = f"The nodes advertise {usual} {resource}, and a {pool.title} can have {full}."
        remedy = "Launch them with every adapter, or state their rate in spec.hardware.networkGbits."
        if not (spec.hardware and spec.hardware.network_gbits):
            return [Finding(code="FewerAdapters", severity="warning", message=message, remedy=remedy)]
    return []
