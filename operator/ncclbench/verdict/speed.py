"""Whether a run was fast enough."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

from ncclbench.api.base import format_size, rounded
from ncclbench.api.codes import Code
from ncclbench.api.expect import Limits
from ncclbench.api.result import Run
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.facts import Facts
from ncclbench.logs.table import Table
from ncclbench.nccl.expected import (
    FAIL_PERCENT,
    NEAR_PLATEAU,
    ONE_RANK,
    WARN_PERCENT,
    Expectation,
    RankTopology,
    Unknown,
    expectation,
    may_hide_the_network,
)
from ncclbench.verdict.context import Context
from ncclbench.verdict.topology import topology_of

_SMALL_BYTES = 1024
# Below the plateau a run is judged from an eighth of its size, or from the size that fits every GPU of a large cluster.
_LEAST_ON_CURVE, _ALWAYS_ON_CURVE = 1 << 30, 8 << 30
# Reducing inside two nodes first, or in a switch, can double a ring's figure.
_IMPOSSIBLE_PERCENT = 220
_FRACTION_PERCENT = 2


@dataclass(frozen=True)
class _Share:
    percent: float
    """Of the figure expected at the size reached."""
    margin: float
    """What the usual floors are multiplied by."""
    of_plateau: float


def check(run: Run, table: Table, facts: Facts, context: Context, env: Mapping[str, str]) -> list[OutcomeFinding]:
    """Also notes in `run` what was expected of it."""
    limits = context.expect.of(run.collective)
    if run.ranks == 1 and not limits.min_busbw_gbps:
        return [_not_judged(ONE_RANK), *_latency(run, limits)]
    shape = topology_of(run, table, facts, context, env)
    expected = expectation(shape) if isinstance(shape, RankTopology) else shape
    share = _share_reached(run, table, expected, context.is_a_check) if isinstance(expected, Expectation) else expected
    if run.expectation and isinstance(shape, RankTopology) and shape.how_taken:
        run.expectation += f" {shape.how_taken}"
    notes = []
    if limits.min_busbw_gbps and run.judged_busbw < limits.min_busbw_gbps:
        message = f"Bus bandwidth is {run.judged_busbw:g} GB/s, below the floor of {limits.min_busbw_gbps:g}"
        notes.append(finding(Code.LowBandwidth, message))
    elif limits.min_percent_of_expected or not limits.min_busbw_gbps:
        notes += [_not_judged(share)] if isinstance(share, Unknown) else _judged(run, share, limits)
    if isinstance(shape, RankTopology) and shape.was_link_halved:
        stated = f"The stated {context.hardware.gpu_link_gbps:g} GB/s of the GPUs' links counts both directions"
        notes.append(finding(Code.RateOfBothDirections, f"{stated}, so {shape.link:g} was used"))
    if (floor := limits.min_percent_of_expected) and floor <= _FRACTION_PERCENT:
        notes.append(
            finding(Code.FloorTooLow, f"The floor is {floor:g}% of the expected figure, which any run reaches")
        )
    is_doubtful = isinstance(shape, RankTopology) and shape.link and may_hide_the_network(shape)
    if is_doubtful and not any(each.is_fault for each in notes):
        message = "On two nodes all_reduce can reduce inside each node first, which may hide a network at half speed"
        notes.append(finding(Code.NetworkMayBeHidden, message))
    return notes + _latency(run, limits)


def _share_reached(run: Run, table: Table, expected: Expectation, is_a_check: bool) -> _Share | Unknown:
    sizes = sorted({parsed.row.size_bytes for parsed in table.rows})
    enough = min(expected.plateau_bytes, max(_LEAST_ON_CURVE, expected.plateau_bytes / 8), _ALWAYS_ON_CURVE)
    busbw, margin, why = _at_size(expected, sizes[-1], is_a_check) if sizes[-1] >= enough else (expected.busbw, 1, "")
    margin *= expected.margin
    run.expected_busbw_gbps = rounded(busbw)
    run.expectation = f"{expected.why}{why}: {run.expected_busbw_gbps:g} GB/s."
    if margin < 1:
        run.expectation += f" Little is published of such runs, so it fails only below {FAIL_PERCENT * margin:.0f}%."
    if sizes[-1] < enough:
        advised = format_size(min(1 << int(expected.plateau_bytes).bit_length(), _ALWAYS_ON_CURVE))
        why = f"the largest size, {format_size(sizes[-1])}, is below the plateau of this hardware"
        return Unknown(why, f"Raise sizes.max (nccl-tests' -e) to {advised} or more.")
    # Small messages can ride a link's burst allowance, so only the largest count.
    smallest = max(sizes[-3:][0], min(expected.plateau_bytes, sizes[-1]))
    bests = ([each.row.busbw for each in cycle if each.row.size_bytes >= smallest] for cycle in table.cycles())
    reached = min(max(figures) for figures in bests if figures)
    run.percent_of_expected = min(round(100 * reached / busbw), 10**6)
    return _Share(100 * reached / busbw, margin, 100 * reached / expected.busbw)


def _at_size(expected: Expectation, size: int, is_a_check: bool) -> tuple[float, float, str]:
    """The figure, the margin on its floors, and how it follows from the plateau's."""
    # The shares were fitted to runs that go on to the largest sizes, and a check has one smaller size.
    if is_a_check and expected.plateau_bytes <= size:
        usual = expected.at_size(size)
        return usual, 1, f", times {usual / expected.busbw:.2f} for the latency at {format_size(size)}"
    if size >= 2 * expected.plateau_bytes:
        return expected.busbw, 1, ""
    if size >= expected.plateau_bytes:
        return expected.busbw * NEAR_PLATEAU, 1, f", times {NEAR_PLATEAU} as the sizes only just reach the plateau"
    usual, least = expected.below_plateau(size)
    return usual, least / usual, f", times {usual / expected.busbw:.2f} as latency still counts at {format_size(size)}"


