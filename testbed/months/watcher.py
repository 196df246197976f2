"""Runs a fleet, and counts what went wrong. It compares the Nodes and the messages with the world's own truth."""

import asyncio
import random
from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from testbed.months.operator import Operator
from testbed.months.troubles import TROUBLES
from testbed.months.world import EXPECTED, GATE, Machine, World

_MARK = "ncclbench.dev/bad"
# The guard's default retestAfter, and the hour for which the docs let a retest run.
_LIFE_OF_A_PASS = timedelta(hours=168 + 1, minutes=30)
# Between this share and the truth lies no doubt: a fifth is the least that the docs promise to notice, with its noise.
_CLEARLY_SLOW = 0.77


@dataclass
class Life:
    world: World
    counts: Counter[str] = field(default_factory=Counter)
    _faults: set[tuple[str, str]] = field(default_factory=set)
    _gated: set[str] = field(default_factory=set)
    _failed_together: set[str] = field(default_factory=set)
    _event_since: datetime | None = None

    def __post_init__(self) -> None:
        self.operator = Operator(self.world, self._after_a_scan)

    async def live(self, days: float) -> None:
        end = self.world.now + timedelta(days=days)
        self.counts["nodeDays"] += round(days * len(self.world.machines))
        while self.world.now < end:
            await self.operator.act()
            self._look()
            self.world.advance(min(end, self.operator.next_look))

    def _count(self, what: str, machine: Machine) -> None:
        """Counts each once for a boot."""
        key = what, machine.body["status"]["nodeInfo"]["bootID"]
        if key not in self._faults:
            self._faults.add(key)
            self.counts[what] += 1

    def _after_a_scan(self, figures: dict[str, list[float | None]]) -> None:
        for name, own in figures.items():
            machine = self.world.machines.get(name)
            has_failed_all = all((figure or 0) < _CLEARLY_SLOW * EXPECTED for figure in own)
            if not (machine and has_failed_all and (machine.fault is not None or self.world.fleet_fault is not None)):
                continue
            if _health(machine).get("status") == "True":
                self._count("failingNodesHealthy", machine)
            if self.world.fleet_fault is not None:
                self._failed_together.add(name)

    def _look(self) -> None:
        if self.world.is_operator_down:
            return
        for name, machine in self.world.machines.items():
            self._look_at(machine, was_gated=name in self._gated)
        self._gated = {name for name, machine in self.world.machines.items() if GATE in machine.taints}
        if self.world.fleet_fault is not None:
            self._event_since = self._event_since or self.world.now
        elif self._event_since:
            if len(self._failed_together) >= 2:
                is_told = any(
                    each.event == "fleetEvent" and each.time >= self._event_since for each in self.operator.sent
                )
                self.counts["fleetEvents"] += 1
                self.counts["silentFleetEvents"] += not is_told
            self._event_since = None
            self._failed_together.clear()

    def _look_at(self, machine: Machine, was_gated: bool) -> None:
        health = _health(machine)
        is_marked = _MARK in machine.body["metadata"]["labels"] or health.get("status") == "False"
        if is_marked and not machine.is_sound:
            self._count("faultyMarked", machine)
            self._faults.add(("was faulty", machine.body["metadata"]["uid"]))
        elif is_marked and ("was faulty", machine.body["metadata"]["uid"]) not in self._faults:
            self._count("healthyMarked", machine)
        elif not is_marked:
            self._faults.discard(("was faulty", machine.body["metadata"]["uid"]))
        if was_gated and not machine.taints and machine.fault is not None:
            self._count("failingNodesReleased", machine)
        if health.get("status") == "True":
            is_old = self.world.now - datetime.fromisoformat(health["lastHeartbeatTime"]) > _LIFE_OF_A_PASS
            if is_old or machine.lacks_a_gpu_since:
                self._count("failingNodesHealthy", machine)


def _health(machine: Machine) -> dict[str, str]:
    return next((each for each in machine.body["status"]["conditions"] if each["type"] == "NcclHealthy"), {})


def lived(size: int, troubles: list[str], seed: int, is_known: bool, busy_share: float, days: float = 0) -> Life:
    """A fleet proves itself for two days, meets these troubles one after another, and lives on until `days`."""
    world = World(random.Random(seed), is_known)
    for index in range(size):
        world.join(f"n{index:03}", rack=index // max(size // 2, 4) if size <= 32 else index // 16)
    life = Life(world)
    start = world.now

    async def run() -> None:
        await life.live(2)
        if busy_share:
            world.turn_work_over(busy_share, hours=12)
        for name in troubles:
            begin, length = TROUBLES[name]
            await life.live(world.chance.uniform(0, 0.5))
            begin(world)
            await life.live(length)
        await life.live(max(days - (world.now - start).days, 0))

    asyncio.run(run())
    life.counts["tests"] = life.operator.tests
    return life
