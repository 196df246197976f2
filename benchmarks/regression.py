"""False alarms of a schedule at 2% noise, and how often it catches a drop of 12% at once. Simulated."""

import json
import random
from datetime import UTC, datetime

from ncclbench.api.schedule import ScheduleStatus, Summary
from ncclbench.schedule import regression

_NOW = datetime(2026, 1, 1, tzinfo=UTC)


def alarms(status: ScheduleStatus, busbw: float) -> bool:
    entry = Summary(name="run", finished_at=_NOW, phase="Passed", series="a", busbw_gbps={"all_reduce": busbw})
    regression.record(status, entry, 8)
    return bool(status.regression)


def rates(chance: random.Random, earlier: int, schedules: int) -> tuple[float, float]:
    false = caught = 0
    for _ in range(schedules):
        status = ScheduleStatus()
        for _ in range(earlier):
            alarms(status, 480 * chance.gauss(1, 0.02))
        twin = ScheduleStatus(baselines=[each.model_copy() for each in status.baselines or ()])
        false += alarms(status, 480 * chance.gauss(1, 0.02))
        caught += alarms(twin, 480 * 0.88 * chance.gauss(1, 0.02))
    return false / schedules, caught / schedules


def main() -> None:
    chance, figures = random.Random(0), []
    for earlier, schedules in ((3, 40_000), (5, 20_000), (10, 20_000), (40, 5000)):
        figures.append(rates(chance, earlier, schedules))
        print(
            f"{earlier:2} earlier runs: {1000 * figures[-1][0]:.2f} false alarms in 1,000, {figures[-1][1]:.1%} caught"
        )
    print(
        json.dumps(
            {"falseAlarmsPer1000": round(1000 * max(f for f, _ in figures), 2), "caught": min(c for _, c in figures)}
        )
    )


if __name__ == "__main__":
    main()
