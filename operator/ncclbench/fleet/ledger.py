"""All that a scan knows. It is packed into the scan's status, so that a restart loses nothing."""

import base64
import json
import zlib
from dataclasses import dataclass, field, fields
from typing import Literal, Self

from ncclbench.findings import table

ACROSS_ROUND, FINAL_ROUND = 4, 5


@dataclass(slots=True)
class Member:
    name: str
    group: str
    domain: str = ""
    left_out: str = ""
    """The code of the reason why it gets no more tests."""
    detail: str = ""


@dataclass(slots=True)
class PairRun:
    """One test of a scan. Only the final run has more than two members."""

    round: int
    members: list[int]
    state: Literal["planned", "started", "dropped", "Passed", "Failed", "Error"] = "planned"
    reason: str = ""
    busbw: float | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("planned", "started")

    @property
    def is_void(self) -> bool:
        """Whether it ended in a way that says nothing of its nodes."""
        return self.state == "dropped" or (self.state == "Error" and not table.entry(self.reason).accuses)

    @property
    def reached_a_verdict(self) -> bool:
        return self.state in ("Passed", "Failed")

    def partner_of(self, member: int) -> int:
        first, second = self.members[:2]
        return second if member == first else first


@dataclass
class Ledger:
    members: list[Member]
    trials: list[PairRun] = field(default_factory=list)
    messages: dict[str, str] = field(default_factory=dict)
    """For each reason, the message of the first test that ended with it."""
    all_judged: bool = True
    """Whether every test that passed was checked against the hardware."""

    @property
    def round(self) -> int:
        return self.trials[-1].round if self.trials else 0

    def group_of(self, trial: PairRun) -> str:
        return self.members[trial.members[0]].group

    def pack(self) -> str:
        # By column, which compresses to half of what rows do.
        tables = [
            [[getattr(row, column.name) for row in rows] for column in fields(kind)]
            for kind, rows in ((Member, self.members), (PairRun, self.trials))
        ]
        text = json.dumps([*tables, self.messages, self.all_judged], separators=(",", ":"))
        return base64.b64encode(zlib.compress(text.encode())).decode()

    @classmethod
    def unpack(cls, packed: str) -> Self:
        """A later release may have added columns and parts at the end."""
        members, trials, messages, all_judged, *_ = json.loads(zlib.decompress(base64.b64decode(packed)))
        members, trials = members[: len(fields(Member))], trials[: len(fields(PairRun))]
        return cls(list(map(Member, *members)), list(map(PairRun, *trials)), messages, all_judged)
