"""Reads what a cluster or a saved result holds. A later release may have written it, so this is lenient."""

from contextlib import suppress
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
    """Leaves out as little as it can: the value at fault, and then whatever cannot stand without that."""
    document = documents.without_nulls(document)
    with suppress(ValidationError):
        return Stored(model.model_validate(document, by_name=False))
    ignored: list[_Path] = []
    bad_values: list[ErrorDetails] = []
    while problems := _problems(model, document):
        paths = list(dict.fromkeys(_culprit(model, problem, document) for problem in problems))
        lighter = _without(document, paths)
        if lighter == document or not all(_may_be_from_a_later_release(each, ignored) for each in problems):
            raise InputError(documents.describe(model, problems))
        document = lighter
        ignored += paths
        bad_values += [each for each in problems if each["loc"][0] == "spec" and each["type"] != "extra_forbidden"]
    names = [".".join(map(str, path)) for path in ignored]
    return Stored(model.model_validate(document, by_name=False), names, documents.describe(model, bad_values) or None)


def _problems(model: type[BaseModel], document: Any) -> list[ErrorDetails]:
    try:
        model.model_validate(document, by_name=False)
    except ValidationError as error:
        return error.errors(include_url=False)
    return []


def _may_be_from_a_later_release(problem: ErrorDetails, ignored: list[_Path]) -> bool:
    if problem["type"] == "extra_forbidden" or "spec" in problem["loc"]:
        return True
    if problem["type"] == "literal_error":  # but an outcome is never guessed
        return problem["loc"][-1] not in ("phase", "outcome", "kind")
    return problem["type"] == "missing" and any(path[-1:] == problem["loc"][-1:] for path in ignored)


def _culprit(model: type[BaseModel], problem: ErrorDetails, document: Any) -> _Path:
    """The innermost field or item that holds the problem."""
    path, value = _deepest(problem["loc"], document)
    if problem["type"] != "value_error" or not isinstance(value, dict):
        return path
    # A rule about several fields is broken, so one field without which it holds is enough.
    for name in value:
        left = _problems(model, _without(document, [(*path, name)]))
        if (problem["loc"], problem["msg"]) not in [(each["loc"], each["msg"]) for each in left]:
            return (*path, name)
    return path


def _deepest(location: _Path, document: Any) -> tuple[_Path, Any]:
    """As much of a location as the document has, and the value there."""
    for depth, step in enumerate(location):
        is_field = isinstance(document, dict) and step in document
        if not (is_field or (isinstance(document, list) and isinstance(step, int))):
            return location[:depth], document
        document = document[step]
    return location, document


def _without(document: Any, paths: list[_Path]) -> Any:
    lighter = deepcopy(document)
    # Inner ones and later items first, so that no removal moves what another points to.
    for *way, name in sorted(filter(None, paths), reverse=True):
        parent = lighter
        for step in way:
            parent = parent[step]
        if name == "spec":  # a status needs one
            parent[name] = {}
        else:
            del parent[name]
    return lighter


def with_unknown_fields(status: Json, as_read: Json, as_stored: Json) -> Json:
    """A status or a spec to write, with what a later release had put in the parts that we did not change."""
    merged = dict(status)
    for name, stored in as_stored.items():
        ours, before = status.get(name), as_read.get(name)
        if ours == before:
            merged[name] = stored
        elif all(isinstance(each, dict) for each in (ours, before, stored)):
            merged[name] = with_unknown_fields(status[name], as_read[name], stored)
    return merged
