"""Reads what a cluster or a saved result holds. A later release may have written it, so this is lenient."""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from ncclbench.api import documents
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError

M = TypeVar("M", bound=BaseModel)
_Path = tuple[str | int, ...]


@dataclass(frozen=True)
class Stored(Generic[M]):
    value: M
    ignored: list[str] = field(default_factory=list)
    """The fields that were left out: unknown ones, and those of a spec whose value this release does not take."""
    invalid: str | None = None
    """What is wrong with such values of the resource's own spec."""


def parse(model: type[M], document: Any) -> M:
    return read(model, document).value


def read(model: type[M], document: Any) -> Stored[M]:
    document = documents.without_nulls(document)
    ignored: list[str] = []
    bad_values: list[ErrorDetails] = []
    while True:
        try:
            value = model.model_validate(document, by_name=False)
            return Stored(value, ignored, documents.describe(model, bad_values) or None)
        except ValidationError as error:
            problems = error.errors(include_url=False)
        paths = list(dict.fromkeys(_field_of(problem, document) for problem in problems))
        lighter = _without(document, paths)
        if not all(map(_may_be_from_a_later_release, problems)) or lighter == document:
            raise InputError(documents.describe(model, problems))
        document = lighter
        ignored += [".".join(map(str, path)) for path in paths]
        bad_values += [each for each in problems if each["loc"][0] == "spec" and each["type"] != "extra_forbidden"]


def _may_be_from_a_later_release(problem: ErrorDetails) -> bool:
    return problem["type"] == "extra_forbidden" or "spec" in problem["loc"]


def _field_of(problem: ErrorDetails, document: Any) -> _Path:
    """The innermost field of the document that holds the problem."""
    length = 0
    for depth, step in enumerate(problem["loc"], 1):
        if isinstance(document, dict) and step in document:
            document, length = document[step], depth
        elif isinstance(document, list) and isinstance(step, int):
            document = document[step]
        else:
            break
    return problem["loc"][:length]


def _without(document: Any, paths: list[_Path]) -> Any:
    lighter = deepcopy(document)
    # The inner ones first, as their way may lead through an outer one.
    for *way, name in sorted(filter(None, paths), key=len, reverse=True):
        parent = lighter
        for step in way:
            parent = parent[step]
        if name == "spec":  # a status needs one
            parent[name] = {}
        else:
            del parent[name]
    return lighter


def with_unknown_fields(status: Json, as_read: Json, as_stored: Json) -> Json:
    """A status to write, with what a later release had put in the parts that we did not change."""
    merged = dict(status)
    for name, stored in as_stored.items():
        ours, before = status.get(name), as_read.get(name)
        if ours == before:
            merged[name] = stored
        elif all(isinstance(each, dict) for each in (ours, before, stored)):
            merged[name] = with_unknown_fields(status[name], as_read[name], stored)
    return merged
