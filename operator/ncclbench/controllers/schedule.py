"""The reconcile of an NcclSchedule. A run is named in the status before it is created, so none is made twice."""

import hashlib
from dataclasses import dataclass
from datetime import datetime

from ncclbench.api import conditions, documents
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import PlanError
from ncclbench.api.names import ACCEPT_ANNOTATION, SCHEDULE_LABEL, TRIGGER_ANNOTATION
from ncclbench.api.result import EXIT_CODES
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import Active, NcclSchedule, Summary
from ncclbench.api.spec import MUTABLE_FIELDS
from ncclbench.controllers import reconciling
from ncclbench.controllers.kube import ApiError
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.fleet import cron, history
from ncclbench.render.identity import child_name
from ncclbench.verdict.notes import Note, note

# A timer does not notice a change of the clock.
_RESYNC_SECONDS = 60
_KINDS: dict[str, type[NcclBenchmark] | type[NcclScan]] = {"NcclBenchmark": NcclBenchmark, "NcclScan": NcclScan}


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    schedule, invalid = await reconciling.load(runtime, NcclSchedule, key, {"schedule": "-", "scanTemplate": {}})
    return await _Pass(runtime, schedule, schedule.status.dump()).run(invalid) if schedule else None


@dataclass
class _Pass:
    runtime: Runtime
    schedule: NcclSchedule
    saved: Json

    async def run(self, fault: Note | None) -> float | None:
        schedule, status, before = self.schedule, self.schedule.status, self.saved
        ended = await self._collect()
        if (accept := self._annotation(ACCEPT_ANNOTATION)) not in (None, status.last_accept):
            status.last_accept = accept
            history.accept(status)
        if not fault:
            try:
                await self._start_if_due()
            except PlanError as error:
                fault = note("Error", error.reason, str(error))
        await self._save(fault)
        if ended:
            message = f"{ended.name} ended with {ended.reason}."
            await self.runtime.announce(schedule, f"Run{ended.phase}", message, warning=ended.phase != "Passed")
        if status.regression and status.regression != before.get("regression"):
            await self.runtime.announce(schedule, "Regressed", status.regression, warning=True)
        if fault and fault.code != before.get("reason"):
            await self.runtime.announce(schedule, fault.code, fault.sentence, warning=True)
        if not fault and (ended or not status.active or before.get("observedGeneration") != status.observed_generation):
            await self._prune()
        until_next = (
            (status.next_schedule_time - now()).total_seconds() if status.next_schedule_time else _RESYNC_SECONDS
        )
        return min(max(until_next, 0.5), _RESYNC_SECONDS)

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
            return self._end(Summary(name=active.name, finished_at=now(), phase="Error", reason="Deleted"))
        active.created = bool(body)
        if not body or body["status"].get("phase") not in EXIT_CODES:
            return None
        body |= {"spec": {}} if body["status"].get("reason") == "InvalidSpec" else {}
        run = documents.parse(NcclScan, body) if kind is NcclScan else documents.parse(NcclBenchmark, body)
        return self._end(history.summary(run, now()))

    def _end(self, entry: Summary) -> Summary:
        history.record(self.schedule.status, entry, self.schedule.spec.max_drop_percent)
        self.schedule.status.active = None
        return entry

    async def _start_if_due(self) -> None:
        schedule, spec, status, moment = self.schedule, self.schedule.spec, self.schedule.status, now()
        last: datetime = status.last_schedule_time or schedule.metadata.creation_timestamp or moment
        status.next_schedule_time = None
        upcoming, due = cron.next_time(spec, max(moment, last)), cron.due(spec, last, moment)
        status.next_schedule_time = None if spec.suspend else upcoming
        trigger, suffix = self._annotation(TRIGGER_ANNOTATION), None
        if status.active:
            pass
        elif trigger and trigger != status.last_trigger:
            status.last_trigger = trigger
            suffix = "m" + hashlib.sha256(str(schedule.metadata.resource_version).encode()).hexdigest()[:7]
        elif due and not spec.suspend:
            status.last_schedule_time, suffix = due, str(int(due.timestamp()) // 60)
        if suffix:
            name = child_name(schedule.metadata, suffix)
            status.active = Active(kind="NcclScan" if spec.scan_template else "NcclBenchmark", name=name)
            await self._save(None)
        if status.active and not status.active.created:
            await self._create(status.active)

    async def _create(self, active: Active) -> None:
        spec = self.schedule.spec
        template = spec.scan_template or spec.benchmark_template
        assert template
        active.kind = "NcclScan" if spec.scan_template else "NcclBenchmark"
        # A run that deleted itself could be gone before it is recorded.
        asked = {key: value for key, value in template.spec.dump().items() if key not in MUTABLE_FIELDS}
        body = reconciling.child(self.schedule, active.kind, active.name, SCHEDULE_LABEL, template.metadata, asked)
        try:
            await self.runtime.kube.create(body)
        except ApiError as error:
            if not error.is_refusal:
                raise
            self._end(Summary(name=active.name, finished_at=now(), phase="Error", reason="RunRefused"))
            await self.runtime.announce(self.schedule, "RunRefused", str(error), warning=True)
        else:
            active.created = True
            await self.runtime.announce(self.schedule, "Created", f"Created {active.kind} {active.name}.")

    async def _save(self, fault: Note | None) -> None:
        schedule, status = self.schedule, self.schedule.status
        if fault:
            status.reason, status.message, status.next_schedule_time = fault.code, fault.sentence, None
        elif status.active:
            status.reason, status.message = "Running", f"{status.active.kind} {status.active.name} is running."
        elif schedule.spec.suspend:
            status.reason, status.message = "Suspended", "No run starts by the clock."
        else:
            status.reason, status.message = "Scheduled", f"The next run is at {status.next_schedule_time:%F %R} UTC."
        claims: conditions.Claims = {
            "Ready": (not fault, status.reason, status.message),
            "Stalled": (bool(fault), status.reason, status.message),
            "Regressed": (True, "BandwidthDropped", status.regression)
            if status.regression
            else (False, "NoRegression", "No measurement is clearly below the earlier ones."),
        }
        self.saved = await reconciling.save(self.runtime, schedule, status, self.saved, claims, lambda whole: whole)

    async def _prune(self) -> None:
        schedule, spec, kube = self.schedule, self.schedule.spec, self.runtime.kube
        namespace, own = schedule.metadata.namespace, f"{SCHEDULE_LABEL}={schedule.metadata.uid}"
        runs = [
            (body["metadata"]["creationTimestamp"], kind.path(namespace, body["metadata"]["name"]), phase == "Passed")
            for kind in _KINDS.values()
            async for body in kube.each(kind.path(namespace), labelSelector=own)
            if (phase := body["status"].get("phase")) in EXIT_CODES
            and not (schedule.status.active and body["metadata"]["name"] == schedule.status.active.name)
        ]
        failed_limit = spec.history_limit if spec.failed_history_limit is None else spec.failed_history_limit
        for passed, limit in ((True, spec.history_limit), (False, failed_limit)):
            for _, path, _ in sorted((run for run in runs if run[2] == passed), reverse=True)[limit:]:
                await kube.delete(path, None)
