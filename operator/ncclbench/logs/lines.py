"""One line of a log, without what launchers and terminals put around it."""

import re
from dataclasses import dataclass

# What a terminal would act on, and the marks of a text encoding.
_UNPRINTABLE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]{0,200}(?:\x07|\x1b\\)?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\u2066-\u2069\ufeff\ufffd]"
)
# Open MPI's tag, in the forms of versions 4 and 5.
TAG = re.compile(r"\[(?:[\w.@-]{1,80},)?(\d{1,7})\](?:\[[\w.-]{1,253}:\d+\])?<(stdout|stderr|stddiag)>:")
_PREFIXES = re.compile(
    r"""(?:\s*+(?:
        \[pod/[^\]]{1,400}\]                                       # kubectl --prefix
      | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[\d.,]*(?:Z|[-+]\d\d:?\d\d)?\]?(?:\ std(?:out|err)\ [FP])?
      | \[?\w{3}\ \w{3}\ +\d+\ [\d:]{8}\ \d{4}\]?(?:<std\w+>:)?    # mpirun --timestamp-output
      | \((?:[\w.-]+[,\ ][^)]{0,80})?pid=\d+[^)]{0,40}\)             # Ray, SkyPilot
      | \[[a-z]*\d{1,7}\]:?                                        # MPICH, torchrun
      | \d{1,7}:(?=\s|$)                                           # srun --label
      | [\w.-]{1,80}-\d{1,4}\ +\|(?=\s)                           # docker compose
      | [-*>+](?=\s)                                               # lists and quotes
    ))*+""",
    re.VERBOSE,
)
# HOST:PID:TID [GPU], with which NCCL starts each message. A row's last field can be glued to the host.
NCCL_ORIGIN = re.compile(r"(?<![^\s\]])([^\s:\]]{1,300}):\d+:\d+ \[-?\d+\] ")
TEST_FAILURE = re.compile(r"(?<![^\s\]])([^\s:\]]{1,300}): Test (?:CUDA|NCCL|HIP|timeout)")
UCX_ORIGIN = re.compile(r"\[\d{10}\.\d{1,9}\] \[([\w.-]{1,253}):")
_SRUN_LABEL = re.compile(r" {0,6}(\d{1,7}):\s")
_CURLY_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")
_MPI_ORIGIN = re.compile(r"\[([\w.-]{1,253}):\s*\d+[\s:\d]*\]")
_NCCL_TIMESTAMP = re.compile(r"\[\d{4}-\d\d-\d\d [\d:.]+\] $")
MAX_KEPT_CHARACTERS = 2000


@dataclass(frozen=True)
class Line:
    text: str
    """With its white space collapsed."""
    host: str | None = None
    rank: int | None = None
    is_info: bool = False


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def without_prefixes(text: str) -> str:
    match = _PREFIXES.match(text)
    return text[match.end() :] if match else text


def srun_label(text: str) -> int | None:
    match = _SRUN_LABEL.match(text)
    return int(match[1]) if match else None


def without_timestamp(text: str) -> str:
    return _NCCL_TIMESTAMP.sub("", text)


def line_of(text: str, host: str | None, rank: int | None) -> Line:
    # Python's tracebacks escape the quotes in a message.
    text = " ".join(text[:MAX_KEPT_CHARACTERS].translate(_CURLY_QUOTES).replace("\\'", "'").split())
    if not host and (match := _MPI_ORIGIN.match(text)):
        host = match[1]
    return Line(text, host, rank, "NCCL INFO " in text or "] INFO " in text)
