"""The reconcile of an NcclGuard: observe, decide, act, save. What a guard knows is on the Nodes."""

import secrets
from dataclasses import dataclass, replace
from functools import partial

from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.guard import NcclGuard
from ncclbench.api.names import GUARD_LABEL
from ncclbench.api.result import is_finished
from ncclbench.api.scan import NcclScan
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import common, messages, node_writes, status_store
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.controllers.status_store import StatusStore
from ncclbench.findings.finding import OutcomeFinding, finding, finding_of
from ncclbench.guard import roster, state_machine, summary
from ncclbench.guard.batches import Batch
from ncclbench.guard.gate import Gated, Step
from ncclbench.guard.memory import Memory
from ncclbench.guard.scans import ScanBrief
from ncclbench.guard.state_machine import Decision, Observation
from ncclbench.node_health import node_taints
from ncclbench.node_health.cap import Cap
from ncclbench.render.identity import child_name

_NO_RIGHTS = finding(Code.GuardNotAllowed, "The chart does not let the operator change Nodes")
_NO_NODES = finding(Code.GuardNotAllowed, "The operator may not list Nodes", remedy="An admin can set readNodes.")


async def reconcile(runtime: Runtime, key: Key) -> float | None:
    store = await status_store.load(runtime, NcclGuard, key)
    if not store:
        runtime.guards.pop(key, None)
        return None
    return await _Pass(runtime, key, store, store.resource, runtime.guards.setdefault(key, Memory())).run()


