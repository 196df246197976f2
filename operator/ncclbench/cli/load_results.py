"""Finds what a user means by a name: a log, a saved result, or a resource in the cluster."""

import asyncio
import io
import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from ncclbench.api import documents, kinds, masking, stored, text
from ncclbench.api.base import Json
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.diagnosis import Diagnosis
from ncclbench.api.errors import InputError
from ncclbench.api.fleet import FleetReport
from ncclbench.api.resource import ObjectMeta, Resource
from ncclbench.api.result import Result
from ncclbench.api.scan import ScanStatus
from ncclbench.api.schedule import ScheduleStatus
from ncclbench.cli import files
from ncclbench.cli.session import Connection
from ncclbench.logs import reader
from ncclbench.logs.segments import Reading
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.platforms.settings import Settings
from ncclbench.report.folder import ResultFolder
from ncclbench.report.subject import Status, Subject
from ncclbench.verdict import context
from ncclbench.verdict.judge import is_about_a_run, judge

if TYPE_CHECKING:
    from ncclbench.cluster.kube import Kube

_STATUSES = {name: kind.status for name, kind in kinds.KINDS.items() if issubclass(kind.status, Status)}
_HEAD_BYTES = 4096
_MOST_FROM_A_BUCKET = 100
_FIELDS = {str(field.alias) for model in (Resource, *_STATUSES.values()) for field in model.model_fields.values()}
_FIELDS |= {"items", "spec", "status"}
# Without quotes, a plain word such as `nodes:` may as well be a note above a log.
_TELLING_FIELDS = {name for name in _FIELDS if not name.islower()}
_TELLING_FIELDS |= {"kind", "items", "phase", "conditions", "active", "baselines"}
# How YAML or JSON of ours starts, whatever the order of its keys.
_SAVED = re.compile(rf'\A\W*(?:#.*\n\W*)*(?:(?:{"|".join(_FIELDS)})"\s*|{"|".join(_TELLING_FIELDS)}):')


def log(name: str, stream: BinaryIO, flags: context.Context, catalogue: Catalogue, machine: str | None) -> Subject:
    return _judged(name, reader.read(stream), flags, catalogue, machine)


def tables(
    name: str, stream: BinaryIO, flags: context.Context, catalogue: Catalogue, machine: str | None
) -> list[Subject]:
    """Reads each table of a log as a test of its own, with its own hosts. Our launcher's log is one test."""
    reading = reader.read(stream)
    runs = reading.runs()
    if reading.launch.events or len(runs) == 1:
        return [_judged(name, reading, flags, catalogue, machine)]
    parts = (replace(reading, segments=[run]) for run in runs)
    return [_judged(f"{name}#{at}", part, flags, catalogue, machine) for at, part in enumerate(parts, 1)]


def _judged(name: str, reading: Reading, flags: context.Context, catalogue: Catalogue, machine: str | None) -> Subject:
    result = judge(reading, context.of_flags(flags, catalogue, machine, reading))
    if not is_about_a_run(reading, result):
        if not any(segment.all_lines for segment in reading.segments):
            raise InputError("it is empty, so this is not a log of nccl-tests")
        raise InputError("this is not a log of nccl-tests: it has no table and no message of NCCL or MPI")
    devices = ((rank, each) for segment in reading.segments for rank, each in segment.table.devices.items())
    hosts = dict.fromkeys(reading.launch.node_of(device.host, rank) or device.host for rank, device in devices)
    end = reading.launch.events.get("end")
    ended_at = datetime.fromtimestamp(stamp, UTC) if end and (stamp := end.number("at")) else None
    return Subject("standard input" if name == "-" else name, result, hosts=list(hosts), ended_at=ended_at)


def document(name: str, body: Json) -> Subject:
    """Reads a resource, or the status alone as `-o json` prints it."""
    body = masking.document(body)
    if kind := _STATUSES.get(str(body.get("kind"))):
        name = documents.parse(ObjectMeta, body["metadata"]).name if "metadata" in body else name
        manifest = {key: body.get(key) for key in ("apiVersion", "kind")} | {"metadata": {"name": name}}
        return Subject(name, stored.parse(kind, body.get("status") or {}), manifest | {"spec": body.get("spec")})
    if body.get("kind") == "NcclGuard":
        raise InputError("a guard has no result of its own; `ncclbench report guard/NAME` shows what it has found")
    if "kind" in body or not body.keys() & {"phase", "conditions"}:
        raise InputError("it holds no result of ncclbench")
    hosts = body.get("hosts")
    return Subject(
        name, stored.parse(_kind_of_status(body), body), hosts=list(map(str, hosts)) if isinstance(hosts, list) else []
    )


