"""What cluster-autoscaler and Karpenter have said of a job's pods, in their Events."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ncclbench.workload.job_state import JobState

# cluster-autoscaler's reasons come first, and Karpenter's last.
_PROMISES = ("TriggeredScaleUp", "Nominated")
_REFUSALS = ("NotTriggerScaleUp", "FailedScaleUp", "FailedScheduling")
# Both give up on a node that has not joined by then.
_PROMISE_LASTS = timedelta(minutes=15)


@dataclass(frozen=True)
class PodEvent:
    pod_uid: str
    reason: str
    message: str
    source: str
    at: datetime

    @property
    def is_promise(self) -> bool:
        return self.reason in _PROMISES

    @property
    def is_refusal(self) -> bool:
        # Every scheduler has Karpenter's reason too. EKS Auto Mode runs Karpenter under a name of its own.
        if self.reason == "FailedScheduling":
            return "karpenter" in self.source or self.source.startswith("eks-auto-mode")
        return self.reason in _REFUSALS


def last_word(job: JobState, events: list[PodEvent], now: datetime) -> PodEvent | None:
    """A promise of nodes counts only while no pod that still lacks one has been refused."""
    unplaced = {pod.uid for pod in job.pods if not pod.node}
    latest = {
        event.pod_uid: event
        for event in sorted(events, key=lambda event: event.at)
        if event.pod_uid in unplaced and (event.is_promise or event.is_refusal)
    }
    refusals = [event for event in latest.values() if event.is_refusal]
    promises = [event for event in latest.values() if now - event.at < _PROMISE_LASTS]
    return next(iter(refusals or promises), None)
