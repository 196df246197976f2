"""What is known of a run besides its log."""

from collections import Counter
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.collectives import Collective
from ncclbench.api.errors import InputError
from ncclbench.api.expect import Expect, Hardware
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.api.sweep import Variant
from ncclbench.logs import facts
from ncclbench.logs.segments import Reading
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.platforms.schema import Machine, Platform
from ncclbench.render.runs import effective
from ncclbench.verdict.notes import Note


@dataclass(frozen=True)
class Context:
    machine: Machine | None = None
    platform: Platform | None = None
    nodes: int | None = None
    collective: Collective | None = None
    expect: Expect = field(default_factory=Expect)
    hardware: Hardware = field(default_factory=Hardware)
    env: dict[str, str | int] = field(default_factory=dict)
    """The user's own, where there is no spec."""
    spec: BenchmarkSpec | None = None
    """The resolved spec, where the run was ours."""
    warnings: list[Finding] = field(default_factory=list)
    """From planning."""
    interruption: Note | None = None
    """What the cluster did to the run."""
    min_nccl_version: str | None = None

    @cached_property
    def _variants(self) -> dict[str | None, Variant]:
        return {each.name: each for each in self.spec.sweep.each()} if self.spec and self.spec.sweep else {}

    def variant(self, name: str | None) -> Variant | None:
        return self._variants.get(name)

    def setup(self, name: str | None) -> Variant:
        """The user's variables and libraries in the run of this variant."""
        return effective(self.spec or BenchmarkSpec.model_construct(env=self.env), self.variant(name))


def of_spec(spec: BenchmarkSpec, catalogue: Catalogue) -> Context:
    known = Context(None, None, spec.nodes, None, spec.expect or Expect(), spec.hardware or Hardware())
    return _on(
        replace(known, spec=spec, min_nccl_version=spec.min_nccl_version), catalogue, spec.machine, spec.platform
    )


def of_benchmark(benchmark: NcclBenchmark, catalogue: Catalogue, interruption: Note | None) -> Context:
    resolved = benchmark.status.resolved
    known = of_spec(resolved.spec if resolved else benchmark.spec, catalogue)
    if (
        resolved
        and resolved.gpu
        and resolved.installed_gpus
        and not catalogue.find_machine(resolved.spec.machine or "")
    ):
        name = str(resolved.spec.platform)
        machine = Machine(platform=name, gpu=resolved.gpu, gpus=resolved.installed_gpus)
        known = replace(known, machine=machine, platform=known.platform and catalogue.platform_for(name, machine))
    domains = Counter(node.nvlink_domain for node in benchmark.status.nodes or ())
    if domains.total() == benchmark.spec.node_count and None not in domains and not known.hardware.nodes_per_domain:
        spans = known.platform and known.platform.compute_domain
        size = min(domains.values()) if spans else 1  # the smallest domain has the least network
        known = replace(known, hardware=known.hardware.model_copy(update={"nodes_per_domain": size}))
    return replace(known, warnings=(resolved and resolved.warnings) or [], interruption=interruption)


def of_flags(flags: Context, catalogue: Catalogue, machine: str | None, reading: Reading) -> Context:
    """Where the flags are silent, the log may name the machine: our launcher and AWS's plugin both do."""
    if machine and not catalogue.find_machine(machine):
        close = get_close_matches(machine, catalogue.machines, 3)
        advice = f"did you mean {' or '.join(close)}?" if close else "`ncclbench machines` lists it"
        raise InputError(f"machine {machine} is not in the catalogue; {advice}")
    if machine:
        return _on(flags, catalogue, machine, None)
    if begin := reading.launch.events.get("begin"):
        return _on(flags, catalogue, begin.values.get("machine"), begin.values.get("platform"))
    logged = facts.gather([line for segment in reading.segments[:2] for line in segment.lines])
    wants_sockets = str((flags.env | logged.settings).get("NCCL_NET")).lower() == "socket"
    return _on(flags, catalogue, None if wants_sockets else logged.first("machine"), None)


def _on(known: Context, catalogue: Catalogue, machine_name: str | None, platform_name: str | None) -> Context:
    found = catalogue.find_machine(machine_name or "")
    machine = found[1] if found else None
    name = platform_name or (machine.platform if machine else "")
    platform = catalogue.platform_for(name, machine) if name in catalogue.platforms else None
    # On sockets or on CPUs, the machine's fabric says nothing of the speed.
    if machine and platform and platform.fabric == "tcp" != catalogue.platforms[machine.platform].fabric:
        machine = machine.model_copy(update={"network_gbits": None}) if platform.vendor else None
    return replace(known, machine=machine, platform=platform)
