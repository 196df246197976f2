"""Hides tokens and passwords in all that is shown, saved as a result or sent. Only the ranks get the real values."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

MASK = "********"
_SECRET_NAME = re.compile(
    r"TOKEN(?![a-z])|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)KEY"
    r"|(^|_)(AUTH|AUTHORIZATION|PASS|PAT|JWT|SIG|WEBHOOK(_URL)?)$|_(KEY|KEY_ID|PWD|SAS|CONNECTION_STRING)$",
    re.IGNORECASE,
)
_NOT_SECRET_NAME = re.compile(r"_(FILE|PATH|DIR)$", re.IGNORECASE)
# As a shell, a flag, NCCL, JSON, YAML, an HTTP header and a container's `env` print a variable.
_ASSIGNMENT = re.compile(
    r"""(?<![\w-])(?P<name>[\w-]{1,100})(?:
        \ set\ by\ environment\ to\ | (?:\x1b\[[\d;]*m)?=(?:\[(?=["']))? | \ \.{3,}\x20
        | \\?["']:\ ? | :\ (?:Basic\ |Bearer\ )?
        | ["']?,?\s+["']?value["']?:\ | ["'],\ ?(?=["'][^-]) | \ (?=[^\s-])
    )""",
    re.VERBOSE,
)
_VALUE = re.compile(r"""(?P<quote>\\?["'])[^\n]*?(?:(?P=quote)|$)|[^\s"']+""", re.MULTILINE)
_BY_SHAPE = re.compile(
    r"(?<=://)(?P<user>[^\s/:@]{0,200}:(?!\d+/))?(?(user)\S|[^\s/]){1,500}(?=@)"
    r"|\b(?:hf_|gh[pousr]_|github_pat_|glpat-|nvapi-|sk-(?=\S*[A-Z])|xox[abps]-)[\w-]{16,}"
    r"|\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|(?<=Bearer )[\w.~+/=-]{8,}|(?<=hooks\.slack\.com/services/)[\w/]+"
    r"|(?<=wandb login )[\w-]{20,}"
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*PRIVATE KEY-----)?")
_PROXY_WITHOUT_A_SCHEME = re.compile(r"^(?P<user>[^\s/:@]+:)[^\s/]+(?=@)")
# Nearly all text has none of these, and then needs no closer look.
_HINT = re.compile(
    r"token|secret|pass|credential|key|auth|_pat|_pwd|_sas|_string|://|hf_|gh._|pat|api-|sk-|xox|a[ks]ia|bearer"
    r"|jwt|sig=|webhook|proxy|wandb"
)
# A shorter value would hide figures and words that happen to equal it.
_SHORTEST_KNOWN = 6
_WORDS = ("pass", "Pass", "auth", "sig", "webhook", "Secret", "secret", "credentials")
# A container's `env` has the value on the line after the name.
_LINES = re.compile(r"[^\n]+(?:\n *[\"']?value[\"']?: [^\n]*)?")
# Our own words, which a password may happen to equal.
_NEVER_MASKED = ("rows", "ledger", "phase", "reason", "code", "severity", "collective", "collectives", "outcome")
_MAPS_OF_VARIABLES = ("env", "settings")


def is_secret(name: str) -> bool:
    name = name.replace("-", "_")
    return bool(_SECRET_NAME.search(name)) and not _NOT_SECRET_NAME.search(name)


def text(shown: str, known: Iterable[str] = ()) -> str:
    """Returns the text without the `known` secrets, and without what looks like one by its name or its shape."""
    for value in known:
        shown = shown.replace(value, MASK)
    if not _HINT.search(shown.lower()):
        return shown
    shown = _PRIVATE_KEY.sub(MASK, shown)
    pieces = []
    end = 0
    for line in _LINES.finditer(shown):
        if _HINT.search(line[0].lower()):
            pieces += [shown[end : line.start()], _line(line[0])]
            end = line.end()
    return "".join([*pieces, shown[end:]])


def _line(line: str) -> str:
    pieces = []
    end = 0
    for match in _ASSIGNMENT.finditer(line):
        if match.start() >= end and (value := _VALUE.match(line, match.end())):
            pieces += [line[end : match.end()], _value(match, value)]
            end = match.end() if pieces[-1] == "" else value.end()
    return _BY_SHAPE.sub(lambda match: (match["user"] or "") + MASK, "".join([*pieces, line[end:]]))


def _value(assignment: re.Match[str], value: re.Match[str]) -> str:
    """Returns what stands in place of a variable's value, or nothing if that is no secret."""
    name = assignment["name"]
    between = assignment[0].removeprefix(name)
    quote = value["quote"] or ""
    if name.lower().endswith("_proxy") and _PROXY_WITHOUT_A_SCHEME.match(value[0].strip(quote)):
        return quote + _without_its_password(value[0].strip(quote)) + quote
    # In a sentence, a word such as "token" is followed by a space, and "pass" by a colon.
    is_prose = (between.strip(" ,'\"") == "" and not name.startswith("--")) or (between == ": " and name in _WORDS)
    return quote + MASK + quote if is_secret(name) and not is_prose else ""


def _without_its_password(proxy: str) -> str:
    return _PROXY_WITHOUT_A_SCHEME.sub(rf"\g<user>{MASK}", proxy)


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
        elif is_variables and str(name).lower().endswith("_proxy") and isinstance(value, str):
            copy[name] = _without_its_password(text(value, known))
        else:
            copy[name] = (
                value
                if name in _NEVER_MASKED and not is_variables
                else _masked(value, known, name in _MAPS_OF_VARIABLES)
            )
    return copy
