"""Which variant is fastest at which sizes, where the noise allows that to be said. All speeds are logarithms."""

from bisect import bisect_left
from dataclasses import dataclass
from itertools import groupby
from math import expm1, log, sqrt
from statistics import fmean, median, stdev, variance

from ncclbench.api.base import format_size
from ncclbench.api.codes import Code
from ncclbench.api.result import Loss, Run, SizeRange
from ncclbench.api.sweep import BASELINE
from ncclbench.verdict.soundness import is_sound
from ncclbench.verdict.statistics import chance_above

Speeds = dict[int, float]
# The chance that a sweep of identical variants names any winner.
_FALSE_WINNERS = 0.04
_SMALLEST_GAIN, _SMALLEST_LOSS = 0.01, 0.03
_BAND_ENDS = [1 << power for power in (15, 20, 25, 30)]
# Noise is pooled over this many neighbouring sizes. Small sizes are far noisier than large ones.
_POOLED_SIZES = 10
_VARIANTS_FOR_A_SPREAD = 12


@dataclass(frozen=True)
class _Band:
    sizes: list[int]
    best: str | None
    """The best variant, where it clearly differs from the baseline."""
    gain: float
    noise: float
    losses: dict[str, float]
    """The gains of the variants that are clearly slower."""


def ranges(runs: list[Run]) -> list[SizeRange]:
    return [
        _range(collective, list(alike))
        for collective, bands in _bands_by_collective(runs).items()
        for _, alike in groupby(bands, lambda band: band.best and (band.best, band.gain > 0))
    ]


def losses(runs: list[Run]) -> list[Loss]:
    """The largest first."""
    found = []
    for collective, bands in _bands_by_collective(runs).items():
        for variant in dict.fromkeys(name for band in bands for name in band.losses):
            found += _losses_of(variant, collective, bands)
    return sorted(found, key=lambda each: -each.loss_percent)


def _losses_of(variant: str, collective: str | None, bands: list[_Band]) -> list[Loss]:
    stretches = [list(alike) for is_slower, alike in groupby(bands, lambda band: variant in band.losses) if is_slower]
    return [
        Loss(
            variant=variant,
            collective=collective,
            min_bytes=stretch[0].sizes[0],
            max_bytes=stretch[-1].sizes[-1],
            loss_percent=round(-100 * expm1(min(band.losses[variant] for band in stretch)), 1),
        )
        for stretch in stretches
    ]


def usable(runs: list[Run]) -> list[Run]:
    """A variant with wrong values anywhere is out, and a run on sockets says nothing of what suits the fabric."""
    corrupt = {run.variant for run in runs if run.wrong or run.reason == Code.DataCorruption} - {BASELINE}
    return [run for run in runs if run.variant not in corrupt and is_sound(run) and run.reason != Code.TcpFallback]


def _bands_by_collective(runs: list[Run]) -> dict[str | None, list[_Band]]:
    sound = usable(runs)
    collectives = dict.fromkeys(run.collective for run in sound)
    return {
        collective: _bands([run for run in sound if run.collective == collective], _FALSE_WINNERS / len(collectives))
        for collective in collectives
    }


def band_of(size: int) -> int:
    return bisect_left(_BAND_ENDS, size)


def speeds(run: Run) -> Speeds:
    """From times, which keep their digits at sizes where bandwidth prints as 0.00."""
    figures: dict[int, list[float]] = {}
    for row in run.rows or ():
        figures.setdefault(row.size_bytes, []).extend(-log(half.time_us) for half in row.halves if half.time_us > 0)
    return {size: fmean(each) for size, each in figures.items() if size and each}


def _bands(runs: list[Run], risk: float) -> list[_Band]:
    baselines = [speeds(run) for run in runs if run.variant == BASELINE]
    variants = {str(run.variant): speeds(run) for run in runs if run.is_variant}
    if len(baselines) < 2 or not variants:
        return []
    sizes = sorted(set(baselines[0]).intersection(*baselines))
    groups = [list(group) for _, group in groupby(sizes, band_of)]
    # The risk is shared among all comparisons that are made.
    return [_band(group, sizes, baselines, variants, risk / len(variants) / len(groups)) for group in groups]


