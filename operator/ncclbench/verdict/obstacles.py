"""Why a benchmark is waiting, and how long that is worth it."""

from dataclasses import dataclass

from ncclbench.api.base import Json
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.platforms.nodes import Node, allowed_by
from ncclbench.platforms.vendors import VENDORS
from ncclbench.verdict.notes import Note, note
from ncclbench.verdict.progress import Workload

_IMAGE_FAULTS = ("ErrImagePull", "ImagePullBackOff", "ImageInspectError", "RegistryUnavailable")
_HOPELESS_IMAGE_FAULTS = ("InvalidImageName", "ErrImageNeverPull")
_CONTAINER_FAULTS = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError", "CrashLoopBackOff")
# The kubelet tries three times within this.
_RETRY_SECONDS = 60


@dataclass(frozen=True)
class Obstacle:
    note: Note
    patience: int | None = None
    """Seconds after which it will not clear; None is until startTimeout."""
    outlasts_timeouts: bool = False


def obstacle(
    workload: Workload, events: list[Json], spec: BenchmarkSpec, nodes: list[Node], settled: bool
) -> Obstacle | None:
    """Why the ranks have not started. `events` are the warnings about the job and its pods."""
    for pod in workload.pods:
        if stuck := _stuck_container(pod):
            return stuck
    if workload.lacks_pods(spec.node_count) and (refused := _refusal(events)):
        return refused
    if settled and workload.is_mpijob and not (workload.pods or workload.job.get("status")):
        return Obstacle(_NO_MPI_OPERATOR)
    if workload.unscheduled:
        return Obstacle(unschedulable(workload.unscheduled.get("message", ""), spec, nodes))
    for event in events:
        if event.get("reason") in ("FailedMount", "FailedCreatePodSandBox", "FailedPrepareDynamicResources"):
            remedy = "Read the evidence, and check the node's plugins."
            return Obstacle(
                note("Error", "PodNotStarted", "A node cannot set its pod up", remedy, event.get("message"))
            )
    return None


def _stuck_container(pod: Json) -> Obstacle | None:
    status, node = pod.get("status", {}), pod["spec"].get("nodeName")
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        waiting = container.get("state", {}).get("waiting", {})
        reason, evidence = waiting.get("reason"), waiting.get("message")
        if reason in (*_IMAGE_FAULTS, *_HOPELESS_IMAGE_FAULTS):
            message = f"Node {node} cannot pull image {container.get('image')}"
            found = note(
                "Error", "ImagePullFailed", message, "Check spec.image and spec.imagePullSecrets.", evidence, [node]
            )
            return Obstacle(found, _RETRY_SECONDS if reason in _IMAGE_FAULTS else 0)
        if reason in _CONTAINER_FAULTS:
            message = f"Container {container['name']} on {node} could not start"
            found = note(
                "Error", "ContainerNotStarted", message, "Read the evidence, and check the image.", evidence, [node]
            )
            return Obstacle(found, _RETRY_SECONDS)
    return None


def _refusal(events: list[Json]) -> Obstacle | None:
    reasons = ("FailedCreate", "MPIJobFailed", "ValidationError", "ErrResourceExists")
    return next((refusal(event.get("message", "")) for event in events if event.get("reason") in reasons), None)


def refusal(message: str) -> Obstacle:
    """Why the API server would not take the job or its pods."""
    if "exceeded quota:" in message or "failed quota:" in message:
        remedy = "Raise the namespace's ResourceQuota, or change spec.nodes or spec.resources."
        found = note("Error", "QuotaExceeded", "The namespace's quota does not allow the job", remedy, message)
        return Obstacle(found, 0 if "must specify" in message else None)
    if "violates PodSecurity" in message:
        remedy = "Use a namespace whose pod-security.kubernetes.io/enforce label allows what the evidence lists."
        return Obstacle(note("Error", "PodSecurityRefused", "Pod Security refuses the pods", remedy, message), 0)
    found = note("Error", "JobRefused", f"The cluster refuses the job: {message}", "Correct the spec.", message)
    return Obstacle(found, 0 if "is invalid" in message else _RETRY_SECONDS)


def unschedulable(evidence: str, spec: BenchmarkSpec, nodes: list[Node]) -> Note:
    assert spec.placement
    usable = [
        node
        for node in allowed_by(spec.placement, nodes)
        if node.ready and not node.untolerated(spec.placement.tolerations or [])
    ]
    if (nodes or "no nodes available" in evidence) and len(usable) < spec.node_count:
        message = f"{spec.node_count} nodes are needed and the placement allows {len(usable)} that can take pods"
        return note("Error", "NotEnoughNodes", message, "Add nodes, or change spec.nodes or spec.placement.", evidence)
    if any(f"Insufficient {vendor.resource}" in evidence for vendor in VENDORS.values()):
        message = f"Fewer than {spec.node_count} nodes have {spec.gpus_per_node} free GPUs"
        return note("Error", "NotEnoughGpus", message, "Free some, or lower spec.nodes or spec.gpusPerNode.", evidence)
    message = f"The scheduler cannot place the pods ({evidence.partition('. ')[0]})"
    return note("Error", "Unschedulable", message, "Change spec.placement or spec.resources.", evidence)


def unreadable_log(evidence: str, holds_gpus: bool) -> Obstacle:
    remedy = "Check that the API server reaches the kubelet of the launcher's node."
    found = note("Error", "LogUnavailable", "The launcher's log cannot be read", remedy, evidence)
    return Obstacle(found, 10 if holds_gpus else 300, outlasts_timeouts=True)


def not_saved(evidence: str) -> Note:
    return note("Passed", "NotSaved", "The log or the details could not be saved", "Allow more ConfigMaps.", evidence)


_NO_MPI_OPERATOR = note(
    "Error",
    "MpiOperatorNotRunning",
    "The cluster serves MPIJobs but no controller has acted on ours",
    "Start mpi-operator, or set the chart's value backend to job.",
)
WAITING_FOR_TURN = note(
    "Error",
    "NotEnoughGpus",
    "An earlier benchmark is waiting for the same nodes, so this one has stepped aside",
    "Raise spec.startTimeout, or use a queue.",
)
SLOW_START = note(
    "Error",
    "StartTimeout",
    "The ranks did not start in time",
    "Raise spec.startTimeout; pulling a GPU image can take ten minutes.",
)
