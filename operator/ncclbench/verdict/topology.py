"""What a run's ranks had to work with, from its log, its spec and the catalogue."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import ceil, isclose

from ncclbench.api.result import Run
from ncclbench.logs.facts import Facts
from ncclbench.logs.table import Table
from ncclbench.nccl.algorithms import ALGORITHMS, PROTOCOLS, allowed
from ncclbench.nccl.expected import ONE_RANK, SET_A_FLOOR, RankTopology, Unknown
from ncclbench.platforms.gpus import GPUS_OF_A_BOARD
from ncclbench.platforms.schema import Machine
from ncclbench.platforms.vendors import Gpu, find_gpu
from ncclbench.verdict.context import Context

_SPLITS: dict[str, Callable[[int, int], int]] = {
    **dict.fromkeys(("and", "&"), operator.and_),
    **dict.fromkeys(("or", "|"), operator.or_),
    **dict.fromkeys(("mod", "%"), operator.mod),
    **dict.fromkeys(("div", "/"), operator.floordiv),
}
_AT_LINK_RATE_IN_GLOO = ("all_reduce", "all_gather")
_ODD_SPLIT = "the split into groups is uneven, or not understood"
_STATE_THEM = "State the rates under hardware, or with --network-gbits and --gpu-link."


class _UnknownError(Exception):
    """A step has found that no figure can be expected of this run."""

    def __init__(self, why: str, remedy: str | None = SET_A_FLOOR) -> None:
        self.unknown = Unknown(why, remedy)


@dataclass(frozen=True)
class _Ranks:
    total: int
    nodes: int

    @property
    def per_node(self) -> float:
        return self.total / self.nodes


def topology_of(
    run: Run, table: Table, facts: Facts, context: Context, env: Mapping[str, str]
) -> RankTopology | Unknown:
    try:
        return _topology(run, table, facts, context, env)
    except _UnknownError as error:
        return error.unknown


def _topology(run: Run, table: Table, facts: Facts, context: Context, env: Mapping[str, str]) -> RankTopology:
    collective, ranks = _what_ran(run, context.machine)
    if facts.first("torch_backend") == "gloo" and collective not in _AT_LINK_RATE_IN_GLOO:
        raise _UnknownError(f"gloo's {collective} does not run at the rate of a link")
    gpu = _gpu_model(run, context.machine)
    _require_full_speed(collective, env, context.setup(run.variant).env or {})
    group = _one_group(table, env, ranks)
    share = _share_of_machine(ranks, context)
    link = _link_rate(gpu, ranks, share, context)
    if not link:
        _require_more_than_pcie(gpu, group, context)
    domains = ceil(group.nodes / _nodes_per_domain(facts, context, env, gpu, ranks.per_node))
    if group.per_node < ranks.per_node and domains < max(group.nodes, 2):
        raise _UnknownError("the groups share the links between the GPUs")
    # GPUs that only PCIe joins may not reach what their adapters could carry.
    gbits = network_gbits(context) or (context.read_gbits if link else None)
    is_on_sockets = context.platform and context.platform.fabric == "tcp"
    return RankTopology(
        collective=collective,
        ranks=group.total,
        nodes=group.nodes,
        domains=domains,
        network=gbits / 8 * share * group.per_node / ranks.per_node if gbits else None,
        link=link,
        is_a_mesh=gpu.is_in_a_mesh,
        was_link_halved=_counts_both_directions(gpu, context),
        algorithms=frozenset(allowed(env.get("NCCL_ALGO"), collective, ALGORITHMS)),
        switch_reduction=gpu.switch_reduction and _switch_can_reduce(run, env),
        two_node_share=None if is_on_sockets else gpu.two_node_share,
        how_taken=_how_taken(ranks, gpu, context) if gbits and domains > 1 else "",
    )


def _how_taken(ranks: _Ranks, gpu: Gpu, context: Context) -> str:
    machine, stated = context.machine, context.hardware.network_gbits
    if not network_gbits(context):
        return "The network's rate was read from the adapters."
    if machine and ranks.per_node < machine.gpus:
        whole = f"{network_gbits(context):g} Gbit/s was taken as the whole node's"
        return f"{whole}, and the run's {ranks.per_node:g} of {machine.gpus} GPUs as having that share of it."
    if stated and not machine and gpu.name and ranks.per_node < GPUS_OF_A_BOARD:
        return f"All of the stated {stated:g} Gbit/s was taken to serve the {ranks.per_node:g} GPUs that ran on a node."
    return ""


def _what_ran(run: Run, machine: Machine | None) -> tuple[str, _Ranks]:
    """Where the log gives only the ranks or only the nodes, the run is taken to have used whole machines."""
    ranks, nodes = run.ranks, run.nodes
    if machine and nodes and not ranks:
        ranks = nodes * machine.gpus
    if machine and ranks and not nodes and ranks % machine.gpus == 0:
        nodes = ranks // machine.gpus
    if not (ranks and nodes and run.collective):
        why = "the log does not show the collective, the ranks and the nodes"
        raise _UnknownError(why, "Give --collective and --nodes.")
    return run.collective, _Ranks(ranks, nodes)


def _gpu_model(run: Run, machine: Machine | None) -> Gpu:
    """The log's, else the machine's, else one of which nothing is known."""
    expected = machine.model if machine else None
    found = find_gpu(run.environment.gpu or "") if run.environment else None
    if not found:
        return expected or Gpu("")
    _, logged = found
    if machine and expected and logged.link_gbps != expected.link_gbps:
        raise _UnknownError(f"the log shows {logged.name} and the machine has {machine.gpu}", "Correct the machine.")
    return logged


def is_at_full_speed(env: Mapping[str, str], own_env: Mapping[str, str | int]) -> bool:
    try:
        _require_full_speed("all_reduce", env, own_env)
    except _UnknownError:
        return False
    return True


def _require_full_speed(collective: str, env: Mapping[str, str], own_env: Mapping[str, str | int]) -> None:
    if "simple" not in allowed(env.get("NCCL_PROTO"), collective, PROTOCOLS) or env.get("NCCL_P2P_DISABLE") == "1":
        raise _UnknownError("NCCL_PROTO or NCCL_P2P_DISABLE keeps NCCL from its full speed")
    # Only the user's own limit counts: one that a platform or a plugin sets is part of its healthy figure.
    for name in ("NCCL_MAX_NCHANNELS", "NCCL_MAX_CTAS"):
        if re.fullmatch(r"[1-9]|1[0-5]", str(own_env.get(name))):
            raise _UnknownError("fewer than 16 channels keep NCCL from its full speed")


def _share_of_machine(ranks: _Ranks, context: Context) -> float:
    """The part of each node's GPUs that the run used, and so the part of its network."""
    machine, stated = context.machine, context.hardware
    if not machine or ranks.per_node >= machine.gpus:
        return 1
    if not (stated.network_gbits or stated.gpu_link_gbps):
        raise _UnknownError(f"the run used {ranks.per_node:g} of each node's {machine.gpus} GPUs", _STATE_THEM)
    return ranks.per_node / machine.gpus


