"""The command line of each run and check of a plan, whatever starts the ranks."""

from dataclasses import dataclass

from ncclbench.api.base import size_bytes
from ncclbench.logs import markers
from ncclbench.planning import checks
from ncclbench.planning.checks import PlannedCheck
from ncclbench.planning.plan import Plan
from ncclbench.planning.runs import PlannedRun, effective

_MOST_ITERATIONS_OF_GROUPS = 10


@dataclass(frozen=True)
class Command:
    marker: str
    """What announces it in the log."""
    program: str
    """The name of the program, without a folder, or of the PyTorch program's test."""
    flags: list[str]
    env: dict[str, str]
    """The variables that differ from those of the benchmark. An empty value unsets one."""


def of_run(plan: Plan, index: int, run: PlannedRun) -> Command:
    spec = plan.spec
    vendor = plan.platform.accelerator
    assert spec.sizes and spec.sizes.min and spec.sizes.max
    datatype = vendor.datatype_names.get(spec.datatype, spec.datatype) if vendor else spec.datatype
    # Byte counts, which every version reads alike.
    flags = (
        f"-b {size_bytes(spec.sizes.min)} -e {size_bytes(spec.sizes.max)} -f {spec.sizes.factor} -g 1 "
        f"-c {1 if spec.check else 0} -n {spec.iterations} -w {spec.warmup_iterations} -d {datatype} -o {spec.op}"
    )
    if spec.cycles > 1:  # older versions lack the flag
        flags += f" -N {spec.cycles}"
    variant = effective(spec, run.variant).name if spec.sweep else None
    marker = markers.pairs(index=index, collective=run.collective, variant=variant, position=run.position or None)
    return Command(marker, _program(plan, run.collective), [*flags.split(), *map(str, spec.extra_args or ())], {})


def of_check(plan: Plan, check: PlannedCheck, rail: int | None = None) -> Command:
    spec = plan.spec
    collective = checks.collective_on(plan.platform)
    removed = {name: "" for name in checks.not_for_checks(collective) if name in (spec.env or ())}
    warmup = min(spec.warmup_iterations or 1, 5)
    flags = f"-b {check.size} -e {check.size} -f 2 -g 1 -c 0 -n {check.iterations} -w {warmup}"
    other = None if collective == "all_reduce" else collective
    marker = markers.pairs(name=check.name, rail=rail, optional=1 if check.only_if_short else None, collective=other)
    env = removed | checks.env_of(check.name, rail, collective)
    if check.name == "compute":
        return Command(markers.pairs(name=check.name), check.name, [], env)
    return Command(marker, _program(plan, collective), flags.split(), env)


def of_groups(plan: Plan) -> Command:
    kinds = [f"{kind.name}:{kind.collective}:{kind.stride}:{kind.ranks}:{kind.size_bytes}" for kind in plan.group_kinds]
    iterations = min(plan.spec.iterations or 1, _MOST_ITERATIONS_OF_GROUPS)
    marker = markers.pairs(name="groups", groups=sum(_ranks(plan) // kind.ranks for kind in plan.group_kinds))
    return Command(marker, "groups", [str(iterations), *kinds], {})


def torch_words(plan: Plan, command: Command) -> list[str]:
    """Returns the arguments of a rank of the PyTorch program."""
    return ["nccl" if plan.platform.vendor else "gloo", command.program, *command.flags]


def _ranks(plan: Plan) -> int:
    return plan.spec.node_count * (plan.spec.gpus_per_node or 1)


def _program(plan: Plan, collective: str) -> str:
    if plan.spec.runs_torch:
        return collective
    vendor = plan.platform.accelerator
    return collective + (vendor.binary_suffix if vendor else "_perf")
