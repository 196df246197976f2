"""How nccl-tests counts and prints, from its doc/PERFORMANCE.md and src/. Nothing here comes from ncclbench."""

COLUMNS = """#
#                                                              out-of-place                       in-place
#       size         count      type   redop    root     time   algbw   busbw #wrong     time   algbw   busbw #wrong
#        (B)    (elements)                               (us)  (GB/s)  (GB/s)            (us)  (GB/s)  (GB/s)
"""
_SPLIT_AMONG_RANKS = ("all_gather", "reduce_scatter", "alltoall", "alltoallv", "scatter", "gather")


def bus_factor(collective: str, ranks: int) -> float:
    if collective == "all_reduce":
        return 2 * (ranks - 1) / ranks
    return (ranks - 1) / ranks if collective in _SPLIT_AMONG_RANKS else 1


def count(collective: str, elements: int, ranks: int) -> int:
    """The count column, which for some collectives is one rank's share."""
    return elements // ranks if collective in (*_SPLIT_AMONG_RANKS, "hypercube") else elements


def row_start(collective: str, size: int, ranks: int) -> str:
    """The size, count, type, operation and root, for floats."""
    op = "sum" if "reduce" in collective else "none"
    root = 0 if collective in ("broadcast", "reduce", "scatter", "gather") else -1
    return f"{size:12}  {count(collective, size // 4, ranks):12}     float  {op:>6}  {root:6}"
