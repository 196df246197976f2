"""`ncclbench`, also installed as `kubectl-nccl`."""

import sys
from importlib import import_module
from typing import Annotated, Literal

import typer
from typer.completion import get_completion_script  # type: ignore[attr-defined]

from ncclbench.api.errors import InputError
from ncclbench.logs.lines import printable
from ncclbench.version import __version__

_CLOSED_PIPE = 141  # as a shell reports SIGPIPE

# By each command, its module and its function. Only the one that is called is imported, which halves the start.
_COMMANDS = {
    "run": "run.run",
    "scan": "scan.scan",
    "ab": "ab.ab",
    "preflight": "preflight.preflight",
    "diagnose": "diagnose.diagnose",
    "analyze": "analyze.analyze",
    "report": "report.report",
    "compare": "report.compare",
    "list": "listing.list_all",
    "nodes": "nodes.nodes",
    "logs": "logs.logs",
    "doctor": "doctor.doctor",
    "render": "render.render",
    "machines": "catalogue.machines",
    "images": "catalogue.images",
    "operator": "operator.operator",
}


def application(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        help="Test the GPU nodes of a cluster, and find the one at fault. "
        "Exit status: 0 Passed, 1 Failed, 3 Error, 2 bad usage or input.",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in [only] if only in _COMMANDS else _COMMANDS:
        module, _, function = _COMMANDS[name].partition(".")
        # What follows preflight's first word is the job's own, with or without a -- before it.
        settings = {"allow_interspersed_args": name != "preflight"}
        app.command(name, context_settings=settings)(getattr(import_module(f"ncclbench.cli.{module}"), function))
    app.command()(completion)
    return app


def completion(shell: Literal["bash", "zsh", "fish", "powershell"]) -> None:
    """Print a shell's completion script. For bash: source <(ncclbench completion bash)"""
    print(get_completion_script(prog_name="ncclbench", complete_var="_NCCLBENCH_COMPLETE", shell=shell))


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    try:
        words = sys.argv[1:] if arguments is None else arguments
        application(words[0] if words else None)(arguments, prog_name="ncclbench")
    except InputError as error:
        print(f"ncclbench: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except SystemExit as end:
        # After `| head`, rich and typer exit with 1, which would read as Failed.
        if isinstance(end.__context__, BrokenPipeError):
            sys.exit(_CLOSED_PIPE)
        raise
