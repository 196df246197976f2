"""Looks at a cluster with the user's own rights, and changes nothing."""

from collections.abc import Awaitable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.guard import NcclGuard
from ncclbench.api.names import API_VERSION
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.backends import BACKENDS
from ncclbench.cluster import dry_run, kueue
from ncclbench.cluster.inventory import Inventory
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.doctor.facts import ClusterSurvey, DryRun, Queue
from ncclbench.doctor.tolerations import DaemonSet
from ncclbench.planning.plan import Plan
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors.nvidia import COMPUTE_DOMAIN_API

T = TypeVar("T")
# Far above any Lease's duration, as our clock may differ from its holder's.
_STALE_LEASE = timedelta(minutes=5)


async def operators(kube: Kube) -> list[Json] | None:
    """The operator's Deployments; None where we may not list them."""
    return await _if_allowed(kube.items("/apis/apps/v1/deployments", labelSelector="app.kubernetes.io/name=ncclbench"))


def any_is_ready(deployments: list[Json]) -> bool:
    return any(each["status"].get("readyReplicas") for each in deployments)


async def survey(kube: Kube, settings: Settings | None, spec: BenchmarkSpec | None = None) -> ClusterSurvey:
    deployments = await operators(kube)
    # With the default values it looks at the pods of all namespaces.
    inventory = Inventory(kube, Settings())
    nodes, holders = await inventory.nodes(), await inventory.holders()
    if not inventory.nodes.is_available:
        raise InputError("you may not list nodes, so have an admin run this")
    namespace = await _if_allowed(kube.get(f"/api/v1/namespaces/{kube.namespace}"))
    found = ClusterSurvey(
        nodes=nodes,
        settings=settings or await installed_settings(kube, deployments),
        has_crds=await kube.serves(API_VERSION, NcclBenchmark.plural),
        operator_ready=None if deployments is None else any_is_ready(deployments),
        backends={name for name, backend in BACKENDS.items() if await kube.serves(backend.api_version, backend.plural)},
        serves_compute_domains=await kube.serves(COMPUTE_DOMAIN_API, "computedomains"),
        namespace=namespace or {},
        spec=spec,
        holders=holders,
        limit_ranges=await inventory.limit_ranges(kube.namespace),
        quotas=await inventory.quotas(kube.namespace),
        runtime_classes=await _runtime_classes(kube),
        queue=await _if_allowed(_queue(kube, spec)),
        daemon_sets=[DaemonSet.of(each) for each in await _if_allowed(kube.items("/apis/apps/v1/daemonsets")) or ()],
        startup_taints=await _if_allowed(_startup_taints(kube)) or [],
    )
    for plugin in filter(None, (pool.platform.host_plugin for pool in found.pools)):
        found.plugin_versions.update(await inventory.plugin_versions(plugin.installer))
    if found.backend.name not in found.backends:
        return found
    dry_runs = [
        await dry_run.of_plan(kube, each, found.backend, found.settings.backend) if isinstance(each, Plan) else DryRun()
        for each in found.attempts()
    ]
    return replace(found, dry_runs=dry_runs, lacks_controller=await _lacks_controller(kube, found.backend.lease))


async def _if_allowed(request: Awaitable[T]) -> T | None:
    try:
        return await request
    except ApiError as error:
        if error.status != 403:
            raise
        return None


async def installed_settings(kube: Kube, deployments: list[Json] | None) -> Settings:
    for metadata in (each["metadata"] for each in deployments or ()):
        if values := await kube.get(f"/api/v1/namespaces/{metadata['namespace']}/configmaps/{metadata['name']}"):
            return Settings.of(documents.load_all(values["data"]["values.yaml"].encode())[0])
    return Settings()


async def _startup_taints(kube: Kube) -> list[str]:
    if not await kube.serves(API_VERSION, NcclGuard.plural):
        return []
    taints = (guard["spec"].get("startupTaint") for guard in await kube.items(NcclGuard.path(None)))
    return sorted({taint["key"] for taint in taints if taint})


async def _runtime_classes(kube: Kube) -> list[str]:
    return [
        each["metadata"]["name"] for each in await _if_allowed(kube.items("/apis/node.k8s.io/v1/runtimeclasses")) or ()
    ]


async def _lacks_controller(kube: Kube, lease: str | None) -> bool:
    if not lease:
        return False
    leases = await _if_allowed(
        kube.items("/apis/coordination.k8s.io/v1/leases", fieldSelector=f"metadata.name={lease}")
    )
    renewals = [
        datetime.fromisoformat(each["spec"]["renewTime"]) for each in leases or () if "renewTime" in each["spec"]
    ]
    return leases is not None and all(datetime.now(UTC) - each > _STALE_LEASE for each in renewals)


async def _queue(kube: Kube, spec: BenchmarkSpec | None) -> Queue | None:
    """The spec's, or else the one that Kueue gives to every job of the namespace."""
    if not (api := await kueue.api_version(kube)):
        return None
    named = spec.placement.queue if spec and spec.placement else None
    local = await kube.get(f"/apis/{api}/namespaces/{kube.namespace}/localqueues/{named or 'default'}")
    if not local:
        return Queue(named, None) if named else None
    shared = await kube.get(f"/apis/{api}/clusterqueues/{local['spec']['clusterQueue']}")
    groups = shared["spec"].get("resourceGroups", ()) if shared else ()
    covered = {name for group in groups for name in group["coveredResources"]}
    return Queue(local["metadata"]["name"], covered if shared else None)
