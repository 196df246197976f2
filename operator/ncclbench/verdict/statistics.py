"""The statistics that verdicts share. SciPy has Student's t distribution too, and would double the operator's image."""

from math import atan, cos, pi, sin, sqrt


def chance_above(t: float, degrees: float) -> float:
    """The upper tail, for whole degrees of freedom (Abramowitz and Stegun, 26.7.3 and 26.7.4)."""
    whole = min(max(int(degrees), 1), 1000)
    angle, odd = atan(t / sqrt(whole)), whole % 2
    term, total = cos(angle) if odd else 1.0, 0.0
    for power in range(odd, whole - 1, 2):
        total += term
        term *= cos(angle) ** 2 * (power + 1) / (power + 2)
    within = 2 / pi * (angle + sin(angle) * total) if odd else sin(angle) * total
    return (1 - within) / 2


def upper_quartile(figures: list[float]) -> float:
    """Returns the figure to hold peers against, so that several may be slow and one may be lucky."""
    return sorted(figures, reverse=True)[(len(figures) - 1) // 4]
