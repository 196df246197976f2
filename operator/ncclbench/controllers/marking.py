"""Acts on the nodes that a scan has judged."""

from ncclbench.api.base import listed
from ncclbench.api.scan import NcclScan
from ncclbench.controllers.runtime import Runtime
from ncclbench.fleet import marks
from ncclbench.verdict.notes import Note, note

_MAX_EVENTS = 100
_STRENGTH = ("Report", "Label", "Taint")


async def mark(runtime: Runtime, scan: NcclScan) -> list[Note]:
    """Safe to repeat. Returns what was asked for and not done."""
    asked, allowed = scan.spec.on_bad_node, runtime.settings.node_actions
    action, notes = min(asked, allowed.allow, key=_STRENGTH.index), []
    if action != asked:
        remedy = f"An admin can set the chart's value nodeActions.allow to {asked}."
        notes.append(note("Passed", "ActionNotAllowed", f"The chart does not allow onBadNode: {asked}", remedy))
    if action == "Report":
        return notes
    async with runtime.marking:
        nodes = {node.name: node for node in await runtime.inventory.nodes(fresh=True)}
        tainted, spared = {name for name, node in nodes.items() if marks.is_tainted(node)}, []
        outcomes = [each for each in scan.status.nodes or () if each.name in nodes]
        for name in marks.cleared(scan.status, nodes):
            await _patch(runtime, name, None, taint=False)
            await _tell(runtime, scan, name, "NodeCleared", "It passed, so our marks were removed.", warning=False)
            tainted.discard(name)
        for bad in (each for each in outcomes if each.outcome == "bad"):
            if action == "Taint" and len(tainted) < allowed.max_tainted:
                tainted.add(bad.name)
            elif action == "Taint" and bad.name not in tainted:
                spared.append(bad.name)
            await _patch(runtime, bad.name, bad.reason, taint=action == "Taint" and bad.name in tainted)
    if spared:
        message = f"{allowed.max_tainted} nodes carry our taint already, so {listed(spared)} got only the label"
        notes.append(
            note("Passed", "TaintCapReached", message, "Repair some, or raise nodeActions.maxTainted.", nodes=spared)
        )
    return notes


async def announce(runtime: Runtime, scan: NcclScan) -> None:
    for bad in (scan.status.bad_nodes or [])[:_MAX_EVENTS]:
        await _tell(runtime, scan, bad.name, "BadNode", f"{bad.reason}. {bad.message}", warning=True)


async def _patch(runtime: Runtime, name: str, cause: str | None, taint: bool) -> None:
    if body := await runtime.kube.get(f"/api/v1/nodes/{name}"):
        await runtime.kube.request("PATCH", f"/api/v1/nodes/{name}", marks.patch(body, cause, taint))


async def _tell(runtime: Runtime, scan: NcclScan, node: str, reason: str, message: str, warning: bool) -> None:
    # `kubectl describe node` looks for the name in the place of the UID, as the kubelet writes it.
    subject = {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node}
    text = f"NcclScan {scan.metadata.namespace}/{scan.metadata.name}: {message}"
    await runtime.post_event(subject, reason, text, warning=warning)
