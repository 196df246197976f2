"""The pod templates that both back ends use."""

import json
from math import ceil

from ncclbench.api.base import Json
from ncclbench.api.names import ROLE_LABEL
from ncclbench.launch import paths, runner
from ncclbench.planning.plan import Plan
from ncclbench.render import affinity
from ncclbench.render.identity import Identity

CONTAINER = "nccl-tests"
MULTUS = "k8s.v1.cni.cncf.io/networks"
DOMAIN_CLAIM = "-domain"
NICS_CLAIM = "-nics"
# A sidecar would take over the ranks' ports and outlive them; a pod that is moved loses the run.
_LABELS = {"sidecar.istio.io/inject": "false", "istio.io/dataplane-mode": "none"}
_ANNOTATIONS = {
    "sidecar.istio.io/inject": "false",
    "linkerd.io/inject": "disabled",
    "karpenter.sh/do-not-disrupt": "true",
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
}


def worker(plan: Plan, identity: Identity, command: list[str]) -> Json:
    platform = plan.platform
    template = _template(plan, identity, "worker", command)
    pod, container = template["spec"], template["spec"]["containers"][0]
    template["metadata"]["annotations"] = _networks(plan) | platform.annotations | template["metadata"]["annotations"]
    pod["nodeSelector"] = plan.placement.node_selector
    pod["affinity"] = affinity.of_worker(plan, identity)
    pod["volumes"] += [
        {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": platform.shared_memory}},
        *platform.volumes,
    ]
    # As init containers that keep running, sidecars start first and do not keep the pod alive.
    pod["initContainers"] = [
        _sidecar_resources(plan) | each | {"restartPolicy": "Always"} for each in platform.sidecars
    ]
    if platform.sidecars:  # they undo their changes to the node's network when they stop
        pod["terminationGracePeriodSeconds"] = 20
    pod["runtimeClassName"] = plan.placement.runtime_class_name
    claims = _claims(plan)
    pod["resourceClaims"] = [
        {"name": claim[1:], "resourceClaimTemplateName": identity.name + claim} for claim in claims
    ]
    container["resources"] = unclaimed_resources(plan) | {"claims": [{"name": claim[1:]} for claim in claims]}
    container["env"] = [{"name": "NCCLBENCH_NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]
    container["volumeMounts"] += [{"name": "shm", "mountPath": "/dev/shm"}, *platform.volume_mounts]
    capabilities = {"add": [*runner.of(plan).capabilities, *platform.capabilities]}
    container["securityContext"] = {"capabilities": capabilities, "privileged": platform.privileged or None}
    if platform.host_network:  # as a host port, it keeps two benchmarks off one node
        container["ports"] = [{"name": runner.of(plan).key_name, "containerPort": platform.ssh_port, "protocol": "TCP"}]
    return without_empty(template)


def unclaimed_resources(plan: Plan) -> Json:
    """A worker's requests and limits, without what it claims through DRA."""
    assert plan.spec.resources
    return {
        part: {name: amount for name, amount in amounts.items() if name not in plan.claims}
        for part, amounts in plan.spec.resources.dump().items()
    }


def _sidecar_resources(plan: Plan) -> Json:
    """Where the ranks have a limit, a namespace may insist on one, or fill in one that is too low."""
    limits = {name: amount for name, amount in unclaimed_resources(plan)["limits"].items() if name in ("cpu", "memory")}
    return {"resources": {"requests": {"cpu": "100m", "memory": "256Mi"}, "limits": limits}}


def _claims(plan: Plan) -> list[str]:
    claims = []
    if plan.platform.compute_domain:
        claims.append(DOMAIN_CLAIM)
    if plan.platform.device_class:
        claims.append(NICS_CLAIM)
    return [*claims, *device_claims(plan).values()]


def device_claims(plan: Plan) -> dict[str, str]:
    """Returns the suffix of each resource's claim. Each has its own, as one claim holds at most 32 devices."""
    return {name: f"-devices-{index + 1}" if index else "-devices" for index, name in enumerate(plan.claims)}


def _networks(plan: Plan) -> dict[str, str]:
    platform, annotations = plan.platform, {}
    if platform.multus_network:
        annotations[MULTUS] = ",".join([platform.multus_network] * plan.nics)
    if platform.gke_networks:
        networks = {"eth0": "default"} | platform.gke_networks
        interfaces = [{"interfaceName": name, "network": network} for name, network in networks.items()]
        annotations["networking.gke.io/default-interface"] = "eth0"
        annotations["networking.gke.io/interfaces"] = json.dumps(interfaces)
    return annotations


def launcher(plan: Plan, identity: Identity, command: list[str]) -> Json:
    template = _template(plan, identity, "launcher", command)
    pod = template["spec"]
    # On the workers' kind of node, which runs the image's architecture and has pulled it already.
    pod["nodeSelector"] = plan.placement.node_selector
    pod["affinity"] = affinity.of_launcher(plan)
    # It holds two ssh connections to each worker.
    memory = f"{512 + 8 * plan.spec.node_count}Mi"
    millicores = max(100, plan.spec.node_count // 2)
    requests = {"cpu": f"{millicores}m", "memory": memory}
    pod["containers"][0]["resources"] = {"requests": requests, "limits": {"memory": memory}}
    worker_limits = (plan.spec.resources and plan.spec.resources.limits) or {}
    if "cpu" in worker_limits:
        pod["containers"][0]["resources"]["limits"]["cpu"] = str(ceil(millicores / 1000))  # a quota may ask for one
    return without_empty(template)


def _template(plan: Plan, identity: Identity, role: str, command: list[str]) -> Json:
    spec, marks = plan.spec, identity.marks(plan.spec.pod_metadata)
    container = {
        "name": CONTAINER,
        "image": spec.image,
        "imagePullPolicy": spec.image_pull_policy,
        "command": command,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "ncclbench", "mountPath": paths.STATE}],
    }
    host_network = {"hostNetwork": True, "dnsPolicy": "ClusterFirstWithHostNet"} if plan.platform.host_network else {}
    return {
        "metadata": {
            "labels": _LABELS | marks["labels"] | {ROLE_LABEL: role},
            "annotations": _ANNOTATIONS | marks["annotations"],
        },
        "spec": {
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "serviceAccountName": plan.service_account or None,
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 5,
            **host_network,
            "priorityClassName": plan.placement.priority_class_name,
            "schedulerName": plan.placement.scheduler_name,
            "imagePullSecrets": [secret.dump() for secret in spec.image_pull_secrets or ()],
            "tolerations": [toleration.dump() for toleration in plan.placement.tolerations or ()],
            "volumes": [{"name": "ncclbench", "emptyDir": {"sizeLimit": "256Mi"}}],
            "containers": [container],
        },
    }


def without_empty(tree: Json) -> Json:
    """Drops fields that say nothing, so that the manifests read as if written by hand."""
    pruned = {}
    for key, value in tree.items():
        if isinstance(value, dict):
            value = without_empty(value)
        elif isinstance(value, list):
            value = [without_empty(item) if isinstance(item, dict) else item for item in value]
        if value not in (None, [], {}) or (key == "emptyDir" and value == {}):
            pruned[key] = value
    return pruned
