"""Sums up the records of a fleet, or of one machine, over a period."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime
from itertools import pairwise
from statistics import median
from typing import Literal

from ncclbench.api import inventory
from ncclbench.api.base import counted, listed, rounded
from ncclbench.api.codes import Code
from ncclbench.api.fleet import Day, Domain, Fault, FleetReport, Machine, PastTest, SoftwareChange, State
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.history import identity
from ncclbench.history.record import DAY, Registration, Test
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node

# As in a scan.
_MOST_UNTESTED = 0.25
_SOFTWARE: tuple[Literal["driver", "image"], ...] = ("driver", "image")


@dataclass(frozen=True)
class Period:
    since: int
    until: int


@dataclass(frozen=True)
class _Past:
    """One machine's records."""

    records: list[Registration]
    tests: list[tuple[Test, str]]
    """Oldest first, each with the name that the machine had."""
    node: Node | None
    is_gone: bool

    def latest(self, field: str) -> str | None:
        return next(filter(None, (getattr(each, field) for each in reversed(self.records))), None)


def report(
    records: list[Registration], nodes: Mapping[str, Node] | None, period: Period, only: set[str] | None = None
) -> FleetReport:
    """`nodes` are the GPU nodes that the cluster has now, where it was read. `only` has names, of now or of before."""
    pasts = [each for each in _pasts(records, nodes) if only is None or only & {own.name for own in each.records}]
    pasts = [each for each in pasts if only or each.node or each.tests[-1][0].time >= period.since]
    machines = []
    faults: list[Fault] = []
    for past in pasts:
        own = list(_faults(past, period))
        faults += (each for each in own if _is_within(each, past, period))
        machines.append(_machine(past, len(own), period))
    machines.sort(key=lambda each: (each.state == "gone", each.name))
    present = [each for each in machines if each.state != "gone"]
    repairs = [(each.repaired_at - each.found_at).total_seconds() / 3600 for each in faults if each.repaired_at]
    days, changes = _trends(pasts, period)
    made = FleetReport(
        since=_moment(period.since),
        until=_moment(period.until),
        nodes=len(present),
        usable_nodes=sum(each.state == "good" for each in present),
        domains=_domains(present),
        gpu_hours_lost=round(sum(each.gpu_hours_lost for each in faults), 1),
        median_hours_to_repair=round(median(repairs), 1) if repairs else None,
        faults=sorted(faults, key=lambda each: (each.repaired_at is not None, -each.found_at.timestamp())),
        days=days,
        changes=changes,
        machines=machines,
    )
    _conclude(made, present)
    return made


