"""Every module and name that has moved since a release, and the import hook that finds it in its new place."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

# From the released place to today's, below `ncclbench`. An entry is a `module`, or a `module:name`, which wins.
MOVED = {
    "cli.subjects_of": "cli.load_results",
    "controllers.follow": "cluster.submit",
    "controllers.follow:submit": "cluster.submit:create",
    "controllers.inventory": "cluster.inventory",
    "controllers.jobs": "cluster.jobs",
    "controllers.jobs:log_of": "compat.cluster:log_of",
    "controllers.jobs:observe": "compat.cluster:observe",
    "controllers.jobs:set_yielded": "compat.cluster:set_yielded",
    "controllers.jobs:warnings": "compat.cluster:warnings",
    "controllers.kube": "cluster.kube",
    "controllers.launching:head_start": "compat.cluster:head_start",
    "controllers.reconciling": "controllers.common",
    "controllers.reconciling:load": "compat.cluster:load",
    "controllers.reconciling:save": "compat.cluster:save",
    "controllers.results": "cluster.results",
    "controllers.stored": "cluster.configmap_store",
    "controllers.survey": "cluster.survey",
    "controllers.survey:survey": "compat.cluster:survey",
    "controllers.turns": "controllers.gang_backoff",
    "controllers.turns:Turns": "controllers.gang_backoff:GangBackoff",
    "fleet.cron": "schedule.cron",
    "fleet.evidence:BELOW_PEERS": "compat.constants:BELOW_PEERS",
    "fleet.findings": "fleet.scan_findings",
    "fleet.findings:FLEET_SLOW": "compat.constants:FLEET_SLOW",
    "fleet.history": "schedule.regression",
    "fleet.ledger:INTERRUPTIONS": "compat.constants:INTERRUPTIONS",
    "fleet.ledger:MISSING_DEVICES": "compat.constants:MISSING_DEVICES",
    "fleet.ledger:Trial": "fleet.ledger:PairRun",
    "fleet.marks": "fleet.node_taints",
    "fleet.roster": "fleet.node_selection",
    "fleet.roster:benchmark_for": "fleet.pair_spec:benchmark_for",
    "fleet.roster:placement_on": "fleet.pair_spec:placement_on",
    "logs.rules:Situation": "logs.rules:DiagnosisInput",
    "logs.segments:Sorter": "logs.segments:RunSplitter",
    "render.manifests:MPIJOB_API": "backends.mpijob:MPIJOB_API",
    "render.manifests:for_backend": "compat.backends:for_backend",
    "render.manifests:for_job": "compat.backends:for_job",
    "render.manifests:for_mpijob": "compat.backends:for_mpijob",
    "render.script:SERVICE_SUFFIX": "backends.job:SERVICE_SUFFIX",
    "render.script:launcher": "backends.mpijob:launcher_command",
    "render.script:worker_and_launcher": "backends.job:worker_and_launcher",
    "render.variables:understood": "render.variables:normalize_env",
    "report.settings": "report.env_snippets",
    "report.subject:Cell": "report.tables:Cell",
    "verdict.checkup": "doctor.checks",
    "verdict.checkup:Survey": "compat.backends:Survey",
    "verdict.endings": "verdict.termination",
    "verdict.endings:RUN_AGAIN": "compat.constants:RUN_AGAIN",
    "verdict.expected": "render.expected",
    "verdict.expected:Shape": "render.expected:RankTopology",
    "verdict.fitting": "api.status_size",
    "verdict.lifecycle": "workload.status",
    "verdict.lifecycle:age": "workload.clocks:age",
    "verdict.lifecycle:endure": "workload.status:keep_waiting",
    "verdict.lifecycle:follow_queue": "compat.workload:follow_queue",
    "verdict.lifecycle:meet": "workload.clocks:start_clock",
    "verdict.lifecycle:new_nodes": "compat.workload:new_nodes",
    "verdict.lifecycle:next_look": "workload.clocks:requeue_after",
    "verdict.lifecycle:record_image": "compat.workload:record_image",
    "verdict.lifecycle:seconds_left": "workload.clocks:seconds_left",
    "verdict.lifecycle:show": "workload.status:set_phase",
    "verdict.notes": "findings.finding",
    "verdict.notes:Note": "findings.finding:OutcomeFinding",
    "verdict.notes:note": "findings.finding:make_finding",
    "verdict.obstacles": "workload.start_blockers",
    "verdict.obstacles:not_saved": "controllers.common:not_saved",
    "verdict.obstacles:obstacle": "compat.workload:obstacle",
    "verdict.progress": "compat.workload",
    "verdict.progress:condition": "backends.parsing:condition",
    "verdict.shapes": "verdict.topology",
    "verdict.shapes:shape_of": "verdict.topology:topology_of",
    "verdict.speed:BELOW_EXPECTED": "compat.constants:BELOW_EXPECTED",
    "verdict.speed:NOT_JUDGED": "compat.constants:NOT_JUDGED",
    "verdict.speed:TOO_SLOW": "compat.constants:TOO_SLOW",
}
_PREFIX = "ncclbench."


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def _look_up(module: str, name: str) -> Any:
    """The `__getattr__` of a module in the table."""
    if place := MOVED.get(f"{module}:{name}"):
        new_module, _, new_name = place.partition(":")
        return getattr(import_module(_PREFIX + new_module), new_name)
    if module in MOVED and not name.startswith("__"):
        return getattr(import_module(_PREFIX + MOVED[module]), name)
    raise AttributeError(f"module '{_PREFIX}{module}' has no attribute '{name}'")


def _names_moved_from(module: str) -> list[str]:
    return [entry.partition(":")[2] for entry in MOVED if entry.startswith(f"{module}:")]


class _Finder(MetaPathFinder):
    def find_spec(self, fullname: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if not fullname.startswith(_PREFIX):
            return None
        module = fullname.removeprefix(_PREFIX)
        if module in MOVED:
            return ModuleSpec(fullname, _MovedModuleLoader())
        if not _names_moved_from(module):
            return None
        spec = PathFinder.find_spec(fullname, path)
        assert spec and spec.origin
        spec.loader = _MovedNamesLoader(fullname, spec.origin)
        return spec


class _MovedModuleLoader(Loader):
    """Makes a module that has no file."""

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__.removeprefix(_PREFIX)
        public = [name for name in vars(import_module(_PREFIX + MOVED[old])) if not name.startswith("_")]
        vars(module).update(__getattr__=partial(_look_up, old), __all__=public + _names_moved_from(old))


class _MovedNamesLoader(SourceFileLoader):
    """Loads a module that is still there, and adds the names that have left it."""

    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module).update(__getattr__=partial(_look_up, module.__name__.removeprefix(_PREFIX)))
