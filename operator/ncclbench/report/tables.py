"""The tables of each kind of result, before they take a format."""

from dataclasses import dataclass
from itertools import compress

from ncclbench.api.base import format_size
from ncclbench.api.inventory import InstalledPart
from ncclbench.api.result import Check, PairOutcome, Run, Traffic
from ncclbench.api.scan import Counts, ScanStatus
from ncclbench.api.schedule import ScheduleStatus
from ncclbench.verdict.soundness import is_sound

Cell = str | float | None
_LATEST_RUNS = 20
_MAX_DEVICES = 32
_MAX_INCONCLUSIVE = 20


@dataclass(frozen=True)
class Grid:
    title: str
    headings: list[str]
    rows: list[list[Cell]]


def without_empty_columns(grid: Grid) -> Grid:
    used = [any(row[at] not in (None, "") for row in grid.rows) for at in range(len(grid.headings))]
    return Grid(grid.title, list(compress(grid.headings, used)), [list(compress(row, used)) for row in grid.rows])


def of_runs(runs: list[Run]) -> Grid:
    headings = ["collective", "variant", "outcome", "nodes", "ranks"]
    headings += ["peak (GB/s)", "expected (GB/s)", "% of it", "latency (us)"]
    rows: list[list[Cell]] = []
    for run in runs:
        figures = [run.peak_busbw_gbps, run.expected_busbw_gbps, run.percent_of_expected, run.latency_us]
        rows.append([run.collective, run.variant, run.reason or run.phase, run.nodes, run.ranks, *figures])
    return Grid("Runs", headings, rows)


def of_rows(runs: list[Run]) -> Grid:
    headings = ["run", "collective", "variant", "sizeBytes", "placement", "timeUs", "algbwGBps", "busbwGBps", "wrong"]
    rows: list[list[Cell]] = []
    for index, run in enumerate(runs):
        for row in run.rows or ():
            for place, half in (("outOfPlace", row.out_of_place), ("inPlace", row.in_place)):
                if half:
                    figures = [half.time_us, half.algbw_gbps, half.busbw_gbps, half.wrong]
                    rows.append([index, run.collective, run.variant, row.size_bytes, place, *figures])
    return Grid("Rows", headings, rows)


def of_sizes(run: Run) -> Grid:
    rows: list[list[Cell]] = []
    for row in run.rows or ():
        in_place = row.in_place.busbw_gbps if row.in_place else None
        for half in row.halves[:1]:
            rows.append([format_size(row.size_bytes), half.time_us, half.algbw_gbps, half.busbw_gbps, in_place])
    headings = ["size", "time (us)", "algbw (GB/s)", "busbw (GB/s)", "in place (GB/s)"]
    return Grid(f"{run.collective or 'Rows'} by size", headings, rows)


def of_nodes(status: ScanStatus) -> Grid:
    rows: list[list[Cell]] = [
        [node.name, node.outcome, node.reason, node.group, node.domain, node.busbw_gbps, node.message]
        for node in status.nodes or status.bad_nodes or ()
    ]
    return Grid("Nodes", ["node", "outcome", "reason", "group", "domain", "busbwGBps", "message"], rows)


def of_scan(status: ScanStatus) -> list[Grid]:
    groups: list[list[Cell]] = [
        [
            group.name,
            group.nodes,
            group.median_busbw_gbps,
            group.expected_busbw_gbps,
            group.spread_percent,
            group.nvlink_busbw_gbps,
            group.final_busbw_gbps,
        ]
        for group in status.groups or ()
    ]
    return [
        _of_criteria(status),
        Grid("Not tested", ["not tested"], [[each] for each in status.not_tested or ()]),
        Grid("Nodes", list(Counts.model_fields), [list(status.counts.dump().values())] if status.counts else []),
        Grid(
            "Groups",
            ["group", "nodes", "median (GB/s)", "expected (GB/s)", "spread (%)", "NVLink (GB/s)", "final run (GB/s)"],
            groups,
        ),
        Grid("Next tests", ["run these next"], [[" ".join(pair)] for pair in status.next_pairs or ()]),
    ]


def _of_criteria(status: ScanStatus) -> Grid:
    words = {True: "met", False: "NOT MET", None: "not checked"}
    rows: list[list[Cell]] = [[each.name, words[each.met], each.detail] for each in status.criteria or ()]
    return Grid("Criteria", ["criterion", "outcome", "detail"], rows)


