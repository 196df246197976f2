"""The Events that explain why a job waits. One listing serves all jobs of a namespace."""

from dataclasses import dataclass
from datetime import datetime

from ncclbench.api.base import Json
from ncclbench.cluster.kube import Kube
from ncclbench.cluster.listing import Listings
from ncclbench.workload.autoscalers import PodEvent
from ncclbench.workload.job_state import JobState, WarningEvent

# The scheduler's complaint is on the pod as well.
_WARNINGS = "type=Warning,reason!=FailedScheduling,source!=ncclbench"
_OF_AUTOSCALERS = "involvedObject.kind=Pod,source!=kubelet,source!=default-scheduler"
_KEEP_SECONDS = 2


@dataclass(frozen=True)
class _Warning:
    subject_uid: str
    subject_name: str
    created_at: str
    at: datetime
    event: WarningEvent


class Events:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._warnings = Listings(self._read_warnings, _KEEP_SECONDS)
        self._of_pods = Listings(self._read_of_pods, _KEEP_SECONDS)

    async def warnings(self, namespace: str | None, job: JobState) -> list[WarningEvent]:
        """About the job, or its pods that a node has yet to start. The newest first."""
        uids = {job.uid, *(pod.uid for pod in job.pods if pod.node and pod.phase == "Pending")}
        launcher_job = None if job.launcher else job.launcher_job
        return [
            each.event
            for each in await self._warnings[_path(namespace)]()
            if (each.subject_uid in uids or each.subject_name == launcher_job) and each.created_at >= job.created_at
        ]

    async def of_autoscalers(self, namespace: str | None, fresh: bool = False) -> list[PodEvent]:
        return await self._of_pods[_path(namespace)](fresh)

    async def _read_warnings(self, path: str) -> list[_Warning]:
        found = [_warning(event) async for event in self._kube.each(path, fieldSelector=_WARNINGS)]
        return sorted(found, key=lambda each: each.at, reverse=True)

    async def _read_of_pods(self, path: str) -> list[PodEvent]:
        found = [_pod_event(event) async for event in self._kube.each(path, fieldSelector=_OF_AUTOSCALERS)]
        return [each for each in found if each.is_promise or each.is_refusal]


def _path(namespace: str | None) -> str:
    return f"/api/v1/namespaces/{namespace}/events"


def _warning(event: Json) -> _Warning:
    subject, count = event["involvedObject"], (event.get("series") or event).get("count") or 1
    told = WarningEvent(event.get("reason"), event.get("message"), subject.get("uid", ""), count)
    created_at = event["metadata"]["creationTimestamp"]
    return _Warning(subject.get("uid", ""), subject.get("name", ""), created_at, _last_seen(event), told)


def _pod_event(event: Json) -> PodEvent:
    source = event.get("source", {}).get("component") or event.get("reportingComponent", "")
    uid = event["involvedObject"].get("uid", "")
    return PodEvent(uid, event.get("reason", ""), event.get("message", ""), source, _last_seen(event))


def _last_seen(event: Json) -> datetime:
    """Each of Kubernetes' two APIs for Events has its own fields."""
    series = event.get("series") or {}
    stamp = series.get("lastObservedTime") or event.get("lastTimestamp") or event.get("eventTime")
    return datetime.fromisoformat(stamp or event["metadata"]["creationTimestamp"])
