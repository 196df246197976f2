"""NCCL benchmarks on Kubernetes. docs/python.md has examples of these functions.

Each imports what it needs when it is called: the CPU probe is part of this package, and its image lacks our libraries.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from ncclbench.api.errors import InputError
from ncclbench.version import __version__

if TYPE_CHECKING:
    from ncclbench.api.result import Result
    from ncclbench.api.scan import ScanStatus
    from ncclbench.hosts.benchmark import Run
    from ncclbench.logs.segments import Reading
    from ncclbench.planning.plan import Plan

__all__ = ["InputError", "__version__", "judge_log", "plan_benchmark", "read_log", "render_manifests", "scan_fleet"]
_Json = dict[str, Any]


def plan_benchmark(spec: _Json, nodes: Iterable[_Json] = (), values: _Json | None = None) -> Plan:
    """Fills in the defaults of an NcclBenchmark's `spec`, for these Node objects and these Helm values."""
    from ncclbench.api import documents
    from ncclbench.api.spec import BenchmarkSpec
    from ncclbench.planning.plan import make_plan
    from ncclbench.platforms.nodes import Node
    from ncclbench.platforms.settings import Settings

    try:
        known = [Node.of(each) for each in nodes]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError("nodes: expected Node objects, as in the `items` of `kubectl get nodes -o json`") from error
    return make_plan(documents.parse(BenchmarkSpec, spec), known, Settings.of(values or {}))


def render_manifests(plan: Plan, name: str, namespace: str | None = None, backend: str | None = None) -> list[_Json]:
    """Returns the objects that run a plan with no operator, in the order to create them. The default is an MPIJob."""
    from ncclbench.api import documents
    from ncclbench.api.resource import ObjectMeta
    from ncclbench.backends import BACKENDS, PREFERRED, wanted_for
    from ncclbench.launch import keys
    from ncclbench.render.identity import Identity

    chosen = BACKENDS.get(backend or wanted_for(plan.spec, PREFERRED.name))
    if not chosen:
        raise InputError(f"there is no back end {backend}; there are {', '.join(BACKENDS)}")
    identity = Identity(documents.parse(ObjectMeta, {"name": name, "namespace": namespace}))
    return chosen.render(plan, identity, keys.generate).in_order()


def read_log(log: str | bytes | PathLike[str]) -> Reading:
    """Reads the output of nccl-tests: the text itself, or the file at a `pathlib.Path`."""
    from ncclbench.api import text
    from ncclbench.logs import reader

    if isinstance(log, str) and log.strip() and len(log.split()) == 1:
        raise InputError(f"{log[:80]} is not the text of a log; give a file as a pathlib.Path")
    if isinstance(log, str | bytes):
        return reader.read_bytes(log.encode() if isinstance(log, str) else log)
    with text.open_file(log) as stream:
        return reader.read(stream)


def judge_log(
    reading: Reading,
    plan: Plan | None = None,
    *,
    machine: str | None = None,
    expect: _Json | None = None,
    values: _Json | None = None,
) -> Result:
    """Judges a log: against all that its `plan` asked for, or as `ncclbench analyze` would judge it."""
    from dataclasses import replace

    from ncclbench.api import documents
    from ncclbench.api.expect import Expect
    from ncclbench.platforms.settings import Settings
    from ncclbench.verdict import context
    from ncclbench.verdict.judge import judge

    if plan and (machine or expect):
        raise InputError("a plan has its own machine and expect, so give those in its spec")
    catalogue = Settings.of(values or {}).catalogue
    if plan:
        known = context.of_plan(plan, catalogue)
    else:
        known = context.of_flags(context.Context(), catalogue, machine, reading)
    if expect:
        known = replace(known, expect=documents.parse(Expect, expect))
    return judge(reading, known)


def scan_fleet(
    hosts: Iterable[str] | Mapping[str, str], run: Run, machine: str | None = None, spec: _Json | None = None
) -> ScanStatus:
    """Finds the bad hosts of any cluster. `run` starts one test on some of them, and returns its log."""
    from ncclbench.hosts.scan import scan

    return scan(hosts, run, machine, spec)
