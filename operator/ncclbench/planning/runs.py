"""The runs of a benchmark, in the order that the launcher starts them."""

from dataclasses import dataclass
from math import ceil

from ncclbench.api.collectives import Collective
from ncclbench.api.result import Skipped
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.api.sweep import BASELINE, Variant
from ncclbench.nccl import algorithms
from ncclbench.platforms.schema import Machine, Platform


@dataclass(frozen=True)
class PlannedRun:
    collective: Collective
    variant: Variant | None = None
    position: int = 0
    """Among the variants that run, from 1; 0 is the baseline."""


def effective(spec: BenchmarkSpec, variant: Variant | None) -> Variant:
    """Returns the benchmark's libraries and variables, with a variant's over them."""
    own = variant or Variant(name=BASELINE)
    return Variant.model_construct(
        name=own.name,
        env=(spec.env or {}) | (own.env or {}),
        library_path=[*(own.library_path or ()), *(spec.library_path or ())],
        preload=[*(own.preload or ()), *(spec.preload or ())],
        mscclpp=own.mscclpp or spec.mscclpp,
    )


def skipped(spec: BenchmarkSpec, platform: Platform | None, machine: Machine | None) -> list[Skipped]:
    found = []
    repeats = _repeats(spec, machine)
    for variant in spec.variants:
        env = {**(platform.env if platform else {}), **(effective(spec, variant).env or {})}
        for collective in spec.collectives:
            why = _fixed(variant, platform) or _has_no_effect(variant, collective) or repeats.get(variant.name)
            if why := why or _unsupported(env, collective, spec, machine):
                found.append(Skipped(variant=variant.name, collective=collective, reason=why))
    return found


def _repeats(spec: BenchmarkSpec, machine: Machine | None) -> dict[str, str]:
    """Returns, by variant, why it would only repeat an earlier one."""
    if machine and machine.domain_size > 1:  # a variable or the placement may still split the domain
        return {}
    unread = algorithms.unread_variables(spec.node_count)
    seen: set[str] = set()
    repeats = {}
    for variant in spec.variants:
        idle = sorted(unread.intersection(variant.env or ()))
        setup = variant.model_dump_json(exclude={"name": True, "env": set(idle)})
        if idle and setup in seen:
            where = "several nodes" if spec.node_count > 1 else "one node"
            repeats[variant.name] = f"NCCL does not read {idle[0]} on {where}, so it repeats another variant"
        seen.add(setup)
    return repeats


def _fixed(variant: Variant, platform: Platform | None) -> str | None:
    fixed = [name for name in variant.env or () if platform and name in platform.fixed_env]
    return f"the network plugin ends a run that changes {fixed[0]}" if fixed else None


def _has_no_effect(variant: Variant, collective: str) -> str | None:
    changes_libraries = variant.library_path or variant.preload or variant.mscclpp
    if variant.env and not changes_libraries and algorithms.ignores(variant.env, collective):
        return f"{collective} ignores NCCL_ALGO and NCCL_PROTO"
    return None


def _unsupported(
    env: dict[str, str | int], collective: str, spec: BenchmarkSpec, machine: Machine | None
) -> str | None:
    gpu = machine.model if machine else None
    # NVLink across nodes makes them one node to NCCL.
    nodes = ceil(spec.node_count / (machine.domain_size if machine else 1))
    gpus = (spec.gpus_per_node or 1) * spec.node_count // nodes
    return algorithms.unsupported(env, collective, nodes, gpus, gpu.switch_reduction if gpu else None)


def planned(spec: BenchmarkSpec, left_out: list[Skipped]) -> list[PlannedRun]:
    baseline = [PlannedRun(collective) for collective in spec.collectives]
    if not spec.sweep:
        return baseline
    omitted = {(each.variant, each.collective) for each in left_out}
    variants = [each for each in spec.sweep.each() if any((each.name, c) not in omitted for c in spec.collectives)]
    runs = list(baseline)
    gaps = spec.sweep.baseline_runs - 1
    # The repeats are spread out, so that drift counts as noise.
    for gap in range(gaps):
        for index in range(gap * len(variants) // gaps, (gap + 1) * len(variants) // gaps):
            variant = variants[index]
            runs += [PlannedRun(c, variant, index + 1) for c in spec.collectives if (variant.name, c) not in omitted]
        runs += baseline
    return runs
