"""One module for each kind of job that can run a benchmark. No other package asks which one it has."""

from ncclbench.api.base import Json
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.backends.job import JobBackend
from ncclbench.backends.mpijob import MpiJobBackend
from ncclbench.backends.parsing import slim_job, slim_pod
from ncclbench.backends.protocol import Backend

__all__ = ["BACKENDS", "PREFERRED", "candidates", "of_job", "slim_job", "slim_pod", "wanted_for"]

# In the order that `backend: auto` prefers them. The last needs nothing installed.
BACKENDS: dict[str, Backend] = {backend.name: backend for backend in (MpiJobBackend(), JobBackend())}
PREFERRED = next(iter(BACKENDS.values()))


def wanted_for(spec: BenchmarkSpec | None, wanted: str) -> str:
    """Returns the chart's value `backend`, or the only back end that the spec's runner has."""
    return JobBackend.name if spec and spec.runs_torch else wanted


def candidates(wanted: str) -> list[Backend]:
    """Those that the chart's value `backend` allows, the preferred one first."""
    return list(BACKENDS.values()) if wanted == "auto" else [BACKENDS[wanted]]


def of_job(job: Json) -> Backend:
    return next(backend for backend in BACKENDS.values() if backend.kind == job["kind"])
