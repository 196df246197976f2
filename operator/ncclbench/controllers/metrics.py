"""Prometheus metrics. Those of results come from the statuses that the watch delivers, so a restart rebuilds them."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from ncclbench.api.base import Json
from ncclbench.api.result import EXIT_CODES
from ncclbench.controllers.queue import Key

# The newest of each kind. What a scan or a schedule creates has no series of its own.
MAX_RESOURCES = 200
_MAX_NAMED_NODES = 20
_FAMILIES = {
    "busbw_bytes_per_second": ("The latest bus bandwidth, by collective or by a scan's group.", "figure"),
    "expected_ratio": ("The share of the expected bus bandwidth that the latest run reached.", None),
    "outcome": ("1 for the outcome of the latest run, 0 for the others.", "phase"),
    "bad_nodes": ("The bad nodes that the latest scan found.", None),
    "bad_node": ("1 for each of a scan's first 20 bad nodes.", "node"),
    "last_success_timestamp_seconds": ("When a run last passed.", None),
    "regressed": ("1 while a schedule's latest measurement is a regression.", None),
    "next_run_timestamp_seconds": ("When a schedule's next run is due.", None),
}
# By family, the value for each value of its extra label.
Samples = dict[str, dict[str, float]]


def samples(body: Json) -> Samples:
    status = body.get("status", {})
    found: dict[str, dict[str, float | None]] = {}
    if body["kind"] == "NcclSchedule":
        history = status.get("history", [{}])
        latest, success = history[-1], status.get("lastSuccessfulTime")
        measured: Json = next((entry for entry in reversed(history) if "busbwGBps" in entry), {})
        figures, percent, bad = measured.get("busbwGBps", {}), measured.get("percentOfExpected"), latest.get("badNodes")
        found["regressed"] = {"": float("regression" in status)}
        found["next_run_timestamp_seconds"] = {"": _seconds(status.get("nextScheduleTime"))}
    elif (
        body["metadata"].get("ownerReferences", [{}])[0].get("kind") in ("NcclScan", "NcclSchedule")
        or status.get("phase") not in EXIT_CODES
    ):
        return {}
    else:
        latest, percent, bad = status, status.get("percentOfExpected"), status.get("counts", {}).get("bad")
        success = status["phase"] == "Passed" and status.get("timings", status).get("finishedAt")
        whole = (run for run in reversed(status.get("runs", ())) if run.get("variant", "baseline") == "baseline")
        figures = {run.get("collective", ""): run.get("peakBusbwGBps") for run in whole if run["phase"] != "Error"}
        figures |= {group["name"]: group.get("medianBusbwGBps") for group in status.get("groups", [])[:12]}
        found["bad_node"] = {node["name"]: 1 for node in status.get("badNodes", [])[:_MAX_NAMED_NODES]}
    found |= {
        "busbw_bytes_per_second": {name: busbw and round(busbw * 1e9) for name, busbw in figures.items()},
        "expected_ratio": {"": percent and percent / 100},
        "outcome": {phase: float(latest["phase"] == phase) for phase in EXIT_CODES if latest},
        "bad_nodes": {"": bad},
        "last_success_timestamp_seconds": {"": _seconds(success)},
    }
    known = {name: {key: each for key, each in values.items() if each is not None} for name, values in found.items()}
    return {name: values for name, values in known.items() if values}


def _seconds(stamp: str | None) -> float | None:
    return datetime.fromisoformat(stamp).timestamp() if stamp else None


@dataclass(eq=False)
class Results(Collector):
    _latest: dict[Key, tuple[str, Samples]] = field(default_factory=dict)

    def update(self, key: Key, body: Json | None) -> None:
        if body and (found := samples(body)):
            self._latest[key] = body["metadata"]["creationTimestamp"], found
        else:
            self._latest.pop(key, None)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        shown = [
            key
            for kind in {key.kind for key in self._latest}
            for key in heapq.nlargest(
                MAX_RESOURCES, (key for key in self._latest if key.kind == kind), key=lambda key: self._latest[key][0]
            )
        ]
        for name, (meaning, label) in _FAMILIES.items():
            family = GaugeMetricFamily(f"ncclbench_{name}", meaning, labels=[*Key._fields, *filter(None, [label])])
            for key in shown:
                for extra, value in self._latest[key][1].get(name, {}).items():
                    family.add_metric([*key, extra], value)
            yield family


class Metrics:
    def __init__(self) -> None:
        self.registry, self.results = CollectorRegistry(), Results()
        self.registry.register(self.results)
        ProcessCollector(registry=self.registry)
        registry = self.registry
        self.leader = Gauge("ncclbench_leader", "1 on the replica that acts.", registry=registry)
        self.queue = Gauge("ncclbench_queue_depth", "The resources that are due for a reconcile.", registry=registry)
        self.latency = Histogram("ncclbench_reconcile_seconds", "The time of a reconcile.", ["kind"], registry=registry)
        self.errors = Counter("ncclbench_reconcile_errors", "Reconciles that failed.", ["kind"], registry=registry)
