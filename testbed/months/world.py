"""Nodes, their work and their faults. It knows nothing of how ncclbench decides, and every figure is made up."""

import heapq
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import count
from typing import Literal

from testbed.api import Json

GATE = "example.com/gate"
EXPECTED = 368.0
_START = datetime(2030, 1, 1, tzinfo=UTC)
_GPUS = "nvidia.com/gpu"
_ADAPTERS = "nvidia.com/hostdev"
_STALL_SECONDS = 180
Fault = float | Literal["crash", "hang"]


@dataclass
class Machine:
    body: Json
    rack: int
    fault: Fault | None = None
    """Its own: the share of speed that is left, or how its tests end."""
    lacks_a_gpu_since: datetime | None = None
    busy: bool = False
    congested: float = 1

    @property
    def taints(self) -> set[str]:
        return {taint["key"] for taint in self.body["spec"]["taints"]}

    @property
    def is_sound(self) -> bool:
        return self.fault is None and self.lacks_a_gpu_since is None


@dataclass(frozen=True)
class Measurement:
    busbw: float | None
    seconds: float
    has_hung: bool = False


@dataclass
class World:
    chance: random.Random
    is_known: bool = True
    """Whether the catalogue knows the machine's speed."""
    machines: dict[str, Machine] = field(default_factory=dict)
    now: datetime = _START
    fleet_fault: Fault | None = None
    across_racks: float = 1
    slow_rack: int | None = None
    is_operator_down: bool = False
    changed: set[str] = field(default_factory=set)
    """The nodes whose Node has changed since somebody last looked."""
    _events: list[tuple[datetime, int, Callable[[], None]]] = field(default_factory=list)
    _numbers: "count[int]" = field(default_factory=count)

    def __post_init__(self) -> None:
        self.test_seconds = self.chance.uniform(30, 80)

    def later(self, seconds: float, event: Callable[[], None]) -> None:
        heapq.heappush(self._events, (self.now + timedelta(seconds=round(seconds)), next(self._numbers), event))

    def advance(self, until: datetime) -> None:
        """Moves the clock to the next event, or to `until` if that comes first."""
        self.now = min(until, self._events[0][0]) if self._events else until
        while self._events and self._events[0][0] <= self.now:
            heapq.heappop(self._events)[2]()

    def join(self, name: str, rack: int = 0, fault: Fault | None = None, gated: bool = False, wait: float = 0) -> None:
        """`wait` is the time until its devices appear."""
        labels = {"node.kubernetes.io/instance-type": "p5.48xlarge" if self.is_known else "own"}
        metadata = {"name": name, "uid": f"uid-{next(self._numbers)}", "creationTimestamp": f"{self.now:%FT%TZ}"}
        body = {
            "metadata": metadata | {"labels": labels, "annotations": {}, "resourceVersion": "1"},
            "spec": {"taints": [{"key": GATE, "effect": "NoSchedule"}] if gated else []},
            "status": {"allocatable": {}, "conditions": []},
        }
        self.machines[name] = Machine(body, rack, fault)
        self.reboot(name)
        if wait:
            self.later(wait, lambda: self.advertise(name))
        else:
            self.advertise(name)

    def advertise(self, name: str, gpus: int = 8, extra_adapters: int = 0) -> None:
        adapters = {"vpc.amazonaws.com/efa": 32} if self.is_known else {_ADAPTERS: 8 + extra_adapters}
        self.machines[name].body["status"]["allocatable"] = {_GPUS: gpus} | adapters
        self.machines[name].lacks_a_gpu_since = self.now if gpus < 8 else None
        self.changed.add(name)

    def reboot(self, name: str) -> None:
        machine = self.machines[name]
        status = machine.body["status"]
        status["nodeInfo"] = {"bootID": f"boot-{next(self._numbers)}"}
        ready = {"type": "Ready", "status": "True", "lastTransitionTime": f"{self.now:%FT%TZ}"}
        status["conditions"] = [ready, *(each for each in status["conditions"] if each["type"] != "Ready")]
        machine.busy = False
        self.changed.add(name)

    def remove(self, name: str) -> None:
        del self.machines[name]
        self.changed.add(name)

    def turn_work_over(self, share: float, hours: float) -> None:
        """From now on, work holds about this share of the nodes that have no taint, and moves every so many hours."""
        for machine in self.machines.values():
            if self.chance.random() < 0.5:
                machine.busy = not machine.taints and self.chance.random() < share
        self.later(hours * 3600, lambda: self.turn_work_over(share, hours))

    def measure(self, names: list[str]) -> Measurement:
        machines = [self.machines[name] for name in names]
        faults = [fault for fault in (self.fleet_fault, *(each.fault for each in machines)) if fault is not None]
        seconds = self.test_seconds * self.chance.uniform(0.9, 1.1)
        if "hang" in faults:
            return Measurement(None, seconds + _STALL_SECONDS, has_hung=True)
        if "crash" in faults or self.chance.random() < 0.002:
            return Measurement(None, seconds)
        shares = [1, *(float(fault) for fault in faults), *(each.congested for each in machines)]
        if any(each.rack == self.slow_rack for each in machines):
            shares.append(0.5)
        if len({each.rack for each in machines}) > 1:
            shares.append(self.across_racks)
        return Measurement(round(EXPECTED * min(shares) * self.chance.gauss(1, 0.02), 1), seconds)
