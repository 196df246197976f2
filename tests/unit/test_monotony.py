"""Making a measurement worse never improves a verdict, and a failure below is never lost above."""

from hypothesis import given, settings
from hypothesis import strategies as st

from ncclbench.logs.reader import read_bytes
from ncclbench.node_health.health import NodeHealth
from ncclbench.verdict import comparison, context
from tests import logs
from tests.guards import NOW
from tests.specs import SETTINGS
from tests.unit.test_earned_results import NAMED, pair
from tests.unit.test_earned_scans import CRASH, HANG, WARNING, fleet, proven, scanned
from tests.unit.test_sweep import swept

P5 = context.of_flags(context.Context(), SETTINGS.catalogue, "p5.48xlarge", read_bytes(b""))
SHARES = st.floats(0.05, 1)
PROVEN = proven(6)


def is_no_better(before, after):
    return before.phase == "Passed" or after.phase != "Passed"


def with_rows(shares):
    rows = (logs.row(size, 480 * size / (size + 2e7) * share) for size, share in zip(logs.SIZES, shares, strict=True))
    return logs.result(logs.header() + "".join(rows) + logs.FOOTER, P5)


@given(st.lists(st.floats(0.4, 1), min_size=13, max_size=13), st.integers(0, 12), SHARES)
def test_a_curve_that_is_slower_from_some_size_on_is_never_better(shares, start, share):
    worse = [each * (share if at >= start else 1) for at, each in enumerate(shares)]
    before, after, sound = with_rows(shares), with_rows(worse), with_rows([1] * 13)
    assert is_no_better(before, after)
    assert is_no_better(comparison.compare(sound, before, 8), comparison.compare(sound, after, 8))
    assert after.phase != "Failed" or comparison.compare(sound, after, 8).phase == "Failed"


@settings(max_examples=30)
@given(SHARES, SHARES, SHARES, SHARES)
def test_a_slower_run_or_check_is_never_better(run, check, worse_run, worse_check):
    before, after = pair(365 * check, 480 * run), pair(365 * check * worse_check, 480 * run * worse_run)
    assert is_no_better(before, after)
    assert after.phase != "Failed" or comparison.compare(pair(365), after, 8).phase == "Failed"


@settings(max_examples=30)
@given(SHARES, SHARES)
def test_a_slower_variant_is_never_better(share, worse):
    before, after = (swept(NAMED, {"custom": (logs.table(480 * each), 0)})[0] for each in (share, share * worse))
    assert is_no_better(before, after)
    assert after.phase == "Failed" or all(run.phase != "Failed" for run in after.runs)


def played(shares, failed):
    def play(names, _):
        share = min(shares[int(name[1:])] for name in names)
        busbw = 368 * share
        if share < 0.72:
            failed.update(names)
            return {0: CRASH, 0.01: HANG}.get(share, {"phase": "Failed", "reason": "LowBandwidth", "busbw": busbw})
        return {"busbw": busbw, "findings": [WARNING] if share < 0.88 else []}

    return play


@given(st.lists(st.sampled_from([1, 1, 1, 0.75, 0.5, 0.01, 0]), min_size=6, max_size=6), st.integers(0, 5), st.data())
def test_a_worse_node_never_improves_a_scan_or_its_own_state(shares, at, data):
    worse = [
        *shares[:at],
        data.draw(st.sampled_from([each for each in (0.75, 0.5, 0.01, 0) if each <= shares[at]])),
        *shares[at + 1 :],
    ]
    known = data.draw(st.sampled_from([PROVEN, fleet(6)]))
    spec = data.draw(st.sampled_from([{}, {"confirmAfter": "90m"}, {"targets": {"nodeNames": [f"n{at}"]}}]))
    failed = set()
    (before, _), (after, nodes) = (
        scanned(known, played(own, seen), **spec) for own, seen in ((shares, set()), (worse, failed))
    )
    assert is_no_better(before.status, after.status)
    assert after.status.phase != "Passed"
    for index, each in enumerate(nodes):
        health = NodeHealth.of(each, NOW)
        assert not (each.name in failed and worse[index] < 0.72 and health.is_proven)
        assert not (worse[index] == 1 and health.is_bad)
