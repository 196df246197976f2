"""`ncclbench analyze`"""

from typing import Annotated, Any

import typer

from ncclbench.api import documents
from ncclbench.api.collectives import Collective
from ncclbench.api.errors import InputError
from ncclbench.api.expect import Expect, Hardware
from ncclbench.api.result import Result
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.cli import files, options, output
from ncclbench.logs import reader
from ncclbench.logs.segments import Reading
from ncclbench.platforms.catalogue import Catalogue
from ncclbench.verdict import context
from ncclbench.verdict.judge import is_about_a_run, judge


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
    catalogue, results = files.settings(values).catalogue, []
    for name in logs:
        with files.opened(name) as stream:
            results.append((name, judged(reader.read(stream), flags, catalogue, machine)))
    output.finish(results, form)


def judged(reading: Reading, flags: context.Context, catalogue: Catalogue, machine: str | None) -> Result:
    result = judge(reading, context.of_flags(flags, catalogue, machine, reading))
    if not is_about_a_run(reading, result):
        raise InputError("this is not a log of nccl-tests: it has no table and no message of NCCL or MPI")
    return result
