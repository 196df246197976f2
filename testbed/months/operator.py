"""Carries out the real decisions of a guard and its scans on a simulated world, as the operator does on a cluster."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import count

from ncclbench.api import conditions, documents
from ncclbench.api.errors import PlanError
from ncclbench.api.guard import NcclGuard
from ncclbench.api.names import GUARD_LABEL
from ncclbench.api.result import Finding
from ncclbench.api.scan import NcclScan
from ncclbench.controllers import messages
from ncclbench.controllers.messages import Message
from ncclbench.guard import roster
from ncclbench.guard import state_machine as guard_machine
from ncclbench.guard.batches import Batch
from ncclbench.guard.memory import Memory
from ncclbench.guard.scans import ScanBrief
from ncclbench.node_health import node_taints
from ncclbench.node_health.cap import Cap
from ncclbench.platforms.nodes import Node
from ncclbench.platforms.settings import Settings
from ncclbench.scan import loop, marks, record_policy
from ncclbench.scan.evidence.ledger import Ledger
from ncclbench.scan.pair_result import PairResult
from ncclbench.scan.protocol import Decision, Observation, Start
from testbed.api import Json
from testbed.months.world import EXPECTED, GATE, World

# The shares at which docs/verdicts.md says that a benchmark fails, and warns.
_FAILS_BELOW = 0.72
_WARNS_BELOW = 0.88
_WARNING = Finding(code="BelowExpected", severity="warning", message="It is somewhat slow.")
_SHARE_OF_STARTING = 0.4
_CHART_VALUES = {"nodeActions": {"allow": "Taint"}, "allowPrivilegedPlatforms": ["infiniband"]}
# The real guard looks every 3 s while a node is due. Here it looks when something has happened, and else this often.
_AT_THE_GATE = timedelta(seconds=30)
_OTHERWISE = timedelta(minutes=20)


@dataclass
class Operator:
    world: World
    on_scan_end: Callable[[dict[str, list[float | None]]], None]
    """Gets, by node, the figures of its tests."""
    settings: Settings = field(default_factory=lambda: Settings.of(_CHART_VALUES))
    nodes: dict[str, Node] = field(default_factory=dict)
    sent: list[Message] = field(default_factory=list)
    tests: int = 0

    def __post_init__(self) -> None:
        metadata = {"name": "g", "namespace": "a", "uid": "guard"}
        self.guard = documents.parse(NcclGuard, {"metadata": metadata, "spec": {"startupTaint": {"key": GATE}}})
        self.next_look = self.world.now
        self._memory = Memory()
        self._running: dict[str, _Scan] = {}
        self._briefs: dict[str, ScanBrief] = {}
        self._numbers = count()
        self._roster: roster.Roster | None = None
        self._roster_until = self.world.now

    async def act(self) -> None:
        """Does all that is due at this moment."""
        if self.world.is_operator_down:
            self._memory = Memory()
            self.next_look = self.world.now + _AT_THE_GATE
            return
        while True:
            self._read_nodes()
            for name, scan in list(self._running.items()):
                await scan.advance()
                self._briefs[name] = scan.brief
                if scan.scan.status.finished:
                    del self._running[name]
            self._read_nodes()
            if not self._guard() and not self.world.changed:
                return

    def _read_nodes(self) -> None:
        for name in self.world.changed:
            self.nodes.pop(name, None)
            if name in self.world.machines:
                self.nodes[name] = Node.of(self.world.machines[name].body)
            self._roster = None
        self.world.changed.clear()

    def patch(self, name: str, changes: Callable[[Json], Json]) -> None:
        body = self.world.machines[name].body
        before = Node.of(body)
        patch = changes(body)
        for part in ("labels", "annotations"):
            merged = body["metadata"][part] | patch["metadata"].get(part, {})
            body["metadata"][part] = {key: value for key, value in merged.items() if value is not None}
        body["spec"] |= patch.get("spec", {})
        for written in patch.get("status", {}).get("conditions", ()):
            others = [each for each in body["status"]["conditions"] if each["type"] != written["type"]]
            body["status"]["conditions"] = [*others, written]
            self.sent += filter(None, [messages.of_change(before, replace(before, health=written))])
        self.world.changed.add(name)

    def _guard(self) -> bool:
        """Takes one decision of the guard, and says whether it has started a scan."""
        now = self.world.now
        if not self._roster or now >= self._roster_until:
            self._roster = roster.of(self.guard, list(self.nodes.values()), self.settings, now)
            due = (entry.health.due_at for entry in self._roster.entries if entry.health.due_at > now)
            self._roster_until = min([now + (_AT_THE_GATE if self._roster.arrivals else timedelta(days=1)), *due])
        busy = {name for name, machine in self.world.machines.items() if machine.busy}
        seen = guard_machine.Observation(now, self._roster, list(self._briefs.values()), busy)
        decision = guard_machine.decide(self.guard, seen, self._memory, self.settings)
        self._memory = decision.memory
        self._change_nodes(decision)
        for scan in decision.delete:
            del self._briefs[scan.name]
        for batch in decision.start:
            self._create(batch)
        self._save(decision)
        waits = [own.next_at for own in self._memory.tries.values() if own.next_at > now]
        if self._memory.short_since and self._memory.resting(now):
            waits.append(now + _AT_THE_GATE)
        # Nodes that fall due within minutes of each other are taken up together.
        self.next_look = min([max(self._roster_until, now + _OTHERWISE), *waits])
        if any(not each.overdue for each in decision.status.gate or ()):
            self.next_look = now + _AT_THE_GATE
        return bool(decision.start)

    def _change_nodes(self, decision: guard_machine.Decision) -> None:
        for gated in decision.release:
            self.patch(gated.name, lambda body: node_taints.without_taint(body, GATE))
        for name in decision.gate_again:
            self.patch(name, lambda body: node_taints.with_taint(body, GATE))
        self.mark(decision.taint)
        self.write(decision.conditions)

    def mark(self, changes: list[node_taints.MarkChange]) -> None:
        for change in changes:
            self.patch(change.node, lambda body, change=change: node_taints.patch(body, change))  # type: ignore[misc]

    def write(self, patches: list[tuple[Node, Json]]) -> None:
        for node, patch in patches:
            self.patch(node.name, lambda _, patch=patch: patch)  # type: ignore[misc]

    def _save(self, decision: guard_machine.Decision) -> None:
        before = self.guard.status.conditions or []
        status = self.guard.status = decision.status
        status.conditions = conditions.updated(before, decision.alarms.claims(status), 1, self.world.now)
        if [each.reason for each in before] != [each.reason for each in status.conditions]:
            told = {each.key for each in self.sent}
            self.sent += [each for each in messages.of_resource(self.guard.dump()) if each.key not in told]

    def _create(self, batch: Batch) -> None:
        name = f"scan-{next(self._numbers)}"
        metadata: Json = {"name": name, "namespace": "a", "uid": name, "labels": {GUARD_LABEL: "guard"}}
        metadata |= {"creationTimestamp": f"{self.world.now:%FT%TZ}", "ownerReferences": [self.guard.owner_reference()]}
        spec = batch.scan(roster.base_scan(self.guard.spec, self.settings)).dump()
        self._running[name] = _Scan(self, documents.parse(NcclScan, {"metadata": metadata, "spec": spec}))

    def finish(self, scan: NcclScan, ledger: Ledger) -> None:
        now = self.world.now
        tested = record_policy.unchanged(ledger, self.nodes.values(), now)
        self.mark(marks.to_remove(scan, tested, ledger.rising(), self.settings).changes)
        self._read_nodes()
        self.mark(marks.to_set(scan, tested, Cap.of(self.nodes.values(), self.settings), self.settings).changes)
        self._read_nodes()
        self.write(record_policy.patches(scan, ledger, list(self.nodes.values()), self.settings, now))
        self._read_nodes()


class _Scan:
    """The executor of one scan."""

    def __init__(self, operator: Operator, scan: NcclScan) -> None:
        self.scan = scan
        self.brief = ScanBrief.of(scan.dump())
        self._operator = operator
        self._world = operator.world
        self._ledger: Ledger | None = None
        self._results: dict[str, PairResult] = {}
        self._figures: dict[str, list[float | None]] = defaultdict(list)
        self._due: datetime = self._world.now

    async def advance(self) -> None:
        for name, result in self._results.items():
            machines = [self._world.machines.get(node) for node in result.nodes]
            if not result.finished and not all(each and not each.busy for each in machines):
                self._results[name] = PairResult(result.nodes, "Error", "WorkerEvicted")
                self._due = self._world.now
        if self._due > self._world.now:
            return
        while (pause := (await loop.step(self.scan, self._ledger, self, self._operator.settings)).requeue_after) == 0:
            pass
        has_tests = any(not each.finished for each in self._results.values())
        self._due = self._world.now + timedelta(seconds=3600 if has_tests else pause or 0)
        if pause and not has_tests:
            self._world.later(pause, lambda: None)
        if self._ledger and not self.scan.status.finished:
            self.scan.status.ledger = self._ledger.pack()
        self.brief = ScanBrief.of(self.scan.dump())

    async def observe(self, ledger: Ledger | None, complete: bool = False) -> Observation:
        busy = {name for name, machine in self._world.machines.items() if machine.busy}
        nodes = self._operator.nodes
        return Observation(self._world.now, nodes, self._results, busy=busy, holds_workers=True, shows_progress=False)

    async def start(self, tests: list[Start]) -> dict[str, PlanError]:
        for test in tests:
            names = [node.name for node in test.nodes]
            result, seconds = self._job(test) if test.pairs else self._pair(names, is_a_check=test.checks is not None)
            self._results[test.name] = PairResult(names, "Running")
            self._world.later(seconds, lambda name=test.name, result=result: self._end(name, result))  # type: ignore[misc]
        return {}

    def _end(self, name: str, result: PairResult) -> None:
        if name in self._results and not self._results[name].finished:
            self._results[name] = result
            self._due = self._world.now
            for each in result.pairs.values() or [result]:
                for node in each.nodes if len(each.nodes) == 2 else ():
                    self._figures[node].append(each.busbw)

    def _job(self, test: Start) -> tuple[PairResult, float]:
        """Its workers start once. A hang ends it."""
        starting = self._world.test_seconds * _SHARE_OF_STARTING
        free_at: dict[str, float] = defaultdict(float)
        pairs = {}
        for at, nodes in enumerate([*test.pairs, *test.pairs_of_checks]):
            names = [node.name for node in nodes]
            pairs[at], seconds = self._pair(names, is_a_check=at >= len(test.pairs))
            free_at |= dict.fromkeys(names, max(free_at[name] for name in names) + seconds - starting)
            if pairs[at].reason == "CollectiveHung":
                break
        return PairResult([node.name for node in test.nodes], "Failed", pairs=pairs), starting + max(free_at.values())

    def _pair(self, names: list[str], is_a_check: bool) -> tuple[PairResult, float]:
        """These machines have no parts to find. Alone, one shows only a fault of its own."""
        self._operator.tests += 1
        world = self._world
        if len(names) == 1 and world.machines[names[0]].fault is None:
            return PairResult(names, "Passed", bandwidth_judged=world.is_known), world.test_seconds
        measured = world.measure(names)
        busbw = measured.busbw
        if busbw is None:
            ending = ("Error", "CollectiveHung") if measured.has_hung else ("Failed", "IbRetryExceeded")
            return PairResult(names, *ending), measured.seconds  # type: ignore[arg-type]
        result = PairResult(names, "Passed", busbw=busbw)
        if world.is_known:
            findings = [_WARNING] if busbw < _WARNS_BELOW * EXPECTED else []
            result = replace(result, bandwidth_judged=True, expected_busbw=EXPECTED, findings=findings)
            if busbw < _FAILS_BELOW * EXPECTED:
                result = replace(result, phase="Failed", reason="LowBandwidth", findings=[])
        return result, measured.seconds * (3 if is_a_check else 1)

    async def save(self, decision: Decision) -> None:
        self._ledger = decision.ledger
        if self.scan.status.finished:
            self._operator.finish(self.scan, decision.ledger or Ledger([]))
            self._operator.on_scan_end(self._figures)

    async def delete(self, names: list[str]) -> None:
        for name in names:
            del self._results[name]
