"""The bus bandwidth that healthy hardware reaches. docs/verdicts.md derives it, and gives the source of the shares."""

from dataclasses import dataclass
from math import inf

from ncclbench.nccl.algorithms import ALGORITHMS, TUNED

FAIL_PERCENT = 72
WARN_PERCENT = 88
SET_A_FLOOR = "Set a floor with expect.minBusbwGBps or --min-busbw."
# Shares of the GPU links' rate.
_LINK_SHARE = 0.76
_LINK_SHARE_OF_TREE = 0.5
_LINK_LIMIT_OF_RING = 0.82
# Shares of the network's rate.
_ALL_REDUCE_SHARE = 0.92
_RING_SHARE = 0.88
_ALLTOALL_SHARE = 0.85
_TREE_SHARE = 0.80
_ACROSS_DOMAINS_SHARE = 0.85
# So that a warning comes at the floor of Azure/azurehpc-health-checks, 18 GB/s for 200 Gbit/s.
_LOOPBACK_SHARE = 0.8
_TWO_NODE_GAIN = 1.7
# No measurement of sendrecv across nodes is published, and NCCL gives one peer few channels.
_SENDRECV_MARGIN = 0.5
# Bandwidth levels off once an operation takes this long, and this long for each rank.
_PLATEAU_SECONDS = 2.2e-3
_PLATEAU_SECONDS_PER_RANK = 40e-6
# What healthy runs reach at the plateau's start.
NEAR_PLATEAU = 0.9
# The one published run that is far below its plateau, of 1,440 ranks, has three times the latency that this implies.
_LATENCY_MARGIN = 3


@dataclass(frozen=True)
class RankTopology:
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
    is_a_mesh: bool = False
    was_link_halved: bool = False
    """Whether the stated rate was that of both directions."""
    how_taken: str = ""
    """What a reader should know of where the rates came from."""


@dataclass(frozen=True)
class Expectation:
    busbw: float
    why: str
    plateau_bytes: float
    margin: float = 1
    """What the usual floors are multiplied by."""

    def at_size(self, size: int, latencies: float = 1) -> float:
        """Returns the bandwidth at that size, where an operation is a latency plus a transfer."""
        latency_bytes = self.plateau_bytes * (1 / NEAR_PLATEAU - 1)
        return self.busbw * size / (size + latencies * latency_bytes)

    def below_plateau(self, size: int) -> tuple[float, float]:
        """Returns the usual and the least healthy bandwidth at that size."""
        doubt = min(self.plateau_bytes / size, _LATENCY_MARGIN)  # it grows from none at the plateau
        return self.at_size(size), self.at_size(size, doubt)


@dataclass(frozen=True)
class Unknown:
    why: str
    remedy: str | None = None


ONE_RANK = Unknown("one rank moves no data", "Use more GPUs or nodes.")
_NO_LINK_RATE = Unknown("the rate between the GPUs is not known", "State it as hardware.gpuLinkGBps or --gpu-link.")
_NO_NETWORK_RATE = Unknown(
    "the rate of the network is not known", "Name the machine, or state hardware.networkGbits or --network-gbits."
)


@dataclass(frozen=True)
class _Domain:
    """A set of GPUs that only the network joins to the others."""

    name: str
    ranks: float
    network: float
    link: float

    def reaches(self, what: str, share: float, link_share: float) -> tuple[float, str]:
        """Returns that share of the network, unless the GPUs' own links are the limit."""
        if self.ranks > 1 and link_share * self.link < share * self.network:
            return (
                link_share * self.link,
                f"{what} is limited by a GPU's links, at {link_share} times their {self.link:g} GB/s",
            )
        return share * self.network, f"{what} reaches {share:.3g} of a {self.name}'s {self.network:g} GB/s of network"


def expectation(shape: RankTopology) -> Expectation | Unknown:
    if shape.collective == "sendrecv":
        return _sendrecv(shape)
    if shape.collective not in (*TUNED, "alltoall"):
        return Unknown(f"no healthy figure is published for {shape.collective}", SET_A_FLOOR)
    found = _inside(shape) if shape.domains == 1 else _across(shape)
    if isinstance(found, Unknown):
        return found
    busbw, why = found
    return Expectation(busbw, why, plateau_bytes(busbw, shape.ranks))


def _sendrecv(shape: RankTopology) -> Expectation | Unknown:
    """Each rank sends to the next, so the slowest hop counts: one GPU's links, or its share of the network."""
    if shape.domains > 1:
        if not shape.network:
            return _NO_NETWORK_RATE
        rate = shape.network * shape.nodes / shape.ranks
        busbw = _ALLTOALL_SHARE * rate
        why = f"Across nodes, sendrecv reaches {_ALLTOALL_SHARE} of one GPU's {rate:g} GB/s of network"
        return Expectation(busbw, why, plateau_bytes(busbw, 2), _SENDRECV_MARGIN)
    if not shape.link:
        return _NO_LINK_RATE
    link = shape.link / (shape.ranks / shape.nodes - 1) if shape.is_a_mesh else shape.link
    why = f"sendrecv reaches {_LINK_SHARE} of the {link:.4g} GB/s between two GPUs"
    return Expectation(_LINK_SHARE * link, why, plateau_bytes(_LINK_SHARE * link, 2))


