"""A sweep's advice for training, as variables that are ready to paste."""

from dataclasses import dataclass
from shlex import quote

from ncclbench.api.base import format_size, listed, version_numbers
from ncclbench.api.result import Result, SweepResult
from ncclbench.logs.lines import printable
from ncclbench.nccl import algorithms

_LISTS = {"NCCL_ALGO": algorithms.ALGORITHMS, "NCCL_PROTO": algorithms.PROTOCOLS}
_PREFIXES_SINCE = (2, 24, 0)


@dataclass(frozen=True)
class Advice:
    comments: list[str]
    env: dict[str, str]

    def as_text(self, lines: list[str]) -> str:
        return printable("\n".join([*(f"# {' '.join(each.split())}" for each in self.comments), *lines]))


def as_env(env: dict[str, str]) -> list[str]:
    """For a shell. Only a list's mention of itself is left for the shell to expand."""
    lines = []
    for name, value in env.items():
        if not name.isidentifier():  # from a log that is not ours
            continue
        before, itself, after = f":{value}:".partition(f":${name}:")
        if itself and before:
            word = quote(before[1:]) + f"${{{name}:+:${name}}}" + (quote(f":{after[:-1]}") if after else "")
        else:
            word = f'"${name}"{quote(f":{after[:-1]}")}' if itself else quote(value)
        lines.append(f"export {name}={word}")
    return lines


def as_conf(env: dict[str, str]) -> list[str]:
    """NCCL reads its file after the libraries are loaded, and keeps any quotes."""
    own = {name: value for name, value in env.items() if name.startswith("NCCL_") and "\n" not in value}
    others = [name for name in env if name not in own and name.isidentifier()]
    notes = [f"# {name} cannot be set in this file; -o env prints it." for name in others]
    return [*notes, *(f"{name}={value}" for name, value in own.items())]


def blocks_of(result: Result) -> list[str]:
    """One block, or none where no variant won."""
    found = advice(result)
    return [found.as_text(as_env(found.env))] if found else []


def advice(result: Result) -> Advice | None:
    """A process has one environment, so the winner at the largest sizes is chosen: training spends its time there."""
    sweep = result.sweep
    won = [each for each in (sweep and sweep.ranges) or () if each.winner and not _may_corrupt(each.winner, result)]
    won = [each for each in won if _settings_of(each.winner, result)]
    if not (sweep and won):
        return None
    name = max(won, key=lambda each: (each.max_bytes, each.gain_percent or 0)).winner
    own = [each for each in won if each.winner == name]
    env = dict(_settings_of(name, result))
    comments = [
        f"{name} is {each.gain_percent:g}% faster in {each.collective} "
        f"from {format_size(each.min_bytes)} to {format_size(each.max_bytes)}."
        for each in own
    ]
    comments += _costs(sweep, name)
    if any(each.variant == name and each.min_bytes > own[-1].max_bytes for each in sweep.slower or ()):
        comments.append("So it suits only a job of small messages. Most training is better off without it.")
    collectives = list(dict.fromkeys(str(each.collective) for each in own))
    if others := [each for each in env if each not in _LISTS]:
        comments.append(f"{listed(others)} will also act on every collective that was not measured.")
    if not env.keys() & _LISTS.keys():
        return Advice(comments, env)
    version = result.environment.nccl_version if result.environment else None
    if version and version_numbers(version) < _PREFIXES_SINCE:
        return Advice([*comments, f"For NCCL {version} only: from 2.24 this would break other collectives."], env)
    return Advice([*comments, f"For {listed(collectives, 5)} only, which needs NCCL 2.24."], _limited(env, collectives))


def _settings_of(name: str | None, result: Result) -> dict[str, str]:
    """Returns a winner's variables. One whose variables all had no effect won by chance, and has none."""
    winners = (result.sweep and result.sweep.winners) or ()
    return next((each.env for each in winners if each.name == name), {})


def _may_corrupt(name: str, result: Result) -> bool:
    """LL128 does on some hardware, so it is advised only where its values were checked."""
    protocol = _settings_of(name, result).get("NCCL_PROTO", "")
    unchecked = [str(run.collective) for run in result.runs or () if run.variant == name and run.wrong is None]
    allowed = (algorithms.allowed(protocol, each, algorithms.PROTOCOLS) for each in unchecked)
    return bool(protocol) and any("ll128" in each for each in allowed)


def _costs(sweep: SweepResult, name: str | None) -> list[str]:
    if sweep.slower is None:
        return ["This result does not record what it costs at other sizes."]
    costs = [f"The cost: {each.sentence}." for each in sweep.slower if each.variant == name]
    return costs or ["It was clearly slower at no size that was measured."]


def _limited(env: dict[str, str], collectives: list[str]) -> dict[str, str]:
    """A bare NCCL_ALGO=Tree leaves all_gather with no algorithm."""
    limited = {name: value for name, value in env.items() if name not in _LISTS}
    for name, choices in _LISTS.items():
        entries = []
        for collective in collectives:
            chosen = algorithms.allowed(env.get(name), collective, choices)
            if chosen and chosen != set(choices):
                entries.append(f"{collective.replace('_', '')}:{','.join(sorted(chosen))}")
        if entries:
            limited[name] = ";".join(entries)
    return limited
