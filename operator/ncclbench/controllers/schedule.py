"""The reconcile of an NcclSchedule. A run is named in the status before it is created, so none is made twice."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from ncclbench.api import conditions, stored
from ncclbench.api.base import Json, listed
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.names import ACCEPT_ANNOTATION, SCHEDULE_LABEL, TRIGGER_ANNOTATION
from ncclbench.api.node_record import MOST_BAD_NODES
from ncclbench.api.result import is_finished
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import Active, NcclSchedule, Summary
from ncclbench.api.spec import MUTABLE_FIELDS
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import common, status_store
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import StatusStore
from ncclbench.findings.finding import OutcomeFinding, finding_of
from ncclbench.render import policy
from ncclbench.render.identity import child_name
from ncclbench.scan.selection import node_selection
from ncclbench.schedule import cron, regression

# A timer does not notice a change of the clock.
_RESYNC_SECONDS = 60
_EVENT_REASONS = {"Passed": Code.RunPassed, "Failed": Code.RunFailed, "Error": Code.RunError}
_KINDS: dict[str, type[NcclBenchmark] | type[NcclScan]] = {"NcclBenchmark": NcclBenchmark, "NcclScan": NcclScan}


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    store = await status_store.load(runtime, NcclSchedule, key, {"schedule": "-", "scanTemplate": {}})
    return await _Pass(runtime, store, store.resource).run() if store else None


@dataclass
class _Pass:
    runtime: Runtime
    store: StatusStore[NcclSchedule]
    schedule: NcclSchedule

    async def run(self) -> float | None:
        status = self.schedule.status
        before = self.store.saved
        fault = self.store.invalid_spec
        ended = await self._collect()
        if (accept := self._annotation(ACCEPT_ANNOTATION)) not in (None, status.last_accept):
            status.last_accept = accept
            regression.accept(status)
        if not fault:
            try:
                await self._start_if_due()
            except PlanError as error:
                fault = finding_of(error)
        if fault:
            status.next_schedule_time = None
        shown = fault or await self._fault_of_template()
        await self._save(shown)
        await self._announce(before, ended, shown)
        if not fault and (ended or not status.active or before.get("observedGeneration") != status.observed_generation):
            await self._prune()
        if not status.next_schedule_time:
            return _RESYNC_SECONDS
        return min(max((status.next_schedule_time - now()).total_seconds(), 0.5), _RESYNC_SECONDS)

    async def _fault_of_template(self) -> OutcomeFinding | None:
        """What would refuse a run if it started now. Runs start all the same, as the cluster may change by then."""
        spec = self.schedule.spec
        inventory = self.runtime.inventory
        settings = self.runtime.settings
        try:
            if spec.scan_template:
                node_selection.members(spec.scan_template.spec, await inventory.nodes(), set(), settings, now())
            elif spec.benchmark_template:
                for refusal in policy.refusals(await inventory.plan(spec.benchmark_template.spec), settings):
                    raise refusal
        except PlanError as error:
            targets = spec.scan_template and spec.scan_template.spec.targets
            if not (error.may_clear or (targets and targets.marked and error.reason == Code.TargetNotFound)):
                return finding_of(PlanError(error.reason, f"The template cannot run: {error}"))
        return None

    async def _announce(self, before: Json, ended: Summary | None, fault: OutcomeFinding | None) -> None:
        schedule = self.schedule
        status = self.schedule.status
        ignored = self.store.ignored_fields
        if ended:
            message = f"{ended.name} ended with {ended.reason}."
            if ended.bad_nodes and status.bad_nodes:
                message += f" Bad: {listed((node.sentence for node in status.bad_nodes), 10)}."
            await self.runtime.announce(schedule, _EVENT_REASONS[ended.phase], message, warning=ended.phase != "Passed")
        if status.regression and status.regression != before.get("regression"):
            await self.runtime.announce(schedule, Code.Regressed, status.regression, warning=True)
        if fault and fault.code != before.get("reason"):
            await self.runtime.announce(schedule, fault.code, fault.sentence, warning=True)
        if ignored and before.get("observedGeneration") != status.observed_generation:
            await self.runtime.announce(schedule, ignored.code, ignored.sentence, warning=True)

    def _annotation(self, name: str) -> str | None:
        value = (self.schedule.metadata.annotations or {}).get(name)
        return value and value[:100]

    async def _collect(self) -> Summary | None:
        status = self.schedule.status
        if not (active := status.active):
            return None
        kind = _KINDS[active.kind]
        body = await self.runtime.kube.get(kind.path(self.schedule.metadata.namespace, active.name))
        if not body and active.created:
            return self._end(Summary(name=active.name, finished_at=now(), phase="Error", reason=Code.Deleted))
        active.created = bool(body)
        if not body or not is_finished(body["status"].get("phase")):
            return None
        body = await status_store.restored(self.runtime, kind, body)
        run = stored.parse(NcclScan, body) if kind is NcclScan else stored.parse(NcclBenchmark, body)
        if isinstance(run, NcclScan) and run.status.counts and (run.status.counts.good or run.status.counts.bad):
            status.bad_nodes = [node.in_brief() for node in (run.status.bad_nodes or [])[:MOST_BAD_NODES]] or None
        return self._end(regression.summary(run, now()))

    def _end(self, entry: Summary) -> Summary:
        regression.record(self.schedule.status, entry, self.schedule.spec.max_drop_percent)
        self.schedule.status.active = None
        return entry

    async def _start_if_due(self) -> None:
        schedule = self.schedule
        spec = self.schedule.spec
        status = self.schedule.status
        moment = now()
        last: datetime = status.last_schedule_time or schedule.metadata.creation_timestamp or moment
        status.next_schedule_time = None
        upcoming = cron.next_time(spec, max(moment, last))
        due = cron.due(spec, last, moment)
        status.next_schedule_time = None if spec.suspend else upcoming
        if not status.active and (suffix := self._claim_next_run(due)):
            name = child_name(schedule.metadata, suffix)
            status.active = Active(kind="NcclScan" if spec.scan_template else "NcclBenchmark", name=name)
            await self._save(None)
        if status.active and not status.active.created:
            await self._create(status.active)

    def _claim_next_run(self, due: datetime | None) -> str | None:
        """Notes in the status that a trigger or a time is acted on, and returns the end of its run's name."""
        status = self.schedule.status
        trigger = self._annotation(TRIGGER_ANNOTATION)
        if trigger and trigger != status.last_trigger:
            status.last_trigger = trigger
            return "m" + hashlib.sha256(str(self.schedule.metadata.resource_version).encode()).hexdigest()[:7]
        if due and not self.schedule.spec.suspend:
            status.last_schedule_time = due
            return str(int(due.timestamp()) // 60)
        return None

    async def _create(self, active: Active) -> None:
        spec = self.schedule.spec
        template = spec.scan_template or spec.benchmark_template
        assert template
        active.kind = "NcclScan" if spec.scan_template else "NcclBenchmark"
        field = "scanTemplate" if spec.scan_template else "benchmarkTemplate"
        whole = self.store.with_unknown_fields(template.spec.dump(), field)
        # A run that deleted itself could be gone before it is recorded.
        asked = {key: value for key, value in whole.items() if key not in MUTABLE_FIELDS}
        body = common.child(self.schedule, active.kind, active.name, SCHEDULE_LABEL, template.metadata, asked)
        try:
            await self.runtime.kube.create(body)
        except ApiError as error:
            if not error.is_refusal:
                raise
            self._end(Summary(name=active.name, finished_at=now(), phase="Error", reason=Code.RunRefused))
            await self.runtime.announce(self.schedule, Code.RunRefused, str(error), warning=True)
        else:
            active.created = True
            await self.runtime.announce(self.schedule, Code.Created, f"Created {active.kind} {active.name}.")

    async def _save(self, fault: OutcomeFinding | None) -> None:
        schedule = self.schedule
        status = self.schedule.status
        if fault:
            status.reason = fault.code
            status.message = fault.sentence
        elif status.active:
            status.reason = Code.Running
            status.message = f"{status.active.kind} {status.active.name} is running."
        elif schedule.spec.suspend:
            status.reason = Code.Suspended
            status.message = "No run starts by the clock."
        else:
            status.reason = Code.Scheduled
            status.message = f"The next run is at {status.next_schedule_time:%F %R} UTC."
        status.cluster = self.runtime.settings.cluster_name or None
        claims: conditions.Claims = {
            "Ready": (not fault, status.reason, status.message),
            "Stalled": (bool(fault), status.reason, status.message),
            "Regressed": (True, Code.BandwidthDropped, status.regression)
            if status.regression
            else (False, Code.NoRegression, "No measurement is clearly below the earlier ones."),
        }
        await self.store.save(claims)

    async def _prune(self) -> None:
        schedule = self.schedule
        spec = self.schedule.spec
        kube = self.runtime.kube
        namespace = schedule.metadata.namespace
        own = f"{SCHEDULE_LABEL}={schedule.metadata.uid}"
        runs = [
            (body["metadata"]["creationTimestamp"], kind.path(namespace, body["metadata"]["name"]), phase == "Passed")
            for kind in _KINDS.values()
            async for body in kube.each(kind.path(namespace), labelSelector=own)
            if is_finished(phase := body["status"].get("phase"))
            and not (schedule.status.active and body["metadata"]["name"] == schedule.status.active.name)
        ]
        failed_limit = spec.history_limit if spec.failed_history_limit is None else spec.failed_history_limit
        for passed, limit in ((True, spec.history_limit), (False, failed_limit)):
            for _, path, _ in sorted((run for run in runs if run[2] == passed), reverse=True)[limit:]:
                await kube.delete(path, None)
