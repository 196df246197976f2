"""What a repair ticket needs: each accused node with its figures, its parts and the remedy."""

from dataclasses import dataclass

from ncclbench.api.base import listed
from ncclbench.api.benchmark import BenchmarkStatus
from ncclbench.api.codes import Code
from ncclbench.api.result import Check, Finding, Part, Result
from ncclbench.api.scan import NodeOutcome, ScanStatus
from ncclbench.findings import table
from ncclbench.report.tables import Cell, Grid

_MOST_CHECKS = 64
# The remedies of a benchmark's codes send its reader to a scan.
_REMEDY_FOR_A_NODE = "Have its adapters, cables and GPUs checked."
# The node that reports one of these need not be its cause. Only a scan tells.
_MAY_BE_A_PEERS = (Code.IbRetryExceeded, Code.DataCorruption, Code.TcpFallback)


@dataclass(frozen=True)
class Accused:
    node: str
    provider_id: str | None
    cause: str | None
    busbw: float | None
    expected: float | None
    parts: list[Part]
    remedy: str | None

    @property
    def parts_as_text(self) -> str:
        return "; ".join(", ".join(str(each) for each in _cells(part)[1:] if each) for part in self.parts)

    @property
    def sentence(self) -> str:
        name = f"{self.node} ({self.provider_id})" if self.provider_id else self.node
        figures = f"{self.busbw:g} GB/s of {self.expected:g} expected." if self.busbw and self.expected else None
        parts = f"Parts: {self.parts_as_text}." if self.parts else None
        return " ".join(filter(None, (f"{name}: {self.cause}.", figures, parts, self.remedy)))


def accused_in(status: object) -> list[Accused]:
    if isinstance(status, ScanStatus):
        return [_of_bad_node(node) for node in status.bad_nodes or ()]
    if not isinstance(status, Result) or status.reason == Code.CpuLimitTooLow:
        return []
    faults = [each for each in status.findings or () if each.parts or (each.severity == "error" and _accuses(each))]
    names = dict.fromkeys(node for each in faults for node in each.nodes or ())
    return [_of_result(name, [each for each in faults if name in (each.nodes or ())], status) for name in names]


def _accuses(found: Finding) -> bool:
    entry = table.entry(found.code)
    return entry.accuses and entry.outcome == "Failed" and found.code not in _MAY_BE_A_PEERS


def _of_bad_node(node: NodeOutcome) -> Accused:
    # Its best figure may be from a test in which the fault did not show.
    short = [test.busbw_gbps for test in node.tests or () if test.reason and test.busbw_gbps]
    figures = max(short, default=node.busbw_gbps), node.expected_busbw_gbps
    if failed := [check for check in node.checks or () if check.reason == node.reason and len(check.nodes or ()) == 1]:
        figures = failed[-1].busbw_gbps, failed[-1].expected_busbw_gbps
    entry = table.entry(Code.FaultyParts if node.parts else node.reason)
    is_about_speed = node.reason in (Code.LowBandwidth, Code.HighLatency, Code.Intermittent) and not node.parts
    remedy = _REMEDY_FOR_A_NODE if is_about_speed else entry.remedy
    return Accused(node.name, node.provider_id, node.reason, *figures, node.parts or [], remedy)


def _of_result(name: str, faults: list[Finding], status: Result) -> Accused:
    infos = status.nodes or () if isinstance(status, BenchmarkStatus) else ()
    provider_id = next((info.provider_id for info in infos if info.name == name), None)
    first = faults[0]
    checks = (each for each in status.checks or () if each.reason == first.code and name in (each.nodes or [name]))
    check = next(checks, None)
    run = status.runs[first.run] if first.run and status.runs and first.run < len(status.runs) else status
    figures = (check.busbw_gbps, check.expected_busbw_gbps) if check else (run.peak_busbw_gbps, run.expected_busbw_gbps)
    parts = {(part.kind, part.name): part for each in faults for part in each.parts or () if part.node == name}
    return Accused(name, provider_id, first.code, *figures, list(parts.values()), first.remedy)


def _cells(part: Part) -> list[Cell]:
    return [part.node, part.kind, part.name, part.pci_address, part.serial, part.reading]


def grids(status: object) -> list[Grid]:
    accused = accused_in(status)
    nodes: list[list[Cell]] = [
        [each.node, each.provider_id, each.cause, each.busbw, each.expected, each.remedy] for each in accused
    ]
    headings = ["node", "kind", "part", "PCI address", "serial", "reading"]
    parts = [part for each in accused for part in each.parts]
    named = {(part.node, part.kind, part.name) for part in parts}
    readings = status.readings or () if isinstance(status, Result) else ()
    return [
        Grid(
            "Nodes to repair", ["node", "provider ID", "cause", "measured (GB/s)", "expected (GB/s)", "remedy"], nodes
        ),
        Grid("Faulty parts", headings, list(map(_cells, parts))),
        Grid(
            "Odd readings",
            headings,
            [_cells(each) for each in readings if (each.node, each.kind, each.name) not in named],
        ),
    ]


def in_brief(accused: list[Accused]) -> Grid:
    """Returns what a ticket needs and a finding's sentence leaves out."""
    rows: list[list[Cell]] = []
    for each in accused:
        parts = [[part.name, part.pci_address, part.serial] for part in each.parts] or [[None, None, None]]
        rows += [[each.node, each.provider_id, each.busbw, each.expected, *part] for part in parts]
    return Grid("To repair", ["to repair", "provider ID", "GB/s", "expected", "part", "PCI address", "serial"], rows)


def checks_in(status: object) -> list[Check]:
    if isinstance(status, ScanStatus):
        nodes = status.nodes or status.bad_nodes or ()
        return [_with_first(node.name, check) for node in nodes for check in node.checks or ()]
    return status.checks or [] if isinstance(status, Result) else []


def _with_first(node: str, check: Check) -> Check:
    return check.model_copy(update={"nodes": sorted(check.nodes or (), key=lambda each: each != node) or None})


def of_checks(checks: list[Check]) -> Grid:
    """Where there are many, those that did not pass."""
    if len(checks) > _MOST_CHECKS:
        checks = sorted(checks, key=lambda check: check.phase == "Passed")[:_MOST_CHECKS]
    rows: list[list[Cell]] = [
        [
            each.name,
            each.rail,
            " ".join(each.nodes or ["all"]),
            each.reason or each.phase,
            each.busbw_gbps,
            each.expected_busbw_gbps,
        ]
        for each in checks
    ]
    return Grid("Checks", ["check", "rail", "nodes", "outcome", "busbw (GB/s)", "expected (GB/s)"], rows)


def rail_map(checks: list[Check]) -> dict[str, dict[int, Check]]:
    """By the nodes that took part, the check of each rail."""
    lines: dict[str, dict[int, Check]] = {}
    for check in checks:
        if check.rail is not None:
            lines.setdefault(listed(check.nodes or ["all nodes"], 2).replace(", ", " with "), {})[check.rail] = check
    return dict(list(lines.items())[:_MOST_CHECKS])
