"""A scan's result from logs that somebody else ran, of pairs or groups of hosts."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

from ncclbench.api import conditions
from ncclbench.api.base import Json, counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Result
from ncclbench.api.scan import ScanSpec, ScanStatus
from ncclbench.findings.finding import finding
from ncclbench.fleet import outcome, rounds, tracking
from ncclbench.fleet.ledger import RETEST_ROUND, Ledger, Member, PairRun

_GROUP = "the logs"
_MOST_PAIRS = 200


@dataclass(frozen=True)
class Log:
    name: str
    hosts: list[str]
    setup: str
    """What must agree for two logs' figures to be compared."""
    essentials: Json

    @classmethod
    def of(cls, name: str, hosts: list[str], result: Result) -> "Log":
        first = result.runs[0] if result.runs else None
        largest = max((row.size_bytes for row in first.rows or ()), default=0) if first else 0
        gpu = result.environment.gpu if result.environment else None
        setup = f"{first.collective} {first.ranks} {len(hosts)} {largest} {gpu}" if first else ""
        return cls(name, hosts, setup, tracking.essentials(result.dump()))


def conclude(logs: list[Log], unusable: list[str], spec: ScanSpec, now: datetime) -> ScanStatus:
    """`unusable` says, of each file that is left out already, its name and why."""
    logs, left_out = _comparable(logs)
    ledger, status = _ledger(logs), ScanStatus()
    outcome.conclude(status, ledger, spec, lambda index: logs[index].name, None)
    if left_out := [*unusable, *left_out]:
        message = f"{counted(len(left_out), 'file')} of {len(left_out) + len(logs)} could not be used"
        note = finding(Code.LogsLeftOut, message, evidence=listed(left_out, 10)).finding
        status.findings = [*(status.findings or ()), note]
    if status.phase != "Passed":
        status.next_pairs = _next_pairs(ledger, spec) or None
    status.conditions = conditions.updated([], conditions.of_result(status), None, now)
    return status


def _comparable(logs: list[Log]) -> tuple[list[Log], list[str]]:
    """A log that passed with no other like it and no expected figure would vouch for a slow host."""
    alike, kept, left_out = Counter(log.setup for log in logs), [], []
    for log in logs:
        is_unjudged = log.essentials["phase"] == "Passed" and not log.essentials["bandwidthJudged"]
        if len(log.hosts) < 2:
            left_out.append(f"{log.name}: it names {'one host' if log.hosts else 'no hosts'}")
        elif is_unjudged and alike[log.setup] == 1 and len(logs) > 1:
            left_out.append(f"{log.name}: no other log has its collective, ranks, largest size and GPU")
        else:
            kept.append(log)
    return kept, left_out


def _ledger(logs: list[Log]) -> Ledger:
    numbers = {host: index for index, host in enumerate(sorted({host for log in logs for host in log.hosts}))}
    ledger = Ledger([Member(host, _GROUP) for host in numbers], is_from_logs=True)
    for log in logs:
        ledger.trials.append(PairRun(1, [numbers[host] for host in log.hosts], setup=log.setup))
        tracking.record(ledger, ledger.trials[-1], log.essentials)
    return ledger


def _next_pairs(ledger: Ledger, spec: ScanSpec) -> list[list[str]]:
    planned = [trial for trial in rounds.next_trials(ledger, spec) if trial.round <= RETEST_ROUND]
    return [[ledger.members[member].name for member in trial.members] for trial in planned[:_MOST_PAIRS]]