def _judged(run: Run, share: _Share, limits: Limits) -> list[OutcomeFinding]:
    found = against_expected(run, share.percent, limits, share.margin)
    if share.of_plateau > _IMPOSSIBLE_PERCENT:
        message = f"Bus bandwidth is {run.percent_of_expected}% of the expected, which such hardware cannot reach"
        found.append(finding(Code.AboveExpected, message, evidence=run.expectation))
    return found


def against_expected(run: Run, share: float, limits: Limits, margin: float = 1) -> list[OutcomeFinding]:
    assert run.expected_busbw_gbps
    reached = rounded(share * run.expected_busbw_gbps / 100)
    message = (
        f"Bus bandwidth is {reached:g} GB/s, {run.percent_of_expected}% of the expected {run.expected_busbw_gbps:g}"
    )
    if share < (floor := limits.min_percent_of_expected or round(FAIL_PERCENT * margin)):
        return [finding(Code.LowBandwidth, f"{message} and below {floor:g}%", evidence=run.expectation)]
    if share < WARN_PERCENT * margin and not limits.min_percent_of_expected:
        return [finding(Code.BelowExpected, message, evidence=run.expectation)]
    return []


def _not_judged(unknown: Unknown) -> OutcomeFinding:
    return finding(Code.BandwidthNotJudged, f"Speed was not judged, as {unknown.why}", remedy=unknown.remedy)


def latency_us(table: Table) -> float | None:
    small = [parsed.row for parsed in table.rows if 0 < parsed.row.size_bytes <= _SMALL_BYTES]
    return rounded(median(half.time_us for row in small for half in row.halves)) if small else None


def _latency(run: Run, limits: Limits) -> list[OutcomeFinding]:
    if not limits.max_latency_us:
        return []
    if run.latency_us is None:
        message = "Latency was not judged, as no size is 1 KiB or less"
        return [finding(Code.LatencyNotJudged, message)]
    if run.latency_us > limits.max_latency_us:
        message = f"Small messages take {run.latency_us:g} us, above the ceiling of {limits.max_latency_us:g}"
        return [finding(Code.HighLatency, message)]
    return []
