"""A winner's settings, ready to paste."""

from shlex import quote

from ncclbench.api.result import SweepResult
from ncclbench.logs.lines import printable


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
    return [f"{name}={value}" for name, value in env.items() if name.startswith("NCCL_") and "\n" not in value]


def blocks(sweep: SweepResult) -> list[str]:
    return [
        printable("\n".join([f"# {' '.join(winner.name.split())}, as {title}", *lines]))
        for winner in sweep.winners or ()
        for title, lines in (("env", as_env(winner.env)), ("nccl.conf", as_conf(winner.env)))
        if lines
    ]
