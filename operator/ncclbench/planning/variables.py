"""Users' variables as NCCL will understand them. It reads an integer up to its first other character: 8M is 8."""

import re
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from importlib.resources import files

from ncclbench.api import documents
from ncclbench.api.base import SIZE_UNITS
from ncclbench.api.codes import Code
from ncclbench.api.errors import PlanError
from ncclbench.api.result import Finding
from ncclbench.findings.finding import finding
from ncclbench.nccl.algorithms import ALGORITHMS, PROTOCOLS, TUNED

_SWITCH = {"true": "1", "yes": "1", "on": "1", "false": "0", "no": "0", "off": "0"}
# MSCCL++ takes anything but 0 for true.
_MSCCLPP_SWITCH = re.compile(r"MSCCLPP_(\w+_)?(ENABLE|DISABLE|FORCE_DISABLE|SYMMETRIC)_\w+")
_OTHER_INTEGER = re.compile(r"(OFI_NCCL|FI)_\w+_(SIZE|THRESHOLD|COUNT|BUFFERS)|RCCL_\w*(ENABLE|DISABLE)\w*")
_COLLECTIVES = tuple(each.replace("_", "") for each in TUNED)
_LEVELS = ("LOC", "NVL", "NVB", "C2C", "PIX", "PXB", "P2C", "PXN", "PHB", "SYS")
_LISTS = {"NCCL_ALGO": (*ALGORITHMS, "collnet"), "NCCL_PROTO": PROTOCOLS}


@cache
def _known() -> dict[str, list[str]]:
    (document,) = documents.load_all((files(__package__) / "variables.yaml").read_bytes())
    return {kind: names.split() for kind, names in document.items()}


def is_a_number(name: str) -> bool:
    return name in _known()["integers"]


def normalize_env(env: Mapping[str, str | int]) -> dict[str, str | int]:
    return {name: value_of(name, value) for name, value in env.items()}


def value_of(name: str, value: str | int) -> str | int:
    text = str(value).strip().strip("'\"")
    if _MSCCLPP_SWITCH.fullmatch(name):
        return _one_of(name, _SWITCH.get(text.lower(), text or "0"), ("0", "1"))
    if not text or isinstance(value, int):
        return value
    if is_a_number(name) or _OTHER_INTEGER.fullmatch(name):
        return _integer(name, text)
    if name == "MSCCLPP_FORCE_NCCL_FALLBACK_OPERATION":
        return ",".join(
            _one_of(name, word.replace("_", ""), ("all", "none", *_COLLECTIVES)) for word in _words(text.lower())
        )
    if name in ("NCCL_P2P_LEVEL", "NCCL_NET_GDR_LEVEL"):
        return text if text.isdecimal() else _one_of(name, text.upper(), _LEVELS)
    if name in _LISTS:
        return ";".join(_list(name, entry) for entry in text.split(";") if entry.strip())
    return value


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _list(name: str, entry: str) -> str:
    prefix, colon, rest = (part.strip() for part in entry.rpartition(":"))
    collective = _one_of(name, prefix.lower().replace("_", ""), _COLLECTIVES) if colon else ""
    words = _words(rest.removeprefix("^"))
    for word in words:
        _one_of(name, word.lower(), _LISTS[name])
    negation = "^" if rest.startswith("^") else ""
    return collective + colon + negation + ",".join(words)


def _one_of(name: str, word: str, choices: tuple[str, ...]) -> str:
    if word not in choices:
        raise PlanError(Code.InvalidEnv, f"{name} cannot be {word[:80]}; use one of {', '.join(choices)}.")
    return word


def _integer(name: str, text: str) -> str:
    if re.fullmatch(r"-?(0|[1-9][0-9]*)|0[xX][0-9a-fA-F]+", text):
        return text
    if text.lower() in _SWITCH:
        return _SWITCH[text.lower()]
    # Only where decimal and octal agree, or octal is impossible.
    if re.fullmatch(r"0+([0-7]|[0-9]*[89][0-9]*)", text):
        return str(int(text))
    match = re.fullmatch(r"((?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:e\+?[0-9]{1,2})?) ?(?:([kmg])i?b?)?", text.lower())
    if match and (not match[2] or re.search("SIZE|THRESHOLD|BYTES|BUF$", name)):
        number = float(match[1]) * SIZE_UNITS[match[2] or ""]
        if number.is_integer() and number < 2**63:
            return str(int(number))
    raise PlanError(Code.InvalidEnv, f"NCCL would misread {name}={text[:80]}; write it as a plain decimal integer.")


def unknown(names: Iterable[str]) -> list[Finding]:
    known = _known()
    findings = []
    real = [*known["integers"], *known["texts"], *known["untyped"]]
    for name in dict.fromkeys(names):
        if name.upper().startswith("NCCL_") and name not in real and not name.startswith(tuple(known["otherPrefixes"])):
            remedy = f"Did you mean {get_close_matches(name.upper(), real, 1, 0)[0]}?"
            message = f"NCCL has no variable {name[:80]}."
            findings.append(finding(Code.UnknownVariable, message, remedy=remedy).finding)
    return findings[:20]
