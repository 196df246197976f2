"""Writes what a scan has found on the Nodes: the marks first, and then each one's record and condition."""

import asyncio

from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.names import FOUND_BY_ANNOTATION
from ncclbench.api.scan import NcclScan, NodeOutcome
from ncclbench.cluster.kube import NODES, ApiError, is_conflict
from ncclbench.controllers import marking
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.node_health import node_taints, records
from ncclbench.platforms.nodes import Node
from ncclbench.scan import outcome, test_strength
from ncclbench.scan.evidence.ledger import Ledger, Member
from ncclbench.scan.record_policy import RecordPolicy

_WRITES_AT_ONCE = 16


def note_identities(members: list[Member], nodes: list[Node]) -> None:
    by_name = {node.name: node for node in nodes}
    for member in members:
        member.identity = records.identity(by_name[member.name])


async def mark_and_record(runtime: Runtime, scan: NcclScan, ledger: Ledger) -> list[OutcomeFinding]:
    """Safe to repeat. Returns what was asked for and not done."""
    if not (runtime.settings.may_change_nodes and scan.status.nodes):
        return await marking.mark(runtime, scan)
    identities = {node.name: records.identity(node) for node in await runtime.inventory.nodes(fresh=True)}
    changed = {each.name for each in ledger.members if each.identity and each.identity != identities.get(each.name)}
    notes = await marking.mark(runtime, scan, changed)
    nodes = {node.name: node for node in await runtime.inventory.nodes(fresh=True)}
    judged = [*scan.status.nodes, *outcome.of_partners(ledger, scan.spec)]
    proof = RecordPolicy(scan, runtime.settings)
    changes = [
        (nodes[found.name], patch)
        for found in judged
        if found.name in nodes
        and found.name not in changed
        and proof.counts(nodes[found.name], found)
        and (patch := _patch(runtime, scan, nodes[found.name], found))
    ]
    try:
        for start in range(0, len(changes), _WRITES_AT_ONCE):
            await asyncio.gather(*(write(runtime, *each) for each in changes[start : start + _WRITES_AT_ONCE]))
    except ApiError as error:
        if not error.is_refusal:
            raise
        notes.append(finding(Code.ActionNotAllowed, "The nodes' conditions could not be written", evidence=str(error)))
    return notes


def _patch(runtime: Runtime, scan: NcclScan, node: Node, found: NodeOutcome) -> Json | None:
    patch = records.patch(node, records.result_of(found, f"{scan.metadata.namespace}/{scan.metadata.name}", now()))
    # With no mark, this still says which test may undo the condition.
    if patch and not node_taints.is_marked(node) and found.outcome != "inconclusive":
        test = test_strength.as_annotation(scan.spec, node, runtime.settings) if found.outcome == "bad" else None
        patch["metadata"]["annotations"][FOUND_BY_ANNOTATION] = test
    return patch


async def show_untested(runtime: Runtime, name: str) -> None:
    """On the Node as it is now, and only if it stays so: a scan may be recording its result."""
    if not (body := await runtime.kube.get(f"{NODES}/{name}")):
        return
    node = Node.of(body)
    if patch := records.patch_if_untested(node, now()):
        patch["metadata"]["resourceVersion"] = body["metadata"]["resourceVersion"]
        try:
            await write(runtime, node, patch)
        except ApiError as error:
            if not is_conflict(error):
                raise


async def write(runtime: Runtime, node: Node, patch: Json) -> None:
    try:
        runtime.inventory.watch.offer(await runtime.kube.request("PATCH", f"{NODES}/{node.name}/status", patch))
    except ApiError as error:
        is_another = "UID in precondition" in str(error) or "metadata.uid" in str(error)
        if error.status == 404 or is_another:
            return
        raise
    (condition,) = patch["status"]["conditions"]
    before = node.health["status"] if node.health else "Unknown"
    is_first_pass = condition["status"] == "True" and not node.record
    if condition["status"] != before and not is_first_pass:
        word = {"True": "healthy", "False": "faulty", "Unknown": "unproven"}[condition["status"]]
        facts = {
            "node": node.name,
            "providerID": node.provider_id,
            "status": condition["status"],
            "reason": condition["reason"],
        }
        runtime.webhook.send("nodeHealth", f"Node {node.name} is {word}. {condition['message']}", **facts)
