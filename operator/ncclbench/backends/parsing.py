"""From Kubernetes' JSON of pods and jobs to the few typed facts that decisions need."""

from datetime import datetime, timedelta

from ncclbench.api.base import Json, quantity_value
from ncclbench.api.names import (
    DOMAINS_ANNOTATION,
    OWNER_ANNOTATION,
    QUEUE_LABEL,
    ROLE_LABEL,
    UID_LABEL,
    YIELDED_ANNOTATION,
)
from ncclbench.render.pods import CONTAINER
from ncclbench.workload.job_state import (
    ContainerExit,
    JobEnd,
    JobState,
    PodState,
    WaitingContainer,
    YieldCause,
    without_deleted_duplicates,
)

INDEX_ANNOTATION = "batch.kubernetes.io/job-completion-index"
_ANNOTATIONS = (OWNER_ANNOTATION, YIELDED_ANNOTATION, DOMAINS_ANNOTATION, INDEX_ANNOTATION)
_POD_CONDITIONS = ("PodScheduled", "DisruptionTarget")
_METADATA = (
    "name", "namespace", "uid", "resourceVersion", "creationTimestamp", "deletionTimestamp",
    "deletionGracePeriodSeconds",
)  # fmt: skip


def job_state(job: Json, pods: list[PodState], is_suspended: bool) -> JobState:
    """What all kinds of job show in the same way."""
    metadata, status = job["metadata"], job.get("status") or {}
    cause, yielded_at = _yield_of(metadata.get("annotations", {}).get(YIELDED_ANNOTATION, ""))
    return JobState(
        name=metadata["name"],
        uid=metadata["uid"],
        resource_version=metadata["resourceVersion"],
        created_at=metadata["creationTimestamp"],
        pods=without_deleted_duplicates(pods),
        told_to_suspend=is_suspended,
        told_to_yield=YIELDED_ANNOTATION in metadata.get("annotations", {}),
        yield_cause=cause,
        yielded_at=yielded_at,
        has_queue=QUEUE_LABEL in metadata["labels"],
        started_at=datetime.fromisoformat(status["startTime"]) if status.get("startTime") else None,
        end=_end_of(job),
        domains=tuple(filter(None, metadata.get("annotations", {}).get(DOMAINS_ANNOTATION, "").split(","))),
    )


def _yield_of(annotation: str) -> tuple[YieldCause, datetime | None]:
    """Release 0.1.0 wrote `true`, and only ever took turns."""
    cause, _, moment = annotation.partition(" ")
    try:
        return YieldCause(cause), datetime.fromisoformat(moment)
    except ValueError:
        return YieldCause.TURN, None


def _end_of(job: Json) -> JobEnd | None:
    for kind in ("Failed", "FailureTarget", "Complete", "Succeeded"):
        if found := condition(job, kind):
            return JobEnd(found.get("reason") == "DeadlineExceeded", found.get("message"))
    return JobEnd() if (job.get("status") or {}).get("failedIndexes") else None


def pod_state(pod: Json, is_launcher: bool) -> PodState:
    metadata, status = pod["metadata"], pod.get("status", {})
    containers = status.get("containerStatuses", ())
    disruption, unscheduled = condition(pod, "DisruptionTarget"), condition(pod, "PodScheduled", "False")
    placed, limits = condition(pod, "PodScheduled").get("lastTransitionTime"), _limits(pod)
    return PodState(
        name=metadata["name"],
        uid=metadata["uid"],
        role=metadata["labels"].get(ROLE_LABEL),
        is_launcher=is_launcher,
        index=metadata.get("annotations", {}).get(INDEX_ANNOTATION),
        node=pod["spec"].get("nodeName"),
        phase=status.get("phase"),
        reason=status.get("reason"),
        message=disruption.get("message") or status.get("message"),
        is_evicted=bool(disruption) or status.get("reason") == "Evicted",
        deleted_at=_deleted_at(metadata),
        unscheduled=unscheduled.get("message", "") if unscheduled else None,
        scheduled_at=datetime.fromisoformat(placed) if placed else None,
        cpu_limit=quantity_value(limits["cpu"]) if "cpu" in limits else None,
        waiting=_waiting(status),
        is_running=any(each.get("state", {}).get("running") for each in containers),
        exit=_exit(containers),
        image_id=next((each["imageID"] for each in containers if each.get("imageID")), None),
    )


def _limits(pod: Json) -> Json:
    for container in pod["spec"].get("containers", ()):
        if container.get("name") == CONTAINER:
            return dict(container.get("resources", {}).get("limits", {}))
    return {}


def slim_pod(pod: Json) -> Json:
    """All that is read of it. A whole one carries its script and its affinity, and a run may have thousands."""
    status = pod.get("status", {})
    kept = _only(status, "phase", "reason", "message")
    kept["conditions"] = [each for each in status.get("conditions", ()) if each["type"] in _POD_CONDITIONS]
    for part in ("containerStatuses", "initContainerStatuses"):
        kept[part] = [_only(each, "name", "image", "imageID", "state") for each in status.get(part, ())]
    container = {"name": CONTAINER, "resources": {"limits": _only(_limits(pod), "cpu")}}
    spec = _only(pod["spec"], "nodeName") | {"containers": [container]}
    return {"metadata": _slim_metadata(pod["metadata"]), "spec": spec, "status": kept}


def slim_job(job: Json) -> Json:
    spec = _only(job["spec"], "suspend", "runPolicy")
    return _only(job, "apiVersion", "kind", "status") | {"metadata": _slim_metadata(job["metadata"]), "spec": spec}


def _slim_metadata(metadata: Json) -> Json:
    return _only(metadata, *_METADATA) | {
        "labels": _only(metadata.get("labels", {}), ROLE_LABEL, UID_LABEL, QUEUE_LABEL),
        "annotations": _only(metadata.get("annotations", {}), *_ANNOTATIONS),
    }


def _only(fields: Json, *names: str) -> Json:
    return {name: fields[name] for name in names if name in fields}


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
