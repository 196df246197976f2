"""One module for each maker of accelerators."""

import re

from ncclbench.platforms.vendors.amd import AMD
from ncclbench.platforms.vendors.nvidia import NVIDIA
from ncclbench.platforms.vendors.vendor import Gpu, Vendor

__all__ = ["VENDORS", "Gpu", "Vendor", "find_gpu"]

VENDORS = {vendor.name: vendor for vendor in (NVIDIA, AMD)}


def find_gpu(product: str) -> tuple[Vendor, Gpu] | None:
    """The model in a name such as `NVIDIA-H100-80GB-HBM3`. Cards for PCIe slots lack their namesakes' links."""
    words = f" {re.sub(r'[^A-Z0-9]+', ' ', product.upper())} "
    for vendor in VENDORS.values():
        for gpu in vendor.gpus:
            if f" {gpu.name} " in words:
                is_a_card = " PCIE " in words or " NVL " in words
                return vendor, Gpu(gpu.name, target=gpu.target, memory_gb=gpu.memory_gb) if is_a_card else gpu
    return None
