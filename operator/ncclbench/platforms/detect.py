"""Chooses the machine and platform of a benchmark from its spec and the cluster's nodes."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from statistics import median_high

from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.platforms.nodes import Node, allowed_by
from ncclbench.platforms.schema import Machine, Platform


@dataclass(frozen=True)
class Pool:
    """Nodes of one kind, and how to run on them."""

    machine_name: str | None
    machine: Machine
    platform_name: str
    platform: Platform
    selector: dict[str, str]
    nodes: list[Node]
    why: str = ""

    def usual(self, resource: str) -> int | None:
        """What the pool's nodes advertise. The median, so that one node with a dead device does not set the norm."""
        amounts = [int(node.allocatable[resource]) for node in self.nodes if resource in node.allocatable]
        return median_high(amounts) if amounts else None

    @property
    def title(self) -> str:
        return self.machine_name or f"{self.machine.gpus}-GPU"


def choose(spec: BenchmarkSpec, nodes: list[Node], catalogue: Catalogue) -> Pool:
    if spec.platform and spec.platform not in catalogue.platforms:
        raise PlanError(
            "UnknownPlatform",
            f"There is no platform {spec.platform}; set spec.platform to one of {', '.join(catalogue.platforms)}.",
        )
    nodes = allowed_by(spec.placement or Placement(), nodes)
    if spec.platform and not spec.machine and not catalogue.platforms[spec.platform].vendor:
        machine = Machine(platform=spec.platform, gpus=1)
        why = f"spec.platform is {spec.platform}, which needs no GPU."
        return Pool(None, machine, spec.platform, catalogue.platforms[spec.platform], {}, nodes, why)
    pools = find_pools(nodes, catalogue, spec.platform)
    return _named(spec, spec.machine, pools, catalogue) if spec.machine else _detected(spec, pools, catalogue)


def find_pools(nodes: list[Node], catalogue: Catalogue, platform: str | None = None) -> list[Pool]:
    """The GPU nodes, by kind."""
    labels = dict.fromkeys(sorted((each.machine_label for each in catalogue.platforms.values()), key=_is_standard))
    selected = [(name, machine.node_selector) for name, machine in catalogue.machines.items() if machine.node_selector]
    kinds: dict[tuple[tuple[str, str], ...], tuple[str | None, list[Node]]] = {}
    for node in nodes:
        named = [(node.labels[label], {label: node.labels[label]}) for label in labels if node.labels.get(label)]
        named += [(name, selector) for name, selector in selected if node.has_labels(selector)]
        known = [entry for entry in named if catalogue.find_machine(entry[0])]
        if known or node.vendor:
            name, selector = (known or named)[0] if named else (None, {})
            # Small clusters give unlike machines one instance type, or none.
            if not known and node.vendor and (product := node.labels.get(node.vendor.product_label)):
                selector = selector | {node.vendor.product_label: product}
            kinds.setdefault(tuple(selector.items()), (name, []))[1].append(node)
    return [_pool(name, dict(selector), members, catalogue, platform) for selector, (name, members) in kinds.items()]


def _is_standard(label: str) -> bool:
    """A cloud's own label for the machine type is the more exact one."""
    return label.startswith("node.kubernetes.io/")


def _pool(
    name: str | None, selector: dict[str, str], nodes: list[Node], catalogue: Catalogue, wanted: str | None
) -> Pool:
    if found := catalogue.find_machine(name or ""):
        name, machine = found
        why = f"the catalogue has {name} on platform {machine.platform}"
    else:
        platform, why = _recognised(nodes, catalogue)
        vendor = nodes[0].vendor
        product = nodes[0].labels.get(vendor.product_label) if vendor else None
        machine = Machine(platform=platform, gpu=product, gpus=median_high(node.gpus for node in nodes))
    if wanted:
        why = f"spec.platform is {wanted}"
    platform = wanted or machine.platform
    return Pool(name, machine, platform, catalogue.platform_for(platform, machine), selector, nodes, why)


