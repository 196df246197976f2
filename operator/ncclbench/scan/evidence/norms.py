"""The speeds that are normal in a group of nodes, worked out from the scan's own tests."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median, median_high

from ncclbench.api.codes import Code
from ncclbench.scan.evidence.ledger import Trial

LATENCY = "latency"
NVLINK = "nvlink"
# Latency is noisier than bandwidth and grows with distance, so a pair may take three times as long as its peers.
_LATENCY_TOLERANCE = 2 / 3
# How many of the fastest pairs are run again, and how often.
_FAST_PAIRS = 3
REPEATS = 2
_Team = tuple[int, ...]


@dataclass(frozen=True)
class Norm:
    speed: float
    tolerance: float
    unconfirmed: list[_Team]
    """Pairs that were much faster than this, and have yet to be run again."""

    def shortfall(self, speed: float) -> float:
        """Returns how far a speed is below the norm, in tolerances. Above 1 is too slow."""
        return (1 - speed / self.speed) / self.tolerance if self.speed else 0


def speeds(trial: Trial) -> dict[str, float]:
    """Returns the figures of a test that measured in full. The first collective's has no name. Higher is better."""
    if trial.busbw is None or not (trial.state == "Passed" or trial.reason in (Code.LowBandwidth, Code.SlowNvlink)):
        return {}
    return {"": trial.busbw} | (trial.others or {}) | ({LATENCY: 1 / trial.latency_us} if trial.latency_us else {})


def of_group(trials: list[Trial], tolerance: float) -> dict[tuple[str, str], Norm]:
    """Returns the norms of a group, by setup and figure."""
    measured: dict[tuple[str, str], list[tuple[Trial, float]]] = defaultdict(list)
    for trial in trials:
        for figure, speed in speeds(trial).items():
            measured[trial.setup, figure].append((trial, speed))
    return {key: _latency(own) if key[1] == LATENCY else _norm(own, tolerance) for key, own in measured.items()}


def _latency(measured: list[tuple[Trial, float]]) -> Norm:
    """Returns the usual latency, as a speed. A pair that is much quicker than the others is only closer together."""
    return Norm(_usual(measured, _LATENCY_TOLERANCE), _LATENCY_TOLERANCE, [])


def _norm(measured: list[tuple[Trial, float]], tolerance: float) -> Norm:
    """Returns the usual speed, unless a pair has reached a much higher one again and again."""
    usual = _usual(measured, tolerance)
    by_team: dict[_Team, list[float]] = defaultdict(list)
    for trial, speed in measured:
        by_team[tuple(sorted(trial.members))].append(speed)
    much_faster = usual / (1 - tolerance)
    fast = [team for team, own in by_team.items() if own[0] > much_faster]
    fast = sorted(fast, key=lambda team: -by_team[team][0])[:_FAST_PAIRS]
    # A pair's first figure is left out, as luck may have picked it.
    again = [median(by_team[team][1:]) for team in fast if len(by_team[team]) > REPEATS]
    if max(again, default=0) > much_faster:
        return Norm(max(again), tolerance, [])
    return Norm(usual, tolerance, [team for team in fast if len(by_team[team]) <= REPEATS])


def _usual(measured: list[tuple[Trial, float]], tolerance: float) -> float:
    """Returns the median of the figures that keep up with it.

    Later rounds are full of suspects, so the first gives a start.
    """
    first = sorted((speed for trial, speed in measured if trial.round == measured[0][0].round), reverse=True)
    usual = first[max((len(first) - 1) // 5, 1)] if first[1:] else first[0]
    for _ in range(3):
        usual = median_high(speed for _, speed in measured if speed >= usual * (1 - tolerance))
    return usual