def fetched(kube: "Kube", body: Json) -> Subject:
    return replace(document("", body), context=kube.context)


def _kind_of_status(status: Json) -> type[Status]:
    if "counts" in status:
        return ScanStatus
    if "machines" in status:
        return FleetReport
    if "culprits" in status:
        return Diagnosis
    if "conditions" not in status:
        return Result
    return BenchmarkStatus if "phase" in status else ScheduleStatus


def names(
    words: list[str], machine: str | None, settings: Settings, connection: Connection, with_files: bool = False
) -> list[Subject]:
    """Reads what each word names: a file if there is one, and else a resource."""
    found = []
    for word in words:
        prefix, _, name = word.rpartition("/")
        kind = kinds.called(prefix) if prefix else kinds.BENCHMARK
        is_bare_file = "/" not in word and "." in word
        if "://" in word:
            found += _from_bucket(word, with_files)
        elif Path(word).is_dir():
            found += _folder(ResultFolder(Path(word)), settings, with_files)
        elif word == "-" or Path(word).exists() or not kind or is_bare_file:
            found += _file(word, machine, settings, with_files)
        else:
            found.append(_from_cluster(kind.model, name, with_files, connection))
    return found


async def with_evidence(kube: "Kube", kind: type[Resource], body: Json) -> Subject:
    from ncclbench.cluster import results

    known = masking.known_in(body)
    evidence = await results.evidence(kube, kind, body)
    return replace(fetched(kube, body), files={name: _masked(content, known) for name, content in evidence.items()})


def _from_bucket(url: str, with_files: bool) -> list[Subject]:
    """Reads the results that the operator has copied to this URL, or below it."""
    from ncclbench.cluster.bucket import Bucket
    from ncclbench.history import layout

    async def download() -> dict[str, bytes]:
        bucket = Bucket(url)
        keys = await bucket.keys()
        count = sum(key.endswith(layout.RESULT_FILE) for key in keys)
        if not 0 < count <= _MOST_FROM_A_BUCKET:
            raise InputError(
                f"{url} holds {count} results; name one, as in {url.split('/results')[0]}/results/NAMESPACE/NAME"
            )
        return await bucket.get_all([key for key in keys if with_files or key.endswith(layout.RESULT_FILE)])

    contents = asyncio.run(download())
    found = []
    for key in (key for key in contents if key.endswith(layout.RESULT_FILE)):
        folder = layout.of_logs(key)
        logs = {name.removeprefix(folder): log for name, log in contents.items() if name.startswith(folder)}
        found += [replace(document(url, body), files=logs) for body in documents.load_all(contents[key])]
    return sorted(found, key=lambda each: each.time)


def _from_cluster(kind: type[Resource], name: str, with_files: bool, connection: Connection) -> Subject:
    from ncclbench.cluster import results

    async def fetch(kube: "Kube") -> Subject:
        body = await results.whole(kube, kind, name)
        return await with_evidence(kube, kind, body) if with_files else fetched(kube, body)

    try:
        return connection.run(fetch)
    except InputError as error:
        raise InputError(f"{name} is no file, and {error}") from error


def _folder(folder: ResultFolder, settings: Settings, with_files: bool) -> list[Subject]:
    if not folder.result.is_file():
        raise InputError(f"{folder.path} holds no {folder.result.name}; `ncclbench analyze` reads a folder of logs")
    logs = {path.name: path.read_bytes() for path in folder.logs()} if with_files else {}
    return [replace(each, files=logs) for each in _file(str(folder.result), None, settings, with_files)]


def _file(name: str, machine: str | None, settings: Settings, with_files: bool) -> list[Subject]:
    with files.opened(name) as stream:
        head = stream.read(_HEAD_BYTES)
        whole = text.rejoined(head, stream)
        if _SAVED.match(text.decode(head)):
            return [document(name, body) for body in files.objects_in(whole)]
        if not with_files:
            return [log(name, whole, context.Context(), settings.catalogue, machine)]
        content = whole.read()
        subject = log(name, io.BytesIO(content), context.Context(), settings.catalogue, machine)
        return [replace(subject, files={"run.log": _masked(content, [])})]


def _masked(content: bytes, known: list[str]) -> bytes:
    return masking.text(text.decode(content), known).encode()
