"""Creates, reads and deletes the job of a benchmark."""

from collections.abc import AsyncIterator
from datetime import datetime

from ncclbench.api.base import Json
from ncclbench.api.benchmark import Backend, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BENCHMARK_LABEL, DOMAINS_ANNOTATION, UID_LABEL, YIELDED_ANNOTATION
from ncclbench.backends import BACKENDS, candidates, of_job, slim_job, slim_pod
from ncclbench.cluster import kueue
from ncclbench.cluster.kube import PAGE_OF_PODS, ApiError, Kube, collection_path, plural, pods_path, selector
from ncclbench.planning.plan import Plan
from ncclbench.render import affinity
from ncclbench.render.identity import Identity
from ncclbench.render.pods import CONTAINER
from ncclbench.workload.job_state import JobState, YieldCause

_MAX_LOG_BYTES = 32 << 20
_ORPHAN_SECONDS = 3600


async def choose_backend(kube: Kube, wanted: str, may_be_stale: bool = False) -> Backend:
    for backend in candidates(wanted):
        missing = backend.not_installed()
        if not missing or await kube.serves(backend.api_version, backend.plural, may_be_stale):
            return backend.name
    assert missing
    raise PlanError(Code(missing.code), missing.sentence, may_clear=True)


async def require_drivers(kube: Kube, objects: list[Json]) -> None:
    for body in objects:
        api, kind = body["apiVersion"], body["kind"]
        if api.startswith("resource.") and not await kube.serves(api, plural(kind)):
            message = f"The cluster does not serve {kind} {api}; install the platform's DRA driver."
            raise PlanError(Code.DraDriverMissing, message, may_clear=True)


def collection(benchmark: NcclBenchmark, backend_name: str) -> str:
    backend = BACKENDS[backend_name]
    return f"/apis/{backend.api_version}/namespaces/{benchmark.metadata.namespace}/{backend.plural}"


def _path(benchmark: NcclBenchmark, backend_name: str) -> str:
    name = benchmark.status.resolved.job_name if benchmark.status.resolved else Identity(benchmark.metadata).name
    return f"{collection(benchmark, backend_name)}/{name}"


def _is_own(found: Json, benchmark: NcclBenchmark) -> bool:
    return bool(found["metadata"].get("labels", {}).get(UID_LABEL) == benchmark.metadata.uid)


async def _find(kube: Kube, benchmark: NcclBenchmark, backend: str) -> Json | None:
    job = await kube.get(_path(benchmark, backend))
    return job if job and _is_own(job, benchmark) else None


async def find(kube: Kube, benchmark: NcclBenchmark) -> Json | None:
    return await _find(kube, benchmark, benchmark.status.resolved.backend) if benchmark.status.resolved else None


async def find_unrecorded(kube: Kube, benchmark: NcclBenchmark) -> Json | None:
    for backend in BACKENDS:
        if job := await _find(kube, benchmark, backend):
            return job
    return None


async def create(kube: Kube, benchmark: NcclBenchmark, job: Json) -> Json:
    """Returns it as it was stored: a queue's webhook suspends it."""
    if benchmark.is_stored:
        return await _ensure(kube, benchmark, job, [benchmark.owner_reference()], whole=True)
    # Nothing else would delete it, should the command that follows it be killed.
    job["spec"]["ttlSecondsAfterFinished"] = _ORPHAN_SECONDS
    return await _ensure(kube, benchmark, job, [], whole=True)


async def create_owned(kube: Kube, benchmark: NcclBenchmark, job: Json, needs: list[Json]) -> None:
    """The job owns them, so that deleting it leaves no key or claim behind."""
    owner = {key: job[key] for key in ("apiVersion", "kind")} | {key: job["metadata"][key] for key in ("name", "uid")}
    for need in needs:
        await _ensure(kube, benchmark, need, [owner])


