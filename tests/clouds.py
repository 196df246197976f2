"""Labels, devices and taints as each cloud's nodes have them."""

from ncclbench.platforms.settings import Settings

CATALOGUE = Settings().catalogue
_TYPE = "node.kubernetes.io/instance-type"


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
        labels |= {"nebius.com/gpu-name": machine.gpu, "nebius.com/resource-preset": "8gpu-128vcpu-1600gb"}
        labels["topology.nebius.com/gpu-cluster-id"] = "one"
    return labels, devices, taints
