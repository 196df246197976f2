"""Whether the DaemonSets that provide a node's devices can run on a node that carries a taint of ours.

NVIDIA's tolerate only the GPUs' own taint, and their pods are scheduled anew after each reboot.
Sources: NVIDIA/gpu-operator (values.yaml) and NVIDIA/k8s-driver-manager.
"""

import re
from dataclasses import dataclass
from typing import Self

from ncclbench.api import stored
from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.placement import Toleration
from ncclbench.api.result import Finding
from ncclbench.findings.finding import finding
from ncclbench.platforms.nodes import Node, how_to_tolerate

_PROVIDES_DEVICES = re.compile(
    r"device-plugin|-dp-ds|dra-driver|dranet|kubelet-plugin|nvidia-(driver|container-toolkit|operator-validator)"
    r"|feature-discovery|mofed|nccl-\w+-installer"
)
_MOST_NAMED = 8


@dataclass(frozen=True)
class DaemonSet:
    name: str
    """With its namespace."""
    node_selector: dict[str, str]
    tolerations: list[Toleration]

    @classmethod
    def of(cls, body: Json) -> Self:
        pod = body["spec"]["template"]["spec"]
        return cls(
            name=f"{body['metadata']['namespace']}/{body['metadata']['name']}",
            node_selector=pod.get("nodeSelector", {}),
            tolerations=[stored.parse(Toleration, each) for each in pod.get("tolerations", ())],
        )


def findings(daemon_sets: list[DaemonSet], taint_keys: list[str], gpu_nodes: list[Node]) -> list[Finding]:
    needed = [
        each
        for each in daemon_sets
        if _PROVIDES_DEVICES.search(each.name.partition("/")[2])
        and any(node.has_labels(each.node_selector) for node in gpu_nodes)
    ]
    found = []
    for key in taint_keys:
        tainted = Node("", taints=({"key": key, "effect": "NoSchedule"},))
        if names := [each.name for each in needed if tainted.untolerated(each.tolerations)]:
            message = f"The taint {key} keeps out {listed(names, _MOST_NAMED)}, so a tainted node loses its devices"
            found.append(finding(Code.TaintNotTolerated, message, remedy=how_to_tolerate(key)).finding)
    return found
