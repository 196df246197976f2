"""The checks that follow a benchmark's runs, and the figure below which a run calls for more of them."""

from dataclasses import dataclass, replace
from math import inf

from ncclbench.api.codes import Code
from ncclbench.api.collectives import Collective
from ncclbench.api.errors import PlanError
from ncclbench.api.expect import Expect
from ncclbench.api.result import CheckName
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.nccl import expected
from ncclbench.nccl.algorithms import ALGORITHMS, allowed
from ncclbench.nccl.expected import Expectation, RankTopology
from ncclbench.planning import fabric, sizing
from ncclbench.platforms.detect import Pool
from ncclbench.platforms.gpus import GPUS_OF_A_BOARD
from ncclbench.platforms.schema import Platform

ON_ONE_NODE: tuple[CheckName, ...] = ("nvlink", "loopback", "compute")
# Each node's table must fit in the launcher's log, and by default they must not take long.
_MOST_NODES_ALONE = 1024
_MOST_NODES_ALONE_BY_DEFAULT = 64
_LARGEST = 16 << 30
_LEAST_ON_CPUS = 1 << 20
# Healthy figures for these two are published only at large sizes, and slower fabrics are still rising below them.
_LEAST_ON_A_FAST_FABRIC: dict[CheckName, int] = {"network": 4 << 30, "loopback": 2 << 30}
_MOST_ITERATIONS = 20
_USUAL_LINK_GBPS = 450
_FASTEST_RAIL_GBPS = 100
_BOUND_BY_THE_NETWORK = {"all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall"}
_SPLITS = ("NCCL_TESTS_SPLIT", "NCCL_TESTS_SPLIT_MASK")
# Meant for the runs, these would spoil a check.
_NOT_FOR_CHECKS = (*_SPLITS, "NCCL_TESTS_MIN_BW", "NCCL_TESTS_DEVICE")
# All that a check or a scan's pair test sets.
VARIABLES_OF_CHECKS = (
    "NCCL_ALGO", "NCCL_MNNVL_ENABLE", "NCCL_TESTS_DEVICE", "CUDA_DEVICE_ORDER", "NCCL_P2P_DISABLE", "NCCL_SHM_DISABLE",
    "NCCL_NVLS_ENABLE",
)  # fmt: skip


@dataclass(frozen=True)
class PlannedCheck:
    name: CheckName
    size: int
    iterations: int
    only_if_short: bool


@dataclass(frozen=True)
class Floor:
    busbw: float
    per_gbit: float | None = None
    """Where only the workers can read the network's rate: the floor is the less of the two."""


def collective_on(platform: Platform) -> Collective:
    """Returns the collective of the checks. It runs as a ring, which all_gather does with no variable."""
    return "all_gather" if platform.keeps_algorithm else "all_reduce"


def not_for_checks(collective: str) -> tuple[str, ...]:
    """Returns the user's variables that a check runs without."""
    return _NOT_FOR_CHECKS if collective == "all_reduce" else (*_NOT_FOR_CHECKS, "NCCL_ALGO")


