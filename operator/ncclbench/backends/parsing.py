"""From Kubernetes' JSON of pods and jobs to the few typed facts that decisions need."""

from datetime import datetime, timedelta

from ncclbench.api.base import Json
from ncclbench.api.names import QUEUE_LABEL, ROLE_LABEL, YIELDED_ANNOTATION
from ncclbench.workload.job_state import ContainerExit, JobEnd, JobState, PodState, WaitingContainer


def job_state(job: Json, pods: list[PodState], is_suspended: bool) -> JobState:
    """What all kinds of job show in the same way."""
    metadata, status = job["metadata"], job.get("status") or {}
    return JobState(
        name=metadata["name"],
        uid=metadata["uid"],
        resource_version=metadata["resourceVersion"],
        created_at=metadata["creationTimestamp"],
        pods=pods,
        told_to_suspend=is_suspended,
        told_to_yield=YIELDED_ANNOTATION in metadata.get("annotations", {}),
        has_queue=QUEUE_LABEL in metadata["labels"],
        started_at=datetime.fromisoformat(status["startTime"]) if status.get("startTime") else None,
        end=_end_of(job),
    )


def _end_of(job: Json) -> JobEnd | None:
    for kind in ("Failed", "FailureTarget", "Complete", "Succeeded"):
        if found := condition(job, kind):
            return JobEnd(found.get("reason") == "DeadlineExceeded", found.get("message"))
    return JobEnd() if (job.get("status") or {}).get("failedIndexes") else None


def pod_state(pod: Json, is_launcher: bool) -> PodState:
    metadata, status = pod["metadata"], pod.get("status", {})
    containers = status.get("containerStatuses", ())
    disruption, unscheduled = condition(pod, "DisruptionTarget"), condition(pod, "PodScheduled", "False")
    return PodState(
        name=metadata["name"],
        uid=metadata["uid"],
        role=metadata["labels"].get(ROLE_LABEL),
        is_launcher=is_launcher,
        node=pod["spec"].get("nodeName"),
        phase=status.get("phase"),
        reason=status.get("reason"),
        message=disruption.get("message") or status.get("message"),
        is_evicted=bool(disruption) or status.get("reason") == "Evicted",
        deleted_at=_deleted_at(metadata),
        unscheduled=unscheduled.get("message", "") if unscheduled else None,
        waiting=_waiting(status),
        is_running=any(each.get("state", {}).get("running") for each in containers),
        exit=_exit(containers),
        image_id=next((each["imageID"] for each in containers if each.get("imageID")), None),
    )


def _deleted_at(metadata: Json) -> datetime | None:
    """The timestamp itself is the end of the grace period."""
    if "deletionTimestamp" not in metadata:
        return None
    grace = timedelta(seconds=metadata.get("deletionGracePeriodSeconds", 0))
    return datetime.fromisoformat(metadata["deletionTimestamp"]) - grace


def _waiting(status: Json) -> list[WaitingContainer]:
    return [
        WaitingContainer(container["name"], container.get("image"), state.get("reason"), state.get("message"))
        for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ()))
        if (state := container.get("state", {}).get("waiting"))
    ]


def _exit(containers: list[Json]) -> ContainerExit | None:
    for container in containers:
        if state := container.get("state", {}).get("terminated"):
            return ContainerExit(state.get("exitCode", 0), state.get("reason"), state.get("message"))
    return None


def condition(owner: Json, kind: str, status: str = "True") -> Json:
    conditions = (owner.get("status") or {}).get("conditions") or ()
    return next((each for each in conditions if each["type"] == kind and each["status"] == status), {})
