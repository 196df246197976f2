"""What the variants of a sweep add to the baseline's result. A named one is judged, and a grid only explored."""

import re
from dataclasses import replace

from ncclbench.api import masking
from ncclbench.api.base import counted, listed
from ncclbench.api.codes import Code
from ncclbench.api.result import Run, SweepResult, Winner
from ncclbench.api.sweep import BASELINE
from ncclbench.findings.finding import OutcomeFinding, finding, lower_first, make_finding
from ncclbench.nccl.expected import FAIL_PERCENT
from ncclbench.planning import environment, libraries, runs
from ncclbench.verdict import unused_settings, winners
from ncclbench.verdict.context import Context
from ncclbench.verdict.libraries import same_as_baseline
from ncclbench.verdict.run import JudgedRun
from ncclbench.verdict.soundness import is_sound

_MOST_LOSSES = 100


def is_variant(judged: JudgedRun) -> bool:
    return judged.run.is_variant


def against_baseline(judged: list[JudgedRun]) -> list[JudgedRun]:
    """Fails each named variant that is far slower than the baseline, where no expected figure has judged it."""
    baselines = [each.run for each in judged if each.run.variant == BASELINE and is_sound(each.run)]
    result = []
    for each in judged:
        run = each.run
        figures = [other.judged_busbw for other in baselines if other.collective == run.collective]
        is_unjudged = any(note.code == Code.BandwidthNotJudged for note in each.notes)
        if run.named and is_unjudged and figures and 100 * run.judged_busbw < FAIL_PERCENT * min(figures):
            message = f"Bus bandwidth is {run.judged_busbw:g} GB/s, and the baseline's at least {min(figures):g}"
            failed = run.model_copy(update={"phase": "Failed", "reason": Code.VariantSlower})
            result.append(JudgedRun(failed, [finding(Code.VariantSlower, message), *each.notes]))
        else:
            result.append(each)
    return result


def with_name(judged: JudgedRun) -> JudgedRun:
    """Returns a named variant's run with that name in the message of each fault."""
    if not judged.run.named:
        return judged
    return JudgedRun(judged.run, [_naming(each, judged.run) if each.is_fault else each for each in judged.notes])


def _naming(note: OutcomeFinding, run: Run) -> OutcomeFinding:
    message = f"Variant {run.variant}: {lower_first(note.finding.message)}"
    return replace(note, finding=note.finding.model_copy(update={"message": message}))


def advice(judged: JudgedRun, baseline: JudgedRun, context: Context) -> list[OutcomeFinding]:
    """Returns a named variant's faults, and any variant's other notes as warnings, unless the baseline has them."""
    variant = context.variant(judged.run.variant)
    faults = [each for each in judged.notes if each.is_fault and judged.run.named]
    found = [each for each in judged.notes if each not in faults]
    if variant and all(each.code != Code.SettingNotUsed for each in found):
        found += same_as_baseline(judged.run, baseline.run, variant)
    known = {each.finding.message for each in baseline.notes}
    return faults + [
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
    # A secret gives no speed, and its mask must not be exported as a value.
    shown = {key: value for key, value in settings.items() if masking.text(f"{key}={value}") == f"{key}={value}"}
    return Winner(name=name, env={key: value for key, value in shown.items() if key not in idle})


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
