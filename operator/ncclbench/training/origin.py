"""Where and how a job's trouble began."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby

from ncclbench.api.base import listed
from ncclbench.api.diagnosis import Culprit, Layer


@dataclass(frozen=True)
class Origin:
    code: str
    layer: Layer
    what: str
    """What happened, as a sentence that need not name the culprits."""
    evidence: str
    culprits: list[Culprit] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)
    """Those to test, where none can be blamed."""
    next_step: str | None = None
    """Where it is more exact than the code's remedy."""


def ranges(ranks: Iterable[int]) -> str:
    """Returns ranks as in 0-2, 4."""
    runs = ([rank for _, rank in run] for _, run in groupby(enumerate(sorted(ranks)), lambda pair: pair[1] - pair[0]))
    return listed((f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs), 12)
