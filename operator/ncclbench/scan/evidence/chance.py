"""How likely a healthy node is to do as badly as a suspect, given how the other nodes' tests went."""

from dataclasses import dataclass
from math import comb, exp, lgamma
from typing import Self

# The chance that one scan accuses any healthy node. Each node gets an equal share of it.
RISK = 0.001


@dataclass(frozen=True)
class Tally:
    tests: int = 0
    failures: int = 0

    def __add__(self, other: Self) -> "Tally":
        return Tally(self.tests + other.tests, self.failures + other.failures)

    def __sub__(self, other: Self) -> "Tally":
        return Tally(self.tests - other.tests, self.failures - other.failures)

    @property
    def share(self) -> float:
        return self.failures / self.tests if self.tests else 0


def of_doing_as_badly(own: Tally, others: Tally) -> float:
    """Returns the tail of a beta-binomial distribution.

    Few other tests leave their rate of failure open, and it counts so.
    """
    failed = others.failures + 1
    passed = others.tests - others.failures + 1

    def exactly(count: int) -> float:
        ratio = _log_beta(failed + count, passed + own.tests - count) - _log_beta(failed, passed)
        return comb(own.tests, count) * exp(ratio)

    return sum(map(exactly, range(own.failures, own.tests + 1)))


def _log_beta(first: int, second: int) -> float:
    return lgamma(first) + lgamma(second) - lgamma(first + second)
