"""A spec with its defaults filled in from the platform, the machine and the nodes."""

from ncclbench.api.base import quantity_value, size_bytes
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import ZONE_LABEL
from ncclbench.api.placement import Placement, Toleration
from ncclbench.api.spec import DEFAULT_MIN_NCCL_VERSION, BenchmarkSpec, SecretReference, Sizes
from ncclbench.api.sweep import Sweep
from ncclbench.planning import resources, sizing, variables
from ncclbench.platforms.cluster_state import ClusterState
from ncclbench.platforms.detect import Pool
from ncclbench.platforms.schema import Platform
from ncclbench.platforms.settings import Settings


def resolve(
    spec: BenchmarkSpec, pool: Pool, settings: Settings, state: ClusterState, may_add_nodes: bool
) -> BenchmarkSpec:
    """Returns the spec with its defaults filled in.

    `may_add_nodes` says that the pool is too small, so that only an autoscaler can make room.
    """
    platform = pool.platform
    gpus = gpus_per_node(spec, pool)
    sized = sizing.choose(spec, pool, gpus)
    defaults = {
        "nodes": spec.node_count,
        "machine": pool.machine_name,
        "platform": pool.platform_name,
        "image": spec.image or platform.image,
        "image_pull_secrets": _pull_secrets(spec, settings),
        "gpus_per_node": gpus,
        "resources": resources.of_worker(spec, pool, gpus, state, may_add_nodes),
        "sizes": _sizes(spec.sizes or Sizes(), sized.largest),
        "env": spec.env and variables.normalize_env(spec.env),
        "sweep": spec.sweep and _normalize_sweep(spec.sweep),
        "min_nccl_version": spec.min_nccl_version or (DEFAULT_MIN_NCCL_VERSION if platform.vendor else None),
        "timeout": spec.timeout or f"{spec.timeout_seconds // 60}m",
        "iterations": sized.iterations,
        "warmup_iterations": platform.warmup_iterations if spec.warmup_iterations is None else spec.warmup_iterations,
        "placement": _placement(spec.placement or Placement(), pool, spec.node_count, may_add_nodes),
    }
    return spec.model_copy(update=defaults)


def installed_gpus(pool: Pool) -> int:
    """Returns what the nodes advertise, or with none to look at, what the machine has."""
    vendor = pool.platform.accelerator
    advertised = pool.usual(vendor.resource) if vendor else None
    return advertised or pool.machine.gpus


def gpus_per_node(spec: BenchmarkSpec, pool: Pool) -> int:
    if spec.gpus_per_node:
        return spec.gpus_per_node
    vendor = pool.platform.accelerator
    stated = spec.resources.stated.get(vendor.resource, 0) if vendor and spec.resources else 0
    return int(quantity_value(stated)) or installed_gpus(pool)


def _pull_secrets(spec: BenchmarkSpec, settings: Settings) -> list[SecretReference] | None:
    by_name = {each.name: each for each in (*settings.image_pull_secrets, *(spec.image_pull_secrets or ()))}
    return list(by_name.values()) or None


def _normalize_sweep(sweep: Sweep) -> Sweep:
    grid = {name: [variables.value_of(name, each) for each in values] for name, values in (sweep.env or {}).items()}
    named = [
        each.model_copy(update={"env": each.env and variables.normalize_env(each.env)}) for each in sweep.variants or ()
    ]
    return sweep.model_copy(update={"env": grid or None, "variants": named or None})


def _sizes(sizes: Sizes, default: int | str) -> Sizes:
    """Returns the sizes with their defaults. Where only one end is given, the other's default gives way."""
    largest = sizes.max or max(default, sizes.min or 1, key=size_bytes)
    return Sizes(min=sizes.min or min(8, largest, key=size_bytes), max=largest, factor=sizes.factor)


def _placement(placement: Placement, pool: Pool, nodes: int, may_add_nodes: bool) -> Placement:
    own_key = placement.topology_key
    defaults = {
        "node_selector": _node_selector(placement.node_selector or {}, pool),
        "tolerations": _tolerations(placement.tolerations or [], pool.platform),
        "topology_key": _topology_key(pool, nodes, may_add_nodes) if own_key is None else own_key,
        "runtime_class_name": placement.runtime_class_name or pool.platform.runtime_class_name,
    }
    return placement.model_copy(update=defaults)


def _node_selector(own: dict[str, str], pool: Pool) -> dict[str, str]:
    for key, value in pool.selector.items():
        if own.get(key, value) != value:
            message = f"spec.machine needs {key}={value}; correct placement.nodeSelector."
            raise PlanError(Code.ConflictingPlacement, message)
    platform = pool.platform
    architecture = {"kubernetes.io/arch": platform.architecture} if platform.architecture else {}
    return pool.selector | platform.node_selector | architecture | own


def _tolerations(own: list[Toleration], platform: Platform) -> list[Toleration]:
    vendor = platform.accelerator
    of_gpus = [Toleration(key=vendor.resource, operator="Exists")] if vendor else []
    unique = {each.model_dump_json(): each for each in (*of_gpus, *platform.tolerations, *own)}
    return list(unique.values())


def _topology_key(pool: Pool, nodes: int, may_add_nodes: bool) -> str:
    """Returns the NVLink domain where the benchmark fits in one, else the platform's own bound."""
    domain = pool.platform.domain_label if nodes <= pool.machine.domain_size else None
    for key in filter(None, (domain, pool.platform.topology_key)):
        # Required affinity on a label that the nodes lack would never schedule, and autoscalers foresee only the zone.
        is_foreseen = not pool.nodes and (key == ZONE_LABEL or not may_add_nodes)
        if is_foreseen or any(key in node.labels for node in pool.nodes):
            return key
    return ""
