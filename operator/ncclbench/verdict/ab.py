"""Whether a candidate is worse than a baseline, from runs of both in turns. All speeds are logarithms."""

from collections import defaultdict
from dataclasses import dataclass
from math import expm1, log1p, sqrt
from statistics import fmean, variance

from ncclbench.api.base import counted, format_size
from ncclbench.api.codes import Code
from ncclbench.api.result import Outcome, Result
from ncclbench.findings import table
from ncclbench.findings.finding import lower_first
from ncclbench.verdict import comparison, runners
from ncclbench.verdict.comparison import Answer, Comparison, RangeChange
from ncclbench.verdict.statistics import chance_above
from ncclbench.verdict.winners import band_of, speeds

FEWEST_ROUNDS = 3
# The chance of calling two alike sides different. It is shared among the ranges of sizes and the rounds.
_FALSE_ALARMS = 0.015
# The chance, after one round, of passing a range that has lost twice what is allowed.
_FALSE_PASSES = 0.004
# These say that the wrong runner was chosen, and nothing of the image's speed.
_WRONG_RUNNER = (Code.ExecutableMissing, Code.PythonMissing, Code.TorchMissing)


@dataclass(frozen=True)
class Question:
    max_drop_percent: float
    max_rounds: int
    baseline_is_the_platforms: bool = False
    """Whether the baseline is known to be sound, so that its failure is the network's."""


@dataclass(frozen=True)
class _Range:
    change: RangeChange
    is_clear: bool
    """Whether it has clearly lost more than is allowed, or clearly not twice that."""


def decide(baselines: list[Result], candidates: list[Result], question: Question) -> Comparison | None:
    """Returns the outcome, or None while another round should follow. It may be asked after any run."""
    if broken := _of_broken_runs(baselines, candidates, question):
        return broken
    rounds = len(baselines)
    if not rounds or rounds != len(candidates):
        return None
    single = comparison.compare(baselines[-1], candidates[-1], question.max_drop_percent)
    if single.reason == Code.NotComparable:
        return single
    if rounds < FEWEST_ROUNDS:
        return None
    ranges = _ranges(baselines, candidates, question)
    is_clear = all(each.is_clear for each in ranges) or any(each.change.dropped for each in ranges)
    if not is_clear and rounds < question.max_rounds:
        return None
    found = _outcome(ranges, baselines, candidates, question)
    found.ranges = [each.change for each in ranges]
    found.rounds = rounds
    return found


def _has_figures(result: Result) -> bool:
    return result.phase == "Passed" or (result.phase == "Failed" and table.entry(result.reason).measured)


def _shows_a_fault(result: Result) -> bool:
    """Says whether the ranks broke, as opposed to never having had their chance."""
    is_in_the_log = table.entry(result.reason).section == table.CAUSES_SECTION
    is_of_the_ranks = is_in_the_log or result.reason in (Code.UnknownFailure, Code.EndedBySignal, Code.Timeout)
    return result.phase == "Failed" or (is_of_the_ranks and result.reason not in (*_WRONG_RUNNER, Code.WorkerLost))


def _of_broken_runs(baselines: list[Result], candidates: list[Result], question: Question) -> Comparison | None:
    if broken := next((each for each in baselines if not _has_figures(each)), None):
        sentence = f"The baseline gave no figures: {lower_first(str(broken.message))}"
        if question.baseline_is_the_platforms and _shows_a_fault(broken) and table.entry(broken.reason).accuses:
            return _answer("Failed", str(broken.reason), sentence, "the network", question)
        return Comparison(phase="Error", reason=str(broken.reason), message=sentence)
    if broken := next((each for each in candidates if not _has_figures(each)), None):
        sentence = f"The candidate gave no figures: {lower_first(str(broken.message))}"
        if not _shows_a_fault(broken):
            return Comparison(phase="Error", reason=str(broken.reason), message=sentence)
        is_sound = all(each.phase == "Passed" for each in baselines)
        return _answer("Failed", str(broken.reason), sentence, "your image" if is_sound else "the network", question)
    return None


def _ranges(baselines: list[Result], candidates: list[Result], question: Question) -> list[_Range]:
    both = [runners.comparable(*pair) for pair in zip(baselines, candidates, strict=True)]
    sides = [[_speeds(pair[side]) for pair in both] for side in (0, 1)]
    shared = set.intersection(*(set(each) for side in sides for each in side))
    bands: dict[tuple[str, int], list[int]] = defaultdict(list)
    for collective, size in sorted(shared):
        bands[collective, band_of(size)].append(size)
    risk = _FALSE_ALARMS / len(bands) / (question.max_rounds - FEWEST_ROUNDS + 1)
    found = []
    for (collective, _), sizes in bands.items():
        before, after = ([fmean(each[collective, size] for size in sizes) for each in side] for side in sides)
        found.append(_range(collective, sizes, before, after, risk, question))
    return found


