"""Our kinds of resource, and the names by which users call them."""

from dataclasses import dataclass

from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.guard import GuardStatus, NcclGuard
from ncclbench.api.resource import Observed, Resource
from ncclbench.api.scan import NcclScan, ScanStatus
from ncclbench.api.schedule import NcclSchedule, ScheduleStatus


@dataclass(frozen=True)
class Kind:
    model: type[Resource]
    status: type[Observed]
    word: str
    """As in `report scan/NAME`."""
    short_name: str
    """For kubectl."""

    @property
    def name(self) -> str:
        return self.model.__name__

    def reference(self, name: str) -> str:
        """Returns the word by which `report` finds a resource of this kind."""
        return name if self is BENCHMARK else f"{self.word}/{name}"


BENCHMARK = Kind(NcclBenchmark, BenchmarkStatus, "benchmark", "nb")
_OTHERS = (
    Kind(NcclScan, ScanStatus, "scan", "nscan"),
    Kind(NcclSchedule, ScheduleStatus, "schedule", "nsched"),
    Kind(NcclGuard, GuardStatus, "guard", "nguard"),
)
KINDS = {kind.name: kind for kind in (BENCHMARK, *_OTHERS)}
# These create resources of other kinds.
PARENT_KINDS = tuple(kind.name for kind in _OTHERS)


def called(word: str) -> Kind | None:
    """Returns the kind with this name, in any form that kubectl takes."""
    word = word.lower().partition(".")[0]
    for kind in KINDS.values():
        if word in (kind.word, kind.short_name, kind.name.lower(), kind.model.plural):
            return kind
    return None
