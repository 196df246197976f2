"""The reconcile of an NcclGuard. What it knows is on the Nodes, so it only creates scans and opens the gate."""

import secrets
from dataclasses import dataclass, field
from functools import partial

from ncclbench.api import conditions
from ncclbench.api.base import listed
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.guard import NcclGuard
from ncclbench.api.names import GUARD_LABEL
from ncclbench.api.result import is_finished
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import common, health, marking, status_store
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import StatusStore
from ncclbench.findings.finding import OutcomeFinding, finding, finding_of
from ncclbench.guard import attempts, batches, gate, roster, summary
from ncclbench.guard.attempts import Attempts, ScanBrief
from ncclbench.guard.gate import Gated, Step
from ncclbench.guard.roster import Entry
from ncclbench.node_health import node_taints, records
from ncclbench.render.identity import child_name

# No watch tells when a node falls idle, or when a DRA driver publishes its devices.
_POLL_SECONDS, _RESYNC_SECONDS = 3, 60
_CONDITIONS_PER_PASS = 50
_NO_RIGHTS = finding(Code.GuardNotAllowed, "The chart does not let the operator change Nodes")


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    store = await status_store.load(runtime, NcclGuard, key)
    if not store:
        runtime.guards.pop(key, None)
        return None
    return await _Pass(runtime, store, store.resource, runtime.guards.setdefault(key, Attempts())).run()


