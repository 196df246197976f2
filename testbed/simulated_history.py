"""Months of a fleet's test results, with faults, repairs, replaced Nodes and a new driver. All figures are made up."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, field

from ncclbench.history.record import DAY, Registration, Test

_NODES_OF_A_RACK = 18
_FAULTS_IN_A_TEST = 0.01


@dataclass
class _Machine:
    number: int
    name: str
    uid: str
    serials: list[str]
    due: int
    is_bad: bool = False


@dataclass
class Past:
    nodes: int
    days: int
    end: int
    days_between_tests: float = 7
    chance: random.Random = field(default_factory=lambda: random.Random(0))

    def _hex(self, digits: int) -> str:
        return f"{self.chance.getrandbits(4 * digits):0{digits}x}"

    def each_day(self) -> Iterator[tuple[int, list[Registration]]]:
        """Yields the end of each day, and its tests. A repaired machine joins again, often under a new name."""
        start = self.end - self.days * DAY
        pause = int(self.days_between_tests * DAY)
        machines = [
            _Machine(
                at,
                f"gpu-{at:05}",
                self._hex(32),
                [self._hex(12) for _ in range(16)],
                start + self.chance.randrange(pause),
            )
            for at in range(self.nodes)
        ]
        for now in range(start + DAY, self.end + 1, DAY):
            tested = []
            for machine in machines:
                while machine.due < now:
                    tested.append(self._test(machine, pause))
            yield now, sorted(tested, key=lambda each: each.tests[0].time)

    def _test(self, machine: _Machine, pause: int) -> Registration:
        if machine.is_bad:
            machine.uid = self._hex(32)
            machine.serials[11] = self._hex(12)
            machine.name = f"gpu-{machine.number:05}" + (f"-{self._hex(3)}" if self.chance.random() < 0.5 else "")
        machine.is_bad = not machine.is_bad and self.chance.random() < _FAULTS_IN_A_TEST
        is_late = machine.due > self.end - 30 * DAY
        speed = (361 if is_late else 372) * self.chance.gauss(1, 0.01) * (0.5 if machine.is_bad else 1)
        driver = "580.82.07" if is_late else "570.172.08"
        test = Test(
            machine.due, f"ops/fleet-{self._hex(6)}", self._hex(8), "good", round(speed, 1), None, driver, "tests:2.27"
        )
        if machine.is_bad:
            parts = [["mlx5_3", machine.serials[11]]]
            test = test._replace(outcome="bad", reason="LowBandwidth", parts=parts, notes=["mlx5_3: PCIe x8 of x16"])
        machine.due += self.chance.randrange(DAY, 5 * DAY) if machine.is_bad else pause
        names = [*(f"GPU {at}" for at in range(8)), *(f"mlx5_{at}" for at in range(8))]
        firmware = ["96.00.74.00.01"] * 8 + ["28.39.1002"] * 8
        installed = ",".join(
            f"{name}={serial}@{own}" for name, serial, own in zip(names, machine.serials, firmware, strict=True)
        )
        rack = f"rack-{machine.number // _NODES_OF_A_RACK:03}"
        provider = f"simulated://machine-{machine.number}"
        return Registration(machine.name, machine.uid, provider, "gd-8xh100ib-i128", rack, 8, installed, [test])
