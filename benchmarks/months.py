"""The real decisions of a guard and its scans, over months of seeded troubles in simulated fleets."""

import json
import random
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from testbed.months.troubles import TROUBLES
from testbed.months.watcher import lived

_COLUMNS = ("tests", "faultyMarked", "fleetEvents")
_FAULTS = ("failingNodesHealthy", "failingNodesReleased", "silentFleetEvents", "healthyMarked")
# By the number of nodes, how many fleets meet every trouble.
_FLEETS = {2: 4, 3: 2, 4: 4, 8: 4, 16: 2, 64: 1}
# A long trouble of the whole fleet would have each node of the largest retested for days, which is slow to simulate.
_OF_THE_LARGEST = [
    "rollout to 50%", "lost GPU", "past the cap", "faulty new node", "slow new batch", "replaced", "operator outage",
    "busy rack", "slow rack", "congestion",
]  # fmt: skip


def _one(size: int, seed: int) -> Counter[str]:
    troubles = list(TROUBLES) if size in _FLEETS else list(_OF_THE_LARGEST)
    random.Random(seed).shuffle(troubles)
    is_known = seed % 2 == 0
    return lived(size, troubles, seed, is_known, 0.8 if size > 16 else 0.3 * (seed // 2 % 2), days=60).counts


def main() -> None:
    fleets = [(512, 0), *((size, seed) for size, count in reversed(_FLEETS.items()) for seed in range(count))]
    by_size: dict[int, Counter[str]] = {}
    with ProcessPoolExecutor() as pool:
        for (size, _), counts in zip(fleets, pool.map(_one, *zip(*fleets, strict=True)), strict=True):
            by_size.setdefault(size, Counter()).update(counts)
    print("nodes nodeDays", *_COLUMNS, *_FAULTS)
    for size, counts in sorted(by_size.items()):
        print(f"{size:5}", *(f"{counts[name]:{len(name)}}" for name in ("nodeDays", *_COLUMNS, *_FAULTS)))
    total = sum(by_size.values(), Counter[str]())
    years = total["nodeDays"] / 365
    result = {name: total[name] for name in _FAULTS[:3]}
    rate = {"healthyMarkedPer1000NodeYears": round(1000 * total["healthyMarked"] / years, 1), "nodeYears": round(years)}
    print(json.dumps(result | rate))


if __name__ == "__main__":
    main()
