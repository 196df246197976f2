"""Makes real nodes into GPU machines on which the real NCCL runs."""

from testbed import images
from testbed.api import Json
from testbed.cluster import Cluster
from testbed.nccl import software
from testbed.nccl.hardware import Hardware

_PLATFORMS = ("infiniband", "azure-aks", "tcp")
_INSTANCE_TYPES = {"azure v4": "Standard_ND96asr_v4", "azure v5": "Standard_ND96isr_H100_v5"}
# Two GPUs keep most tests short. A node with eight is a machine that the catalogue lacks.
_SMALL = "two-h100"
# The last is for files that a test gives to the ranks.
_OF_THE_NODE = ("/sys", "/smi", "/dev/nvidiactl", "/exports")


def values() -> Json:
    """The chart's values. The platforms keep their own settings, and get the probe's image with our mounts."""
    mounts = {path: f"/var/lib/devices{path}" for path in _OF_THE_NODE} | software.mounts()
    changes = {
        "image": images.probe().name,
        "volumes": [{"name": f"m{at}", "hostPath": {"path": str(source)}} for at, source in enumerate(mounts.values())],
        "volumeMounts": [{"name": f"m{at}", "mountPath": path, "readOnly": True} for at, path in enumerate(mounts)],
    }
    return {
        "platforms": dict.fromkeys(_PLATFORMS, changes),
        "allowPrivilegedPlatforms": list(_PLATFORMS),
        "machines": {_SMALL: {"platform": "infiniband", "gpu": "H100", "gpus": 2, "nics": 2, "networkGbits": 800}},
    }


def equip(cluster: Cluster, node: str, hardware: Hardware) -> None:
    """Gives a node its devices, and advertises them as the device plugins would."""
    hardware.write(cluster.nodes[node].devices, node)
    (cluster.nodes[node].devices / "exports").mkdir(exist_ok=True)
    is_small = hardware.gpus == 2 and hardware.layout != "ethernet"
    labels = {
        "node.kubernetes.io/instance-type": _INSTANCE_TYPES.get(hardware.layout, _SMALL if is_small else "other"),
        "nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3",
    }
    adapters = "0" if hardware.layout == "ethernet" else "63"
    cluster.advertise(node, labels, {"nvidia.com/gpu": str(hardware.gpus), "rdma/shared_ib": adapters})
