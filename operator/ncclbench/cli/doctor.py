"""`ncclbench doctor`"""

from functools import partial
from typing import Annotated

import typer

from ncclbench.api import documents
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.result import EXIT_CODES
from ncclbench.cli import files, output, session
from ncclbench.doctor.checks import Checkup, examine
from ncclbench.report import terminal

_UPGRADE = "helm upgrade ncclbench charts/ncclbench -n ncclbench --reuse-values -f -"


@session.connected
def doctor(
    connection: session.Connection,
    form: output.ListForm = "table",
    values: files.Values = None,
    filename: Annotated[
        str | None, typer.Option("--filename", "-f", metavar="FILE", help="Try this NcclBenchmark.")
    ] = None,
) -> None:
    """Check a cluster before any GPU is spent, with a dry run of the real pods. Exits 3 on an error."""
    from ncclbench.cluster.survey import survey

    own = files.only(files.resources(filename, NcclBenchmark)) if filename else None
    look = partial(survey, settings=files.settings(values) if values else None, spec=own.spec if own else None)
    checkup = examine(connection.run(look, own.metadata.namespace if own else None))
    if form == "table":
        _show(checkup)
    else:
        output.print_data(checkup.dump(), form)
    raise typer.Exit(EXIT_CODES["Error"] if any(each.severity == "error" for each in checkup.findings) else 0)


def _show(checkup: Checkup) -> None:
    screen = output.console()
    screen.print(f"Back end: {checkup.backend}")
    if checkup.pools:
        screen.line()
        screen.print(terminal.grid(checkup.pools[0].dump(), (pool.dump().values() for pool in checkup.pools)))
    for finding in checkup.findings:
        screen.line()
        for line in terminal.finding_lines(finding):
            screen.print(line)
    if not checkup.findings:
        screen.print("\nNothing is missing.")
    if checkup.values:
        print(f"\nThese Helm values would help:\n\n{_UPGRADE} <<END\n{documents.dump_all([checkup.values])}END")