def _recognised(nodes: list[Node], catalogue: Catalogue) -> tuple[str, str]:
    """The platform of machines that the catalogue lacks; empty where none fits."""
    for name, platform in sorted(catalogue.platforms.items(), key=lambda entry: -entry[1].priority):
        for node in nodes:
            labels = (f"{key}={value}" for key, value in node.labels.items())
            signs = (label for label in labels if any(fnmatchcase(label, each) for each in platform.detect.labels))
            sign = node.find_resource(platform.detect.resources) or next(signs, None)
            if sign and node.vendor == platform.accelerator:
                return name, f"the catalogue lacks the machine, and {sign} points to platform {name}"
    name = next(name for name, platform in catalogue.platforms.items() if _is_plain(platform, nodes[0]))
    return name, f"the catalogue lacks the machine and its nodes show no fast fabric, so platform {name} is used"


def _is_plain(platform: Platform, node: Node) -> bool:
    return platform.fabric == "tcp" and platform.accelerator == node.vendor


def _named(spec: BenchmarkSpec, name: str, pools: list[Pool], catalogue: Catalogue) -> Pool:
    # `p5.48xlarge` also means HyperPod's `ml.p5.48xlarge`, where the cluster has only that.
    for prefix in dict.fromkeys(["", *(platform.machine_prefix for platform in catalogue.platforms.values())]):
        if matching := [pool for pool in pools if (pool.machine_name or "").lower() == (prefix + name).lower()]:
            pool = _only(matching, spec)
            return replace(pool, why=f"spec.machine is {name}; {pool.why}.")
    if found := catalogue.find_machine(name):
        name, machine = found
        selector = machine.node_selector or {catalogue.platforms[machine.platform].machine_label: name}
        pool = _pool(name, selector, [], catalogue, spec.platform)
        return replace(pool, why=f"spec.machine is {name}, of which no node was seen; {pool.why}.")
    if spec.platform and spec.gpus_per_node:
        platform, machine = catalogue.platforms[spec.platform], Machine(platform=spec.platform, gpus=spec.gpus_per_node)
        why = f"spec.machine is {name}, which the catalogue lacks; spec.platform is {spec.platform}."
        return Pool(name, machine, spec.platform, platform, {platform.machine_label: name}, [], why)
    close = get_close_matches(name, [*catalogue.machines, *(pool.title for pool in pools)], 3)
    raise PlanError(
        "UnknownMachine",
        f"Machine {name} is neither in the catalogue nor among the nodes; "
        + (f"did you mean {' or '.join(close)}? Otherwise " if close else "")
        + "set spec.platform and spec.gpusPerNode as well.",
    )


def _detected(spec: BenchmarkSpec, pools: list[Pool], catalogue: Catalogue) -> Pool:
    if spec.platform:
        vendor = catalogue.platforms[spec.platform].accelerator
        pools = [pool for pool in pools if catalogue.platforms[pool.machine.platform].accelerator == vendor]
        pools = [pool for pool in pools if pool.machine.platform == spec.platform] or pools
    if pools:
        pool = _only(pools, spec)
        others = f", unlike {_census(each for each in pools if each is not pool)}" if len(pools) > 1 else ""
        return replace(pool, why=f"Found {_census([pool])}{others}; {pool.why}.")
    if spec.platform and spec.gpus_per_node:
        machine = Machine(platform=spec.platform, gpus=spec.gpus_per_node)
        why = f"No GPU node was seen; spec.platform is {spec.platform}."
        return Pool(None, machine, spec.platform, catalogue.platforms[spec.platform], {}, [], why)
    raise PlanError(
        "NoGpuNodes",
        "No GPU node matches this benchmark; check spec.placement, set spec.machine for a pool that is scaled to "
        "zero, or set spec.platform to cpu for a test without GPUs.",
        may_clear=True,
    )


def _only(pools: list[Pool], spec: BenchmarkSpec) -> Pool:
    """The one pool that can hold the benchmark. We never pick between two, as either may be the one meant."""
    large = [pool for pool in pools if len(pool.nodes) >= spec.node_count] or pools
    if len(large) > 1:
        raise PlanError(
            "AmbiguousMachine",
            f"The nodes are of several kinds ({_census(pools)}); set spec.machine or spec.placement.nodeSelector "
            "to choose one.",
        )
    return large[0]


def _census(pools: Iterable[Pool]) -> str:
    counts = Counter({" ".join(pool.selector.values()) or pool.title: len(pool.nodes) for pool in pools})
    return ", ".join(f"{count} {kind} node{'s' * (count != 1)}" for kind, count in counts.most_common(20))