async def _ensure(kube: Kube, benchmark: NcclBenchmark, body: Json, owners: list[Json], whole: bool = False) -> Json:
    body["metadata"]["ownerReferences"] = owners
    if created := await kube.create(body, whole):
        return created
    if body["kind"] == "Secret":  # its name holds the benchmark's UID, and we have no right to read it
        return body
    name = body["metadata"]["name"]
    found = await kube.get(f"{collection_path(body)}/{name}")
    if found and _is_own(found, benchmark):
        return found
    is_leftover = not found or {BENCHMARK_LABEL, UID_LABEL} <= found["metadata"].get("labels", {}).keys()
    message = f"A {body['kind']} named {name} exists already; give the benchmark another name."
    raise PlanError(Code.NameConflict, message, may_clear=is_leftover)


async def observe(kube: Kube, benchmark: NcclBenchmark) -> JobState | None:
    found = await read(kube, benchmark)
    return of_job(found[0]).observe(*found) if found else None


async def read(kube: Kube, benchmark: NcclBenchmark, pods_version: int = 0) -> tuple[Json, list[Json]] | None:
    """The parts of the job and its pods that a back end reads, unless the job is gone or going."""
    # Pods first: if a queue has taken them away, the job that is read next says so.
    pods = [slim_pod(pod) async for pod in own_pods(kube, benchmark, pods_version)]
    job = await find(kube, benchmark)
    return (slim_job(job), pods) if job and "deletionTimestamp" not in job["metadata"] else None


def own_pods(kube: Kube, benchmark: NcclBenchmark, version: int = 0) -> AsyncIterator[Json]:
    """With `version`, they need only be as new as that. For the very newest, etcd may read the whole namespace."""
    path, own = pods_path(benchmark.metadata.namespace), selector({UID_LABEL: str(benchmark.metadata.uid)})
    if version and benchmark.spec.node_count <= PAGE_OF_PODS:
        return kube.each_cached(path, version, labelSelector=own)
    return kube.each(path, labelSelector=own)


async def read_log(kube: Kube, namespace: str | None, pod_name: str, **limits: int) -> bytes:
    path = f"{pods_path(namespace)}/{pod_name}/log"
    log = await kube.raw("GET", path, None, "*/*", container=CONTAINER, limitBytes=_MAX_LOG_BYTES, **limits)
    if log.startswith(b"unable to retrieve container logs"):  # the kubelet sends this with status 200
        raise ApiError(502, log.decode(errors="replace"))
    return log


async def suspend(kube: Kube, benchmark: NcclBenchmark, job: JobState, cause: YieldCause, now: datetime) -> None:
    """Fails with 409 if the job has changed since it was read."""
    assert benchmark.status.resolved
    backend = BACKENDS[benchmark.status.resolved.backend]
    workload = await kueue.workload_of(kube, benchmark.metadata.namespace, job.uid)
    marks = {YIELDED_ANNOTATION: f"{cause} {now.isoformat()}"}
    metadata = {"resourceVersion": job.resource_version, "annotations": marks}
    spec = {} if workload else backend.suspend(True)
    await kube.request("PATCH", _path(benchmark, backend.name), {"metadata": metadata, "spec": spec})
    if workload:
        await kueue.set_active(kube, workload, False)


async def resume(kube: Kube, benchmark: NcclBenchmark, job: JobState, plan: Plan | None = None) -> None:
    """With `plan`, in its zones or racks. The mark goes last, so that an attempt that is cut off is repeated."""
    assert benchmark.status.resolved
    backend = BACKENDS[benchmark.status.resolved.backend]
    path = _path(benchmark, backend.name)
    marks: Json = {YIELDED_ANNOTATION: None}
    if workload := await kueue.workload_of(kube, benchmark.metadata.namespace, job.uid):
        await kueue.set_active(kube, workload, True)
    elif plan and tuple(plan.domains) != job.domains:
        for end, patch in backend.move(affinity.node_affinity(plan)):
            await kube.request("PATCH", path + end, patch)
        marks[DOMAINS_ANNOTATION] = ",".join(plan.domains) or None
    spec = {} if workload else backend.suspend(False)
    await kube.request("PATCH", path, {"metadata": {"annotations": marks}, "spec": spec})


async def delete(kube: Kube, benchmark: NcclBenchmark, uid: str | None = None) -> None:
    """`uid` saves looking for the job."""
    if not uid and (job := await find(kube, benchmark)):
        uid = job["metadata"]["uid"]
    if uid and benchmark.status.resolved:
        await kube.delete(_path(benchmark, benchmark.status.resolved.backend), uid)
