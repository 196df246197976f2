"""The largest size and the iterations of a run that leaves them to us: enough for a verdict, in about two minutes."""

import re
from dataclasses import dataclass
from math import ceil, prod

from ncclbench.api.base import size_bytes
from ncclbench.api.collectives import bus_factor
from ncclbench.api.expect import Hardware
from ncclbench.api.spec import BenchmarkSpec, Sizes
from ncclbench.nccl.expected import Expectation, RankTopology, expectation, plateau_bytes
from ncclbench.platforms.detect import Pool

_BUDGET_SECONDS = 120
# It keeps the settings of AWS's reference job, with which published figures are taken.
_REFERENCE_MACHINE = "p5.48xlarge"
_USUAL_ITERATIONS = 20
_FEWEST_ITERATIONS = 5
# Assumed where nothing better is known, each at the slow end.
_ETHERNET_GBITS = 10
_RDMA_GBITS = 400
_PCIE_GBPS = 10
_OF_PAIRS = ("alltoall", "alltoallv", "scatter", "gather", "sendrecv", "hypercube")
# Besides the timed ones, in and out of place: source NVIDIA/nccl-tests, src/common.cu.
_OTHER_OPERATIONS = 9
# CUDA graph launches and aggregated operations multiply them, while a row still shows the time of one.
_REPEATING_FLAG = re.compile(r"(?<!\S)(?:-G|-m|--cudagraph|--agg_iters)[ =]?(\d{1,4})")


@dataclass(frozen=True)
class Sizing:
    largest: int | str
    iterations: int


def choose(spec: BenchmarkSpec, pool: Pool, gpus: int) -> Sizing:
    """Chooses the largest size and the iterations.

    What the spec states stays. Of the rest the iterations give way first, as the verdict needs the large sizes.
    """
    platform = pool.platform
    sizes = spec.sizes or Sizes()
    largest = sizes.max or platform.max_size
    iterations = spec.iterations or platform.iterations
    if not platform.vendor:
        return Sizing(largest, iterations)
    size = size_bytes(largest) if sizes.max else within_memory(size_bytes(largest), pool)
    is_the_reference = pool.title.endswith(_REFERENCE_MACHINE) and pool.platform.fabric != "tcp"
    if spec.node_count * gpus > 1 and not is_the_reference:
        size, iterations = _within_budget(spec, pool, gpus, size, iterations)
    return Sizing(largest if size == size_bytes(largest) else _as_text(size), iterations)


def _within_budget(spec: BenchmarkSpec, pool: Pool, gpus: int, size: int, iterations: int) -> tuple[int, int]:
    ranks = spec.node_count * gpus
    sizes = spec.sizes or Sizes()
    speeds = {name: assumed_busbw(assumed_shape(name, spec, pool, gpus)) for name in spec.collectives}
    seconds_per_byte = sum(bus_factor(name, ranks) / (busbw * 1e9) for name, busbw in speeds.items())

    def is_too_long() -> bool:
        smallest = size_bytes(sizes.min or 1)
        all_sizes = (max(size, smallest) * sizes.factor - smallest) / (sizes.factor - 1)
        return all_sizes * (2 * iterations + _OTHER_OPERATIONS) * seconds_per_byte > _BUDGET_SECONDS

    if is_too_long() and not spec.iterations:
        iterations = min(iterations, _USUAL_ITERATIONS)
    # The last size that is measured can be up to `factor` below the largest.
    least = sizes.factor * plateau_bytes(max(speeds.values()), ranks)
    while is_too_long() and not sizes.max and size // 2 >= least:
        size //= 2
    while is_too_long() and not spec.iterations and iterations > _FEWEST_ITERATIONS:
        iterations -= 1
    return size, iterations


def operations_per_row(spec: BenchmarkSpec) -> int:
    operations = 2 * ((spec.iterations or 1) + (spec.warmup_iterations or 0)) + _OTHER_OPERATIONS
    repeats = _REPEATING_FLAG.findall(" ".join(map(str, spec.extra_args or ())))
    return operations * prod(max(int(count), 1) for count in repeats)


def within_memory(size: int, pool: Pool) -> int:
    """Returns the size, or the largest that fits the GPUs.

    nccl-tests needs three buffers of each size, and a GiB besides.
    """
    memory = pool.machine.memory_gb
    while memory and 3 * size > (memory - 1) << 30:
        size //= 2
    return size


def _network_gbits(spec: BenchmarkSpec, pool: Pool) -> float:
    if spec.hardware and spec.hardware.network_gbits:
        return spec.hardware.network_gbits
    if pool.platform.fabric == "tcp":  # sockets never reach the rate of a machine's own fabric
        is_its_own = pool.machine.platform == pool.platform_name
        return (pool.machine.network_gbits if is_its_own else None) or _ETHERNET_GBITS
    return (pool.machine.network_gbits or _RDMA_GBITS) * pool.platform.efficiency


def link_gbps(spec: BenchmarkSpec, pool: Pool) -> float | None:
    return (spec.hardware or Hardware()).gpu_link_gbps or pool.machine.link_gbps


def assumed_shape(collective: str, spec: BenchmarkSpec, pool: Pool, gpus: int) -> RankTopology:
    """Returns the shape that a run is expected to have.

    Before the run, with a guess for each rate that is not known.
    """
    share = min(gpus / pool.machine.gpus, 1)
    return RankTopology(
        collective="alltoall" if collective in _OF_PAIRS else collective,
        ranks=spec.node_count * gpus,
        nodes=spec.node_count,
        domains=ceil(spec.node_count / pool.machine.domain_size),
        network=_network_gbits(spec, pool) / 8 * share,
        link=link_gbps(spec, pool) or _PCIE_GBPS,
    )


def assumed_busbw(shape: RankTopology) -> float:
    expected = expectation(shape)
    assert isinstance(expected, Expectation)
    return expected.busbw


def _as_text(size: int) -> int | str:
    return next((f"{size >> bits}{unit}" for bits, unit in ((30, "Gi"), (20, "Mi")) if size % (1 << bits) == 0), size)
