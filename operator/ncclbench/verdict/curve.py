"""The shape of a run's curve. Bandwidth grows with the size on any hardware, so these rules need no expected figure."""

from ncclbench.api.base import format_size
from ncclbench.api.codes import Code
from ncclbench.api.result import Run
from ncclbench.findings.finding import OutcomeFinding, finding

# A change of algorithm costs up to a quarter. Smaller messages can ride a link's burst allowance, or a cache.
_COLLAPSE_SHARE = 0.6
_COLLAPSE_FROM_BYTES = 32 << 20
_DIP_SHARE = 0.5
_DIP_FROM_BYTES = 1 << 20
# A message that takes this many times as long as a larger one.
_SLOWER_THAN_LARGER = 1.5


def findings(run: Run, is_on_cpus: bool) -> list[OutcomeFinding]:
    """Takes the best figure at each size, so that one hiccup counts for nothing."""
    busbw: dict[int, float] = {}
    for row in run.rows or ():
        if row.size_bytes >= _DIP_FROM_BYTES // 4 and row.busbw:
            busbw[row.size_bytes] = max(row.busbw, busbw.get(row.size_bytes, 0))
    busbw = dict(sorted(busbw.items()))
    return _collapse(busbw) or ([] if is_on_cpus else _dip(busbw))


def _collapse(busbw: dict[int, float]) -> list[OutcomeFinding]:
    large = [size for size in busbw if size >= _COLLAPSE_FROM_BYTES]
    best = max(large, key=busbw.__getitem__, default=None)
    if not best or busbw[large[-1]] >= _COLLAPSE_SHARE * busbw[best]:
        return []
    message = (
        f"Bus bandwidth falls from {busbw[best]:g} GB/s at {format_size(best)} "
        f"to {busbw[large[-1]]:g} at {format_size(large[-1])}"
    )
    return [finding(Code.BandwidthCollapsed, message)]


def _dip(busbw: dict[int, float]) -> list[OutcomeFinding]:
    sizes = list(busbw)

    def is_in_a_dip(at: int) -> bool:
        size = sizes[at]
        has_fallen = any(busbw[size] < _DIP_SHARE * busbw[smaller] for smaller in sizes[max(at - 8, 0) : at])
        times = (larger / busbw[larger] for larger in sizes[at + 1 : at + 9])
        return has_fallen or any(size / busbw[size] > _SLOWER_THAN_LARGER * time for time in times)

    low = [size for at, size in enumerate(sizes) if size >= _DIP_FROM_BYTES and is_in_a_dip(at)]
    if not low:
        return []
    where = f"from {format_size(low[0])} to {format_size(low[-1])}" if low[1:] else f"at {format_size(low[0])}"
    return [finding(Code.BandwidthDip, f"Bus bandwidth is far below that of the neighbouring sizes {where}")]
