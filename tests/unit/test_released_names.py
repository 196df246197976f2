"""A program that imports from a release keeps working."""

import inspect
import re
from functools import reduce
from importlib import import_module
from pathlib import Path

import pytest

from ncclbench.compat.moved import MOVED

RELEASED = [
    line
    for path in sorted((Path(__file__).parents[1] / "released").glob("*.txt"))
    for line in path.read_text().splitlines()
    if not line.startswith("#")
]


def problem_with(line):
    module, name, arguments = re.fullmatch(r"([\w.]+):([\w.]+)(?:\((.*)\))?", line).groups()
    try:
        found = reduce(getattr, name.split("."), import_module(module))
        if arguments is not None:
            assert_takes(inspect.signature(found), arguments.split(", ") if arguments else [])
    except (ImportError, AttributeError, TypeError, AssertionError) as error:
        return f"{line}: {error}"
    return None


def assert_takes(signature, arguments):
    """Each released argument in its place and by its name, and with no others needed."""
    positional = arguments[: arguments.index("*")] if "*" in arguments else arguments
    in_order = [each.strip("*=") for each in positional]
    assert list(signature.parameters)[: len(in_order)] == in_order
    named = [each for each in arguments if not each.startswith("*")]
    signature.bind(**{each.rstrip("="): None for each in named})
    signature.bind(**{each: None for each in named if not each.endswith("=")})


def test_every_released_name_is_in_its_place_and_takes_the_same_arguments():
    assert len(RELEASED) >= 700
    assert list(filter(None, map(problem_with, RELEASED))) == []


@pytest.mark.parametrize(
    "line",
    [
        "ncclbench.verdict.nowhere:x",
        "ncclbench.verdict.notes:absent",
        "ncclbench.fleet.ledger:absent",
        "ncclbench.verdict.notes:clipped(words)",
        "ncclbench.verdict.notes:clipped(text=)",
        "ncclbench.verdict.notes:clipped()",
    ],
)
def test_a_break_would_be_noticed(line):
    assert problem_with(line)


def test_the_table_holds_only_what_was_released():
    places = {re.match(r"ncclbench\.([\w.]+:\w+)", line)[1] for line in RELEASED}
    assert MOVED.keys() - places - {place.partition(":")[0] for place in places} == set()


def test_an_old_module_serves_a_star_import():
    names = {}
    exec("from ncclbench.verdict.notes import *", names)
    assert isinstance(names["note"]("Error", "Mine", "Text"), names["Note"])
