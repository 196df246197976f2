"""A sweep's best algorithm and protocol by size, as the file of a tuner.

Sources: NVIDIA/nccl, plugins/tuner/example/plugin.c, and RCCL, src/plugin/tuner/csv_tuner.cc.
"""

from dataclasses import dataclass
from itertools import groupby
from math import expm1
from statistics import fmean
from typing import Literal

from ncclbench.api.base import version_numbers
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.collectives import COLLECTIVES
from ncclbench.api.errors import InputError
from ncclbench.api.result import Environment, Result, Run
from ncclbench.nccl import algorithms
from ncclbench.planning.runs import effective
from ncclbench.platforms.vendors import find_gpu
from ncclbench.verdict import sweep, winners

Dialect = Literal["nccl", "rccl"]
_NAMES = {"collnetdirect": "collnet_direct", "collnetchain": "collnet_chain", "nvlstree": "nvls_tree"}
# Each reads the other's value for "the library's own choice" as one channel, or as an error.
_OWN_CHANNELS = {"nccl": 0, "rccl": -1}
_ANY, _LARGEST, _SMALL_BYTES = -1, 2**63 - 1, 64 << 10
_USE = {
    "nccl": [
        "For NCCL's example tuner: set NCCL_TUNER_PLUGIN=example and NCCL_TUNER_CONFIG_FILE.",
        "Build the tuner from the source of NCCL 2.30.3 or later. That of earlier releases crashes on this file.",
    ],
    "rccl": ["For RCCL's own tuner: set NCCL_TUNER_CONFIG_FILE, and load no other tuner."],
}
# The oldest library that can load such a tuner, and the oldest RCCL in which its own was seen.
_LIBRARY_SINCE = {"nccl": "2.28.3", "rccl": "2.30.4"}


@dataclass(frozen=True)
class _Choice:
    last_bytes: int
    pair: str
    """The algorithm and the protocol, as the file has them."""
    gain_percent: float


def text(result: Result, dialect: Dialect) -> str:
    lines = []
    runs = winners.usable(result.runs or [])
    for collective in dict.fromkeys(run.collective for run in runs if algorithms.is_tuned(run.collective)):
        lines += _of_collective([run for run in runs if run.collective == collective], result, dialect)
    if not lines:
        raise InputError("a tuner file needs a sweep that fixes NCCL_ALGO and NCCL_PROTO, such as --preset algorithms")
    if not any(each.winner for each in (result.sweep and result.sweep.ranges) or ()):
        raise InputError("no variant beats the baseline, so a tuner file would only slow the job down")
    head = [f"# {each}" for each in _instructions(result, dialect)]
    return "\n".join([*head, *lines, *(_for_all_else() if dialect == "nccl" else ())]) + "\n"


def _instructions(result: Result, dialect: Dialect) -> list[str]:
    since = _LIBRARY_SINCE[dialect]
    needs = f"It needs {dialect.upper()} {since} or later."
    measured = result.environment.nccl_version if result.environment else None
    if measured and version_numbers(measured) < version_numbers(since):
        needs += f" WARNING: this sweep ran on {measured}, which would go on without the file."
    return [*_USE[dialect], needs, "It replaces the vendor's tuner, so measure with it before you train with it."]


def _nodes_for_nccl(run: Run) -> int | None:
    """Returns the number of nodes that NCCL tells a tuner. It counts the hosts of one NVLink domain as one."""
    environment = run.environment or Environment()
    if environment.nccl_nodes:
        return environment.nccl_nodes
    found = find_gpu(environment.gpu or "")
    return _ANY if found and found[1].nodes_per_domain > 1 else run.nodes


def _of_collective(runs: list[Run], result: Result, dialect: Dialect) -> list[str]:
    first, choices = runs[0], _choices(runs, result)
    if choices and not (first.nodes and first.ranks):
        raise InputError("a tuner file needs the numbers of nodes and ranks, which this result lacks")
    nodes = _nodes_for_nccl(first)
    lines, start = [], 0
    for choice in choices:
        end = _LARGEST if choice is choices[-1] else choice.last_bytes
        fields = (_name(first.collective), start, end, choice.pair, _OWN_CHANNELS[dialect], nodes, first.ranks)
        # RCCL falls back to its own model, so it needs no row that does not win.
        wins = choice.gain_percent > 0 and _has_winner(result, first.collective, choice.last_bytes)
        if wins or dialect == "nccl":
            lines += [f"# {choice.gain_percent:+.1f}% against the baseline", ",".join(map(str, fields))]
        else:
            lines.append(f"# {_name(first.collective)} from {start} to {end} bytes is left to RCCL.")
        start = end + 1
    return lines


def _has_winner(result: Result, collective: str | None, size: int) -> bool:
    ranges = (result.sweep and result.sweep.ranges) or ()
    return any(
        each.winner and each.collective == collective and each.min_bytes <= size <= each.max_bytes for each in ranges
    )


def _choices(runs: list[Run], result: Result) -> list[_Choice]:
    baselines = [winners.speeds(run) for run in runs if not run.is_variant]
    variants = [(pair, winners.speeds(run)) for run in runs if run.is_variant and (pair := _pair(run, result))]
    shared = set(baselines[0]).intersection(*baselines) if baselines else set()
    choices = []
    for _, group in groupby(sorted(shared), winners.band_of):
        sizes = list(group)
        usual = fmean(each[size] for each in baselines for size in sizes)
        means = [(fmean(each[size] for size in sizes), pair) for pair, each in variants if each.keys() >= set(sizes)]
        if means:
            best, pair = max(means)
            choices.append(_Choice(sizes[-1], pair, 100 * expm1(best - usual)))
    return choices


def _pair(run: Run, result: Result) -> str | None:
    """None unless the run fixed both. LL128 can corrupt data, so it counts only with its values checked."""
    env, collective = _variables(run, result), str(run.collective)
    chosen = algorithms.allowed(env.get("NCCL_ALGO"), collective, algorithms.ALGORITHMS)
    protocols = algorithms.allowed(env.get("NCCL_PROTO"), collective, algorithms.PROTOCOLS)
    if len(chosen) != 1 or len(protocols) != 1 or (protocols == {"ll128"} and run.wrong is None):
        return None
    (algorithm,), (protocol,) = chosen, protocols
    return f"{_NAMES.get(algorithm, algorithm)},{protocol}"


def _variables(run: Run, result: Result) -> dict[str, str]:
    if isinstance(result, BenchmarkStatus) and result.resolved:
        spec = result.resolved.spec
        variant = next((each for each in spec.variants if each.name == run.variant), None)
        return {name: str(value) for name, value in (effective(spec, variant).env or {}).items()}
    logged = run.environment.settings if run.environment else None
    return (logged or {}) | sweep.point_of(str(run.variant))


def _for_all_else() -> list[str]:
    lines = ["# Not measured. With no matching row this tuner would use one channel, so all else gets a ring."]
    for name in map(_name, filter(algorithms.is_tuned, COLLECTIVES)):
        lines.append(f"{name},0,{_SMALL_BYTES},ring,ll,0,{_ANY},{_ANY}")
        lines.append(f"{name},0,{_LARGEST},ring,simple,0,{_ANY},{_ANY}")
    return lines


def _name(collective: str | None) -> str:
    return str(collective).replace("_", "")
