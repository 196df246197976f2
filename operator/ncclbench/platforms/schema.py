"""The schema of platforms and machines, built in or added by an admin."""

import re
from collections.abc import Collection
from typing import Literal, Self

from pydantic import Field, model_validator

from ncclbench.api.base import Env, Json, Model, Quantity, Size, version_numbers
from ncclbench.api.names import INSTANCE_TYPE_LABEL, ZONE_LABEL
from ncclbench.api.placement import Toleration
from ncclbench.platforms.vendors import VENDORS, Gpu, Vendor, find_gpu

_BASELINE_CAPABILITIES = {
    "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "SETFCAP",
    "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT",
}  # fmt: skip


class Nics(Model):
    """How a worker asks for the fabric's adapters."""

    resources: list[str] = Field(min_length=1)
    """Names or glob patterns; a worker asks for the first name that the nodes advertise, and for all that match a
    pattern. With no nodes it asks for the first."""
    shared: list[str] = Field(default_factory=list)
    """Patterns of those that count pods and not adapters, so that a worker asks for one."""
    remedy: str = "Install the fabric's device plugin on those nodes."
    """What to do where a node advertises none."""


class Detection(Model):
    """Signs that a node belongs to a platform. One is enough."""

    labels: list[str] = Field(default_factory=list)
    """Patterns of `key=value`."""
    resources: list[str] = Field(default_factory=list)
    """Patterns of allocatable resources."""
    gpus: int = 1
    """The fewest GPUs of a node on which the signs count."""
    yields_to_parent: bool = False
    """Whether the signs do not count where an admin has changed or allowed the platform that it extends, and not it."""


class NumaNode(Model):
    affinity: str
    """The mask of its cores."""
    switches: list[list[tuple[str, str]]]
    """For each PCIe switch, the PCI domains of each GPU and its adapter."""


class PciTopology(Model):
    """What a virtual machine hides from NCCL."""

    cpu: dict[str, str | int]
    """The attributes by which NCCL knows the CPU."""
    link_speed: str
    numa_nodes: list[NumaNode]


class Image(Model):
    """What an image holds. Whatever is absent is not checked."""

    source: str = ""
    """Where these facts come from."""
    gpus: list[str] = Field(default_factory=list)
    """The compute capabilities or gfx names that it has code for."""
    has_ptx: bool = False
    """Whether later GPUs can compile the last of those for themselves."""
    cpus: list[str] = Field(default_factory=list)
    """The architectures that it is built for."""
    min_driver: int | None = None
    """The oldest major version of the driver that its CUDA runs on."""
    tests_version: str | None = None
    """Its nccl-tests."""
    env: Env = Field(default_factory=dict)
    """Variables that turn its own plugins off. They are left out with a libraryPath or NCCL_COLLNET_ENABLE."""
    otherwise: str | None = None
    """An image of the same layout, for the GPUs that this one has no code for."""

    def has_code_for(self, target: str, compiled: bool = False) -> bool:
        """With `compiled`, code that the driver would first have to compile does not count."""
        if not self.gpus or target in self.gpus:
            return True
        if not all(each.replace(".", "").isdecimal() for each in (target, *self.gpus)):
            return False
        # NVIDIA's code also runs on later GPUs of the same major version.
        wanted = version_numbers(target)
        earlier = [each for each in map(version_numbers, self.gpus) if each <= wanted]
        return any(each[0] == wanted[0] or (self.has_ptx and not compiled) for each in earlier)


class HostPlugin(Model):
    """A network plugin that an installer puts on each node. The image and the sidecar must be of its release."""

    installer: str
    """The label `name` of the installer's pods in kube-system. Their image's tag is the release."""
    sidecar_tags: dict[str, str] = Field(min_length=1)
    """By release, the tag of the sidecar. An image or sidecar with a tag that is not listed here is left as it is."""
    version: str | None = Field(None, pattern=r"^v?\d+\.\d+\.\d+")
    """The release to use, such as v1.0.17. Default: the installer's, or else that of the platform's image."""

    def release_for(self, version: str) -> str:
        """Returns the newest release of the table that is not newer than `version`, or else the oldest."""
        known = sorted(self.sidecar_tags, key=_release_numbers)
        not_newer = [each for each in known if _release_numbers(each) <= _release_numbers(version)]
        return not_newer[-1] if not_newer else known[0]


def _release_numbers(tag: str) -> list[int]:
    """A rebuild, such as v1.0.13-1, is the same release."""
    return [int(number) for number in re.findall(r"\d+", tag)[:3]]


def _retagged(image: str, tag: str, replaceable: Collection[str]) -> str:
    repository, _, own = image.rpartition(":")
    return f"{repository}:{tag}" if own in replaceable else image