def _is_in_catalogue(machine: Machine | None) -> bool:
    """One that was made up from a node's labels has no rates."""
    return bool(machine and (machine.network_gbits or machine.nics or machine.gpu_link_gbps))


def _link_rate(gpu: Gpu, ranks: _Ranks, share: float, context: Context) -> float | None:
    """As stated, or as the GPUs' model has it where the run used all GPUs of a board."""
    if context.hardware.gpu_link_gbps:
        return gpu.link_gbps if _counts_both_directions(gpu, context) else context.hardware.gpu_link_gbps
    machine = context.machine
    # With fewer GPUs, their name does not tell whether a switch joins them.
    is_a_board = _is_in_catalogue(machine) or gpu.nodes_per_domain > 1 or ranks.per_node >= GPUS_OF_A_BOARD
    if share < 1 or not is_a_board:
        return None
    return (machine.gpu_link_gbps if machine else None) or gpu.link_gbps


def _counts_both_directions(gpu: Gpu, context: Context) -> bool:
    stated = context.hardware.gpu_link_gbps
    return bool(stated and gpu.link_gbps and isclose(stated, 2 * gpu.link_gbps, rel_tol=0.05))


def _require_more_than_pcie(gpu: Gpu, group: _Ranks, context: Context) -> None:
    """For GPUs with no links of their own. Where several share a node, PCIe may be the limit and not the network."""
    is_known_to_lack_links = gpu.name and _is_in_catalogue(context.machine)
    if is_known_to_lack_links and group.per_node > 1 and group.nodes > 1 and not context.hardware.network_gbits:
        raise _UnknownError(f"only PCIe joins {gpu.name} GPUs, and no model covers that", _STATE_THEM)


