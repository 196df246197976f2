"""Reads resources back whole, with what their status had no room for."""

import json

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.names import API_VERSION
from ncclbench.api.resource import Resource, StoredReference
from ncclbench.controllers import jobs, stored
from ncclbench.controllers.kube import Kube
from ncclbench.verdict import progress
from ncclbench.verdict.checkup import INSTALL


async def require_crd(kube: Kube, kind: type[Resource]) -> None:
    if not await kube.serves(API_VERSION, kind.plural):
        raise InputError(f"the cluster has no {kind.__name__} CRD; run `{INSTALL}`")


async def whole(kube: Kube, kind: type[Resource], name: str) -> Json:
    body = await kube.get(kind.path(kube.namespace, name))
    if not body:
        await require_crd(kube, kind)
        raise InputError(f"there is no {kind.__name__} {name} in namespace {kube.namespace}")
    if reference := body["status"].get("detailsRef"):
        details = await stored.load(kube, documents.parse(kind, body), documents.parse(StoredReference, reference))
        body["status"] |= {key: value for key, value in json.loads(details).items() if key != "conditions"}
    return body


async def live_log(kube: Kube, running: NcclBenchmark, **limits: int) -> bytes | None:
    workload = await jobs.observe(kube, running)
    if workload and workload.launcher and progress.has_log(workload.launcher):
        return await jobs.log_of(kube, workload.launcher, **limits)
    return None


async def benchmark(kube: Kube, name: str) -> NcclBenchmark:
    return documents.parse(NcclBenchmark, await whole(kube, NcclBenchmark, name))
