"""Whether a run was fast enough."""

from collections.abc import Mapping
from statistics import median

from ncclbench.api.base import format_size, rounded
from ncclbench.api.codes import Code
from ncclbench.api.expect import Limits
from ncclbench.api.result import Run
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.logs.facts import Facts
from ncclbench.logs.table import Table
from ncclbench.render.expected import (
    FAIL_PERCENT,
    WARN_PERCENT,
    Expectation,
    RankTopology,
    Unknown,
    expectation,
    may_hide_the_network,
)
from ncclbench.verdict.context import Context
from ncclbench.verdict.topology import network_gbits, topology_of

# What healthy runs reach within one doubling of the plateau's start.
_NEAR_PLATEAU = 0.9
_SMALL_BYTES = 1024


def check(run: Run, table: Table, facts: Facts, context: Context, env: Mapping[str, str]) -> list[OutcomeFinding]:
    """Also notes in `run` what was expected of it."""
    limits = context.expect.of(run.collective)
    if run.ranks == 1 and not limits.min_busbw_gbps:
        return [_not_judged(Unknown("one rank moves no data", "Use more GPUs or nodes.")), *_latency(run, limits)]
    shape = topology_of(run, table, facts, context, env)
    expected = expectation(shape) if isinstance(shape, RankTopology) else shape
    share = _share_reached(run, table, expected) if isinstance(expected, Expectation) else expected
    if run.expectation and run.nodes != 1 and context.read_gbits and not network_gbits(context):
        run.expectation += " The network's rate was read from the adapters."
    notes = []
    if limits.min_busbw_gbps and run.judged_busbw < limits.min_busbw_gbps:
        message = f"Bus bandwidth is {run.judged_busbw:g} GB/s, below the floor of {limits.min_busbw_gbps:g}"
        notes.append(finding(Code.LowBandwidth, message))
    elif limits.min_percent_of_expected or not limits.min_busbw_gbps:
        notes += [_not_judged(share)] if isinstance(share, Unknown) else against_expected(run, share, limits)
    is_doubtful = isinstance(shape, RankTopology) and shape.link and may_hide_the_network(shape)
    if is_doubtful and not any(each.is_fault for each in notes):
        message = "On two nodes all_reduce can reduce inside each node first, which may hide a network at half speed"
        notes.append(finding(Code.NetworkMayBeHidden, message))
    return notes + _latency(run, limits)


def _share_reached(run: Run, table: Table, expected: Expectation) -> float | Unknown:
    sizes = sorted({parsed.row.size_bytes for parsed in table.rows})
    busbw, why = expected.busbw, expected.why
    if expected.plateau_bytes <= sizes[-1] < 2 * expected.plateau_bytes:
        busbw, why = busbw * _NEAR_PLATEAU, f"{why}, times {_NEAR_PLATEAU} as the sizes only just reach the plateau"
    run.expected_busbw_gbps = rounded(busbw)
    run.expectation = f"{why}: {run.expected_busbw_gbps:g} GB/s."
    # On thousands of ranks the plateau is out of reach, but a healthy run is still well above a quarter of it.
    is_hopeless = sizes[-1] >= max(1 << 30, expected.plateau_bytes / 8) and run.judged_busbw < busbw / 4
    if sizes[-1] < expected.plateau_bytes and not is_hopeless:
        enough = format_size(1 << int(expected.plateau_bytes).bit_length())
        why = f"the largest size, {format_size(sizes[-1])}, is below the plateau of this hardware"
        return Unknown(why, f"Raise sizes.max (nccl-tests' -e) to {enough} or more.")
    # Small messages can ride a link's burst allowance, so only the largest count.
    smallest = max(sizes[-3:][0], min(expected.plateau_bytes, sizes[-1]))
    bests = ([each.row.busbw for each in cycle if each.row.size_bytes >= smallest] for cycle in table.cycles())
    share = 100 * min(max(figures) for figures in bests if figures) / busbw
    run.percent_of_expected = min(round(share), 10**6)
    return share


def against_expected(run: Run, share: float, limits: Limits) -> list[OutcomeFinding]:
    assert run.expected_busbw_gbps
    reached = rounded(share * run.expected_busbw_gbps / 100)
    message = (
        f"Bus bandwidth is {reached:g} GB/s, {run.percent_of_expected}% of the expected {run.expected_busbw_gbps:g}"
    )
    if share < (floor := limits.min_percent_of_expected or FAIL_PERCENT):
        return [finding(Code.LowBandwidth, f"{message} and below {floor:g}%", evidence=run.expectation)]
    if share < WARN_PERCENT and not limits.min_percent_of_expected:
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
