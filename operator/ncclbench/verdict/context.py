"""What is known of a run besides its log."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cached_property

from ncclbench.api import stored
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.collectives import Collective
from ncclbench.api.errors import InputError
from ncclbench.api.expect import Expect, Hardware
from ncclbench.api.result import Finding
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.api.sweep import BASELINE, Variant
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.logs import facts
from ncclbench.logs.markers import Launch
from ncclbench.logs.segments import Reading
from ncclbench.planning.plan import Plan
from ncclbench.planning.runs import effective
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.platforms.schema import Machine, Platform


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
    interruption: OutcomeFinding | None = None
    """What the cluster did to the run."""
    min_nccl_version: str | None = None
    read_gbits: float | None = None
    """The rate of a node's adapters, as the workers read it."""
    we_chose_the_sizes: bool = False
    """Whether the largest size is a default, and not the user's."""
    is_a_check: bool = False
    is_elsewhere: bool = False
    """Whether whoever ran it has no spec to change."""
    ranks_per_node: int | None = None
    """For a check, which has no spec."""

    @cached_property
    def _variants(self) -> dict[str | None, Variant]:
        return {each.name: each for each in self.spec.variants} if self.spec else {}

    def variant(self, name: str | None) -> Variant | None:
        return self._variants.get(name)

    def is_named(self, name: str | None) -> bool:
        """Says whether a variant is one of sweep.variants. In a log alone, a grid's points show by their names."""
        if self.spec and self.spec.sweep:
            return any(each.name == name for each in self.spec.sweep.variants or ())
        return name not in (None, BASELINE) and not re.match(r"\w+=", str(name))

    def setup(self, name: str | None) -> Variant:
        """The user's variables and libraries in the run of this variant."""
        return effective(self.spec or BenchmarkSpec.model_construct(env=self.env), self.variant(name))


def of_spec(spec: BenchmarkSpec, catalogue: Catalogue) -> Context:
    known = Context(nodes=spec.nodes, expect=spec.expect or Expect(), hardware=spec.hardware or Hardware())
    return _on(
        replace(known, spec=spec, min_nccl_version=spec.min_nccl_version), catalogue, spec.machine, spec.platform
    )


def of_benchmark(benchmark: NcclBenchmark, catalogue: Catalogue, interruption: OutcomeFinding | None) -> Context:
    resolved = benchmark.status.resolved
    known = of_spec(resolved.spec if resolved else benchmark.spec, catalogue)
    if resolved:
        known = _on_detected_machine(known, resolved.gpu, resolved.installed_gpus, catalogue)
        known = replace(known, warnings=resolved.warnings or [])
    known = replace(known, we_chose_the_sizes=not (benchmark.spec.sizes and benchmark.spec.sizes.max))
    return replace(_with_nvlink_domains(known, benchmark), interruption=interruption)


def of_plan(plan: Plan, catalogue: Catalogue) -> Context:
    known = _on_detected_machine(
        of_spec(plan.spec, catalogue), plan.pool.machine.gpu, plan.pool.machine.gpus, catalogue
    )
    return replace(known, warnings=plan.warnings, we_chose_the_sizes=plan.we_chose_the_sizes)


def _on_detected_machine(known: Context, gpu: str | None, gpus: int | None, catalogue: Catalogue) -> Context:
    """A machine outside the catalogue is known only by the GPUs that planning saw on its nodes."""
    if not (known.spec and gpu and gpus) or catalogue.find_machine(known.spec.machine or ""):
        return known
    name = str(known.spec.platform)
    machine = Machine(platform=name, gpu=gpu, gpus=gpus)
    return replace(known, machine=machine, platform=known.platform and catalogue.platform_for(name, machine))


def _with_nvlink_domains(known: Context, benchmark: NcclBenchmark) -> Context:
    """From the nodes' labels, where every node of the run has one."""
    domains = Counter(node.nvlink_domain for node in benchmark.status.nodes or ())
    if known.hardware.nodes_per_domain or None in domains or domains.total() != benchmark.spec.node_count:
        return known
    spans_nodes = known.platform and known.platform.has_nvlink_domains
    size = min(domains.values()) if spans_nodes else 1  # the smallest domain has the least network
    return replace(known, hardware=known.hardware.model_copy(update={"nodes_per_domain": size}))


def require_known(catalogue: Catalogue, machine: str | None, platform: str | None = None) -> None:
    if machine and not catalogue.find_machine(machine):
        close = get_close_matches(machine, catalogue.machines, 3)
        advice = f"did you mean {' or '.join(close)}?" if close else "`ncclbench machines` lists it"
        raise InputError(f"machine {machine} is not in the catalogue; {advice}")
    if platform and platform not in catalogue.platforms:
        raise InputError(f"there is no platform {platform}; there are {', '.join(catalogue.platforms)}")


def of_flags(flags: Context, catalogue: Catalogue, machine: str | None, reading: Reading) -> Context:
    """Where the flags are silent, the log may name the machine: our launcher and AWS's plugin both do."""
    require_known(catalogue, machine)
    flags = _with_logged_spec(flags, reading.launch, catalogue)
    flags = replace(flags, is_elsewhere=not (flags.spec or reading.launch.events))
    if machine:
        return _on(flags, catalogue, machine, None)
    if begin := reading.launch.events.get("begin"):
        return _on(flags, catalogue, begin.values.get("machine"), begin.values.get("platform"))
    logged = facts.gather([line for segment in reading.segments[:2] for line in segment.lines])
    wants_sockets = str((flags.env | logged.settings).get("NCCL_NET")).lower() == "socket"
    return _on(flags, catalogue, None if wants_sockets else logged.first("machine"), None)


def _with_logged_spec(flags: Context, launch: Launch, catalogue: Catalogue) -> Context:
    """Returns the context of the spec that a script for Slurm has printed, with the flags over it."""
    if not launch.spec:
        return flags
    try:
        told = json.loads("".join(launch.spec))
        spec = stored.parse(BenchmarkSpec, told["spec"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            "its lines `#ncclbench spec` are cut off or repeated; give the whole log of one job"
        ) from error
    known = of_spec(spec, catalogue)
    return replace(
        known,
        expect=known.expect.model_copy(update=flags.expect.model_dump(exclude_defaults=True)),
        hardware=known.hardware.model_copy(update=flags.hardware.model_dump(exclude_defaults=True)),
        min_nccl_version=flags.min_nccl_version or known.min_nccl_version,
        we_chose_the_sizes=bool(told.get("weChoseTheSizes")),
    )


def _on(known: Context, catalogue: Catalogue, machine_name: str | None, platform_name: str | None) -> Context:
    found = catalogue.find_machine(machine_name or "")
    machine = found[1] if found else None
    name = platform_name or (machine.platform if machine else "")
    platform = catalogue.platform_for(name, machine) if name in catalogue.platforms else None
    if machine and platform:
        has_fast_fabric = catalogue.platforms[machine.platform].fabric != "tcp"
        # On sockets or on CPUs, the machine's fabric says nothing of the speed.
        if has_fast_fabric and platform.fabric == "tcp":
            machine = machine.model_copy(update={"network_gbits": None}) if platform.vendor else None
    return replace(known, machine=machine, platform=platform)
