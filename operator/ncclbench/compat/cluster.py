"""Release 0.1.0's functions that talk to a cluster, where today's take or return something else."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from ncclbench.api import conditions, documents
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.resource import Observed, Resource
from ncclbench.cluster import jobs
from ncclbench.cluster import survey as surveys
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.compat.backends import Survey
from ncclbench.compat.workload import Workload
from ncclbench.controllers import launching, status_store
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import R
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.platforms.settings import Settings
from ncclbench.workload.job_state import YieldCause

S = TypeVar("S", bound=Observed)


async def observe(kube: Kube, benchmark: NcclBenchmark) -> Workload | None:
    pods = [pod async for pod in jobs.own_pods(kube, benchmark)]
    job = await jobs.find(kube, benchmark)
    return Workload(job, pods) if job and "deletionTimestamp" not in job["metadata"] else None


async def warnings(kube: Kube, workload: Workload) -> list[Json]:
    job, path = workload.state, f"/api/v1/namespaces/{workload.job['metadata']['namespace']}/events"
    subjects = [f"uid={job.uid}"]
    if job.launcher_job and not job.launcher:
        subjects.append(f"name={job.launcher_job}")
    subjects += [f"uid={pod.uid}" for pod in job.pods if pod.node and pod.phase == "Pending"][:1]
    events = [
        event
        for subject in subjects
        for event in await kube.items(path, fieldSelector=f"type=Warning,involvedObject.{subject}")
        if event["metadata"]["creationTimestamp"] >= job.created_at
    ]
    return sorted(events, key=lambda event: event.get("lastTimestamp") or "", reverse=True)


async def head_start(runtime: Runtime, body: Json) -> None:
    with suppress(InputError, ApiError):
        benchmark = documents.parse(NcclBenchmark, body)
        if not benchmark.spec.cancel:
            await launching.launch(runtime, benchmark, None)


async def log_of(kube: Kube, pod: Json, **limits: int) -> bytes:
    return await jobs.read_log(kube, pod["metadata"]["namespace"], pod["metadata"]["name"], **limits)


async def set_yielded(kube: Kube, benchmark: NcclBenchmark, workload: Workload, yielded: bool) -> None:
    if yielded:
        await jobs.suspend(kube, benchmark, workload.state, YieldCause.TURN, now())
    else:
        await jobs.resume(kube, benchmark, workload.state)


async def survey(kube: Kube, settings: Settings | None) -> Survey:
    fields = dict(vars(await surveys.survey(kube, settings)))
    return Survey(serves_mpijobs="mpijob" in fields.pop("backends"), **fields)


async def load(runtime: Runtime, kind: type[R], key: Key, blank_spec: Json) -> tuple[R | None, OutcomeFinding | None]:
    store = await status_store.load(runtime, kind, key, blank_spec)
    return (store.resource, store.invalid_spec) if store else (None, None)


async def save(
    runtime: Runtime, resource: Resource, status: S, saved: Json, claims: conditions.Claims, fitted: Callable[[S], S]
) -> Json:
    status.observed_generation = generation = resource.metadata.generation
    status.conditions = conditions.updated(status.conditions, claims, generation, now())
    if status.dump() != saved:
        await runtime.write_status(resource, fitted(status))
    return status.dump()
