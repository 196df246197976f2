"""The plugins, files and settings that were asked for and that NCCL went on without."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Environment
from ncclbench.api.sweep import Variant
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.facts import Facts
from ncclbench.logs.lines import Line
from ncclbench.logs.markers import Launch
from ncclbench.planning import variables

# NCCL always looks for a plugin under its default name, and under none other unless a variable says so.
_FIRST_TRIED = re.compile(r"Could not find: (?!lib[nr]ccl-[a-z]+\.so)(\S*[^\s.])")
_NET_PLUGIN = "NCCL_NET_PLUGIN"
_TUNER_FILE = "NCCL_TUNER_CONFIG_FILE"


@dataclass(frozen=True)
class Unused:
    variable: str | None
    """Absent for a plugin that NCCL found on the library path."""
    why: str
    lines: list[Line]


def find(facts: Facts, setup: Variant, of_platform: Mapping[str, str | int]) -> list[Unused]:
    """Returns what the log shows to have been dropped, on any host."""
    asked = {name: value for name, value in facts.settings.items() if value != str(of_platform.get(name))}
    asked |= {name: str(value) for name, value in (setup.env or {}).items()}
    asked = {name: value for name, value in asked.items() if value.lower() not in ("", "none")}
    found = [*_missing_plugins(facts, asked, of_platform), *_idle_network_plugin(facts, asked, setup)]
    if lines := facts.lines("no_topology_file"):
        found.append(Unused("NCCL_TOPO_FILE", "NCCL could not open the file", lines))
    if lines := facts.lines("no_graph_file"):
        found.append(Unused("NCCL_GRAPH_FILE", "NCCL could not open the file", lines))
    for name in facts.values("unreadable_file"):
        found.append(Unused(name, "the file cannot be read", facts.lines("unreadable_file", name)))
    for name in facts.values("refused_setting"):
        found.append(Unused(name, "NCCL refused its value", facts.lines("refused_setting", name)))
    if _TUNER_FILE in asked and facts.lines("no_tuner") and not facts.lines("tuner"):
        found.append(Unused(_TUNER_FILE, "no tuner was loaded to read the file", facts.lines("no_tuner")))
    first_of_each: dict[str | None, Unused] = {}
    for each in found:
        first_of_each.setdefault(each.variable, each)
    return list(first_of_each.values())


def _missing_plugins(facts: Facts, asked: dict[str, str], of_platform: Mapping[str, str | int]) -> list[Unused]:
    found = []
    for kind in facts.values("plugin_not_loaded"):
        name = f"NCCL_{kind.upper()}_PLUGIN"
        lines = facts.lines("plugin_not_loaded", kind)
        # Older releases do not report the variable, but try its value first.
        tried = next(filter(None, (_FIRST_TRIED.search(line.text) for line in lines)), None)
        value = asked.get(name) or (tried[1] if tried else "")
        if value in ("", "none") or (name not in asked and name in of_platform):
            continue
        if lines := [line for line in lines if any(each in line.text for each in value.split(","))]:
            found.append(Unused(name, f"NCCL could not load {value[:100]}", lines))
    return found


def _idle_network_plugin(facts: Facts, asked: dict[str, str], setup: Variant) -> list[Unused]:
    """Images bundle plugins for fabrics that are not there, so only one that the user asked for counts."""
    lines = facts.own_network_lines
    if not lines:
        return []
    why = f"the figures are those of NCCL's own {facts.value_in('network', lines[0])} transport"
    if _NET_PLUGIN in asked:
        return [Unused(_NET_PLUGIN, why, lines)]
    path = facts.first("plugin_path") or ""
    folders = tuple(setup.library_path or ())
    is_the_users = bool(folders) and (path.startswith(folders) or not path.startswith("/"))
    return [Unused(None, why, lines)] if facts.lines("plugin") and is_the_users else []


def as_finding(unused: Unused, facts: Facts, launch: Launch) -> OutcomeFinding:
    what = unused.variable or f"The network plugin {facts.first('plugin')}"
    nodes = list(dict.fromkeys(filter(None, (launch.node_of(line.host, line.rank) for line in unused.lines))))
    where = f" on {listed(sorted(nodes))}" if nodes else ""
    message = f"{what} was not used{where}: {unused.why}"
    return finding(Code.SettingNotUsed, message, evidence=unused.lines[0].text, nodes=sorted(nodes))


def without_effect(names: list[str], environment: Environment | None) -> list[str]:
    """Returns those of the variables that NCCL dropped or never read in a run."""
    if not environment:
        return []
    dropped = {each.name for each in environment.variables or () if each.is_unused}
    # NCCL reports each of its numbers as it reads it, unless its log is turned down. Plugins may not report theirs.
    is_turned_down = any(each.name == "NCCL_DEBUG_SUBSYS" for each in environment.variables or ())
    reported = set() if is_turned_down else (environment.settings or {}).keys() - {"NCCL_IB_HCA"}
    unread = {name for name in names if reported and name not in reported and _is_reported_when_read(name)}
    return [name for name in names if name in dropped or name in unread]


def _is_reported_when_read(name: str) -> bool:
    return name.startswith("NCCL_") and variables.is_a_number(name)
