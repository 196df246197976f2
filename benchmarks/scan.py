"""The scan's planning code on seeded, simulated fleets. An argument below 1 runs that share of them."""

import json
import random
import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations
from math import ceil

from ncclbench.api.scan import ScanSpec
from testbed.simulated_fleets import EXPECTED, Fleet, accused, in_domains

# By the number of nodes, how many fleets.
_QUIET = {8: 200, 9: 100, 17: 100, 64: 100, 257: 30, 1000: 10, 10_000: 3}
_UNTIDY = {8: 400, 16: 200, 64: 100, 512: 10, 10_000: 1}
_TROUBLES = [
    *(Fleet([], one_offs=share) for share in (0.03, 0.07, 0.15, 0.3, 0.5)),
    *(Fleet([], congestion=share) for share in (0.07, 0.5)),
    *(Fleet([], noise=noise) for noise in (0.04, 0.06, 0.08)),
    Fleet([], one_offs=0.07, noise=0.08),
]


class _Bench:
    def __init__(self, share: float) -> None:
        self._share, self._chance = share, random.Random(0)

    def _times(self, count: int) -> range:
        return range(ceil(count * self._share))

    def _quiet_fleets(self, nodes: int, count: int) -> list[Fleet]:
        chance, count = self._chance, len(self._times(count))
        bad = [chance.sample(range(nodes), round(nodes * 0.1 * (at + 1) / count)) for at in range(count)]
        if nodes == 8:
            bad += [list(pair) for _ in self._times(4) for pair in combinations(range(8), 2)]
        return [
            Fleet(
                in_domains(nodes, chance.choice((16, 32, nodes))),
                {node: chance.choice((0, 0.8, chance.uniform(0.1, 0.8))) for node in own},
                judged=chance.random() < 0.5,
            )
            for own in bad
        ]

    def quiet(self) -> dict[str, float]:
        total, most_rounds = Counter[str](), 0
        print("Quiet fleets\nnodes fleets   bad missed accused tests/node  over 3 rounds in all")
        for nodes, count in _QUIET.items():
            own = Counter[str]()
            for fleet in self._quiet_fleets(nodes, count):
                seed = self._chance.random()
                status, ledger, turns = replace(fleet).scan(random.Random(seed))
                bad, found = set(fleet.speeds), accused(status)
                own.update(fleets=1, nodes=nodes, bad=len(bad), missed=len(bad - found), accused=len(found - bad))
                own.update(tests=len(ledger.trials), longer=len(turns) > 3)
                most_rounds = max(most_rounds, _rounds_to_name(fleet, seed, len(turns)))
            figures = f"{own['fleets']:6} {own['bad']:5} {own['missed']:6} {own['accused']:7}"
            print(f"{nodes:5} {figures} {own['tests'] / own['nodes']:10.3f} {own['longer']:6}")
            total += own
        tests = round(total["tests"] / total["nodes"], 3)
        return {"missed": total["missed"], "accused": total["accused"], "rounds": most_rounds, "testsPerNode": tests}

    def accusing_percent(self) -> float:
        """In fleets with no bad node, under the worst trouble."""
        worst = 0.0
        print("\nHealthy fleets\ncrash  slow noise scans accusing passed tests/node")
        for trouble in _TROUBLES:
            own = Counter[str]()
            for nodes, count in _UNTIDY.items():
                for _ in range(int(count * self._share)):
                    fleet = replace(trouble, domains=in_domains(nodes, 16), judged=self._chance.random() < 0.5)
                    status, ledger, _ = fleet.scan(self._chance)
                    own.update(scans=1, accusing=bool(status.bad_nodes), passed=status.phase == "Passed")
                    own.update(nodes=nodes, tests=len(ledger.trials))
            figures = f"{own['scans']:5} {own['accusing']:8} {own['passed']:6} {own['tests'] / own['nodes']:10.1f}"
            print(f"{trouble.one_offs:5.0%} {trouble.congestion:5.0%} {trouble.noise:5.0%} {figures}")
            worst = max(worst, 100 * own["accusing"] / own["scans"])
        return round(worst, 2)

    def intermittent(self, min_passes: int) -> Counter[str]:
        """The outcomes of one node that fails half of its tests; with `Struck`, of those that have failed one."""
        outcomes = Counter[str]()
        for nodes in (size for size in (8, 16, 64) for _ in self._times(400)):
            node = self._chance.randrange(nodes)
            fleet = Fleet(in_domains(nodes, 16), {node: self._chance.choice((0, 0.5))}, duty=0.5)
            status = fleet.scan(self._chance, ScanSpec(min_passes=min_passes))[0]
            outcome = (status.nodes or [])[node].outcome
            outcomes.update(["all", outcome, *(["allStruck", f"{outcome}Struck"] if fleet.struck else [])])
            outcomes.update(accused=len(accused(status) - {node}))
        print(f"\nA node that fails half of its tests, with minPasses {min_passes}: {dict(outcomes)}")
        return outcomes

    def slow_majority_passed(self) -> int:
        passed = 0
        for nodes, share, speed in (
            (n, s, v) for n in (8, 16, 64, 256) for s in (0.5, 0.73, 0.8) for v in (0.65, 0.78)
        ):
            for _ in self._times(2000 // nodes):
                slow = dict.fromkeys(self._chance.sample(range(nodes), int(nodes * share)), speed)
                status, ledger, _ = Fleet(in_domains(nodes, 16), slow, judged=False).scan(self._chance)
                saw_full_speed = any((trial.busbw or 0) > 0.9 * EXPECTED for trial in ledger.trials)
                if saw_full_speed and status.phase == "Passed":
                    passed += 1
        return passed

    def smallest_slowdown(self) -> int:
        """In percent: one node of 64, and found 99 times in 100."""
        spec, tries = ScanSpec(tolerance_percent=5), self._times(500)
        for percent in range(6, 31):
            fleets = (Fleet(in_domains(64, 16), {self._chance.randrange(64): 1 - percent / 100}) for _ in tries)
            found = [fleet for fleet in fleets if accused(fleet.scan(self._chance, spec)[0]) == fleet.speeds.keys()]
            print(f"{percent}% slower: found in {len(found)} of {len(tries)}")
            if len(found) >= 0.99 * len(tries):
                return percent
        return 100


def _rounds_to_name(fleet: Fleet, seed: float, rounds_in_all: int) -> int:
    """A scan goes on after that where a test has failed by chance, as its nodes must then pass six more."""
    for waves in range(3, rounds_in_all):
        if accused(replace(fleet).scan(random.Random(seed), waves=waves)[0]) >= fleet.speeds.keys():
            return waves
    return rounds_in_all


def main(share: float = 1) -> None:
    bench = _Bench(share)
    result = bench.quiet() | {"accusingScansPercent": bench.accusing_percent()}
    once, five = bench.intermittent(1), bench.intermittent(5)
    result |= {
        "intermittentPassedPercent": round(100 * once["goodStruck"] / once["allStruck"], 1),
        "intermittentFlaggedPercent": round(100 * (1 - five["good"] / five["all"]), 1),
        "slowMajorityPassed": bench.slow_majority_passed(),
        "smallestSlowdownPercent": bench.smallest_slowdown(),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
