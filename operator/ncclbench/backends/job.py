"""The built-in back end: an Indexed Job with a headless Service, whose first worker also launches."""

from collections.abc import Callable

from ncclbench.api import benchmark
from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.placement import SchedulingPolicy
from ncclbench.api.result import Finding
from ncclbench.backends import parsing
from ncclbench.backends.protocol import Manifests
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.launch import paths, runner, script
from ncclbench.launch.keys import KeyPair
from ncclbench.planning.plan import Plan
from ncclbench.render import manifests, pods
from ncclbench.render.identity import Identity
from ncclbench.workload.job_state import JobState

SERVICE_SUFFIX = "-ranks"
_VOLCANO = "volcano"


class JobBackend:
    name: benchmark.Backend = "job"
    api_version = "batch/v1"
    kind = "Job"
    plural = "jobs"
    lease: str | None = None

    def not_installed(self) -> OutcomeFinding | None:
        return None

    def render(self, plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> Manifests:
        secret = _secret(plan, identity, make_keys)
        template = _template(plan, identity, secret["metadata"]["name"])
        spec = {
            "completionMode": "Indexed",
            "completions": plan.spec.nodes,
            "parallelism": plan.spec.nodes,
            # With backoffLimit instead, one failed worker would have the launcher deleted, and its log with it.
            "backoffLimitPerIndex": 0,
            "activeDeadlineSeconds": manifests.deadline(plan),
            "template": template,
        }
        metadata = manifests.job_metadata(plan, identity)
        metadata["annotations"] = _volcano_group(plan) | metadata["annotations"]
        job = {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata, "spec": spec}
        return Manifests(
            job, [*manifests.companions(plan, identity), secret, _service(identity)], [template], _warnings(plan)
        )

    def observe(self, job: Json, pods: list[Json]) -> JobState:
        is_suspended = bool(job["spec"].get("suspend"))
        return parsing.job_state(job, [parsing.pod_state(pod, _is_launcher(pod)) for pod in pods], is_suspended)

    def suspend(self, suspended: bool) -> Json:
        return {"suspend": suspended}

    def move(self, node_affinity: Json | None) -> list[tuple[str, Json]]:
        # The API server lets the affinity change only in a Job that seems never to have started.
        template = manifests.affinity_patch(node_affinity)
        return [("/status", {"status": {"startTime": None}}), ("", {"spec": {"template": template}})]


def _template(plan: Plan, identity: Identity, secret_name: str) -> Json:
    template = pods.worker(plan, identity, script.indexed_worker(plan, identity.name, identity.name + SERVICE_SUFFIX))
    template["metadata"]["annotations"] = _volcano_group(plan) | template["metadata"]["annotations"]
    pod = template["spec"]
    pod["subdomain"] = identity.name + SERVICE_SUFFIX
    name = runner.of(plan).key_name
    pod["volumes"].append({"name": name, "secret": {"secretName": secret_name}})
    pod["containers"][0]["volumeMounts"].append({"name": name, "mountPath": paths.secret(name), "readOnly": True})
    return template


def _volcano_group(plan: Plan) -> dict[str, str]:
    """Without these, Volcano schedules each pod of a Job by itself. Source: its pg_controller_handler.go."""
    if plan.placement.scheduler_name != _VOLCANO:
        return {}
    policy, nodes = plan.placement.scheduling_policy or SchedulingPolicy(), plan.spec.node_count
    group = {"scheduling.volcano.sh/group-min-member": str(min(policy.min_available or nodes, nodes))}
    return group | ({"scheduling.volcano.sh/queue-name": policy.queue} if policy.queue else {})


def _warnings(plan: Plan) -> list[Finding]:
    if not plan.placement.scheduling_policy or plan.placement.scheduler_name == _VOLCANO:
        return []
    return [finding(Code.NoGangScheduling, "The built-in Job ignores placement.schedulingPolicy").finding]


def _secret(plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> Json:
    chosen = runner.of(plan)
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        # With the UID in its name, it cannot be a Secret that somebody else made.
        "metadata": identity.metadata(f"-{chosen.key_name}-{identity.benchmark.uid or 'ncclbench'}"),
        "immutable": True,
        **chosen.secret(make_keys),
    }


def _service(identity: Identity) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": identity.metadata(SERVICE_SUFFIX),
        "spec": {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": identity.selector},
    }


def _is_launcher(pod: Json) -> bool:
    return bool(pod["metadata"].get("annotations", {}).get(parsing.INDEX_ANNOTATION) == "0")
