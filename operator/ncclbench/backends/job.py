"""The built-in back end: an Indexed Job with a headless Service, whose first worker also launches."""

from collections.abc import Callable

from ncclbench.api import benchmark
from ncclbench.api.base import Json
from ncclbench.backends import parsing
from ncclbench.backends.protocol import Manifests
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.render import manifests, pods, script
from ncclbench.render.identity import Identity
from ncclbench.render.keys import KeyPair
from ncclbench.render.plan import Plan
from ncclbench.workload.job_state import JobState

SERVICE_SUFFIX = "-ranks"


class JobBackend:
    name: benchmark.Backend = "job"
    api_version = "batch/v1"
    kind = "Job"
    plural = "jobs"

    def not_installed(self) -> OutcomeFinding | None:
        return None

    def render(self, plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> Manifests:
        secret = _secret(identity, make_keys())
        spec = {
            "completionMode": "Indexed",
            "completions": plan.spec.nodes,
            "parallelism": plan.spec.nodes,
            # With backoffLimit instead, one failed worker would have the launcher deleted, and its log with it.
            "backoffLimitPerIndex": 0,
            "activeDeadlineSeconds": manifests.deadline(plan),
            "template": _template(plan, identity, secret["metadata"]["name"]),
        }
        metadata = manifests.job_metadata(plan, identity)
        job = {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata, "spec": spec}
        return Manifests(job, [*manifests.companions(plan, identity), secret, _service(identity)])

    def observe(self, job: Json, pods: list[Json]) -> JobState:
        is_suspended = bool(job["spec"].get("suspend"))
        return parsing.job_state(job, [parsing.pod_state(pod, _is_launcher(pod)) for pod in pods], is_suspended)

    def suspend(self, suspended: bool) -> Json:
        return {"suspend": suspended}


def worker_and_launcher(plan: Plan, job: str) -> list[str]:
    start = f"""if [ "$JOB_COMPLETION_INDEX" != 0 ]; then
  worker
  exit
fi
worker >$state/worker.log 2>&1 &
hostfile=$state/hostfile
awk -v "nodes=$nodes" -v "slots=$slots" \\
  'BEGIN {{ for (i = 0; i < nodes; i++) print "{job}-" i ".{job}{SERVICE_SUFFIX} slots=" slots }}' >$hostfile
launcher"""
    return script.launcher_with(plan, start, also_worker=True)


def _template(plan: Plan, identity: Identity, secret_name: str) -> Json:
    template = pods.worker(plan, identity, worker_and_launcher(plan, identity.name))
    pod = template["spec"]
    pod["subdomain"] = identity.name + SERVICE_SUFFIX
    pod["volumes"].append({"name": "ssh", "secret": {"secretName": secret_name}})
    pod["containers"][0]["volumeMounts"].append({"name": "ssh", "mountPath": script.KEYS_PATH, "readOnly": True})
    return template


def _secret(identity: Identity, keys: KeyPair) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        # With the UID in its name, it cannot be a Secret that somebody else made.
        "metadata": identity.metadata(f"-ssh-{identity.benchmark.uid or 'ncclbench'}"),
        "immutable": True,
        "stringData": {"id_rsa": keys.private, "id_rsa.pub": keys.public, "authorized_keys": keys.public},
    }


def _service(identity: Identity) -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": identity.metadata(SERVICE_SUFFIX),
        "spec": {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": identity.selector},
    }


def _is_launcher(pod: Json) -> bool:
    return bool(pod["metadata"].get("annotations", {}).get("batch.kubernetes.io/job-completion-index") == "0")
