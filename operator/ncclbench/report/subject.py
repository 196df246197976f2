"""What a report is about."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from shlex import quote

from ncclbench.api.base import Json, listed
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.codes import Code
from ncclbench.api.diagnosis import Diagnosis
from ncclbench.api.fleet import FleetReport
from ncclbench.api.names import API_VERSION
from ncclbench.api.result import Finding, Result, Run, SweepResult
from ncclbench.api.scan import ScanStatus
from ncclbench.api.schedule import ScheduleStatus
from ncclbench.logs.lines import printable
from ncclbench.report import env_snippets, fleet_tables, tables, ticket
from ncclbench.report.tables import Grid

Status = Result | ScanStatus | ScheduleStatus | FleetReport
_LOSSES_SHOWN = 10


@dataclass(frozen=True)
class Subject:
    name: str
    status: Status
    manifest: Json | None = None
    """The resource without its status, where it came from one."""
    hosts: list[str] = field(default_factory=list)
    """Those that a log names."""
    context: str | None = None
    """The kubeconfig's context that it was fetched from."""
    ended_at: datetime | None = None
    """The time at the end of a launcher's log."""
    files: dict[str, bytes] = field(default_factory=dict)
    """By name, for a bundle: its log, and the results and logs of its evidence."""

    @property
    def cluster(self) -> str | None:
        return self.status.cluster or self.context

    @property
    def finished_at(self) -> datetime | None:
        status = self.status
        if isinstance(status, BenchmarkStatus):
            return status.timings.finished_at
        if isinstance(status, ScheduleStatus):
            return status.history[-1].finished_at if status.history else None
        return status.finished_at if isinstance(status, ScanStatus) else self.ended_at

    @property
    def time(self) -> datetime:
        """A plain log holds none, so that of the report stands in."""
        return (self.finished_at or datetime.now(UTC)).astimezone(UTC)

    @property
    def when_and_where(self) -> str:
        text = f"{'Finished' if self.finished_at else 'Reported'} {self.time:%Y-%m-%d %H:%M:%S} UTC"
        return f"{text}, in cluster {self.cluster}." if self.cluster else f"{text}."

    @property
    def accused(self) -> list[ticket.Accused]:
        return ticket.accused_in(self.status)

    def for_repair(self) -> list[Grid]:
        return [tables.without_empty_columns(grid) for grid in ticket.grids(self.status) if grid.rows]

    def checks(self) -> list[Grid]:
        checks = ticket.checks_in(self.status)
        traffic = self.status.traffic if isinstance(self.status, Result) else None
        grids = [ticket.of_checks(checks), tables.of_devices(checks), tables.of_traffic(traffic or [])]
        return [tables.without_empty_columns(grid) for grid in grids if grid.rows]

    @property
    def phase(self) -> str:
        """A schedule has that of its latest run, and fails while that is a regression."""
        status = self.status
        if not isinstance(status, ScheduleStatus):
            return status.phase or "Pending"
        if status.regression:
            return "Failed"
        return "Error" if status.is_stalled else status.last_phase or "Pending"

    @property
    def outcome(self) -> str:
        """The phase in words, for a summary, in which a pass with no judged speed must not look like any other."""
        is_unjudged = isinstance(self.status, Result) and self.status.bandwidth_judged is False
        return "Passed, speed not judged" if self.phase == "Passed" and is_unjudged else self.phase

    @property
    def reason(self) -> str:
        status = self.status
        if isinstance(status, ScheduleStatus):
            if status.regression:
                return Code.Regressed
            if status.history and not status.is_stalled:
                return status.history[-1].reason or ""
        return status.reason or Code.Pending

    @property
    def sweep(self) -> SweepResult | None:
        return self.status.sweep if isinstance(self.status, Result) else None

    @property
    def message(self) -> str:
        status = self.status
        if isinstance(status, ScheduleStatus) and status.regression:
            return status.regression
        if isinstance(status, ScheduleStatus) and status.history and not status.is_stalled:
            bad = f" Bad nodes: {listed(each.name for each in status.bad_nodes)}." if status.bad_nodes else ""
            return f"That is the outcome of its latest run, {status.history[-1].name}.{bad} {status.message or ''}"
        return self._with_names(status.message or "No operator has seen it yet.", self.findings[:1])

    def _with_names(self, text: str, findings: list[Finding]) -> str:
        """Fills in the names that a remedy's command leaves open."""
        if isinstance(self.status, BenchmarkStatus) and self.manifest:
            text = text.replace("--from NAME", f"--from {quote(self.name)}")
        nodes = [quote(node) for each in findings for node in each.nodes or ()]
        return text.replace("--node NAME", f"--node {','.join(nodes)}") if nodes else text

    @property
    def sweep_sentences(self) -> list[str]:
        """The outcome of each range of sizes, and the largest losses."""
        if not self.sweep:
            return []
        losses = [f"{each.sentence}." for each in self.sweep.slower or ()]
        return [each.message for each in self.sweep.ranges or ()] + losses[:_LOSSES_SHOWN]

    @property
    def advice(self) -> list[str]:
        return env_snippets.blocks_of(self.status) if isinstance(self.status, Result) else []

    @property
    def findings(self) -> list[Finding]:
        found = [] if isinstance(self.status, ScheduleStatus) else self.status.findings or []
        return [
            each.model_copy(update={"remedy": each.remedy and self._with_names(each.remedy, [each])}) for each in found
        ]

    @property
    def runs(self) -> list[Run]:
        return self.status.runs or [] if isinstance(self.status, Result) else []

    @property
    def to_repeat(self) -> Json | None:
        if isinstance(self.status, BenchmarkStatus) and self.status.resolved:
            head = {"apiVersion": API_VERSION, "kind": "NcclBenchmark", "metadata": {"name": "again"}}
            return (self.manifest or head) | {"spec": self.status.resolved.spec_to_repeat()}
        return self.manifest

    @property
    def facts(self) -> dict[str, str]:
        """The software and hardware that it ran on."""
        status, found = self.status, Json()
        if isinstance(status, Result) and status.environment:
            found = status.environment.dump()
            states = {f"{each['name']} (set)": each["state"] for each in found.pop("variables", ())}
            found.pop("rankEnv", None)
            found |= found.pop("settings", {}) | states
        if isinstance(status, BenchmarkStatus | ScanStatus) and status.software:
            found |= status.software.dump()
        if isinstance(status, ScanStatus) and status.pair:
            asked = status.pair.spec.dump()
            found |= {
                name: asked.get(name) for name in ("platform", "image", "collectives", "sizes", "iterations", "env")
            }
        if isinstance(status, BenchmarkStatus) and (resolved := status.resolved):
            found |= {"backend": resolved.backend, "operatorVersion": resolved.operator_version}
            found |= {"nodes": listed((node.name for node in status.nodes or ()), 64)}
            found |= {"finishedAt": status.timings.finished_at}
        return {name: _in_words(value) for name, value in found.items() if value not in (None, "")}

    def details(self) -> Grid:
        """One line for each row, node or run of the past."""
        if isinstance(self.status, ScanStatus):
            return tables.of_nodes(self.status)
        if isinstance(self.status, ScheduleStatus):
            return tables.of_history(self.status)
        if isinstance(self.status, FleetReport):
            return fleet_tables.of_machines(self.status)
        return tables.of_rows(self.runs)

    def evidence(self) -> list[Grid]:
        """The long tables, which a terminal shows only on request."""
        grids = []
        if isinstance(self.status, ScanStatus):
            grids = [tables.of_evidence(self.status), tables.of_installed(self.status)]
        elif isinstance(self.status, FleetReport):
            grids = (
                list(map(fleet_tables.of_installed, self.status.machines)) if self.is_of_one_node else [self.details()]
            )
        return [tables.without_empty_columns(grid) for grid in grids if grid.rows]

    @property
    def is_of_one_node(self) -> bool:
        return isinstance(self.status, FleetReport) and self.name.lower().startswith(("node/", "nodes/"))

    def overview(self) -> list[Grid]:
        """The tables that a person reads first."""
        if isinstance(self.status, ScanStatus):
            grids = tables.of_scan(self.status)
        elif isinstance(self.status, ScheduleStatus):
            grids = [tables.of_latest_runs(self.status)]
        elif isinstance(self.status, FleetReport) and self.is_of_one_node:
            tests = map(fleet_tables.of_tests, self.status.machines)
            grids = [self.details(), *fleet_tables.overview(self.status)[:1], *tests]
        elif isinstance(self.status, FleetReport):
            grids = fleet_tables.overview(self.status)
        elif isinstance(self.status, Diagnosis):
            rows: list[list[tables.Cell]] = [[c.rank, c.host, c.evidence, c.log] for c in self.status.culprits]
            steps: list[list[tables.Cell]] = [[self.status.next_step]] if self.status.next_step else []
            grids = [Grid("Where it began", ["rank", "host", "evidence", "log"], rows), Grid("Next", ["step"], steps)]
        else:
            grids = [tables.of_runs(self.runs), tables.of_pairs(self.status.pairs or [])]
        return [tables.without_empty_columns(grid) for grid in grids if grid.rows]

    def sizes(self) -> list[Grid]:
        """The rows of each run; in a sweep, of the first."""
        shown = self.runs[:1] if self.sweep else self.runs
        return [tables.of_sizes(run) for run in shown if run.rows]


def _in_words(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        return " ".join(f"{name}:{_in_words(each)}" for name, each in value.items())
    return " ".join(map(_in_words, value)) if isinstance(value, list) else str(value)


def scaling_of(subjects: list[Subject]) -> list[Grid]:
    grid = tables.of_scaling([run for subject in subjects for run in subject.runs])
    return [grid] if grid.rows else []


def text_of(cell: object) -> str:
    if cell is None:
        return ""
    return f"{cell:.10g}" if isinstance(cell, float) else printable(str(cell))


def one_line_each(subjects: list[Subject]) -> Grid:
    rows: list[list[tables.Cell]] = []
    for subject in subjects:
        peak = subject.runs[0].peak_busbw_gbps if subject.runs else None
        rows.append([subject.name, subject.outcome, subject.reason, peak, listed(subject.hosts, 8)])
    return Grid("Logs", ["log", "outcome", "reason", "peak (GB/s)", "hosts"], rows)
