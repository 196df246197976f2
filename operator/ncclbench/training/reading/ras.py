"""Reads what `ncclras` prints, as text or as JSON. Source: NVIDIA/nccl, src/ras/client_support.cc."""

import re
from collections import defaultdict

from ncclbench.api.base import Json
from ncclbench.training.signs import RasProcess, RasReport

HEADING = "Job summary"
_TOTALS = re.compile(r"\(total\)\s*\n(?:\s*\d+ ){2,4}\s*(\d+)\s*\n")
_GROUP = re.compile(r"\s*(\d+)\s+\d+\s+\d+\s+\S+\s+(\d+)\s+\d+\s+[A-Z]")
_SECTION = re.compile(r"(?:#(\d+)-\d+ \(\w+\) )?(INCOMPLETE|DEAD|ERROR|TIMEOUT|MISMATCH)\s*$")
_COUNT = re.compile(r"launched up to operation (\d+)|not launched any operations")
_PROCESS = re.compile(r"(?:Rank (\d+) .*managed by p|P)rocess (\d+) on node (\S+)")


def of_text(text: str, file: str) -> list[RasReport]:
    return [_report(each, file) for each in text.split(HEADING)[1:] if "Communicators" in each]


def _report(text: str, file: str) -> RasReport:
    report = RasReport(file)
    totals = _TOTALS.search(text)
    whole_groups = {row[1] for row in map(_GROUP.match, text.splitlines()) if row and totals and row[2] == totals[1]}
    tallies: list[dict[int, dict[RasProcess, str]]] = []
    section = None
    count = None
    for line in map(str.strip, text.splitlines()):
        section = _SECTION.match(line) or (section if line else None)
        if not section:
            continue
        if "have different" in line:
            tallies.append({})
            count = None
        if (counted := _COUNT.search(line)) and tallies:
            count = int(counted[1] or 0)
            tallies[-1].setdefault(count, {})
            report.counts.append(line)
        if section[2] == "ERROR" and "reported" in line:
            report.errors.append(line)
        if named := _PROCESS.search(line):
            process = RasProcess(named[3], int(named[2]), int(named[1]) if section[1] in whole_groups else None)
            if section[2] in ("DEAD", "INCOMPLETE"):
                report.lost[process] = f"{section[2]}: {line}"
            elif section[2] == "MISMATCH" and count is not None:
                tallies[-1][count][process] = line
    # Text lists only the few that differ, so a rank that is behind here may be waiting in another communicator.
    return _completed(report, tallies, is_whole=len(tallies) == 1)


def of_json(body: Json, file: str) -> RasReport:
    report = RasReport(file)
    communicators = body["communicators"]
    everyone = {(each["host"], each["pid"]) for own in communicators for each in own["ranks"] + own["missing_ranks"]}
    tallies: list[dict[int, dict[RasProcess, str]]] = []
    for communicator in communicators:
        tally: dict[int, dict[RasProcess, str]] = defaultdict(dict)
        for each in communicator["ranks"] + communicator["missing_ranks"]:
            rank = int(each["rank"]) if communicator["size"] == len(everyone) else None
            process = RasProcess(str(each["host"]), int(each["pid"]), rank)
            name = f"Process {process.pid} on node {process.host}"
            if "collective_counts" not in each:
                report.lost[process] = f"{name} {'is dead' if each['status']['considered_dead'] else 'does not answer'}"
                continue
            count = sum(each["collective_counts"].values())
            tally[count][process] = f"{name} has launched {count} operations, fewer than its peers"
            if each["status"]["async_error"]:
                report.errors.append(f"{name} has NCCL error {each['status']['async_error']}")
        report.counts.append(f"{communicator['hash']} {sorted(tally)}")
        if len(tally) > 1:
            tallies.append(tally)
    report.counts = sorted(report.counts) if tallies else []
    return _completed(report, tallies, is_whole=True)


def _completed(report: RasReport, tallies: list[dict[int, dict[RasProcess, str]]], is_whole: bool) -> RasReport:
    leading = {process[:2] for tally in tallies if tally for process in tally[max(tally)]}
    behind = {
        process: line
        for tally in tallies
        for count, own in tally.items()
        for process, line in own.items()
        if count < max(tally) and process[:2] not in leading
    }
    report.lost = _each_once(report.lost)
    behind = _each_once(behind)
    report.behind = behind if is_whole or len(behind) == 1 else {}
    return report


def _each_once(processes: dict[RasProcess, str]) -> dict[RasProcess, str]:
    """Returns each process with its rank, where any of its entries has that."""
    ranks = {process[:2]: process.rank for process in processes if process.rank is not None}
    return {process._replace(rank=ranks.get(process[:2])): line for process, line in reversed(processes.items())}
