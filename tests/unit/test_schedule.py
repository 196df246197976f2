import random
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.regression import alarms, caught, false_alarms
from ncclbench.api import documents
from ncclbench.api.errors import PlanError
from ncclbench.api.schedule import ScheduleSpec, ScheduleStatus, Summary
from ncclbench.schedule import cron, regression


def spec(line, **fields):
    return documents.parse(ScheduleSpec, {"schedule": line, "benchmarkTemplate": {}, **fields})


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def runs(schedule, clock):
    last, started = clock[0], []
    for now in clock:
        if due := cron.due(schedule, last, now):
            last = due
            started.append(f"{due:%d %H:%M}")
    return started


def every_ten_minutes(start, hours):
    return [at(start) + timedelta(minutes=10 * step) for step in range(6 * hours)]


@pytest.mark.parametrize(
    ("start", "started"),
    [("2026-10-24", ["24 00:30", "25 00:30", "26 01:30"]), ("2026-03-28", ["28 01:30", "29 01:00", "30 00:30"])],
)
def test_a_change_to_or_from_summer_time_runs_once(start, started):
    assert runs(spec("30 2 * * *", timeZone="Europe/Berlin"), every_ten_minutes(start, 60)) == started


def test_an_outage_brings_one_run_and_a_clock_set_back_none():
    clock = [at("2026-01-01 00:30"), at("2026-01-09 05:30"), *every_ten_minutes("2026-01-09 03:00", 4)]
    assert runs(spec("@hourly"), clock) == ["09 05:00", "09 06:00"]
    assert runs(spec("@hourly", startingDeadlineSeconds=600), clock[:2]) == []


@pytest.mark.parametrize(
    ("schedule", "reason"),
    [
        (spec(line), "InvalidSchedule")
        for line in ("0 3 * *", "61 * * * *", "0 0 31 2 *", "* * * * * *", "TZ=UTC 0 3 * *")
    ]
    + [(spec("@daily", timeZone=zone), "UnknownTimeZone") for zone in ("Mars/Base", "../etc/passwd")],
)
def test_a_bad_schedule_is_named(schedule, reason):
    with pytest.raises(PlanError) as refused:
        cron.next_time(schedule, at("2026-01-01"))
    assert refused.value.reason == reason


def test_a_lasting_drop_stays_a_regression_until_it_is_accepted():
    status = ScheduleStatus()
    assert [alarms(status, busbw) for busbw in [480] * 3 + [400] * 300] == [False] * 3 + [True] * 300
    assert ("16.7% below the 480" in status.regression, len(status.history)) == (True, regression.MAX_HISTORY)
    regression.accept(status)
    assert [alarms(status, busbw) for busbw in (400, 398, 402, 340)] == [False, False, False, True]


def test_a_slow_decay_is_caught():
    status = ScheduleStatus()
    assert [alarms(status, 480 - 0.2 * day) for day in range(250)][-1]


def test_noise_raises_no_alarm_and_a_drop_is_caught():
    chance = random.Random(0)
    assert sum(false_alarms(chance, 0.05, 105, 40)[5:]) / 100 <= 0.005
    assert min(caught(chance, earlier, 300)[0] for earlier in (3, 20)) >= 0.94


def test_a_decay_after_a_gain_is_caught():
    status = ScheduleStatus()
    assert not any(alarms(status, busbw) for busbw in [400] * 30 + [520] * 30)
    first = next(night for night in range(200) if alarms(status, 520 * 0.998**night))
    assert 0.08 <= 1 - 0.998**first <= 0.10


def test_latency_is_watched():
    status = ScheduleStatus()
    for micros in (30, 31, 29, 45, 300):
        assert not status.regression
        figures = {"busbw_gbps": {"all_reduce": 480}, "latency_us": {"all_reduce": micros}}
        regression.record(
            status, Summary(name="r", finished_at=at("2026-01-01"), phase="Passed", series="a", **figures), 8
        )
    assert "all_reduce latency is 300 us, 9.8 times" in status.regression
    regression.accept(status)
    regression.record(status, status.history[-1], 8)
    assert not status.regression


def test_the_next_time_is_never_in_the_past():
    berlin = spec("30 2 * * *", timeZone="Europe/Berlin")
    assert cron.next_time(berlin, at("2026-10-25 01:10")) == at("2026-10-26 01:30")


def test_an_outlier_does_not_blind_it_and_a_lucky_run_does_not_end_it():
    status = ScheduleStatus()
    figures = [200] + [480] * 10 + [420, 450, 420, 470]
    assert [alarms(status, busbw) for busbw in figures][-4:] == [True, True, True, False]
