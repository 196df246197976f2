"""Creates a benchmark's job. The job records what was resolved, so that it can exist before the status says so."""

import base64
import gzip
import json
from contextlib import suppress
from dataclasses import replace

from ncclbench.api import documents, stored
from ncclbench.api.base import Json
from ncclbench.api.benchmark import Backend, NcclBenchmark, Resolved
from ncclbench.api.errors import InputError, PlanError
from ncclbench.api.names import RESOLVED_ANNOTATION
from ncclbench.backends import BACKENDS
from ncclbench.backends.protocol import Manifests
from ncclbench.cluster import jobs
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers.runtime import Runtime
from ncclbench.findings.finding import finding_of
from ncclbench.render import keys, policy
from ncclbench.render.identity import Identity
from ncclbench.version import __version__
from ncclbench.workload import start_blockers
from ncclbench.workload.start_blockers import Obstacle


async def adopt(runtime: Runtime, benchmark: NcclBenchmark) -> Json | None:
    """The job that an earlier pass made and did not get to record."""
    if job := await jobs.find_unrecorded(runtime.kube, benchmark):
        packed = job["metadata"]["annotations"][RESOLVED_ANNOTATION]
        benchmark.status.resolved = stored.parse(Resolved, json.loads(gzip.decompress(base64.b64decode(packed))))
    return job


async def try_launch(runtime: Runtime, benchmark: NcclBenchmark, job: Json | None) -> Obstacle | None:
    """Returns what kept it from being launched."""
    try:
        await launch(runtime, benchmark, job)
    except PlanError as error:
        return Obstacle(finding_of(error), None if error.may_clear else 0)
    except ApiError as error:
        if not (error.is_refusal or error.status == 404):
            raise
        obstacle = start_blockers.refusal(str(error))
        # A job whose pods cannot start without what was refused still holds its GPUs.
        holds_gpus = await jobs.find(runtime.kube, benchmark)
        return replace(obstacle, patience=0) if holds_gpus else obstacle
    return None


async def launch(runtime: Runtime, benchmark: NcclBenchmark, job: Json | None) -> str:
    """Creates the job unless it is given, and then what its pods need. Returns its kind."""
    status = benchmark.status
    if job and status.resolved:
        plan = await runtime.inventory.plan(status.resolved.spec)
        manifests = BACKENDS[status.resolved.backend].render(plan, Identity(benchmark.metadata), keys.generate)
    else:
        backend = await jobs.choose_backend(runtime.kube, runtime.settings.backend)
        manifests = await _resolve(runtime, benchmark, backend)
        job = await jobs.create(runtime.kube, benchmark, manifests.job)
    await jobs.create_owned(runtime.kube, benchmark, job, manifests.needs)
    assert status.resolved
    status.resolved.job_uid = job["metadata"]["uid"]
    return str(job["kind"])


async def create_job_early(runtime: Runtime, body: Json) -> None:
    """In a burst, each new benchmark first gets only its job, in one request. The pass after it meets any fault."""
    with suppress(InputError, ApiError):
        benchmark = documents.parse(NcclBenchmark, body)
        if not benchmark.spec.cancel:
            backend = await jobs.choose_backend(runtime.kube, runtime.settings.backend, may_be_stale=True)
            await jobs.create(runtime.kube, benchmark, (await _resolve(runtime, benchmark, backend)).job)


async def _resolve(runtime: Runtime, benchmark: NcclBenchmark, backend: Backend) -> Manifests:
    plan, identity = await runtime.inventory.plan(benchmark.spec), Identity(benchmark.metadata)
    for refusal in policy.refusals(plan, runtime.settings):
        raise refusal
    benchmark.status.resolved = resolved = Resolved(
        spec=plan.spec,
        backend=backend,
        job_name=identity.name,
        why=plan.pool.why,
        gpu=plan.pool.machine.gpu,
        installed_gpus=plan.pool.machine.gpus,
        warnings=plan.warnings or None,
        operator_version=__version__,
    )
    manifests = BACKENDS[backend].render(plan, identity, keys.generate)
    await jobs.require_drivers(runtime.kube, manifests.needs)
    record = gzip.compress(resolved.model_dump_json(by_alias=True, exclude_none=True).encode())
    manifests.job["metadata"]["annotations"][RESOLVED_ANNOTATION] = base64.b64encode(record).decode()
    return manifests
