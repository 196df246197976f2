"""Where a benchmark's job stands, from its pods."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ncclbench.api.base import Json
from ncclbench.api.names import QUEUE_LABEL, ROLE_LABEL, YIELDED_ANNOTATION
from ncclbench.verdict.endings import RUN_AGAIN, TIMEOUT
from ncclbench.verdict.notes import Note, note


@dataclass(frozen=True)
class Workload:
    job: Json
    pods: list[Json]

    @property
    def is_mpijob(self) -> bool:
        return bool(self.job["kind"] == "MPIJob")

    @property
    def suspended(self) -> bool:
        return self._told_to_suspend and not self.outran_suspension

    @property
    def has_yielded(self) -> bool:
        return self.suspended and self._told_to_yield

    @property
    def outran_suspension(self) -> bool:
        """A pod that ended first is kept and never made again, so the job cannot start anew."""
        if not self._told_to_suspend:
            return False
        kept = [pod for pod in self.pods if has_ended(pod) and "deletionTimestamp" not in pod["metadata"]]
        measured = any(is_launcher(pod) and phase(pod) == "Succeeded" for pod in kept)
        return measured or (self._told_to_yield and bool(kept))

    @property
    def _told_to_suspend(self) -> bool:
        return bool(self.job["spec"].get("runPolicy", self.job["spec"]).get("suspend"))

    @property
    def _told_to_yield(self) -> bool:
        return YIELDED_ANNOTATION in self.job["metadata"].get("annotations", {})

    @property
    def is_half_placed(self) -> bool:
        """Where a queue admitted it, that queue deals with this."""
        holds_a_node = any(pod["spec"].get("nodeName") for pod in self.workers)
        return holds_a_node and bool(self.unscheduled) and QUEUE_LABEL not in self.job["metadata"]["labels"]

    @property
    def resumed_at(self) -> datetime | None:
        """When a queue last let the job start."""
        stamp = (self.job.get("status") or {}).get("startTime")
        return datetime.fromisoformat(stamp) if stamp and QUEUE_LABEL in self.job["metadata"]["labels"] else None

    @property
    def workers(self) -> list[Json]:
        return [pod for pod in self.pods if pod["metadata"]["labels"].get(ROLE_LABEL) == "worker"]

    @property
    def launcher(self) -> Json | None:
        return next((pod for pod in self.pods if is_launcher(pod)), None)

    @property
    def unscheduled(self) -> Json:
        """The scheduler's complaint about the first pod that it cannot place."""
        return next(filter(None, (condition(pod, "PodScheduled", "False") for pod in self.pods)), {})

    def lacks_pods(self, nodes: int) -> bool:
        return len(self.pods) < nodes + self.is_mpijob

    def all_running(self, nodes: int) -> bool:
        return not self.lacks_pods(nodes) and all(phase(pod) in ("Running", "Succeeded") for pod in self.pods)

    def since(self, admitted_at: datetime | None) -> "Workload":
        """Without the pods that a queue took away before it admitted the job again."""

        def is_old(metadata: Json) -> bool:
            if not (admitted_at and "deletionTimestamp" in metadata):
                return False
            grace = timedelta(seconds=metadata.get("deletionGracePeriodSeconds", 0))
            return datetime.fromisoformat(metadata["deletionTimestamp"]) - grace <= admitted_at

        return Workload(self.job, [pod for pod in self.pods if not is_old(pod["metadata"])])


def is_launcher(pod: Json) -> bool:
    metadata = pod["metadata"]
    index = metadata.get("annotations", {}).get("batch.kubernetes.io/job-completion-index")
    return bool(index == "0" or metadata["labels"].get(ROLE_LABEL) == "launcher")


def phase(pod: Json | None) -> str | None:
    return pod.get("status", {}).get("phase") if pod else None


def has_ended(pod: Json | None) -> bool:
    return bool(pod) and (phase(pod) in ("Succeeded", "Failed") or bool(pod and _state(pod, "terminated")))


