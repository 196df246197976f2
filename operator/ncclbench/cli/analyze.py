"""`ncclbench analyze`"""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, NoReturn, cast

import typer

from ncclbench.api.collectives import Collective
from ncclbench.api.errors import InputError
from ncclbench.api.expect import Expect, Hardware
from ncclbench.api.result import Result
from ncclbench.api.scan import ScanSpec
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.cli import files, load_logs, load_results, options, output
from ncclbench.report.subject import Subject
from ncclbench.verdict import context


def analyze(
    logs: Annotated[
        list[str], typer.Argument(metavar="LOG...", help="Files, gzip too, or folders; - is standard input.")
    ],
    form: output.Form = "table",
    machine: options.Machine = None,
    nodes: options.Nodes = None,
    collective: Annotated[str | None, typer.Option(help="The collective, where the log does not name it.")] = None,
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
    fleet: Annotated[bool, typer.Option("--fleet", help="Name the bad hosts, from logs of pairs or groups.")] = False,
    tolerance_percent: Annotated[float | None, typer.Option(help="With --fleet: how far below its peers.")] = None,
) -> None:
    """Read logs of nccl-tests or rccl-tests, judge them and name the cause of a failure."""
    if tolerance_percent is not None and not fleet:
        raise typer.BadParameter("give --tolerance-percent only with --fleet")
    if options.each([collective or ""])[1:]:
        raise typer.BadParameter("--collective takes one name here")
    expect = options.expect(min_busbw, min_percent, max_latency, fail_on_warning)
    rates: Any = {"networkGbits": network_gbits, "gpuLinkGBps": gpu_link, "nodesPerDomain": nodes_per_domain}
    flags = context.Context(
        nodes=nodes,
        collective=cast(Collective, options.collectives([collective])[0]) if collective else None,
        expect=options.parse(Expect, expect),
        hardware=options.parse(Hardware, rates),
        min_nccl_version=options.parse(BenchmarkSpec, {"minNcclVersion": min_nccl_version}).min_nccl_version,
        env=dict(options.pairs(env)),
    )
    catalogue = files.settings(values).catalogue
    refusals: list[str] = []

    def read_as_tests(names: Iterable[str]) -> Iterator[Subject]:
        for name in names:
            try:
                with files.opened(name) as stream:
                    found = load_results.tables(name, stream, flags, catalogue, machine)
            except InputError as error:
                refusals.append(str(error))
            else:
                yield from found

    if fleet:
        spec = options.parse(ScanSpec, {"tolerancePercent": tolerance_percent})
        # A log that is named twice is no second test.
        once = {Path(name).resolve(): name for name in files.within(logs)}
        _finish_as_fleet(read_as_tests(once.values()), refusals, spec, form)
    subjects, refusals = load_logs.each_or_together(files.within(logs), flags, catalogue, machine)
    if not refusals:
        output.finish(subjects, form)
    if subjects:
        output.print_subjects(subjects, form)
    raise InputError("; ".join(dict.fromkeys(refusals)))


def _finish_as_fleet(subjects: Iterator[Subject], refusals: list[str], spec: ScanSpec, form: str) -> NoReturn:
    """`refusals` grows as `subjects` is read."""
    from ncclbench.scan import from_logs

    logs = [
        from_logs.Log.of(each.name, each.hosts, each.status) for each in subjects if isinstance(each.status, Result)
    ]
    if not any(log.hosts[1:] for log in logs):
        raise InputError("; ".join(["no log lists the devices of two hosts or more", *refusals[:5]]))
    for refusal in refusals:
        files.warn(refusal)
    output.finish([Subject("fleet", from_logs.conclude(logs, refusals, spec, datetime.now(UTC)))], form)
