"""Our label and taint on a node. Nobody else's are touched."""

from dataclasses import dataclass

from ncclbench.api.base import Json
from ncclbench.api.names import BAD_NODE, FOUND_BY_ANNOTATION
from ncclbench.platforms.nodes import Node


@dataclass(frozen=True)
class MarkChange:
    node: str
    cause: str | None
    """None removes the label and the taint."""
    taint: bool = False
    found_by: str | None = None
    """The test that found the fault, for the annotation."""


def is_tainted(node: Node) -> bool:
    return any(taint["key"] == BAD_NODE for taint in node.taints)


def is_marked(node: Node) -> bool:
    return BAD_NODE in node.labels or is_tainted(node)


def patch(body: Json, change: MarkChange) -> Json:
    """Returns the merge patch of a Node. That replaces the whole list of taints, so the version guards others'."""
    metadata = {
        "resourceVersion": body["metadata"]["resourceVersion"],
        "labels": {BAD_NODE: change.cause},
        "annotations": {FOUND_BY_ANNOTATION: change.found_by},
    }
    if change.cause and not change.taint:
        return {"metadata": metadata}
    others = [each for each in body["spec"].get("taints", ()) if each["key"] != BAD_NODE]
    ours = [{"key": BAD_NODE, "value": change.cause, "effect": "NoSchedule"}] if change.cause else []
    return {"metadata": metadata, "spec": {"taints": others + ours}}


def with_taint(body: Json, key: str) -> Json:
    patch = without_taint(body, key)
    patch["spec"]["taints"].append({"key": key, "effect": "NoSchedule"})
    return patch


def without_taint(body: Json, key: str) -> Json:
    others = [each for each in body["spec"].get("taints", ()) if each["key"] != key]
    return {"metadata": {"resourceVersion": body["metadata"]["resourceVersion"]}, "spec": {"taints": others}}
