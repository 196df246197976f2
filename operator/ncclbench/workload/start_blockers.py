"""Why a benchmark is waiting, and how long that is worth it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.placement import Placement
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.findings.finding import OutcomeFinding, clipped, finding
from ncclbench.platforms.nodes import Node, allowed_by
from ncclbench.platforms.vendors import VENDORS
from ncclbench.workload.job_state import JobState, PodState, WaitingContainer, WarningEvent

# Kubernetes' own reasons, of containers and of Events.
_IMAGE_FAULTS = ("ErrImagePull", "ImagePullBackOff", "ImageInspectError", "RegistryUnavailable")
_HOPELESS_IMAGE_FAULTS = ("InvalidImageName", "ErrImageNeverPull")
_CONTAINER_FAULTS = ("CreateContainerConfigError", "CreateContainerError", "RunContainerError", "CrashLoopBackOff")
_REFUSALS = ("FailedCreate", "MPIJobFailed", "ValidationError", "ErrResourceExists")
# A job's controller reports these like refusals.
_OUTAGE = re.compile(
    r'failed calling webhook|Post "https?://|etcdserver: |too many requests|unable to handle the request|Timeout: '
    r"|HTTP paths have been installed|not yet ready to handle request"
)
_SET_UP_FAULTS = ("FailedMount", "FailedCreatePodSandBox", "FailedPrepareDynamicResources")
# A registry's final answers. After any other, the reason stays on the pod all through a retry that is going well.
_NO_SUCH_IMAGE = re.compile(
    r"not found|manifest unknown|name unknown|does not exist|denied|unauthorized|authoriz\w+ (failed|required)"
    r"|403 forbidden|no such host|x509|no basic auth|no match(ing manifest)? for",
    re.IGNORECASE,
)
# The kubelet tries three times within this.
_RETRY_SECONDS, _MOST_PULLS = 60, 3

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
    aside: str = ""
    """For the status message, while it waits."""


def obstacle(
    job: JobState,
    events: list[WarningEvent],
    spec: BenchmarkSpec,
    nodes: list[Node],
    is_overdue: bool,
    shortfall: OutcomeFinding | None = None,
    idle: Sequence[str] = (),
) -> Obstacle | None:
    """Why the ranks have not started. `events` are the warnings about the job and its pods."""
    for pod in job.pods:
        if stuck := _stuck_container(pod, events):
            return stuck
    if job.lacks_pods(spec.node_count) and (refused := _first_of(events, _REFUSALS)):
        return refusal(refused.message or "")
    if is_overdue and job.unattended:
        return Obstacle(job.unattended)
    if job.unscheduled is not None:
        return Obstacle(unschedulable(job.unscheduled, spec, nodes, shortfall, idle))
    if fault := _first_of(events, _SET_UP_FAULTS):
        return Obstacle(finding(Code.PodNotStarted, "A node cannot set its pod up", evidence=fault.message))
    return None


def _first_of(events: list[WarningEvent], reasons: tuple[str, ...]) -> WarningEvent | None:
    # mpi-operator reports its own race with its cache, which passes.
    lasting = (event for event in events if not (event.message or "").endswith("already exists"))
    return next((event for event in lasting if event.reason in reasons), None)


def _stuck_container(pod: PodState, events: list[WarningEvent]) -> Obstacle | None:
    for container in pod.waiting:
        if container.reason in (*_IMAGE_FAULTS, *_HOPELESS_IMAGE_FAULTS):
            message = f"Node {pod.node} cannot pull image {container.image}"
            found = finding(Code.ImagePullFailed, message, evidence=container.message, nodes=[pod.node])
            return Obstacle(found, _patience_for_image(container, [e for e in events if e.subject_uid == pod.uid]))
        if container.reason in _CONTAINER_FAULTS:
            message = f"Container {container.name} on {pod.node} could not start"
            found = finding(Code.ContainerNotStarted, message, evidence=container.message, nodes=[pod.node])
            return Obstacle(found, _RETRY_SECONDS)
    return None


def _patience_for_image(container: WaitingContainer, events: list[WarningEvent]) -> int | None:
    if container.reason in _HOPELESS_IMAGE_FAULTS:
        return 0
    # Between two pulls, only the Event has the registry's answer.
    pulls = [event for event in events if (event.message or "").startswith("Failed to pull")]
    answers = " ".join(filter(None, [container.message, *(event.message for event in pulls[:1])]))
    is_final = _NO_SUCH_IMAGE.search(answers) or sum(event.count for event in pulls) >= _MOST_PULLS
    return _RETRY_SECONDS if is_final else None


def outage(message: str) -> Obstacle:
    """The API server, or a webhook behind it, is in trouble of its own."""
    remedy = "Check the API server and the webhook that it names."
    return Obstacle(finding(Code.JobRefused, f"The cluster cannot take the job: {message}", remedy=remedy))


def refusal(message: str) -> Obstacle:
    """Why the API server would not take the job or its pods."""
    if "exceeded quota:" in message or "failed quota:" in message:
        found = finding(Code.QuotaExceeded, "The namespace's quota does not allow the job", evidence=message)
        return Obstacle(found, 0 if "must specify" in message else None)
    if _OUTAGE.search(message):
        return outage(message)
    if "violates PodSecurity" in message:
        return Obstacle(finding(Code.PodSecurityRefused, "Pod Security refuses the pods", evidence=message), 0)
    found = finding(Code.JobRefused, f"The cluster refuses the job: {message}", evidence=message)
    return Obstacle(found, 0 if "is invalid" in message else _RETRY_SECONDS)


def unschedulable(
    evidence: str,
    spec: BenchmarkSpec,
    nodes: list[Node],
    shortfall: OutcomeFinding | None = None,
    idle: Sequence[str] = (),
) -> OutcomeFinding:
    """`evidence` is the scheduler's complaint, which names nothing. `shortfall` does, or else `idle` nodes do."""
    if shortfall:
        return OutcomeFinding(shortfall.outcome, shortfall.finding.model_copy(update={"evidence": clipped(evidence)}))
    placement = spec.placement or Placement()
    usable = [
        node
        for node in allowed_by(placement, nodes)
        if node.ready and not node.untolerated(placement.tolerations or [])
    ]
    if (nodes or "no nodes available" in evidence) and len(usable) < spec.node_count:
        message = f"{spec.node_count} nodes are needed and the placement allows {len(usable)} that can take pods"
        return finding(Code.NotEnoughNodes, message, evidence=evidence)
    if idle:
        who = f"{listed(idle)} {'have' if idle[1:] else 'has'}"
        message = f"{who} free GPUs, but the scheduler says: {evidence.partition('. ')[0]}"
        return finding(Code.Unschedulable, message, evidence=evidence, nodes=idle)
    if any(f"Insufficient {vendor.resource}" in evidence for vendor in VENDORS.values()):
        message = f"Fewer than {spec.node_count} nodes have {spec.gpus_per_node} free GPUs"
        return finding(Code.NotEnoughGpus, message, evidence=evidence)
    message = f"The scheduler cannot place the pods ({evidence.partition('. ')[0]})"
    return finding(Code.Unschedulable, message, evidence=evidence)


def lacks_more_than_gpus(complaint: str) -> bool:
    lacking = {name.rstrip(".") for name in re.findall(r"Insufficient ([\w./-]+)", complaint)}
    return bool(lacking & {"cpu", "memory"}) or any(name.startswith("hugepages") for name in lacking)


def unreadable_log(evidence: str, holds_gpus: bool) -> Obstacle:
    found = finding(Code.LogUnavailable, "The launcher's log cannot be read", evidence=evidence)
    return Obstacle(found, 10 if holds_gpus else 300, outlasts_timeouts=True)
