"""Which runs' figures may be compared with others."""

from ncclbench.api.result import Result, Run
from ncclbench.findings import table


def is_sound(run: Run) -> bool:
    """Whether it is a sound measurement: a whole table of right values, however slow.

    A run that crashed has a peak too, but of some smaller size.
    """
    return run.reason is None or table.entry(run.reason).measured


def sound_figures(result: Result) -> dict[str, float]:
    """By collective, the figure of its first sound run that is no variant."""
    figures: dict[str, float] = {}
    for run in result.runs or ():
        if is_sound(run) and not run.is_variant:
            figures.setdefault(str(run.collective), run.judged_busbw)
    return figures
