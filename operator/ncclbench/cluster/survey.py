"""Looks at a cluster with the user's own rights, and changes nothing."""

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.names import API_VERSION
from ncclbench.backends import BACKENDS
from ncclbench.cluster.inventory import running_pods
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.doctor.checks import ClusterSurvey
from ncclbench.platforms.nodes import Node, holds_gpus
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors.nvidia import COMPUTE_DOMAIN_API


async def operators(kube: Kube) -> list[Json] | None:
    """The operator's Deployments; None where we may not list them."""
    try:
        return await kube.items("/apis/apps/v1/deployments", labelSelector="app.kubernetes.io/name=ncclbench")
    except ApiError as error:
        if error.status != 403:
            raise
        return None


def any_is_ready(deployments: list[Json]) -> bool:
    return any(each["status"].get("readyReplicas") for each in deployments)


async def survey(kube: Kube, settings: Settings | None) -> ClusterSurvey:
    deployments = await operators(kube)
    if deployments and not settings:
        metadata = deployments[0]["metadata"]
        if values := await kube.get(f"/api/v1/namespaces/{metadata['namespace']}/configmaps/{metadata['name']}"):
            settings = Settings.of(documents.load_all(values["data"]["values.yaml"].encode())[0])
    return ClusterSurvey(
        nodes=[Node.of(body) async for body in kube.each("/api/v1/nodes")],
        busy={pod["spec"]["nodeName"] async for pod in running_pods(kube) if holds_gpus(pod)},
        settings=settings or Settings(),
        has_crds=await kube.serves(API_VERSION, NcclBenchmark.plural),
        operator_ready=None if deployments is None else any_is_ready(deployments),
        backends={name for name, backend in BACKENDS.items() if await kube.serves(backend.api_version, backend.plural)},
        serves_compute_domains=await kube.serves(COMPUTE_DOMAIN_API, "computedomains"),
        namespace=await kube.get(f"/api/v1/namespaces/{kube.namespace}") or {},
    )
