"""The shell functions that start the ranks of each run."""

import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import ceil
from shlex import quote
from typing import Protocol

from ncclbench.api.base import seconds
from ncclbench.api.sweep import Variant
from ncclbench.launch import commands, paths, runner, topology_file
from ncclbench.launch.commands import Command
from ncclbench.logs import markers
from ncclbench.planning import checks, environment, libraries
from ncclbench.planning.checks import Floor, PlannedCheck, Planner
from ncclbench.planning.plan import Plan
from ncclbench.planning.runs import effective

# scripts/rank.sh acts on these, inside the rank. So mpirun and its daemons load no library of the user's.
_PRELOAD = "NCCLBENCH_LD_PRELOAD"
_LIBRARY_PATH = "NCCLBENCH_LD_LIBRARY_PATH"
_OWN_PATH = "NCCLBENCH_OWN_PATH"
_TESTS_PATH = "NCCLBENCH_TESTS_PATH"
_ROWS_OF_A_SOAK = 15_000
_DEBUG = ("NCCL_DEBUG", "NCCL_DEBUG_FILE", "NCCL_DEBUG_SUBSYS")


class Phrasing(Protocol):
    """How a launcher is told of one test."""

    def layout(self, plan: Plan, nodes: int, only_one_rank: bool = False) -> str: ...

    def words(self, plan: Plan, command: Command) -> list[str]: ...


def functions(plan: Plan) -> str:
    """Returns the shell functions that start the ranks in pods.

    `ranks` holds what all runs share, each `setup_N` what is one variant's own, and `benchmarks` the runs.
    """
    words = {position: variables(plan, setup) for position, setup in setups(plan).items()}
    shared = {name: word for name, word in words[0].items() if all(each.get(name) == word for each in words.values())}
    chosen = runner.of(plan)
    lines = [_function("ranks", [chosen.starter(plan.of_pairs[0] if plan.of_pairs else plan, words[0], shared)])]
    for position, setup in setups(plan).items():
        own = [f"-x {word}" for name, word in words[position].items() if name not in shared]
        parts = [*own, *map(quote, plan.platform.rank_prefix), *_env_script(plan, setup, words[position])]
        parts += filter(None, ["/bin/sh $state/rank", chosen.before_each_test(), '"$@"'])
        lines.append(f"setup_{position}() {{ ranks {' '.join(parts)}; }}")
    return "\n".join([*lines, *(_of_pairs(plan) if plan.of_pairs else [benchmarks(plan, chosen)])])


def setups(plan: Plan) -> dict[int, Variant]:
    """Returns the libraries and variables of each variant that runs, by its position."""
    return {run.position: effective(plan.spec, run.variant) for run in plan.runs}


def benchmarks(plan: Plan, phrasing: Phrasing) -> str:
    return _function("benchmarks", _steps(plan, phrasing))


def _function(name: str, lines: Iterable[str]) -> str:
    return "\n  ".join([f"{name}() {{", *lines]) + "\n}"


def _of_pairs(plan: Plan) -> Iterator[str]:
    """Yields a function for each kind of pair, and `benchmarks`, which gives each pair its earliest turn."""
    kinds = {id(each): each for each in plan.of_pairs}
    names = {key: f"steps_{at}" for at, key in enumerate(kinds)}
    yield from (_function(names[key], _steps(each, runner.of(plan))) for key, each in kinds.items())
    turns: dict[int, list[str]] = defaultdict(list)
    next_free: dict[str, int] = defaultdict(int)
    for index, (pair, own) in enumerate(zip(plan.spec.pairs or (), plan.of_pairs, strict=True)):
        turn = max(next_free[node] for node in pair.nodes)
        next_free.update(dict.fromkeys(pair.nodes, turn + 1))
        marker = markers.pairs(index=index, nodes=",".join(pair.nodes), runs=len(own.runs))
        turns[turn].append(f"pair {index} '{marker}' {' '.join(map(quote, pair.nodes))} {names[id(own)]}")
    yield _function("benchmarks", (line for turn in turns.values() for line in ("begin_turn", *turn, "end_turn")))


