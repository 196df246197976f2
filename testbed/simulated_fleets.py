"""Fleets with made-up faults, scanned by the real planning code."""

import random
from collections import Counter
from dataclasses import dataclass, field
from math import inf

from ncclbench.api.scan import ScanSpec, ScanStatus
from ncclbench.scan import outcome, rounds
from ncclbench.scan.evidence.ledger import Ledger, Member, Trial

EXPECTED = 368.0
# The shares of it at which docs/verdicts.md says that a benchmark fails, and warns.
_FAILS_BELOW, _WARNS_BELOW = 0.72, 0.88


@dataclass
class Fleet:
    domains: list[str]
    """Each node's."""
    speeds: dict[int, float] = field(default_factory=dict)
    """The share that each bad node reaches; 0 crashes."""
    uplinks: dict[str, float] = field(default_factory=dict)
    """The same for traffic that leaves a domain."""
    level: float = 1
    noise: float = 0.02
    one_offs: float = 0.002
    judged: bool = True
    outage_after: float = inf
    """From this many tests on, every one crashes."""
    outage_lasts: float = inf
    congestion: float = 0
    """The share of tests that other traffic slows by a fifth or more."""
    duty: float = 1
    """The share of its tests in which a bad node's fault shows."""
    struck: set[int] = field(default_factory=set)
    """The bad nodes whose fault has shown."""

    def play(self, trial: Trial, chance: random.Random) -> None:
        domains = {self.domains[member] for member in trial.members}
        faulty = [member for member in trial.members if member in self.speeds and chance.random() < self.duty]
        self.struck.update(faulty)
        shares = [self.speeds[member] for member in faulty]
        shares.append(chance.uniform(0.3, 0.8) if chance.random() < self.congestion else 1)
        share = min(shares + [self.uplinks.get(domain, 1) for domain in domains if len(domains) > 1])
        self.outage_after -= 1
        if not share or -self.outage_lasts <= self.outage_after < 0 or chance.random() < self.one_offs:
            trial.state, trial.reason = ("Failed", "IbRetryExceeded") if chance.random() < 0.5 else ("Error", "Timeout")
            return
        trial.busbw = round(EXPECTED * self.level * share * chance.gauss(1, self.noise), 1)
        if self.judged and trial.busbw < EXPECTED * _FAILS_BELOW:
            trial.state, trial.reason = "Failed", "LowBandwidth"
        elif self.judged and trial.busbw < EXPECTED * _WARNS_BELOW:
            trial.state, trial.reason = "Passed", "BelowExpected"
        else:
            trial.state, trial.reason = "Passed", ""

    def ledger(self) -> Ledger:
        members = [Member(f"n{index}", "p5.48xlarge", domain) for index, domain in enumerate(self.domains)]
        return Ledger(members, all_judged=self.judged)

    def scan(
        self, chance: random.Random, spec: ScanSpec | None = None, waves: float = inf
    ) -> tuple[ScanStatus, Ledger, list[int]]:
        """Also returns, for each wave, the most tests that one node ran in it. `waves` cuts the scan short."""
        ledger, status, spec = self.ledger(), ScanStatus(), spec or ScanSpec()
        turns: list[int] = []
        while len(turns) < waves and (planned := rounds.next_trials(ledger, spec)):
            ledger.trials += planned
            turns.append(max(Counter(member for trial in planned for member in trial.members).values()))
            for trial in planned:
                self.play(trial, chance)
        outcome.conclude(status, ledger, spec, str, None)
        return status, ledger, turns


def in_domains(nodes: int, size: int) -> list[str]:
    return [f"leaf-{index * max(nodes // size, 1) // nodes:03}" for index in range(nodes)]


def accused(status: ScanStatus) -> set[int]:
    return {int(node.name[1:]) for node in status.bad_nodes or ()}