@dataclass
class _Pass:
    runtime: Runtime
    store: StatusStore[NcclGuard]
    guard: NcclGuard
    tried: Attempts
    entries: list[Entry] = field(default_factory=list)
    gated: list[Gated] = field(default_factory=list)

    async def run(self) -> float:
        try:
            fault = await self._guard() if self.runtime.settings.may_change_nodes else _NO_RIGHTS
        except ApiError as error:
            if not error.is_refusal:
                raise
            fault = finding(Code.GuardNotAllowed, str(error))
        except PlanError as error:
            fault = finding_of(error)
        await self._save(fault)
        return self._pause()

    async def _guard(self) -> OutcomeFinding | None:
        """The gate's deadlines hold whatever else is wrong."""
        inventory, settings = self.runtime.inventory, self.runtime.settings
        inventory.watch.wanted.set()
        finished, running = await self._own_scans()
        nodes = await inventory.nodes(fresh=inventory.watch.nodes() is not None)
        if not inventory.nodes.is_available:
            return finding(
                Code.GuardNotAllowed, "The operator may not list Nodes", remedy="An admin can set readNodes."
            )
        fault, self.gated = self.store.invalid_spec, gate.waiting(self.guard, nodes, now())
        try:
            self.entries = roster.entries(self.guard.spec, nodes, self.gated, settings, now())
        except PlanError as error:
            if error.reason != Code.NoGpuNodes:  # a pool at zero is nothing to guard
                fault = fault or finding_of(error)
        stuck = await self._open_gate()
        self.tried.note(finished, now())
        # Before anything else can be refused.
        summary.show(self.guard, self.entries, self.gated, settings, now())
        if self.store.ignored_fields:
            self.guard.status.findings = [*(self.guard.status.findings or ()), self.store.ignored_fields.finding]
        started = [] if fault or self.guard.spec.suspend else await self._start_scans(running)
        await self._show_untested()
        for scan in attempts.deletable(finished):
            await self.runtime.kube.delete(NcclScan.path(self.guard.metadata.namespace, scan.name), scan.uid)
        self.guard.status.active = sorted([*(scan.name for scan in running), *started])[:100] or None
        return fault or stuck or self.tried.trouble()

    async def _own_scans(self) -> tuple[list[ScanBrief], list[ScanBrief]]:
        path, own = NcclScan.path(self.guard.metadata.namespace), f"{GUARD_LABEL}={self.guard.metadata.uid}"
        scans = [ScanBrief.of(body) async for body in self.runtime.kube.each(path, labelSelector=own)]
        finished = sorted(
            (scan for scan in scans if scan.finished_at is not None), key=lambda scan: str(scan.finished_at)
        )
        return finished, [scan for scan in scans if scan.finished_at is None]

    async def _open_gate(self) -> OutcomeFinding | None:
        """A node whose taint cannot be removed holds up no other."""
        if not (taint := self.guard.spec.startup_taint):
            return None
        stuck: dict[str, str] = {}
        without_taint = partial(node_taints.without_taint, key=taint.key)
        told = {each.name for each in self.guard.status.gate or () if each.overdue}
        for index, each in enumerate(self.gated):
            name = each.node.name
            may_leave = each.step in (Step.RELEASE, Step.SWAP, Step.RELEASE_LATE)
            if may_leave and (refusal := await marking.change_node(self.runtime, name, without_taint)):
                stuck[name] = refusal
                continue
            if each.step is Step.RELEASE:
                await marking.tell_node(self.runtime, self.guard, name, Code.NodeReleased, "It passed.", warning=False)
            elif each.step is Step.RELEASE_LATE or (
                each.step is Step.HOLD and name not in told and index < summary.MOST_GATED
            ):
                await self._tell_of_deadline(each)
        self.gated = [each for each in self.gated if each.step in (Step.WAIT, Step.HOLD) or each.node.name in stuck]
        if not stuck:
            return None
        message = f"The cluster refuses to let {listed(stuck)} through the gate"
        return finding(Code.GuardNotAllowed, message, remedy="", evidence=next(iter(stuck.values())), nodes=stuck)

    async def _tell_of_deadline(self, gated: Gated) -> None:
        name, what = gated.node.name, "is held" if gated.step is Step.HOLD else "was released"
        message = f"{name} had not passed at its deadline, and {what}. {summary.why_not_passed(gated, self.entries)}"
        await marking.tell_node(self.runtime, self.guard, name, Code.GateDeadline, message, warning=True)
        await self.runtime.announce(self.guard, Code.GateDeadline, message, warning=True)
        self.runtime.tell_admin(self.guard, "gateDeadline", Code.GateDeadline, message, node=name)

    async def _start_scans(self, running: list[ScanBrief]) -> list[str]:
        short = {
            entry.name for entry in self.entries if entry.member.left_out == Code.MissingDevices and not entry.gated
        }
        spec, resting = self.guard.spec, self.tried.resting(now()) | self.tried.newly_short(short, now())
        ours = {name for scan in running for name in scan.nodes}
        waiting = [entry for entry in batches.due(self.entries, set(), now()) if entry.name not in ours]
        busy = set(await self.runtime.inventory.holders()) if waiting else set()
        self.tried.keep_only({entry.name for entry in waiting if entry.name not in busy} | ours, now())
        load = batches.Load(busy, ours, resting, sum(scan.slots for scan in running))
        if not (waiting and batches.plan(spec, self.entries, load, now())):
            return []
        async with self.runtime.guarding:
            load.engaged.update(await self._nodes_in_scans())
            # Another guard's scan may have ended since these were read.
            nodes = {node.name: node for node in await self.runtime.inventory.nodes(fresh=True)}
            load.engaged.update(
                entry.name for entry in waiting if nodes.get(entry.name, entry.node).record != entry.node.record
            )
            return [await self._create(batch) for batch in await self._plan_on_free_nodes(load)]

    async def _plan_on_free_nodes(self, load: batches.Load) -> list[batches.Batch]:
        """The shared list of pods is seconds old, so those of the chosen nodes are read anew."""
        planned = batches.plan(self.guard.spec, self.entries, load, now())
        chosen = [name for batch in planned for name in (*batch.targets, *batch.partners)]
        if chosen and (taken := (await self.runtime.inventory.holders_now(chosen)).keys() - load.busy):
            load.busy.update(taken)
            return batches.plan(self.guard.spec, self.entries, load, now())
        return planned

    async def _nodes_in_scans(self) -> set[str]:
        return {
            name
            for namespace in self.runtime.settings.namespaces
            async for body in self.runtime.kube.each(NcclScan.path(namespace))
            if not is_finished(body["status"].get("phase"))
            for name in ScanBrief.of(body).nodes
        }

    async def _create(self, batch: batches.Batch) -> str:
        spec, name = self.guard.spec, child_name(self.guard.metadata, secrets.token_hex(3))
        asked = batch.scan(roster.base_scan(spec, self.runtime.settings)).dump()
        metadata = spec.scan_template.metadata if spec.scan_template else None
        body = common.child(
            self.guard, "NcclScan", name, GUARD_LABEL, metadata, self.store.with_unknown_fields(asked, "scanTemplate")
        )
        try:
            await self.runtime.kube.create(body)
        except ApiError as error:
            if not error.is_refusal:
                raise
            raise PlanError(Code.RunRefused, str(error)) from error
        return name

    async def _show_untested(self) -> None:
        names = {entry.name for entry in self.entries if records.patch_if_untested(entry.node, now())}
        for name in sorted(names)[:_CONDITIONS_PER_PASS]:
            await health.show_untested(self.runtime, name)

    async def _save(self, fault: OutcomeFinding | None) -> None:
        status, before = self.guard.status, self.store.saved
        if fault:
            status.reason, status.message = fault.code, " ".join(filter(None, (fault.sentence, fault.finding.evidence)))
        reason, message = status.reason or "", status.message or ""
        claims: conditions.Claims = {"Ready": (not fault, reason, message), "Stalled": (bool(fault), reason, message)}
        await self.store.save(claims)
        if fault and fault.code != before.get("reason"):
            await self.runtime.announce(self.guard, reason, message, warning=True)
            self.runtime.tell_admin(self.guard, "stalled", reason, message)

    def _pause(self) -> float:
        moment = now()
        times = [entry.due_at for entry in self.entries] + [each.deadline for each in self.gated]
        soonest = min([_RESYNC_SECONDS, *((time - moment).total_seconds() for time in times if time > moment)])
        is_waiting = self.gated or (not self.guard.spec.suspend and batches.due(self.entries, set(), moment))
        return min(soonest, _POLL_SECONDS) if is_waiting else soonest
