"""What a report is about."""

from dataclasses import dataclass
from itertools import compress

from ncclbench.api.base import Json, format_size, listed
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.names import API_VERSION
from ncclbench.api.result import Finding, Result, Run
from ncclbench.api.scan import Counts, ScanStatus
from ncclbench.api.schedule import ScheduleStatus
from ncclbench.api.spec import MUTABLE_FIELDS
from ncclbench.logs.lines import printable

Status = Result | ScanStatus | ScheduleStatus
Cell = str | float | None


@dataclass(frozen=True)
class Grid:
    title: str
    headings: list[str]
    rows: list[list[Cell]]


@dataclass(frozen=True)
class Subject:
    name: str
    status: Status
    manifest: Json | None = None
    """The resource without its status, where it came from one."""

    @property
    def phase(self) -> str:
        """A schedule has that of its latest run, and fails while that is a regression."""
        status = self.status
        if isinstance(status, ScheduleStatus):
            return "Failed" if status.regression else "Error" if status.is_stalled else status.last_phase or "Pending"
        return status.phase or "Pending"

    @property
    def reason(self) -> str:
        status = self.status
        if isinstance(status, ScheduleStatus) and (status.regression or (status.history and not status.is_stalled)):
            return "Regressed" if status.regression else (status.history or [])[-1].reason or ""
        return status.reason or "Pending"

    @property
    def message(self) -> str:
        regression = self.status.regression if isinstance(self.status, ScheduleStatus) else None
        return regression or self.status.message or "No operator has seen it yet."

    @property
    def findings(self) -> list[Finding]:
        return [] if isinstance(self.status, ScheduleStatus) else self.status.findings or []

    @property
    def runs(self) -> list[Run]:
        return self.status.runs or [] if isinstance(self.status, Result) else []

    @property
    def to_repeat(self) -> Json | None:
        if isinstance(self.status, BenchmarkStatus) and self.status.resolved:
            head = {"apiVersion": API_VERSION, "kind": "NcclBenchmark", "metadata": {"name": "again"}}
            spec = self.status.resolved.spec.dump()
            return (self.manifest or head) | {"spec": {key: spec[key] for key in spec if key not in MUTABLE_FIELDS}}
        return self.manifest

    @property
    def facts(self) -> dict[str, str]:
        """The software and hardware that it ran on."""
        status, found = self.status, Json()
        if isinstance(status, Result) and status.environment:
            found = status.environment.dump()
            states = {f"{each['name']} (set)": each["state"] for each in found.pop("variables", ())}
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
        return {name: str(value) for name, value in found.items() if value not in (None, "")}

    def details(self) -> Grid:
        """One line for each row, node or run of the past."""
        status = self.status
        if isinstance(status, ScanStatus):
            headings = ["node", "outcome", "reason", "group", "domain", "busbwGBps", "message"]
            nodes = status.nodes or status.bad_nodes or ()
            rows: list[list[Cell]] = [
                [n.name, n.outcome, n.reason, n.group, n.domain, n.busbw_gbps, n.message] for n in nodes
            ]
            return Grid("Nodes", headings, rows)
        if isinstance(status, ScheduleStatus):
            headings = ["run", "finishedAt", "phase", "reason", "figure", "busbwGBps", "dropPercent"]
            rows = [
                [each.name, f"{each.finished_at:%FT%TZ}", each.phase, each.reason, figure, busbw, each.drop_percent]
                for each in status.history or ()
                for figure, busbw in (each.busbw_gbps or dict.fromkeys([""])).items()
            ]
            return Grid("History", headings, rows)
        headings = [
            "run",
            "collective",
            "variant",
            "sizeBytes",
            "placement",
            "timeUs",
            "algbwGBps",
            "busbwGBps",
            "wrong",
        ]
        rows = [
            [index, run.collective, run.variant, row.size_bytes, place, h.time_us, h.algbw_gbps, h.busbw_gbps, h.wrong]
            for index, run in enumerate(self.runs)
            for row in run.rows or ()
            for place, h in (("outOfPlace", row.out_of_place), ("inPlace", row.in_place))
            if h
        ]
        return Grid("Rows", headings, rows)

    def overview(self) -> list[Grid]:
        """The tables that a person reads first."""
        status = self.status
        if isinstance(status, ScanStatus):
            grids = _of_scan(status)
        elif isinstance(status, ScheduleStatus):
            grids = [Grid("Latest runs", self.details().headings, self.details().rows[:-21:-1])]
        else:
            headings = [
                "collective",
                "variant",
                "outcome",
                "nodes",
                "ranks",
                "peak (GB/s)",
                "expected (GB/s)",
                "% of it",
                "latency (us)",
            ]
            rows: list[list[Cell]] = [
                [
                    r.collective,
                    r.variant,
                    r.reason or r.phase,
                    r.nodes,
                    r.ranks,
                    r.peak_busbw_gbps,
                    r.expected_busbw_gbps,
                    r.percent_of_expected,
                    r.latency_us,
                ]
                for r in self.runs
            ]
            grids = [Grid("Runs", headings, rows)]
        return [_without_empty_columns(grid) for grid in grids if grid.rows]

    def sizes(self) -> list[Grid]:
        """The rows of each run; in a sweep, of the first."""
        shown = self.runs[:1] if isinstance(self.status, Result) and self.status.sweep else self.runs
        return [
            Grid(
                f"{run.collective or 'Rows'} by size",
                ["size", "time (us)", "algbw (GB/s)", "busbw (GB/s)", "in place (GB/s)"],
                [
                    [
                        format_size(row.size_bytes),
                        half.time_us,
                        half.algbw_gbps,
                        half.busbw_gbps,
                        row.in_place.busbw_gbps if row.in_place else None,
                    ]
                    for row in run.rows
                    for half in row.halves[:1]
                ],
            )
            for run in shown
            if run.rows
        ]


def _of_scan(status: ScanStatus) -> list[Grid]:
    groups: list[list[Cell]] = [
        [g.name, g.nodes, g.median_busbw_gbps, g.spread_percent, g.final_busbw_gbps] for g in status.groups or ()
    ]
    doubtful = [node for node in status.nodes or () if node.outcome == "inconclusive"][:20]
    tests: list[list[Cell]] = []
    for node in (*(status.bad_nodes or ()), *doubtful):
        lead = [node.name, node.outcome]
        tests += [[*lead, t.round, t.partner, t.busbw_gbps, t.reason, t.benchmark] for t in node.tests or ()]
        tests += [[*lead, None, None, None, f"{node.reason}: {node.message}", None]] * (not node.tests)
    return [
        Grid("Nodes", list(Counts.model_fields), [list(status.counts.dump().values())] if status.counts else []),
        Grid("Groups", ["group", "nodes", "median (GB/s)", "spread (%)", "final run (GB/s)"], groups),
        Grid("Evidence", ["node", "outcome", "round", "partner", "busbw (GB/s)", "cause", "benchmark"], tests),
    ]


def _without_empty_columns(grid: Grid) -> Grid:
    used = [any(row[at] not in (None, "") for row in grid.rows) for at in range(len(grid.headings))]
    return Grid(grid.title, list(compress(grid.headings, used)), [list(compress(row, used)) for row in grid.rows])


def text_of(cell: object) -> str:
    return "" if cell is None else f"{cell:.10g}" if isinstance(cell, float) else printable(str(cell))