class Platform(Model):
    description: str
    """What it is, and why it is set up as it is."""
    source: str
    """Where the settings come from."""
    vendor: str | None = None
    """The maker of the accelerators; absent for CPUs."""
    fabric: Literal["efa", "infiniband", "roce", "rdma", "gpudirect-tcp", "tcp"]
    """What joins the nodes. On any but tcp, NCCL's use of sockets is a fault."""
    detect: Detection = Field(default_factory=Detection)
    """How to recognise a machine that the catalogue lacks."""
    priority: int = 0
    """Decides between platforms that recognise the same node."""
    machine_label: str = INSTANCE_TYPE_LABEL
    """The node label that holds the machine type."""
    machine_prefix: str = ""
    """With this in front, any machine's name means that machine on this platform."""
    image: str
    """An image with the test programs, Open MPI, sshd and awk."""
    mpirun: str = "mpirun"
    """The path of mpirun."""
    tests_path: str
    """The folder of the test programs."""
    ssh_port: int = Field(2222, ge=1, le=65535)
    """The port of the sshd that each worker starts."""
    bind_to: str = "none"
    """mpirun's --bind-to."""
    mca: dict[str, str] = Field(
        default={"pml": "ob1", "btl": "tcp,self", "btl_tcp_if_exclude": "lo,docker0,veth_def_agent"}
    )
    """Open MPI's settings. MPI only coordinates the test, so it stays on TCP."""
    env: Env = Field(default_factory=dict)
    """Variables for every rank."""
    lists_visible_devices: bool = False
    """Whether the vendor's visible-devices variable must name all GPUs of the pod."""
    fixed_env: list[str] = Field(default_factory=list)
    """Variables that the network plugin insists on. A sweep skips the variants that set them."""
    keeps_algorithm: bool = False
    """Whether the plugin may refuse NCCL_ALGO. Checks and scans then run all_gather, which is a ring by itself."""
    host_plugin: HostPlugin | None = None
    """The plugin whose release decides the tags of the image and the sidecar."""
    pci_topology: PciTopology | None = None
    """Written to a file on each worker, for NCCL_TOPO_FILE."""
    runtime_class_name: str | None = None
    """The default of placement.runtimeClassName."""
    rank_prefix: list[str] = Field(default_factory=list)
    """A command that starts each rank, such as taskset."""
    env_script: str | None = None
    """A bash script on the workers that sets more of them. The benchmark's env overrides it."""
    resources: dict[str, Quantity] = Field(default_factory=dict)
    """Each worker's resources besides GPUs and adapters. Huge pages are left out where the nodes lack them."""
    shared_memory: Quantity | None = None
    """The limit of /dev/shm."""
    nics: Nics | None = None
    """The adapters' resource."""
    multus_network: str | None = None
    """A Multus network to attach once for each adapter."""
    gke_networks: dict[str, str] = Field(default_factory=dict)
    """The GKE network to attach as each interface. Where the nodes advertise other names, those are used."""
    architecture: Literal["amd64", "arm64"] | None = None
    """The nodes' and the image's architecture."""
    node_selector: dict[str, str] = Field(default_factory=dict)
    """Labels that a node must have."""
    tolerations: list[Toleration] = Field(default_factory=list)
    """Besides that of the vendor's GPU taint."""
    topology_key: str = ZONE_LABEL
    """The label whose value all workers share."""
    topology_keys: list[str] = Field(default_factory=list)
    """The labels of the network's levels, widest first. Workers prefer to share the narrowest."""
    nvlink_domain_label: str | None = None
    """The label of an NVLink domain. Default: the vendor's, or Topograph's where the nodes have only that."""
    compute_domain: bool = False
    """Whether a job needs a ComputeDomain. Default: where NVLink spans nodes."""
    hosts_have_imex: bool = False
    """Whether a job goes without that where the cluster serves none, as the hosts provide an IMEX channel."""
    nvlink_spans_nodes: bool = False
    """Follows from the machine."""
    annotations: dict[str, str] = Field(default_factory=dict)
    """For the workers."""
    capabilities: list[str] = Field(default_factory=list)
    """Linux capabilities for the workers."""
    privileged: bool = False
    """Whether the workers are privileged."""
    host_network: bool = False
    """Whether the pods use the node's network."""
    volumes: list[Json] = Field(default_factory=list)
    """The workers' volumes, as in a pod."""
    volume_mounts: list[Json] = Field(default_factory=list)
    """Their mounts in the main container."""
    sidecars: list[Json] = Field(default_factory=list)
    """Containers that run beside each worker."""
    device_class: str | None = None
    """The DeviceClass from which each worker claims its adapters."""
    efficiency: float = Field(1, gt=0, le=1)
    """The share of its adapters' rate that this fabric can use."""
    max_size: Size = "16Gi"
    """The default of sizes.max, where the network is fast enough."""
    iterations: int = 100
    """The default of iterations, where the network is fast enough."""
    warmup_iterations: int = 5
    """The default of warmupIterations."""

    @model_validator(mode="after")
    def _known_vendor(self) -> Self:
        if self.vendor and self.vendor not in VENDORS:
            raise ValueError(f"vendor must be one of {', '.join(VENDORS)}")
        if not all(isinstance(sidecar.get(key), str) for sidecar in self.sidecars for key in ("name", "image")):
            raise ValueError("each of sidecars needs a name and an image")
        return self

    @property
    def accelerator(self) -> Vendor | None:
        return VENDORS[self.vendor] if self.vendor else None

    @property
    def has_nvlink_domains(self) -> bool:
        return self.nvlink_spans_nodes or self.compute_domain

    @property
    def domain_label(self) -> str | None:
        """The node label of an NVLink domain, where one spans nodes."""
        if not (self.accelerator and self.has_nvlink_domains):
            return None
        return self.nvlink_domain_label or self.accelerator.domain_label

    def for_plugin(self, installed: str | None) -> Self:
        """Returns the platform with the image and sidecars that fit this release of its plugin."""
        plugin = self.host_plugin
        if not (plugin and (version := plugin.version or installed)):
            return self
        release = plugin.release_for(version)
        tag = plugin.sidecar_tags[release]
        tags = plugin.sidecar_tags.values()
        sidecars = [each | {"image": _retagged(each["image"], tag, tags)} for each in self.sidecars]
        return self.model_copy(
            update={"image": _retagged(self.image, release, plugin.sidecar_tags), "sidecars": sidecars}
        )

    @property
    def network_levels(self) -> list[str]:
        """The node labels of the network's levels and of the NVLink domain, widest first."""
        return [*self.topology_keys, self.domain_label] if self.domain_label else self.topology_keys

    @property
    def privileges(self) -> list[str]:
        """What its pods need beyond Pod Security's baseline."""
        contexts = [sidecar.get("securityContext") or {} for sidecar in self.sidecars]
        added = [name for context in contexts for name in (context.get("capabilities") or {}).get("add", ())]
        needs = {
            "privileged": self.privileged or any(context.get("privileged") for context in contexts),
            "hostNetwork": self.host_network,
            "hostPath": any("hostPath" in volume for volume in self.volumes),
        }
        beyond = sorted({*self.capabilities, *added} - _BASELINE_CAPABILITIES)
        return [name for name, needed in needs.items() if needed] + beyond

    @property
    def images(self) -> list[str]:
        return [self.image, *(sidecar["image"] for sidecar in self.sidecars)]


