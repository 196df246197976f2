"""The platforms and machines that ncclbench knows: the built-in files, and an admin's changes over them."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import Field

from ncclbench.api import documents
from ncclbench.api.base import Json, Model
from ncclbench.api.errors import InputError
from ncclbench.platforms.schema import Machine, Platform

CPU = "cpu"


class _Entries(Model):
    platforms: dict[str, Platform] = Field(default_factory=dict)
    machines: dict[str, Machine] = Field(default_factory=dict)


@dataclass(frozen=True)
class Catalogue:
    platforms: dict[str, Platform]
    machines: dict[str, Machine]

    def find_machine(self, name: str) -> tuple[str, Machine] | None:
        """The machine in any letter case, with its name as nodes spell it."""
        prefixes = {platform.machine_prefix: key for key, platform in self.platforms.items() if platform.machine_prefix}
        for known, machine in self.machines.items():
            if known.lower() == name.lower():
                return known, machine
        for prefix, platform in prefixes.items():
            if name.lower().startswith(prefix) and (found := self.find_machine(name[len(prefix) :])):
                return prefix + found[0], found[1].model_copy(update={"platform": platform})
        return None

    def platform_for(self, name: str, machine: Machine | None) -> Platform:
        """A platform with the machine's differences, where the machine belongs to it."""
        platform = self.platforms[name]
        if not machine or machine.platform != name or not machine.overrides:
            return platform
        return documents.parse(Platform, merged(platform.dump(), machine.overrides))


def merged(base: Any, changes: Any) -> Any:
    """A JSON merge patch: maps merge, null removes, anything else replaces."""
    if not isinstance(changes, dict):
        return changes
    base = base if isinstance(base, dict) else {}
    return {key: merged(base.get(key), changes[key]) if key in changes else base[key]
            for key in base | changes if changes.get(key, True) is not None}  # fmt: skip


@cache
def _built_in() -> Json:
    entries: Json = {}
    for file in sorted((files(__package__) / "data").iterdir(), key=lambda file: file.name):
        entries = merged(entries, *documents.load_all(file.read_bytes()))
    return entries


def load(changes: Json | None = None) -> Catalogue:
    raw = merged(_built_in(), changes or {})
    raw["platforms"] = {name: _extended(name, raw["platforms"], ()) for name in raw["platforms"]}
    entries = documents.parse(_Entries, raw)
    catalogue = Catalogue(entries.platforms, entries.machines)
    for name, machine in catalogue.machines.items():
        if machine.platform not in catalogue.platforms:
            raise InputError(f"machines.{name}.platform: there is no platform {machine.platform}")
        try:
            catalogue.platform_for(machine.platform, machine)
        except InputError as error:
            raise InputError(f"machines.{name}.overrides.{error}") from error
    return catalogue


def _extended(name: str, platforms: Json, path: tuple[str, ...]) -> Any:
    """A platform with `extends` is the named one with changes. How that one is recognised does not carry over."""
    entry = platforms[name]
    if not isinstance(entry, dict) or "extends" not in entry:
        return entry
    parent = str(entry["extends"])
    if not isinstance(platforms.get(parent), dict) or parent in path:
        raise InputError(f"platforms.{name}.extends: {parent} is not a platform that it can extend")
    base = merged(_extended(parent, platforms, (*path, name)), dict.fromkeys(("detect", "priority", "machinePrefix")))
    return merged(base, entry | {"extends": None})
