"""What a Node shows of its GPUs: their model, their driver, and whether they are whole."""

import re
from fnmatch import fnmatchcase
from typing import Literal

from ncclbench.api.names import INSTANCE_TYPE_LABEL
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.schema import Machine
from ncclbench.platforms.vendors import Gpu, Vendor, find_gpu

Sharing = Literal["MIG", "time slices"]
GPUS_OF_A_BOARD = 8


def sharing(node: Node, machine: Machine) -> Sharing | None:
    """The node's count of GPUs is then one of parts."""
    if not (vendor := node.vendor):
        return None
    if _shows(node, vendor.partition_signs) or any(map(vendor.is_partition, node.allocatable)):
        return "MIG"
    if _shows(node, vendor.time_slice_signs) or vendor.time_slice_resource in node.allocatable:
        return "time slices"
    # Without the labels, only the count gives them away.
    is_multiplied = node.gpus > GPUS_OF_A_BOARD and node.gpus >= 2 * machine.gpus
    return "time slices" if vendor.time_slice_signs and is_multiplied else None


def _shows(node: Node, signs: dict[str, str]) -> bool:
    return any(label in node.labels and re.fullmatch(pattern, node.labels[label]) for label, pattern in signs.items())


def model(node: Node) -> Gpu | None:
    if not (vendor := node.vendor):
        return None
    for name in filter(None, (node.gpu_product, *map(node.labels.get, vendor.model_labels))):
        if found := find_gpu(name):
            return found[1]
    return of_instance_type(node.labels.get(INSTANCE_TYPE_LABEL, ""), vendor)


def of_instance_type(name: str, vendor: Vendor) -> Gpu | None:
    return next((gpu for gpu in vendor.gpus if any(fnmatchcase(name, each) for each in gpu.instance_types)), None)


def whole(node: Node) -> int:
    """How many of its GPUs are not divided. MIG's mixed strategy leaves some so."""
    vendor = node.vendor
    if not vendor or _shows(node, vendor.partition_signs) or _shows(node, vendor.time_slice_signs):
        return 0
    return node.gpus if node.gpus <= GPUS_OF_A_BOARD else 0


def target(node: Node) -> str | None:
    """What code must be compiled for, where the node itself says so."""
    labelled = [node.labels.get(label, "") for label in node.vendor.target_labels] if node.vendor else []
    if labelled and labelled[0]:
        return ".".join(part or "0" for part in labelled)
    return node.gpu_attributes.get("cudaComputeCapability", "").rpartition(".")[0] or None


def driver_version(node: Node) -> str | None:
    labelled = node.labels.get(node.vendor.driver_version_label) if node.vendor else None
    return labelled or node.gpu_attributes.get("driverVersion")
