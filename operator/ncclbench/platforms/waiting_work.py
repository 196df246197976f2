"""Pods that want GPUs and have found no node. The scheduler preempts nothing to free a device that DRA gave out."""

from dataclasses import dataclass
from typing import Self

from ncclbench.api import stored
from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.placement import Placement
from ncclbench.platforms.nodes import Node, allowed_by, gpus_held


@dataclass(frozen=True)
class WaitingPod:
    uid: str
    placement: Placement

    @classmethod
    def of(cls, pod: Json) -> Self | None:
        """Returns None unless the scheduler has failed to place a pod that asks for GPUs or holds a claim."""
        conditions = pod.get("status", {}).get("conditions", ())
        if not gpus_held(pod) or all(each.get("reason") != Code.Unschedulable for each in conditions):
            return None
        spec = pod["spec"]
        placement = {
            "nodeSelector": spec.get("nodeSelector"),
            "nodeAffinity": spec.get("affinity", {}).get("nodeAffinity"),
            "tolerations": spec.get("tolerations"),
        }
        return cls(pod["metadata"]["uid"], stored.parse(Placement, placement))

    def could_use(self, node: Node) -> bool:
        return bool(allowed_by(self.placement, [node])) and not node.untolerated(self.placement.tolerations or [])
