"""A schedule's false alarms, and how often it catches a drop of 12% at 2% noise. Simulated."""

import json
import random
from datetime import UTC, datetime

from ncclbench.api.schedule import ScheduleStatus, Summary
from ncclbench.schedule import regression

_NOW = datetime(2026, 1, 1, tzinfo=UTC)
_FEWEST_RUNS = 5


def alarms(status: ScheduleStatus, busbw: float) -> bool:
    entry = Summary(name="run", finished_at=_NOW, phase="Passed", series="a", busbw_gbps={"all_reduce": busbw})
    regression.record(status, entry, 8)
    return bool(status.regression)


def false_alarms(chance: random.Random, noise: float, runs: int, schedules: int) -> list[float]:
    """By the number of earlier runs, the share of runs that raise an alarm where none stood."""
    raised = [0] * runs
    for _ in range(schedules):
        status = ScheduleStatus()
        for earlier in range(runs):
            stood = status.regression
            if alarms(status, 480 * chance.gauss(1, noise)) and not stood:
                raised[earlier] += 1
    return [count / schedules for count in raised]


def caught(chance: random.Random, earlier: int, schedules: int) -> tuple[float, float]:
    """The share that is caught by the first slow run, and by the first or the second."""
    at_once = by_the_second = 0
    for _ in range(schedules):
        status = ScheduleStatus()
        for _ in range(earlier):
            alarms(status, 480 * chance.gauss(1, 0.02))
        first, second = (alarms(status, 480 * 0.88 * chance.gauss(1, 0.02)) for _ in range(2))
        at_once += first
        by_the_second += first or second
    return at_once / schedules, by_the_second / schedules


def main() -> None:
    chance, worst = random.Random(0), 0.0
    for noise in (0.02, 0.04, 0.05):
        early = false_alarms(chance, noise, 12, 10_000)[_FEWEST_RUNS:]
        later = false_alarms(chance, noise, 212, 300)[12:]
        rates = [*early, sum(later) / len(later)]
        print(
            f"{noise:.0%} noise, in 1,000 runs, after 5 to 11 and then up to 211:",
            *(f"{1000 * each:.1f}" for each in rates),
        )
        worst = max(worst, *rates)
    shares = {earlier: caught(chance, earlier, 3000) for earlier in (3, 5, 7, 10, 20, 40)}
    for earlier, (first, second) in shares.items():
        print(f"{earlier:2} earlier runs: {first:.1%} caught at once, {second:.1%} by the second run")
    result = {
        "falseAlarmsPer1000": round(1000 * worst, 2),
        "caught": round(min(second for _, second in shares.values()), 3),
        "caughtAtOnce": round(min(first for first, _ in shares.values()), 3),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