def _band(
    group: list[int], sizes: list[int], baselines: list[Speeds], variants: dict[str, Speeds], risk: float
) -> _Band:
    repeats = [_mean(each, group) for each in baselines]
    gains = {name: _mean(each, group) - fmean(repeats) for name, each in variants.items() if each.keys() >= set(group)}
    best = max(gains, key=gains.__getitem__, default=None)
    gain = gains[best] if best else 0
    noise, degrees = _noise_around(group, sizes, baselines)
    # The sizes of one run drift together, so a mean over them is held to be as noisy as one of them.
    estimates = [(noise, degrees), *_spread_of_variants(list(gains.values()), repeats)]
    is_clear = abs(gain) >= _SMALLEST_GAIN and _chance_of_noise(gain, estimates, len(baselines)) < risk
    losses = {
        name: each
        for name, each in gains.items()
        if each <= -_SMALLEST_LOSS and _chance_of_noise(each, estimates, len(baselines)) < risk
    }
    return _Band(group, best if is_clear else None, gain, noise, losses)


def _mean(speeds_by_size: Speeds, sizes: list[int]) -> float:
    return fmean(speeds_by_size[size] for size in sizes)


def _noise_around(group: list[int], sizes: list[int], baselines: list[Speeds]) -> tuple[float, float]:
    middle = sizes.index(group[len(group) // 2])
    nearest = [size for _, size in sorted(enumerate(sizes), key=lambda entry: abs(entry[0] - middle))]
    noise, degrees = _noise(baselines, list({*group, *nearest[:_POOLED_SIZES]}))
    if len(group) > 2:
        noise = max(noise, _noise(baselines, group)[0])
    return noise, degrees


def _chance_of_noise(gain: float, estimates: list[tuple[float, float]], repeats: int) -> float:
    """That noise alone gives such a gain. The kindest estimate counts, times the number of estimates to choose from."""
    error = sqrt(1 + 1 / repeats)
    chances = [chance_above(abs(gain) / (max(noise, 1e-9) * error), degrees) for noise, degrees in estimates]
    return len(chances) * min(chances)


def _spread_of_variants(gains: list[float], repeats: list[float]) -> list[tuple[float, float]]:
    """Many variants differ by at least the noise, so their spread bounds it too. Both factors are the MAD's."""
    if len(gains) < _VARIANTS_FOR_A_SPREAD:
        return []
    middle = median(gains)
    # One cold run of the baseline would otherwise make winners of them all.
    return [(max(1.4826 * median(abs(each - middle) for each in gains), stdev(repeats)), 0.37 * len(gains))]


def _noise(baselines: list[Speeds], sizes: list[int]) -> tuple[float, float]:
    """The deviation of one figure, and its degrees of freedom: fewer, the more all sizes of a run move together."""
    total = fmean(variance(each[size] for each in baselines) for size in sizes)
    common = variance(fmean(each[size] for size in sizes) for each in baselines)
    spread = common**2 + (total - common) ** 2 / max(len(sizes) - 1, 1)
    return sqrt(total), (len(baselines) - 1) * (total**2 / spread if spread else 1)


def _range(collective: str | None, bands: list[_Band]) -> SizeRange:
    weights = [len(band.sizes) for band in bands]
    gain = round(100 * expm1(fmean([band.gain for band in bands], weights)), 1)
    noise = round(100 * fmean([band.noise for band in bands], weights), 2)
    first, last, best = bands[0].sizes[0], bands[-1].sizes[-1], bands[0].best
    winner = best if gain > 0 else None
    outcome = f"{winner} is {gain:g}% faster than the baseline" if winner else "no difference in any variant's favour"
    if best and not winner:
        outcome = f"the baseline is fastest, and the best variant, {best}, is {-gain:g}% slower"
    return SizeRange(
        collective=collective,
        min_bytes=first,
        max_bytes=last,
        winner=winner,
        gain_percent=gain if best else None,
        noise_percent=noise,
        message=f"{collective}, {format_size(first)} to {format_size(last)}: {outcome} (noise {noise:g}%).",
    )
