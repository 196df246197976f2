"""`ncclbench diagnose`"""

import re
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from ncclbench.api.errors import InputError
from ncclbench.cli import files, output, session
from ncclbench.report.subject import Subject
from ncclbench.training import kinds

_WHAT = "Logs, Flight Recorder dumps, ncclras output, or their folders; - is standard input. Or KIND/NAME."


@session.connected
def diagnose(
    connection: session.Connection,
    words: Annotated[list[str] | None, typer.Argument(metavar="PATH... | KIND/NAME", help=_WHAT)] = None,
    selector: Annotated[str | None, typer.Option("--selector", "-l", help="The labels of the job's pods.")] = None,
    bundle: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also pack the job's logs and dumps, with secrets masked.")
    ] = None,
    form: output.ReportForm = "table",
) -> None:
    """Explain a training job that hung, crashed or is slow: the rank, the cause and the next step."""
    from ncclbench.training.explain import explain
    from ncclbench.training.reading.files import read

    paths = list(words or ())
    jobs = [word for word in paths if _kind_in(word)]
    if len(jobs) + bool(selector) > 1 or not (paths or selector):
        raise typer.BadParameter("give a job's files, or one KIND/NAME, or -l")
    if missing := [each for each in paths if each not in ("-", *jobs) and not Path(each).exists()]:
        raise InputError(
            f"{missing[0]}: no such file, nor a {', '.join(each.name for each in kinds.KINDS)} as KIND/NAME"
        )
    names = files.within([each for each in paths if each not in jobs])
    if bundle and bundle.resolve() in [Path(name).resolve() for name in names]:
        raise typer.BadParameter(f"--bundle would overwrite {bundle}, which it is to read")
    title = selector or " ".join(paths[:3])
    with tempfile.TemporaryDirectory(prefix="ncclbench-") as folder:
        if jobs or selector:
            _collect(connection, jobs[0] if jobs else None, selector, Path(folder))
        inputs = files.Rereadable(Path(folder))
        collected = sorted(path.name for path in Path(folder).iterdir())
        signs = read([*names, *collected], inputs.opened)
        if not signs.has_output_of_a_job:
            raise InputError("; ".join(signs.left_out[:5]) or "nothing here is a job's output: no rank, step or error")
        subject = Subject(title, explain(signs))
        if bundle:
            from ncclbench.report.bundle import write_diagnosis

            own = [name for name in names if name == "-" or name in signs.files_of_the_job]
            write_diagnosis(subject, [*own, *collected], inputs.opened, bundle)
            typer.echo(f"Wrote {bundle}.", err=True)
    output.finish([subject], form)


def _kind_in(word: str) -> kinds.JobKind | None:
    prefix, _, name = word.partition("/")
    return kinds.called(prefix) if re.fullmatch(r"[a-z0-9][a-z0-9.-]*", name) and not Path(word).exists() else None


def _collect(connection: session.Connection, job: str | None, selector: str | None, folder: Path) -> None:
    from ncclbench.cluster import training_jobs

    kind = _kind_in(job) if job else None
    name = job.partition("/")[2] if job else str(selector)
    connection.run(lambda kube: training_jobs.collect(kube, kind, name, folder))
