"""Scans whose results a test dictates, through the real loop."""

from ncclbench.api import documents
from ncclbench.api.resource import ObjectMeta
from ncclbench.api.scan import NcclScan, ScanSpec, ScanStatus
from ncclbench.scan import outcome
from ncclbench.scan.evidence.ledger import Ledger, Member
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.local import LocalExecutor
from ncclbench.scan.pair_result import PairResult
from tests.specs import SETTINGS, node

HEALTHY = {"phase": "Passed", "busbw": 400, "latency_us": 30, "others": {"alltoall": 80}, "bandwidth_judged": True}


def scanned(play, nodes=8, ledger=None, **spec):
    """`play` gets each test's number, its nodes and the ledger, and returns what differs from a healthy result."""
    ledger = ledger or Ledger([Member(f"n{index}", "p5") for index in range(nodes)])
    spec = {"template": {"spec": {"checks": []}}} | spec
    scan = NcclScan(metadata=ObjectMeta(name="s", uid="12345"), spec=documents.parse(ScanSpec, spec))

    def measure(test):
        now = executor.ledger
        names = [each.name for each in test.nodes]
        return PairResult(names, **HEALTHY | (play(test.trial, now.trials[test.trial].members, now) or {}))

    executor = LocalExecutor([node(member.name) for member in ledger.members], measure)
    executor.ledger = ledger
    executor.run(scan, SETTINGS)
    return scan.status, executor.ledger


def of_node(node, result):
    return lambda _, members, __: result if node in members else None


def concluded(ledger, ending=None, follow_ups=None, **spec):
    status, asked = ScanStatus(), documents.parse(ScanSpec, spec)
    outcome.conclude(status, Evidence.of(ledger, asked), asked, str, ending, follow_ups)
    return status