class Machine(Model):
    platform: str
    """The platform that it runs on."""
    gpu: str | None = None
    """The GPU model, such as H100."""
    gpus: int = Field(ge=1)
    """GPUs in a node."""
    gpu_memory_gb: int | None = Field(None, ge=2)
    """The memory of one GPU, where its model comes in several sizes. It limits the default of sizes.max."""
    nics: int | None = Field(None, ge=0)
    """Adapters of the GPU fabric in a node."""
    network_gbits: float | None = Field(None, gt=0)
    """Their rate together, in Gbit/s, one direction."""
    gpu_link_gbps: float | None = Field(None, gt=0)
    """The rate between GPUs in GB/s, one direction. Default: the model's."""
    nodes_per_domain: int | None = Field(None, ge=1)
    """The nodes that NVLink joins. Default: the model's."""
    node_selector: dict[str, str] | None = None
    """The labels that identify it. Default: its name, under the platform's machineLabel."""
    overrides: Json = Field(default_factory=dict)
    """Fields of the platform that differ on this machine."""
    source: str | None = None
    """Where the figures come from. Default: the platform's source."""

    @property
    def model(self) -> Gpu | None:
        found = find_gpu(self.gpu or "")
        return found[1] if found else None

    @property
    def memory_gb(self) -> int | None:
        """That of one GPU, which a name such as NVIDIA-A100-SXM4-40GB states."""
        named = re.search(r"(?<![A-Za-z\d])(\d{2,3})GB", self.gpu or "")
        if self.gpu_memory_gb:
            return self.gpu_memory_gb
        if named:
            return int(named[1])
        return self.model.memory_gb if self.model else None

    @property
    def link_gbps(self) -> float | None:
        return self.gpu_link_gbps or (self.model.link_gbps if self.model else None)

    @property
    def domain_size(self) -> int:
        return self.nodes_per_domain or (self.model.nodes_per_domain if self.model else 1)
