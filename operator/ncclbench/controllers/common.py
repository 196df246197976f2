"""The steps that the reconciles of all kinds share."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from ncclbench.api import status_size
from ncclbench.api.base import Json
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.resource import Resource
from ncclbench.api.scan import NcclScan, ScanStatus
from ncclbench.api.spec import Metadata
from ncclbench.cluster import configmap_store
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import OutcomeFinding, finding


async def expire(runtime: Runtime, resource: Resource, keep: int | None, finished: datetime | None) -> float | None:
    """Deletes a finished resource whose time is up, or returns the seconds that it has left."""
    if keep is None or not finished:
        return None
    if (left := keep - (now() - finished).total_seconds()) > 0:
        return left
    await runtime.kube.delete(resource.own_path, resource.metadata.uid)
    return None


async def save_details(runtime: Runtime, resource: NcclBenchmark | NcclScan) -> None:
    """Keeps the whole of a status that is too large, before `status_size` cuts it down."""
    status = resource.status
    status.details_ref = None
    if status_size.size_of(status) > status_size.MAX_STATUS_BYTES:
        content = json.dumps(status.dump()).encode()
        status.details_ref = await configmap_store.save(runtime.kube, resource, "details", content)


@contextmanager
def noting_a_refusal(status: BenchmarkStatus | ScanStatus) -> Iterator[None]:
    """Turns the cluster's refusal to store a log or details into a finding, so that the result is still saved."""
    try:
        yield
    except ApiError as error:
        if not error.is_refusal:
            raise
        status.findings = [*(status.findings or ()), not_saved(str(error)).finding]


def not_saved(evidence: str) -> OutcomeFinding:
    return finding(Code.NotSaved, "The log or the details could not be saved", evidence=evidence)


def child(parent: Resource, kind: str, name: str, label: str, own: Metadata | None, spec: Json) -> Json:
    own = own or Metadata()
    metadata = {
        "name": name,
        "namespace": parent.metadata.namespace,
        "labels": (own.labels or {}) | {label: parent.metadata.uid},
        "annotations": own.annotations or {},
        "ownerReferences": [parent.owner_reference()],
    }
    return {"apiVersion": parent.api_version, "kind": kind, "metadata": metadata, "spec": spec}
