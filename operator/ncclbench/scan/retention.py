"""Which of a scan's benchmarks are kept as evidence."""

from collections.abc import Callable, Container, Sequence

from ncclbench.api.codes import Code
from ncclbench.api.scan import ScanStatus
from ncclbench.scan.evidence.ledger import FINAL_ROUND, Ledger
from ncclbench.scan.evidence.rule import Evidence

# A norm can still rise, and make these tests the evidence against their nodes.
_SLOWEST_KEPT_MEANWHILE = 100
_MAX_KEPT = 300


def deletable(evidence: Evidence, is_over: bool = False) -> list[int]:
    """Returns the tests whose benchmarks will not be needed as evidence."""
    trials = evidence.ledger.trials
    good = [at for at, trial in enumerate(trials) if trial.round != FINAL_ROUND and evidence.grade(trial) == "good"]
    if not is_over:
        good = sorted(good, key=lambda index: trials[index].busbw or 0)[_SLOWEST_KEPT_MEANWHILE:]
    return [*good, *(index for index, trial in enumerate(trials) if trial.state == "dropped")]


def kept(
    status: ScanStatus,
    ledger: Ledger,
    name_of: Callable[[int], str],
    existing: Container[str],
    checks: Sequence[str] = (),
) -> list[str]:
    """Returns those of the `existing` benchmarks to keep: the most telling, where there are too many."""
    ended = {name_of(index): trial for index, trial in enumerate(ledger.trials) if not trial.is_open}
    first = [name for name, trial in ended.items() if trial.round == FINAL_ROUND or trial.reason == Code.DataCorruption]
    shown = [test.benchmark for node in (*(status.bad_nodes or ()), *(status.nodes or ())) for test in node.tests or ()]
    in_order = dict.fromkeys([*first, *checks, *shown, *sorted(ended, key=lambda name: ended[name].is_void)])
    return [name for name in in_order if name in existing][:_MAX_KEPT]
