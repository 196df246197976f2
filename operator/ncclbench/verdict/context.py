"""What is known of a run besides its log."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from ncclbench.api.collectives import Collective
from ncclbench.api.errors import InputError
from ncclbench.api.spec import BenchmarkSpec, Expect
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.platforms.schema import Machine, Platform
from ncclbench.verdict.notes import Note


@dataclass(frozen=True)
class Context:
    machine: Machine | None = None
    platform: Platform | None = None
    nodes: int | None = None
    collective: Collective | None = None
    expect: Expect = field(default_factory=Expect)
    spec: BenchmarkSpec | None = None
    """The resolved spec, where the run was ours."""
    interruption: Note | None = None
    """What the cluster did to the run."""


def of_benchmark(spec: BenchmarkSpec, catalogue: Catalogue, interruption: Note | None = None) -> Context:
    found = catalogue.find_machine(spec.machine or "")
    machine = found[1] if found else None
    platform = catalogue.platform_for(spec.platform, machine) if spec.platform in catalogue.platforms else None
    return Context(machine, platform, spec.nodes, None, spec.expect or Expect(), spec, interruption)


def of_flags(
    catalogue: Catalogue, name: str | None, nodes: int | None, collective: Collective | None, expect: Expect
) -> Context:
    found = catalogue.find_machine(name or "")
    if name and not found:
        close = get_close_matches(name, catalogue.machines, 3)
        raise InputError(
            f"machine {name} is not in the catalogue" + (f"; did you mean {' or '.join(close)}?" if close else "")
        )
    machine = found[1] if found else None
    return Context(
        machine, catalogue.platform_for(machine.platform, machine) if machine else None, nodes, collective, expect
    )
