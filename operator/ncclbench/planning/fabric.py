"""The adapters that a worker asks for, and what is amiss with the nodes' own."""

from collections import Counter
from fnmatch import fnmatchcase

from ncclbench.api.base import listed, quantity_value
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec, Resources
from ncclbench.findings.finding import finding
from ncclbench.platforms.detect import Pool


def nic_resource(spec: BenchmarkSpec, pool: Pool) -> dict[str, int]:
    nics = pool.platform.nics
    if not nics:
        return {}
    stated = (spec.resources or Resources()).stated
    if own := {name: int(quantity_value(stated[name])) for name in stated if _matches(name, nics.resources)}:
        return own
    advertised = _advertised(nics.resources, pool)
    if not advertised and pool.nodes and spec.node_count == 1:
        return {}
    return {name: _adapters_to_ask_for(name, pool) for name in advertised or nics.resources[:1]}


def _matches(resource: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(resource, pattern) for pattern in patterns)


def _advertised(patterns: list[str], pool: Pool) -> list[str]:
    """Returns the adapters' resources that the nodes advertise.

    Plain names are alternatives. What a pattern matches may be one rail each, so all of those are asked for.
    """
    counts = Counter(name for node in pool.nodes for name in node.allocatable)
    names = sorted(name for name in counts if _matches(name, patterns))
    # DRA lists the adapters that a device plugin hands out as well.
    names = [name for name in names if not pool.claimed(name)] or names
    first = next((name for pattern in patterns for name in names if fnmatchcase(name, pattern)), None)
    if not first:
        return []
    globs = [pattern for pattern in patterns if "*" in pattern]
    return [first, *(n for n in names if n != first and _matches(n, globs) and 2 * counts[n] > counts[first])]


def _adapters_to_ask_for(resource: str, pool: Pool) -> int:
    if is_shared(resource, pool):
        return 1
    return pool.usual(resource) or pool.machine.nics or 1


def is_shared(resource: str, pool: Pool) -> bool:
    return bool(pool.platform.nics and _matches(resource, pool.platform.nics.shared))


def check(spec: BenchmarkSpec, pool: Pool) -> list[Finding]:
    """Refuses a run that nodes without adapters keep from starting."""
    if spec.node_count == 1:
        return []
    if pool.platform.fabric == "tcp" and pool.platform.vendor and not spec.platform:
        message = "The nodes advertise no EFA or RDMA resource, so this measures TCP"
        return [finding(Code.NoFastFabric, message).finding]
    asked = nic_resource(spec, pool)
    if not any(asked.values()):
        return []
    resource = next(iter(asked))
    return _nodes_without(resource, spec, pool) or _fewer_adapters(resource, spec, pool)


def _nodes_without(resource: str, spec: BenchmarkSpec, pool: Pool) -> list[Finding]:
    nics = pool.platform.nics
    lacking = [node.name for node in pool.nodes if resource not in node.allocatable]
    if not (nics and lacking):
        return []
    name_is_certain = len(lacking) < len(pool.nodes) or len(nics.resources) == 1
    message = f"GPU nodes advertise no {resource if name_is_certain else 'RDMA resource'}: {listed(lacking)}."
    if len(pool.nodes) - len(lacking) < spec.node_count:
        advice = (
            f"{nics.remedy} With DRA, the driver must publish them and a DeviceClass exist. "
            "To measure TCP instead, set spec.platform to a TCP one."
        )
        raise PlanError(Code.MissingFabric, f"{message} {advice}", may_clear=True, nodes=lacking)
    left_out = finding(Code.MissingFabric, f"{message} They are left out", remedy=nics.remedy, nodes=lacking)
    return [left_out.with_severity("info")]


def _fewer_adapters(resource: str, spec: BenchmarkSpec, pool: Pool) -> list[Finding]:
    if is_shared(resource, pool) or (spec.hardware and spec.hardware.network_gbits):
        return []
    usual = sum(pool.usual(name) or 0 for name in nic_resource(spec, pool))
    full = pool.machine.nics
    if usual and full and usual < full:
        message = f"The nodes advertise {usual} {resource}, and a {pool.title} can have {full}"
        return [finding(Code.FewerAdapters, message).finding]
    return []