def variables(plan: Plan, setup: Variant) -> dict[str, str]:
    """Returns, by name, the shell word that sets each of the ranks' variables."""
    platform = plan.platform
    vendor = plan.platform.accelerator
    devices = ",".join(map(str, range(plan.spec.gpus_per_node or 1)))
    visible = {vendor.visible_devices: devices} if vendor and platform.lists_visible_devices else {}
    topology = {"NCCL_TOPO_FILE": f"{paths.STATE}/{topology_file.NAME}"} if platform.pci_topology else {}
    own_path = {_OWN_PATH: ":".join(setup.library_path)} if setup.library_path else {}
    tests_path = {_TESTS_PATH: plan.spec.tests_path} if plan.spec.tests_path else {}
    ours = visible | topology | own_path | tests_path
    env = environment.layered(ours, _image_env(plan, setup), platform.env, *libraries.layers(setup, vendor, _PRELOAD))
    words = {name: environment.shell_word(name, entries) for name, entries in env.items()}
    return words | {_LIBRARY_PATH: f"NCCLBENCH_{words['LD_LIBRARY_PATH']}"}


def _image_env(plan: Plan, setup: Variant) -> dict[str, str | int]:
    wants_plugins = setup.library_path or "NCCL_COLLNET_ENABLE" in (setup.env or {})
    return plan.image.env if plan.image and not wants_plugins else {}


def _env_script(plan: Plan, setup: Variant, words: dict[str, str]) -> list[str]:
    """Returns the words that source the platform's script before each rank.

    The user's variables are set again after it, so that they win. So are those of the log, which we read.
    """
    if not plan.platform.env_script:
        return []
    own = [
        words[name]
        for name in dict.fromkeys([*(setup.env or ()), *_DEBUG])
        if name in words and name != "LD_LIBRARY_PATH"
    ]
    return [
        """/bin/bash -c '. "$0" >/dev/null; unset NCCL_DEBUG_SUBSYS; exec env "$@"'""",
        quote(plan.platform.env_script),
        *own,
    ]


def _steps(plan: Plan, phrasing: Phrasing) -> Iterator[str]:
    planner = Planner(plan.spec, plan.pool)
    may_fall_short = any(check.only_if_short for check in plan.checks)
    for index, run in enumerate(plan.runs):
        command = commands.of_run(plan, index, run)
        start = _soak(plan) or "run"
        yield f"{start} '{command.marker}' setup_{run.position} {shlex.join(phrasing.words(plan, command))}"
        if may_fall_short and not run.variant and (floor := planner.floor_of_run(run.collective)):
            yield _short_of(floor)
    for check in plan.checks:
        lines = _check(plan, check, phrasing)
        if may_fall_short and check.name == "network" and (floor := planner.floor_of_network_check()):
            lines.append(_short_of(floor))
        if plan.spec.checks is None:
            condition = '[ -n "$fell_short" ]' if check.only_if_short else '[ -z "$failed" ]'
            lines = [f"if {condition}; then", *lines, "fi"]
        yield from lines
    if plan.group_kinds:
        yield _check_line(
            plan, phrasing, "check", commands.of_groups(plan), phrasing.layout(plan, plan.spec.node_count)
        )


def _soak(plan: Plan) -> str | None:
    """Returns the start of a soak's line: each collective gets an equal share of the time and of the rows."""
    if not plan.spec.duration:
        return None
    cycles = max(_ROWS_OF_A_SOAK // plan.rows, 2)
    return f"soak {ceil(seconds(plan.spec.duration) / len(plan.runs))} {cycles} {plan.spec.iterations}"


def _short_of(floor: Floor) -> str:
    return f"short_of {floor.busbw:.4g}" + (f" {floor.per_gbit:.4g}" if floor.per_gbit else "")


def _check(plan: Plan, check: PlannedCheck, phrasing: Phrasing) -> list[str]:
    nodes = plan.spec.node_count
    if check.name == "rails":
        each = (commands.of_check(plan, check, rail) for rail in range(plan.spec.gpus_per_node or 1))
        layout = phrasing.layout(plan, nodes, only_one_rank=True)
        return [_check_line(plan, phrasing, "check", command, layout) for command in each]
    command = commands.of_check(plan, check)
    if check.name in checks.ON_ONE_NODE:
        return [_check_line(plan, phrasing, "check_each", command, phrasing.layout(plan, 1))]
    return [_check_line(plan, phrasing, "check", command, phrasing.layout(plan, nodes))]


def _check_line(plan: Plan, phrasing: Phrasing, function: str, command: Command, layout: str) -> str:
    env = " ".join(f"{name}={value}" for name, value in command.env.items())
    return f"{function} '{command.marker}' {quote(layout)} setup_0 {env} {shlex.join(phrasing.words(plan, command))}"
