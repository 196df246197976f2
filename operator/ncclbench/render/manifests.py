"""The objects of each back end. The job comes last, after what its pods need."""

from collections.abc import Callable

from ncclbench.api.base import Json, seconds
from ncclbench.api.benchmark import Backend
from ncclbench.api.names import QUEUE_LABEL
from ncclbench.api.placement import SchedulingPolicy
from ncclbench.platforms.vendors.nvidia import compute_domain
from ncclbench.render import pods, script
from ncclbench.render.identity import Identity
from ncclbench.render.keys import KeyPair
from ncclbench.render.plan import Plan

MPIJOB_API = "kubeflow.org/v2beta1"
# The launcher's own timeouts come first, because a deadline deletes the pods and their log.
_DEADLINE_MARGIN_SECONDS = 300


def for_backend(backend: Backend, plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> list[Json]:
    return for_mpijob(plan, identity) if backend == "mpijob" else for_job(plan, identity, make_keys())


def for_mpijob(plan: Plan, identity: Identity) -> list[Json]:
    def replicas(count: int, template: Json) -> Json:
        return {"replicas": count, "restartPolicy": template["spec"].pop("restartPolicy"), "template": template}

    placement = plan.placement
    gang = {"priorityClass": placement.priority_class_name} | (placement.scheduling_policy or SchedulingPolicy()).dump()
    run_policy = {"cleanPodPolicy": "Running", "backoffLimit": 0, "activeDeadlineSeconds": _deadline(plan)}
    spec = {
        "slotsPerWorker": plan.spec.gpus_per_node,
        "sshAuthMountPath": script.KEYS_PATH,
        "runPolicy": pods.without_empty(run_policy | {"schedulingPolicy": gang}),
        "mpiReplicaSpecs": {
            "Launcher": replicas(1, pods.launcher(plan, identity, script.launcher(plan))),
            "Worker": replicas(plan.spec.node_count, pods.worker(plan, identity, script.worker(plan))),
        },
    }
    job = {"apiVersion": MPIJOB_API, "kind": "MPIJob", "metadata": _job_metadata(plan, identity), "spec": spec}
    return [*_companions(plan, identity), job]


def for_job(plan: Plan, identity: Identity, keys: KeyPair) -> list[Json]:
    # With the UID in its name, it cannot be a Secret that somebody else made.
    metadata = identity.metadata(f"-ssh-{identity.benchmark.uid or 'ncclbench'}")
    secret = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": metadata,
        "immutable": True,
        "stringData": {"id_rsa": keys.private, "id_rsa.pub": keys.public, "authorized_keys": keys.public},
    }
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": identity.metadata(script.SERVICE_SUFFIX),
        "spec": {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": identity.selector},
    }
    template = pods.worker(plan, identity, script.worker_and_launcher(plan, identity.name))
    pod = template["spec"]
    pod["subdomain"] = identity.name + script.SERVICE_SUFFIX
    pod["volumes"].append({"name": "ssh", "secret": {"secretName": metadata["name"]}})
    pod["containers"][0]["volumeMounts"].append({"name": "ssh", "mountPath": script.KEYS_PATH, "readOnly": True})
    spec = {
        "completionMode": "Indexed",
        "completions": plan.spec.nodes,
        "parallelism": plan.spec.nodes,
        # With backoffLimit instead, one failed worker would have the launcher deleted, and its log with it.
        "backoffLimitPerIndex": 0,
        "activeDeadlineSeconds": _deadline(plan),
        "template": template,
    }
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": _job_metadata(plan, identity), "spec": spec}
    return [*_companions(plan, identity), secret, service, job]


def _deadline(plan: Plan) -> int:
    # A launcher that is scheduled at the last moment waits for its workers as long again.
    return 2 * seconds(plan.spec.start_timeout) + plan.spec.timeout_seconds + _DEADLINE_MARGIN_SECONDS


def _job_metadata(plan: Plan, identity: Identity) -> Json:
    metadata = identity.metadata(own=plan.spec.job_metadata)
    if plan.placement.queue:
        metadata["labels"][QUEUE_LABEL] = plan.placement.queue
    return metadata


def _companions(plan: Plan, identity: Identity) -> list[Json]:
    objects = []
    if plan.platform.compute_domain:
        objects.append(compute_domain(identity.metadata(pods.DOMAIN_CLAIM), plan.spec.node_count))
    if plan.platform.device_class:
        exactly = {"deviceClassName": plan.platform.device_class, "allocationMode": "ExactCount", "count": plan.nics}
        objects.append(
            {
                "apiVersion": "resource.k8s.io/v1",
                "kind": "ResourceClaimTemplate",
                "metadata": identity.metadata(pods.NICS_CLAIM),
                "spec": {"spec": {"devices": {"requests": [{"name": "nics", "exactly": exactly}]}}},
            }
        )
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