@dataclass
class _Pass:
    runtime: Runtime
    key: Key
    store: StatusStore[NcclGuard]
    guard: NcclGuard
    memory: Memory

    async def run(self) -> float:
        seen = await self._observe()
        if isinstance(seen, OutcomeFinding):
            self.guard.status = summary.with_reason(self.guard.status, seen)
            await self._save(summary.Alarms(fault=seen))
            return state_machine.RESYNC_SECONDS
        decision = self._decide(seen)
        self.runtime.guards[self.key] = decision.memory
        done = await self._act(decision, seen)
        # The status tells what came of the actions: the scans that were made, and what was refused.
        if done is not seen:
            decision = self._decide(done)
        self.runtime.guards[self.key] = decision.memory
        self.guard.status = decision.status
        await self._save(decision.alarms)
        for each in decision.held:
            await self._tell_of_deadline(each, seen)
        return decision.requeue_after

    def _decide(self, seen: Observation) -> Decision:
        return state_machine.decide(self.guard, seen, self.memory, self.runtime.settings)

    async def _observe(self) -> Observation | OutcomeFinding:
        """Returns what it saw, or why it may not look."""
        if not self.runtime.settings.may_change_nodes:
            return _NO_RIGHTS
        inventory = self.runtime.inventory
        path = NcclScan.path(self.guard.metadata.namespace)
        own = f"{GUARD_LABEL}={self.guard.metadata.uid}"
        try:
            scans = [ScanBrief.of(body) async for body in self.runtime.kube.each(path, labelSelector=own)]
        except ApiError as error:
            return _refusal(error)
        nodes = await inventory.nodes(fresh=inventory.watched.nodes() is not None)
        if not inventory.nodes.is_available:
            return _NO_NODES
        inventory.watched.wanted.set()
        moment = now()
        guarded = roster.of(self.guard, nodes, self.runtime.settings, moment)
        needs_pods = not self.guard.spec.suspend and state_machine.has_nodes_to_test(guarded, scans, moment)
        return Observation(
            now=moment,
            roster=guarded,
            scans=scans,
            busy=set(await inventory.holders()) if needs_pods else set(),
            fault=self.store.invalid_spec,
            ignored_fields=self.store.ignored_fields,
        )

    async def _act(self, decision: Decision, seen: Observation) -> Observation:
        """Opens the gate first, before anything else can be refused. Returns what it has learned by acting."""
        if stuck := await self._open_gate(decision, seen):
            seen = replace(seen, stuck=stuck)
        try:
            await self._update_nodes(decision, seen)
            if decision.start:
                async with self.runtime.guarding:
                    seen = await self._start_scans(seen)
            path = partial(NcclScan.path, self.guard.metadata.namespace)
            for scan in decision.keep:
                await self.runtime.kube.request("PATCH", path(scan.name), {"metadata": {"ownerReferences": None}})
            for scan in decision.delete:
                await self.runtime.kube.delete(path(scan.name), scan.uid)
        except ApiError as error:
            return replace(seen, fault=_refusal(error))
        except PlanError as error:
            return replace(seen, fault=finding_of(error))
        return seen

    async def _open_gate(self, decision: Decision, seen: Observation) -> dict[str, str]:
        """Returns the cluster's words for each node that it refuses to change. Such a node holds up no other."""
        stuck = {}
        for each in decision.release:
            assert self.guard.spec.startup_taint
            without_taint = partial(node_taints.without_taint, key=self.guard.spec.startup_taint.key)
            if refusal := await node_writes.change_node(self.runtime, each.name, without_taint):
                stuck[each.name] = refusal
            elif each.step is Step.RELEASE:
                await node_writes.tell_node(
                    self.runtime, self.guard, each.name, Code.NodeReleased, "It passed.", warning=False
                )
            elif each.step is Step.RELEASE_LATE:
                text = await self._tell_of_deadline(each, seen)
                what = each.name, each.since
                self.runtime.webhook.send(
                    messages.about(
                        self.guard.dump(),
                        "gateDeadline",
                        Code.GateDeadline,
                        text,
                        now().isoformat(),
                        *what,
                        node=each.name,
                    )
                )
        return stuck

    async def _tell_of_deadline(self, gated: Gated, seen: Observation) -> str:
        text = summary.at_the_deadline(gated, seen.roster.entries)
        await node_writes.tell_node(self.runtime, self.guard, gated.name, Code.GateDeadline, text, warning=True)
        await self.runtime.announce(self.guard, Code.GateDeadline, text, warning=True)
        return text

    async def _update_nodes(self, decision: Decision, seen: Observation) -> None:
        """Puts rebooted nodes behind the gate before their condition says that the reboot was noticed."""
        for name in decision.gate_again:
            assert self.guard.spec.startup_taint
            await node_writes.change_node(
                self.runtime, name, partial(node_taints.with_taint, key=self.guard.spec.startup_taint.key)
            )
        if not (decision.taint or decision.conditions):
            return
        async with self.runtime.marking:
            # A scan may have taken the room under the cap since the nodes were read. The next pass then decides anew.
            if Cap.of(await self.runtime.inventory.nodes(fresh=True), self.runtime.settings) != seen.roster.cap:
                return
            await node_writes.apply(self.runtime, decision.taint)
            for node, patch in decision.conditions:
                await node_writes.update_condition(self.runtime, node, patch)

    async def _start_scans(self, seen: Observation) -> Observation:
        """Decides again on fresh facts, as another guard may want the same nodes and the list of pods is old."""
        seen = replace(seen, engaged=await self._nodes_in_scans() | await self._just_judged(seen))
        start = self._decide(seen).start
        chosen = [name for batch in start for name in (*batch.targets, *batch.partners)]
        if chosen and (taken := (await self.runtime.inventory.holders_now(chosen)).keys() - seen.busy):
            seen = replace(seen, busy=seen.busy | taken)
            start = self._decide(seen).start
        return replace(seen, scans=[*seen.scans, *[await self._create(batch) for batch in start]])

    async def _nodes_in_scans(self) -> set[str]:
        return {
            name
            for namespace in self.runtime.settings.namespaces
            async for body in self.runtime.kube.each(NcclScan.path(namespace))
            if not is_finished(body["status"].get("phase"))
            for name in ScanBrief.of(body).nodes
        }

    async def _just_judged(self, seen: Observation) -> set[str]:
        """Returns the due nodes that have got a result since they were read."""
        records = {node.name: node.record for node in await self.runtime.inventory.nodes(fresh=True)}
        due = (entry for entry in seen.roster.entries if entry.health.due_at <= seen.now)
        return {entry.name for entry in due if records.get(entry.name, entry.node.record) != entry.node.record}

    async def _create(self, batch: Batch) -> ScanBrief:
        spec = self.guard.spec
        name = child_name(self.guard.metadata, secrets.token_hex(3))
        asked = batch.scan(roster.base_scan(spec, self.runtime.settings)).dump()
        asked = self.store.with_unknown_fields(asked, "scanTemplate")
        metadata = spec.scan_template.metadata if spec.scan_template else None
        body = common.child(self.guard, "NcclScan", name, GUARD_LABEL, metadata, asked)
        try:
            await self.runtime.kube.create(body)
        except ApiError as error:
            if not error.is_refusal:
                raise
            raise PlanError(Code.RunRefused, str(error)) from error
        return ScanBrief.of(body | {"status": {}})

    async def _save(self, alarms: summary.Alarms) -> None:
        told = {each["reason"] for each in self.store.saved.get("conditions", ()) if each["status"] == "True"}
        await self.store.save(alarms.claims(self.guard.status))
        for alarm in filter(None, (alarms.fault, alarms.fleet_event, alarms.cap_reached)):
            if alarm.code not in told:
                text = " ".join(filter(None, (alarm.sentence, alarm.finding.evidence)))
                await self.runtime.announce(self.guard, alarm.code, text, warning=True)


def _refusal(error: ApiError) -> OutcomeFinding:
    """Returns a refusal as a finding, and raises any other error again."""
    if not error.is_refusal:
        raise error
    return finding(Code.GuardNotAllowed, str(error))
