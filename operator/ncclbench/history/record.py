"""The compact record of each Node's tests, its format and its bounds. docs/history.md describes them."""

import gzip
import json
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pydantic import TypeAdapter

from ncclbench.api import inventory
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError

DAY = 86_400
KEPT_SECONDS = 400 * DAY
_VERSION = 1
_LATEST_KEPT = 30
_MOST_TESTS = 400
_MOST_NOTES = 8
_FINDINGS = ("bad", "inconclusive")


class Test(NamedTuple):
    """It is stored as a list, so a later release may only add fields at the end."""

    time: int
    scan: str
    scan_id: str
    outcome: str
    busbw: float | None = None
    reason: str | None = None
    driver: str | None = None
    image: str | None = None
    parts: list[list[str]] | None = None
    """The name and the serial of each faulty part."""
    notes: list[str] | None = None
    method: str | None = None
    """What a saved scan tested. No operator has weighed its pass, so that ends only a fault found in the same way."""


@dataclass
class Registration:
    """One Node object. A machine that joins again has another."""

    name: str
    uid: str | None = None
    provider_id: str | None = None
    kind: str | None = None
    domain: str | None = None
    gpus: int | None = None
    inventory: str | None = None
    tests: list[Test] = field(default_factory=list)
    """Oldest first."""

    @property
    def key(self) -> tuple[str, str | None]:
        return self.name, self.uid or self.provider_id


_REGISTRATION = TypeAdapter(Registration)


def merged(known: Iterable[Registration], new: Iterable[Registration]) -> list[Registration]:
    """Returns both together. A test that is in both counts once, so a write can be repeated."""
    found = {each.key: each for each in known}
    for each in new:
        found[each.key] = _joined(found[each.key], each) if each.key in found else each
    return list(found.values())


def _joined(known: Registration, new: Registration) -> Registration:
    ids = {test.scan_id for test in known.tests}
    added = [test for test in new.tests if test.scan_id not in ids]
    if not added:
        return known
    is_newer = added[-1].time >= known.tests[-1].time
    if is_newer and (changes := inventory.changes(known.inventory or "", new.inventory or "")):
        notes = [f"The {what} changed from {before} to {after}" for what, before, after in changes[:_MOST_NOTES]]
        added[-1] = added[-1]._replace(notes=[*(added[-1].notes or ()), *notes])
    first, last = (known, new) if is_newer else (new, known)
    facts = {name: value for name, value in vars(last).items() if value}
    return replace(replace(first, **facts), tests=sorted([*known.tests, *added], key=lambda test: test.time))


def thinned(records: Iterable[Registration], now: int) -> list[Registration]:
    """Drops what is older than 400 days, and of a node's older tests, those that repeat the one before in its week."""
    kept = []
    for record in records:
        tests = [test for test in record.tests if test.time > now - KEPT_SECONDS]
        older = tests[:-_LATEST_KEPT]
        telling = [test for at, test in enumerate(older) if not at or _gist(test) != _gist(older[at - 1])]
        if tests:
            kept.append(replace(record, tests=[*telling, *tests[len(older) :]][-_MOST_TESTS:]))
    return kept


def _gist(test: Test) -> object:
    return test.time // (7 * DAY), test.outcome, test.reason, test.driver, test.image, test.parts, bool(test.notes)


def packed_within(records: list[Registration], most_bytes: int) -> bytes:
    """Past the limit, the Nodes that were tested longest ago go, and those that never failed go first."""
    content = packed(records)
    while len(content) > most_bytes:
        records = sorted(
            records, key=lambda each: (any(t.outcome in _FINDINGS for t in each.tests), each.tests[-1].time)
        )
        records = records[len(records) // 10 + 1 :]
        content = packed(records)
    return content


def packed(records: Iterable[Registration]) -> bytes:
    document = {"version": _VERSION, "nodes": [vars(each) for each in records]}
    return gzip.compress(json.dumps(document, separators=(",", ":")).encode(), 6, mtime=0)


def unpacked(content: bytes, name: str) -> list[Registration]:
    try:
        return [_of_json(node) for node in json.loads(gzip.decompress(content))["nodes"] if node["tests"]]
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{name} is damaged, or holds no history") from error


def _of_json(node: Json) -> Registration:
    return _REGISTRATION.validate_python(node | {"tests": [row[: len(Test._fields)] for row in node["tests"]]})
