"""Which nodes of one kind fail together, so that the cause is what they share. That is announced, and blames none."""

from collections import defaultdict
from collections.abc import Iterable

from ncclbench.findings import table
from ncclbench.node_health.health import NodeHealth, State

_SEVERAL = 3
_SHARE_OF_A_KIND = 0.1
# Busy nodes are not tested, so those of one rack show as a few among its names.
_OF_A_RACK = 4
_NAMES_OF_A_RACK = 8
# An idle suspect is retested sooner. One that work has held since an earlier event must not hide the next.
_RECENT_SECONDS = 24 * 3600


def failing(alike: Iterable[NodeHealth]) -> list[NodeHealth]:
    """Returns the suspects that fail along with many others, or none."""
    healths = sorted(alike, key=lambda health: health.node.name)
    since = max((health.tested_at for health in healths), default=0) - _RECENT_SECONDS
    suspects = [each for each in healths if each.state is State.SUSPECT and _failed_after(each, since)]
    if len(suspects) < 2:
        return []
    latest = max(each.tested_at for each in suspects)
    if not any(each.is_proven and each.tested_at >= latest for each in healths):
        return suspects
    places_by_cause: dict[object, list[int]] = defaultdict(list)
    for place, health in enumerate(healths):
        if _failed_after(health, since):
            places_by_cause[table.entry(health.reason).of_speed or health.reason].append(place)
    many = (places for places in places_by_cause.values() if _are_many(places, len(healths)))
    return [healths[place] for places in many for place in places if healths[place].state is State.SUSPECT]


def _failed_after(health: NodeHealth, since: float) -> bool:
    """The first nodes of a slow roll-out may be bad already, and still count."""
    if health.state is State.SUSPECT:
        return health.tested_at >= since or not health.result or health.reason != health.result.reason
    has_its_own_fault = table.entry(health.reason).is_own or bool(health.result and health.result.parts)
    began = health.failing_since
    return health.state is State.BAD and not has_its_own_fault and began is not None and began.timestamp() >= since


def _are_many(places: list[int], count: int) -> bool:
    spans = (last - first for first, last in zip(places, places[_OF_A_RACK - 1 :], strict=False))
    is_a_rack = any(span < _NAMES_OF_A_RACK for span in spans)
    return is_a_rack or (len(places) >= _SEVERAL and len(places) > _SHARE_OF_A_KIND * count)
