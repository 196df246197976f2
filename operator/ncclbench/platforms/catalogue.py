"""The platforms and machines that ncclbench knows: the built-in files, and an admin's changes over them."""

from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.resources import files
from typing import Any

from pydantic import Field

from ncclbench.api import documents
from ncclbench.api.base import Json, Model
from ncclbench.api.errors import InputError
from ncclbench.platforms.schema import Image, Machine, Platform

CPU = "cpu"


class _Entries(Model):
    platforms: dict[str, Platform] = Field(default_factory=dict)
    machines: dict[str, Machine] = Field(default_factory=dict)
    images: dict[str, Image] = Field(default_factory=dict)


@dataclass(frozen=True)
class Catalogue:
    platforms: dict[str, Platform]
    machines: dict[str, Machine]
    _entries: Json
    """As written: with `extends`, and with the nulls that remove inherited values."""
    images: dict[str, Image] = field(default_factory=dict)

    def find_machine(self, name: str) -> tuple[str, Machine] | None:
        """The machine in any letter case, with its name as nodes spell it."""
        return self._by_lower_name.get(name.lower())

    @cached_property
    def _by_lower_name(self) -> dict[str, tuple[str, Machine]]:
        prefixed = {
            platform.machine_prefix + name: machine.model_copy(update={"platform": key})
            for key, platform in self.platforms.items()
            if platform.machine_prefix
            for name, machine in self.machines.items()
            if machine.platform == key or self.extends(key, machine.platform)
        }
        return {name.lower(): (name, machine) for name, machine in (prefixed | self.machines).items()}

    def extends(self, name: str, ancestor: str) -> bool:
        return ancestor in _lineage(name, self._entries["platforms"])[:-1]

    def platform_for(self, name: str, machine: Machine | None) -> Platform:
        """A platform with a machine's differences: its own overrides, and what its GPUs imply."""
        implied = _implied(machine, self.platforms[name]) if machine else {}
        if not machine or not (machine.overrides or implied):
            return self.platforms[name]
        entry = _extended(name, self._entries["platforms"], {machine.platform: machine.overrides})
        if entry.get("computeDomain") is not None:  # an admin's word beats what the GPUs imply
            implied.pop("computeDomain", None)
        return documents.parse(Platform, merged(entry, implied))


def _implied(machine: Machine, platform: Platform) -> Json:
    vendor, changes = platform.accelerator, Json()
    if vendor and machine.model and machine.model.architecture:
        changes["architecture"] = machine.model.architecture
    if vendor and vendor.domain_label and machine.domain_size > 1:
        changes |= {"computeDomain": True, "nvlinkSpansNodes": True, "env": dict.fromkeys(vendor.domain_env, 1)}
    return changes


def merged(base: Any, changes: Any) -> Any:
    """Maps merge and anything else replaces. A null stays, and parsing then takes its field for absent."""
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}


@cache
def _built_in() -> Json:
    entries: Json = {}
    for file in sorted((files(__package__) / "data").iterdir(), key=lambda file: file.name):
        entries = merged(entries, *documents.load_all(file.read_bytes()))
    return entries


def without_detection(named: set[str]) -> Json:
    """Changes that keep new variants from taking over the nodes of the platforms that an admin has `named`."""
    return {
        name: {"detect": None}
        for name, entry in _built_in()["platforms"].items()
        if entry.get("detect", {}).get("yieldsToParent") and entry["extends"] in named and name not in named
    }


def load(changes: Json | None = None) -> Catalogue:
    raw = merged(_built_in(), changes or {})
    platforms = {name: _extended(name, raw["platforms"], {}) for name in raw["platforms"]}
    entries = documents.parse(_Entries, raw | {"platforms": platforms})
    catalogue = Catalogue(entries.platforms, entries.machines, raw, entries.images)
    for name, machine in catalogue.machines.items():
        if machine.platform not in catalogue.platforms:
            raise InputError(f"machines.{name}.platform: there is no platform {machine.platform}")
        machine.overrides = raw["machines"][name].get("overrides") or {}
        try:
            catalogue.platform_for(machine.platform, machine)
        except InputError as error:
            raise InputError(f"machines.{name}.overrides.{error}") from error
    return catalogue


def _lineage(name: str, platforms: Json) -> list[str]:
    """From the platform that extends none, to this one."""
    names = [name]
    while isinstance(platforms[names[0]], dict) and (parent := platforms[names[0]].get("extends")):
        if not isinstance(platforms.get(str(parent)), dict) or parent in names:
            raise InputError(f"platforms.{names[0]}.extends: {parent} is not a platform that it can extend")
        names.insert(0, parent)
    return names


def _extended(name: str, platforms: Json, overrides: dict[str, Json]) -> Any:
    """A platform with `extends` is the named one with changes. How that one is recognised does not carry over."""
    if not isinstance(platforms[name], dict):
        return platforms[name]
    entry: Json = {}
    for step in _lineage(name, platforms):
        inherited = entry | dict.fromkeys(("detect", "priority", "machinePrefix"))
        entry = merged(merged(inherited, platforms[step]), overrides.get(step, {}))
    return entry | {"extends": None}
