"""Offers a plan's real job and pods to the API server, which runs every policy on them and stores nothing."""

import secrets

from ncclbench.api.base import Json, quantity_value
from ncclbench.api.resource import ObjectMeta
from ncclbench.backends import candidates
from ncclbench.backends.protocol import Backend
from ncclbench.cluster.kube import ApiError, Kube, collection_path
from ncclbench.doctor.facts import DryRun
from ncclbench.launch import keys
from ncclbench.planning.plan import Plan
from ncclbench.render.identity import Identity


async def of_plan(kube: Kube, plan: Plan, backend: Backend, wanted: str) -> DryRun:
    """`wanted` is the chart's value `backend`."""
    identity = Identity(ObjectMeta(name=f"doctor-{secrets.token_hex(3)}", namespace=kube.namespace))
    manifests = backend.render(plan, identity, keys.generate)
    pods = [_pod(template, identity) for template in manifests.pod_templates]
    worker, *_ = replies = [await _offer(kube, body) for body in (*pods, manifests.job)]
    refusals = [str(each) for each in replies if isinstance(each, ApiError) and not _is_not_our_right(each)]
    last_resort = candidates(wanted)[-1]
    if backend is not last_resort and any("strict decoding error" in each for each in refusals):
        return await of_plan(kube, plan, last_resort, wanted)  # as the operator would
    if isinstance(worker, ApiError):
        return DryRun(refusals, is_allowed=not _is_not_our_right(worker))
    limit = worker["spec"]["containers"][0].get("resources", {}).get("limits", {}).get("cpu")
    return DryRun(refusals, cpu_limit=quantity_value(limit) if limit else None)


def _pod(template: Json, identity: Identity) -> Json:
    metadata = template["metadata"] | {"name": identity.name, "namespace": identity.benchmark.namespace}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}


async def _offer(kube: Kube, body: Json) -> Json | ApiError:
    try:
        return await kube.request("POST", collection_path(body), body, dryRun="All", fieldValidation="Strict")
    except ApiError as error:
        if not error.status:
            raise
        return error


def _is_not_our_right(error: ApiError) -> bool:
    return error.status == 403 and "cannot create resource" in str(error)
