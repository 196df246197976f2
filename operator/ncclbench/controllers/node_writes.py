"""Writes on the Nodes what scans and guards have decided: marks, records and conditions."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial

from ncclbench.api.base import Json, listed
from ncclbench.api.codes import Code
from ncclbench.api.resource import Resource
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import NODES, ApiError, is_conflict
from ncclbench.controllers import messages
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.node_health import node_taints
from ncclbench.node_health.cap import Cap
from ncclbench.platforms.nodes import Node
from ncclbench.scan import marks, record_policy
from ncclbench.scan.evidence.ledger import Ledger

_MAX_EVENTS = 100
_WRITES_AT_ONCE = 16


async def mark_and_record(runtime: Runtime, scan: NcclScan, ledger: Ledger) -> list[OutcomeFinding]:
    """Acts on a finished scan, and returns what was asked for and not done. It is safe to repeat."""
    settings = runtime.settings
    notes = marks.not_allowed(scan, settings)
    # Only bad nodes need room under the cap, so the records of a healthy fleet hold up no other scan.
    async with runtime.marking if scan.status.bad_nodes else nullcontext():
        if marks.changes_marks(scan, settings):
            notes += await _change_marks(runtime, scan, ledger)
        if settings.may_change_nodes and scan.status.nodes:
            notes += await _record(runtime, scan, ledger)
    return notes


async def _change_marks(runtime: Runtime, scan: NcclScan, ledger: Ledger) -> list[OutcomeFinding]:
    nodes = await runtime.inventory.nodes(fresh=True)
    tested = record_policy.unchanged(ledger, nodes, now())
    removing = marks.to_remove(scan, tested, ledger.rising(), runtime.settings)
    refused = await apply(runtime, removing.changes)
    cleared = {change.node for change in removing.changes} - refused.keys()
    for name in sorted(cleared):
        await tell_node(runtime, scan, name, Code.NodeCleared, "It passed, so our marks were removed.", warning=False)
    cap = Cap.of(nodes, runtime.settings)
    setting = marks.to_set(scan, tested, replace(cap, taken=cap.taken - cleared), runtime.settings)
    refused |= await apply(runtime, setting.changes)
    notes = [*removing.notes, *setting.notes]
    if refused:
        message = f"The cluster refuses to change the marks of {listed(refused)}"
        evidence = next(iter(refused.values()))
        notes.insert(0, finding(Code.ActionNotAllowed, message, remedy="", evidence=evidence, nodes=refused))
    return notes


async def apply(runtime: Runtime, changes: list[node_taints.MarkChange]) -> dict[str, str]:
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


async def update_condition(runtime: Runtime, seen: Node, patch: Json) -> None:
    """Brings a condition up to date, unless the Node has changed: a scan may be recording its result."""
    body = await runtime.kube.get(f"{NODES}/{seen.name}")
    if not body:
        return
    node = Node.of(body)
    if (node.record, node.health) != (seen.record, seen.health):
        return
    patch["metadata"]["resourceVersion"] = body["metadata"]["resourceVersion"]
    try:
        await _write(runtime, node, patch)
    except ApiError as error:
        if not is_conflict(error):
            raise


async def _write(runtime: Runtime, node: Node, patch: Json) -> None:
    message = messages.of_change(node, replace(node, health=patch["status"]["conditions"][0]))
    try:
        runtime.inventory.watched.offer(await runtime.kube.request("PATCH", f"{NODES}/{node.name}/status", patch))
    except ApiError as error:
        is_another = "UID in precondition" in str(error) or "metadata.uid" in str(error)
        if error.status == 404 or is_another:
            return
        # With no reply, the write may have been made, and no later pass would see this as new.
        if message and (not error.status or error.status >= 500):
            runtime.webhook.send(message)
        raise
    if message:
        runtime.webhook.send(message)


async def announce_bad_nodes(runtime: Runtime, scan: NcclScan) -> None:
    for bad in (scan.status.bad_nodes or [])[:_MAX_EVENTS]:
        await tell_node(runtime, scan, bad.name, Code.BadNode, f"{bad.reason}. {bad.message}", warning=True)


async def tell_node(runtime: Runtime, by: Resource, node: str, reason: Code, message: str, warning: bool) -> None:
    """Posts an Event on a Node."""
    # `kubectl describe node` looks for the name in the place of the UID, as the kubelet writes it.
    subject = {"apiVersion": "v1", "kind": "Node", "name": node, "uid": node}
    text = f"{by.kind} {by.metadata.namespace}/{by.metadata.name}: {message}"
    await runtime.post_event(subject, reason, text, warning=warning)
