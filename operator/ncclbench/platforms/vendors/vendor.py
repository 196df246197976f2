"""What differs between the makers of accelerators."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Gpu:
    name: str
    """As it appears in the name that the driver reports."""
    link_gbps: float | None = None
    """One direction of its links to the other GPUs, in GB/s; None where only PCIe joins them."""
    switch_reduction: bool = False
    """Whether the switch between the GPUs can reduce."""
    is_in_a_mesh: bool = False
    """Whether it has one link to each other GPU of its node, in place of a switch."""
    two_node_share: float | None = None
    """The share of link_gbps that a default all_reduce reaches on exactly two nodes."""
    nodes_per_domain: int = 1
    """The nodes of a rack that those links join."""
    architecture: str | None = None
    """That of the CPU which it is sold with."""
    target: str | None = None
    """What code must be compiled for: NVIDIA's compute capability, or AMD's gfx name."""
    memory_gb: int | None = None
    """That of its smallest variant, where this limits the largest message."""
    has_loopback_figure: bool = False
    """Whether Azure/azurehpc-health-checks has a floor for the loopback check on it."""
    instance_types: tuple[str, ...] = ()
    """Patterns of machines outside the catalogue that have it."""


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
    other_domain_labels: tuple[str, ...] = ()
    """Labels that other tools give it, for nodes without that one."""
    domain_env: tuple[str, ...] = ()
    """The switches that turn that fabric on."""
    dra_driver: str = ""
    """The name of its DRA driver, and of that driver's DeviceClass for whole GPUs."""
    model_labels: tuple[str, ...] = ()
    """Labels by which clouds name the GPU, for nodes without product_label."""
    target_labels: tuple[str, ...] = ()
    """Labels whose values, joined by a dot, are the GPU's target."""
    partition_signs: dict[str, str] = field(default_factory=dict, compare=False)
    """Labels, and patterns of their values, on a node whose GPUs are cut into parts."""
    time_slice_signs: dict[str, str] = field(default_factory=dict, compare=False)
    """The same where pods share GPUs in time."""
    partition_prefix: str | None = None
    time_slice_resource: str | None = None
    """The names under which a device plugin may advertise those."""
    datatype_names: dict[str, str] = field(default_factory=dict, compare=False)
    """Where its test suite spells a type otherwise."""
    driver_device: str = "/dev/null"
    driver_library: str = ""
    """What the container runtime must give a pod."""
    upgrade_signs: dict[str, str] = field(default_factory=dict, compare=False)
    """Labels, and patterns of their values, on a node whose driver is being replaced."""

    def is_partition(self, resource: str) -> bool:
        return bool(self.partition_prefix and resource.startswith(self.partition_prefix))

    def is_part_of_a_gpu(self, resource: str) -> bool:
        return resource == self.time_slice_resource or self.is_partition(resource)
