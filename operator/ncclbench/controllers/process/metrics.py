"""Prometheus metrics. Those of results come from the statuses that the watch delivers, so a restart rebuilds them."""

import heapq
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ncclbench.api import stored
from ncclbench.api.base import Json
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.errors import InputError
from ncclbench.api.guard import CAP_REACHED, FLEET_EVENT, GuardStatus
from ncclbench.api.kinds import PARENT_KINDS
from ncclbench.api.node_record import MOST_BAD_NODES, BadNode
from ncclbench.api.result import Outcome, is_finished
from ncclbench.api.scan import ScanStatus
from ncclbench.api.schedule import ScheduleSpec, ScheduleStatus
from ncclbench.controllers.process.queue import Key
from ncclbench.schedule import cron
from ncclbench.verdict.soundness import sound_figures

# The newest of each kind. What a scan, a schedule or a guard creates has no series of its own.
MAX_RESOURCES = 200
_MAX_GROUPS = 12
_FAMILIES = {
    "busbw_bytes_per_second": ("The latest bus bandwidth, by collective or by a scan's group.", "figure"),
    "expected_ratio": ("The share of the expected bus bandwidth that the latest run reached.", None),
    "outcome": ("1 for the outcome of the latest run, 0 for the others.", "phase"),
    "bad_nodes": ("The bad nodes that the latest scan found.", None),
    "bad_node": ("1 for each of a scan's first 20 bad nodes.", "node"),
    "last_success_timestamp_seconds": ("When a run last passed.", None),
    "regressed": ("1 while a schedule's latest measurement is a regression.", None),
    "next_run_timestamp_seconds": ("When a schedule's next run is due.", None),
    "waiting_run_timestamp_seconds": ("The earliest time of a schedule for which no run has started.", None),
    "stalled": ("1 while a schedule or a guard cannot do its work.", None),
    "bad_node_info": ("1 for each of the first 20 bad nodes, with its cause and its parts.", "node cause parts"),
    "guarded_nodes": ("A guard's nodes: total, proven, suspect, bad, due or gated.", "state"),
    "fleet_event": ("1 while many of a guard's nodes fail at once.", None),
    "cap_reached": ("1 while a guard has bad nodes that the cap keeps in service.", None),
    "coverage_ratio": ("The share of a guard's nodes that have a fresh proof.", None),
    "gated_since_timestamp_seconds": ("Since when each of the 20 longest has waited at a guard's gate.", "node"),
}
_BETWEEN_LABELS = "\0"
# By family, the value for each value of its extra labels.
Samples = dict[str, dict[str, float]]
_Found = dict[str, Mapping[str, float | None]]


def samples(body: Json) -> Samples:
    status = body.get("status", {})
    if body["kind"] == "NcclSchedule":
        schedule = stored.parse(ScheduleStatus, status)
        found = _of_schedule(schedule) | {"waiting_run_timestamp_seconds": {"": _waiting_run(body, schedule)}}
    elif body["kind"] == "NcclGuard":
        found = _of_guard(stored.parse(GuardStatus, status))
    elif _is_child(body) or not is_finished(status.get("phase")):
        return {}
    elif body["kind"] == "NcclScan":
        found = _of_scan(stored.parse(ScanStatus, status))
    else:
        found = _of_benchmark(stored.parse(BenchmarkStatus, status))
    known = {name: {key: each for key, each in values.items() if each is not None} for name, values in found.items()}
    return {name: values for name, values in known.items() if values}


def _is_child(body: Json) -> bool:
    return any(owner["kind"] in PARENT_KINDS for owner in body["metadata"].get("ownerReferences", ()))


def _of_benchmark(status: BenchmarkStatus) -> _Found:
    figures = sound_figures(status)
    passed_at = status.timings.finished_at if status.phase == "Passed" else None
    return _of_outcome(status.phase, passed_at) | _of_speed(figures, status.percent_of_expected)


def _of_scan(status: ScanStatus) -> _Found:
    figures = {group.name: group.median_busbw_gbps for group in (status.groups or [])[:_MAX_GROUPS]}
    bad = _of_bad_nodes([node.in_brief() for node in (status.bad_nodes or [])[:MOST_BAD_NODES]])
    bad["bad_nodes"] = {"": status.counts.bad if status.counts else None}
    passed_at = status.finished_at if status.phase == "Passed" else None
    return _of_outcome(status.phase, passed_at) | _of_speed(figures, status.percent_of_expected) | bad


