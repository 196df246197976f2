"""What a run's ranks had to work with, from its log, its spec and the catalogue."""

import operator
import re
from collections.abc import Callable, Mapping
from math import ceil

from ncclbench.api.result import Run
from ncclbench.logs.facts import Facts
from ncclbench.logs.table import Table
from ncclbench.platforms.vendors import Gpu, find_gpu
from ncclbench.render.algorithms import ALGORITHMS, PROTOCOLS, allowed
from ncclbench.verdict.context import Context
from ncclbench.verdict.expected import Shape, Unknown

# With fewer, a GPU's name does not tell whether a switch joins them.
_GPUS_OF_A_WHOLE_BOARD = 8
_SPLITS: dict[str, Callable[[int, int], int]] = {
    **dict.fromkeys(("and", "&"), operator.and_),
    **dict.fromkeys(("or", "|"), operator.or_),
    **dict.fromkeys(("mod", "%"), operator.mod),
    **dict.fromkeys(("div", "/"), operator.floordiv),
}
_STATE_THEM = "State the rates in spec.hardware, or with --network-gbits and --gpu-link."


def shape_of(run: Run, table: Table, facts: Facts, context: Context, env: Mapping[str, str]) -> Shape | Unknown:
    machine, stated = context.machine, context.hardware
    ranks = run.ranks or (run.nodes and machine and run.nodes * machine.gpus)
    # Rows alone: a whole machine's worth of ranks is taken for whole nodes.
    nodes = run.nodes or (ranks and machine and ranks % machine.gpus == 0 and ranks // machine.gpus)
    if not (ranks and nodes and run.collective):
        return Unknown(
            "the log does not show the collective, the ranks and the nodes", "Give --collective and --nodes."
        )
    logged = run.environment and run.environment.gpu and find_gpu(run.environment.gpu)
    gpu = (logged[1] if logged else machine and machine.model) or Gpu("")
    if logged and machine and machine.model and gpu.link_gbps != machine.model.link_gbps:
        return Unknown(f"the log shows {gpu.name} and the machine has {machine.gpu}", "Correct the machine.")
    if "simple" not in allowed(env.get("NCCL_PROTO"), run.collective, PROTOCOLS) or env.get("NCCL_P2P_DISABLE") == "1":
        return Unknown("NCCL_PROTO or NCCL_P2P_DISABLE keeps NCCL from its full speed", "Set expect.minBusbwGBps.")
    own = context.setup(run.variant).env or {}
    if any(re.fullmatch(r"[1-9]|1[0-5]", str(own.get(name))) for name in ("NCCL_MAX_NCHANNELS", "NCCL_MAX_CTAS")):
        return Unknown("fewer than 16 channels keep NCCL from its full speed", "Set expect.minBusbwGBps.")
    group = _group(table, env, ranks, nodes)
    if not group:
        return Unknown("the split into groups is uneven, or not understood", "Set expect.minBusbwGBps.")
    group_ranks, group_nodes = group
    if group_ranks == 1:
        return Unknown("one rank moves no data", "Use more GPUs or nodes.")
    per_node, used = ranks / nodes, group_ranks / group_nodes
    share = min(per_node / machine.gpus, 1) if machine else 1
    if machine and share < 1 and not (stated.network_gbits or stated.gpu_link_gbps):
        return Unknown(f"the run used {per_node:g} of each node's {machine.gpus} GPUs", _STATE_THEM)
    is_listed = machine and (machine.network_gbits or machine.nics or machine.gpu_link_gbps)
    whole = share == 1 and (is_listed or gpu.nodes_per_domain > 1 or per_node >= _GPUS_OF_A_WHOLE_BOARD)
    link = stated.gpu_link_gbps or (whole and ((machine and machine.gpu_link_gbps) or gpu.link_gbps)) or None
    if used > 1 and not link and not stated.network_gbits and group_nodes > 1 and is_listed and gpu.name:
        return Unknown(f"only PCIe joins {gpu.name} GPUs, and no model covers that", _STATE_THEM)
    domains = ceil(group_nodes / _nodes_per_domain(facts, context, env, gpu, per_node))
    if used < per_node and domains < max(group_nodes, 2):
        return Unknown("the groups share the links between the GPUs", "Set expect.minBusbwGBps.")
    efficiency = context.platform.efficiency if context.platform else 1
    gbits = stated.network_gbits or (machine and machine.network_gbits and machine.network_gbits * efficiency)
    return Shape(
        collective=run.collective,
        ranks=group_ranks,
        nodes=group_nodes,
        domains=domains,
        network=gbits / 8 * share * used / per_node if gbits else None,
        link=link,
        algorithms=frozenset(allowed(env.get("NCCL_ALGO"), run.collective, ALGORITHMS)),
        switch_reduction=gpu.switch_reduction and _switch_can_reduce(run, env),
        two_node_share=None if context.platform and context.platform.fabric == "tcp" else gpu.two_node_share,
    )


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


def _group(table: Table, env: Mapping[str, str], ranks: int, nodes: int) -> tuple[int, int] | None:
    """The ranks and nodes of each group. nccl-tests prints the bandwidth of one."""
    places: list[tuple[int, object]] = [(device.group, device.host) for device in table.listed_devices()]
    mask = env.get("NCCL_TESTS_SPLIT_MASK")
    split = f"and {mask}" if mask else env.get("NCCL_TESTS_SPLIT")
    if split and len({group for group, _ in places}) < 2:
        match = re.fullmatch(r"\s*(and|or|mod|div|[&|%/])\s*(0b[01]+|0x[0-9a-f]+|0|[1-9]\d*)\s*", split.lower())
        if not match or (match[1] in ("mod", "%", "div", "/") and not int(match[2], 0)):
            return None
        places = [(_SPLITS[match[1]](rank, int(match[2], 0)), rank * nodes // ranks) for rank in range(ranks)]
    groups: dict[int, list[object]] = {}
    for group, host in places:
        groups.setdefault(group, []).append(host)
    sizes = {(len(hosts), len(set(hosts))) for hosts in groups.values()} or {(ranks, nodes)}
    return sizes.pop() if len(sizes) == 1 else None
