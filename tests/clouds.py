"""Labels, devices and taints as each cloud's nodes have them."""

import pytest

from ncclbench.platforms.settings import Settings
from testbed import tools

CATALOGUE = Settings().catalogue
_TYPE = "node.kubernetes.io/instance-type"
_PRESETS = {"B200": "8gpu-160vcpu-1792gb", "B300": "8gpu-192vcpu-2768gb"}
DRA = "/apis/resource.k8s.io/v1"
needs_dra = pytest.mark.skipif(tools.KUBERNETES < "1.34", reason="DRA is v1 from Kubernetes 1.34")


def node_of(name):
    machine = CATALOGUE.find_machine(name)[1]
    cloud = machine.platform.partition("-")[0]
    gpu = "amd.com/gpu" if machine.gpu.startswith("MI") else "nvidia.com/gpu"
    labels, devices = {_TYPE: name}, {gpu: str(machine.gpus)}
    taints = [{"key": gpu, "value": "present", "effect": "NoSchedule"}]
    if machine.gpu.startswith("GB"):
        labels |= {"kubernetes.io/arch": "arm64", "nvidia.com/gpu.clique": "abc.1"}
        taints += [{"key": "kubernetes.io/arch", "value": "arm64", "effect": "NoSchedule"}] * (cloud == "gke")
    if cloud == "aws":
        devices["vpc.amazonaws.com/efa"] = str(machine.nics or 4)
        labels |= {"sagemaker.amazonaws.com/node-health-status": "Schedulable"} if name.startswith("ml.") else {}
    elif cloud == "azure":
        devices["rdma/ib"] = str(machine.nics)
        labels["kubernetes.azure.com/agentpool"] = "gpu"
    elif cloud == "coreweave":
        devices["rdma/ib"] = "64"
        labels |= {_TYPE: "other", "node.coreweave.cloud/type": name}
    elif cloud == "nebius":
        labels |= {
            "nebius.com/gpu-name": machine.gpu,
            "nebius.com/resource-preset": _PRESETS.get(machine.gpu, "8gpu-128vcpu-1600gb"),
        }
        labels["topology.nebius.com/gpu-cluster-id"] = "one"
    return labels, devices, taints


def add_pair(cluster, nodes, machine):
    labels, devices, taints = node_of(machine)
    names = [f"{machine.lower().replace('_', '-')}-{index}" for index in range(2)]
    for name in names:
        nodes.add(name, labels, devices, taints=taints)
        if "nvidia.com/gpu.clique" in labels:
            pool = {"name": name, "generation": 1, "resourceSliceCount": 1}
            devices_of_node = [{"name": f"d{index}"} for index in range(9)]
            spec = {"driver": "test.example", "nodeName": name, "pool": pool, "devices": devices_of_node}
            cluster.api.request("POST", f"{DRA}/resourceslices", {"metadata": {"generateName": "s"}, "spec": spec})
    return names