def _moment(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _pasts(records: list[Registration], nodes: Mapping[str, Node] | None) -> Iterator[_Past]:
    """A Node that has not been tested yet is joined to an earlier one by its provider's ID or its name."""
    known = {each.key for each in records}
    groups = identity.machines(records, {node.uid for node in (nodes or {}).values() if node.ready})
    free = {name: node for name, node in (nodes or {}).items() if (name, node.uid) not in known}
    by_provider = {node.provider_id: node for node in free.values() if node.provider_id}
    for own in reversed(groups):
        last = own[-1]
        node = next(
            (nodes[r.name] for r in reversed(own) if nodes and r.name in nodes and nodes[r.name].uid == r.uid), None
        )
        heir = by_provider.get(last.provider_id or "") or free.get(last.name)
        is_heir = heir and heir.name in free and heir.provider_id == (last.provider_id or heir.provider_id)
        if not node and heir and is_heir:
            node = free.pop(heir.name)
            own = [*own, Registration(node.name, node.uid, node.provider_id)] if last.uid else own
        tests = {test.scan_id: (test, record.name) for record in own for test in record.tests}
        yield _Past(
            own, _weighed(sorted(tests.values(), key=lambda each: each[0].time)), node, nodes is not None and not node
        )
    for node in free.values():
        yield _Past([Registration(node.name, node.uid, node.provider_id)], [], node, False)


def _weighed(tests: list[tuple[Test, str]]) -> list[tuple[Test, str]]:
    """Calls a saved pass partial if it follows a failure that was found in another way."""
    weighed = []
    failure = None
    for test, name in tests:
        is_partial = test.outcome == "good" and failure and test.method not in (None, failure.method)
        weighed.append((test._replace(outcome="partial") if is_partial else test, name))
        if test.outcome == "good" and not is_partial:
            failure = None
        elif test.outcome == "bad" or (test.outcome == "inconclusive" and not failure):
            failure = test
    return weighed


def _faults(past: _Past, period: Period) -> Iterator[Fault]:
    """A fault lasts from a bad result to the next pass."""
    gpus = int(past.latest("gpus") or 0)

    def fault(test: Test, name: str, end: int, is_repaired: bool) -> Fault:
        return Fault(
            node=name,
            cause=test.reason,
            parts=[part for part, _ in test.parts or ()] or None,
            found_at=_moment(test.time),
            repaired_at=_moment(end) if is_repaired else None,
            gpu_hours_lost=round(gpus * max(end - max(test.time, period.since), 0) / 3600, 1),
        )

    first = None
    for test, name in past.tests:
        if test.outcome == "bad":
            first = first or (test, name)
        elif test.outcome == "good" and first:
            yield fault(*first, test.time, True)
            first = None
    if first:
        yield fault(*first, past.tests[-1][0].time if past.is_gone else period.until, False)


def _is_within(fault: Fault, past: _Past, period: Period) -> bool:
    end = (
        fault.repaired_at.timestamp() if fault.repaired_at else past.tests[-1][0].time if past.is_gone else period.until
    )
    return end >= period.since


def _state(past: _Past, period: Period) -> tuple[State, str | None]:
    """A Node's own record and marks come first. A failure stands until a pass, and a pass only within the period."""
    verdicts = [test for test, _ in past.tests if test.outcome != "partial"]
    last = verdicts[-1] if verdicts else None
    if past.is_gone:
        return "gone", last.reason if last and last.outcome != "good" else None
    health = NodeHealth.of(past.node, _moment(period.until)) if past.node else None
    if health and health.is_bad:
        return "bad", health.mark or health.reason
    since_a_pass = verdicts[max((at for at, test in enumerate(verdicts) if test.outcome == "good"), default=-1) + 1 :]
    if failure := next((test for test in reversed(since_a_pass) if test.outcome == "bad"), None):
        return "bad", failure.reason
    if last and last.outcome != "good":
        return "inconclusive", last.reason
    if health and health.record and health.state != "good":
        return health.state.value, health.reason
    if not last or not past.records[-1].tests:
        return "untested", Code.NodeChanged if last else Code.NeverTested
    return ("good", None) if last.time >= period.since else ("untested", Code.PassExpired)


def _machine(past: _Past, faults: int, period: Period) -> Machine:
    name = past.node.name if past.node else past.records[-1].name
    state, cause = _state(past, period)
    last = past.tests[-1][0] if past.tests else None
    return Machine(
        name=name,
        earlier_names=list(dict.fromkeys(each.name for each in past.records if each.name != name)) or None,
        provider_id=past.latest("provider_id"),
        kind=past.latest("kind"),
        domain=past.latest("domain"),
        state=state,
        cause=cause,
        busbw_gbps=last and last.busbw,
        tested_at=last and _moment(last.time),
        faults=faults,
        installed=inventory.of_text(past.latest("inventory") or "") or None,
        tests=[
            PastTest(
                time=_moment(test.time),
                node=None if then == name else then,
                scan=test.scan,
                outcome=test.outcome,
                reason=test.reason,
                busbw_gbps=test.busbw,
                driver=test.driver,
                notes=test.notes or [part for part, _ in test.parts or ()] or None,
            )
            for test, then in past.tests
            if test.time >= period.since or test is last
        ],
    )


def _domains(machines: list[Machine]) -> list[Domain]:
    nodes = Counter(each.domain for each in machines if each.domain)
    usable = Counter(each.domain for each in machines if each.state == "good")
    return [Domain(name=name, nodes=nodes[name], usable=usable[name]) for name in sorted(nodes)]


def _trends(pasts: list[_Past], period: Period) -> tuple[list[Day], list[SoftwareChange]]:
    by_day: dict[str, dict[int, list[Test]]] = defaultdict(lambda: defaultdict(list))
    for past in pasts:
        own = by_day[past.latest("kind") or "nodes"]
        for test, _ in past.tests:
            if test.time >= period.since and test.busbw and test.outcome != "partial":
                own[test.time // DAY].append(test)
    days = []
    changes: list[SoftwareChange] = []
    for kind, own in sorted(by_day.items()):
        dated = {_moment(number * DAY).date(): own[number] for number in sorted(own)}
        for day, tests in dated.items():
            speeds = [test.busbw or 0 for test in tests]
            usual = rounded(median(speeds))
            days.append(
                Day(day=day, kind=kind, tests=len(tests), median_busbw_gbps=usual, slowest_busbw_gbps=min(speeds))
            )
        changes += _changes(kind, dated)
    return days, sorted(changes, key=lambda each: each.day)


def _changes(kind: str, days: dict[date, list[Test]]) -> Iterator[SoftwareChange]:
    """Yields the days on which most tests had another driver or image than before."""
    for what in _SOFTWARE:
        counts = {day: Counter(filter(None, (getattr(test, what) for test in tests))) for day, tests in days.items()}
        usual = [(day, own.most_common(1)[0][0]) for day, own in counts.items() if own]
        for (_, before), (day, after) in pairwise(usual):
            if before != after:
                yield SoftwareChange(day=day, kind=kind, what=what, before=before, after=after)


def _conclude(made: FleetReport, present: list[Machine]) -> None:
    found = list(_findings(present))
    headline = f"{made.usable_nodes} of {counted(made.nodes, 'node')} {'is' if made.nodes == 1 else 'are'} usable"
    if made.domains:
        headline += f", and {made.whole_domains} of {counted(len(made.domains), 'domain')} whole"
    past = f"Since {made.since:%F}: {counted(len(made.faults), 'fault')} and {made.gpu_hours_lost:,.0f} GPU-hours lost"
    if made.median_hours_to_repair is not None:
        past += f", and a median of {made.median_hours_to_repair:g} hours to repair"
    made.phase = found[0].outcome if found else "Passed"
    made.reason = found[0].code if found else Code.Completed
    made.message = f"{headline}. {past}."
    made.findings = [each.finding for each in found] or None


def _findings(present: list[Machine]) -> Iterator[OutcomeFinding]:
    for state, code, words in (("bad", Code.BadNodes, "Bad"), ("inconclusive", Code.Inconclusive, "Suspect")):
        if own := [each for each in present if each.state == state]:
            which = listed((f"{each.name} ({each.cause})" for each in own), 5)
            remedy = f"Get a ticket with `ncclbench report node/{own[0].name} --bundle {own[0].name}.zip`."
            if state == "inconclusive":
                remedy = f"See its tests with `ncclbench report node/{own[0].name}`."
            yield finding(code, f"{words}: {which}", remedy=remedy, nodes=(each.name for each in own))
    untested = [each.name for each in present if each.state == "untested"]
    if not present or len(untested) > _MOST_UNTESTED * len(present):
        message = (
            f"No recent pass: {listed(untested, 5)}"
            if present
            else "These machines are gone, or were not tested in the period"
        )
        yield finding(Code.TooManyUntested, message, remedy="Run `ncclbench scan`." if present else "")
