"""Creates a benchmark's job. The job records what was resolved, so that it can exist before the status says so."""

import base64
import gzip
import json
from dataclasses import replace

from ncclbench.api import stored
from ncclbench.api.base import Json
from ncclbench.api.benchmark import Backend, NcclBenchmark, Resolved
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import RESOLVED_ANNOTATION
from ncclbench.backends import BACKENDS, candidates, wanted_for
from ncclbench.backends.protocol import Manifests
from ncclbench.cluster import jobs
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers.runtime import Runtime
from ncclbench.findings.finding import finding_of
from ncclbench.launch import keys
from ncclbench.planning.plan import Plan
from ncclbench.render import policy
from ncclbench.render.identity import Identity
from ncclbench.version import __version__
from ncclbench.workload import start_blockers
from ncclbench.workload.start_blockers import Obstacle

_OUTAGE_SECONDS = 60


async def adopt(runtime: Runtime, benchmark: NcclBenchmark) -> Json | None:
    """The job that an earlier pass made and did not get to record."""
    if job := await jobs.find_unrecorded(runtime.kube, benchmark):
        packed = job["metadata"]["annotations"][RESOLVED_ANNOTATION]
        benchmark.status.resolved = stored.parse(Resolved, json.loads(gzip.decompress(base64.b64decode(packed))))
    return job


async def try_launch(runtime: Runtime, benchmark: NcclBenchmark, job: Json | None) -> Json | Obstacle:
    """Returns the job, or what kept it from being launched."""
    try:
        return await _launch(runtime, benchmark, job)
    except PlanError as error:
        return Obstacle(finding_of(error), None if error.may_clear else 0)
    except ApiError as error:
        is_outage = error.status >= 500 or error.status == 429
        if not (is_outage or error.is_refusal or error.status == 404):
            raise
        obstacle = start_blockers.outage(str(error)) if is_outage else start_blockers.refusal(str(error))
        # A job whose pods cannot start without what was refused still holds its GPUs.
        if await jobs.find(runtime.kube, benchmark):
            return replace(obstacle, patience=_OUTAGE_SECONDS if is_outage else 0)
        return obstacle


async def _launch(runtime: Runtime, benchmark: NcclBenchmark, job: Json | None) -> Json:
    status = benchmark.status
    if job and status.resolved:
        plan = await runtime.inventory.plan(status.resolved.spec)
        manifests = BACKENDS[status.resolved.backend].render(plan, Identity(benchmark.metadata), keys.generate)
    else:
        job, manifests = await _create_job(runtime, benchmark)
    await jobs.create_owned(runtime.kube, benchmark, job, manifests.needs)
    assert status.resolved
    status.resolved.job_uid = job["metadata"]["uid"]
    return job


async def _create_job(runtime: Runtime, benchmark: NcclBenchmark) -> tuple[Json, Manifests]:
    wanted = wanted_for(benchmark.spec, runtime.settings.backend)
    is_burst = bool(runtime.arrivals)
    backend = await jobs.choose_backend(runtime.kube, wanted, may_be_stale=is_burst)
    manifests = await _resolve(runtime, benchmark, backend)
    try:
        return await jobs.create(runtime.kube, benchmark, manifests.job), manifests
    except ApiError as error:
        # The CRD of an old mpi-operator lacks fields of today's pods.
        last_resort = candidates(wanted)[-1].name
        if "strict decoding error" not in str(error) or backend == last_resort:
            raise
    manifests = await _resolve(runtime, benchmark, last_resort)
    return await jobs.create(runtime.kube, benchmark, manifests.job), manifests


def _require_named_nodes(plan: Plan) -> None:
    """No autoscaler brings a node of a given name, so the others need not be held meanwhile."""
    if plan.placement.node_names and (lack := plan.room({}).shortfall()) and lack.code == Code.NotEnoughNodes:
        raise PlanError(Code.NotEnoughNodes, lack.sentence, may_clear=True, nodes=lack.finding.nodes)


async def _resolve(runtime: Runtime, benchmark: NcclBenchmark, backend: Backend) -> Manifests:
    plan = await runtime.inventory.plan(benchmark.spec, benchmark.metadata.namespace)
    owners = benchmark.metadata.owner_references or ()
    scan_uid = next((owner.uid for owner in owners if owner.kind == "NcclScan"), None)
    for refusal in policy.refusals(plan, runtime.settings, scan_uid):
        raise refusal
    _require_named_nodes(plan)
    identity = Identity(benchmark.metadata)
    manifests = BACKENDS[backend].render(plan, identity, keys.generate)
    benchmark.status.resolved = resolved = Resolved(
        spec=plan.spec,
        backend=backend,
        job_name=identity.name,
        why=plan.pool.why,
        gpu=plan.pool.machine.gpu,
        installed_gpus=plan.pool.machine.gpus,
        warnings=[*plan.warnings, *manifests.warnings] or None,
        operator_version=__version__,
        stall_timeout=plan.spec.stall_timeout or f"{plan.stall_seconds // 60}m",
        checks=[check.name for check in plan.checks if not check.only_if_short] or None,
        checks_if_short=[check.name for check in plan.checks if check.only_if_short] or None,
    )
    await jobs.require_drivers(runtime.kube, manifests.needs)
    record = gzip.compress(resolved.model_dump_json(by_alias=True, exclude_none=True).encode())
    manifests.job["metadata"]["annotations"][RESOLVED_ANNOTATION] = base64.b64encode(record).decode()
    return manifests
