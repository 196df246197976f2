"""Makes a status small enough for etcd and for every client that lists it."""

import json
from collections.abc import Callable

from ncclbench.api.base import Json, Record
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.result import SweepResult
from ncclbench.api.scan import ScanStatus

# With room left for the conditions, of 256 KiB in all.
MAX_STATUS_BYTES = 230_000
_LONG_FIELDS = ("placement", "env", "sweep", "pod_metadata", "job_metadata")


def size_of(record: Record) -> int:
    return size_of_json(record.dump())


def size_of_json(status: Json) -> int:
    # As the API server writes it, which escapes these.
    text = json.dumps(status)
    return len(text) + 5 * sum(map(text.count, "<>&"))


def fitted(whole: BenchmarkStatus) -> BenchmarkStatus:
    """Gives up the least useful parts first."""
    status = whole.model_copy(deep=False)
    if size_of(status) <= MAX_STATUS_BYTES:
        return status

    def without(field: str, start: int) -> None:
        runs = status.runs or []
        status.runs = [run.model_copy(update={field: None}) if at >= start else run for at, run in enumerate(runs)]

    def shorten(field: str, most: int) -> None:
        setattr(status, field, (getattr(status, field) or [])[:most] or None)

    def without_most_checks() -> None:
        status.checks = sorted(status.checks or (), key=lambda check: check.phase == "Passed")[:64] or None

    def without_long_fields_of_spec() -> None:
        if status.resolved and status.finished:  # until then the operator reads them
            spec = status.resolved.spec.model_copy(update=dict.fromkeys(_LONG_FIELDS))
            status.resolved = status.resolved.model_copy(update={"spec": spec})

    steps: tuple[Callable[[], None], ...] = (
        lambda: without("rows", 1),
        lambda: shorten("nodes", 256),
        without_most_checks,
        lambda: without("expectation", 1),
        lambda: without("environment", 0),
        lambda: without("rows", 0),
        lambda: shorten("findings", 20),
        without_long_fields_of_spec,
        lambda: shorten("runs", 200),
        lambda: setattr(status, "sweep", status.sweep and SweepResult(variants=status.sweep.variants)),
        lambda: shorten("findings", 1),
        lambda: setattr(status, "environment", None),
    )
    for step in steps:
        step()
        if size_of(status) <= MAX_STATUS_BYTES:
            break
    return status


def fitted_scan(whole: ScanStatus) -> ScanStatus:
    status = whole.model_copy(deep=False)
    if size_of(status) > MAX_STATUS_BYTES:
        status.nodes = None
        status.groups = status.groups and status.groups[:100]
    if size_of(status) > MAX_STATUS_BYTES and status.bad_nodes:
        status.bad_nodes = [node.model_copy(update={"checks": None}) for node in status.bad_nodes]
    while size_of(status) > MAX_STATUS_BYTES and status.bad_nodes:
        status.bad_nodes = status.bad_nodes[: len(status.bad_nodes) // 2]
    return status
