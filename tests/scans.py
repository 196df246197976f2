"""Scans whose results a test dictates."""

from ncclbench.api import documents
from ncclbench.api.scan import ScanSpec, ScanStatus
from ncclbench.scan import outcome, rounds
from ncclbench.scan.evidence.ledger import Ledger, Member


def scanned(play, nodes=8, ledger=None, **spec):
    """`play` gets each test's number, its nodes and the ledger, and returns what differs from a healthy result."""
    ledger = ledger or Ledger([Member(f"n{index}", "p5") for index in range(nodes)])
    asked, status = documents.parse(ScanSpec, spec), ScanStatus()
    while planned := rounds.next_trials(ledger, asked):
        for trial in planned:
            result = {"state": "Passed", "busbw": 400, "latency_us": 30, "others": {"alltoall": 80}}
            for name, value in (result | (play(len(ledger.trials), trial.members, ledger) or {})).items():
                setattr(trial, name, value)
            ledger.trials.append(trial)
    outcome.conclude(status, ledger, asked, str, None)
    return status, ledger


def of_node(node, result):
    return lambda _, members, __: result if node in members else None
