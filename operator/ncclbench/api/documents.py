"""Reads and writes the YAML that users handle, with errors that name the field."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails, from_json

from ncclbench.api import text
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError

M = TypeVar("M", bound=BaseModel)
_MAX_PROBLEMS = 5
_MAX_REPEATED_BYTES = 4 << 20
_BYTES_OF_A_VALUE = 16
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def load_all(content: bytes) -> list[Json]:
    """The objects of a YAML or JSON stream, with kubectl's lists unpacked."""
    try:
        documents = [document for document in _documents(text.decode(content)) if document is not None]
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(f"not valid YAML: {' '.join(str(error).split())}") from error
    objects: list[Any] = []
    for document in documents:
        if isinstance(document, dict) and isinstance(document.get("items"), list):
            objects += document["items"]
        elif isinstance(document, list):
            objects += document
        else:
            objects.append(document)
    if not all(isinstance(found, dict) for found in objects):
        raise InputError("expected YAML with `name: value` fields at its top level")
    return objects


def _documents(content: str) -> Iterable[Any]:
    """Parses JSON or YAML. YAML's parser refuses some JSON, such as an escaped emoji."""
    try:
        return [from_json(content)]
    except ValueError:
        if "*" in content:
            _limit_aliases(content)
        return yaml.load_all(content, _Loader)


def _limit_aliases(content: str) -> None:
    """Refuses YAML whose aliases stand for too much. A few can stand for gigabytes."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    total = repeated = 0
    for event in yaml.parse(content, _Loader):
        if isinstance(event, yaml.AliasEvent):
            if any(anchor == event.anchor for anchor, _ in opened):
                raise InputError(f"the alias *{event.anchor} is inside what it stands for")
            total += sizes.get(event.anchor, 0)
            repeated += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = _BYTES_OF_A_VALUE + len(event.value)
            total += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            total += _BYTES_OF_A_VALUE
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = total - start
        if repeated > _MAX_REPEATED_BYTES + len(content):
            raise InputError(f"its aliases stand for more than {_MAX_REPEATED_BYTES >> 20} MiB")


def parse(model: type[M], document: Any) -> M:
    """Strictly, as a user's own file must be read. `stored.read` is for what a release wrote."""
    try:
        return model.model_validate(without_nulls(document), by_name=False)
    except ValidationError as error:
        raise InputError(describe(model, error.errors(include_url=False))) from error


def describe(model: type[BaseModel], problems: list[ErrorDetails]) -> str:
    messages: dict[str, str] = {}
    for problem in problems:
        # The branches of a union appear in the path under their type's name.
        path = [str(step) for step in problem["loc"] if not _is_type_name(step)]
        message = problem["msg"].removeprefix("Value error, ").replace("Input should", "must")
        if problem["type"] == "string_pattern_mismatch":
            message = f"{str(problem['input'])[:80]} is not allowed here: it must match {problem['ctx']['pattern']}"
            if str(problem["ctx"]["pattern"]).startswith("^/") and not str(problem["input"]).startswith("/"):
                message = f"{str(problem['input'])[:80]} is not allowed here: give an absolute path"
        elif problem["type"] == "literal_error":
            message = "must be " + problem["ctx"]["expected"].replace("'', ", "").replace("'", "")
        elif problem["type"] == "extra_forbidden":
            close = get_close_matches(path[-1], _field_names(model), 1)
            message = f"unknown field; did you mean {close[0]}?" if close else "unknown field"
        messages[".".join(path)] = message
    lines = [f"{path}: {message}" if path else message for path, message in messages.items()]
    return "; ".join(lines[:_MAX_PROBLEMS])


def _is_type_name(step: int | str) -> bool:
    return str(step) in ("int", "str", "[key]") or str(step).startswith(("constrained-", "function-"))


def _field_names(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema(by_alias=True)
    return {name for part in (schema, *schema.get("$defs", {}).values()) for name in part.get("properties", ())}


def without_nulls(value: Any, depth: int = 8) -> Any:
    """As the API server does, take `field:` with no value for an absent field."""
    if not isinstance(value, dict) or not depth:
        return value
    return {key: without_nulls(inner, depth - 1) for key, inner in value.items() if inner is not None}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, value: str) -> yaml.ScalarNode:
        # Kubernetes reads more words than PyYAML as booleans and numbers (y, 1e6, 08), so those are quoted too.
        ambiguous = value in ("y", "Y", "n", "N") or value.lstrip("+-.")[:1].isdigit()
        quote = '"' if ambiguous else None
        return self.represent_scalar("tag:yaml.org,2002:str", value, "|" if "\n" in value else quote)


_Dumper.add_representer(str, _Dumper.represent_text)


def dump_all(objects: Iterable[Json | list[Json]]) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, width=1 << 16)
