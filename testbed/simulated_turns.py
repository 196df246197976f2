"""Runs of two sides in turns with made-up noise, judged by the real code."""

import random

from ncclbench.api.result import Measurement, Result, Row, Run
from ncclbench.verdict import ab
from ncclbench.verdict.comparison import Comparison

# The defaults of the command, as its page gives them.
QUESTION = ab.Question(max_drop_percent=5, max_rounds=16)
_POWERS = range(3, 35)
SLOW_POWERS = range(21, 26)


def compared(chance: random.Random, noise: float, loss: float, together: bool) -> Comparison:
    """The candidate has `loss` from 2 to 32 MiB. With `together`, the noise of a run is the same at every size."""

    def result(own_loss: float) -> Result:
        common = chance.gauss(1, noise)
        rows = []
        for power in _POWERS:
            speed = (1 - own_loss * (power in SLOW_POWERS)) * (common if together else chance.gauss(1, noise))
            time = (20 + 2**power / 2e5) / speed
            half = Measurement(time_us=time, algbw_gbps=2**power / time / 1e3, busbw_gbps=2**power / time / 1e3)
            rows.append(Row(size_bytes=2**power, out_of_place=half))
        return Result(phase="Passed", runs=[Run(collective="all_reduce", phase="Passed", rows=rows)])

    baselines: list[Result] = []
    candidates: list[Result] = []
    while not (found := ab.decide(baselines, candidates, QUESTION)):
        baselines.append(result(0))
        candidates.append(result(loss))
    return found
