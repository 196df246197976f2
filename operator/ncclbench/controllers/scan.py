"""The reconcile of an NcclScan. A test is in the ledger before its benchmark is made, and its result before it goes."""

from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from math import inf

from ncclbench.api import conditions, status_size, stored
from ncclbench.api.base import Json, counted, seconds
from ncclbench.api.benchmark import BenchmarkStatus, NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError, PlanError
from ncclbench.api.names import GUARD_LABEL, SCAN_LABEL
from ncclbench.api.result import is_finished
from ncclbench.api.scan import MAX_NODES, NcclScan, NodeOutcome
from ncclbench.api.spec import BenchmarkSpec, Metadata
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import common, health, marking, status_store
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import StatusStore
from ncclbench.findings.finding import OutcomeFinding, finding, finding_of, make_finding
from ncclbench.scan import outcome, rounds, tracking
from ncclbench.scan.evidence.ledger import FINAL_ROUND, Ledger, Trial
from ncclbench.scan.evidence.rule import Evidence
from ncclbench.scan.follow_ups import FollowUps
from ncclbench.scan.selection import node_selection, pair_spec, waiting

# So that one pass stays short, and its results are saved as they come.
_STARTS_PER_PASS = 200
_SMALL_SCAN = 16
_RESYNC_SECONDS, _WAIT_SECONDS = 15, 3
_WARNINGS_OF_PAIRS = (Code.FewerAdapters, Code.NoFastFabric, Code.UnknownVariable, Code.UnusedExpectation)
_CANCELLED = finding(Code.Cancelled, "The scan was cancelled through spec.cancel")
_TIMEOUT = finding(
    Code.Timeout, "The scan had not finished at its timeout", remedy="Raise spec.timeout or maxParallel."
)


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    store = await status_store.load(runtime, NcclScan, key)
    return store.requeue_after(await _Pass(runtime, store, store.resource).run()) if store else None


