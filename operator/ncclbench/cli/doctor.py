"""`ncclbench doctor`"""

import typer

from ncclbench.api.result import EXIT_CODES
from ncclbench.cli import files, output, session
from ncclbench.doctor.checks import examine
from ncclbench.report import terminal


def doctor(
    form: output.ListForm = "table",
    values: files.Values = None,
    namespace: session.Namespace = None,
    context: session.Context = None,
    kubeconfig: session.Kubeconfig = None,
) -> None:
    """Check a cluster before any GPU is spent. Exits 3 on an error."""
    from ncclbench.cluster.survey import survey

    settings = files.settings(values) if values else None
    checkup = examine(session.with_cluster(lambda kube: survey(kube, settings), namespace, context, kubeconfig))
    if form == "table":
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
    else:
        output.print_data(checkup.dump(), form)
    raise typer.Exit(EXIT_CODES["Error"] if any(each.severity == "error" for each in checkup.findings) else 0)
