"""The bus bandwidth that healthy hardware reaches. docs/verdicts.md derives it, and gives the source of the shares."""

from dataclasses import dataclass
from math import inf

from ncclbench.render.algorithms import ALGORITHMS

_RINGS = ("all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce")
# Shares of the GPU links' rate.
_LINK_SHARE, _LINK_SHARE_OF_TREE, _LINK_LIMIT_OF_RING = 0.76, 0.5, 0.82
# Shares of the network's rate.
_ALL_REDUCE_SHARE, _RING_SHARE, _ALLTOALL_SHARE, _TREE_SHARE = 0.92, 0.88, 0.85, 0.80
_ACROSS_DOMAINS_SHARE = 0.85
_TWO_NODE_GAIN = 1.7
# Bandwidth levels off once an operation takes this long, and this long for each rank.
_PLATEAU_SECONDS, _PLATEAU_SECONDS_PER_RANK = 2.2e-3, 40e-6


@dataclass(frozen=True)
class Shape:
    """One group of ranks, and the links that it has to itself. Rates are in GB/s, one direction."""

    collective: str
    ranks: int
    nodes: int
    domains: int
    """Sets of GPUs that only the network joins: the nodes, unless NVLink spans them."""
    network: float | None
    """For each node."""
    link: float | None
    algorithms: frozenset[str] = frozenset(ALGORITHMS)
    switch_reduction: bool = False
    two_node_share: float | None = None


@dataclass(frozen=True)
class Expectation:
    busbw: float
    why: str
    plateau_bytes: float


@dataclass(frozen=True)
class Unknown:
    why: str
    remedy: str | None = None


def expectation(shape: Shape) -> Expectation | Unknown:
    if shape.collective not in (*_RINGS, "alltoall"):
        return Unknown(f"no healthy figure is published for {shape.collective}", "Set expect.minBusbwGBps.")
    found = _inside(shape) if shape.domains == 1 else _across(shape)
    if isinstance(found, Unknown):
        return found
    busbw, why = found
    return Expectation(busbw, why, busbw * 1e9 * max(_PLATEAU_SECONDS, shape.ranks * _PLATEAU_SECONDS_PER_RANK))


def _forced(shape: Shape) -> Unknown:
    names = ", ".join(sorted(shape.algorithms)) or "that value"
    return Unknown(f"no healthy figure is published for NCCL_ALGO={names} here", "Set expect.minBusbwGBps.")


def _inside(shape: Shape) -> tuple[float, str] | Unknown:
    if not shape.link:
        return Unknown("the rate between the GPUs is not known", "State it as hardware.gpuLinkGBps or --gpu-link.")
    where = "one node" if shape.nodes == 1 else f"one NVLink domain of {shape.nodes} nodes"
    links = f"the {shape.link:g} GB/s of a GPU's links"
    if shape.collective == "all_reduce" and shape.switch_reduction and "nvls" in shape.algorithms and shape.ranks > 4:
        return shape.link, f"In {where}, all_reduce with NVLS reaches {links}"
    if "ring" in shape.algorithms:
        return _LINK_SHARE * shape.link, f"In {where}, {shape.collective} reaches {_LINK_SHARE} of {links}"
    if "tree" in shape.algorithms:
        return _LINK_SHARE_OF_TREE * shape.link, f"In {where}, Tree reaches {_LINK_SHARE_OF_TREE} of {links}"
    return _forced(shape)


def _across(shape: Shape) -> tuple[float, str] | Unknown:
    if not shape.network:
        remedy = "Name the machine, or state hardware.networkGbits or --network-gbits."
        return Unknown("the rate of the network is not known", remedy)
    width, link = shape.ranks / shape.domains, shape.link or inf
    network = shape.network * shape.nodes / shape.domains
    unit = "node" if shape.nodes == shape.domains else "NVLink domain"
    start, of_network = f"Across {shape.domains} {unit}s,", f"a {unit}'s {network:g} GB/s of network"

    def limited(what: str, share: float, link_share: float) -> tuple[float, str]:
        if width > 1 and link_share * link < share * network:
            return link_share * link, f"{start} {what} is held to {link_share} of a GPU's {link:g} GB/s of links"
        return share * network, f"{start} {what} reaches {share:.3g} of {of_network}"

    if shape.collective == "alltoall":
        share = _ALLTOALL_SHARE * (shape.ranks - 1) / (shape.ranks - width)
        each = f"{share:.3g} of a rank's {network / width:g} GB/s of network"
        limit = _LINK_SHARE * link if width > 1 else inf
        if limit < share * network / width:
            return limit, f"{start} alltoall is held to {_LINK_SHARE} of a GPU's {link:g} GB/s of links"
        return share * network / width, f"{start} alltoall reaches {each} ({_ALLTOALL_SHARE} of what may cross it)"
    is_all_reduce, spans = shape.collective == "all_reduce", unit != "node"
    reduces_first = is_all_reduce and shape.switch_reduction and "nvlstree" in shape.algorithms and width > 4
    if reduces_first and shape.nodes == 2 and shape.two_node_share:
        return limited("all_reduce, reduced inside each node first,", _TWO_NODE_GAIN, shape.two_node_share)
    if reduces_first and spans:
        return limited("all_reduce", _ACROSS_DOMAINS_SHARE, _ACROSS_DOMAINS_SHARE)
    if "ring" in shape.algorithms:
        share = _ALL_REDUCE_SHARE if is_all_reduce else _RING_SHARE
        return limited(f"{shape.collective} as a ring", share, _LINK_SHARE if spans else _LINK_LIMIT_OF_RING)
    if reduces_first:
        return limited("NVLSTree", _TREE_SHARE, _TREE_SHARE)
    if is_all_reduce and "tree" in shape.algorithms:
        return limited("Tree", _TREE_SHARE, _LINK_SHARE_OF_TREE)
    return _forced(shape)
