"""The reconcile of an NcclScan. A test is in the ledger before its benchmark is made, and its result before it goes."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from ncclbench.api import conditions, documents
from ncclbench.api.base import Json, seconds
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.errors import InputError, PlanError
from ncclbench.api.names import SCAN_LABEL
from ncclbench.api.result import EXIT_CODES
from ncclbench.api.scan import MAX_NODES, NcclScan
from ncclbench.api.spec import Metadata
from ncclbench.controllers import marking, reconciling, stored
from ncclbench.controllers.kube import ApiError
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.fleet import outcome, roster, rounds, tracking
from ncclbench.fleet.ledger import FINAL_ROUND, Ledger, Trial
from ncclbench.verdict import fitting, obstacles
from ncclbench.verdict.notes import Note, note

# So that one pass stays short, and its results are saved as they come.
_STARTS_PER_PASS = 200
_RESYNC_SECONDS, _WAIT_SECONDS = 15, 3
_CANCELLED = note("Error", "Cancelled", "The scan was cancelled through spec.cancel")
_TIMEOUT = note("Error", "Timeout", "The scan had not finished at its timeout", "Raise spec.timeout or maxParallel.")


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    scan, invalid = await reconciling.load(runtime, NcclScan, key, {})
    return await _Pass(runtime, scan, scan.status.dump()).run(invalid) if scan else None


@dataclass
class _Pass:
    runtime: Runtime
    scan: NcclScan
    saved: Json
    ledger: Ledger = field(default_factory=lambda: Ledger([]))
    children: dict[str, Json] = field(default_factory=dict)
    """The status of each benchmark, by name."""

    async def run(self, invalid: Note | None) -> float | None:
        scan, status, pause = self.scan, self.scan.status, None
        if status.ledger or status.finished:
            self.ledger = Ledger.unpack(status.ledger) if status.ledger else self.ledger
            await self._read_children()
        if not status.finished:
            try:
                pause = await self._advance(invalid)
            except PlanError as error:
                await self._finish(note("Error", error.reason, str(error)))
        await self._save()
        await self._clean_up()
        if status.finished:
            return await reconciling.expire(
                self.runtime, scan, scan.spec.ttl_seconds_after_finished, status.finished_at
            )
        return pause

    def _name(self, index: int) -> str:
        return tracking.benchmark_name(self.scan.metadata, index)

    async def _read_children(self) -> None:
        path, own = NcclBenchmark.path(self.scan.metadata.namespace), f"{SCAN_LABEL}={self.scan.metadata.uid}"
        async for body in self.runtime.kube.each(path, labelSelector=own):
            status = body["status"]
            if not self.scan.status.software and status.get("phase") in ("Passed", "Failed") and self.ledger.trials:
                first = documents.parse(BenchmarkStatus, status)
                self.scan.status.software, self.scan.status.pair = first.software, first.resolved
            self.children[body["metadata"]["name"]] = tracking.essentials(status)

    async def _advance(self, invalid: Note | None) -> float | None:
        spec, status = self.scan.spec, self.scan.status
        await self._record()
        left = seconds(spec.timeout) - (now() - (self.scan.metadata.creation_timestamp or now())).total_seconds()
        if ending := invalid or (_CANCELLED if spec.cancel else _TIMEOUT if left <= 0 else None):
            await self._finish(ending)
            return None
        if not status.ledger and not await self._begin():
            return _WAIT_SECONDS
        ledger = self.ledger
        running = any(trial.state == "started" for trial in ledger.trials)
        # Errors come sooner than results, so those still running may yet pass.
        if (shared := rounds.shared_setup_error(ledger)) and not running:
            message = "Several pairs ended alike and none passed, so no node is accused"
            await self._finish(note("Error", shared, f"{message}: {ledger.messages.get(shared, shared)}"))
            return None
        if not any(trial.is_open for trial in ledger.trials):
            if not (planned := rounds.next_trials(ledger, spec)):
                await self._finish(None)
                return None
            ledger.trials += planned
            await self._save()
        due = [] if shared else rounds.startable(ledger, spec.max_parallel or MAX_NODES)
        for index in due[:_STARTS_PER_PASS]:
            await self._start(index, ledger.trials[index])
        is_behind = any(ledger.trials[index].state != "started" for index in due) and not status.finished
        return 0.1 if is_behind else min(left, _RESYNC_SECONDS)

    async def _begin(self) -> bool:
        scan, inventory = self.scan, self.runtime.inventory
        nodes = await inventory.nodes(fresh=not scan.status.phase)
        members = roster.members(scan.spec, nodes, await inventory.busy(scan.metadata.uid), self.runtime.settings)
        names = {member.name for member in members}
        if await self._is_behind_another(names) or names & await inventory.held_by_scans():
            message = "An earlier scan covers some of these nodes; this one starts when that has ended."
            scan.status.phase, scan.status.reason, scan.status.message = "Pending", "WaitingForScan", message
            return False
        self.ledger, scan.status.started_at = Ledger(members), now()
        return True

    async def _is_behind_another(self, names: set[str]) -> bool:
        def age(scan: NcclScan) -> tuple[bool, str, str]:
            return not scan.status.ledger, str(scan.metadata.creation_timestamp), str(scan.metadata.uid)

        nodes, settings = await self.runtime.inventory.nodes(), self.runtime.settings
        for namespace in settings.namespaces:
            async for body in self.runtime.kube.each(NcclScan.path(namespace)):
                if body["status"].get("phase") not in EXIT_CODES:
                    with suppress(InputError):  # it will end by itself
                        other = documents.parse(NcclScan, body)
                        covered = (
                            node.name for pool in roster.pools(other.spec, nodes, settings) for node in pool.nodes
                        )
                        if age(other) < age(self.scan) and not names.isdisjoint(covered):
                            return True
        return False

    async def _record(self) -> None:
        for index, trial in enumerate(self.ledger.trials):
            if trial.is_open:
                status = self.children.get(self._name(index))
                tracking.record(self.ledger, trial, status)
                if status and tracking.may_have_lost_a_node(status):
                    await self._has_lost_a_node(trial)

    async def _has_lost_a_node(self, trial: Trial) -> bool:
        spec, inventory = self.scan.spec, self.runtime.inventory
        names = {self.ledger.members[index].name for index in trial.members}
        nodes = [node for node in await inventory.nodes() if node.name in names]
        # Whoever took a node after a test had run and failed is no excuse for that.
        looks_at_pods = spec.idle_only and (trial.is_open or trial.is_void)
        busy = await inventory.busy(self.scan.metadata.uid) if looks_at_pods else set()
        placement = roster.placement_on(spec, nodes, self.runtime.settings)
        return tracking.drop_if_unavailable(self.ledger, trial, {node.name: node for node in nodes}, busy, placement)

    async def _start(self, index: int, trial: Trial) -> None:
        if await self._has_lost_a_node(trial):
            return
        scan, names = self.scan, {self.ledger.members[member].name for member in trial.members}
        nodes = [node for node in await self.runtime.inventory.nodes() if node.name in names]
        try:
            spec = roster.benchmark_for(scan.spec, nodes, self.runtime.settings, final=trial.round == FINAL_ROUND)
        except PlanError as error:  # the nodes have changed since the scan began
            trial.state, trial.reason = "dropped", error.reason
            return
        pods = spec.pod_metadata or Metadata()
        spec.pod_metadata = pods.model_copy(
            update={"labels": (pods.labels or {}) | {SCAN_LABEL: str(scan.metadata.uid)}}
        )
        own = scan.spec.template.metadata if scan.spec.template else None
        try:
            await self.runtime.kube.create(
                reconciling.child(scan, "NcclBenchmark", self._name(index), SCAN_LABEL, own, spec.dump())
            )
        except ApiError as error:
            if not error.is_refusal:
                raise
            raise PlanError("BenchmarkRefused", f"The cluster refuses the scan's benchmarks: {error}") from error
        trial.state = "started"

    async def _finish(self, ending: Note | None) -> None:
        scan, status = self.scan, self.scan.status
        outcome.conclude(status, self.ledger, scan.spec, self._name, ending)
        status.finished_at = now()
        notes = await marking.mark(self.runtime, scan)
        spent = map(self._name, tracking.spent(self.ledger, scan.spec))
        status.kept = tracking.evidence(status, self.ledger, self._name, self.children.keys() - spent) or None
        if fitting.size_of(status) > fitting.MAX_STATUS_BYTES:
            try:
                status.details_ref = await stored.save(
                    self.runtime.kube, scan, "details", json.dumps(status.dump()).encode()
                )
            except ApiError as error:
                if not error.is_refusal:
                    raise
                notes.append(obstacles.not_saved(str(error)))
        status.findings = [*(status.findings or ()), *(each.finding for each in notes)] or None

    async def _save(self) -> None:
        scan, status, before = self.scan, self.scan.status, self.saved
        if status.started_at and not status.finished:
            outcome.show_progress(status, self.ledger, scan.spec)
            status.ledger = self.ledger.pack()
        claims = conditions.of_result(status)
        self.saved = await reconciling.save(self.runtime, scan, status, before, claims, fitting.fitted_scan)
        if before.get("reason") != status.reason:
            warning = status.phase in ("Failed", "Error")
            await self.runtime.announce(scan, status.reason or "", status.message or "", warning=warning)
            await marking.announce(self.runtime, scan)

    async def _clean_up(self) -> None:
        status, path = self.scan.status, partial(NcclBenchmark.path, self.scan.metadata.namespace)
        if status.finished:
            started = {self._name(index) for index, trial in enumerate(self.ledger.trials) if trial.state == "started"}
            spent = (self.children.keys() | started) - {*(status.kept or ())}
        else:
            spent = self.children.keys() & map(self._name, tracking.spent(self.ledger, self.scan.spec))
        for name in spent:
            await self.runtime.kube.delete(path(name), None)
