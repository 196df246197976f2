"""`ncclbench`, also installed as `kubectl-nccl`."""

import sys
from typing import Annotated, Literal

import typer
from typer.completion import get_completion_script  # type: ignore[attr-defined]

from ncclbench.api.errors import InputError
from ncclbench.cli import (
    ab,
    analyze,
    catalogue,
    diagnose,
    doctor,
    listing,
    logs,
    nodes,
    operator,
    preflight,
    render,
    report,
    run,
    scan,
)
from ncclbench.logs.lines import printable
from ncclbench.version import __version__

_CLOSED_PIPE = 141  # as a shell reports SIGPIPE

app = typer.Typer(
    help="Run NCCL benchmarks on Kubernetes, and read their results. "
    "Exit status: 0 Passed, 1 Failed, 3 Error, 2 bad usage or input.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    run.run,
    scan.scan,
    ab.ab,
    nodes.nodes,
    render.render,
    analyze.analyze,
    diagnose.diagnose,
    report.report,
    report.compare,
    logs.logs,
    doctor.doctor,
    catalogue.machines,
    catalogue.images,
    operator.operator,
):
    app.command()(command)
# What follows its first word is the job's own, with or without a -- before it.
app.command(context_settings={"allow_interspersed_args": False})(preflight.preflight)
app.command("list")(listing.list_all)


@app.command()
def completion(shell: Literal["bash", "zsh", "fish", "powershell"]) -> None:
    """Print a shell's completion script. For bash: source <(ncclbench completion bash)"""
    print(get_completion_script(prog_name="ncclbench", complete_var="_NCCLBENCH_COMPLETE", shell=shell))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="ncclbench")
    except InputError as error:
        print(f"ncclbench: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as end:
        # After `| head`, rich and typer exit with 1, which would read as Failed.
        if isinstance(end.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
