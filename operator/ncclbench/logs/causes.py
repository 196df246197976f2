"""The catalogue of failures, from causes.yaml."""

import re
from functools import cache, cached_property
from importlib.resources import files
from typing import Literal

from pydantic import Field, RootModel

from ncclbench.api import documents
from ncclbench.api.base import Model
from ncclbench.api.diagnosis import Layer

# mpirun names the node on a line of its own, near the message.
NODE_HINTS = ("Node:", "Local host:", "Remote daemon:", " on node ")
NODE_IN_MESSAGE = re.compile(
    r"(?:Node:|Local host:|Remote daemon: \S+ on node|PID \d+ on node|resolve hostname|connect to host|Connection to"
    r"|srun: error:) ([\w.-]*\w)|\w@([\w.-]+): Permission denied"
)


class Signature(RootModel[str]):
    """Literal text, in which … stands for anything."""

    @cached_property
    def pieces(self) -> list[str]:
        return self.root.split("…")

    @cached_property
    def hint(self) -> str:
        return max(self.pieces, key=len).strip()

    def is_in(self, text: str) -> bool:
        position = 0
        for piece in self.pieces:
            if (found := text.find(piece, position)) < 0:
                return False
            position = found + len(piece)
        return True


class Wording(Model):
    message: str
    remedy: str


class Cause(Model):
    code: str
    tier: int
    """Of several causes in one run, the lowest tier is the root; among equals, the earliest line."""
    outcome: Literal["Error", "Failed", "Passed"]
    """Error is the set-up's fault, Failed the nodes' or the fabric's; Passed is advice."""
    layer: Layer = "setup"
    bystander: bool = False
    """Whether a rank may print it for the fault of another, or of the link between them."""
    is_own: bool = False
    """Whether only a node itself can cause it."""
    accuses: bool = False
    measured: bool = False
    proves_fault: bool = False
    symptom: bool = False
    """These four are described in findings/table.py."""
    stops_the_run: bool = True
    """Such a cause is disproved by a table that goes on to its footer."""
    signatures: list[Signature] = Field(default_factory=list)
    """Text in any line but NCCL's INFO lines."""
    clues: list[Signature] = Field(default_factory=list)
    """Likewise, but with other meanings too: they count only in a run with no whole table, and below any signature."""
    notices: list[Signature] = Field(default_factory=list)
    """Text in any line, NCCL's INFO lines included."""
    unless: list[Signature] = Field(default_factory=list)
    signals: list[str] = Field(default_factory=list)
    """The signals that stand for it in an exit status, where no line gives a cause."""
    message: str
    remedy: str
    elsewhere: str | None = None
    """The remedy for a run that was not ours, whose user has no spec."""
    on_infiniband: Wording | None = None
    """What to say in place of those two where the log shows InfiniBand."""


@cache
def catalogue() -> dict[str, Cause]:
    (document,) = documents.load_all((files(__package__) / "causes.yaml").read_bytes())
    return {code: documents.parse(Cause, {"code": code, **entry}) for code, entry in document.items()}


class _OtherMessages(Model):
    symptoms: list[Signature]
    harmless: list[Signature]


@cache
def _other_messages() -> _OtherMessages:
    (document,) = documents.load_all((files(__package__) / "other_messages.yaml").read_bytes())
    return documents.parse(_OtherMessages, document)


def symptoms() -> list[Signature]:
    return _other_messages().symptoms


def is_symptom(text: str) -> bool:
    return any(each.is_in(f"{text} ") for each in _other_messages().symptoms)


def is_harmless(text: str) -> bool:
    return any(each.is_in(f"{text} ") for each in _other_messages().harmless)
