"""The runs of a benchmark, in the order that the launcher starts them."""

from dataclasses import dataclass

from ncclbench.api.collectives import Collective
from ncclbench.api.spec import BenchmarkSpec


@dataclass(frozen=True)
class PlannedRun:
    collective: Collective


def planned_runs(spec: BenchmarkSpec) -> list[PlannedRun]:
    return [PlannedRun(collective) for collective in spec.collectives]
