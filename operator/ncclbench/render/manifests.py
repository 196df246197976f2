"""The parts of the manifests that every back end shares, besides the pods."""

from ncclbench.api.base import Json, seconds
from ncclbench.api.names import DOMAINS_ANNOTATION, QUEUE_LABEL
from ncclbench.planning.plan import Plan
from ncclbench.platforms import dra
from ncclbench.platforms.nodes import DeviceSource
from ncclbench.platforms.vendors.nvidia import compute_domain
from ncclbench.render import affinity, pods
from ncclbench.render.identity import Identity

# The launcher's own timeouts come first, because a deadline deletes the pods and their log.
_DEADLINE_MARGIN_SECONDS = 300


def deadline(plan: Plan) -> int:
    # A launcher that is scheduled at the last moment waits for its workers as long again.
    return 2 * seconds(plan.spec.start_timeout) + plan.spec.timeout_seconds + _DEADLINE_MARGIN_SECONDS


def job_metadata(plan: Plan, identity: Identity) -> Json:
    metadata = identity.metadata(own=plan.spec.job_metadata)
    if plan.placement.queue:
        metadata["labels"][QUEUE_LABEL] = plan.placement.queue
    if plan.domains:
        metadata["annotations"][DOMAINS_ANNOTATION] = ",".join(plan.domains)
    return metadata


def affinity_patch(node_affinity: Json | None) -> Json:
    """For a pod template."""
    required = (node_affinity or {}).get(affinity.REQUIRED)
    return {"spec": {"affinity": {"nodeAffinity": {affinity.REQUIRED: required}}}}


def companions(plan: Plan, identity: Identity) -> list[Json]:
    """The objects that the platform's pods need."""
    objects = []
    if plan.platform.compute_domain:
        objects.append(compute_domain(identity.metadata(pods.DOMAIN_CLAIM), plan.spec.node_count))
    if plan.platform.device_class:
        request = _request("nics", DeviceSource(plan.platform.device_class), plan.nics)
        objects.append(_claim_template(identity.metadata(pods.NICS_CLAIM), request))
    for name, suffix in pods.device_claims(plan).items():
        request = _request(name.rpartition("/")[2], plan.claims[name], int(plan.devices[name]))
        objects.append(_claim_template(identity.metadata(suffix), request))
    if plan.isolated:
        own = {"podSelector": {"matchLabels": identity.selector}}
        spec = own | {"policyTypes": ["Ingress"], "ingress": [{"from": [own]}]}
        objects.append(
            {
                "apiVersion": "networking.k8s.io/v1",
                "kind": "NetworkPolicy",
                "metadata": identity.metadata(),
                "spec": spec,
            }
        )
    return objects


def _request(name: str, source: DeviceSource, count: int) -> Json:
    exactly = {"deviceClassName": source.device_class, "allocationMode": "ExactCount", "count": count}
    selectors = {"selectors": [{"cel": {"expression": source.selector}}]} if source.selector else {}
    return {"name": name, "exactly": exactly | selectors}


def _claim_template(metadata: Json, request: Json) -> Json:
    spec = {"spec": {"devices": {"requests": [request]}}}
    return {"apiVersion": dra.API, "kind": "ResourceClaimTemplate", "metadata": metadata, "spec": spec}
