"""The collectives of nccl-tests and their arithmetic. Programs in the pods import this, so it needs only Python 3.9."""

from typing import Literal, get_args

Collective = Literal[
    "all_reduce", "all_gather", "reduce_scatter", "broadcast", "reduce", "alltoall",
    "alltoallv", "scatter", "gather", "sendrecv", "hypercube",
]  # fmt: skip
COLLECTIVES: tuple[Collective, ...] = get_args(Collective)

Datatype = Literal[
    "int8", "uint8", "int32", "uint32", "int64", "uint64", "half", "float", "double", "bfloat16", "f8e4m3", "f8e5m2"
]  # fmt: skip
ELEMENT_BYTES = {
    "int8": 1, "uint8": 1, "int32": 4, "uint32": 4, "int64": 8, "uint64": 8, "half": 2, "float": 4, "double": 8,
    "bfloat16": 2, "f8e4m3": 1, "f8e5m2": 1,
}  # fmt: skip

Op = Literal["sum", "prod", "max", "min", "avg", "mulsum"]

REDUCING = frozenset({"all_reduce", "reduce_scatter", "reduce"})
ROOTED = frozenset({"broadcast", "reduce", "scatter", "gather"})
# Their `count` column is one rank's share of the size.
SHARED = frozenset({"all_gather", "reduce_scatter", "alltoall", "alltoallv", "scatter", "gather", "hypercube"})
# nccl-tests cannot check these in place.
UNCHECKED_IN_PLACE = frozenset({"alltoall", "alltoallv", "sendrecv"})


def bus_factor(collective: str, ranks: int) -> float:
    """Bus bandwidth over algorithm bandwidth, as nccl-tests defines it."""
    if collective == "all_reduce":
        return 2 * (ranks - 1) / ranks
    if collective in SHARED and collective != "hypercube":
        return (ranks - 1) / ranks
    return 1.0


def binary_name(collective: str) -> str:
    return f"{collective}_perf"
