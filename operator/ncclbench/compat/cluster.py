"""Release 0.1.0's functions that talk to a cluster, where today's take or return something else."""

from collections.abc import Callable
from typing import TypeVar

from ncclbench.api import conditions
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.resource import Observed, Resource
from ncclbench.cluster import jobs
from ncclbench.cluster import survey as surveys
from ncclbench.cluster.kube import Kube
from ncclbench.compat.backends import Survey
from ncclbench.compat.workload import Workload
from ncclbench.controllers import status_store
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import R
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.platforms.settings import Settings

S = TypeVar("S", bound=Observed)


async def observe(kube: Kube, benchmark: NcclBenchmark) -> Workload | None:
    found = await jobs.read(kube, benchmark)
    return Workload(*found) if found else None


async def warnings(kube: Kube, workload: Workload) -> list[Json]:
    return await jobs.warning_events(kube, workload.job["metadata"]["namespace"], workload.state)


async def log_of(kube: Kube, pod: Json, **limits: int) -> bytes:
    return await jobs.read_log(kube, pod["metadata"]["namespace"], pod["metadata"]["name"], **limits)


async def set_yielded(kube: Kube, benchmark: NcclBenchmark, workload: Workload, yielded: bool) -> None:
    await jobs.set_yielded(kube, benchmark, workload.state, yielded)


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