def _of_schedule(status: ScheduleStatus) -> _Found:
    found: _Found = {
        **_of_bad_nodes(status.bad_nodes or []),
        "stalled": {"": 1 if status.is_stalled else 0},
        "regressed": {"": 1 if status.regression else 0},
        "next_run_timestamp_seconds": {"": _seconds(status.next_schedule_time)},
    }
    history = status.history or []
    if history:
        found |= _of_outcome(history[-1].phase, status.last_successful_time)
        found["bad_nodes"] = {"": history[-1].bad_nodes}
    if measured := [entry for entry in history if entry.busbw_gbps]:
        found |= _of_speed(measured[-1].busbw_gbps or {}, measured[-1].percent_of_expected)
    return found


def _waiting_run(body: Json, status: ScheduleStatus) -> float | None:
    """Returns the earliest time of a schedule for which no run has started.

    A run that hangs lets no other start, while the next time keeps moving on.
    """
    if status.active and status.last_schedule_time and status.next_schedule_time:
        with suppress(InputError):
            return _seconds(cron.next_time(stored.parse(ScheduleSpec, body["spec"]), status.last_schedule_time))
    return _seconds(status.next_schedule_time)


def _of_guard(status: GuardStatus) -> _Found:
    counts = status.counts
    types = {each.type for each in status.conditions or ()}
    return _of_bad_nodes(status.bad_nodes or []) | {
        "stalled": {"": 1 if status.is_stalled else 0},
        "bad_nodes": {"": counts.bad if counts else None},
        "guarded_nodes": {"suspect": 0} | counts.dump() if counts else {},
        "fleet_event": {"": 1 if FLEET_EVENT in types else 0},
        "cap_reached": {"": 1 if CAP_REACHED in types else 0},
        "coverage_ratio": {"": counts.proven / counts.total if counts and counts.total else None},
        "gated_since_timestamp_seconds": {
            each.name: _seconds(each.since) for each in (status.gate or [])[:MOST_BAD_NODES]
        },
    }


def _of_bad_nodes(nodes: list[BadNode]) -> _Found:
    labels = ((node.name, node.reason or "", ", ".join(node.parts or ())) for node in nodes)
    return {
        "bad_node": {node.name: 1 for node in nodes},
        "bad_node_info": {_BETWEEN_LABELS.join(each): 1 for each in labels},
    }


def _of_outcome(phase: str | None, passed_at: datetime | None) -> _Found:
    return {
        "outcome": {each: 1 if each == phase else 0 for each in get_args(Outcome)},
        "last_success_timestamp_seconds": {"": _seconds(passed_at)},
    }


def _of_speed(figures: Mapping[str, float | None], percent: int | None) -> _Found:
    return {
        "busbw_bytes_per_second": {name: round(busbw * 1e9) for name, busbw in figures.items() if busbw is not None},
        "expected_ratio": {"": None if percent is None else percent / 100},
    }


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


@dataclass(eq=False)
class Results(Collector):
    _latest: dict[Key, tuple[str, Samples]] = field(default_factory=dict)

    def update(self, key: Key, body: Json | None) -> None:
        self._latest.pop(key, None)
        with suppress(InputError):  # the reconcile reports a status that cannot be read
            if body and (found := samples(body)):
                self._latest[key] = body["metadata"]["creationTimestamp"], found

    def collect(self) -> Iterator[GaugeMetricFamily]:
        shown = [
            key
            for kind in {key.kind for key in self._latest}
            for key in heapq.nlargest(
                MAX_RESOURCES, (key for key in self._latest if key.kind == kind), key=lambda key: self._latest[key][0]
            )
        ]
        for name, (meaning, label) in _FAMILIES.items():
            family = GaugeMetricFamily(f"ncclbench_{name}", meaning, labels=[*Key._fields, *(label or "").split()])
            for key in shown:
                for extra, value in self._latest[key][1].get(name, {}).items():
                    family.add_metric([*key, *extra.split(_BETWEEN_LABELS)], value)
            yield family


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.results = Results()
        self.registry.register(self.results)
        ProcessCollector(registry=self.registry)
        registry = self.registry
        self.leader = Gauge("ncclbench_leader", "1 on the replica that acts.", registry=registry)
        self.queue = Gauge("ncclbench_queue_depth", "The resources that are due for a reconcile.", registry=registry)
        self.latency = Histogram("ncclbench_reconcile_seconds", "The time of a reconcile.", ["kind"], registry=registry)
        self.errors = Counter("ncclbench_reconcile_errors", "Reconciles that failed.", ["kind"], registry=registry)
        self.waiting = Gauge("ncclbench_archive_waiting", "The results that wait for the bucket.", registry=registry)
