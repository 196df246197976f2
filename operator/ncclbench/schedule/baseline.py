"""Whether a figure has dropped below its earlier ones, by more than their own noise explains."""

from math import sqrt
from statistics import fmean, median, stdev

from ncclbench.api.base import rounded
from ncclbench.api.schedule import Baseline
from ncclbench.verdict.statistics import chance_above

_SAMPLES = 20
# One or two runs are a poor baseline, so the drop must be larger by this factor.
_FEW_RUNS, _FEW_RUNS_FACTOR = 3, 1.5
# So many runs show their own noise, and so many in a row make a level.
_LEVEL = 5
# The chance that noise alone gives such a run. With under ten earlier ones, two low runs in a row take half of it.
_RISK = 0.003
_DEVIATIONS_OF_TWO = 3.7
# A regression ends once its runs are no longer this far down.
_SHARE_TO_STAY, _DEVIATIONS_TO_STAY = 0.75, 3.5
# A run this far from the others is no sample of their noise.
_OUTLIER = 0.25
# The anchor is the luckiest level of many, so a decay must stand out by this many deviations.
_DEVIATIONS_OF_A_DECAY = 3.2


def dropped_from(baseline: Baseline, speed: float, limit: float, counts: bool) -> float | None:
    """Takes a run in. Returns the level that it is a regression from. `limit` is a share, and higher is better."""
    lows = baseline.lows or []
    if baseline.samples and _confirms_the_last(baseline, speed, limit):
        baseline.samples, baseline.lows = baseline.samples[:-1], [baseline.samples[-1], speed]
        return median(baseline.samples)
    if baseline.samples and (level := _regressed_from(baseline, speed, limit)):
        baseline.lows = [*lows, speed][-_LEVEL:]
        return level
    baseline.lows = None
    # A low run or two were noise after all, and leaving them out would make the noise look smaller.
    for each in [*(lows if len(lows) <= 2 else ()), speed] if counts else ():
        _add(baseline, each, limit)
    return None


def _confirms_the_last(baseline: Baseline, speed: float, limit: float) -> bool:
    """With few earlier runs, one low run proves little, and two in a row much."""
    *earlier, last = baseline.samples
    if baseline.regression or len(earlier) < _LEVEL:
        return False
    deviations = _DEVIATIONS_OF_TWO if len(earlier) < 2 * _LEVEL else _DEVIATIONS_OF_TWO + 1
    return _are_low(earlier, [last, speed], limit, deviations)


def _regressed_from(baseline: Baseline, speed: float, limit: float) -> float | None:
    samples = baseline.samples
    if _has_decayed(baseline, speed, limit):
        return baseline.anchor
    if baseline.regression:  # one lucky run must not end it
        is_low = _are_low(samples, [*(baseline.lows or ()), speed], _SHARE_TO_STAY * limit, _DEVIATIONS_TO_STAY)
    else:
        is_low = _is_low(samples, speed, limit)
    return median(samples) if is_low else None


def _is_low(earlier: list[float], speed: float, limit: float) -> bool:
    """A t test, from five earlier runs on."""
    if len(earlier) < _LEVEL:
        return speed < median(earlier) * (1 - limit * (_FEW_RUNS_FACTOR if len(earlier) < _FEW_RUNS else 1))
    ordinary = _ordinary(earlier)
    drop, error = 1 - speed / fmean(ordinary), _noise(earlier) * sqrt(1 + 1 / len(ordinary))
    risk = _RISK / 2 if len(earlier) < 2 * _LEVEL else _RISK
    return drop > limit and (not error or chance_above(drop / error, len(ordinary) - 1) < risk)


def _are_low(earlier: list[float], latest: list[float], limit: float, deviations: float) -> bool:
    """How the latest differ from each other is noise too."""
    usual, ordinary = fmean(_ordinary(earlier)), _ordinary(latest)
    squares = (len(earlier) - 1) * _noise(earlier) ** 2 + (len(ordinary) - 1) * _noise(ordinary) ** 2
    noise = sqrt(squares / max(len(earlier) + len(ordinary) - 2, 1))
    is_each_low = max(latest[-2:]) < usual * (1 - limit * 2 / 3)
    return is_each_low and 1 - fmean(latest) / usual > max(limit, min(deviations * noise, _OUTLIER))


def _ordinary(samples: list[float]) -> list[float]:
    usual = median(samples)
    return [each for each in samples if abs(each / usual - 1) < _OUTLIER] or samples


def _noise(samples: list[float]) -> float:
    ordinary = _ordinary(samples)
    return stdev(ordinary) / fmean(ordinary) if ordinary[1:] else 0


def _has_decayed(baseline: Baseline, speed: float, limit: float) -> bool:
    if not baseline.anchor:
        return False
    floor = baseline.anchor * (1 - max(limit, _DEVIATIONS_OF_A_DECAY * _noise(baseline.samples)))
    return max(speed, median([*baseline.samples[1 - _LEVEL :], speed])) < floor


def _add(baseline: Baseline, speed: float, limit: float) -> None:
    samples = [*baseline.samples, speed][-_SAMPLES:]
    before, latest = samples[:-_LEVEL], samples[-_LEVEL:]
    # A gain that has held is the new normal, and no noise.
    if before and min(latest) > max(median(before) * (1 + limit / 2), *before[-2 * _LEVEL :]):
        samples = latest
    baseline.samples = samples
    if len(samples) >= 2 * _LEVEL:
        baseline.anchor = max(baseline.anchor or 0, rounded(median(samples)))
