"""`ncclbench report` and `ncclbench compare`"""

from pathlib import Path
from typing import Annotated

import typer

from ncclbench.api import kinds
from ncclbench.api.errors import InputError
from ncclbench.api.result import EXIT_CODES, Result
from ncclbench.api.scan import ScanStatus
from ncclbench.cli import files, load_results, options, output, session
from ncclbench.report import comparisons
from ncclbench.verdict import comparison

_WHAT = (
    "A log, a saved result or its folder; in the cluster NAME, scan/NAME or schedule/NAME; "
    "or from the history fleet, node/NAME or guard/NAME."
)
_FROM = "Where the history is: a bucket's URL, a folder of results, or cluster, which is the default; repeats."


@session.connected
def report(
    connection: session.Connection,
    names: Annotated[list[str], typer.Argument(metavar="WHAT...", help=_WHAT)],
    form: output.Form = "table",
    machine: options.Machine = None,
    values: files.Values = None,
    bundle: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also pack the report, results and logs: .tar.gz or .zip.")
    ] = None,
    since: Annotated[str | None, typer.Option(help="The history's start, such as 12w or a date. Default: 90d.")] = None,
    places: Annotated[list[str] | None, typer.Option("--from", metavar="PLACE", help=_FROM)] = None,
) -> None:
    """Present results, and exit with their outcome."""
    if bundle and bundle.resolve() in [Path(name).resolve() for name in names]:
        raise typer.BadParameter(f"--bundle would overwrite {bundle}, which it is to read")
    if any(map(_is_of_the_history, names)):
        from ncclbench.cli import load_history

        if names[1:]:
            raise typer.BadParameter("give fleet, node/NAME or guard/NAME alone")
        question = load_history.Question(since or "90d", places or [load_history.CLUSTER], connection, bool(bundle))
        subjects = load_history.subjects(names[0], question)
        shown = subjects[:1]
    elif since or places:
        raise typer.BadParameter("give --since and --from only with fleet, node/NAME or guard/NAME")
    else:
        shown = subjects = load_results.names(names, machine, files.settings(values), connection, bool(bundle))
    if bundle:
        from ncclbench.report.bundle import write  # matplotlib takes a second to load

        write(subjects, bundle)
        typer.echo(f"Wrote {bundle}.", err=True)
    output.finish(shown, form)


def _is_of_the_history(word: str) -> bool:
    """A file or a saved result of that name comes first. A benchmark named fleet is benchmark/fleet."""
    prefix, _, name = word.partition("/")
    kind = kinds.called(prefix)
    is_of_one = bool(name) and (prefix.lower() in ("node", "nodes") or (kind is not None and kind.word == "guard"))
    return (word == "fleet" or is_of_one) and not (Path(word).is_file() or Path(word, "result.json").is_file())


@session.connected
def compare(
    connection: session.Connection,
    before: Annotated[str, typer.Argument(metavar="A", help="The earlier benchmark, scan/NAME, log or saved result.")],
    after: Annotated[str, typer.Argument(metavar="B", help="The later one.")],
    max_drop_percent: Annotated[float, typer.Option(help="How much slower a range of sizes may be.")] = 8,
    form: output.ComparisonForm = "table",
) -> None:
    """Set two results side by side. Exits 1 where B is slower than allowed, and 3 where they are unlike."""
    if not 0 <= max_drop_percent <= 100:
        raise typer.BadParameter("--max-drop-percent must be from 0 to 100")
    subjects = load_results.names([before, after], None, files.settings(None), connection)
    statuses = [subject.status for subject in subjects]
    match statuses:
        case [Result() as old, Result() as new]:
            found = comparison.compare(old, new, max_drop_percent)
        case [ScanStatus() as old_scan, ScanStatus() as new_scan]:
            from ncclbench.scan.comparison import compare as compare_scans

            found = compare_scans(old_scan, new_scan, max_drop_percent)
        case _:
            raise InputError("A and B must each be one benchmark, log or saved result, or both be scans")
    output.print_comparison(comparisons.with_changes(subjects[0], subjects[1], found), form)
    raise typer.Exit(EXIT_CODES[found.phase])
