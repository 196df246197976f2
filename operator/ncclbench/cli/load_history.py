"""Finds what `report fleet`, `report node/NAME` and `report guard/NAME` are about."""

import asyncio
import json
import re
import time
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from shlex import quote
from urllib.parse import unquote

from ncclbench.api import kinds, masking, stored
from ncclbench.api.errors import InputError
from ncclbench.api.fleet import FleetReport
from ncclbench.api.guard import NcclGuard
from ncclbench.api.scan import NcclScan, ScanStatus
from ncclbench.cli import files, load_results
from ncclbench.cli.session import Connection
from ncclbench.cluster import history_store, inventory, results
from ncclbench.cluster.bucket import Bucket
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.history import layout, record, sources, summary
from ncclbench.history.record import DAY, Registration
from ncclbench.platforms.nodes import Node
from ncclbench.report.subject import Subject

CLUSTER = "cluster"
_UNITS = {"h": 3600, "d": DAY, "w": 7 * DAY, "y": 365 * DAY}


@dataclass(frozen=True)
class Question:
    since: str
    places: list[str]
    """Folders, the URLs of buckets, and the word for the cluster."""
    connection: Connection
    with_files: bool

    @property
    def period(self) -> summary.Period:
        now = int(time.time())
        if match := re.fullmatch(r"(\d{1,4})([hdwy])", self.since.strip().lower()):
            return summary.Period(max(now - int(match[1]) * _UNITS[match[2]], 0), now)
        try:
            moment = datetime.fromisoformat(self.since)
        except ValueError as error:
            raise InputError("--since takes a time such as 90d, 12w or 1y, or a date such as 2026-10-01") from error
        since = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
        if since > now:
            raise InputError(f"--since {self.since} is in the future")
        return summary.Period(max(since, 0), now)


@dataclass
class _Fleet:
    records: list[Registration]
    nodes: dict[str, Node] | None = None
    context: str | None = None


def subjects(word: str, question: Question) -> list[Subject]:
    period = question.period
    prefix, _, name = word.partition("/")
    if kinds.called(prefix):
        return [_of_guard(name, question)]
    fleet = _read(question)
    if not name:
        if not (fleet.records or fleet.nodes):
            raise InputError("there is no history yet, and no GPU node; run `ncclbench scan`")
        whole = summary.report(fleet.records, fleet.nodes, period)
        return [Subject(word, _with_places(whole, question), context=fleet.context)]
    names = {each.name for each in fleet.records} | set(fleet.nodes or ())
    if name not in names:
        close = get_close_matches(name, names, 1)
        raise InputError(f"no GPU node is or was named {name}" + (f"; did you mean {close[0]}?" if close else ""))
    own = summary.report(fleet.records, fleet.nodes, period, {name})
    found = Subject(word, _with_places(own, question), context=fleet.context)
    return [found, *(_last_failed_scan(found, fleet, question) if question.with_files else ())]


def _with_places(report: FleetReport, question: Question) -> FleetReport:
    """Makes the commands that it suggests read the same history."""
    if question.places != [CLUSTER]:
        flags = masking.text(" ".join(f"--from {quote(place)}" for place in question.places))
        for each in report.findings or ():
            each.remedy = each.remedy and each.remedy.replace("ncclbench report ", f"ncclbench report {flags} ")
    return report


def _read(question: Question) -> _Fleet:
    fleet = question.connection.run(_from_cluster) if CLUSTER in question.places else _Fleet([])
    for place in (each for each in question.places if each != CLUSTER):
        fleet.records = record.merged(fleet.records, asyncio.run(_from_bucket(place)))
    return fleet


async def _from_cluster(kube: Kube) -> _Fleet:
    records = await history_store.read(kube)
    try:
        nodes = await inventory.read_nodes(kube, "")
    except ApiError as error:
        if error.status != 403:
            raise
        files.warn("You may not list Nodes, so those that are gone or were never tested do not show as such.")
        return _Fleet(records, None, kube.context)
    names = {each.name for each in records}
    tested = {node.name: node for node in nodes if node.vendor or node.record or node.name in names}
    return _Fleet(record.merged(records, sources.of_nodes(nodes)), tested, kube.context)


async def _from_bucket(place: str) -> list[Registration]:
    """Reads what the operator has copied there, or else the results of --direct and of preflight."""
    if "://" not in place and not Path(place).is_dir():
        raise InputError(f"{place} is no folder; --from takes one, the URL of a bucket, or the word {CLUSTER}")
    bucket = Bucket(place)
    keys = [key for key in await bucket.keys(layout.NODES) if key.endswith(".json.gz")]
    found = [each for key, content in (await bucket.get_all(keys)).items() for each in record.unpacked(content, key)]
    if not keys or "://" not in place:
        saved = [key for key in await bucket.keys() if PurePosixPath(key).name == layout.RESULT_FILE]
        saved = [key for key in saved if not (keys and key.startswith(f"{layout.RESULTS}/"))]
        for key, content in (await bucket.get_all(saved)).items():
            found += _of_saved_result(f"{unquote(bucket.url).removeprefix('file://')}/{key}", content)
    if not found:
        raise InputError(f"{place} holds no result of a scan")
    return sorted(found, key=lambda each: each.tests[-1].time)


