"""Prints results and exits with their outcome."""

import json
from typing import Annotated, Literal, NoReturn

import typer
from rich.console import Console

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.api.result import EXIT_CODES, Result
from ncclbench.report import comparisons, env_snippets, formats, terminal, tuner_file
from ncclbench.report.subject import Subject, one_line_each, scaling_of

Form = Annotated[
    Literal[
        "table", "wide", "json", "yaml", "csv", "markdown", "junit", "html", "env", "conf", "nccl-tuner", "rccl-tuner"
    ],
    typer.Option("--output", "-o", help="The format. The last four export what a sweep found."),
]
ReportForm = Annotated[
    Literal["table", "wide", "json", "yaml", "csv", "markdown", "junit", "html"],
    typer.Option("--output", "-o", help="The format."),
]
ComparisonForm = Annotated[
    Literal["table", "wide", "json", "yaml", "markdown", "junit", "html"],
    typer.Option("--output", "-o", help="The format."),
]
EXPORTS = ("env", "conf", "nccl-tuner", "rccl-tuner")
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
    are_logs = len(subjects) > 1 and any(subject.hosts or type(subject.status) is Result for subject in subjects)
    if are_logs:
        dumps = [dump | {"file": each.name, "hosts": each.hosts} for dump, each in zip(dumps, subjects, strict=False)]
    if form == "json":
        print_data(dumps[0] if len(dumps) == 1 else dumps, form)
    elif form == "yaml":
        print(documents.dump_all(dumps), end="")
    elif form == "html":
        from ncclbench.report import html  # matplotlib takes a second to load

        print(html.as_html(subjects), end="")
    elif form in ("table", "wide"):
        screen = console()
        if are_logs:
            summary = one_line_each(subjects)
            screen.print(terminal.grid(summary.headings, summary.rows))
        for index, subject in enumerate(subjects):
            if index > 0 or are_logs:
                screen.line()
            for part in terminal.show(subject, len(subjects) > 1, form == "wide"):
                screen.print(part, crop=False)
        for scaling in scaling_of(subjects):
            screen.line()
            screen.print(terminal.grid(scaling.headings, scaling.rows))
    elif form in EXPORTS:
        print(_export(subjects, form), end="")
    else:
        print(
            {"csv": formats.as_csv, "markdown": formats.as_markdown, "junit": formats.as_junit}[form](subjects), end=""
        )


def _export(subjects: list[Subject], form: str) -> str:
    result = subjects[0].status
    if subjects[1:] or not (isinstance(result, Result) and result.sweep):
        raise InputError(f"-o {form} takes the result of one sweep")
    if form.endswith("-tuner"):
        return tuner_file.text(result, "nccl" if form == "nccl-tuner" else "rccl")
    if not (advice := env_snippets.advice(result)):
        return "# No variant safely beats the baseline, so there is nothing to set.\n"
    return advice.as_text((env_snippets.as_env if form == "env" else env_snippets.as_conf)(advice.env)) + "\n"


def print_comparison(compared: comparisons.Compared, form: str) -> None:
    if form in ("table", "wide"):
        for line in terminal.comparison_lines(compared, form == "wide"):
            console().print(line)
    elif form == "html":
        from ncclbench.report import html

        print(html.of_comparison(compared), end="")
    elif form in ("markdown", "junit"):
        print((comparisons.as_markdown if form == "markdown" else comparisons.as_junit)(compared), end="")
    else:
        print_data(compared.found.dump(), form)


def finish(subjects: list[Subject], form: str) -> NoReturn:
    print_subjects(subjects, form)
    phases = {subject.phase for subject in subjects}
    if "Failed" in phases:
        raise typer.Exit(EXIT_CODES["Failed"])
    raise typer.Exit(EXIT_CODES["Passed" if phases == {"Passed"} else "Error"])
