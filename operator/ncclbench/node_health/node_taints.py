"""Our label and taint on a node. Nobody else's are touched."""

from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.names import BAD_NODE, FOUND_BY_ANNOTATION
from ncclbench.api.scan import ScanStatus
from ncclbench.platforms.nodes import Node


def is_tainted(node: Node) -> bool:
    return any(taint["key"] == BAD_NODE for taint in node.taints)


def is_marked(node: Node) -> bool:
    return BAD_NODE in node.labels or is_tainted(node)


def cleared(status: ScanStatus, nodes: dict[str, Node]) -> list[str]:
    """The marked nodes that passed. Marked nodes that only match each other prove nothing."""
    good = [each for each in status.nodes or () if each.outcome == "good" and each.name in nodes]
    # Of all faults, only that of its NVLink is sure to show in a node alone.
    good = [each for each in good if not each.reason or nodes[each.name].labels.get(BAD_NODE) == Code.SlowNvlink]
    vouched = {each.group for each in good if not is_marked(nodes[each.name])}
    vouched |= {group.name for group in status.groups or () if group.good_partners}
    as_expected = status.bandwidth_judged and all(each.code != Code.FleetSlow for each in status.findings or ())
    return [each.name for each in good if is_marked(nodes[each.name]) and (as_expected or each.group in vouched)]


def patch(body: Json, cause: str | None, taint: bool, found_by: str | None = None) -> Json:
    """With no cause it removes both. A merge patch replaces the whole list, so the version guards others' taints."""
    changes: Json = {"metadata": {"resourceVersion": body["metadata"]["resourceVersion"], "labels": {BAD_NODE: cause}}}
    changes["metadata"]["annotations"] = {FOUND_BY_ANNOTATION: found_by}
    if taint or not cause:
        others = [each for each in body["spec"].get("taints", ()) if each["key"] != BAD_NODE]
        ours = [{"key": BAD_NODE, "value": cause, "effect": "NoSchedule"}] if cause else []
        changes["spec"] = {"taints": others + ours}
    return changes


def without_taint(body: Json, key: str) -> Json:
    others = [each for each in body["spec"].get("taints", ()) if each["key"] != key]
    return {"metadata": {"resourceVersion": body["metadata"]["resourceVersion"]}, "spec": {"taints": others}}
