"""Which rows of two results may be compared, where one is from nccl-tests and the other from PyTorch."""

from ncclbench.api.result import Result, Run

# Python and PyTorch add some tens of microseconds to each operation, which is within 3% of this.
_LEAST_MICROSECONDS = 2000


def differ(first: Result, second: Result) -> bool:
    return _is_torch(first) != _is_torch(second)


def comparable(first: Result, second: Result) -> tuple[Result, Result]:
    """Returns both without the sizes at which only the runners would differ."""
    if not differ(first, second):
        return first, second
    of_nccl_tests = second if _is_torch(first) else first
    rows = [row for run in of_nccl_tests.runs or () for row in run.rows or ()]
    quick = [row.size_bytes for row in rows if min(half.time_us for half in row.halves) < _LEAST_MICROSECONDS]
    # The largest size is always kept, so that there is an answer.
    least = min(max(quick, default=0) + 1, max((row.size_bytes for row in rows), default=0))
    return _from_size(first, least), _from_size(second, least)


def _is_torch(result: Result) -> bool:
    return bool(result.environment and result.environment.torch_version)


def _from_size(result: Result, least: int) -> Result:
    def cut(run: Run) -> Run:
        rows = [row for row in run.rows or () if row.size_bytes >= least]
        return run.model_copy(update={"rows": rows, "latency_us": None})

    return result.model_copy(update={"runs": list(map(cut, result.runs or ()))})
