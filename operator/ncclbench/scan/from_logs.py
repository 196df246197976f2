"""A scan's result from logs that somebody else ran, of pairs or groups of hosts."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from statistics import median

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
# Others name interfaces and files, which differ between healthy hosts.
_CHANGES_SPEED = re.compile(
    r"NCCL_(ALGO|PROTO|BUFFSIZE|M(IN|AX)_|NTHREADS|\w+_(DISABLE|ENABLE)$|IB_QPS|CROSS_NIC|\w+_LEVEL$)"
)
_MOST_PAIRS = 200
# Tests that are this much slower than those of another size cannot vouch for each other.
_SHARE_OF_OTHER_SIZES = 0.7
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
    kind: str
    """What must agree, besides the largest size, for the figures of two tests to be compared."""
    largest: int
    result: PairResult

    @classmethod
    def of(cls, name: str, hosts: list[str], result: Result) -> "Log":
        first = result.runs[0] if result.runs else None
        largest = max((row.size_bytes for row in first.rows or ()), default=0) if first else 0
        seen = result.environment or Environment()
        settings = {key: value for key, value in (seen.settings or {}).items() if _CHANGES_SPEED.match(key)}
        kind = (
            f"{first.collective} {first.ranks} {len(hosts)} {seen.gpu} {seen.nccl_version} {settings}" if first else ""
        )
        own = PairResult.of(result, hosts)
        if result.phase == "Error" and any(BY_THE_SCHEDULER.search(each.evidence or "") for each in own.findings):
            own = replace(own, reason=Code.Cancelled)
        elif result.reason == Code.Incomplete:  # nothing shows that the run ended where the file does
            own = replace(own, reason=Code.LogTruncated)
        return cls(name, hosts, kind, largest, own)

    @property
    def setup(self) -> str:
        return f"{self.kind} {self.largest}"


def conclude(logs: list[Log], unusable: list[str], spec: ScanSpec, now: datetime) -> ScanStatus:
    """Returns the outcome of a fleet from its logs.

    `unusable` says, of each file that could not be read, its name and why.
    """
    logs = _without_smoke_tests(logs)
    why_not = _reasons_to_leave_out(logs)
    usable = [log for log in logs if log.name not in why_not]
    ledger = _ledger(usable, sorted({host for log in logs for host in log.hosts}))
    status = ScanStatus()
    # Every host was meant to be tested, and the one that was not may be the bad one.
    spec = spec.model_copy(update={"max_untested": 0})
    failed = [log for log in logs if log.name in why_not and log.result.speaks_against_its_nodes]
    outcome.conclude(
        status, Evidence.of(ledger, spec), spec, lambda index: usable[index].name, _unplaced_failures(failed)
    )
    why_not |= {log.name: "it is cut off" for log in usable if log.result.reason == Code.LogTruncated}
    if left_out := [*unusable, *(f"{name}: {why}" for name, why in why_not.items())]:
        message = f"{counted(len(left_out), 'log')} of {len(unusable) + len(logs)} could not be used"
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


def _without_smoke_tests(logs: list[Log]) -> list[Log]:
    """Drops each pass that the same hosts repeated with larger sizes. It would vouch for a host that is slow there."""
    largest: dict[tuple[str, frozenset[str]], int] = defaultdict(int)
    for log in logs:
        largest[log.kind, frozenset(log.hosts)] = max(largest[log.kind, frozenset(log.hosts)], log.largest)
    return [
        log
        for log in logs
        if log.result.phase != "Passed" or 4 * log.largest >= largest[log.kind, frozenset(log.hosts)]
    ]


def _reasons_to_leave_out(logs: list[Log]) -> dict[str, str]:
    """Returns why each log that cannot be used is left out.

    With no expected figure, a pass needs a test of other hosts to be compared with. Tests that share a host may all
    be slow because of it.
    """
    teams: dict[str, set[frozenset[str]]] = defaultdict(set)
    for log in (log for log in logs if log.result.busbw):
        teams[log.setup].add(frozenset(log.hosts))
    share_a_host = {setup for setup, own in teams.items() if frozenset.intersection(*own)}
    speeds: dict[tuple[str, int], list[float]] = defaultdict(list)
    for log in logs:
        speeds[log.kind, log.largest] += [log.result.busbw] if log.result.busbw else []
    best: dict[str, float] = defaultdict(float)
    for (kind, _), own in speeds.items():
        best[kind] = max(best[kind], median(own or [0]))
    reasons = {}
    for log in logs:
        is_unjudged = log.result.phase == "Passed" and not log.result.bandwidth_judged
        if len(log.hosts) < 2:
            reasons[log.name] = f"it names {'one host' if log.hosts else 'no hosts'}"
        elif is_unjudged and log.setup in share_a_host:
            reasons[log.name] = "no log of other hosts has its collective, ranks, largest size, GPU, NCCL and variables"
        elif is_unjudged and median(speeds[log.kind, log.largest] or [0]) < _SHARE_OF_OTHER_SIZES * best[log.kind]:
            reasons[log.name] = "the logs with its largest size are far slower than those with another"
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
