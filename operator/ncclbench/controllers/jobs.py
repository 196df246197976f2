"""Creates, reads and deletes the job of a benchmark."""

from ncclbench.api.base import Json
from ncclbench.api.benchmark import Backend, NcclBenchmark
from ncclbench.api.errors import PlanError
from ncclbench.api.names import BENCHMARK_LABEL, UID_LABEL, YIELDED_ANNOTATION
from ncclbench.controllers.kube import ApiError, Kube, collection_path, plural, selector
from ncclbench.render import manifests
from ncclbench.render.identity import Identity
from ncclbench.render.pods import CONTAINER
from ncclbench.verdict.progress import Workload

_MAX_LOG_BYTES = 32 << 20


async def choose_backend(kube: Kube, wanted: str, may_be_stale: bool = False) -> Backend:
    if wanted == "job":
        return "job"
    if await kube.serves(manifests.MPIJOB_API, "mpijobs", may_be_stale):
        return "mpijob"
    if wanted == "mpijob":
        message = "The cluster does not serve MPIJob v2beta1; install mpi-operator, or set the chart's backend to auto."
        raise PlanError("MpiOperatorMissing", message, may_clear=True)
    return "job"


async def require_drivers(kube: Kube, objects: list[Json]) -> None:
    for body in objects:
        api, kind = body["apiVersion"], body["kind"]
        if api.startswith("resource.") and not await kube.serves(api, plural(kind)):
            message = f"The cluster does not serve {kind} {api}; install the platform's DRA driver."
            raise PlanError("DraDriverMissing", message, may_clear=True)


def _path(benchmark: NcclBenchmark, backend: Backend) -> str:
    api, kinds = (manifests.MPIJOB_API, "mpijobs") if backend == "mpijob" else ("batch/v1", "jobs")
    name = benchmark.status.resolved.job_name if benchmark.status.resolved else Identity(benchmark.metadata).name
    return f"/apis/{api}/namespaces/{benchmark.metadata.namespace}/{kinds}/{name}"


def _is_own(found: Json, benchmark: NcclBenchmark) -> bool:
    return bool(found["metadata"].get("labels", {}).get(UID_LABEL) == benchmark.metadata.uid)


async def _find(kube: Kube, benchmark: NcclBenchmark, backend: Backend) -> Json | None:
    job = await kube.get(_path(benchmark, backend))
    return job if job and _is_own(job, benchmark) else None


async def find(kube: Kube, benchmark: NcclBenchmark) -> Json | None:
    return await _find(kube, benchmark, benchmark.status.resolved.backend) if benchmark.status.resolved else None


async def find_unrecorded(kube: Kube, benchmark: NcclBenchmark) -> Json | None:
    return await _find(kube, benchmark, "job") or await _find(kube, benchmark, "mpijob")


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
    raise PlanError("NameConflict", message, may_clear=is_leftover)


async def observe(kube: Kube, benchmark: NcclBenchmark) -> Workload | None:
    # Pods first: if a queue has taken them away, the job that is read next says so.
    own = selector({UID_LABEL: str(benchmark.metadata.uid)})
    pods = await kube.items(f"/api/v1/namespaces/{benchmark.metadata.namespace}/pods", labelSelector=own)
    job = await find(kube, benchmark)
    if not job or "deletionTimestamp" in job["metadata"]:
        return None
    return Workload(job, pods)


async def warnings(kube: Kube, workload: Workload) -> list[Json]:
    """The newest first. An MPIJob's launcher has a Job of its own, and one pod that is stuck stands for all."""
    metadata = workload.job["metadata"]
    subjects = [f"uid={metadata['uid']}"]
    if workload.is_mpijob and not workload.launcher:
        subjects.append(f"name={metadata['name']}-launcher")
    stuck = (pod for pod in workload.pods if pod["spec"].get("nodeName") and pod["status"]["phase"] == "Pending")
    subjects += [f"uid={pod['metadata']['uid']}" for pod in stuck][:1]
    path = f"/api/v1/namespaces/{metadata['namespace']}/events"
    events = [
        event
        for subject in subjects
        for event in await kube.items(path, fieldSelector=f"type=Warning,involvedObject.{subject}")
        if event["metadata"]["creationTimestamp"] >= metadata["creationTimestamp"]
    ]
    return sorted(events, key=lambda event: event.get("lastTimestamp") or "", reverse=True)


async def log_of(kube: Kube, pod: Json, **limits: int) -> bytes:
    path = f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}/log"
    log = await kube.raw("GET", path, None, "*/*", container=CONTAINER, limitBytes=_MAX_LOG_BYTES, **limits)
    if log.startswith(b"unable to retrieve container logs"):  # the kubelet sends this with status 200
        raise ApiError(502, log.decode(errors="replace"))
    return log


async def set_yielded(kube: Kube, benchmark: NcclBenchmark, workload: Workload, yielded: bool) -> None:
    spec = {"runPolicy": {"suspend": yielded}} if workload.is_mpijob else {"suspend": yielded}
    metadata = {
        "resourceVersion": workload.job["metadata"]["resourceVersion"],
        "annotations": {YIELDED_ANNOTATION: "true" if yielded else None},
    }
    await kube.request(
        "PATCH", _path(benchmark, "mpijob" if workload.is_mpijob else "job"), {"metadata": metadata, "spec": spec}
    )


async def delete(kube: Kube, benchmark: NcclBenchmark) -> None:
    if (job := await find(kube, benchmark)) and benchmark.status.resolved:
        await kube.delete(_path(benchmark, benchmark.status.resolved.backend), job["metadata"]["uid"])