@dataclass
class _Pass:
    runtime: Runtime
    store: StatusStore[NcclScan]
    scan: NcclScan
    ledger: Ledger = field(default_factory=lambda: Ledger([]))
    children: dict[str, Json] = field(default_factory=dict)
    """The status of each benchmark, by name."""
    has_all_children: bool = False
    following: int = 0
    """The follow-ups that are running."""
    wanted: set[str] = field(default_factory=set)
    """The nodes that it must let go for somebody's work."""

    async def run(self) -> float | None:
        scan, status, pause = self.scan, self.scan.status, None
        if status.ledger or status.finished:
            self.ledger = Ledger.unpack(status.ledger) if status.ledger else self.ledger
            is_small = not status.finished and len(self.ledger.members) <= _SMALL_SCAN
            await (self._read_started_tests() if is_small else self._read_children())
        if not status.finished:
            try:
                pause = await self._advance()
                if pause and await self._must_watch_for_work():
                    pause = min(pause, _WAIT_SECONDS)
            except PlanError as error:
                await self._finish(finding_of(error))
        await self._save()
        await self._clean_up()
        if status.finished:
            return await common.expire(self.runtime, scan, scan.spec.ttl_seconds_after_finished, status.finished_at)
        return pause

    def _name(self, index: int) -> str:
        return tracking.benchmark_name(self.scan.metadata, index)

    async def _read_started_tests(self) -> None:
        """For a list by label the API server may read every benchmark of the namespace, and a guard has many scans."""
        metadata = self.scan.metadata
        names = (self._name(index) for index, trial in enumerate(self.ledger.trials) if trial.state == "started")
        for name in names:
            body = await self.runtime.kube.get(NcclBenchmark.path(metadata.namespace, name))
            if body and body["metadata"].get("labels", {}).get(SCAN_LABEL) == metadata.uid:
                await self._note_child(body)

    async def _read_children(self) -> None:
        if self.has_all_children:
            return
        path, own = NcclBenchmark.path(self.scan.metadata.namespace), f"{SCAN_LABEL}={self.scan.metadata.uid}"
        async for body in self.runtime.kube.each(path, labelSelector=own):
            await self._note_child(body)
        self.has_all_children = True

    async def _note_child(self, body: Json) -> None:
        status = (await status_store.restored(self.runtime, NcclBenchmark, body))["status"]
        if not self.scan.status.software and status.get("phase") in ("Passed", "Failed") and self.ledger.trials:
            first = stored.parse(BenchmarkStatus, status)
            self.scan.status.software, self.scan.status.pair = first.software, first.resolved
        nodes = body["spec"].get("placement", {}).get("nodeNames", [])[:2]
        self.children[body["metadata"]["name"]] = tracking.essentials(status) | {"nodes": nodes}

    async def _must_watch_for_work(self) -> bool:
        """Work preempts a guard's test, except one that holds a claim: the scheduler does not preempt for those."""
        return GUARD_LABEL in (self.scan.metadata.labels or ()) and await self.runtime.inventory.uses_dra()

    async def _nodes_wanted_by_work(self) -> set[str]:
        inventory = self.runtime.inventory
        if not await self._must_watch_for_work() or not (pods := await inventory.waiting_work()):
            return set()
        names = {member.name for member in self.ledger.members}
        nodes = [node for node in await inventory.nodes() if node.name in names]
        usable = [node.name for node in nodes if any(pod.could_use(node) for pod in pods)]
        holders = await inventory.holders_now(usable) if usable else {}
        uid = self.scan.metadata.uid
        # A pod with a claim counts as holding all GPUs.
        return {
            name for name in usable if any(each.scan_uid == uid and each.gpus == inf for each in holders.get(name, ()))
        }

    async def _advance(self) -> float | None:
        self.wanted = await self._nodes_wanted_by_work()
        await self._record()
        if ending := self._reason_to_stop():
            await self._finish(ending)
            return None
        if not self.scan.status.ledger and not await self._begin():
            return _WAIT_SECONDS
        if shared := rounds.shared_setup_error(self.ledger):
            return await self._stop_for_shared_error(shared)
        if not any(trial.is_open for trial in self.ledger.trials):
            await self._notice_lost_nodes()
            planned = rounds.next_trials(self.ledger, self.scan.spec)
            if not planned:
                return await self._follow_up()
            self.ledger.trials += planned
            await self._save()
        return await self._start_due_tests()

    def _seconds_left(self) -> float:
        age = now() - (self.scan.metadata.creation_timestamp or now())
        return seconds(self.scan.spec.timeout) - age.total_seconds()

    def _reason_to_stop(self) -> OutcomeFinding | None:
        # A scan that has begun had a valid spec then.
        if self.store.invalid_spec and not self.scan.status.ledger:
            return self.store.invalid_spec
        if self.scan.spec.cancel:
            return _CANCELLED
        return _TIMEOUT if self._seconds_left() <= 0 and not self._has_had_its_rounds() else None

    def _has_had_its_rounds(self) -> bool:
        trials = self.ledger.trials
        return (
            bool(trials)
            and not any(each.is_open for each in trials)
            and not rounds.next_trials(self.ledger, self.scan.spec)
        )

    async def _follow_up(self) -> float | None:
        """The verdict on the pairs stands by now, so the timeout only cuts these short."""
        await self._read_children()
        self.following = len(self._follow_ups.running())
        if self._seconds_left() > 0 and not self.wanted:
            await self._start_follow_ups()
            if self.following:
                return min(self._seconds_left(), _RESYNC_SECONDS)
        await self._finish(None)
        return None

    @property
    def _follow_ups(self) -> FollowUps:
        return FollowUps(self.scan.metadata, self.children)

    async def _start_follow_ups(self) -> None:
        spec, settings, members = self.scan.spec, self.runtime.settings, self.ledger.members
        evidence = Evidence.of(self.ledger, spec)
        if not evidence.bad and all(member.left_out != Code.NoPartner for member in members):
            return
        nodes = {node.name: node for node in await self.runtime.inventory.nodes()}
        busy = await self.runtime.inventory.busy(self.scan.metadata.uid)

        def is_free(index: int) -> bool:
            node = nodes.get(members[index].name)
            placement = pair_spec.placement_on(spec, [node] if node else [], settings)
            return not node_selection.why_unavailable(node, placement, members[index].name in busy)[0]

        most = min(spec.max_parallel or _STARTS_PER_PASS, settings.max_nodes_per_benchmark // 2 or _STARTS_PER_PASS)
        for name, team in self._follow_ups.due(evidence, spec, is_free):
            if self.following >= most:
                return
            # The nodes may have changed, or a quota be used up. Neither touches the verdict.
            with suppress(PlanError):
                if checks := pair_spec.checks_of(spec, [nodes[members[each].name] for each in team], settings):
                    await self._create(name, checks)
                    self.following += 1

    async def _stop_for_shared_error(self, reason: str) -> float | None:
        # Errors come sooner than results, so the tests still running may yet pass.
        if any(trial.state == "started" for trial in self.ledger.trials):
            return min(self._seconds_left(), _RESYNC_SECONDS)
        message = "Several pairs ended alike and none passed, so no node is accused"
        await self._finish(make_finding("Error", reason, f"{message}: {self.ledger.messages.get(reason, reason)}"))
        return None

    async def _start_due_tests(self) -> float:
        trials = self.ledger.trials
        most_nodes = self.runtime.settings.max_nodes_per_benchmark or MAX_NODES
        due = rounds.startable(self.ledger, self.scan.spec.max_parallel or MAX_NODES, most_nodes)
        for index in due[:_STARTS_PER_PASS]:
            await self._start(index, trials[index])
        is_behind = any(trials[index].state != "started" for index in due)
        return 0.1 if is_behind else min(self._seconds_left(), _RESYNC_SECONDS)

    async def _begin(self) -> bool:
        scan, inventory, is_first_look = self.scan, self.runtime.inventory, not self.scan.status.phase
        async with self.runtime.beginning:
            others = await self._other_scans()
            nodes = await inventory.nodes(is_first_look)
            few = waiting.nodes_that_matter(scan, others)
            holders = await inventory.holders_now(few) if is_first_look else await inventory.holders()
            members = node_selection.members(scan.spec, nodes, set(holders), self.runtime.settings, now())
            if wait := waiting.reason(scan, members, others, holders, now()):
                scan.status.phase, (scan.status.reason, scan.status.message) = "Pending", wait
                return False
            if self.runtime.settings.may_change_nodes:
                health.note_identities(members, nodes)
            self.ledger, scan.status.started_at = Ledger(members), now()
            await self._save()
        return True

    async def _other_scans(self) -> list[NcclScan]:
        """Those that have begun and not finished."""
        found = []
        for namespace in self.runtime.settings.namespaces:
            async for body in self.runtime.kube.each(NcclScan.path(namespace)):
                if body["status"].get("ledger"):
                    with suppress(InputError):  # it will end by itself
                        found.append(stored.parse(NcclScan, body))
        return found

    async def _record(self) -> None:
        for index, trial in enumerate(self.ledger.trials):
            if trial.is_open:
                status = self.children.get(self._name(index))
                tracking.record(self.ledger, trial, status)
                if status and (tracking.may_have_lost_a_node(status) or (self.wanted and trial.is_open)):
                    await self._has_lost_a_node(trial)

    async def _notice_lost_nodes(self) -> None:
        """A node shows as down only some time after its test has broken off."""
        trials = self.ledger.trials
        broken = [trial for trial in trials if trial.state == "Error" and trial.wave == trials[-1].wave]
        if broken:
            nodes = {node.name: node for node in await self.runtime.inventory.nodes(fresh=True)}
            tracking.leave_out_if_down(self.ledger, broken, nodes)

    async def _has_lost_a_node(self, trial: Trial) -> bool:
        spec, inventory = self.scan.spec, self.runtime.inventory
        names = {self.ledger.members[index].name for index in trial.members}
        nodes = [node for node in await inventory.nodes() if node.name in names]
        # Whoever took a node after a test had run and failed is no excuse for that.
        looks_at_pods = spec.idle_only and (trial.is_open or trial.is_void)
        busy = await inventory.busy(self.scan.metadata.uid) if looks_at_pods else set()
        busy |= self.wanted if trial.is_open else set()
        placement = pair_spec.placement_on(spec, nodes, self.runtime.settings)
        return tracking.drop_if_unavailable(self.ledger, trial, {node.name: node for node in nodes}, busy, placement)

    async def _start(self, index: int, trial: Trial) -> None:
        if await self._has_lost_a_node(trial):
            return
        scan, names = self.scan, {self.ledger.members[member].name for member in trial.members}
        nodes = [node for node in await self.runtime.inventory.nodes() if node.name in names]
        try:
            spec = pair_spec.benchmark_for(scan.spec, nodes, self.runtime.settings, final=trial.round == FINAL_ROUND)
        except PlanError as error:  # the nodes have changed since the scan began
            trial.state, trial.reason = "dropped", error.reason
            return
        await self._create(self._name(index), spec)
        trial.state = "started"

    async def _create(self, name: str, spec: BenchmarkSpec) -> None:
        scan, pods = self.scan, spec.pod_metadata or Metadata()
        spec.pod_metadata = pods.model_copy(
            update={"labels": (pods.labels or {}) | {SCAN_LABEL: str(scan.metadata.uid)}}
        )
        own = scan.spec.template.metadata if scan.spec.template else None
        asked = self.store.with_unknown_fields(spec.dump(), "template")
        try:
            await self.runtime.kube.create(common.child(scan, "NcclBenchmark", name, SCAN_LABEL, own, asked))
        except ApiError as error:
            if spec.checks is not None and 'unknown field "spec.checks"' in str(error):  # the CRD is older than we are
                await self._create(name, spec.model_copy(update={"checks": None}))
            elif error.is_refusal:
                raise PlanError(Code.BenchmarkRefused, f"The cluster refuses the scan's benchmarks: {error}") from error
            else:
                raise

    async def _finish(self, ending: OutcomeFinding | None) -> None:
        scan, status = self.scan, self.scan.status
        await self._read_children()
        outcome.conclude(status, self.ledger, scan.spec, self._name, ending, self._follow_ups)
        status.finished_at, status.cluster = now(), self.runtime.settings.cluster_name or None
        await self._identify([node for node in status.nodes or () if node.outcome in ("bad", "inconclusive")])
        notes = await health.mark_and_record(self.runtime, scan, self.ledger)
        deletable = map(self._name, tracking.deletable(self.ledger, scan.spec, is_over=True))
        status.kept = (
            tracking.evidence(status, self.ledger, self._name, self.children.keys() - deletable, self._checks_kept())
            or None
        )
        of_pairs = (status.pair and status.pair.warnings) or ()
        notes += [OutcomeFinding("Passed", each) for each in of_pairs if each.code in _WARNINGS_OF_PAIRS]
        if self.store.ignored_fields:
            notes.append(self.store.ignored_fields)
        status.findings = [*(status.findings or ()), *(each.finding for each in notes)] or None
        with common.noting_a_refusal(status):
            await common.save_details(self.runtime, scan)

    def _checks_kept(self) -> list[str]:
        named = {node.name for node in self.scan.status.nodes or () if node.outcome != "good"}
        members = (index for index, member in enumerate(self.ledger.members) if member.name in named)
        return [
            name for index in members for name, each in self._follow_ups.of(index).items() if is_finished(each["phase"])
        ]

    async def _identify(self, accused: list[NodeOutcome]) -> None:
        ids = {node.name: node.provider_id for node in await self.runtime.inventory.nodes()} if accused else {}
        for node in accused:
            node.provider_id = ids.get(node.name)

    async def _save(self) -> None:
        scan, status, before = self.scan, self.scan.status, self.store.saved
        if status.started_at and not status.finished:
            outcome.show_progress(status, self.ledger, scan.spec)
            if self.following:
                status.message = f"The rounds are over. Checking {counted(self.following, 'node')} part by part."
            status.ledger = self.ledger.pack()
        await self.store.save(conditions.of_result(status), status_size.fitted_scan)
        if before.get("reason") != status.reason:
            warning = status.phase in ("Failed", "Error")
            await self.runtime.announce(scan, status.reason or "", status.message or "", warning=warning)
            await marking.announce(self.runtime, scan)
            self.runtime.tell_of_outcome(scan, status)

    async def _clean_up(self) -> None:
        status, path = self.scan.status, partial(NcclBenchmark.path, self.scan.metadata.namespace)
        if status.finished:
            started = {self._name(index) for index, trial in enumerate(self.ledger.trials) if trial.state == "started"}
            deletable = (self.children.keys() | started) - {*(status.kept or ())}
        else:
            deletable = self.children.keys() & map(self._name, tracking.deletable(self.ledger, self.scan.spec))
        for name in deletable:
            await self.runtime.kube.delete(path(name), None)
