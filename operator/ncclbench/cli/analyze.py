"""`ncclbench analyze`"""

from typing import Annotated

import typer

from ncclbench.api.collectives import Collective
from ncclbench.api.errors import InputError
from ncclbench.api.spec import Expect
from ncclbench.cli import files, output
from ncclbench.logs import reader
from ncclbench.verdict import context
from ncclbench.verdict.judge import is_about_a_run, judge


def analyze(
    logs: Annotated[list[str], typer.Argument(metavar="LOG...", help="Output of nccl-tests; - is standard input.")],
    form: output.Form = "table",
    machine: Annotated[str | None, typer.Option(help="The machine type, such as p5.48xlarge.")] = None,
    nodes: Annotated[int | None, typer.Option(min=1, help="The number of nodes.")] = None,
    collective: Annotated[Collective | None, typer.Option(help="The collective, where the log does not say.")] = None,
    min_busbw: Annotated[float | None, typer.Option(min=1e-9, max=1e9, help="Fail below this peak, in GB/s.")] = None,
    values: files.Values = None,
) -> None:
    """Read logs of nccl-tests or rccl-tests, judge them and name the cause of a failure."""
    catalogue = files.settings(values).catalogue
    known = context.of_flags(catalogue, machine, nodes, collective, Expect(min_busbw_gbps=min_busbw))
    results = []
    for name in logs:
        with files.opened(name) as stream:
            reading = reader.read(stream)
            result = judge(reading, known)
            if not is_about_a_run(reading, result):
                raise InputError("this is not a log of nccl-tests: it has no table and no message of NCCL or MPI")
        results.append((name, result))
    output.finish(results, form)
