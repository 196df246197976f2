"""Fleets with made-up faults, scanned by the real loop."""

import random
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from math import inf

from ncclbench.api.resource import ObjectMeta
from ncclbench.api.result import Finding
from ncclbench.api.scan import NcclScan, ScanSpec, ScanStatus
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.local import LocalExecutor
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Decision, Start

EXPECTED = 368.0
# The shares of it at which docs/verdicts.md says that a benchmark fails, and warns.
_FAILS_BELOW = 0.72
_WARNS_BELOW = 0.88
_WARNING = Finding(code="BelowExpected", severity="warning", message="It is somewhat slow.")
_SETTINGS = Settings()
_DEVICES = {"nvidia.com/gpu": 8.0, "vpc.amazonaws.com/efa": 32.0}
_DOMAIN = "example.com/leaf"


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

    def play(self, names: list[str], chance: random.Random) -> PairResult:
        members = list(map(number, names))
        domains = {self.domains[member] for member in members}
        faulty = [member for member in members if member in self.speeds and chance.random() < self.duty]
        self.struck.update(faulty)
        shares = [self.speeds[member] for member in faulty]
        shares.append(chance.uniform(0.3, 0.8) if chance.random() < self.congestion else 1)
        share = min(shares + [self.uplinks.get(domain, 1) for domain in domains if len(domains) > 1])
        self.outage_after -= 1
        if not share or -self.outage_lasts <= self.outage_after < 0 or chance.random() < self.one_offs:
            if chance.random() < 0.5:
                return PairResult(names, "Failed", "IbRetryExceeded")
            return PairResult(names, "Error", "Timeout")
        busbw = round(EXPECTED * self.level * share * chance.gauss(1, self.noise), 1)
        if self.judged and busbw < EXPECTED * _FAILS_BELOW:
            return PairResult(names, "Failed", "LowBandwidth", bandwidth_judged=True, busbw=busbw)
        findings = [_WARNING] if self.judged and busbw < EXPECTED * _WARNS_BELOW else []
        expected = EXPECTED if self.judged else None
        return PairResult(names, "Passed", "Completed", "", self.judged, busbw, expected, findings=findings)

    def scan(
        self, chance: random.Random, spec: ScanSpec | None = None, waves: float = inf
    ) -> tuple[ScanStatus, Ledger, list[int]]:
        """Also returns, for each wave, the most tests that one node ran in it. `waves` cuts the scan short."""
        asked = (spec or ScanSpec()).model_copy(update={"topology_key": _DOMAIN})
        scan = NcclScan(metadata=ObjectMeta(name="scan", uid="12345"), spec=asked)
        labels = {"node.kubernetes.io/instance-type": "p5.48xlarge"}
        nodes = [Node(name(at), labels | {_DOMAIN: domain}, _DEVICES) for at, domain in enumerate(self.domains)]
        executor = _Executor(self, nodes, chance, scan, waves)
        executor.run(scan, _SETTINGS)
        assert executor.ledger
        turns: dict[int, Counter[int]] = defaultdict(Counter)
        for trial in executor.ledger.trials:
            turns[trial.wave].update(trial.members)
        return scan.status, executor.ledger, [max(own.values()) for own in turns.values()]


class _Executor(LocalExecutor):
    def __init__(self, fleet: Fleet, nodes: list[Node], chance: random.Random, scan: NcclScan, waves: float) -> None:
        def measure(test: Start) -> PairResult:
            names = [node.name for node in test.nodes]
            # These fleets have no parts, so the checks that look for one find nothing.
            return PairResult(names, "Passed", "Completed") if test.checks else fleet.play(names, chance)

        super().__init__(nodes, measure)
        self._scan = scan
        self._waves = waves

    async def save(self, decision: Decision) -> None:
        await super().save(decision)
        if self.ledger and self.ledger.trials and self.ledger.trials[-1].wave > self._waves:
            self._scan.spec.cancel = True


def name(index: int) -> str:
    """Returns a node's name. A scan sorts its nodes by name, and these sort as their numbers do."""
    return f"n{index:05}"


def number(node: str) -> int:
    return int(node[1:])


def in_domains(nodes: int, size: int) -> list[str]:
    return [f"leaf-{index * max(nodes // size, 1) // nodes:03}" for index in range(nodes)]


def accused(status: ScanStatus) -> set[int]:
    return {number(node.name) for node in status.bad_nodes or ()}
