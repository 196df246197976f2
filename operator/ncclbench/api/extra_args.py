"""The flags that a user may add to nccl-tests' command line. Source: NVIDIA/nccl-tests, src/common.cu."""

import re
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, StrictInt

from ncclbench.api.base import int_or_string, rules

# Those that we set, and those that would change the ranks or the sizes behind our back. Each long one is given by the
# least of it that getopt takes for the whole.
_SHORT = "befgcnwdoNtih"
_LONG = ("mi", "ma", "ste", "ng", "nt", "ch", "i", "w", "da", "op", "ru", "h")
_OURS = f"^(-[{_SHORT}]|--({'|'.join(_LONG)}|$))"
_REFUSAL = "ncclbench sets this flag itself; use sizes, iterations, warmupIterations, cycles, check, datatype or op"
_ONE_WORD = r"^[^\s\x00]+$"


def _checked(word: int | str) -> int | str:
    if re.match(_OURS, str(word)):
        raise ValueError(_REFUSAL)
    return word


def _one_word(word: object) -> object:
    if isinstance(word, str) and not re.fullmatch(_ONE_WORD, word):
        raise ValueError('must be one word, as in ["-G", "10"]')
    return word


ExtraArgument = Annotated[
    StrictInt | Annotated[str, Field(max_length=256)],
    BeforeValidator(_one_word),
    AfterValidator(_checked),
    int_or_string(maxLength=256, pattern=_ONE_WORD, **rules((f"!string(self).matches('{_OURS}')", _REFUSAL))),
]
