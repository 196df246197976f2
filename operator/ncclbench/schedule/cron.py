"""When a schedule is due, as a CronJob would be."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.schedule import ScheduleSpec

_WORDS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def _nearest(spec: ScheduleSpec, moment: datetime, backwards: bool) -> datetime:
    if not (zone := _zones().get(spec.time_zone.strip().lower())):
        raise PlanError(
            Code.UnknownTimeZone, f"There is no time zone {spec.time_zone}; use a name such as Europe/Berlin."
        )
    line = _WORDS.get(spec.schedule.strip().lower(), spec.schedule).replace("?", "*")
    try:
        if len(line.split()) != 5:
            raise CronSimError("it needs five fields: minute, hour, day, month, weekday")
        times = (each.astimezone(UTC) for each in CronSim(line, moment.astimezone(ZoneInfo(zone)), reverse=backwards))
        # In autumn's repeated hour, a later time on the clock can lie in the past.
        return next(each for each in times if backwards or each > moment)
    except (CronSimError, StopIteration) as error:
        why = str(error).lower() or "no date fits it"
        raise PlanError(Code.InvalidSchedule, f'"{spec.schedule}" is invalid or never fires ({why}).') from error


def next_time(spec: ScheduleSpec, after: datetime) -> datetime:
    return _nearest(spec, after, backwards=False)


def due(spec: ScheduleSpec, last: datetime, now: datetime) -> datetime | None:
    """Only the latest missed time, so that an outage brings no burst; and only one after `last`, whatever the clock."""
    latest = _nearest(spec, now + timedelta(seconds=1), backwards=True)
    deadline = spec.starting_deadline_seconds
    is_late = deadline is not None and (now - latest).total_seconds() > deadline
    return latest if last < latest <= now and not is_late else None
