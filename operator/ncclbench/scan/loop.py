"""The one loop of a scan. An executor starts its tests: as benchmarks in a cluster, or in any other way."""

from dataclasses import replace
from typing import Protocol

from ncclbench.api.errors import PlanError
from ncclbench.api.scan import NcclScan
from ncclbench.platforms.settings import Settings
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.protocol import Decision, Observation, Start
from ncclbench.scan.state_machine import decide


class Executor(Protocol):
    async def observe(self, ledger: Ledger | None, complete: bool = False) -> Observation:
        """Returns the tests and the nodes as they are now. With `complete`, it may take no short cut."""

    async def start(self, tests: list[Start]) -> dict[str, PlanError]:
        """Starts the tests, and returns by name those that it could not."""

    async def save(self, decision: Decision) -> None:
        """Stores the status and the ledger, where they must outlive the process."""

    async def delete(self, names: list[str]) -> None:
        """Ends these tests if they are running, and forgets them."""


async def step(scan: NcclScan, ledger: Ledger | None, executor: Executor, settings: Settings) -> Decision:
    """Observes, decides, acts and saves, once each. A test's result is saved before the test is deleted."""
    seen = await executor.observe(ledger)
    decision = decide(scan, ledger, seen, settings)
    if decision.start and (not_started := await executor.start(decision.start)):
        seen = replace(await executor.observe(decision.ledger, complete=True), not_started=not_started)
        decision = decide(scan.model_copy(update={"status": decision.status}), decision.ledger, seen, settings)
    scan.status = decision.status
    await executor.save(decision)
    await executor.delete(decision.delete)
    return decision
