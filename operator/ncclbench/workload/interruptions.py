"""What has happened to a job's pods that the run cannot survive."""

from ncclbench.api.codes import Code
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.verdict.termination import TIMEOUT
from ncclbench.workload.job_state import JobState, PodState


def interruption(job: JobState) -> OutcomeFinding | None:
    # A pod that was taken away explains why others failed, so it comes first.
    for check in (_taken_away, _failed):
        for pod in job.pods:
            if found := check(pod, job):
                return found
    return None if job.launcher_has_ended else _ended_without_launcher(job)


def two_launchers(job: JobState) -> OutcomeFinding | None:
    """One of them is refused by the workers, or loses them to the other. No node is to blame for that."""
    started = [pod for pod in job.pods if pod.is_launcher and pod.has_log and not pod.deleted_at]
    # While both run, the job's controller may yet delete one.
    if len(started) > 1 and any(pod.has_ended for pod in started):
        return finding(Code.TwoLaunchers, "Kubernetes started the launcher twice, so no figure can be trusted")
    return None


def unnamed_node(job: JobState, spec: BenchmarkSpec) -> OutcomeFinding | None:
    """A long list of names may be written as the few nodes to avoid, and one that joins later is not among those."""
    names = set((spec.placement and spec.placement.node_names) or ())
    for pod in job.workers:
        if names and pod.node and pod.node not in names:
            return finding(Code.UnnamedNode, f"A worker was placed on {pod.node}, which is not among the named nodes")
    return None


def last_words(job: JobState) -> str:
    """The end of the log of a worker that failed by itself."""
    for pod in job.workers:
        if not pod.is_launcher and pod.exit and pod.exit.code:
            return pod.exit.message or ""
    return ""


def _taken_away(pod: PodState, job: JobState) -> OutcomeFinding | None:
    who = f"The {pod.role} on {pod.node}" if pod.node else f"The {pod.role}"
    if pod.is_evicted:
        return finding(Code.WorkerEvicted, f"{who} was evicted", evidence=pod.message, nodes=[pod.node])
    if pod.deleted_at and pod.phase != "Succeeded" and not _is_cleaned_up(pod, job):
        return finding(Code.WorkerDeleted, f"{who} was deleted", nodes=[pod.node])
    return None


def _is_cleaned_up(pod: PodState, job: JobState) -> bool:
    return not pod.is_launcher and job.launcher_has_ended and (job.removes_workers or job.outran_suspension)


def _failed(pod: PodState, job: JobState) -> OutcomeFinding | None:
    node, ended = pod.node, pod.exit
    if ended and ended.reason == "OOMKilled":
        return finding(Code.ProcessKilled, f"The pod on {node} ran out of memory", evidence="OOMKilled", nodes=[node])
    if pod.phase == "Failed" and pod.reason:
        message = f"Node {node} refused its pod ({pod.reason})"
        return finding(Code.NodeRefusedPod, message, evidence=pod.message, nodes=[node])
    if ended and ended.reason in ("StartError", "ContainerCannotRun"):
        message = f"The container on {node} could not start"
        remedy = "Check that spec.image has /bin/sh and suits the node's architecture and runtime."
        return finding(Code.ContainerNotStarted, message, remedy=remedy, evidence=ended.message, nodes=[node])
    if ended and ended.code and not job.launcher_has_ended:
        message = f"The worker on {node} exited with status {ended.code}"
        return finding(Code.WorkerFailed, message, evidence=ended.message, nodes=[node])
    return None


def _ended_without_launcher(job: JobState) -> OutcomeFinding | None:
    if job.end and job.end.missed_deadline:
        return TIMEOUT
    has_lost_launcher = job.outran_suspension and not job.launcher
    if job.end or has_lost_launcher:
        evidence = job.end.message if job.end else None
        return finding(Code.WorkerDeleted, "A pod of the job was deleted", evidence=evidence)
    return None
