"""The NcclSchedule resource and its status."""

from datetime import datetime
from statistics import median
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ncclbench.api.base import Model, Record, Seconds, rules
from ncclbench.api.benchmark import Software
from ncclbench.api.node_record import BadNode
from ncclbench.api.resource import Observed, Resource
from ncclbench.api.result import Outcome
from ncclbench.api.scan import ScanSpec
from ncclbench.api.spec import BenchmarkTemplate, Metadata

_ONE_TEMPLATE = "give exactly one of benchmarkTemplate and scanTemplate"


class ScanTemplate(Model):
    metadata: Metadata | None = None
    """Labels and annotations for each scan."""
    spec: ScanSpec = Field(default_factory=ScanSpec)
    """The spec of each scan, as in an NcclScan."""


class ScheduleSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(("has(self.benchmarkTemplate) != has(self.scanTemplate)", _ONE_TEMPLATE))
    )

    schedule: str = Field(min_length=1, max_length=256)
    """Five cron fields, or a word such as @daily."""
    time_zone: str = Field("UTC", min_length=1, max_length=64)
    """The time zone of the schedule, as an IANA name such as Europe/Berlin."""
    suspend: bool = False
    """Start no more runs by the clock."""
    starting_deadline_seconds: Seconds | None = None
    """A run that cannot start so soon after its time is skipped. Default: the latest missed one runs late."""
    benchmark_template: BenchmarkTemplate | None = None
    """The benchmark to run. Give this or scanTemplate."""
    scan_template: ScanTemplate | None = None
    """The scan to run. Give this or benchmarkTemplate."""
    history_limit: int = Field(5, ge=0, le=100, strict=True)
    """How many runs that passed are kept. Their summaries outlive them."""
    failed_history_limit: int | None = Field(None, ge=0, le=100, strict=True)
    """How many of the others are kept. Default: historyLimit."""
    max_drop_percent: float = Field(8, gt=0, lt=100)
    """A result further below the median of earlier comparable runs is a regression."""

    @model_validator(mode="after")
    def _one_template(self) -> Self:
        if bool(self.benchmark_template) == bool(self.scan_template):
            raise ValueError(_ONE_TEMPLATE)
        return self


class Summary(Record):
    name: str
    """The name of the benchmark or scan."""
    finished_at: datetime
    """When the run ended."""
    phase: Outcome
    """The run's outcome."""
    reason: str | None = None
    """Why the run had that outcome, as one CamelCase code."""
    series: str | None = None
    """A key of what was run. Runs with the same key are comparable."""
    busbw_gbps: dict[str, float] | None = None
    """The bus bandwidth in GB/s, by collective; for a scan, the median by group."""
    latency_us: dict[str, float] | None = None
    """The time of small messages in microseconds, by collective or group."""
    percent_of_expected: int | None = None
    """The share that a benchmark's first run reached."""
    bad_nodes: int | None = None
    """How many bad nodes a scan found."""
    drop_percent: float | None = None
    """Present where the run is a regression: how far it is below the baseline."""
    software: Software | None = None
    """The software that the run used."""
    nodes: str | None = None
    """The nodes that the run used."""


class Baseline(Record):
    series: str
    """The key of the runs that this baseline is for."""
    figure: str
    """The collective or group, with `latency` after it for that."""
    samples: list[float]
    """The latest figures that were no regression. For latency, operations in a second."""
    anchor: float | None = None
    """The best level that they have held, so that a slow decay shows."""
    regression: str | None = None
    """While this figure is a regression: by how much, and what changed."""
    lows: list[float] | None = None
    """The latest figures of the current regression."""

    @property
    def usual(self) -> float | None:
        return max(median(self.samples), self.anchor or 0) if self.samples else None


class Active(Record):
    kind: Literal["NcclBenchmark", "NcclScan"]
    """The kind of the run under way."""
    name: str
    """The name of the run under way."""
    created: bool = False
    """Whether the run is known to have been created."""


class ScheduleStatus(Observed):
    reason: str | None = None
    """Scheduled, Running, Suspended, or what is wrong."""
    message: str | None = None
    """One sentence for a person."""
    active: Active | None = None
    """The run under way."""
    last_schedule_time: datetime | None = None
    """The latest time for which a run was started."""
    next_schedule_time: datetime | None = None
    """When the next run is due."""
    last_successful_time: datetime | None = None
    """When a run last passed."""
    last_phase: Outcome | None = None
    """The outcome of the latest run."""
    last_trigger: str | None = None
    """The value of the annotation ncclbench.dev/trigger that was last acted on."""
    last_accept: str | None = None
    """The value of the annotation ncclbench.dev/accept that was last acted on."""
    regression: str | None = None
    """Until each figure that dropped has recovered or is accepted: by how much, and what changed."""
    history: list[Summary] | None = None
    """The last 100 runs, oldest first."""
    baselines: list[Baseline] | None = None
    """What results are compared with."""
    cluster: str | None = None
    """The name of the cluster, where the chart's clusterName gives one."""
    last_normal: Summary | None = None
    """The latest measurement that was no regression."""
    bad_nodes: list[BadNode] | None = None
    """The first 20 bad nodes of the latest scan that tested any."""


class NcclSchedule(Resource):
    """Runs a benchmark or a scan by the clock, and notices regressions."""

    plural = "ncclschedules"

    kind: Literal["NcclSchedule"] = "NcclSchedule"
    spec: ScheduleSpec
    """When to run what. Every field can be changed."""
    status: ScheduleStatus = Field(default_factory=ScheduleStatus)
    """The next run, and the history."""
