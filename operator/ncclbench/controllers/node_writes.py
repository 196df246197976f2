"""Writes on the Nodes what scans and guards have decided: marks, records and conditions."""

import asyncio
from collections.abc import Callable
from functools import partial

from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.resource import Resource
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import NODES, ApiError, is_conflict
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.node_health import condition, node_taints
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from ncclbench.scan import marks, record_policy
from ncclbench.scan.evidence.ledger import Ledger

_MAX_EVENTS = 100
_WRITES_AT_ONCE = 16


async def mark_and_record(runtime: Runtime, scan: NcclScan, ledger: Ledger) -> list[OutcomeFinding]:
    """Acts on a finished scan, and returns what was asked for and not done. It is safe to repeat."""
    settings = runtime.settings
    notes = marks.not_allowed(scan, settings)
    if marks.changes_marks(scan, settings):
        async with runtime.marking:
            notes += await _change_marks(runtime, scan, ledger)
    if settings.may_change_nodes and scan.status.nodes:
        notes += await _record(runtime, scan, ledger)
    return notes


async def _change_marks(runtime: Runtime, scan: NcclScan, ledger: Ledger) -> list[OutcomeFinding]:
    nodes = await runtime.inventory.nodes(fresh=True)
    tested = record_policy.unchanged(ledger, nodes, now())
    tainted = {node.name for node in nodes if node_taints.is_tainted(node)}
    removing = marks.to_remove(scan, tested, runtime.settings)
    refused = await _apply(runtime, removing.changes)
    for name in (change.node for change in removing.changes if change.node not in refused):
        tainted.discard(name)
        await tell_node(runtime, scan, name, Code.NodeCleared, "It passed, so our marks were removed.", warning=False)
    setting = marks.to_set(scan, tested, len(tainted), runtime.settings)
    refused |= await _apply(runtime, setting.changes)
    notes = [*removing.notes, *setting.notes]
    if refused:
        message = f"The cluster refuses to change the marks of {listed(refused)}"
        evidence = next(iter(refused.values()))
        notes.insert(0, finding(Code.ActionNotAllowed, message, remedy="", evidence=evidence, nodes=refused))
    return notes


async def _apply(runtime: Runtime, changes: list[node_taints.MarkChange]) -> dict[str, str]:
    """Returns the cluster's words for each node that it refuses to change."""
    refused = {}
    for change in changes:
        if refusal := await change_node(runtime, change.node, partial(node_taints.patch, change=change)):
            refused[change.node] = refusal
    return refused


async def change_node(runtime: Runtime, name: str, patch_for: Callable[[Json], Json]) -> str | None:
    """Patches a Node, and returns the cluster's words if it refuses.

    The patch holds the version that was read, so it fails rather than undo another controller's change.
    """
    try:
        if body := await runtime.kube.get(f"{NODES}/{name}"):
            runtime.inventory.watched.offer(await runtime.kube.request("PATCH", f"{NODES}/{name}", patch_for(body)))
    except ApiError as error:
        if not error.is_refusal:
            raise
        return str(error)
    return None


async def _record(runtime: Runtime, scan: NcclScan, ledger: Ledger) -> list[OutcomeFinding]:
    nodes = await runtime.inventory.nodes(fresh=True)
    patches = record_policy.patches(scan, ledger, nodes, runtime.settings, now())
    try:
        for start in range(0, len(patches), _WRITES_AT_ONCE):
            await asyncio.gather(*(_write(runtime, *each) for each in patches[start : start + _WRITES_AT_ONCE]))
    except ApiError as error:
        if not error.is_refusal:
            raise
        return [finding(Code.ActionNotAllowed, "The nodes' conditions could not be written", evidence=str(error))]
    return []


async def update_condition(runtime: Runtime, health: NodeHealth) -> None:
    """Brings a condition up to date, unless the Node has changed: a scan may be recording its result."""
    body = await runtime.kube.get(f"{NODES}/{health.node.name}")
    if not body:
        return
    node = Node.of(body)
    patch = condition.if_outdated(health, now())
    if not patch or (node.record, node.health) != (health.node.record, health.node.health):
        return
    patch["metadata"]["resourceVersion"] = body["metadata"]["resourceVersion"]
    try:
        await _write(runtime, node, patch)
    except ApiError as error:
        if not is_conflict(error):
            raise


async def _write(runtime: Runtime, node: Node, patch: Json) -> None:
    try:
        runtime.inventory.watched.offer(await runtime.kube.request("PATCH", f"{NODES}/{node.name}/status", patch))
    except ApiError as error:
        is_another = "UID in precondition" in str(error) or "metadata.uid" in str(error)
        if error.status == 404 or is_another:
            return
        raise
    (written,) = patch["status"]["conditions"]
    before = node.health["status"] if node.health else "Unknown"
    is_first_pass = written["status"] == "True" and not node.record
    if written["status"] != before and not is_first_pass:
        word = {"True": "healthy", "False": "faulty", "Unknown": "unproven"}[written["status"]]
        facts = {
            "node": node.name,
            "providerID": node.provider_id,
            "status": written["status"],
            "reason": written["reason"],
        }
        runtime.webhook.send("nodeHealth", f"Node {node.name} is {word}. {written['message']}", **facts)


async def announce_bad_nodes(runtime: Runtime, scan: NcclScan) -> None:
    for bad in (scan.status.bad_nodes or [])[:_MAX_EVENTS]:
        await tell_node(runtime, scan, bad.name, Code.BadNode, f"{bad.reason}. {bad.message}", warning=True)


async def tell_node(runtime: Runtime, by: Resource, node: str, reason: Code, message: str, warning: bool) -> None:
    """Posts an Event on a Node."""
    # `kubectl describe node` looks for the name in the place of the UID, as the kubelet writes it.
    subject = {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node}
    text = f"{by.kind} {by.metadata.namespace}/{by.metadata.name}: {message}"
    await runtime.post_event(subject, reason, text, warning=warning)
