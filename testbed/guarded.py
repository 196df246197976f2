"""What tests of a guard look at and do: a node's health and taints, and somebody's work."""

from testbed.api import Json
from testbed.cluster import Cluster

GATE_KEY, MARK = "startup-taint.cluster-autoscaler.kubernetes.io/nccl", "ncclbench.dev/bad"
GATE = {"key": GATE_KEY, "effect": "NoSchedule"}


def node(cluster: Cluster, name: str) -> Json:
    return cluster.api.get(f"/api/v1/nodes/{name}")


def taints(body: Json) -> set[str]:
    return {taint["key"] for taint in body["spec"].get("taints", ())}


def health(body: Json) -> Json:
    return next((each for each in body["status"].get("conditions", ()) if each["type"] == "NcclHealthy"), {})


def work(name: str, node: str, limits: Json, image: str = "work") -> Json:
    """A pod of the default priority, which the scheduler must put on that node."""
    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}
    spec = {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}},
        "containers": [{"name": "work", "image": image, "resources": {"limits": limits}}],
        "terminationGracePeriodSeconds": 0,
    }
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}
