"""The few facts about a Node that planning needs, and the scheduler's rules for matching them."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from math import inf
from typing import Self

from ncclbench.api.base import Json, quantity_value
from ncclbench.api.names import FOUND_BY_ANNOTATION, HEALTH_CONDITION, HOSTNAME_LABEL, RECORD_ANNOTATION
from ncclbench.api.placement import NodeSelectorTerm, Placement, Requirement, Toleration
from ncclbench.platforms.vendors import VENDORS, Vendor

CORDON_TAINT = "node.kubernetes.io/unschedulable"


@dataclass(frozen=True)
class DeviceSource:
    """How a pod claims a kind of device through DRA."""

    device_class: str
    selector: str | None = None
    """In CEL, where the class holds other devices too."""


@dataclass(frozen=True)
class Node:
    name: str
    labels: dict[str, str] = field(default_factory=dict)
    allocatable: dict[str, float] = field(default_factory=dict)
    """Only what it has any of."""
    taints: tuple[Json, ...] = ()
    ready: bool = True
    cordoned: bool = False
    provider_id: str | None = None
    kernel_version: str | None = None
    claimed: dict[str, DeviceSource] = field(default_factory=dict)
    """Those of `allocatable` that only DRA offers."""
    gpu_attributes: dict[str, str] = field(default_factory=dict)
    """What a DRA driver says of its GPUs."""
    up_since: datetime | None = None
    """When it joined, or last became Ready."""
    found_by: str | None = None
    """Our annotation beside a mark."""
    uid: str | None = None
    boot_id: str | None = None
    created_at: datetime | None = None
    record: str | None = None
    """Our annotation with its last results."""
    health: Json | None = None
    """Our condition."""

    @classmethod
    def of(cls, body: Json) -> Self:
        spec, status = body.get("spec") or {}, body.get("status") or {}
        return cls(
            name=body["metadata"]["name"],
            labels={key: str(value) for key, value in (body["metadata"].get("labels") or {}).items()},
            allocatable=_allocatable(status),
            taints=tuple(spec.get("taints") or ()),
            ready=_is_ready(status),
            cordoned=bool(spec.get("unschedulable")),
            provider_id=spec.get("providerID") or None,
            kernel_version=(status.get("nodeInfo") or {}).get("kernelVersion") or None,
            up_since=_up_since(body["metadata"], status),
            found_by=(body["metadata"].get("annotations") or {}).get(FOUND_BY_ANNOTATION),
            uid=body["metadata"].get("uid"),
            boot_id=(status.get("nodeInfo") or {}).get("bootID") or None,
            created_at=_up_since(body["metadata"], {}),
            record=(body["metadata"].get("annotations") or {}).get(RECORD_ANNOTATION),
            health=next((each for each in status.get("conditions") or () if each["type"] == HEALTH_CONDITION), None),
        )

    @cached_property
    def vendor(self) -> Vendor | None:
        for vendor in VENDORS.values():
            if vendor.resource in self.allocatable or any(map(vendor.is_part_of_a_gpu, self.allocatable)):
                return vendor
        return None

    @property
    def gpus(self) -> int:
        return int(self.allocatable.get(self.vendor.resource, 0)) if self.vendor else 0

    @property
    def devices(self) -> dict[str, int]:
        """Its extended resources, such as GPUs and adapters."""
        return {name: int(count) for name, count in self.allocatable.items() if "/" in name}

    @property
    def gpu_product(self) -> str | None:
        labelled = self.labels.get(self.vendor.product_label) if self.vendor else None
        return labelled or self.gpu_attributes.get("productName")

    @property
    def hostname(self) -> str | None:
        return self.labels.get(HOSTNAME_LABEL)

    def has_labels(self, selector: dict[str, str]) -> bool:
        return selector.items() <= self.labels.items()

    def untolerated(self, tolerations: list[Toleration]) -> list[str]:
        """The keys of the taints that keep a pod with these tolerations away."""
        # A controller adds the cordon's taint, a moment after the cordon.
        taints = [taint for taint in self.taints if taint["key"] != CORDON_TAINT]
        if self.cordoned:
            taints.append({"key": CORDON_TAINT, "effect": "NoSchedule"})
        return [
            taint["key"]
            for taint in taints
            if taint["effect"] != "PreferNoSchedule" and not any(_tolerates(each, taint) for each in tolerations)
        ]


def how_to_tolerate(key: str) -> str:
    """Returns the Helm values with which the drivers and device plugins run on a node that has this taint."""
    return (
        f"Add {{key: {key}, operator: Exists}} to the GPU Operator's daemonsets.tolerations and "
        "node-feature-discovery.worker.tolerations, to a DRA driver's kubeletPlugin.tolerations, "
        "and to the tolerations of each other device plugin."
    )


def _allocatable(status: Json) -> dict[str, float]:
    amounts = {name: quantity_value(amount) for name, amount in (status.get("allocatable") or {}).items()}
    return {name: amount for name, amount in amounts.items() if amount}


def _up_since(metadata: Json, status: Json) -> datetime | None:
    ready = [each.get("lastTransitionTime") for each in status.get("conditions") or () if each["type"] == "Ready"]
    stamps = filter(None, [metadata.get("creationTimestamp"), *ready])
    return max((datetime.fromisoformat(str(stamp)) for stamp in stamps), default=None)


def _is_ready(status: Json) -> bool:
    """A node from a hand-written file may have no conditions."""
    return all(each["status"] == "True" for each in status.get("conditions") or () if each["type"] == "Ready")


def gpus_held(pod: Json) -> float:
    """A pod does not show what its claims hold, so one with a claim is taken to hold them all."""
    if pod["spec"].get("resourceClaims"):
        return inf

    def gpus(container: Json) -> float:
        limits = container.get("resources", {}).get("limits", {})
        return sum(quantity_value(limits.get(vendor.resource, 0)) for vendor in VENDORS.values())

    return max([sum(map(gpus, pod["spec"]["containers"])), *map(gpus, pod["spec"].get("initContainers", ()))])


def allowed_by(placement: Placement, nodes: list[Node]) -> list[Node]:
    affinity = placement.node_affinity and placement.node_affinity.required_during_scheduling_ignored_during_execution
    names = set(placement.node_names or ())
    return [
        node
        for node in nodes
        if node.has_labels(placement.node_selector or {})
        and (not names or node.name in names)
        and (not affinity or any(_matches(term, node) for term in affinity.node_selector_terms))
    ]


def _matches(term: NodeSelectorTerm, node: Node) -> bool:
    return all(_holds(each, node.labels.get(each.key)) for each in term.match_expressions or ()) and all(
        _holds(each, node.name) for each in term.match_fields or ()
    )


def _holds(requirement: Requirement, value: str | None) -> bool:
    values = requirement.values or []
    if requirement.operator in ("In", "NotIn"):
        return (value in values) == (requirement.operator == "In")
    if requirement.operator in ("Exists", "DoesNotExist"):
        return (value is not None) == (requirement.operator == "Exists")
    try:
        difference = int(value or "") - int(values[0])
    except (ValueError, IndexError):
        return False
    return difference > 0 if requirement.operator == "Gt" else difference < 0


def _tolerates(toleration: Toleration, taint: Json) -> bool:
    return (
        (toleration.key or taint["key"]) == taint["key"]
        and (toleration.effect or taint["effect"]) == taint["effect"]
        and (toleration.operator == "Exists" or (toleration.value or "") == taint.get("value", ""))
    )
