"""All that a scan knows. It is packed into the scan's status, so that a restart loses nothing."""

import base64
import json
import zlib
from dataclasses import dataclass, field, fields
from typing import Literal, Self

from ncclbench.findings import table

# The third round repeats, in waves, while a node is in doubt.
RETEST_ROUND, ACROSS_ROUND, FINAL_ROUND = 3, 4, 5
# Release 0.1.0 reads this many columns of each table, and fails on more.
_FIRST_COLUMNS = 5


@dataclass(slots=True)
class Member:
    name: str
    group: str
    domain: str = ""
    left_out: str = ""
    """The code of the reason why it gets no more tests."""
    detail: str = ""
    is_partner: bool = False
    """Borrowed by a scan with targets, which does not report on it."""
    min_passes: int = 1
    """Its own, where an earlier scan found a fault that comes and goes."""
    identity: str = ""
    """Of the node as the scan found it. A result is not recorded on one that has changed since."""
    is_unmarked: bool = False
    """Whether it is known to have had no mark."""


@dataclass(slots=True)
class Trial:
    """One test. The final run has more than two members, and a log of the user's may."""

    round: int
    members: list[int]
    state: Literal["planned", "started", "dropped", "Passed", "Failed", "Error"] = "planned"
    reason: str = ""
    busbw: float | None = None
    """That of the first collective."""
    wave: int = 0
    """Tests that were planned together share it."""
    others: dict[str, float] | None = None
    """The bus bandwidth of the further collectives."""
    latency_us: float | None = None
    setup: str = ""
    """Only tests with the same value are compared. Those of one scan are all alike."""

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

    def partners_of(self, member: int) -> tuple[int, ...]:
        return tuple(each for each in self.members if each != member)


@dataclass
class Ledger:
    members: list[Member]
    trials: list[Trial] = field(default_factory=list)
    messages: dict[str, str] = field(default_factory=dict)
    """For each reason, the message of the first test that ended with it."""
    all_judged: bool = True
    """Whether every test that passed was checked against the hardware."""
    is_from_logs: bool = False
    expected: dict[str, float] = field(default_factory=dict)
    """By group, what a pair of its hardware should reach."""

    @property
    def round(self) -> int:
        return self.trials[-1].round if self.trials else 0

    def group_of(self, trial: Trial) -> str:
        return self.members[trial.members[0]].group

    def pack(self) -> str:
        """As two compressed parts, since an operator of 0.1.0 that is rolled back to stops after the first."""
        # By column, which compresses to half of what rows do.
        tables = [
            [[getattr(row, column.name) for row in rows] for column in fields(kind)]
            for kind, rows in ((Member, self.members), (Trial, self.trials))
        ]
        first = [*(columns[:_FIRST_COLUMNS] for columns in tables), self.messages, self.all_judged]
        second = [*(columns[_FIRST_COLUMNS:] for columns in tables), self.expected]
        parts = (zlib.compress(json.dumps(part, separators=(",", ":")).encode()) for part in (first, second))
        return base64.b64encode(b"".join(parts)).decode()

    @classmethod
    def unpack(cls, packed: str) -> Self:
        """A later release may have added columns and parts at the end."""
        stream = zlib.decompressobj()
        members, trials, messages, all_judged, *_ = json.loads(stream.decompress(base64.b64decode(packed)))
        of_members, of_trials, *rest = (
            json.loads(zlib.decompress(stream.unused_data)) if stream.unused_data else ([], [])
        )
        members = [*members[:_FIRST_COLUMNS], *of_members][: len(fields(Member))]
        trials = [*trials[:_FIRST_COLUMNS], *of_trials][: len(fields(Trial))]
        return cls(
            list(map(Member, *members)),
            list(map(Trial, *trials)),
            messages,
            all_judged,
            expected=rest[0] if rest else {},
        )