def of_installed(status: ScanStatus) -> Grid:
    rows: list[list[Cell]] = [
        [node.name, node.provider_id, part.name, part.serial, part.firmware]
        for node in (status.nodes or () if status.criteria else ())
        for part in node.installed or [InstalledPart(name="")]
    ]
    return Grid("Hardware", ["node", "provider ID", "part", "serial", "firmware"], rows)


def of_evidence(status: ScanStatus) -> Grid:
    doubtful = [node for node in status.nodes or () if node.outcome == "inconclusive"][:_MAX_INCONCLUSIVE]
    rows: list[list[Cell]] = []
    for node in (*(status.bad_nodes or ()), *doubtful):
        for test in node.tests or ():
            rows.append(
                [
                    node.name,
                    node.outcome,
                    test.round,
                    test.partner,
                    test.busbw_gbps,
                    test.latency_us,
                    test.reason,
                    test.benchmark,
                ]
            )
        if not node.tests:
            rows.append([node.name, node.outcome, None, None, None, None, f"{node.reason}: {node.message}", None])
    return Grid(
        "Evidence", ["node", "outcome", "round", "partner", "busbw (GB/s)", "latency (us)", "cause", "benchmark"], rows
    )


def of_history(status: ScheduleStatus) -> Grid:
    rows: list[list[Cell]] = [
        [each.name, f"{each.finished_at:%FT%TZ}", each.phase, each.reason, figure, busbw, each.drop_percent]
        for each in status.history or ()
        for figure, busbw in (each.busbw_gbps or dict.fromkeys([""])).items()
    ]
    return Grid("History", ["run", "finishedAt", "phase", "reason", "figure", "busbwGBps", "dropPercent"], rows)


def of_latest_runs(status: ScheduleStatus) -> Grid:
    history = of_history(status)
    return Grid("Latest runs", history.headings, list(reversed(history.rows))[:_LATEST_RUNS])


def of_scaling(runs: list[Run]) -> Grid:
    """Empty unless a collective ran on several numbers of nodes."""
    rows: list[list[Cell]] = []
    for collective, own in by_node_count(runs).items():
        for run in own:
            share = round(100 * run.judged_busbw / own[0].judged_busbw)
            rows.append([collective, run.nodes, run.judged_busbw, share, run.expected_busbw_gbps, run.latency_us])
    headings = ["collective", "nodes", "busbw (GB/s)", "% of the first", "expected (GB/s)", "latency (us)"]
    return without_empty_columns(Grid("Scaling", headings, rows))


def by_node_count(runs: list[Run]) -> dict[str, list[Run]]:
    """For each collective that ran on several numbers of nodes, its sound runs from the fewest nodes up."""
    found: dict[str, list[Run]] = {}
    for run in sorted(runs, key=lambda run: run.nodes or 0):
        if run.nodes and run.collective and run.judged_busbw and is_sound(run) and not run.is_variant:
            found.setdefault(run.collective, []).append(run)
    return {collective: own for collective, own in found.items() if own[0].nodes != own[-1].nodes}


def of_pairs(pairs: list[PairOutcome]) -> Grid:
    rows: list[list[Cell]] = [
        [" ".join(pair.nodes), pair.phase, pair.reason, pair.runs[0].peak_busbw_gbps if pair.runs else None]
        for pair in pairs
    ]
    return Grid("Pairs", ["pair", "outcome", "reason", "peak (GB/s)"], rows)


def of_devices(checks: list[Check]) -> Grid:
    """Where there are many, the slowest."""
    devices = [(" ".join(check.nodes or ()), device) for check in checks for device in check.devices or ()]
    if len(devices) > _MAX_DEVICES:
        devices = sorted(devices, key=lambda each: (not each[1].wrong, each[1].tflops))[:_MAX_DEVICES]
    rows: list[list[Cell]] = [[node, each.name, each.tflops, each.copy_gbps, each.wrong] for node, each in devices]
    return Grid("Compute", ["node", "device", "multiplication (TFLOP/s)", "copy (GB/s)", "wrong"], rows)


def of_traffic(kinds: list[Traffic]) -> Grid:
    rows: list[list[Cell]] = []
    for each in kinds:
        shape: list[Cell] = [each.kind, each.collective, format_size(each.size_bytes), each.groups, each.ranks]
        rows.append([*shape, each.busbw_gbps, each.slowest_busbw_gbps])
    headings = ["kind", "collective", "size", "groups", "ranks in each", "median (GB/s)", "slowest (GB/s)"]
    return Grid("The job's groups", headings, rows)