def implied_link(collective: str, busbw: float) -> float | None:
    """Returns the rate of a GPU's links at which this is the usual figure inside a node."""
    return busbw / _LINK_SHARE if collective in (*TUNED, "alltoall", "sendrecv") else None


def implied_network_gbits(collective: str, busbw: float, ranks: int, nodes: int) -> float | None:
    """Returns what a node's network has carried. In a ring, that is the bus bandwidth itself."""
    own = ranks / nodes
    if collective == "alltoall":
        return 8 * busbw * own * (ranks - own) / (ranks - 1)
    return 8 * busbw if collective in (*TUNED, "sendrecv") else None


def plateau_bytes(busbw: float, ranks: int) -> float:
    return busbw * 1e9 * max(_PLATEAU_SECONDS, ranks * _PLATEAU_SECONDS_PER_RANK)


def may_hide_the_network(shape: RankTopology) -> bool:
    reduces_first = shape.collective == "all_reduce" and bool(shape.algorithms & {"tree", "nvlstree"})
    return reduces_first and shape.domains == 2 and shape.ranks > 2


def of_one_rail(network: float, gpus: int) -> float:
    """Returns the speed of a ring of one GPU in each node, with its share of the node's network."""
    return _ALL_REDUCE_SHARE * network / gpus


def of_loopback(network: float, gpus: int) -> float:
    return _LOOPBACK_SHARE * network / gpus


def _forced(shape: RankTopology) -> Unknown:
    names = ", ".join(sorted(shape.algorithms)) or "that value"
    return Unknown(f"no healthy figure is published for NCCL_ALGO={names} here", SET_A_FLOOR)


def _inside(shape: RankTopology) -> tuple[float, str] | Unknown:
    if not shape.link:
        return _NO_LINK_RATE
    where = "one node" if shape.nodes == 1 else f"one NVLink domain of {shape.nodes} nodes"
    links = f"the {shape.link:g} GB/s of a GPU's links"
    if shape.collective == "all_reduce" and shape.switch_reduction and "nvls" in shape.algorithms and shape.ranks > 4:
        return shape.link, f"In {where}, all_reduce with NVLS reaches {links}"
    if "ring" in shape.algorithms:
        return _LINK_SHARE * shape.link, f"In {where}, {shape.collective} reaches {_LINK_SHARE} of {links}"
    if "tree" in shape.algorithms:
        return _LINK_SHARE_OF_TREE * shape.link, f"In {where}, Tree reaches {_LINK_SHARE_OF_TREE} of {links}"
    return _forced(shape)


def _across(shape: RankTopology) -> tuple[float, str] | Unknown:
    if not shape.network:
        return _NO_NETWORK_RATE
    domain = _Domain(
        name="node" if shape.nodes == shape.domains else "NVLink domain",
        ranks=shape.ranks / shape.domains,
        network=shape.network * shape.nodes / shape.domains,
        link=shape.link or inf,
    )
    found = _alltoall(shape, domain) if shape.collective == "alltoall" else _ring_or_tree(shape, domain)
    if not found:
        return _forced(shape)
    busbw, why = found
    return busbw, f"Across {shape.domains} {domain.name}s, {why}"


def _alltoall(shape: RankTopology, domain: _Domain) -> tuple[float, str]:
    # Only the part that goes to other domains crosses the network.
    share = _ALLTOALL_SHARE * (shape.ranks - 1) / (shape.ranks - domain.ranks)
    busbw = share * domain.network / domain.ranks
    if domain.ranks > 1 and _LINK_SHARE * domain.link < busbw:
        return _LINK_SHARE * domain.link, f"alltoall is held to {_LINK_SHARE} of a GPU's {domain.link:g} GB/s of links"
    each = f"{share:.3g} of a rank's {domain.network / domain.ranks:g} GB/s of network"
    return busbw, f"alltoall reaches {each} ({_ALLTOALL_SHARE} of what may cross it)"


def _ring_or_tree(shape: RankTopology, domain: _Domain) -> tuple[float, str] | None:
    """Returns the fastest of the algorithms that NCCL may use."""
    is_all_reduce = shape.collective == "all_reduce"
    spans_nodes = shape.nodes != shape.domains
    reduces_first = is_all_reduce and shape.switch_reduction and "nvlstree" in shape.algorithms and domain.ranks > 4
    if reduces_first and shape.nodes == 2 and shape.two_node_share:
        return domain.reaches("all_reduce, reduced inside each node first,", _TWO_NODE_GAIN, shape.two_node_share)
    if reduces_first and spans_nodes:
        return domain.reaches("all_reduce", _ACROSS_DOMAINS_SHARE, _ACROSS_DOMAINS_SHARE)
    if "ring" in shape.algorithms:
        share = _ALL_REDUCE_SHARE if is_all_reduce else _RING_SHARE
        link_share = _LINK_SHARE if spans_nodes else _LINK_LIMIT_OF_RING
        return domain.reaches(f"{shape.collective} as a ring", share, link_share)
    if reduces_first:
        return domain.reaches("NVLSTree", _TREE_SHARE, _TREE_SHARE)
    if is_all_reduce and "tree" in shape.algorithms:
        return domain.reaches("Tree", _TREE_SHARE, _LINK_SHARE_OF_TREE)
    return None
