"""What the variants of a sweep add to the baseline's result. Only with failOnWarning do they change its phase."""

import re

from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Run, SweepResult, Winner
from ncclbench.findings.finding import OutcomeFinding, finding, lower_first, make_finding
from ncclbench.planning import environment, libraries, runs
from ncclbench.verdict import unused_settings, winners
from ncclbench.verdict.context import Context
from ncclbench.verdict.libraries import same_as_baseline
from ncclbench.verdict.run import JudgedRun

_MOST_LOSSES = 100


def is_variant(judged: JudgedRun) -> bool:
    return judged.run.is_variant


def advice(judged: JudgedRun, baseline: JudgedRun, context: Context) -> list[OutcomeFinding]:
    """A variant's notes as warnings that name it, without those that the baseline has too."""
    variant = context.variant(judged.run.variant)
    found = list(judged.notes)
    if variant and all(each.code != Code.SettingNotUsed for each in found):
        found += same_as_baseline(judged.run, baseline.run, variant)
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
        winners=[_winner(name, [each.run for each in judged], context) for name in names] or None,
        skipped=(context.spec and runs.skipped(context.spec, context.platform, context.machine)) or None,
    )


def _winner(name: str, runs_of_all: list[Run], context: Context) -> Winner:
    settings = _settings(name, context)
    idle = _idle_in_every_run(list(settings), [run for run in runs_of_all if run.variant == name])
    return Winner(name=name, env={key: value for key, value in settings.items() if key not in idle})


def _idle_in_every_run(names: list[str], of_variant: list[Run]) -> list[str]:
    for run in of_variant:
        names = unused_settings.without_effect(names, run.environment)
    return names


def unread_variables(judged: list[JudgedRun], context: Context) -> list[OutcomeFinding]:
    """Returns one warning for the swept variables that NCCL read in none of the runs that set them."""
    setting_it: dict[str, list[Run]] = {}
    for run in (each.run for each in judged if is_variant(each) and each.run.phase == "Passed"):
        variant = context.variant(run.variant)
        dropped = {each.name for each in (run.environment and run.environment.variables) or () if each.is_unused}
        for name in ((variant.env or {}) if variant else point_of(str(run.variant))).keys() - dropped:
            setting_it.setdefault(name, []).append(run)
    unread = sorted(name for name, own in setting_it.items() if _idle_in_every_run([name], own))
    if not unread:
        return []
    message = f"NCCL never read {listed(unread, 8)} in this sweep, so no figure depends on that"
    return [finding(Code.SettingNotUsed, message, remedy="Leave it out of the sweep on these nodes.")]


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
