"""Benchmarks, jobs and observations for the state machine. Times are seconds after the benchmark was created."""

from datetime import UTC, datetime, timedelta

from ncclbench.api import documents
from ncclbench.api.benchmark import NcclBenchmark, Resolved
from ncclbench.workload.job_state import (
    ContainerExit,
    JobState,
    PodState,
)
from ncclbench.workload.state_machine import Observation, decide
from tests.specs import node, plan

NODES = [node("n0"), node("n1")]


def at(seconds):
    return datetime(2030, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def new(**spec):
    spec = {"machine": "p5.48xlarge", "startTimeout": "10m", "timeout": "20m"} | spec
    return documents.parse(NcclBenchmark, {"metadata": {"name": "b", "creationTimestamp": at(0)}, "spec": spec})


def launched(**spec):
    benchmark = new(**spec)
    resolved = plan(**benchmark.spec.dump()).spec
    benchmark.status.phase, benchmark.status.reason = "Pending", "Starting"
    benchmark.status.resolved = Resolved(
        spec=resolved, backend="job", job_name="b", job_uid="u", why="", operator_version="0"
    )
    return benchmark


def running(**spec):
    """Its ranks started at 100."""
    benchmark = launched(**spec)
    benchmark.status.phase = benchmark.status.reason = "Running"
    benchmark.status.timings.started_at = at(100)
    return benchmark


def job(worker=None, launcher=None, **fields):
    """Two running pods, but for the fields given."""
    usual = {"phase": "Running", "is_running": True}
    pods = [
        PodState("b-0", **usual | {"node": "n0", "is_launcher": True} | (launcher or {})),
        PodState("b-1", **usual | {"node": "n1"} | (worker or {})),
    ]
    return JobState("b", **{"pods": pods} | fields)


def seen(seconds, state=None, **fields):
    return Observation(at(seconds), state, **{"nodes": NODES} | fields)


def after(benchmark, *observations):
    for observation in observations:
        benchmark = benchmark.model_copy(update={"status": decide(benchmark, observation).status})
    return benchmark


def exited(code, reason=None):
    return {"phase": "Failed" if code else "Succeeded", "is_running": False, "exit": ContainerExit(code, reason, "bye")}


def told(decision):
    if decision.action.name == "FINISH":
        return f"FINISH {decision.ending.code}" if decision.ending else "FINISH"
    return " ".join(filter(None, (decision.action.name, decision.status.phase, decision.status.reason)))
