"""Acts on the nodes that a scan has judged."""

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.scan import NcclScan
from ncclbench.controllers.runtime import Runtime
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.fleet import node_taints
from ncclbench.platforms.nodes import Node

_MAX_EVENTS = 100
_STRENGTH = ("Report", "Label", "Taint")


async def mark(runtime: Runtime, scan: NcclScan) -> list[OutcomeFinding]:
    """Safe to repeat. Returns what was asked for and not done."""
    asked, allowed = scan.spec.on_bad_node, runtime.settings.node_actions
    action, found = min(asked, allowed.allow, key=_STRENGTH.index), []
    if action != asked:
        remedy = f"An admin can set the chart's value nodeActions.allow to {asked}."
        found.append(finding(Code.ActionNotAllowed, f"The chart does not allow onBadNode: {asked}", remedy=remedy))
    if action == "Report":
        return found
    async with runtime.marking:
        nodes = {node.name: node for node in await runtime.inventory.nodes(fresh=True)}
        for name in node_taints.cleared(scan.status, nodes):
            await _patch(runtime, name, None, taint=False)
            await _tell(runtime, scan, name, Code.NodeCleared, "It passed, so our marks were removed.", warning=False)
            del nodes[name]
        spared = await _mark_bad_nodes(runtime, scan, nodes, wants_taint=action == "Taint")
    if spared:
        message = f"{allowed.max_tainted} nodes carry our taint already, so {listed(spared)} got only the label"
        found.append(finding(Code.TaintCapReached, message, nodes=spared))
    return found


async def _mark_bad_nodes(runtime: Runtime, scan: NcclScan, nodes: dict[str, Node], wants_taint: bool) -> list[str]:
    """Returns those that the cap spared the taint."""
    tainted = {name for name, node in nodes.items() if node_taints.is_tainted(node)}
    spared = []
    for bad in scan.status.bad_nodes or ():
        if bad.name not in nodes:
            continue
        has_room = bad.name in tainted or len(tainted) < runtime.settings.node_actions.max_tainted
        if wants_taint and has_room:
            tainted.add(bad.name)
        elif wants_taint:
            spared.append(bad.name)
        await _patch(runtime, bad.name, bad.reason, taint=wants_taint and has_room)
    return spared


async def announce(runtime: Runtime, scan: NcclScan) -> None:
    for bad in (scan.status.bad_nodes or [])[:_MAX_EVENTS]:
        await _tell(runtime, scan, bad.name, Code.BadNode, f"{bad.reason}. {bad.message}", warning=True)


async def _patch(runtime: Runtime, name: str, cause: str | None, taint: bool) -> None:
    if body := await runtime.kube.get(f"/api/v1/nodes/{name}"):
        await runtime.kube.request("PATCH", f"/api/v1/nodes/{name}", node_taints.patch(body, cause, taint))


async def _tell(runtime: Runtime, scan: NcclScan, node: str, reason: Code, message: str, warning: bool) -> None:
    # `kubectl describe node` looks for the name in the place of the UID, as the kubelet writes it.
    subject = {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node}
    text = f"NcclScan {scan.metadata.namespace}/{scan.metadata.name}: {message}"
    await runtime.post_event(subject, reason, text, warning=warning)
