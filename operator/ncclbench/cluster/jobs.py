"""Creates, reads and deletes the job of a benchmark."""

from ncclbench.api.base import Json
from ncclbench.api.benchmark import Backend, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BENCHMARK_LABEL, UID_LABEL, YIELDED_ANNOTATION
from ncclbench.backends import BACKENDS, candidates, of_job
from ncclbench.cluster.kube import ApiError, Kube, collection_path, plural, pods_path, selector
from ncclbench.render.identity import Identity
from ncclbench.render.pods import CONTAINER
from ncclbench.workload.job_state import JobState

_MAX_LOG_BYTES = 32 << 20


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


def _path(benchmark: NcclBenchmark, backend_name: str) -> str:
    backend = BACKENDS[backend_name]
    name = benchmark.status.resolved.job_name if benchmark.status.resolved else Identity(benchmark.metadata).name
    return f"/apis/{backend.api_version}/namespaces/{benchmark.metadata.namespace}/{backend.plural}/{name}"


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
    return job | {"metadata": (await _ensure(kube, benchmark, job, benchmark.owner_reference()))["metadata"]}


async def create_owned(kube: Kube, benchmark: NcclBenchmark, job: Json, needs: list[Json]) -> None:
    """The job owns them, so that deleting it leaves no key or claim behind."""
    owner = {key: job[key] for key in ("apiVersion", "kind")} | {key: job["metadata"][key] for key in ("name", "uid")}
    for need in needs:
        await _ensure(kube, benchmark, need, owner)


async def _ensure(kube: Kube, benchmark: NcclBenchmark, body: Json, owner: Json) -> Json:
    body["metadata"]["ownerReferences"] = [owner]
    if created := await kube.create(body):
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


async def read(kube: Kube, benchmark: NcclBenchmark) -> tuple[Json, list[Json]] | None:
    """The job and its pods, unless it is gone or going."""
    # Pods first: if a queue has taken them away, the job that is read next says so.
    own = selector({UID_LABEL: str(benchmark.metadata.uid)})
    pods = await kube.items(pods_path(benchmark.metadata.namespace), labelSelector=own)
    job = await find(kube, benchmark)
    return (job, pods) if job and "deletionTimestamp" not in job["metadata"] else None


async def warning_events(kube: Kube, namespace: str | None, job: JobState) -> list[Json]:
    """The newest first. One pod that is stuck stands for all."""
    subjects = [f"uid={job.uid}"]
    if job.launcher_job and not job.launcher:
        subjects.append(f"name={job.launcher_job}")
    subjects += [f"uid={pod.uid}" for pod in job.pods if pod.node and pod.phase == "Pending"][:1]
    path = f"/api/v1/namespaces/{namespace}/events"
    events = [
        event
        for subject in subjects
        for event in await kube.items(path, fieldSelector=f"type=Warning,involvedObject.{subject}")
        if event["metadata"]["creationTimestamp"] >= job.created_at
    ]
    return sorted(events, key=lambda event: event.get("lastTimestamp") or "", reverse=True)


async def read_log(kube: Kube, namespace: str | None, pod_name: str, **limits: int) -> bytes:
    path = f"{pods_path(namespace)}/{pod_name}/log"
    log = await kube.raw("GET", path, None, "*/*", container=CONTAINER, limitBytes=_MAX_LOG_BYTES, **limits)
    if log.startswith(b"unable to retrieve container logs"):  # the kubelet sends this with status 200
        raise ApiError(502, log.decode(errors="replace"))
    return log


async def set_yielded(kube: Kube, benchmark: NcclBenchmark, job: JobState, yielded: bool) -> None:
    assert benchmark.status.resolved
    backend = BACKENDS[benchmark.status.resolved.backend]
    metadata = {
        "resourceVersion": job.resource_version,
        "annotations": {YIELDED_ANNOTATION: "true" if yielded else None},
    }
    await kube.request(
        "PATCH", _path(benchmark, backend.name), {"metadata": metadata, "spec": backend.suspend(yielded)}
    )


async def delete(kube: Kube, benchmark: NcclBenchmark) -> None:
    if (job := await find(kube, benchmark)) and benchmark.status.resolved:
        await kube.delete(_path(benchmark, benchmark.status.resolved.backend), job["metadata"]["uid"])
