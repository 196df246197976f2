"""Hides tokens and passwords in all that is shown, saved as a result or sent. Only the ranks get the real values."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

MASK = "********"
_SECRET_NAME = re.compile(
    r"TOKEN(?![a-z])|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY"
    r"|(^|_)(AUTH|AUTHORIZATION|PASS|PAT)$|_(KEY|KEY_ID|PWD|SAS|CONNECTION_STRING)$",
    re.IGNORECASE,
)
_NOT_SECRET_NAME = re.compile(r"_(FILE|PATH|DIR)$", re.IGNORECASE)
# As a shell, a flag, NCCL, JSON, YAML and Python print a variable.
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]{1,100})(?P<between>\ set\ by\ environment\ to\ |=|["']:\ ?|(?<=[A-Z]{3}):\ )""",
    re.VERBOSE,
)
_VALUE = re.compile(r""""[^"\n]*"|'[^'\n]*'|[^\s"']+""")
_BY_SHAPE = re.compile(
    r"(?<=://)(?P<user>[^\s/:@]{0,200}:)?[^\s/]{1,500}(?=@)"
    r"|\b(?:hf_|gh[pousr]_|github_pat_|glpat-|nvapi-|sk-|xox[abps]-)[\w-]{16,}|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"
    r"|(?<=Bearer )[\w.~+/=-]{8,}"
)
# Nearly all text has none of these, and then needs no closer look.
_HINT = re.compile(
    r"token|secret|pass|credential|key|auth|_pat|_pwd|_sas|_string|://|hf_|gh._|pat|api-|sk-|xox|a[ks]ia|bearer"
)
# A shorter value would hide figures and words that happen to equal it.
_SHORTEST_KNOWN = 6
_MAPS_OF_VARIABLES = ("env", "settings")


def is_secret(name: str) -> bool:
    name = name.replace("-", "_")
    return bool(_SECRET_NAME.search(name)) and not _NOT_SECRET_NAME.search(name)


def text(shown: str, known: Iterable[str] = ()) -> str:
    """Returns the text without the `known` secrets, and without what looks like one by its name or its shape."""
    for value in known:
        shown = shown.replace(value, MASK)
    return "".join(map(_line, shown.splitlines(keepends=True))) if _HINT.search(shown.lower()) else shown


def _line(line: str) -> str:
    if not _HINT.search(line.lower()):
        return line
    pieces = []
    end = 0
    for match in _ASSIGNMENT.finditer(line):
        if match.start() >= end and is_secret(match["name"]) and (value := _VALUE.match(line, match.end())):
            quote = value[0][0] if value[0][0] in "\"'" else ""
            pieces += [line[end : match.end()], quote, MASK, quote]
            end = value.end()
    return _BY_SHAPE.sub(lambda match: (match["user"] or "") + MASK, "".join([*pieces, line[end:]]))


def known_in(document: Any) -> list[str]:
    """Returns the secret values among a document's variables, longest first."""
    return sorted(set(_secrets_in(document)), key=len, reverse=True)


def _secrets_in(document: Any, is_variables: bool = False) -> Iterator[str]:
    if isinstance(document, list):
        for item in document:
            yield from _secrets_in(item)
    for name, value in document.items() if isinstance(document, dict) else ():
        if not is_variables:
            yield from _secrets_in(value, name in _MAPS_OF_VARIABLES) if name != "rows" else ()
        elif is_secret(str(name)):
            values = map(str, value if isinstance(value, list) else [value])
            yield from (each for each in values if len(each) >= _SHORTEST_KNOWN and each != MASK)


def document(tree: Any, known: Iterable[str] = ()) -> Any:
    """Returns a copy of a result or a resource with its secrets masked, wherever they stand."""
    return _masked(tree, [*known, *known_in(tree)], is_variables=False)


def _masked(tree: Any, known: list[str], is_variables: bool) -> Any:
    if isinstance(tree, str):
        return text(tree, known)
    if isinstance(tree, list):
        return [_masked(item, known, False) for item in tree]
    if not isinstance(tree, dict):
        return tree
    copy = {}
    for name, value in tree.items():
        if is_variables and is_secret(str(name)):
            copy[name] = [MASK] * len(value) if isinstance(value, list) else MASK
        else:
            copy[name] = value if name in ("rows", "ledger") else _masked(value, known, name in _MAPS_OF_VARIABLES)
    return copy
