"""Makes records of a scan that has just finished, of a saved one, and of what a Node carries."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import datetime

from ncclbench.api import inventory
from ncclbench.api.codes import Code
from ncclbench.api.scan import NcclScan, NodeOutcome, ScanStatus
from ncclbench.history.record import Registration, Test
from ncclbench.node_health import records
from ncclbench.platforms import gpus
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import record_policy
from ncclbench.scan.evidence.ledger import Ledger

ID_LENGTH = 8
_MOST_NOTES = 6
_METHOD = ("platform", "collectives", "sizes", "gpusPerNode")


def scan_id(uid: str | None, name: str, time: datetime) -> str:
    """A scan has no UID in a record of 0.2.0, nor in a preflight."""
    return (uid or hashlib.sha256(f"{name} {time.timestamp()}".encode()).hexdigest())[:ID_LENGTH]


def of_finished_scan(
    scan: NcclScan, ledger: Ledger, nodes: list[Node], inventories: Mapping[str, str], settings: Settings
) -> list[Registration]:
    """Has the partners of a targeted scan too, as the Nodes' own records do."""
    assert scan.status.finished_at
    outcomes = record_policy.outcomes(scan, ledger)
    healths = record_policy.unchanged(ledger, nodes, scan.status.finished_at)
    policy = record_policy.RecordPolicy(scan, settings, ledger.rising())
    name = f"{scan.metadata.namespace}/{scan.metadata.name}"
    found = []
    for outcome in (each for each in outcomes if each.outcome != "untested"):
        health = healths.get(outcome.name)
        record = _of_outcome(outcome, scan.status, name, scan.metadata.uid)
        record.inventory = inventories.get(outcome.name) or record.inventory
        test = record.tests[0]
        if health:
            record = _with_node(record, health.node)
            test = test._replace(driver=gpus.driver_version(health.node) or test.driver)
        if test.outcome == "good" and not (health and policy.counts(health, outcome)):
            test = test._replace(outcome="partial")
        record.tests = [test]
        found.append(record)
    return found


def of_saved_scan(status: ScanStatus, name: str, uid: str | None) -> list[Registration]:
    spec = status.pair.spec.dump() if status.pair else {}
    method = json.dumps([spec.get(each) for each in _METHOD], sort_keys=True)
    found = []
    for node in status.nodes or status.bad_nodes or ():
        if node.outcome != "untested" and status.finished_at:
            record = _of_outcome(node, status, name, uid)
            is_weak = node.outcome == "good" and (node.reason or _has_rising_errors(node))
            record.tests = [record.tests[0]._replace(method="weak" if is_weak else method)]
            found.append(record)
    return found


def _has_rising_errors(node: NodeOutcome) -> bool:
    return any(each.rising for each in node.readings or ())


def _of_outcome(node: NodeOutcome, status: ScanStatus, name: str, uid: str | None) -> Registration:
    assert status.finished_at
    named = {part.name for part in node.parts or ()}
    parts = [*(node.parts or ()), *(each for each in node.readings or () if each.name not in named)]
    test = Test(
        time=int(status.finished_at.timestamp()),
        scan=name,
        scan_id=scan_id(uid, name, status.finished_at),
        outcome=node.outcome,
        busbw=node.busbw_gbps,
        reason=node.reason,
        driver=status.software.driver_version if status.software else None,
        image=status.pair.spec.image if status.pair else None,
        parts=[[part.name, part.serial or ""] for part in node.parts or ()] or None,
        notes=[f"{part.name}: {part.reading}" for part in parts if part.reading][:_MOST_NOTES] or None,
    )
    if status.criteria and node.outcome == "good" and _has_rising_errors(node):
        test = test._replace(outcome="inconclusive", reason=Code.NotAccepted.value)
    return Registration(
        name=node.name,
        provider_id=node.provider_id,
        kind=node.group,
        domain=node.domain,
        gpus=status.pair.spec.gpus_per_node if status.pair else None,
        inventory=inventory.as_text(node.installed or ()) or None,
        tests=[test],
    )


def _with_node(record: Registration, node: Node) -> Registration:
    record.uid = node.uid
    record.provider_id = node.provider_id
    record.gpus = node.gpus or record.gpus
    return record


def of_nodes(nodes: Iterable[Node]) -> list[Registration]:
    """Returns the last results that each Node carries, which is all the history that 0.2.0 kept."""
    found = []
    for node in nodes:
        if not (own := records.own(node)):
            continue
        tests = [
            Test(
                time=int(each.time.timestamp()),
                scan=each.scan,
                scan_id=scan_id(each.scan_uid, each.scan, each.time),
                outcome=each.outcome,
                busbw=each.busbw_gbps,
                reason=each.reason,
                driver=own.driver_version if each is own.results[-1] else None,
                parts=[[name, ""] for name in each.parts or ()] or None,
            )
            for each in own.results
        ]
        found.append(_with_node(Registration(node.name, tests=tests), node))
    return found
