"""All that a scan knows. It is packed into the scan's status, so that a restart loses nothing."""

import base64
import json
import zlib
from dataclasses import dataclass, field, fields
from typing import Literal, Self

ACROSS_ROUND, FINAL_ROUND = 4, 5
MISSING_DEVICES = "MissingDevices"
# Endings that say nothing of the nodes.
INTERRUPTIONS = frozenset({
    "Cancelled", "JobDeleted", "WorkerDeleted", "WorkerEvicted", "LauncherStopped", "BenchmarkDeleted", "NameConflict",
    "NotEnoughNodes", "NotEnoughGpus", "Unschedulable", "NoGpuNodes", "QuotaExceeded", "JobRefused",
    "MpiOperatorNotRunning", "LogUnavailable", "LogTruncated",
})  # fmt: skip


@dataclass(slots=True)
class Member:
    name: str
    group: str
    domain: str = ""
    left_out: str = ""
    """The code of the reason why it gets no more tests."""
    detail: str = ""


@dataclass(slots=True)
class Trial:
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
        return self.state == "dropped" or (self.state == "Error" and self.reason in INTERRUPTIONS)

    def partner_of(self, member: int) -> int:
        return self.members[self.members[0] == member]


@dataclass
class Ledger:
    members: list[Member]
    trials: list[Trial] = field(default_factory=list)
    messages: dict[str, str] = field(default_factory=dict)
    """For each reason, the message of the first test that ended with it."""
    all_judged: bool = True
    """Whether every test that passed was checked against the hardware."""

    @property
    def round(self) -> int:
        return self.trials[-1].round if self.trials else 0

    def pack(self) -> str:
        # By column, which compresses to half of what rows do.
        tables = [
            [[getattr(row, column.name) for row in rows] for column in fields(kind)]
            for kind, rows in ((Member, self.members), (Trial, self.trials))
        ]
        text = json.dumps([*tables, self.messages, self.all_judged], separators=(",", ":"))
        return base64.b64encode(zlib.compress(text.encode())).decode()

    @classmethod
    def unpack(cls, packed: str) -> Self:
        members, trials, *rest = json.loads(zlib.decompress(base64.b64decode(packed)))
        return cls(list(map(Member, *members)), list(map(Trial, *trials)), *rest)