def has_log(pod: Json) -> bool:
    return phase(pod) in ("Running", "Succeeded") or bool(_state(pod, "terminated") or _state(pod, "running"))


def last_words(workload: Workload) -> str:
    """The end of the log of a worker that failed by itself."""
    states = (_state(pod, "terminated") for pod in workload.workers if not is_launcher(pod))
    return next((str(state.get("message", "")) for state in states if state.get("exitCode")), "")


def _state(pod: Json, name: str) -> Json:
    states = (container.get("state", {}).get(name) for container in pod.get("status", {}).get("containerStatuses", ()))
    return next(filter(None, states), {})


def condition(owner: Json, kind: str, status: str = "True") -> Json:
    conditions = (owner.get("status") or {}).get("conditions") or ()
    return next((each for each in conditions if each["type"] == kind and each["status"] == status), {})


def interruption(workload: Workload) -> Note | None:
    """What has happened to the pods that the run cannot survive."""
    launcher = workload.launcher
    is_cleaned_up = has_ended(launcher) and (workload.is_mpijob or workload.outran_suspension)
    for pod in workload.pods:
        if taken := _taken_away(pod, may_be_cleanup=is_cleaned_up and pod is not launcher):
            return taken
    for pod in workload.pods:
        if failed := _failed(pod, launcher_ended=has_ended(launcher)):
            return failed
    if has_ended(launcher):
        return None
    failure = condition(workload.job, "Failed") or condition(workload.job, "FailureTarget")
    if failure.get("reason") == "DeadlineExceeded":
        return TIMEOUT
    ended = failure or condition(workload.job, "Complete") or condition(workload.job, "Succeeded")
    has_lost_launcher = workload.outran_suspension and not launcher
    if ended or has_lost_launcher or (workload.job.get("status") or {}).get("failedIndexes"):
        return note("Error", "WorkerDeleted", "A pod of the job was deleted", RUN_AGAIN, ended.get("message"))
    return None


def _taken_away(pod: Json, may_be_cleanup: bool) -> Note | None:
    node, status = pod["spec"].get("nodeName"), pod.get("status", {})
    who = f"The {pod['metadata']['labels'].get(ROLE_LABEL)}" + (f" on {node}" if node else "")
    disruption = condition(pod, "DisruptionTarget")
    if disruption or status.get("reason") == "Evicted":
        remedy = "Run it again; spec.placement.priorityClassName guards against preemption."
        evidence = disruption.get("message") or status.get("message")
        return note("Error", "WorkerEvicted", f"{who} was evicted", remedy, evidence, [node])
    if "deletionTimestamp" in pod["metadata"] and not may_be_cleanup and phase(pod) != "Succeeded":
        return note("Error", "WorkerDeleted", f"{who} was deleted", RUN_AGAIN, nodes=[node])
    return None


def _failed(pod: Json, launcher_ended: bool) -> Note | None:
    node, status, state = pod["spec"].get("nodeName"), pod.get("status", {}), _state(pod, "terminated")
    if state.get("reason") == "OOMKilled":
        remedy = "Raise the memory limit in spec.resources, which /dev/shm counts towards."
        return note("Error", "ProcessKilled", f"The pod on {node} ran out of memory", remedy, "OOMKilled", [node])
    if phase(pod) == "Failed" and status.get("reason"):
        remedy = "Check that node's devices and its device plugins."
        message = f"Node {node} refused its pod ({status['reason']})"
        return note("Error", "NodeRefusedPod", message, remedy, status.get("message"), [node])
    if state.get("reason") in ("StartError", "ContainerCannotRun"):
        remedy = "Check that spec.image has /bin/sh and suits the node's architecture and runtime."
        return note(
            "Error",
            "ContainerNotStarted",
            f"The container on {node} could not start",
            remedy,
            state.get("message"),
            [node],
        )
    if state.get("exitCode") and not launcher_ended:
        message = f"The worker on {node} exited with status {state['exitCode']}"
        return note(
            "Error", "WorkerFailed", message, "Read the evidence, and check spec.image.", state.get("message"), [node]
        )
    return None
