"""Where a benchmark's job stands. A back end fills this in from the job and its pods."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Self

from ncclbench.findings.finding import OutcomeFinding


@dataclass(frozen=True)
class WaitingContainer:
    name: str
    image: str | None
    reason: str | None
    message: str | None = None


@dataclass(frozen=True)
class ContainerExit:
    code: int
    reason: str | None = None
    message: str | None = None


@dataclass(frozen=True)
class PodState:
    name: str
    uid: str = ""
    role: str | None = "worker"
    is_launcher: bool = False
    """A worker can be the launcher too."""
    index: str | None = None
    """Its place in an Indexed Job."""
    node: str | None = None
    phase: str | None = None
    reason: str | None = None
    message: str | None = None
    """Why the kubelet refused it, or why it was evicted."""
    is_evicted: bool = False
    deleted_at: datetime | None = None
    """When its deletion was asked for."""
    unscheduled: str | None = None
    """The scheduler's complaint, while it cannot place the pod."""
    scheduled_at: datetime | None = None
    cpu_limit: float | None = None
    """As admitted, so with what a LimitRange or a webhook filled in."""
    waiting: list[WaitingContainer] = field(default_factory=list)
    is_running: bool = False
    exit: ContainerExit | None = None
    image_id: str | None = None

    @property
    def slot(self) -> str:
        """The same for a pod and its duplicate."""
        return "launcher" if self.is_launcher else self.index or self.name

    @property
    def has_ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed") or self.exit is not None

    @property
    def has_log(self) -> bool:
        return self.phase in ("Running", "Succeeded") or self.is_running or self.exit is not None


def without_deleted_duplicates(pods: list[PodState]) -> list[PodState]:
    """A Job's controller makes a pod twice if the reply to its request is lost, and then deletes one of the two."""
    alive = [pod for pod in pods if not pod.deleted_at]
    if any(pod.is_launcher and pod.phase == "Failed" for pod in alive):
        return pods  # the ranks may have run on the deleted one, and no node is to blame for that
    filled = {pod.slot for pod in alive}
    return [pod for pod in pods if not pod.deleted_at or pod.slot not in filled]


@dataclass(frozen=True)
class JobEnd:
    """The job's own word that it is over, or has lost a pod for good."""

    missed_deadline: bool = False
    message: str | None = None


@dataclass(frozen=True)
class WarningEvent:
    reason: str | None
    message: str | None
    subject_uid: str = ""
    count: int = 1


class YieldCause(StrEnum):
    """Why we took a job's GPUs away, which decides when it is tried again."""

    TURN = "Turn"
    """An older benchmark is waiting for the same nodes."""
    ROOM = "Room"
    """The cluster or the quota has no room for all of it."""
    RETRY = "Retry"
    """Likewise, but an autoscaler or preemption may make room, and only a new attempt would show that."""
    UNKNOWN = "Unknown"
    """It looks as if it fits, and did not."""


@dataclass(frozen=True)
class JobState:
    name: str
    uid: str = ""
    resource_version: str = ""
    created_at: str = ""
    pods: list[PodState] = field(default_factory=list)
    told_to_suspend: bool = False
    told_to_yield: bool = False
    """Whether we suspended it, as opposed to a queue."""
    yield_cause: YieldCause = YieldCause.TURN
    yielded_at: datetime | None = None
    has_queue: bool = False
    started_at: datetime | None = None
    end: JobEnd | None = None
    launcher_job: str | None = None
    """The name of the Job that makes the launcher's pod, where that is no worker."""
    removes_workers: bool = False
    """Whether the workers are deleted once the launcher has ended."""
    unattended: OutcomeFinding | None = None
    """Present while no controller has acted on the job."""
    domains: tuple[str, ...] = ()
    """The zones or racks that its workers are kept to; empty for any."""

    @property
    def suspended(self) -> bool:
        return self.told_to_suspend and not self.outran_suspension

    @property
    def has_yielded(self) -> bool:
        return self.suspended and self.told_to_yield

    @property
    def outran_suspension(self) -> bool:
        """A pod that ended first is kept and never made again, so the job cannot start anew."""
        if not self.told_to_suspend:
            return False
        kept = [pod for pod in self.pods if pod.has_ended and not pod.deleted_at]
        measured = any(pod.is_launcher and pod.phase == "Succeeded" for pod in kept)
        return measured or (self.told_to_yield and bool(kept))

    @property
    def holds_a_node(self) -> bool:
        return any(pod.node for pod in self.workers)

    @property
    def resumed_at(self) -> datetime | None:
        """When a queue last let the job start."""
        return self.started_at if self.has_queue else None

    @property
    def workers(self) -> list[PodState]:
        return [pod for pod in self.pods if pod.role == "worker"]

    @property
    def launcher(self) -> PodState | None:
        return next((pod for pod in self.pods if pod.is_launcher), None)

    @property
    def launcher_has_ended(self) -> bool:
        return self.launcher is not None and self.launcher.has_ended

    @property
    def launcher_has_failed(self) -> bool:
        return bool(self.launcher and self.launcher.exit and self.launcher.exit.code)

    @property
    def unscheduled(self) -> str | None:
        """The scheduler's complaint about the first pod that it cannot place."""
        return next((pod.unscheduled for pod in self.pods if pod.unscheduled is not None), None)

    def lacks_pods(self, nodes: int) -> bool:
        wanted = nodes + 1 if self.launcher_job else nodes
        return len(self.pods) < wanted

    def all_running(self, nodes: int) -> bool:
        return not self.lacks_pods(nodes) and all(pod.phase in ("Running", "Succeeded") for pod in self.pods)

    def since(self, admitted_at: datetime | None) -> Self:
        """Without the pods that a queue took away before it admitted the job again."""
        if not admitted_at:
            return self
        return replace(self, pods=[pod for pod in self.pods if not pod.deleted_at or pod.deleted_at > admitted_at])
