"""`ncclbench analyze`"""

from typing import Annotated, Any

import typer

from ncclbench.api import documents
from ncclbench.api.collectives import Collective
from ncclbench.api.errors import InputError
from ncclbench.api.expect import Expect, Hardware
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.cli import files, load_results, options, output
from ncclbench.verdict import context


def analyze(
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Output of nccl-tests; - is standard input.")],
    form: output.Form = "table",
    machine: options.Machine = None,
    nodes: options.Nodes = None,
    collective: Annotated[Collective | None, typer.Option(help="The collective, where the log does not say.")] = None,
    env: options.Env = None,
    network_gbits: options.NetworkGbits = None,
    gpu_link: options.GpuLink = None,
    nodes_per_domain: Annotated[int | None, typer.Option(help="The nodes in each NVLink domain.")] = None,
    min_busbw: options.MinBusbw = None,
    min_percent: options.MinPercent = None,
    max_latency: options.MaxLatency = None,
    fail_on_warning: options.FailOnWarning = False,
    min_nccl_version: Annotated[str | None, typer.Option(help="An older NCCL is an Error.")] = None,
    values: files.Values = None,
) -> None:
    """Read logs of nccl-tests or rccl-tests, judge them and name the cause of a failure."""
    expect = options.expect(min_busbw, min_percent, max_latency, fail_on_warning)
    rates: Any = {"networkGbits": network_gbits, "gpuLinkGBps": gpu_link, "nodesPerDomain": nodes_per_domain}
    flags = context.Context(
        nodes=nodes,
        collective=collective,
        expect=documents.parse(Expect, expect),
        hardware=documents.parse(Hardware, rates),
        min_nccl_version=documents.parse(BenchmarkSpec, {"minNcclVersion": min_nccl_version}).min_nccl_version,
        env=dict(options.pairs(env)),
    )
    catalogue, subjects, refusals = files.settings(values).catalogue, [], []
    for name in logs:
        try:
            with files.opened(name) as stream:
                subjects.append(load_results.log(name, stream, flags, catalogue, machine))
        except InputError as error:
            refusals.append(str(error))
    if not refusals:
        output.finish(subjects, form)
    if subjects:
        output.print_subjects(subjects, form)
    raise InputError("; ".join(dict.fromkeys(refusals)))