def network_gbits(context: Context) -> float | None:
    if context.hardware.network_gbits:
        return context.hardware.network_gbits
    if not (context.machine and context.machine.network_gbits):
        return None
    return context.machine.network_gbits * (context.platform.efficiency if context.platform else 1)


def _switch_can_reduce(run: Run, env: Mapping[str, str]) -> bool:
    is_off = env.get("NCCL_NVLS_ENABLE") == "0" or (run.environment and run.environment.nvls is False)
    return not is_off and run.op in (None, "sum") and not re.search("int8|f8", run.datatype or "")


def _nodes_per_domain(facts: Facts, context: Context, env: Mapping[str, str], gpu: Gpu, per_node: float) -> float:
    if env.get("NCCL_MNNVL_ENABLE") == "0":
        return 1
    if context.hardware.nodes_per_domain:
        return context.hardware.nodes_per_domain
    if logged := [int(ranks) for ranks in facts.values("domain_ranks")]:
        return max(min(logged) / per_node, 1)
    # Where we asked for NVLink across nodes, its absence is a fault and no reason to expect less.
    if facts.values("spans_nodes") == ["0"] and not context.spec:
        return 1
    return context.machine.domain_size if context.machine else gpu.nodes_per_domain


def _one_group(table: Table, env: Mapping[str, str], ranks: _Ranks) -> _Ranks:
    """nccl-tests can split the ranks into groups, and then prints the bandwidth of one."""
    hosts_by_group: dict[int, list[object]] = defaultdict(list)
    for group, host in _group_and_host_of_each_rank(table, env, ranks):
        hosts_by_group[group].append(host)
    sizes = {_Ranks(len(hosts), len(set(hosts))) for hosts in hosts_by_group.values()} or {ranks}
    if len(sizes) > 1:
        raise _UnknownError(_ODD_SPLIT)
    (size,) = sizes
    if size.total == 1:
        raise _UnknownError(ONE_RANK.why, ONE_RANK.remedy)
    return size


def _group_and_host_of_each_rank(table: Table, env: Mapping[str, str], ranks: _Ranks) -> list[tuple[int, object]]:
    """From the list of devices where that shows groups, else from the variable that asks for them."""
    listed: list[tuple[int, object]] = [(device.group, device.host) for device in table.listed_devices()]
    mask = env.get("NCCL_TESTS_SPLIT_MASK")
    split = f"and {mask}" if mask else env.get("NCCL_TESTS_SPLIT")
    if not split or len({group for group, _ in listed}) > 1:
        return listed
    match = re.fullmatch(r"\s*(and|or|mod|div|[&|%/])\s*(0b[01]+|0x[0-9a-f]+|0|[1-9]\d*)\s*", split.lower())
    if not match:
        raise _UnknownError(_ODD_SPLIT)
    operation, operand = _SPLITS[match[1]], int(match[2], 0)
    if operand == 0 and operation in (operator.mod, operator.floordiv):
        raise _UnknownError(_ODD_SPLIT)
    return [(operation(rank, operand), rank * ranks.nodes // ranks.total) for rank in range(ranks.total)]
