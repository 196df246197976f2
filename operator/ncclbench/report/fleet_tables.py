"""The tables of a report on a fleet or on one node."""

from datetime import datetime

from ncclbench.api.base import listed
from ncclbench.api.fleet import FleetReport, Machine
from ncclbench.report.tables import Cell, Grid


def _when(moment: datetime | None) -> str | None:
    return f"{moment:%F %R}" if moment else None


def overview(report: FleetReport) -> list[Grid]:
    faults: list[list[Cell]] = [
        [
            each.node,
            each.cause,
            listed(each.parts or ()),
            _when(each.found_at),
            _when(each.repaired_at),
            each.gpu_hours_lost,
        ]
        for each in report.faults
    ]
    offenders: list[list[Cell]] = [
        [each.name, each.faults, each.state, listed(each.earlier_names or ())] for each in report.repeat_offenders
    ]
    domains: list[list[Cell]] = [
        [each.name, each.usable, each.nodes] for each in report.domains if each.usable < each.nodes
    ]
    changes: list[list[Cell]] = [
        [f"{each.day}", each.kind, each.what, each.before, each.after] for each in report.changes
    ]
    return [
        Grid("Faults", ["node", "cause", "parts", "found (UTC)", "repaired (UTC)", "GPU-hours lost"], faults),
        Grid("Repeat offenders", ["repeat offender", "faults", "state", "earlier names"], offenders),
        Grid("Domains that are not whole", ["domain", "usable", "nodes"], domains),
        Grid("Changes of software", ["day", "kind", "changed", "from", "to"], changes),
    ]


def of_machines(report: FleetReport) -> Grid:
    headings = ["node", "state", "cause", "kind", "domain", "provider ID", "busbw (GB/s)", "tested (UTC)", "faults"]
    rows: list[list[Cell]] = [
        [m.name, m.state, m.cause, m.kind, m.domain, m.provider_id, m.busbw_gbps, _when(m.tested_at), m.faults]
        for m in report.machines
    ]
    return Grid("Machines", headings, rows)


def of_tests(machine: Machine) -> Grid:
    rows: list[list[Cell]] = [
        [
            _when(each.time),
            each.node,
            each.outcome,
            each.reason,
            each.busbw_gbps,
            "; ".join(each.notes or ()),
            each.scan,
        ]
        for each in reversed(machine.tests)
    ]
    return Grid("Tests", ["tested (UTC)", "as", "outcome", "cause", "busbw (GB/s)", "parts and readings", "scan"], rows)


def of_installed(machine: Machine) -> Grid:
    rows: list[list[Cell]] = [[each.name, each.serial, each.firmware] for each in machine.installed or ()]
    return Grid("Hardware", ["part", "serial", "firmware"], rows)
