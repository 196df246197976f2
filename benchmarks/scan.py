"""The scan's planning code on seeded, simulated fleets."""

import json
import random
from collections import Counter
from itertools import combinations

from testbed.simulated_fleets import Fleet, accused, in_domains

_FLEETS = {8: 200, 9: 100, 17: 100, 64: 100, 257: 30, 1000: 10, 10_000: 3}


def _fleets(nodes: int, count: int, chance: random.Random) -> list[Fleet]:
    bad = [chance.sample(range(nodes), round(nodes * 0.1 * (at + 1) / count)) for at in range(count)]
    bad += [list(pair) for pair in combinations(range(8), 2)] * 4 * (nodes == 8)
    return [
        Fleet(
            in_domains(nodes, chance.choice((16, 32, nodes))),
            {node: chance.choice((0, 0.8, chance.uniform(0.1, 0.8))) for node in own},
            judged=chance.random() < 0.5,
        )
        for own in bad
    ]


def _smallest_slowdown(chance: random.Random) -> int:
    """In percent: one node of 64, and found 99 times in 100."""
    for percent in range(10, 31):
        fleets = (Fleet(in_domains(64, 16), {chance.randrange(64): 1 - percent / 100}) for _ in range(500))
        if sum(accused(fleet.scan(chance)[0]) == fleet.speeds.keys() for fleet in fleets) >= 495:
            return percent
    return 100


def main() -> None:
    chance, total, most_rounds, most_turns = random.Random(0), Counter[str](), 0, 0
    print("nodes fleets   bad missed accused tests/node   aim")
    for nodes, count in _FLEETS.items():
        own = Counter[str]()
        for fleet in _fleets(nodes, count, chance):
            status, ledger, turns = fleet.scan(chance)
            bad, found = set(fleet.speeds), accused(status)
            own.update(fleets=1, nodes=nodes, bad=len(bad), missed=len(bad - found), accused=len(found - bad))
            own.update(tests=len(ledger.trials), queued=max(turns) > 1)
            most_rounds, most_turns = max(most_rounds, len(turns)), max(most_turns, sum(turns))
        figures = f"{own['fleets']:6} {own['bad']:5} {own['missed']:6} {own['accused']:7}"
        print(f"{nodes:5} {figures} {own['tests'] / own['nodes']:10.3f} {0.5 + 3 * own['bad'] / own['nodes']:5.3f}")
        total += own
    print(f"In {total['queued']} of {total['fleets']} fleets a node ran more than one test in a round.")
    print(f"The longest scan lasted {most_turns} tests, one after another.")
    result = {"missed": total["missed"], "accused": total["accused"], "rounds": most_rounds}
    extras = {
        "testsPerNode": round(total["tests"] / total["nodes"], 3),
        "smallestSlowdownPercent": _smallest_slowdown(chance),
    }
    print(json.dumps(result | extras))


if __name__ == "__main__":
    main()
