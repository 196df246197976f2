"""`ncclbench render`"""

from typing import Annotated, Literal

import typer

from ncclbench.api import documents
from ncclbench.api.base import listed
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.backends import BACKENDS, PREFERRED, wanted_for
from ncclbench.cli import files
from ncclbench.launch import keys, sbatch
from ncclbench.planning import runs
from ncclbench.planning.plan import make_plan
from ncclbench.platforms.settings import Settings
from ncclbench.render import policy
from ncclbench.render.identity import Identity


def render(
    filename: Annotated[
        str, typer.Option("--filename", "-f", metavar="FILE", help="NcclBenchmarks; - is standard input.")
    ],
    backend: Annotated[
        Literal["mpijob", "job", "slurm"] | None,
        typer.Option(
            help="mpijob, the default for nccl-tests, needs mpi-operator; job needs nothing; slurm is for sbatch."
        ),
    ] = None,
    container: Annotated[sbatch.Container | None, typer.Option(help="With slurm: what runs the image.")] = None,
    nodes_from: Annotated[
        str | None, typer.Option(metavar="FILE", help="The output of `kubectl get nodes -o yaml`.")
    ] = None,
    values: files.Values = None,
) -> None:
    """Print the manifests of a benchmark. They need no operator, and this needs no cluster."""
    if container and backend != "slurm":
        raise typer.BadParameter("give --container only with --backend slurm")
    if backend == "slurm":
        _print_for_slurm(files.only(files.resources(filename, NcclBenchmark)), container, files.settings(values))
        return
    settings, nodes, objects = files.settings(values), files.nodes(nodes_from), []
    for benchmark in files.resources(filename, NcclBenchmark):
        if not (nodes or benchmark.spec.machine or benchmark.spec.platform):
            raise typer.BadParameter("with no cluster to look at, set spec.machine or give --nodes-from")
        plan = make_plan(benchmark.spec, nodes, settings)
        # Without its UID, an operator does not take the pods for its own.
        identity = Identity(benchmark.metadata.model_copy(update={"uid": None}))
        manifests = BACKENDS[backend or wanted_for(plan.spec, PREFERRED.name)].render(plan, identity, keys.generate)
        objects += manifests.in_order()
        if needs := plan.platform.privileges:
            files.warn(f"These pods need {', '.join(needs)}, which Pod Security's baseline level forbids.")
        for refusal in policy.refusals(plan, settings):
            files.warn(f"The operator would refuse this. {refusal}")
        for left_out in runs.skipped(plan.spec, plan.platform, plan.pool.machine):
            files.warn(f"Variant {left_out.variant} is skipped, as {left_out.reason}.")
        for warning in (*plan.warnings, *manifests.warnings):
            files.warn(" ".join(filter(None, (warning.message, warning.remedy))))
    if any(each["kind"] == "Secret" for each in objects):
        files.warn("The output holds a Secret with a new key; do not commit it.")
    print(documents.dump_all(objects), end="")


def _print_for_slurm(benchmark: NcclBenchmark, container: sbatch.Container | None, settings: Settings) -> None:
    spec = benchmark.spec
    if not (spec.machine or spec.platform):
        raise typer.BadParameter("set spec.machine, or spec.platform and spec.gpusPerNode")
    plan = make_plan(sbatch.as_planned(spec, container), [], settings)
    if ignored := sbatch.ignored_fields(spec):
        files.warn(f"Slurm has no use for {listed(ignored, 8)}; give sbatch its own options, such as --partition.")
    for warning in plan.warnings:
        files.warn(" ".join(filter(None, (warning.message, warning.remedy))))
    print(sbatch.text(plan, benchmark.metadata.name, container), end="")
