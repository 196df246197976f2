"""The flags that a user may add to nccl-tests' command line. Source: NVIDIA/nccl-tests, src/common.cu."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt

from ncclbench.api.base import int_or_string, rules

# Those that we set, and those that would change the ranks or the sizes behind our back. Each long one is given by the
# least of it that getopt takes for the whole.
_SHORT = "befgcnwdoNtih"
_LONG = ("mi", "ma", "ste", "ng", "nt", "ch", "i", "w", "da", "op", "ru", "h")
_OURS = (*(f"-{letter}" for letter in _SHORT), *(f"--{start}" for start in _LONG))
_END_OF_FLAGS = "--"
_REFUSAL = (
    "ncclbench sets this flag itself; use sizes, iterations, warmupIterations, cycles, check, datatype or op. "
    "There is always one rank for each GPU, so in place of -g and -t use gpusPerNode"
)
_ONE_WORD = r"^[^\s\x00]+$"


def _checked(word: int | str) -> int | str:
    if word == _END_OF_FLAGS or str(word).startswith(_OURS):
        raise ValueError(_REFUSAL)
    return word


def _cel_is_allowed() -> str:
    """Kubernetes 1.30 ignores an int-or-string's maxLength, so it finds `startsWith` and `== int` too costly."""
    ours = [f"self >= '{start}' && self < '{start}~'" for start in _OURS]
    return f"type(self) in [int] || !(self == '{_END_OF_FLAGS}' || {' || '.join(ours)})"


def _one_word(word: object) -> object:
    if isinstance(word, str) and not re.fullmatch(_ONE_WORD, word):
        raise ValueError('must be one word, as in ["-G", "10"]')
    return word


ExtraArgument = Annotated[
    StrictInt | Annotated[str, Field(max_length=256)],
    BeforeValidator(_one_word),
    AfterValidator(_checked),
    int_or_string(maxLength=256, pattern=_ONE_WORD, **rules((_cel_is_allowed(), _REFUSAL))),
]
