"""Made-up speeds for a run on real NCCL, where no payload moves. This runs in the ranks.

They follow from the adapters that NCCL really connected. The healthy figures are near those published for H100 nodes.
"""

import os
from dataclasses import dataclass
from pathlib import Path

_SHARE_OF_LINE_RATE = 0.94
_SHARE_THROUGH_HOST_MEMORY = 0.45
_SOCKETS_GBPS = 11.5
_NVLINK_RING_GBPS = 365
_NVLINK_SHARP_GBPS = 480
_LATENCY_SECONDS = 30e-6
# For a setting: the share of the bandwidth, and of the latency.
_SETTINGS = {
    ("NCCL_ALGO", "tree"): (0.8, 0.6),
    ("NCCL_PROTO", "ll"): (0.4, 0.5),
    ("NCCL_PROTO", "ll128"): (0.9, 0.8),
}


@dataclass(frozen=True)
class Rank:
    host: str
    adapter_gbps: dict[str, float]
    """The line rate of each adapter that NCCL connected for it."""
    has_gpu_direct: bool
    has_adapter_beside_it: bool


@dataclass(frozen=True)
class Speed:
    busbw_gbps: float
    latency_seconds: float


def own_rank(host: str, gpu: int, adapters: set[str]) -> Rank:
    rates = {name: Path(f"/sys/class/infiniband/{name}/ports/1/rate").read_text() for name in adapters}
    return Rank(
        host=host,
        adapter_gbps={name: float(rate.split()[0]) / 8 for name, rate in rates.items()},
        has_gpu_direct=Path("/sys/module/nvidia_peermem").exists(),
        has_adapter_beside_it=not Path(f"/sys/standin/gpu{gpu}_has_no_adapter").exists(),
    )


def speed(collective: str, ranks: list[Rank]) -> Speed:
    busbw = _busbw(collective, ranks)
    latency = _LATENCY_SECONDS
    for (name, value), (of_bandwidth, of_latency) in _SETTINGS.items():
        if os.environ.get(name, "").lower().rpartition(":")[2] == value:
            busbw *= of_bandwidth
            latency *= of_latency
    return Speed(busbw, latency)


def _busbw(collective: str, ranks: list[Rank]) -> float:
    hosts = [[rank for rank in ranks if rank.host == host] for host in {rank.host for rank in ranks}]
    if os.environ.get("NCCL_P2P_DISABLE") == "1":
        return min(_network([rank]) for rank in ranks)
    reduces_in_switch = collective == "all_reduce" and "NCCL_ALGO" not in os.environ and len(hosts[0]) > 4
    if len(hosts) == 1:
        return _NVLINK_SHARP_GBPS if reduces_in_switch else _NVLINK_RING_GBPS
    network = min(map(_network, hosts))
    if collective in ("alltoall", "sendrecv"):
        return network / len(hosts[0]) * (len(ranks) - 1) / (len(ranks) - len(hosts[0]))
    if reduces_in_switch and len(hosts) == 2:
        return min(1.8 * network, _NVLINK_SHARP_GBPS)
    return min(network, _NVLINK_RING_GBPS)


def _network(together: list[Rank]) -> float:
    """The rate of ranks that NVLink joins, so that each can use the adapter of another."""
    adapters = {name: rate for rank in together for name, rate in rank.adapter_gbps.items()}
    if not adapters:
        return _SOCKETS_GBPS
    is_direct = any(rank.has_gpu_direct and rank.has_adapter_beside_it for rank in together)
    return sum(adapters.values()) * (_SHARE_OF_LINE_RATE if is_direct else _SHARE_THROUGH_HOST_MEMORY)
