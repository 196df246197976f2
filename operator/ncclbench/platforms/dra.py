"""Devices that only DRA offers. They are added to their Node as resources, so that planning counts both alike.

Sources: NVIDIA/k8s-dra-driver-gpu, and the examples of kubernetes-sigs/dranet.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ncclbench.api.base import Json
from ncclbench.platforms.nodes import DeviceSource, Node
from ncclbench.platforms.vendors import VENDORS

API = "resource.k8s.io/v1"
_DRANET = "dra.net"
_EFA = "Elastic Fabric Adapter (EFA)"
_IS_RDMA = f'"rdma" in device.attributes["{_DRANET}"] && device.attributes["{_DRANET}"].rdma'
_IS_EFA = f'"pciDevice" in device.attributes["{_DRANET}"] && device.attributes["{_DRANET}"].pciDevice == "{_EFA}"'
_GKE_CLASS = "mrdma.google.com"
_GPU_ATTRIBUTES = ("productName", "driverVersion", "cudaComputeCapability")


@dataclass(frozen=True)
class Slice:
    """The little that planning needs of a ResourceSlice."""

    node: str
    pool: tuple[str, str]
    generation: int
    counts: Counter[str]
    """By the resource's name."""
    gpu_attributes: dict[str, str]


def slice_of(body: Json) -> Slice:
    spec, counts = body["spec"], Counter[str]()
    of_gpus: dict[str, str] = {}
    for device in spec.get("devices") or ():
        attributes = {
            name.rpartition("/")[2]: next(iter(value.values())) for name, value in device.get("attributes", {}).items()
        }
        if resource := _resource_of(spec["driver"], attributes):
            counts[resource] += 1
            of_gpus |= {name: attributes[name] for name in _GPU_ATTRIBUTES if name in attributes}
    return Slice(
        spec.get("nodeName", ""), (spec["driver"], spec["pool"]["name"]), spec["pool"]["generation"], counts, of_gpus
    )


def _resource_of(driver: str, attributes: Json) -> str | None:
    if driver == _DRANET and attributes.get("pciDevice") == _EFA:
        return "vpc.amazonaws.com/efa"
    if driver == _DRANET:
        return f"{_DRANET}/rdma" if attributes.get("rdma") else None
    vendor = next((each for each in VENDORS.values() if each.dra_driver == driver), None)
    kind = str(attributes.get("type", "gpu"))
    if vendor and kind == "mig":
        return f"{vendor.partition_prefix}device"
    return vendor.resource if vendor and kind.endswith("gpu") else None


def _sources(classes: list[Json]) -> dict[str, DeviceSource]:
    """By resource, how to claim it in this cluster."""
    sources = {vendor.resource: DeviceSource(vendor.dra_driver) for vendor in VENDORS.values()}
    sources = {name: source for name, source in sources.items() if source.device_class in map(_name, classes)}
    # Admins name the classes of adapters. The one with the shortest selectors is the widest.
    of_dranet = sorted(
        (each for each in classes if _DRANET in _selectors(each)), key=lambda each: len(_selectors(each))
    )
    if of_dranet:
        sources["vpc.amazonaws.com/efa"] = DeviceSource(_name(of_dranet[0]), _IS_EFA)
        sources[f"{_DRANET}/rdma"] = DeviceSource(_name(of_dranet[0]), _IS_RDMA)
    if _GKE_CLASS in map(_name, classes):
        sources[f"{_DRANET}/rdma"] = DeviceSource(_GKE_CLASS)
    return sources


def _name(device_class: Json) -> str:
    return str(device_class["metadata"]["name"])


def _selectors(device_class: Json) -> str:
    return " ".join(each.get("cel", {}).get("expression", "") for each in device_class["spec"].get("selectors", ()))


def with_devices(nodes: list[Node], slices: Iterable[Slice], classes: list[Json]) -> list[Node]:
    by_node: dict[str, list[Slice]] = defaultdict(list)
    for each in slices:
        by_node[each.node].append(each)
    sources = _sources(classes)
    return [_with(node, _current(by_node[node.name]), sources) if node.name in by_node else node for node in nodes]


def _current(slices: list[Slice]) -> list[Slice]:
    """While a driver replaces a pool's slices, both generations are listed."""
    return [each for each in slices if not any(o.pool == each.pool and o.generation > each.generation for o in slices)]


def _with(node: Node, slices: list[Slice], sources: dict[str, DeviceSource]) -> Node:
    counts = sum((each.counts for each in slices), Counter[str]())
    claimed = {name: sources[name] for name in counts if name in sources and name not in node.allocatable}
    added = {name: counts[name] for name in claimed}
    # A driver that makes partitions on demand lists them beside the whole GPUs, which are then free to claim.
    for vendor in VENDORS.values():
        if vendor.resource not in counts:
            added |= {name: count for name, count in counts.items() if vendor.is_partition(name)}
    attributes = {name: value for each in slices for name, value in each.gpu_attributes.items()}
    return replace(node, allocatable=node.allocatable | added, claimed=claimed, gpu_attributes=attributes)
