"""What `diagnose` says of a training job."""

from typing import Literal

from ncclbench.api.base import Record
from ncclbench.api.result import Result

Layer = Literal["job", "setup", "network", "gpu", "unknown"]


class Culprit(Record):
    rank: int | None = None
    """The global rank, where the logs show it."""
    host: str | None = None
    """The host; for a pod, its node."""
    evidence: str
    """What shows that it began here."""
    log: str | None = None
    """The file or the pod in which that stands."""


class Diagnosis(Result):
    layer: Layer | None = None
    """Where the fault is; absent where nothing failed."""
    culprits: list[Culprit]
    """Where it began. It is empty where the logs cannot tell."""
    waiting: str | None = None
    """The ranks that only waited, such as 0-2, 4-7."""
    next_step: str | None = None
    """The one thing to do next."""
