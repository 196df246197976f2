"""Prints results and exits with their outcome."""

import json
from typing import Annotated, Literal, NoReturn

import typer
from rich.console import Console

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.result import EXIT_CODES, Result
from ncclbench.report import terminal

Form = Annotated[Literal["table", "json", "yaml"], typer.Option("--output", "-o", help="The format.")]
ListForm = Annotated[Literal["table", "json", "yaml"], typer.Option("--output", "-o", help="The format.")]


def console() -> Console:
    """Piped output is not wrapped, so that grep finds whole sentences."""
    screen = Console(highlight=False, emoji=False, markup=False)
    if not screen.is_terminal:
        screen.width = 2000
    return screen


def print_list(entries: list[Json], form: str) -> None:
    known = [{key: value for key, value in entry.items() if value is not None} for entry in entries]
    if form == "table":
        console().print(terminal.grid(list(entries[0]), [entry.values() for entry in entries]))
    else:
        print_data(known, form)


def print_data(data: Json | list[Json], form: str) -> None:
    print(json.dumps(data, indent=2) if form == "json" else documents.dump_all([data]).rstrip())


def finish(results: list[tuple[str, Result]], form: str) -> NoReturn:
    if form == "json":
        dumps = [result.dump() for _, result in results]
        print(json.dumps(dumps[0] if len(dumps) == 1 else dumps, indent=2))
    elif form == "yaml":
        print(documents.dump_all(result.dump() for _, result in results), end="")
    else:
        screen = console()
        for index, (name, result) in enumerate(results):
            screen.line(bool(index))
            for part in terminal.show(result, name if len(results) > 1 else None):
                screen.print(part, crop=False)
    phases = {result.phase for _, result in results}
    raise typer.Exit(EXIT_CODES["Failed" if "Failed" in phases else "Passed" if phases == {"Passed"} else "Error"])
