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
# The chance that noise alone gives one such run, or two in a row.
_RISK_OF_ONE, _RISK_OF_TWO = 0.0025, 0.0007
# A run this far from the others is no sample of their noise.
_OUTLIER = 0.25
# The anchor is the luckiest level of many, so a decay must stand out by this many deviations.
_DEVIATIONS_OF_A_DECAY = 3.2


def dropped_from(baseline: Baseline, speed: float, limit: float, counts: bool) -> float | None:
    """Takes a run in. Returns the level that it is a regression from. `limit` is a share, and higher is better."""
    samples = baseline.samples
    if not samples:
        baseline.samples = [speed] if counts else []
        return None
    level = _regressed_from(baseline, speed, limit)
    if level is None and _is_drop(samples[:-1], [samples[-1], speed], limit):
        baseline.samples = samples[:-1]
        level = median(baseline.samples)
    if level is None and counts:
        _add(baseline, speed, limit)
    return level


def _regressed_from(baseline: Baseline, speed: float, limit: float) -> float | None:
    samples = baseline.samples
    usual = median(samples)
    if _has_decayed(baseline, speed, limit):
        return baseline.anchor
    if baseline.regression:  # one lucky run must not end it
        is_still_low = speed < usual * (1 - max(limit / 2, 2 * _noise(samples)))
        return usual if is_still_low else None
    return usual if _is_drop(samples, [speed], limit) else None


def _is_drop(earlier: list[float], latest: list[float], limit: float) -> bool:
    """A t test, from five earlier runs on."""
    if len(earlier) < _LEVEL:
        factor = _FEW_RUNS_FACTOR if len(earlier) < _FEW_RUNS else 1
        return len(latest) == 1 and latest[0] < median(earlier) * (1 - limit * factor)
    ordinary = _ordinary(earlier)
    drop = 1 - fmean(latest) / fmean(ordinary)
    if drop <= limit or max(latest) > fmean(ordinary) * (1 - limit / 2):
        return False
    error = _noise(earlier) * sqrt(1 / len(latest) + 1 / len(ordinary))
    return not error or chance_above(drop / error, len(ordinary) - 1) < (_RISK_OF_TWO if latest[1:] else _RISK_OF_ONE)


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
