"""An MPIJob of kubeflow/mpi-operator, which makes the keys, the host file and a launcher pod of its own."""

from collections.abc import Callable
from dataclasses import replace

from ncclbench.api import benchmark
from ncclbench.api.base import Json
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import ROLE_LABEL
from ncclbench.api.placement import SchedulingPolicy
from ncclbench.backends import parsing
from ncclbench.backends.protocol import Manifests
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.launch import paths, runner, script
from ncclbench.launch.keys import KeyPair
from ncclbench.planning.plan import Plan
from ncclbench.render import manifests, pods
from ncclbench.render.identity import Identity
from ncclbench.workload.job_state import JobState

MPIJOB_API = "kubeflow.org/v2beta1"


class MpiJobBackend:
    name: benchmark.Backend = "mpijob"
    api_version = MPIJOB_API
    kind = "MPIJob"
    plural = "mpijobs"
    lease: str | None = "mpi-operator"

    def not_installed(self) -> OutcomeFinding | None:
        return finding(Code.MpiOperatorMissing, "The cluster does not serve MPIJob v2beta1")

    def render(self, plan: Plan, identity: Identity, make_keys: Callable[[], KeyPair]) -> Manifests:
        if plan.spec.runs_torch:
            raise PlanError(Code.NotForThisRunner, "Runner torch has no use for an MPIJob; use the back end job.")
        worker = pods.worker(plan, identity, script.worker(plan))
        launcher = pods.launcher(plan, identity, script.launcher(plan, "/etc/mpi/hostfile"))
        spec = {
            "slotsPerWorker": plan.spec.gpus_per_node,
            "sshAuthMountPath": paths.secret(runner.of(plan).key_name),
            "runPolicy": _run_policy(plan),
            "mpiReplicaSpecs": {
                "Launcher": _replicas(1, launcher),
                "Worker": _replicas(plan.spec.node_count, worker),
            },
        }
        if _launcher_must_wait(plan):
            spec["launcherCreationPolicy"] = "WaitForWorkersReady"
        metadata = manifests.job_metadata(plan, identity)
        job = {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata, "spec": spec}
        return Manifests(job, manifests.companions(plan, identity), [worker, launcher])

    def observe(self, job: Json, pods: list[Json]) -> JobState:
        is_suspended = bool(job["spec"].get("runPolicy", {}).get("suspend"))
        state = parsing.job_state(job, [parsing.pod_state(pod, _is_launcher(pod)) for pod in pods], is_suspended)
        return replace(
            state,
            launcher_job=f"{state.name}-launcher",
            removes_workers=True,
            unattended=None if pods or job.get("status") else _no_controller(),
        )

    def suspend(self, suspended: bool) -> Json:
        return {"runPolicy": {"suspend": suspended}}

    def move(self, node_affinity: Json | None) -> list[tuple[str, Json]]:
        worker = {"template": manifests.affinity_patch(node_affinity)}
        return [("", {"spec": {"mpiReplicaSpecs": {"Worker": worker}}})]


def _launcher_must_wait(plan: Plan) -> bool:
    """Or an autoscaler may start a GPU node for the launcher alone. A queue or a gang wants all pods at once."""
    placement = plan.placement
    is_gang = placement.queue or placement.scheduling_policy or placement.scheduler_name
    return plan.needs_new_nodes and not plan.pool.nodes and not is_gang


def _replicas(count: int, template: Json) -> Json:
    return {"replicas": count, "restartPolicy": template["spec"].pop("restartPolicy"), "template": template}


def _run_policy(plan: Plan) -> Json:
    placement = plan.placement
    gang = {"priorityClass": placement.priority_class_name} | (placement.scheduling_policy or SchedulingPolicy()).dump()
    policy = {"cleanPodPolicy": "Running", "backoffLimit": 0, "activeDeadlineSeconds": manifests.deadline(plan)}
    return pods.without_empty(policy | {"schedulingPolicy": gang})


def _is_launcher(pod: Json) -> bool:
    return bool(pod["metadata"]["labels"].get(ROLE_LABEL) == "launcher")


def _no_controller() -> OutcomeFinding:
    return finding(Code.MpiOperatorNotRunning, "The cluster serves MPIJobs but no controller has acted on ours")
