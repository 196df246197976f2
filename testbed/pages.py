"""The parts of the docs that follow from the models and the data. Each stands between two comments in its page."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from pathlib import Path

from ncclbench.api import crd
from ncclbench.api.base import Json
from ncclbench.devices import rules
from ncclbench.findings import table
from ncclbench.findings.table import Entry
from ncclbench.platforms import schema
from ncclbench.platforms.settings import Settings
from ncclbench.scan.evidence.chance import RISK, Tally, of_doing_as_badly
from testbed.shell import REPOSITORY

_PART = re.compile(r"(<!-- generated: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def generated() -> dict[Path, str]:
    def part(match: re.Match[str]) -> str:
        name, *arguments = match[2].split()
        return f"{match[1]}{_PARTS[name](*arguments)}\n{match[3]}"

    return {page: _PART.sub(part, page.read_text()) for page in (REPOSITORY / "docs").glob("*.md")}


def _table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    lines = [list(headings), ["---" for _ in headings], *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def _readings() -> str:
    def judged(rule: rules.Rule) -> str | None:
        if rule.max_rise is not None:
            return f"It rises by more than {rule.max_rise:,} in five minutes" if rule.max_rise else "It rises"
        if rule.healthy or rule.fault_bits:
            return f"It is not `{rule.healthy}`" if rule.healthy else f"A bit of {rule.fault_bits:#x} is set"
        return "It is below its peers'" if rule.like_peers else None

    names: dict[tuple[str, str], list[str]] = {}
    for rule in rules.by_name().values():
        if how := judged(rule):
            names.setdefault((rule.source, how), []).append(f"`{rule.name}`")
    return _table(
        ("Source", "Reading", "Odd when"), ((source, ", ".join(own), how) for (source, how), own in names.items())
    )


def _fields(kind: str, section: str) -> str:
    (definition,) = (each for each in crd.definitions() if each["spec"]["names"]["kind"] == kind)
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"][section]
    rows = _field_rows(schema, "")
    if section == "status":  # kubectl explain has the fields below these
        return _table(("Field", "Meaning"), ((name, meaning) for name, _, meaning in rows if "." not in name))
    return _table(("Field", "Meaning"), ((f"{name} ({kind})", meaning) for name, kind, meaning in rows))


# Kubernetes' own shapes, and those that a table already holds.
_NOT_UNFOLDED = ("nodeAffinity", "tolerations", "variants[].mscclpp", "emplate.spec")


def _field_rows(schema: Json, prefix: str) -> Iterator[tuple[str, str, str]]:
    for name, field in schema.get("properties", {}).items():
        item, path = field.get("items", field), prefix + name
        meaning = field["description"]
        if "enum" in item:
            meaning += f" One of {', '.join(f'`{value}`' for value in item['enum'])}."
        if field.get("default", {}) != {} and "Default:" not in meaning:
            meaning += f" Default: `{json.dumps(field['default'])}`."
        kind = "map" if "additionalProperties" in item else item.get("type", "integer/string")
        yield f"`{path}`", "list" if item is not field else kind, meaning
        if not path.endswith(_NOT_UNFOLDED):
            yield from _field_rows(item, path + ("[]." if item is not field else "."))


def _codes() -> str:
    """Each finding prints its own remedy, so only the meanings stand here."""
    sections: dict[str, list[Entry]] = {}
    for entry in table.entries().values():
        sections.setdefault(entry.section, []).append(entry)
    return "\n\n".join(f"## {name}\n\n{_code_table(entries)}" for name, entries in sections.items())


def _code_table(entries: list[Entry]) -> str:
    def meaning(entry: Entry) -> str:
        return ": ".join(filter(None, (_outcome(entry), entry.meaning))) + (
            f". Waits: {entry.waits}" if entry.waits else ""
        )

    return _table(("Code", "Meaning"), ((f"`{each.code}`", meaning(each)) for each in entries))


def _outcome(entry: Entry) -> str:
    if not entry.outcome:
        return ""
    if entry.outcome == "Passed":
        return "Note" if entry.severity == "info" else "Warning"
    return f"`{entry.outcome}`†" if entry.accuses else f"`{entry.outcome}`"


def _platforms() -> str:
    def words(platform: schema.Platform) -> str:
        return platform.description + (f" It needs: {', '.join(platform.privileges)}." if platform.privileges else "")

    platforms = Settings().catalogue.platforms
    return _table(("Platform", "For"), ((f"`{name}`", words(each)) for name, each in platforms.items()))


def _schema(name: str) -> str:
    fields = getattr(schema, name).model_fields
    return _table(("Field", "Meaning"), ((f"`{each.alias}`", each.description) for each in fields.values()))


def _proof() -> str:
    def failures(nodes: int, flakiness: float) -> str:
        tests = max(nodes // 2, 12)
        others = Tally(tests, round(tests * flakiness))
        return str(next(n for n in count(3) if of_doing_as_badly(Tally(n, n), others) * nodes <= RISK))

    rows = ((f"{nodes:,}", *(failures(nodes, share) for share in (0, 0.07, 0.3))) for nodes in (8, 64, 1000, 10_000))
    return _table(("Nodes", "Failures in a row, with no flakiness", "At 7%", "At 30%"), rows)


_PARTS: dict[str, Callable[..., str]] = {
    "readings": _readings,
    "proof": _proof,
    "fields": _fields,
    "codes": _codes,
    "platforms": _platforms,
    "schema": _schema,
}
