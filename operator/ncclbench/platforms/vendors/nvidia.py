"""NVIDIA's names. Link rates: stas00/ml-engineering, and data sheets. Labels: NVIDIA/k8s-device-plugin."""

from ncclbench.api.base import Json
from ncclbench.platforms.vendors.vendor import Gpu, Vendor

NVIDIA = Vendor(
    name="nvidia",
    resource="nvidia.com/gpu",
    visible_devices="CUDA_VISIBLE_DEVICES",
    library="libnccl.so.2",
    driver_version_file="/sys/module/nvidia/version",
    driver_version_label="nvidia.com/cuda.driver-version.full",
    product_label="nvidia.com/gpu.product",
    domain_label="nvidia.com/gpu.clique",
    other_domain_labels=("accelerator.topograph.run/domain", "network.topology.nvidia.com/accelerator"),
    domain_env=("NCCL_MNNVL_ENABLE", "NCCL_CUMEM_ENABLE"),
    dra_driver="gpu.nvidia.com",
    driver_device="/dev/nvidiactl",
    driver_library="libcuda.so.1",
    model_labels=(
        "cloud.google.com/gke-accelerator",
        "karpenter.k8s.aws/instance-gpu-name",
        "eks.amazonaws.com/instance-gpu-name",
        "k8s.amazonaws.com/accelerator",
    ),
    target_labels=("nvidia.com/gpu.compute.major", "nvidia.com/gpu.compute.minor"),
    partition_signs={"nvidia.com/gpu.product": ".*-MIG-.*", "cloud.google.com/gke-gpu-partition-size": ".+"},
    time_slice_signs={
        "nvidia.com/gpu.product": ".*-SHARED",
        "nvidia.com/gpu.sharing-strategy": "time-slicing|mps",
        "nvidia.com/gpu.replicas": "[2-9]|[1-9][0-9]+",
        "cloud.google.com/gke-gpu-sharing-strategy": ".+",
    },
    partition_prefix="nvidia.com/mig-",
    time_slice_resource="nvidia.com/gpu.shared",
    upgrade_signs={"nvidia.com/gpu-driver-upgrade-state": "(?!upgrade-done$).+"},
    gpus=(
        Gpu("A100", 300, target="8.0", has_loopback_figure=True),
        Gpu("A800", 200, target="8.0"),
        Gpu("H100", 450, switch_reduction=True, two_node_share=1.07, target="9.0"),
        Gpu("H200", 450, switch_reduction=True, two_node_share=1.07, target="9.0"),
        Gpu("H800", 200, switch_reduction=True, two_node_share=1.07, target="9.0"),
        Gpu("H20", 450, switch_reduction=True, two_node_share=1.07, target="9.0"),
        Gpu("GH200", 450, architecture="arm64", target="9.0"),
        Gpu("B100", 900, switch_reduction=True, two_node_share=0.93, target="10.0"),
        Gpu("B200", 900, switch_reduction=True, two_node_share=0.93, target="10.0"),
        Gpu("B300", 900, switch_reduction=True, two_node_share=0.93, target="10.3"),
        Gpu("GB200", 900, switch_reduction=True, nodes_per_domain=18, architecture="arm64", target="10.0"),
        Gpu("GB300", 900, switch_reduction=True, nodes_per_domain=18, architecture="arm64", target="10.3"),
        Gpu("T4", target="7.5", memory_gb=16, instance_types=("g4dn.*", "Standard_NC*_T4_v3")),
        Gpu("V100", target="7.0", memory_gb=16, instance_types=("p3.*", "p3dn.*", "Standard_NC*s_v3")),
        Gpu("A10G", target="8.6", memory_gb=24),
        Gpu("A10", target="8.6", memory_gb=24),
        Gpu("A30", target="8.0", memory_gb=24),
        Gpu("A40", target="8.6", memory_gb=48),
        Gpu("L20", target="8.9", memory_gb=48),
        Gpu("L40", target="8.9", memory_gb=48),
        Gpu("L4", target="8.9", memory_gb=24),
        Gpu("L40S", target="8.9", memory_gb=48),
        Gpu("RTX PRO 4500", target="12.0", memory_gb=32),
        Gpu("RTX PRO 6000", target="12.0"),
    ),
)

COMPUTE_DOMAIN_API = "resource.nvidia.com/v1beta1"


def compute_domain(metadata: Json, nodes: int) -> Json:
    """Lets pods use NVLink across nodes. The driver makes a claim template of the same name."""
    channel = {"resourceClaimTemplate": {"name": metadata["name"]}}
    spec = {"numNodes": nodes, "channel": channel}
    return {"apiVersion": COMPUTE_DOMAIN_API, "kind": "ComputeDomain", "metadata": metadata, "spec": spec}