def _speeds(result: Result) -> dict[tuple[str, int], float]:
    return {(str(run.collective), size): speed for run in result.runs or () for size, speed in speeds(run).items()}


def _range(
    collective: str, sizes: list[int], before: list[float], after: list[float], risk: float, question: Question
) -> _Range:
    """A run counts as one figure, as its sizes drift together."""
    gain = fmean(after) - fmean(before)
    error = max(sqrt((variance(before) + variance(after)) / len(before)), 1e-9)
    degrees = 2 * len(before) - 2
    allowed = log1p(-question.max_drop_percent / 100)
    has_dropped = gain < allowed and chance_above(-gain / error, degrees) < risk
    has_held = gain >= allowed and chance_above((gain - 2 * allowed) / error, degrees) < _FALSE_PASSES
    change = RangeChange(
        collective=collective,
        min_bytes=sizes[0],
        max_bytes=sizes[-1],
        change_percent=round(100 * expm1(gain), 1),
        error_percent=round(100 * error, 1),
        dropped=has_dropped,
    )
    return _Range(change, has_dropped or has_held)


def _outcome(ranges: list[_Range], baselines: list[Result], candidates: list[Result], question: Question) -> Comparison:
    losses = [each.change for each in ranges if each.change.dropped]
    loss = _in_words(min(losses, key=lambda each: each.change_percent)) if losses else ""
    of_baseline = [each for each in baselines if each.phase != "Passed"]
    of_candidate = [each for each in candidates if each.phase != "Passed"]
    failures = [_failure("baseline", of_baseline, baselines), _failure("candidate", of_candidate, candidates)]
    message = " ".join(filter(None, [loss, *failures]))
    is_a_one_off = losses and 2 * len(of_baseline) < len(baselines)
    if of_baseline and question.baseline_is_the_platforms and not is_a_one_off:
        return _answer("Failed", str(of_baseline[0].reason), message, "the network", question)
    if losses:
        return _answer("Failed", Code.BandwidthDropped, message, "your image", question)
    if of_candidate:
        # A failure that comes and goes may have met the candidate by chance.
        answer: Answer | None = "your image" if len(of_candidate) == len(candidates) else None
        return _answer("Failed", str(of_candidate[0].reason), message, answer, question)
    rounds = counted(len(baselines), "round")
    if unclear := [each.change for each in ranges if not each.is_clear]:
        worst = min(unclear, key=lambda each: each.change_percent)
        sentence = (
            f"After {rounds}, {_where(worst)} differs by {worst.change_percent:+g}% with an error of "
            f"{worst.error_percent:g}%, which is too noisy to tell; raise --max-rounds or --iterations."
        )
        return Comparison(phase="Error", reason=Code.TooNoisyToCompare, message=f"{sentence} {message}".strip())
    worst_change = min(each.change.change_percent for each in ranges)
    sentence = f"In {rounds}, no range of sizes lost more than {question.max_drop_percent:g}%"
    message = f"{sentence}; the worst is {worst_change:+g}%. {message}".strip()
    if all(each.bandwidth_judged for each in baselines):
        return _answer("Passed", Code.NoDrop, message, "neither", question)
    if question.baseline_is_the_platforms:
        message += " The network's own speed was not judged; give --machine or --network-gbits."
    return _answer("Passed", Code.NoDrop, message, "not your image", question)


def _where(change: RangeChange) -> str:
    if change.min_bytes == change.max_bytes:
        return f"{change.collective} at {format_size(change.min_bytes)}"
    return f"{change.collective} from {format_size(change.min_bytes)} to {format_size(change.max_bytes)}"


def _in_words(loss: RangeChange) -> str:
    return f"The candidate is {-loss.change_percent:g}% slower in {_where(loss)}."


def _failure(side: str, failed: list[Result], results: list[Result]) -> str:
    if not failed:
        return ""
    first = failed[0].findings[0].message if failed[0].findings else failed[0].message
    return f"The {side} failed {len(failed)} of {counted(len(results), 'run')}: {lower_first(str(first))}"


def _answer(phase: Outcome, reason: str, message: str, answer: Answer | None, question: Question) -> Comparison:
    if not (answer and question.baseline_is_the_platforms):
        return Comparison(phase=phase, reason=reason, message=message)
    lead = "It is neither the network nor your image." if answer == "neither" else f"It is {answer}."
    return Comparison(phase=phase, reason=reason, message=f"{lead} {message}", answer=answer)
