"""How often a sweep of 48 variants names a false winner, and how often it finds a true one at every size. Simulated."""

import json
import random

from testbed.simulated_sweeps import sweep_winners

_SWEEPS = 400


def main() -> None:
    chance, false, found = random.Random(0), [], []
    for sizes, together in ((32, False), (5, False), (32, True)):
        print(f"{sizes} sizes, noise {'common to a run' if together else 'for each row'}")
        for noise, gain in ((0.005, 0), (0.02, 0), (0.05, 0), (0.02, 0.15), (0.005, 0.04)):
            outcomes = [sweep_winners(chance, noise, gain, sizes, together) for _ in range(_SWEEPS)]
            share = sum(each == {"v0"} if gain else each != {""} for each in outcomes) / _SWEEPS
            print(f"  noise {noise:.1%}, gain {gain:.0%}: {'found' if gain else 'a false winner'} in {share:.1%}")
            if not gain:
                false.append(share)
            elif not together:
                found.append(share)
    print(json.dumps({"falseWinners": max(false), "found": min(found)}))


if __name__ == "__main__":
    main()