def env_of(name: str, rail: int | None, collective: str) -> dict[str, str]:
    """Returns the variables that make a check a ring, with no NVLink between nodes."""
    if name == "compute":
        return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    env = {"NCCL_ALGO": "Ring"} if collective == "all_reduce" else {}
    env["NCCL_MNNVL_ENABLE"] = "0"
    if name == "rails":  # the one way that every nccl-tests in our images knows
        return env | {"NCCL_TESTS_DEVICE": str(rail), "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}
    if name == "loopback":
        return env | {"NCCL_P2P_DISABLE": "1", "NCCL_SHM_DISABLE": "1", "NCCL_NVLS_ENABLE": "0"}
    return env


class Planner:
    """For a resolved spec."""

    def __init__(self, spec: BenchmarkSpec, pool: Pool) -> None:
        assert spec.sizes and spec.gpus_per_node
        self._spec = spec
        self._pool = pool
        self._gpus = spec.gpus_per_node
        self._largest = spec.sizes.each()[-1]
        self._env = {name: str(value) for name, value in (pool.platform.env | (spec.env or {})).items()}
        self._is_fast = pool.platform.fabric != "tcp"
        # Where no label names the GPUs, so many on a fast fabric are nearly always a board with links.
        is_likely_a_board = not pool.machine.model and self._gpus >= GPUS_OF_A_BOARD and self._is_fast
        self._link = sizing.link_gbps(spec, pool) or (_USUAL_LINK_GBPS if is_likely_a_board else None)
        self.has_links = self._gpus > 1 and bool(self._link and pool.platform.vendor)

    def checks(self) -> list[PlannedCheck]:
        asked = self._spec.checks
        nodes = self._spec.node_count
        if asked is None:
            if_short = self.to_find_a_part() if self._is_plain() else []
            return [*self._planned(self.called_for(), False), *self._planned(if_short, True)]
        if nodes > _MOST_NODES_ALONE and not set(asked).isdisjoint(ON_ONE_NODE):
            message = (
                f"A check of each node alone can follow a run on at most {_MOST_NODES_ALONE:,} nodes; use an NcclScan."
            )
            raise PlanError(Code.TooManyRows, message)
        possible: list[CheckName] = ["network", "rails"] if nodes > 1 else []
        if self._gpus > 1:
            possible += ["nvlink", "loopback"]
        possible.append("compute")
        return self._planned([name for name in possible if name in asked], False)

    def _planned(self, names: list[CheckName], only_if_short: bool) -> list[PlannedCheck]:
        iterations = min(self._spec.iterations or 1, _MOST_ITERATIONS)
        return [PlannedCheck(name, self._size(name), iterations, only_if_short) for name in names]

    def _is_plain(self) -> bool:
        """Says whether NCCL itself runs, on all ranks, at sizes that say something of the hardware."""
        spec = self._spec
        is_changed = spec.mscclpp or any(name in self._env for name in _SPLITS)
        shape = sizing.assumed_shape(spec.collectives[0], spec, self._pool, self._gpus)
        return not is_changed and self._largest >= expected.plateau_bytes(sizing.assumed_busbw(shape), shape.ranks) / 2

    def called_for(self) -> list[CheckName]:
        if not (self.has_links and self._is_plain()):
            return []
        if self._spec.node_count == 1:
            return ["loopback"] if self._has_adapters() else []
        return ["network"] if self._may_hide_the_network() else []

    def _has_adapters(self) -> bool:
        if self._pool.platform.nics:
            return any(fabric.nic_resource(self._spec, self._pool).values())
        # GPUDirect-TCP cannot reach its own node.
        return self._pool.platform.fabric not in ("tcp", "gpudirect-tcp")

    def _may_hide_the_network(self) -> bool:
        shapes = [self._shape(name) for name in self._spec.collectives]
        if self._pool.platform.has_nvlink_domains and self._env.get("NCCL_MNNVL_ENABLE") != "0":
            return self._is_fast and self._has_adapters() and self._knows_the_network()
        is_tested = not _BOUND_BY_THE_NETWORK.isdisjoint(self._spec.collectives)
        return not is_tested and any(map(expected.may_hide_the_network, shapes))

    def to_find_a_part(self) -> list[CheckName]:
        if self._spec.node_count == 1 or self._gpus == 1:
            return []
        # Where PCIe GPUs share an adapter, those far from it are slower by design.
        shares_adapters = not self.has_links and (self._pool.machine.nics or 0) < self._gpus
        names: list[CheckName] = []
        if not self._pool.platform.vendor or (self._is_fast and not shares_adapters):
            names.append("rails")
        if self.has_links and self._spec.node_count <= _MOST_NODES_ALONE_BY_DEFAULT:
            names.append("nvlink")
        return names

    def _shape(self, collective: str) -> RankTopology:
        shape = sizing.assumed_shape(collective, self._spec, self._pool, self._gpus)
        gpu = self._pool.machine.model
        return replace(
            shape,
            link=self._link or shape.link,
            algorithms=frozenset(allowed(self._env.get("NCCL_ALGO"), collective, ALGORITHMS)),
            switch_reduction=bool(gpu and gpu.switch_reduction),
            two_node_share=gpu.two_node_share if gpu and self._is_fast else None,
        )

    def _shape_of_check(self, name: CheckName) -> RankTopology:
        whole = sizing.assumed_shape(collective_on(self._pool.platform), self._spec, self._pool, self._gpus)
        whole = replace(whole, link=self._link or whole.link)
        if self._is_fast and not self._knows_the_network():  # the workers may read any rate
            whole = replace(whole, network=_FASTEST_RAIL_GBPS * self._gpus)
        if name == "network":
            return replace(whole, domains=whole.nodes)
        if name == "nvlink":
            return replace(whole, ranks=self._gpus, nodes=1, domains=1)
        ranks = whole.nodes if name == "rails" else self._gpus
        return replace(whole, ranks=ranks, nodes=ranks, domains=ranks, network=(whole.network or 0) / self._gpus)

    def _size(self, name: CheckName) -> int:
        """Returns a size that is well onto the plateau."""
        shape = self._shape_of_check(name)
        size = 2 << int(expected.plateau_bytes(sizing.assumed_busbw(shape), shape.ranks)).bit_length()
        if self._is_fast:
            size = max(size, _LEAST_ON_A_FAST_FABRIC.get(name, 0))
        if self._pool.platform.vendor:
            return sizing.within_memory(min(size, _LARGEST), self._pool)
        return min(max(size, _LEAST_ON_CPUS), self._largest)

    def _knows_the_network(self) -> bool:
        machine = self._pool.machine
        stated = self._spec.hardware
        is_its_own = self._is_fast or machine.platform == self._pool.platform_name
        return bool((stated and stated.network_gbits) or (machine.network_gbits and is_its_own))

    def floor_of_run(self, collective: str) -> Floor | None:
        own = (self._spec.expect or Expect()).of(collective).min_busbw_gbps
        shape = self._shape(collective)
        if own:
            return Floor(own)
        return self._floor(shape) if shape.collective == collective else None

    def floor_of_network_check(self) -> Floor | None:
        floor_of_all_reduce = (self._spec.expect or Expect()).of("all_reduce").min_busbw_gbps
        return None if floor_of_all_reduce else self._floor(self._shape_of_check("network"), self._size("network"))

    def _floor(self, shape: RankTopology, size: int | None = None) -> Floor | None:
        """Returns the speed below which more checks follow.

        With `size`, the floor allows for the latency at that size.
        """
        percent = (self._spec.expect or Expect()).of(shape.collective).min_percent_of_expected or expected.WARN_PERCENT

        def of(changed: RankTopology) -> float:
            found = expected.expectation(changed)
            if not isinstance(found, Expectation):
                return 0
            return (found.at_size(size) if size and self._knows_the_network() else found.busbw) * percent / 100

        if self._knows_the_network() or shape.domains == 1:
            return Floor(of(shape))
        if self._is_fast and self.has_links:
            return Floor(
                of(replace(shape, network=1e6)),
                per_gbit=of(replace(shape, network=1 / 8, link=inf, switch_reduction=False)),
            )
        return None
