"""Simulated fleets with one faulty part of each kind, and healthy ones with every false alarm."""

import json
import random
from collections import Counter

from ncclbench.api.result import Part
from ncclbench.api.spec import BenchmarkSpec
from testbed.simulated_hardware import FAULTS, Hardware
from testbed.simulated_parts import Fleet

_FLEETS_OF_EACH, _HEALTHY_FLEETS = 10, 20


def fleet_with(fault: str | None, chance: random.Random) -> tuple[Fleet, str]:
    """And the name of the node that has it."""
    has_counters, names = chance.random() < 0.5, [f"n{index:02}" for index in range(chance.choice((6, 8, 13)))]
    hardware = {name: Hardware(has_counters=has_counters, idle_gpu=chance.randrange(2)) for name in names}
    bad = chance.choice(names)
    hardware[bad] = Hardware(fault=fault, place=chance.randrange(8) if fault else 0, has_counters=has_counters)
    return Fleet(hardware, chance.choice((0.7, chance.uniform(0.2, 0.7))), chance), bad


def _try(fault: str | None, chance: random.Random) -> Counter[str]:
    fleet, bad = fleet_with(fault, chance)
    right = (bad, *fleet.hardware[bad].faulty_part()) if fault else None
    scan = fleet.scan()
    names = [bad, *chance.sample([name for name in fleet.hardware if name != bad], chance.choice((1, 1, 3)))]
    run = fleet.benchmark(BenchmarkSpec(nodes=len(names)), sorted(names))

    def places(parts: list[Part]) -> set[tuple[str, str, str]]:
        return {(part.node, part.kind, part.name) for part in parts}

    by_scan = places([part for node in scan.bad_nodes or () for part in node.parts or ()])
    by_run = places([part for each in run.findings or () for part in each.parts or ()])
    accused = {node.name for node in scan.bad_nodes or ()}.union(*(each.nodes or () for each in run.findings or ()))
    counts = {
        "fleets": True,
        "scan names it": right in by_scan,
        "run fails": run.phase == "Failed",
        "run names it": right in by_run,
        "wrong parts": len((by_scan | by_run) - {right}),
        "wrong nodes": len(accused - {bad if fault else None}),
        "false alarms": 0 if fault else len([*(scan.findings or ()), *(run.findings or ())]),
    }
    return Counter({name: int(count) for name, count in counts.items()})


def main() -> None:
    chance, columns = (
        random.Random(0),
        ("fleets", "scan names it", "run fails", "run names it", "wrong parts", "wrong nodes"),
    )
    print(f"{'fault':22}", *(f"{name:>14}" for name in columns))
    totals = Counter[str]()
    for fault in (*FAULTS, None):
        counts = sum(
            (_try(fault, chance) for _ in range(_FLEETS_OF_EACH if fault else _HEALTHY_FLEETS)), Counter[str]()
        )
        print(f"{fault or 'none':22}", *(f"{counts[name]:14}" for name in columns), flush=True)
        totals += counts
    faulty = _FLEETS_OF_EACH * len(FAULTS)
    figures = {
        "wrongParts": totals["wrong parts"],
        "missedPercent": round(100 * (1 - totals["scan names it"] / faulty), 1),
        "wrongNodes": totals["wrong nodes"],
        "falseAlarms": totals["false alarms"],
        "namedByOneRunPercent": round(100 * totals["run names it"] / faulty, 1),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
