"""How many GPUs and adapters each node of a kind should advertise."""

from dataclasses import dataclass
from statistics import median_high, median_low

from ncclbench.node_health import records
from ncclbench.planning import fabric
from ncclbench.planning.plan import Plan
from ncclbench.platforms import gpus
from ncclbench.platforms.nodes import Node


@dataclass(frozen=True)
class Count:
    usual: int
    is_certain: bool = False
    """Whether the catalogue says so, and not only the other nodes."""
    is_shared: bool = False
    """Whether the resource counts pods or time slices, so that any amount of it will do."""


def full_counts(plan: Plan, peers: list[Node]) -> dict[str, Count]:
    """Returns the count of each resource. `peers` are nodes of the same kind outside the plan."""
    pool = plan.pool
    vendor = plan.platform.accelerator
    nodes = list({node.name: node for node in (*pool.nodes, *peers)}.values())
    is_sliced = any(gpus.sharing(node, pool.machine) for node in pool.nodes)
    counts = {}
    for name in plan.devices:
        amounts = [int(node.allocatable.get(name, 0)) for node in nodes]
        if is_sliced or fabric.is_shared(name, pool):
            counts[name] = Count(min(max(amounts), 1), is_shared=True)
        elif vendor and name == vendor.resource:
            is_listed = bool(pool.machine.network_gbits or pool.machine.nics) and max(amounts) > 0
            counts[name] = Count(pool.machine.gpus if is_listed else max(amounts), is_listed)
        else:
            counts[name] = Count(_usual_adapters(amounts, pool.machine.gpus, pool.machine.nics))
    return counts


def _usual_adapters(amounts: list[int], gpu_count: int, listed: int | None) -> int:
    """Returns what most nodes have, or more if that fits the machine. One node with a spare card sets no norm."""
    present = [amount for amount in amounts if amount] or [0]
    usual = median_low(present)
    fitting = [amount for amount in amounts if amount == listed]
    # Machines are built with an adapter for every GPU, or for every two or four. Any other number has lost one.
    if usual and gpu_count % usual and usual % gpu_count:
        fitting += [amount for amount in amounts if amount == gpu_count]
        fitting += [median_high(present)] if median_high(present) % gpu_count == 0 else []
    return max([usual, *fitting])


def lacking(node: Node, full: dict[str, Count]) -> dict[str, int]:
    """Returns what the node should have, of each resource that it is short of.

    The devices that it last passed with count before those of the other nodes.
    """
    record = records.own(node)
    passed_with = (record and record.devices) or {}
    wanted = {}
    for name, count in full.items():
        is_its_own = name in passed_with and not (count.is_certain or count.is_shared)
        wanted[name] = passed_with[name] if is_its_own else count.usual
    return {name: count for name, count in wanted.items() if node.allocatable.get(name, 0) < count}
