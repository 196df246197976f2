"""The reconcile of an NcclScan: one step of the scan's loop, with NcclBenchmarks as its tests."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from math import inf

from ncclbench.api import conditions, status_size, stored
from ncclbench.api.base import Json
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError, PlanError
from ncclbench.api.names import GUARD_LABEL, SCAN_LABEL
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import common, keeping, node_writes, status_store
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import StatusStore
from ncclbench.scan import loop, state_machine
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.pair_result import PairResult, may_have_lost_a_node
from ncclbench.scan.protocol import Decision, Observation, Start
from ncclbench.scan.selection import waiting

# So that one pass stays short, and its results are saved as they come.
_STARTS_PER_PASS = 200
_SMALL_SCAN = 16


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    store = await status_store.load(runtime, NcclScan, key)
    if not store:
        return None
    scan = store.resource
    ledger = Ledger.unpack(scan.status.ledger) if scan.status.ledger else None
    executor = _Benchmarks(runtime, store, scan)
    async with nullcontext() if ledger or scan.status.finished else runtime.beginning:
        pause = (await loop.step(scan, ledger, executor, runtime.settings)).requeue_after
    if scan.status.finished:
        runtime.inventories.pop(scan.metadata.uid, None)
        return await common.expire(runtime, scan, scan.spec.ttl_seconds_after_finished, scan.status.finished_at)
    if pause and await executor.must_watch_for_work():
        return min(pause, state_machine.WAIT_SECONDS)
    return pause


@dataclass
class _Benchmarks:
    """The operator's executor."""

    runtime: Runtime
    store: StatusStore[NcclScan]
    scan: NcclScan

    async def observe(self, ledger: Ledger | None, complete: bool = False) -> Observation:
        if self.scan.status.finished:
            return Observation(now(), {}, await self._all_tests())
        if not ledger:
            return await self._observe_before_beginning()
        inventory = self.runtime.inventory
        moment = now()
        is_complete = complete or state_machine.needs_a_complete_look(self.scan, ledger, moment)
        if is_complete or len(ledger.members) > _SMALL_SCAN:
            results = await self._all_tests()
        else:
            results = await self._started_tests(ledger)
        needs_pods = is_complete or any(trial.state == "planned" for trial in ledger.trials)
        needs_pods = needs_pods or any(may_have_lost_a_node(each.phase, each.reason) for each in results.values())
        has_broken_tests = any(trial.state == "Error" for trial in ledger.trials)
        return Observation(
            now=moment,
            nodes={node.name: node for node in await inventory.nodes(fresh=is_complete and has_broken_tests)},
            results=results,
            is_complete=is_complete,
            busy=await inventory.busy(self.scan.metadata.uid) if needs_pods else set(),
            wanted=await self._nodes_wanted_by_work(ledger),
            ignored_fields=self.store.ignored_fields,
            most_starts=_STARTS_PER_PASS,
            holds_workers=True,
        )

    async def _observe_before_beginning(self) -> Observation:
        inventory = self.runtime.inventory
        is_first_look = not self.scan.status.phase
        others = await self._other_scans()
        nodes = await inventory.nodes(fresh=is_first_look)
        if is_first_look:
            holders = await inventory.holders_now(waiting.nodes_that_matter(self.scan, others))
        else:
            holders = await inventory.holders()
        return Observation(
            now=now(),
            nodes={node.name: node for node in nodes},
            busy=set(holders),
            other_scans=others,
            holders=holders,
            invalid_spec=self.store.invalid_spec,
            ignored_fields=self.store.ignored_fields,
        )

    async def _other_scans(self) -> list[NcclScan]:
        """Returns the scans that have begun and not finished."""
        found = []
        for namespace in self.runtime.settings.namespaces:
            async for body in self.runtime.kube.each(NcclScan.path(namespace)):
                if body["status"].get("ledger"):
                    with suppress(InputError):  # it will end by itself
                        found.append(stored.parse(NcclScan, body))
        return found

    async def _started_tests(self, ledger: Ledger) -> dict[str, PairResult]:
        """Reads them singly. For a list by label the API server may read every benchmark of the namespace."""
        metadata = self.scan.metadata
        results = {}
        for indexes in ledger.tests_by_start("started"):
            name = state_machine.test_name(self.scan, ledger, indexes[0])
            body = await self.runtime.kube.get(NcclBenchmark.path(metadata.namespace, name))
            if body and body["metadata"].get("labels", {}).get(SCAN_LABEL) == metadata.uid:
                results[name] = await self._result(body)
        return results

    async def _all_tests(self) -> dict[str, PairResult]:
        metadata = self.scan.metadata
        path = NcclBenchmark.path(metadata.namespace)
        bodies = self.runtime.kube.each(path, labelSelector=f"{SCAN_LABEL}={metadata.uid}")
        return {body["metadata"]["name"]: await self._result(body) async for body in bodies}

    async def _result(self, body: Json) -> PairResult:
        status = (await status_store.restored(self.runtime, NcclBenchmark, body))["status"]
        # The largest parts, of which a scan needs none or only the first.
        unread = {"conditions", "nodes"}
        if self.scan.status.software or status.get("phase") not in ("Passed", "Failed"):
            unread |= {"software", "resolved"}
        brief = {name: value for name, value in status.items() if name not in unread}
        brief["runs"] = [run | {"rows": None} for run in status.get("runs", ())]
        nodes = body["spec"].get("placement", {}).get("nodeNames", [])
        if status.get("inventory") and not self.scan.status.finished:
            self.runtime.inventories.setdefault(self.scan.metadata.uid, {}).update(status["inventory"])
        return PairResult.of(stored.parse(BenchmarkStatus, brief), nodes)

    async def must_watch_for_work(self) -> bool:
        """Work preempts a guard's test, except one that holds a claim: the scheduler does not preempt for those."""
        return GUARD_LABEL in (self.scan.metadata.labels or ()) and await self.runtime.inventory.uses_dra()

    async def _nodes_wanted_by_work(self, ledger: Ledger) -> set[str]:
        inventory = self.runtime.inventory
        if not await self.must_watch_for_work() or not (pods := await inventory.waiting_work()):
            return set()
        names = {member.name for member in ledger.members}
        nodes = [node for node in await inventory.nodes() if node.name in names]
        usable = [node.name for node in nodes if any(pod.could_use(node) for pod in pods)]
        holders = await inventory.holders_now(usable) if usable else {}
        uid = self.scan.metadata.uid
        # A pod with a claim counts as holding all GPUs.
        return {
            name for name in usable if any(each.scan_uid == uid and each.gpus == inf for each in holders.get(name, ()))
        }

    async def start(self, tests: list[Start]) -> dict[str, PlanError]:
        not_started: dict[str, PlanError] = {}
        for index, test in enumerate(tests):
            try:
                await self._create(test)
            except PlanError as error:  # the nodes have changed since the scan began
                not_started[test.name] = error
            except ApiError as error:
                if "unknown field" in str(error):
                    await self.store.report_outdated_crd(error)
                if not error.is_refusal:
                    raise
                refusal = PlanError(Code.BenchmarkRefused, f"The cluster refuses the scan's benchmarks: {error}")
                return not_started | {each.name: refusal for each in tests[index:]}
        return not_started

    async def _create(self, test: Start) -> None:
        scan = self.scan
        spec = test.benchmark_in_a_cluster(scan, self.runtime.settings)
        own = scan.spec.template.metadata if scan.spec.template else None
        asked = self.store.with_unknown_fields(spec.dump(), "template")
        await self.runtime.kube.create(common.child(scan, "NcclBenchmark", test.name, SCAN_LABEL, own, asked))

    async def save(self, decision: Decision) -> None:
        scan = self.scan
        status = scan.status
        before = self.store.saved
        if status.finished and not before.get("finishedAt"):
            await self._act_on_outcome(decision.ledger)
        elif decision.ledger:
            status.ledger = decision.ledger.pack()
        await self.store.save(conditions.of_result(status), status_size.fitted_scan)
        if before.get("reason") != status.reason:
            warning = status.phase in ("Failed", "Error")
            await self.runtime.announce(scan, status.reason or "", status.message or "", warning=warning)
            await node_writes.announce_bad_nodes(self.runtime, scan)

    async def _act_on_outcome(self, ledger: Ledger | None) -> None:
        status = self.scan.status
        notes = await node_writes.mark_and_record(self.runtime, self.scan, ledger or Ledger([]))
        notes += await keeping.record_scan(self.runtime, self.scan, ledger or Ledger([]))
        status.findings = [*(status.findings or ()), *(each.finding for each in notes)] or None
        with common.noting_a_refusal(status):
            await keeping.archive(self.runtime, self.scan)
        with common.noting_a_refusal(status):
            await common.save_details(self.runtime, self.scan)

    async def delete(self, names: list[str]) -> None:
        for name in names:
            await self.runtime.kube.delete(NcclBenchmark.path(self.scan.metadata.namespace, name), None)
