"""A scan's result from logs that somebody else ran, of pairs or groups of hosts."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime

from ncclbench.api import conditions
from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Environment, Result
from ncclbench.api.scan import ScanSpec, ScanStatus
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.scan import outcome, rounds, tracking
from ncclbench.scan.evidence.ledger import RETEST_ROUND, Ledger, Member, Trial
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.pair_result import PairResult

_GROUP = "the logs"
_MOST_PAIRS = 200
# Slurm's words. At its time limit, a run may well have hung.
BY_THE_SCHEDULER = re.compile(r"\bCANCELLED(?!.*TIME LIMIT).*|srun: error: Unable to (create step|allocate|confirm).*")
# A scan's own remedies name fields that somebody with only logs does not have.
_RUN_NEXT = "Run the pairs that are listed, and add their logs."
_REMEDIES: dict[str, str] = {
    Code.BadNodes: "Check their adapters, cables and GPUs.",
    Code.BandwidthNotJudged: "Give --machine or --network-gbits.",
    Code.TooNoisy: "Look at what the hosts share; if only speed varies, raise --tolerance-percent.",
    Code.TooFewToTell: "Run them with more hosts of their kind.",
    Code.TooManyUntested: "Run them in pairs.",
    Code.Inconclusive: _RUN_NEXT,
    Code.Intermittent: _RUN_NEXT,
}


@dataclass(frozen=True)
class Log:
    name: str
    hosts: list[str]
    setup: str
    """What must agree for two logs' figures to be compared."""
    result: PairResult

    @classmethod
    def of(cls, name: str, hosts: list[str], result: Result) -> "Log":
        first = result.runs[0] if result.runs else None
        largest = max((row.size_bytes for row in first.rows or ()), default=0) if first else 0
        seen = result.environment or Environment()
        setup = (
            f"{first.collective} {first.ranks} {len(hosts)} {largest} {seen.gpu} {seen.nccl_version}" if first else ""
        )
        own = PairResult.of(result, hosts)
        if result.phase == "Error" and any(
            BY_THE_SCHEDULER.search(each.evidence or "") for each in result.findings or ()
        ):
            own = replace(own, reason=Code.Cancelled)
        return cls(name, hosts, setup, own)


def conclude(logs: list[Log], unusable: list[str], spec: ScanSpec, now: datetime) -> ScanStatus:
    """Returns the outcome of a fleet from its logs.

    `unusable` says, of each file that could not be read, its name and why.
    """
    why_not = _reasons_to_leave_out(logs)
    usable = [log for log in logs if log.name not in why_not]
    ledger = _ledger(usable, sorted({host for log in logs for host in log.hosts}))
    status = ScanStatus()
    failed = [log for log in logs if log.name in why_not and log.result.speaks_against_its_nodes]
    outcome.conclude(
        status, Evidence.of(ledger, spec), spec, lambda index: usable[index].name, _unplaced_failures(failed)
    )
    if left_out := [*unusable, *(f"{name}: {why}" for name, why in why_not.items())]:
        message = f"{counted(len(left_out), 'file')} of {len(unusable) + len(logs)} could not be used"
        note = finding(Code.LogsLeftOut, message, evidence=listed(left_out, 10)).finding
        status.findings = [*(status.findings or ()), note]
    if status.phase != "Passed":
        status.next_pairs = _next_pairs(ledger, spec) or None
    reword(status, _REMEDIES)
    status.conditions = conditions.updated([], conditions.of_result(status), None, now)
    return status


def _unplaced_failures(logs: list[Log]) -> OutcomeFinding | None:
    """Returns a fault for the failed runs that name no pair of hosts.

    A run that dies before its list of devices is how a dead GPU often looks, so the fleet cannot pass.
    """
    if not logs:
        return None
    names = listed(f"{log.name} ({log.result.reason})" for log in logs)
    message = f"Runs failed that name no pair of hosts: {names}"
    has_failed = any(log.result.phase == "Failed" for log in logs)
    return finding(Code.LogsLeftOut, message, outcome="Failed" if has_failed else "Error")


def reword(status: ScanStatus, remedies: dict[str, str]) -> None:
    """Replaces the remedies that name what only a user of Kubernetes has."""
    for found in status.findings or ():
        found.remedy = remedies.get(found.code, found.remedy)
    if status.findings and status.phase != "Passed":
        status.message = OutcomeFinding("Failed", status.findings[0]).sentence


def _reasons_to_leave_out(logs: list[Log]) -> dict[str, str]:
    """Returns why each log that cannot be used is left out.

    By name. A pass with no expected figure and no other hosts to compare with would vouch for a slow host.
    """
    teams: dict[str, set[frozenset[str]]] = defaultdict(set)
    for log in logs:
        teams[log.setup].add(frozenset(log.hosts))
    reasons = {}
    for log in logs:
        is_unjudged = log.result.phase == "Passed" and not log.result.bandwidth_judged
        if len(log.hosts) < 2:
            reasons[log.name] = f"it names {'one host' if log.hosts else 'no hosts'}"
        elif is_unjudged and len(teams[log.setup]) == 1 and len(teams) > 1:
            reasons[log.name] = "no log of other hosts has its collective, ranks, largest size, GPU and NCCL"
    return reasons


def _ledger(logs: list[Log], hosts: list[str]) -> Ledger:
    numbers = {host: index for index, host in enumerate(hosts)}
    ledger = Ledger([Member(host, _GROUP) for host in numbers], is_from_logs=True)
    for log in logs:
        ledger.trials.append(Trial(1, [numbers[host] for host in log.hosts], setup=log.setup))
        tracking.record(ledger, ledger.trials[-1], log.result)
    return ledger


def _next_pairs(ledger: Ledger, spec: ScanSpec) -> list[list[str]]:
    planned = [trial for trial in rounds.next_trials(ledger, spec) if trial.round <= RETEST_ROUND]
    return [[ledger.members[member].name for member in trial.members] for trial in planned[:_MOST_PAIRS]]
