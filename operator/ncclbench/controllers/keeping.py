"""Keeps what must outlive a resource: its nodes' results in the fleet's record, and all of it in the bucket."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ncclbench.api import masking, text
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.api.scan import NcclScan
from ncclbench.cluster import configmap_store
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import node_writes
from ncclbench.controllers.runtime import Runtime, log, now
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.history import layout, record, sources
from ncclbench.scan.evidence.ledger import Ledger

_MOST_WARNINGS = 20
_RETRY_SECONDS = 5


async def record_scan(runtime: Runtime, scan: NcclScan, ledger: Ledger) -> list[OutcomeFinding]:
    """Returns what the history knows against the scan's nodes, or why it could not be written."""
    if not (runtime.history and scan.status.nodes and scan.status.finished_at):
        return []
    nodes = await runtime.inventory.nodes()
    inventories = runtime.inventories.get(scan.metadata.uid, {})
    tested = sources.of_finished_scan(scan, ledger, nodes, inventories, runtime.settings)
    warnings: list[OutcomeFinding] = []
    unsaved: list[OutcomeFinding] = []
    with _noting_a_refusal(unsaved, "the history"):
        running = {node.uid for node in nodes if node.ready}
        warnings = (await runtime.history.add(tested, int(now().timestamp()), running))[:_MOST_WARNINGS]
    if runtime.archive and tested:
        with _noting_a_refusal(unsaved, "the bucket"):
            key = layout.of_records(scan.status.finished_at, str(scan.metadata.uid))
            await runtime.archive.add({key: record.packed(tested)})
    for each in warnings:
        for node in each.finding.nodes or ():
            await node_writes.tell_node(runtime, scan, node, Code(each.code), each.finding.message, warning=True)
    return [*warnings, *unsaved]


@contextmanager
def _noting_a_refusal(found: list[OutcomeFinding], place: str) -> Iterator[None]:
    try:
        yield
    except (ApiError, InputError) as error:
        if isinstance(error, ApiError) and not error.is_refusal:
            raise
        found.append(finding(Code.NotSaved, f"The nodes' results could not be added to {place}", evidence=str(error)))


async def archive(runtime: Runtime, resource: NcclBenchmark | NcclScan) -> None:
    """Copies a result that has just been reached, in the layout that `report` reads as a folder."""
    if not runtime.archive:
        return
    metadata = resource.metadata
    folder = layout.of_result(metadata.namespace, metadata.name, str(metadata.uid))
    body = resource.dump()
    files = {}
    if isinstance(resource, NcclBenchmark) and resource.status.log_ref:
        with suppress(InputError):  # somebody has deleted it
            own = text.decode(await configmap_store.load(runtime.kube, resource, resource.status.log_ref))
            files[f"{folder}/logs/{metadata.name}.log"] = masking.text(own, masking.known_in(body)).encode()
    files[f"{folder}/{layout.RESULT_FILE}"] = json.dumps(masking.document(body), indent=1).encode()
    await runtime.archive.add(files)


async def take_over_records_of_nodes(runtime: Runtime) -> None:
    """Adds the results that the Nodes carry, as an earlier release has left them there alone."""
    while runtime.history:
        try:
            await runtime.history.add(sources.of_nodes(await runtime.inventory.nodes()), int(now().timestamp()))
        except (ApiError, InputError) as error:
            log.warning("The Nodes' records could not be added to the history: %s", error)
            if isinstance(error, ApiError) and not error.is_refusal:
                await asyncio.sleep(_RETRY_SECONDS)
                continue
        return
