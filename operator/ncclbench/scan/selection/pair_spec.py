"""The benchmark that a scan runs on a set of nodes."""

from math import ceil

from ncclbench.api.base import Json, listed, size_bytes
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BAD_NODE
from ncclbench.api.placement import Placement, Toleration
from ncclbench.api.scan import ScanSpec
from ncclbench.api.spec import BenchmarkSpec, Pair, Sizes
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.planning import sizing
from ncclbench.planning.checks import Planner
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.nodes import CORDON_TAINT, Node
from ncclbench.platforms.settings import Settings

_FIXED = {
    "nodes": 1,
    "ttl_seconds_after_finished": None,
    "cancel": False,
    "pairs": None,
    "parallelism": None,
    "duration": None,
}
_FACTOR = 4
_SMALLEST = 16
# The verdict on a bad node waits for its checks.
_START_OF_CHECKS = "5m"
_TIMEOUT_OF_CHECKS = "15m"


def scope(spec: ScanSpec) -> Placement:
    """Returns the nodes to scan, or with targets, those that partners may come from."""
    placement = (spec.template and spec.template.spec.placement) or Placement()
    selector = (placement.node_selector or {}) | (spec.node_selector or {})
    return placement.model_copy(update={"node_selector": selector or None})


def base_spec(spec: ScanSpec) -> BenchmarkSpec:
    """Returns the template as a benchmark of one node."""
    template = spec.template.spec if spec.template else BenchmarkSpec()
    placement = scope(spec)
    taints = [BAD_NODE, CORDON_TAINT] if spec.include_cordoned or spec.targets else [BAD_NODE]
    ours = [Toleration(key=key, operator="Exists") for key in taints]
    placement.tolerations = [*(placement.tolerations or ()), *ours]
    if spec.targets:  # they may lie outside the scope
        placement.node_selector = placement.node_names = placement.node_affinity = None
    return template.model_copy(update=_FIXED | {"placement": placement})


def ignored_fields(spec: ScanSpec) -> list[OutcomeFinding]:
    asked = spec.template.spec if spec.template else BenchmarkSpec()
    given = {
        "nodes": asked.nodes not in (None, 2),
        "ttlSecondsAfterFinished": asked.ttl_seconds_after_finished is not None,
        "cancel": asked.cancel,
        "pairs": asked.pairs,
        "parallelism": asked.parallelism,
        "duration": asked.duration,
    }
    names = [f"template.spec.{name}" for name in given if given[name]]
    return [finding(Code.IgnoredInScan, f"A scan ignores {listed(names)}")] if names else []


def placement_on(spec: ScanSpec, nodes: list[Node], settings: Settings) -> Placement:
    """Returns the placement of a test, with the platform's tolerations if the nodes still show their platform."""
    try:
        return make_plan(base_spec(spec), nodes, settings).placement
    except PlanError:
        return Placement(tolerations=[Toleration(operator="Exists")])


def benchmark_for(spec: ScanSpec, nodes: list[Node], settings: Settings, final: bool) -> BenchmarkSpec:
    """Returns the benchmark of one test: for a pair a ring with no NVLink between nodes, which the network limits."""
    base = base_spec(spec)
    assert base.placement
    names = {"node_names": [node.name for node in nodes], "topology_key": ""}
    base = base.model_copy(update={"nodes": len(nodes), "placement": base.placement.model_copy(update=names)})
    plan = make_plan(base.model_copy(update={"nodes": 1}), nodes, settings)
    env: dict[str, str | int] = {}
    collectives = base.collectives
    if plan.platform.keeps_algorithm and not final:
        collectives = list(dict.fromkeys(["all_gather", *collectives]))
    elif plan.platform.vendor and not final:
        env["NCCL_ALGO"] = "Ring"
    if plan.platform.has_nvlink_domains and not final:
        env["NCCL_MNNVL_ENABLE"] = 0
    sized = sizing.choose(base, plan.pool, plan.spec.gpus_per_node or 1)
    short = _short_sizes(sized.largest, final) if plan.platform.vendor else Sizes(min="1M", max="4M")
    defaults: Json = {
        "env": env | (base.env or {}) or None,
        "collectives": collectives,
        "sizes": base.sizes or short,
        "iterations": base.iterations or min(sized.iterations, 20),
        "timeout": base.timeout or (None if final else "5m"),
    }
    if final and spec.duration:
        defaults |= {"duration": spec.duration, "cycles": 1, "timeout": None}
    if base.checks is None and not final and plan.spec.gpus_per_node != 1:
        # Rails take long, so only the nodes that turn out bad get them.
        defaults["checks"] = ["nvlink"] if Planner(plan.spec, plan.pool).has_links else []
    return base.model_copy(update=defaults)


def job_for(spec: ScanSpec, tests: list[list[Node]], checks: list[list[Node]], settings: Settings) -> BenchmarkSpec:
    """Returns one benchmark that runs these pairs' tests, and then the checks that look for a faulty part."""
    single = benchmark_for(spec, tests[0], settings, final=False)
    assert single.placement
    pairs = [Pair(nodes=[node.name for node in nodes]) for nodes in tests]
    timeout = single.timeout_seconds * len(tests)
    for nodes in checks:
        if own := checks_of(spec, nodes, settings):
            pairs.append(Pair(nodes=[node.name for node in nodes], checks=own.checks))
            timeout += own.timeout_seconds
    names = sorted({name for pair in pairs for name in pair.nodes})
    placement = single.placement.model_copy(update={"node_names": names})
    changes = {"nodes": len(names), "placement": placement, "pairs": pairs, "timeout": f"{ceil(timeout / 60)}m"}
    return single.model_copy(update=changes)


def checks_of(spec: ScanSpec, nodes: list[Node], settings: Settings) -> BenchmarkSpec | None:
    """Returns the checks of a bad node with a good partner, or of a lone node. None where none would tell more."""
    asked = spec.template.spec if spec.template else BenchmarkSpec()
    try:
        pair = benchmark_for(spec, nodes, settings, final=False)
        plan = make_plan(pair.model_copy(update={"checks": None}), nodes, settings)
    except PlanError:  # the nodes have changed since the scan began
        return None
    planner = Planner(plan.spec, plan.pool)
    changes: Json = {"timeout": asked.timeout or _TIMEOUT_OF_CHECKS, "start_timeout": _START_OF_CHECKS}
    if len(nodes) == 1:  # what was expected of a pair does not fit
        changes |= {"checks": planner.called_for(), "expect": None, "collectives": ["all_reduce"]}
        is_worth_it = planner.has_links
    else:
        changes["checks"] = planner.to_find_a_part()
        is_worth_it = bool(changes["checks"])
    if "compute" in (asked.checks or ()):
        changes["checks"].append("compute")
    return pair.model_copy(update=changes) if is_worth_it and asked.checks != [] else None


def _short_sizes(affordable: int | str, final: bool) -> Sizes:
    """Returns sizes that reach the plateau, and for pairs the latency too."""
    largest = min(affordable, "16G" if final else "4G", key=size_bytes)
    if final:
        return Sizes(min=min(size_bytes(largest) // 4, 1 << 30), max=largest)
    # So that the steps end on the largest.
    smallest = size_bytes(largest)
    while smallest > _SMALLEST:
        smallest //= _FACTOR
    return Sizes(min=smallest, max=largest, factor=_FACTOR)
