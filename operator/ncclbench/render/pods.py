"""The pod templates that both back ends use."""

import json

from ncclbench.api.base import Json
from ncclbench.api.names import HOSTNAME_LABEL, ROLE_LABEL
from ncclbench.render.identity import Identity
from ncclbench.render.plan import Plan
from ncclbench.render.script import STATE_PATH

CONTAINER = "nccl-tests"
MULTUS = "k8s.v1.cni.cncf.io/networks"
DOMAIN_CLAIM, NICS_CLAIM = "-domain", "-nics"
# A sidecar would take over the ranks' ports and outlive them; a pod that is moved loses the run.
_LABELS = {"sidecar.istio.io/inject": "false"}
_ANNOTATIONS = {
    "sidecar.istio.io/inject": "false",
    "karpenter.sh/do-not-disrupt": "true",
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
}


def worker(plan: Plan, identity: Identity, command: list[str]) -> Json:
    platform = plan.platform
    assert plan.spec.resources
    template = _template(plan, identity, "worker", command)
    pod, container = template["spec"], template["spec"]["containers"][0]
    template["metadata"]["annotations"] = _networks(plan) | platform.annotations | template["metadata"]["annotations"]
    pod["nodeSelector"] = plan.placement.node_selector
    pod["affinity"] = _affinity(plan, identity)
    pod["volumes"] += [
        {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": platform.shared_memory}},
        *platform.volumes,
    ]
    # As init containers that keep running, sidecars start first and do not keep the pod alive.
    pod["initContainers"] = [sidecar | {"restartPolicy": "Always"} for sidecar in platform.sidecars]
    claims = _claims(plan)
    pod["resourceClaims"] = [
        {"name": claim[1:], "resourceClaimTemplateName": identity.name + claim} for claim in claims
    ]
    container["resources"] = plan.spec.resources.dump() | {"claims": [{"name": claim[1:]} for claim in claims]}
    container["env"] = [{"name": "NCCLBENCH_NODE", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}}]
    container["volumeMounts"] += [{"name": "shm", "mountPath": "/dev/shm"}, *platform.volume_mounts]
    # sshd needs SYS_CHROOT, which CRI-O does not grant by default.
    capabilities = {"add": ["SYS_CHROOT", *platform.capabilities]}
    container["securityContext"] = {"capabilities": capabilities, "privileged": platform.privileged or None}
    if platform.host_network:  # as a host port, it keeps two benchmarks off one node
        container["ports"] = [{"name": "ssh", "containerPort": platform.ssh_port, "protocol": "TCP"}]
    return without_empty(template)


def _claims(plan: Plan) -> list[str]:
    claims = []
    if plan.platform.compute_domain:
        claims.append(DOMAIN_CLAIM)
    if plan.platform.device_class:
        claims.append(NICS_CLAIM)
    return claims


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
    pod["affinity"] = {"nodeAffinity": _node_affinity(plan)}
    # It holds two ssh connections to each worker.
    memory = f"{512 + 8 * plan.spec.node_count}Mi"
    pod["containers"][0]["resources"] = {"requests": {"cpu": "100m", "memory": memory}, "limits": {"memory": memory}}
    worker_limits = (plan.spec.resources and plan.spec.resources.limits) or {}
    if "cpu" in worker_limits:
        pod["containers"][0]["resources"]["limits"]["cpu"] = "1"  # for namespaces whose quota asks for one
    return without_empty(template)


def _template(plan: Plan, identity: Identity, role: str, command: list[str]) -> Json:
    spec, marks = plan.spec, identity.marks(plan.spec.pod_metadata)
    container = {
        "name": CONTAINER,
        "image": spec.image,
        "imagePullPolicy": spec.image_pull_policy,
        "command": command,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "volumeMounts": [{"name": "ncclbench", "mountPath": STATE_PATH}],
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


def _affinity(plan: Plan, identity: Identity) -> Json:
    def workers(key: str) -> Json:
        return {"topologyKey": key, "labelSelector": {"matchLabels": identity.selector | {ROLE_LABEL: "worker"}}}

    key = plan.placement.topology_key
    is_turned_off = plan.platform.topology_key and not key
    near = [] if is_turned_off else plan.platform.network_levels
    return {
        "nodeAffinity": _node_affinity(plan),
        "podAffinity": {
            "requiredDuringSchedulingIgnoredDuringExecution": [workers(key)] if key else [],
            "preferredDuringSchedulingIgnoredDuringExecution": [
                {"weight": 100, "podAffinityTerm": workers(level)} for level in near if level != key
            ],
        },
        "podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [workers(HOSTNAME_LABEL)]},
    }


def _node_affinity(plan: Plan) -> Json:
    placement = plan.placement
    affinity = placement.node_affinity.dump() if placement.node_affinity else {}
    if placement.node_names:
        required = affinity.setdefault("requiredDuringSchedulingIgnoredDuringExecution", {"nodeSelectorTerms": [{}]})
        # A field can be compared with only one value, and a node's hostname label may differ from its name.
        required["nodeSelectorTerms"] = [
            term | {"matchFields": [*term.get("matchFields", []), _is_named(name)]}
            for term in required["nodeSelectorTerms"]
            for name in placement.node_names
        ]
    return affinity


def _is_named(name: str) -> Json:
    return {"key": "metadata.name", "operator": "In", "values": [name]}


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
