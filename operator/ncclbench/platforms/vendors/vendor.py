"""What differs between the makers of accelerators."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Gpu:
    name: str
    """As it appears in the name that the driver reports."""
    link_gbps: float | None = None
    """One direction of its links to the other GPUs, in GB/s; None where only PCIe joins them."""
    switch_reduction: bool = False
    """Whether the switch between the GPUs can reduce."""
    two_node_share: float | None = None
    """The share of link_gbps that a default all_reduce reaches on exactly two nodes."""
    nodes_per_domain: int = 1
    """The nodes of a rack that those links join."""
    architecture: str | None = None
    """That of the CPU which it is sold with."""


@dataclass(frozen=True)
class Vendor:
    name: str
    resource: str
    visible_devices: str
    library: str
    driver_version_file: str
    driver_version_label: str
    product_label: str
    gpus: tuple[Gpu, ...]
    missing_collectives: tuple[str, ...] = ()
    """Those for which its test suite has no program."""
    binary_suffix: str = "_perf"
    domain_label: str | None = None
    """The node label that names a GPU fabric spanning several nodes."""
    domain_env: tuple[str, ...] = ()
    """The switches that turn that fabric on."""
