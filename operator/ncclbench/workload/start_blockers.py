"""Why a benchmark is waiting, and how long that is worth it."""

from dataclasses import dataclass

from ncclbench.api.codes import Code
from ncclbench.api.placement import Placement
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.platforms.nodes import Node, allowed_by
from ncclbench.platforms.vendors import VENDORS
from ncclbench.workload.job_state import JobState, PodState, WarningEvent

# Kubernetes' own reasons, of containers and of Events.
_IMAGE_FAULTS = ("ErrImagePull", "ImagePullBackOff", "ImageInspectError", "RegistryUnavailable")
_HOPELESS_IMAGE_FAULTS = ("InvalidImageName", "ErrImageNeverPull")
_CONTAINER_FAULTS = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError", "CrashLoopBackOff")
_REFUSALS = ("FailedCreate", "MPIJobFailed", "ValidationError", "ErrResourceExists")
_SET_UP_FAULTS = ("FailedMount", "FailedCreatePodSandBox", "FailedPrepareDynamicResources")
# The kubelet tries three times within this.
_RETRY_SECONDS = 60

WAITING_FOR_TURN = finding(
    Code.NotEnoughGpus,
    "An earlier benchmark is waiting for the same nodes, so this one has stepped aside",
    remedy="Raise spec.startTimeout, or use a queue.",
)
SLOW_START = finding(Code.StartTimeout, "The ranks did not start in time")


@dataclass(frozen=True)
class Obstacle:
    note: OutcomeFinding
    patience: int | None = None
    """Seconds after which it will not clear; None is until startTimeout."""
    outlasts_timeouts: bool = False


def obstacle(
    job: JobState, events: list[WarningEvent], spec: BenchmarkSpec, nodes: list[Node], settled: bool
) -> Obstacle | None:
    """Why the ranks have not started. `events` are the warnings about the job and its pods."""
    for pod in job.pods:
        if stuck := _stuck_container(pod):
            return stuck
    if job.lacks_pods(spec.node_count) and (refused := _first_of(events, _REFUSALS)):
        return refusal(refused.message or "")
    if settled and job.unattended:
        return Obstacle(job.unattended)
    if job.unscheduled is not None:
        return Obstacle(unschedulable(job.unscheduled, spec, nodes))
    if fault := _first_of(events, _SET_UP_FAULTS):
        return Obstacle(finding(Code.PodNotStarted, "A node cannot set its pod up", evidence=fault.message))
    return None


def _first_of(events: list[WarningEvent], reasons: tuple[str, ...]) -> WarningEvent | None:
    return next((event for event in events if event.reason in reasons), None)


def _stuck_container(pod: PodState) -> Obstacle | None:
    for container in pod.waiting:
        if container.reason in (*_IMAGE_FAULTS, *_HOPELESS_IMAGE_FAULTS):
            message = f"Node {pod.node} cannot pull image {container.image}"
            found = finding(Code.ImagePullFailed, message, evidence=container.message, nodes=[pod.node])
            return Obstacle(found, _RETRY_SECONDS if container.reason in _IMAGE_FAULTS else 0)
        if container.reason in _CONTAINER_FAULTS:
            message = f"Container {container.name} on {pod.node} could not start"
            found = finding(Code.ContainerNotStarted, message, evidence=container.message, nodes=[pod.node])
            return Obstacle(found, _RETRY_SECONDS)
    return None


def refusal(message: str) -> Obstacle:
    """Why the API server would not take the job or its pods."""
    if "exceeded quota:" in message or "failed quota:" in message:
        found = finding(Code.QuotaExceeded, "The namespace's quota does not allow the job", evidence=message)
        return Obstacle(found, 0 if "must specify" in message else None)
    if "violates PodSecurity" in message:
        return Obstacle(finding(Code.PodSecurityRefused, "Pod Security refuses the pods", evidence=message), 0)
    found = finding(Code.JobRefused, f"The cluster refuses the job: {message}", evidence=message)
    return Obstacle(found, 0 if "is invalid" in message else _RETRY_SECONDS)


def unschedulable(evidence: str, spec: BenchmarkSpec, nodes: list[Node]) -> OutcomeFinding:
    placement = spec.placement or Placement()
    usable = [
        node
        for node in allowed_by(placement, nodes)
        if node.ready and not node.untolerated(placement.tolerations or [])
    ]
    if (nodes or "no nodes available" in evidence) and len(usable) < spec.node_count:
        message = f"{spec.node_count} nodes are needed and the placement allows {len(usable)} that can take pods"
        return finding(Code.NotEnoughNodes, message, evidence=evidence)
    if any(f"Insufficient {vendor.resource}" in evidence for vendor in VENDORS.values()):
        message = f"Fewer than {spec.node_count} nodes have {spec.gpus_per_node} free GPUs"
        return finding(Code.NotEnoughGpus, message, evidence=evidence)
    message = f"The scheduler cannot place the pods ({evidence.partition('. ')[0]})"
    return finding(Code.Unschedulable, message, evidence=evidence)


def unreadable_log(evidence: str, holds_gpus: bool) -> Obstacle:
    found = finding(Code.LogUnavailable, "The launcher's log cannot be read", evidence=evidence)
    return Obstacle(found, 10 if holds_gpus else 300, outlasts_timeouts=True)
