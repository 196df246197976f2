"""NVIDIA's names. Link rates: stas00/ml-engineering, network/README.md."""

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
    domain_env=("NCCL_MNNVL_ENABLE", "NCCL_CUMEM_ENABLE"),
    gpus=(
        Gpu("A100", 300),
        Gpu("A800", 200),
        Gpu("H100", 450, switch_reduction=True, two_node_share=1.07),
        Gpu("H200", 450, switch_reduction=True, two_node_share=1.07),
        Gpu("B200", 900, switch_reduction=True, two_node_share=0.93),
        Gpu("B300", 900, switch_reduction=True, two_node_share=0.93),
        Gpu("GB200", 900, switch_reduction=True, nodes_per_domain=18, architecture="arm64"),
        Gpu("GB300", 900, switch_reduction=True, nodes_per_domain=18, architecture="arm64"),
        Gpu("A10G"),
        Gpu("L4"),
        Gpu("L40S"),
        Gpu("RTX PRO 6000"),
    ),
)

COMPUTE_DOMAIN_API = "resource.nvidia.com/v1beta1"


def compute_domain(metadata: Json, nodes: int) -> Json:
    """Lets pods use NVLink across nodes. The driver makes a claim template of the same name."""
    channel = {"resourceClaimTemplate": {"name": metadata["name"]}}
    spec = {"numNodes": nodes, "channel": channel}
    return {"apiVersion": COMPUTE_DOMAIN_API, "kind": "ComputeDomain", "metadata": metadata, "spec": spec}
