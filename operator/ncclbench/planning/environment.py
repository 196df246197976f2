"""The ranks' environment: the image's, then the platform's, then the user's."""

import re
from collections.abc import Mapping
from shlex import quote

# A value as the entries of a colon-separated list, in which None stands for the image's own value.
Entries = list[str | None]
_LIBRARY_PATH = "LD_LIBRARY_PATH"
_DEFAULTS = {
    "NCCL_DEBUG": "INFO",
    # On standard output, a debug line can land in the middle of a row.
    "NCCL_DEBUG_FILE": "/dev/stderr",
    "PATH": "$PATH",
    _LIBRARY_PATH: f"${_LIBRARY_PATH}",
}


def layered(*layers: Mapping[str, str | int]) -> dict[str, Entries]:
    """Merges layers of variables.

    Each layer overrides those before it, but a list that names itself takes their value in at that place.
    """
    values: dict[str, Entries] = {}
    for layer in (_DEFAULTS, *layers):
        for name, value in layer.items():
            itself = re.compile(rf"\$(?:{name}|\{{{name}(?::?-)?\}}|\({name}\))")
            entries = str(value).replace(f"${{{name}:-}}", f"${name}").split(":")
            if not any(map(itself.fullmatch, entries)):
                entries = [*str(value).split(":"), f"${name}"] if name == _LIBRARY_PATH else [str(value)]
            before = values.get(name, [None])
            values[name] = [part for entry in entries for part in (before if itself.fullmatch(entry) else [entry])]
    return values


def in_front(name: str, paths: list[str] | None) -> dict[str, str]:
    """Returns a layer that puts paths at the front of a list."""
    return {name: ":".join([*paths, f"${name}"])} if paths else {}


def shell_word(name: str, entries: Entries) -> str:
    """Returns `NAME=value` for the launcher's shell, which alone can see the image's value.

    An unset one leaves no colon.
    """
    if None not in entries:
        return quote(f"{name}={':'.join(filter(None, entries))}")
    at = entries.index(None)
    before, after = (":".join(filter(None, part)) for part in (entries[:at], entries[at + 1 :]))
    if before:
        return quote(f"{name}={before}") + f'"${{{name}:+:${name}}}"' + (quote(f":{after}") if after else "")
    return f'{name}="${{{name}:+${name}:}}"{quote(after)}' if after else f'{name}="${{{name}-}}"'
