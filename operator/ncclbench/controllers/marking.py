"""Acts on the nodes that a scan has judged."""

from collections import defaultdict
from collections.abc import Callable, Container

from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.names import BAD_NODE
from ncclbench.api.resource import Resource
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import NODES, ApiError
from ncclbench.controllers.runtime import Runtime
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.node_health import node_taints
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import test_strength

_MAX_EVENTS = 100
_STRENGTH = ("Report", "Label", "Taint")


async def mark(runtime: Runtime, scan: NcclScan, changed: Container[str] = ()) -> list[OutcomeFinding]:
    """Safe to repeat. Returns what was asked for and not done. `changed` are no longer the nodes that were tested."""
    asked, allowed = scan.spec.on_bad_node, runtime.settings.node_actions
    action, found = min(asked, allowed.allow, key=_STRENGTH.index), []
    if action != asked:
        remedy = f"An admin can set the chart's value nodeActions.allow to {asked}."
        found.append(finding(Code.ActionNotAllowed, f"The chart does not allow onBadNode: {asked}", remedy=remedy))
    # A scan with targets is a check of a repair, so it unmarks them even if it is to mark nobody.
    if action == "Report" and not scan.spec.targets:
        return found
    async with runtime.marking:
        nodes = {node.name: node for node in await runtime.inventory.nodes(fresh=True)}
        found += await _clear_good_nodes(runtime, scan, nodes, changed)
        if action != "Report":
            found += await _mark_bad_nodes(runtime, scan, nodes, action == "Taint", changed)
    return found


async def _clear_good_nodes(
    runtime: Runtime, scan: NcclScan, nodes: dict[str, Node], changed: Container[str]
) -> list[OutcomeFinding]:
    """Takes those that it clears out of `nodes`."""
    kept: dict[str, list[str]] = defaultdict(list)
    refused: dict[str, str] = {}
    proven = node_taints.cleared(scan.status, nodes)
    for name in (each.name for each in scan.status.nodes or () if each.outcome == "good"):
        if name not in nodes or name in changed or not node_taints.is_marked(nodes[name]):
            continue
        if runtime.settings.node_actions.allow == "Report":
            kept["the chart's nodeActions.allow set to Label or Taint"].append(name)
        elif name not in proven:
            kept["an unmarked partner, or an expected figure"].append(name)
        elif lack := test_strength.why_not_enough(scan.spec, nodes[name], runtime.settings):
            kept[lack].append(name)
        elif refusal := await _patch(runtime, name, None, taint=False):
            refused[name] = refusal
        else:
            await tell_node(
                runtime, scan, name, Code.NodeCleared, "It passed, so our marks were removed.", warning=False
            )
            del nodes[name]
    return _not_changed(refused) + [
        finding(Code.MarkKept, f"The mark stays on {listed(names)}", remedy=f"Scan again with {lack}.", nodes=names)
        for lack, names in list(kept.items())[:5]
    ]


async def _mark_bad_nodes(
    runtime: Runtime, scan: NcclScan, nodes: dict[str, Node], wants_taint: bool, changed: Container[str]
) -> list[OutcomeFinding]:
    tainted = {name for name, node in nodes.items() if node_taints.is_tainted(node)}
    most, spared, refused = runtime.settings.node_actions.max_tainted, [], {}
    for bad in scan.status.bad_nodes or ():
        if bad.name not in nodes or bad.name in changed:
            continue
        has_room = bad.name in tainted or len(tainted) < most
        if wants_taint and has_room:
            tainted.add(bad.name)
        elif wants_taint:
            spared.append(bad.name)
        cause, found_by = _mark_for(scan, nodes[bad.name], bad.reason, runtime.settings)
        if refusal := await _patch(runtime, bad.name, cause, wants_taint and has_room, found_by):
            refused[bad.name] = refusal
    found = _not_changed(refused)
    if spared:
        message = f"{most} nodes carry our taint already, so {listed(spared)} got only the label"
        found.append(finding(Code.TaintCapReached, message, nodes=spared))
    return found


def _not_changed(refused: dict[str, str]) -> list[OutcomeFinding]:
    if not refused:
        return []
    message, evidence = f"The cluster refuses to change the marks of {listed(refused)}", next(iter(refused.values()))
    return [finding(Code.ActionNotAllowed, message, remedy="", evidence=evidence, nodes=refused)]


def _mark_for(scan: NcclScan, node: Node, cause: str | None, settings: Settings) -> tuple[str | None, str | None]:
    """A mark that this scan could not clear stays as it is, or a second such scan could."""
    if BAD_NODE in node.labels and test_strength.why_not_enough(scan.spec, node, settings):
        return node.labels[BAD_NODE] or cause, node.found_by
    return cause, test_strength.as_annotation(scan.spec, node, settings)


async def announce(runtime: Runtime, scan: NcclScan) -> None:
    for bad in (scan.status.bad_nodes or [])[:_MAX_EVENTS]:
        await tell_node(runtime, scan, bad.name, Code.BadNode, f"{bad.reason}. {bad.message}", warning=True)


async def _patch(
    runtime: Runtime, name: str, cause: str | None, taint: bool, found_by: str | None = None
) -> str | None:
    return await change_node(runtime, name, lambda body: node_taints.patch(body, cause, taint, found_by))


async def change_node(runtime: Runtime, name: str, patch_for: Callable[[Json], Json]) -> str | None:
    """Returns the cluster's words if it refuses.

    The patch holds the version that was read, so it fails rather than undo another controller's change.
    """
    try:
        if body := await runtime.kube.get(f"{NODES}/{name}"):
            runtime.inventory.watch.offer(await runtime.kube.request("PATCH", f"{NODES}/{name}", patch_for(body)))
    except ApiError as error:
        if not error.is_refusal:
            raise
        return str(error)
    return None


async def tell_node(runtime: Runtime, by: Resource, node: str, reason: Code, message: str, warning: bool) -> None:
    # `kubectl describe node` looks for the name in the place of the UID, as the kubelet writes it.
    subject = {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node}
    text = f"{by.kind} {by.metadata.namespace}/{by.metadata.name}: {message}"
    await runtime.post_event(subject, reason, text, warning=warning)
