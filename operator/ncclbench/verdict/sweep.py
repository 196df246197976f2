"""What the variants of a sweep add to the baseline's result. Only with failOnWarning do they change its phase."""

import re

from ncclbench.api.base import counted, listed
from ncclbench.api.result import SweepResult, Winner
from ncclbench.findings.finding import OutcomeFinding, lower_first, make_finding
from ncclbench.render import environment, libraries, runs
from ncclbench.verdict import winners
from ncclbench.verdict.context import Context
from ncclbench.verdict.libraries import same_as_baseline
from ncclbench.verdict.run import JudgedRun

_MOST_LOSSES = 100


def is_variant(judged: JudgedRun) -> bool:
    return judged.run.is_variant


def advice(judged: JudgedRun, baseline: JudgedRun, context: Context) -> list[OutcomeFinding]:
    """A variant's notes as warnings that name it, without those that the baseline has too."""
    variant = context.variant(judged.run.variant)
    found = judged.notes + (same_as_baseline(judged.run, baseline.run, variant) if variant else [])
    known = {each.finding.message for each in baseline.notes}
    return [
        make_finding(
            "Passed",
            each.code,
            f"Variant {judged.run.variant}: {lower_first(each.message)}",
            each.remedy,
            each.evidence,
            each.nodes or (),
        )
        for each in (one.finding for one in found)
        if each.severity == "error" or (each.severity == "warning" and each.message not in known)
    ]


def result(judged: list[JudgedRun], context: Context) -> SweepResult | None:
    if not any(each.run.variant for each in judged):
        return None
    ranges = winners.ranges([each.run for each in judged if each.run.variant])
    names = dict.fromkeys(each.winner for each in ranges if each.winner)
    losses = winners.losses([each.run for each in judged if each.run.variant])
    return SweepResult(
        slower=[each for at, each in enumerate(losses) if at < _MOST_LOSSES or each.variant in names],
        variants=len({each.run.variant for each in judged if is_variant(each)}),
        ranges=ranges or None,
        winners=[Winner(name=name, env=_settings(name, context)) for name in names] or None,
        skipped=(context.spec and runs.skipped(context.spec, context.platform, context.machine)) or None,
    )


def point_of(name: str) -> dict[str, str]:
    """The variables in the name of a grid's point."""
    return dict(each.split("=", 1) for each in re.split(r",(?=\w+=)", name) if "=" in each)


def _settings(name: str, context: Context) -> dict[str, str]:
    if not context.spec:  # from a log alone, only the name of a grid's point tells
        return point_of(name)
    vendor = context.platform.accelerator if context.platform else None
    layers = libraries.layers(context.setup(name), vendor, "LD_PRELOAD")
    return {
        key: ":".join(f"${key}" if entry is None else entry for entry in entries)
        for key, entries in environment.layered(*layers).items()
        if any(key in layer for layer in layers)
    }


def summary(sweep: SweepResult) -> str:
    variants = counted(sweep.variants, "variant")
    if not sweep.ranges:
        return f" Too few sound runs remain to compare the {variants}."
    won = [each for each in sweep.ranges if each.winner] or [each for each in sweep.ranges if each.gain_percent]
    if won:
        text = f" {max(won, key=lambda each: each.max_bytes).message}"
    elif sweep.slower:
        text = f" None of {variants} beats the baseline."
    else:
        text = f" None of {variants} beats the baseline: no difference beyond the noise."
    worst: dict[str, float] = {}
    for each in sweep.slower or ():
        worst.setdefault(each.variant, each.loss_percent)
    if worst:
        text += f" Clearly slower: {listed(f'{name} by up to {loss:g}%' for name, loss in worst.items())}."
    return text
