"""Reads resources back whole, with what their status had no room for."""

import json
from contextlib import suppress

from ncclbench.api import masking, stored
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.kinds import KINDS
from ncclbench.api.names import API_VERSION
from ncclbench.api.resource import Resource, StoredReference
from ncclbench.api.scan import NcclScan
from ncclbench.cluster import configmap_store, jobs
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.doctor.checks import INSTALL


async def require_crd(kube: Kube, kind: type[Resource]) -> None:
    if not await kube.serves(API_VERSION, kind.plural):
        raise InputError(
            f"the cluster has no {kind.__name__} CRD; run `{INSTALL}`, or to run without it, give --direct"
        )


async def whole(kube: Kube, kind: type[Resource], name: str) -> Json:
    body = await kube.get(kind.path(kube.namespace, name))
    if not body:
        await require_crd(kube, kind)
        missing = f"there is no {kind.__name__} {name} in namespace {kube.namespace}"
        for other in KINDS.values() if kind is NcclBenchmark else ():
            with suppress(ApiError):  # only a hint
                if await kube.get(other.model.path(kube.namespace, name)):
                    missing += f"; did you mean `ncclbench report {other.reference(name)}`?"
        raise InputError(missing)
    return await with_details(kube, kind, body)


async def with_details(kube: Kube, kind: type[Resource], body: Json) -> Json:
    if not (reference := body["status"].get("detailsRef")):
        return body
    packed = await configmap_store.load(kube, stored.parse(kind, body), stored.parse(StoredReference, reference))
    # These two go on changing after the details are saved.
    details = {
        key: value for key, value in json.loads(packed).items() if key not in ("conditions", "observedGeneration")
    }
    return body | {"status": body["status"] | details}


async def live_log(kube: Kube, running: NcclBenchmark, **limits: int) -> bytes | None:
    job = await jobs.observe(kube, running)
    if job and job.launcher and job.launcher.has_log:
        return await jobs.read_log(kube, running.metadata.namespace, job.launcher.name, **limits)
    return None


async def evidence(kube: Kube, kind: type[Resource], body: Json) -> dict[str, bytes]:
    """By file name: a benchmark's log, or the results and logs that a scan or a schedule has kept."""
    if kind is NcclBenchmark:
        own = stored.parse(NcclBenchmark, body)
        reference = own.status.log_ref
        return {f"{own.metadata.name}.log": await configmap_store.load(kube, own, reference)} if reference else {}
    status, files = body["status"], {}
    of_scans = "scanTemplate" in body["spec"]
    child_kind: type[Resource] = NcclScan if of_scans else NcclBenchmark
    for name in status.get("kept") or [each["name"] for each in status.get("history", ())][-1:]:
        if child := await kube.get(child_kind.path(kube.namespace, name)):  # it may have been deleted since
            child = await with_details(kube, child_kind, child)
            files[f"{name}.json"] = json.dumps(masking.document(child)["status"], indent=2).encode()
            files |= await evidence(kube, child_kind, child)
    return files


async def benchmark(kube: Kube, name: str) -> NcclBenchmark:
    return stored.parse(NcclBenchmark, await whole(kube, NcclBenchmark, name))
