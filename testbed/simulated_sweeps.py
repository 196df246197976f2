"""Sweeps with made-up noise, judged by the real code."""

import random

from ncclbench.api.result import Measurement, Row, Run
from ncclbench.verdict import winners

VARIANTS = 48


def sweep_winners(
    chance: random.Random, noise: float, gain: float, sizes: int = 32, together: bool = False
) -> set[str]:
    """The first variant has `gain`. With `together`, the noise of a run is the same at every size."""

    def run(name: str, speed: float) -> Run:
        common, rows = chance.gauss(1, noise), []
        for power in range(35 - sizes, 35):
            time = (20 + 2**power / 2e5) / speed / (common if together else chance.gauss(1, noise))
            half = Measurement.model_construct(time_us=time)  # type: ignore[call-arg]
            rows.append(Row.model_construct(size_bytes=2**power, out_of_place=half, in_place=None))
        return Run(collective="all_reduce", phase="Passed", variant=name, rows=rows)

    runs = [run("baseline", 1) for _ in range(4)] + [run(f"v{at}", 1 + gain * (at == 0)) for at in range(VARIANTS)]
    return {each.winner or "" for each in winners.ranges(runs)}
