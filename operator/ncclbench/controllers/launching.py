"""Creates a benchmark's job. The job records what was resolved, so that it can exist before the status says so."""

import base64
import gzip
from contextlib import suppress

from ncclbench import __version__
from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.benchmark import Backend, NcclBenchmark, Resolved
from ncclbench.api.errors import InputError
from ncclbench.api.names import RESOLVED_ANNOTATION
from ncclbench.controllers import jobs
from ncclbench.controllers.kube import ApiError
from ncclbench.controllers.runtime import Runtime
from ncclbench.render import keys, manifests, policy
from ncclbench.render.identity import Identity


async def adopt(runtime: Runtime, benchmark: NcclBenchmark) -> Json | None:
    """The job that an earlier pass made and did not get to record."""
    if job := await jobs.find_unrecorded(runtime.kube, benchmark):
        packed = job["metadata"]["annotations"][RESOLVED_ANNOTATION]
        benchmark.status.resolved = Resolved.model_validate_json(gzip.decompress(base64.b64decode(packed)))
    return job


async def launch(runtime: Runtime, benchmark: NcclBenchmark, job: Json | None) -> str:
    """Creates the job unless it is given, and then what its pods need. Returns its kind."""
    status = benchmark.status
    if job and status.resolved:
        plan = await runtime.inventory.plan(status.resolved.spec)
        *needs, _ = manifests.for_backend(status.resolved.backend, plan, Identity(benchmark.metadata), keys.generate)
    else:
        *needs, job = await _resolve(
            runtime, benchmark, await jobs.choose_backend(runtime.kube, runtime.settings.backend)
        )
        job = await jobs.create(runtime.kube, benchmark, job)
    await jobs.create_owned(runtime.kube, benchmark, job, needs)
    assert status.resolved
    status.resolved.job_uid = job["metadata"]["uid"]
    return str(job["kind"])


async def head_start(runtime: Runtime, body: Json) -> None:
    """In a burst, each new benchmark first gets only its job, in one request. The pass after it meets any fault."""
    with suppress(InputError, ApiError):
        benchmark = documents.parse(NcclBenchmark, body)
        if not benchmark.spec.cancel:
            backend = await jobs.choose_backend(runtime.kube, runtime.settings.backend, may_be_stale=True)
            await jobs.create(runtime.kube, benchmark, (await _resolve(runtime, benchmark, backend))[-1])


async def _resolve(runtime: Runtime, benchmark: NcclBenchmark, backend: Backend) -> list[Json]:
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
    objects = manifests.for_backend(backend, plan, identity, keys.generate)
    await jobs.require_drivers(runtime.kube, objects)
    record = gzip.compress(resolved.model_dump_json(by_alias=True, exclude_none=True).encode())
    objects[-1]["metadata"]["annotations"][RESOLVED_ANNOTATION] = base64.b64encode(record).decode()
    return objects
