"""Prints results and exits with their outcome."""

import json
from typing import Annotated, Literal, NoReturn

import typer
from rich.console import Console

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.result import EXIT_CODES
from ncclbench.report import formats, terminal
from ncclbench.report.subject import Subject, one_line_each

Form = Annotated[
    Literal["table", "json", "yaml", "csv", "markdown", "junit", "html"],
    typer.Option("--output", "-o", help="The format."),
]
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


def print_subjects(subjects: list[Subject], form: str) -> None:
    dumps = [subject.status.dump() for subject in subjects] if form in ("json", "yaml") else []
    are_logs = len(subjects) > 1 and any(subject.hosts for subject in subjects)
    if are_logs:
        dumps = [dump | {"file": each.name, "hosts": each.hosts} for dump, each in zip(dumps, subjects, strict=False)]
    if form == "json":
        print_data(dumps[0] if len(dumps) == 1 else dumps, form)
    elif form == "yaml":
        print(documents.dump_all(dumps), end="")
    elif form == "html":
        from ncclbench.report import html  # matplotlib takes a second to load

        print(html.as_html(subjects), end="")
    elif form == "table":
        screen = console()
        if are_logs:
            summary = one_line_each(subjects)
            screen.print(terminal.grid(summary.headings, summary.rows))
        for index, subject in enumerate(subjects):
            if index > 0 or are_logs:
                screen.line()
            for part in terminal.show(subject, titled=len(subjects) > 1):
                screen.print(part, crop=False)
    else:
        print(
            {"csv": formats.as_csv, "markdown": formats.as_markdown, "junit": formats.as_junit}[form](subjects), end=""
        )


def finish(subjects: list[Subject], form: str) -> NoReturn:
    print_subjects(subjects, form)
    phases = {subject.phase for subject in subjects}
    if "Failed" in phases:
        raise typer.Exit(EXIT_CODES["Failed"])
    raise typer.Exit(EXIT_CODES["Passed" if phases == {"Passed"} else "Error"])