def _of_saved_result(path: str, content: bytes) -> list[Registration]:
    try:
        body = json.loads(content)
        subject = load_results.document(PurePosixPath(path).parent.name, body)
    except (ValueError, TypeError, AttributeError, InputError):
        files.warn(f"{path} is no result of ncclbench, and was left out.")
        return []
    uid = (body.get("metadata") or {}).get("uid")
    return sources.of_saved_scan(subject.status, subject.name, uid) if isinstance(subject.status, ScanStatus) else []


def _of_guard(name: str, question: Question) -> Subject:
    guard = stored.parse(NcclGuard, question.connection.run(lambda kube: results.whole(kube, NcclGuard, name)))
    fleet = _read(replace(question, places=list(dict.fromkeys([CLUSTER, *question.places]))))
    selector = guard.spec.node_selector
    own = {node.name for node in (fleet.nodes or {}).values() if node.has_labels(selector or {})}
    found = summary.report(fleet.records, fleet.nodes, question.period, own if selector and fleet.nodes else None)
    status = guard.status
    found.findings = [*(found.findings or ()), *(status.findings or ())] or None
    fault = next((each for each in status.findings or () if each.severity == "error"), None)
    if (status.is_stalled or fault) and found.phase != "Failed":
        found.phase = "Error" if status.is_stalled else "Failed"
        found.reason = status.reason
    if status.is_stalled or fault or not status.reason:
        found.message = f"{status.message or 'No operator has seen the guard yet.'} {found.message}"
    return Subject(f"guard/{name}", found, context=fleet.context)


def _last_failed_scan(found: Subject, fleet: _Fleet, question: Question) -> list[Subject]:
    """Returns the scan that last found fault with the node, with its logs, from the cluster or else from a bucket."""
    assert isinstance(found.status, FleetReport)
    names = {name for each in found.status.machines for name in (each.name, *(each.earlier_names or ()))}
    tests = [test for each in fleet.records if each.name in names for test in each.tests]
    failures = [test for test in tests if test.outcome in ("bad", "inconclusive")]
    if not failures:
        return []
    test = max(failures, key=lambda each: (each.outcome == "bad", each.time))
    namespace, _, name = test.scan.rpartition("/")

    async def from_cluster(kube: Kube) -> Subject | None:
        body = await kube.get(NcclScan.path(namespace, name)) if namespace else None
        if not body or not body["metadata"]["uid"].startswith(test.scan_id):
            return None
        kube.namespace = namespace
        return await load_results.with_evidence(kube, NcclScan, await results.with_details(kube, NcclScan, body))

    for place in question.places:
        if place == CLUSTER:
            scan = question.connection.run(from_cluster)
        else:
            scan = asyncio.run(_archived_scan(Bucket(place), namespace, name, test.scan_id))
        if scan:
            return [scan]
    files.warn(f"The ticket has no logs, as scan {test.scan} is gone; --from names the bucket that it was copied to.")
    return []


async def _archived_scan(bucket: Bucket, namespace: str, name: str, scan_id: str) -> Subject | None:
    """Finds it where the operator has copied it, or in the folder of its name that --direct or preflight has made."""
    keys = await (
        bucket.keys(layout.of_result(namespace, name, scan_id)) if namespace else _saved(bucket, name, scan_id)
    )
    contents = await bucket.get_all(keys)
    result = next((content for key, content in contents.items() if key.endswith(layout.RESULT_FILE)), None)
    if not result:
        return None
    scan = load_results.document(name, json.loads(result))
    for kept in scan.status.kept or () if namespace and isinstance(scan.status, ScanStatus) else ():
        contents |= await bucket.get_all(await bucket.keys(layout.of_result(namespace, kept)))
    return replace(scan, files={PurePosixPath(key).name: own for key, own in contents.items() if key.endswith(".log")})


async def _saved(bucket: Bucket, name: str, scan_id: str) -> list[str]:
    """Returns the files of a saved scan, at any depth of a folder. Several may have its name."""
    keys = await bucket.keys()
    results = [key for key in keys if PurePosixPath(key).name == layout.RESULT_FILE]
    named = [key for key in results if PurePosixPath(f"{unquote(bucket.url)}/{key}").parent.name == name]
    for key, content in (await bucket.get_all(named)).items():
        if any(each.tests[0].scan_id == scan_id for each in _of_saved_result(f"{name}/{layout.RESULT_FILE}", content)):
            logs = layout.of_logs(key)
            return [key, *(each for each in keys if each.startswith(logs))]
    return []
