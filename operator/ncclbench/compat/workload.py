"""Release 0.1.0's functions of raw jobs and pods, over today's typed state."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.backends import BACKENDS, parsing
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.platforms.nodes import Node
from ncclbench.workload import interruptions, start_blockers, status
from ncclbench.workload.job_state import JobState, PodState, WarningEvent

# What the typed state needs and 0.1.0 did not.
_METADATA: Json = {"name": "", "uid": "", "resourceVersion": "", "creationTimestamp": "", "labels": {}}


def _complete(body: Json) -> Json:
    return {"spec": {}} | body | {"metadata": _METADATA | body.get("metadata", {})}


def _pod(pod: Json) -> PodState:
    return parsing.pod_state(_complete(pod), is_launcher(pod))


@dataclass(frozen=True)
class Workload:
    job: Json
    pods: list[Json]

    @cached_property
    def state(self) -> JobState:
        state = BACKENDS["mpijob" if self.is_mpijob else "job"].observe(
            _complete(self.job), list(map(_complete, self.pods))
        )
        return replace(state, pods=list(map(_pod, self.pods)))

    @property
    def is_mpijob(self) -> bool:
        return self.job.get("kind") == "MPIJob"

    @property
    def suspended(self) -> bool:
        return self.state.suspended

    @property
    def has_yielded(self) -> bool:
        return self.state.has_yielded

    @property
    def outran_suspension(self) -> bool:
        return self.state.outran_suspension

    @property
    def is_half_placed(self) -> bool:
        return self.state.is_half_placed and not self.state.has_queue

    @property
    def resumed_at(self) -> datetime | None:
        return self.state.resumed_at

    @property
    def workers(self) -> list[Json]:
        return [pod for pod in self.pods if _pod(pod).role == "worker"]

    @property
    def launcher(self) -> Json | None:
        return next(filter(is_launcher, self.pods), None)

    @property
    def unscheduled(self) -> Json:
        return next(filter(None, (parsing.condition(pod, "PodScheduled", "False") for pod in self.pods)), {})

    def lacks_pods(self, nodes: int) -> bool:
        return self.state.lacks_pods(nodes)

    def all_running(self, nodes: int) -> bool:
        return self.state.all_running(nodes)

    def since(self, admitted_at: datetime | None) -> "Workload":
        kept = self.state.since(admitted_at).pods
        return Workload(self.job, [pod for pod in self.pods if _pod(pod) in kept])


def is_launcher(pod: Json) -> bool:
    job = _complete({})
    return any(backend.observe(job, [_complete(pod)]).launcher for backend in BACKENDS.values())


def phase(pod: Json | None) -> str | None:
    return _pod(pod).phase if pod else None


def has_ended(pod: Json | None) -> bool:
    return pod is not None and _pod(pod).has_ended


def has_log(pod: Json) -> bool:
    return _pod(pod).has_log


def last_words(workload: Workload) -> str:
    return interruptions.last_words(workload.state)


def interruption(workload: Workload) -> OutcomeFinding | None:
    return interruptions.interruption(workload.state)


def obstacle(
    workload: Workload, events: list[Json], spec: BenchmarkSpec, nodes: list[Node], settled: bool
) -> start_blockers.Obstacle | None:
    warnings = [WarningEvent(each.get("reason"), each.get("message")) for each in events]
    return start_blockers.obstacle(workload.state, warnings, spec, nodes, settled)


def follow_queue(benchmark: NcclBenchmark, workload: Workload, now: datetime) -> None:
    status.follow_queue(benchmark, workload.state, now)


def new_nodes(benchmark: NcclBenchmark, workload: Workload) -> set[str]:
    return status.new_nodes(benchmark, workload.state)


def record_image(benchmark: NcclBenchmark, workload: Workload) -> None:
    status.record_image(benchmark, workload.state)
