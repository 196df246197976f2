"""The texts that make a line worth keeping. The reader and the launcher's filter both go by them."""

from functools import cache

from ncclbench.logs import causes, facts
from ncclbench.logs.search import Search


@cache
def info_hints() -> tuple[str, ...]:
    """For NCCL's INFO lines, which come in millions."""
    notices = (notice.hint for cause in causes.catalogue().values() for notice in cause.notices)
    return _shortest([*facts.HINTS, *notices])


@cache
def other_hints() -> tuple[str, ...]:
    signatures = (
        signature.hint for cause in causes.catalogue().values() for signature in (*cause.signatures, *cause.clues)
    )
    return _shortest([*signatures, *causes.NODE_HINTS, "NCCL WARN", ": Test "])


@cache
def failure_hints() -> tuple[str, ...]:
    """For the lines that show only that a run failed. Our launcher needs none of them: it prints the exit status."""
    return _shortest([*(each.hint for each in causes.symptoms()), "srun: error:", " CANCELLED", "non-zero", " signal"])


def _shortest(hints: list[str]) -> tuple[str, ...]:
    search = Search(hints)
    return tuple(hint for hint in dict.fromkeys(hints) if set(search.found_in(hint)) == {hint})
