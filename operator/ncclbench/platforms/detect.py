"""Chooses the machine and platform of a benchmark from its spec and the cluster's nodes."""

import fnmatch
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from statistics import median_high

from ncclbench.api.base import counted
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.placement import Placement
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.platforms.gpus import sharing
from ncclbench.platforms.nodes import DeviceSource, Node, allowed_by
from ncclbench.platforms.schema import Machine, Platform
from ncclbench.platforms.vendors import Vendor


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

    def claimed(self, resource: str) -> DeviceSource | None:
        """How to claim it, where most of the nodes offer it only through DRA."""
        sources = Counter(node.claimed.get(resource) for node in self.nodes if resource in node.allocatable)
        return sources.most_common(1)[0][0] if sources else None

    @property
    def title(self) -> str:
        return self.machine_name or f"{self.machine.gpus}-GPU"

    @property
    def kind(self) -> str:
        """Tells it from any other pool."""
        if self.machine.node_selector or not self.selector:
            return self.machine_name or f"{self.platform.vendor} {self.title}"
        return " ".join(self.selector.values())


def choose(spec: BenchmarkSpec, nodes: list[Node], catalogue: Catalogue) -> Pool:
    if spec.platform and spec.platform not in catalogue.platforms:
        raise PlanError(
            Code.UnknownPlatform,
            f"There is no platform {spec.platform}; set spec.platform to one of {', '.join(catalogue.platforms)}.",
        )
    nodes = allowed_by(spec.placement or Placement(), nodes)
    if spec.platform and not spec.machine and not catalogue.platforms[spec.platform].vendor:
        machine = Machine(platform=spec.platform, gpus=1)
        why = f"spec.platform is {spec.platform}, which needs no GPU."
        return Pool(None, machine, spec.platform, catalogue.platforms[spec.platform], {}, nodes, why)
    pools = find_pools(nodes, catalogue, spec.platform)
    return _named(spec, spec.machine, pools, catalogue) if spec.machine else _detected(spec, pools, catalogue)


@dataclass(frozen=True)
class _Kind:
    """What the nodes of a pool share."""

    machine_name: str | None
    selector: dict[str, str]
    vendor: Vendor | None = None
    """Only for machines outside the catalogue."""


def find_pools(nodes: list[Node], catalogue: Catalogue, platform: str | None = None) -> list[Pool]:
    """The GPU nodes, by kind."""
    labels = list(
        dict.fromkeys(sorted((each.machine_label for each in catalogue.platforms.values()), key=_is_standard))
    )
    selectors = {name: machine.node_selector for name, machine in catalogue.machines.items() if machine.node_selector}
    groups: dict[object, tuple[_Kind, list[Node]]] = {}
    for node in nodes:
        if kind := _kind_of(node, labels, selectors, catalogue):
            key = tuple(kind.selector.items()), kind.vendor
            groups.setdefault(key, (kind, []))[1].append(node)
    return [_pool(kind.machine_name, kind.selector, own, catalogue, platform) for kind, own in groups.values()]


def _kind_of(node: Node, labels: list[str], selectors: dict[str, dict[str, str]], catalogue: Catalogue) -> _Kind | None:
    """`labels` may hold a machine's name, and `selectors` identify the machines that no such label does."""
    for name, selector in selectors.items():
        if node.has_labels(selector):
            return _Kind(name, dict(selector))
    # A machine with a selector shares its instance type with smaller ones.
    names = {label: name for label in labels if (name := node.labels.get(label, "")) and name not in selectors}
    for label, name in names.items():
        if catalogue.find_machine(name):
            return _Kind(name, {label: name})
    if not node.vendor:
        return None
    selector = dict(list(names.items())[:1])
    instance_type = next(iter(selector.values()), None)
    # Small clusters give unlike machines one instance type, or none.
    if product := node.labels.get(node.vendor.product_label):
        selector[node.vendor.product_label] = product
    return _Kind(instance_type, selector, node.vendor)


def _is_standard(label: str) -> bool:
    """A cloud's own label for the machine type is the more exact one."""
    return label.startswith("node.kubernetes.io/")


