"""The real Karpenter with its kwok provider, which makes Nodes and no machines. Simulated nodes then boot them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from testbed import tools
from testbed.api import Json
from testbed.cluster import Cluster
from testbed.control_plane import free_port
from testbed.shell import background, until
from testbed.simulated_nodes import P5_DEVICES, SimulatedNodes

API = "/apis/karpenter.sh/v1"
_BOOTING = {"key": "testbed/booting", "effect": "NoSchedule"}
_NODE_CLASS = {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"}


@contextmanager
def karpenter(cluster: Cluster) -> Iterator[None]:
    program = tools.go_program(f"{tools.KARPENTER}/kwok", tools.KARPENTER_VERSION)
    source = tools.go_source(tools.KARPENTER, tools.KARPENTER_VERSION) / "kwok"
    cluster.kubectl("apply", "--server-side", "-f", source / "charts/crds", "-f", source / "apis/crds")
    cluster.await_crds()
    node_class = {"apiVersion": "karpenter.kwok.sh/v1alpha1", "kind": "KWOKNodeClass", "metadata": {"name": "default"}}
    cluster.kubectl("create", "-f", "-", stdin=json.dumps(node_class))
    types = cluster.state / "instance-types.json"
    types.write_text(json.dumps([_p5()]))
    flags = [
        "--disable-leader-election",
        f"--instance-types-file-path={types}",
        f"--metrics-port={free_port()}",
        f"--health-probe-port={free_port()}",
    ]
    with background([program, *flags], cluster.state / "karpenter.log", env=cluster.environment):
        yield


def _p5() -> Json:
    """As Karpenter's AWS provider has it: without huge pages."""

    def offering(zone: str) -> Json:
        labels = {"karpenter.sh/capacity-type": "on-demand", "topology.kubernetes.io/zone": zone}
        requirements = [{"key": key, "operator": "In", "values": [value]} for key, value in labels.items()]
        return {"Price": 55, "Requirements": requirements}

    return {
        "name": "p5.48xlarge",
        "offerings": [offering("a"), offering("b")],
        "architecture": "amd64",
        "operatingSystems": ["linux"],
        "resources": {"cpu": "192", "memory": "2000Gi", **P5_DEVICES},
    }


def set_pool(cluster: Cluster, most_gpus: int) -> None:
    spec = {
        "template": {"spec": {"nodeClassRef": _NODE_CLASS, "requirements": [], "startupTaints": [_BOOTING]}},
        "limits": {"nvidia.com/gpu": most_gpus},
    }
    pool = {"apiVersion": API.removeprefix("/apis/"), "kind": "NodePool", "metadata": {"name": "gpus"}, "spec": spec}
    cluster.kubectl("apply", "-f", "-", stdin=json.dumps(pool))


def boot(cluster: Cluster, nodes: SimulatedNodes, name: str) -> None:
    nodes.boot(name)
    until(lambda: _BOOTING["key"] in cluster.kubectl("get", "node", name, "-o", "yaml"), "Karpenter to know the node")
    cluster.kubectl("taint", "node", name, f"{_BOOTING['key']}-")