def _pool(
    name: str | None, selector: dict[str, str], nodes: list[Node], catalogue: Catalogue, wanted: str | None
) -> Pool:
    if found := catalogue.find_machine(name or ""):
        name, machine = found
        platform, why = machine.platform, f"the catalogue has {name} on platform {machine.platform}"
        if variant := next((each for each in _signs(nodes, catalogue) if catalogue.extends(each[0], platform)), None):
            platform, why = variant[0], f"{why}, and {variant[1]} points to its variant {variant[0]}"
    else:
        platform, why = _recognised(nodes, catalogue)
        count = median_high(node.gpus for node in nodes) or 1  # none, where they offer only parts
        machine = Machine(platform=platform, gpu=nodes[0].gpu_product, gpus=count)
    if wanted:
        why = f"spec.platform is {wanted}"
    platform = wanted or platform
    return Pool(name, machine, platform, catalogue.platform_for(platform, machine), selector, nodes, why)


def _signs(nodes: list[Node], catalogue: Catalogue) -> Iterator[tuple[str, str]]:
    """The platforms that recognise these nodes, the likeliest first, each with the sign that it goes by."""
    vendors, gpus = {node.vendor for node in nodes}, max((node.gpus for node in nodes), default=0)
    labels = sorted({f"{key}={value}" for node in nodes for key, value in node.labels.items()})
    resources = sorted({name for node in nodes for name in node.allocatable})
    classes = {source.device_class for node in nodes for source in node.claimed.values()}
    for name, platform in sorted(catalogue.platforms.items(), key=lambda entry: -entry[1].priority):
        detect = platform.detect
        if detect.resources and platform.device_class and platform.device_class not in classes:
            continue
        if platform.accelerator in vendors and max(gpus, 1) >= detect.gpus:
            patterns = [(resources, each) for each in detect.resources] + [(labels, each) for each in detect.labels]
            if signs := [sign for candidates, pattern in patterns for sign in fnmatch.filter(candidates, pattern)]:
                yield name, signs[0]


def _recognised(nodes: list[Node], catalogue: Catalogue) -> tuple[str, str]:
    """The platform of machines that the catalogue lacks."""
    for name, sign in _signs(nodes, catalogue):
        return name, f"the catalogue lacks the machine, and {sign} points to platform {name}"
    for name, platform in catalogue.platforms.items():
        if _is_plain(platform, nodes[0]):
            return (
                name,
                f"the catalogue lacks the machine and its nodes show no fast fabric, so platform {name} is used",
            )
    raise PlanError(
        Code.UnknownMachine, f"No platform fits node {nodes[0].name}; add its machine in the chart's values."
    )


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
        # Two names of one machine have the same labels, and its nodes are detected as the first.
        if twin := next((pool for pool in pools if pool.selector == selector), None):
            return replace(twin, why=f"spec.machine is {name}; {twin.why}.")
        pool = _pool(name, selector, [], catalogue, spec.platform)
        return replace(pool, why=f"spec.machine is {name}, of which no node was seen; {pool.why}.")
    if spec.platform and spec.gpus_per_node:
        platform, machine = catalogue.platforms[spec.platform], Machine(platform=spec.platform, gpus=spec.gpus_per_node)
        why = f"spec.machine is {name}, which the catalogue lacks; spec.platform is {spec.platform}."
        return Pool(name, machine, spec.platform, platform, {platform.machine_label: name}, [], why)
    close = get_close_matches(name, {*catalogue.machines, *(pool.title for pool in pools)}, 3)
    raise PlanError(
        Code.UnknownMachine,
        f"Machine {name} is neither in the catalogue nor among the nodes; "
        + (f"did you mean {' or '.join(close)}? Otherwise " if close else "")
        + f"set spec.platform ({', '.join(catalogue.platforms)}) and spec.gpusPerNode as well.",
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
        Code.NoGpuNodes,
        "No GPU node matches this benchmark; check spec.placement, set spec.machine for a pool that is scaled to "
        "zero, or set spec.platform to cpu for a test without GPUs.",
        may_clear=True,
    )


def _only(pools: list[Pool], spec: BenchmarkSpec) -> Pool:
    """The one pool that can hold the benchmark. We never pick between two, as either may be the one meant."""
    large = [pool for pool in pools if len(pool.nodes) >= spec.node_count] or pools
    large = [pool for pool in large if not all(sharing(node, pool.machine) for node in pool.nodes)] or large
    if len(large) > 1:
        raise PlanError(
            Code.AmbiguousMachine,
            f"The nodes are of several kinds ({_census(pools)}); set spec.machine or spec.placement.nodeSelector "
            "to choose one.",
        )
    return large[0]


def _census(pools: Iterable[Pool]) -> str:
    counts = Counter({pool.kind: len(pool.nodes) for pool in pools})
    return ", ".join(counted(count, f"{kind} node") for kind, count in counts.most_common(20))
