"""All that a scan knows. The operator packs it into the scan's status, so that a restart loses nothing."""

import base64
import json
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, TypeVar

from ncclbench.api import stored
from ncclbench.api.base import Json
from ncclbench.api.result import Finding, OddReading
from ncclbench.findings import table

# The third round repeats, in waves, while a node is in doubt.
RETEST_ROUND = 3
ACROSS_ROUND = 4
FINAL_ROUND = 5
_VERSION = 3
# So that the ledger of 10,000 nodes fits a status when all of them read oddly. Beyond that, nodes keep only a count.
_MOST_READINGS = 400
_MOST_READINGS_OF_A_NODE = 8

TrialState = Literal["planned", "started", "dropped", "Passed", "Failed", "Error"]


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
    odd_tests: int = 0
    """The tests in which one of its devices read oddly."""
    usual_busbw: float = 0
    """What it, or its kind, has reached in the same test before."""
    must_confirm: bool = False
    """Whether it was healthy until lately, so that failures in this scan alone do not make it bad."""
    is_in_an_event: bool = False
    """Whether many of its kind are failing, so that only a fault that is clearly its own makes it bad."""
    near: list[str] | None = None
    """The nodes that it must fail with, before a slight shortfall is put down to it and not to the distance."""


@dataclass(slots=True)
class Trial:
    """One test. The final run has more than two members, and a log of the user's may."""

    round: int
    members: list[int]
    state: TrialState = "planned"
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
    warnings: list[str] | None = None
    """The codes of its warnings."""
    job: int | None = None
    """Tests with the same number run in one benchmark, whose workers are held."""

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

    def end(self, state: TrialState, reason: str) -> None:
        self.state = state
        self.reason = reason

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
    warnings: dict[str, Finding] = field(default_factory=dict)
    """For each code among the tests' warnings, the first of them."""
    readings: dict[str, list[OddReading]] = field(default_factory=dict)
    """By node, the latest odd reading of each device."""
    job_sizes: dict[int, int] = field(default_factory=dict)
    """By job, how many tests it was given. The pairs after those are follow-ups."""
    has_lost_a_job: bool = False
    """Whether a job of several tests has broken off. From then on each test gets its own."""

    @property
    def round(self) -> int:
        return self.trials[-1].round if self.trials else 0

    def group_of(self, trial: Trial) -> str:
        return self.members[trial.members[0]].group

    def tests_by_start(self, state: TrialState) -> list[list[int]]:
        """Returns the places of the tests in this state, with those of one job together."""
        starts: dict[object, list[int]] = {}
        for index, trial in enumerate(self.trials):
            if trial.state == state:
                starts.setdefault(index if trial.job is None else f"job {trial.job}", []).append(index)
        return list(starts.values())

    def copy(self) -> Self:
        """Returns a ledger that can be changed, by replacing members and by ending or adding tests."""
        return replace(
            self,
            members=list(self.members),
            trials=[_reopened(trial) if trial.is_open else trial for trial in self.trials],
            messages=dict(self.messages),
            expected=dict(self.expected),
            warnings=dict(self.warnings),
            readings=dict(self.readings),
            job_sizes=dict(self.job_sizes),
        )

    def note_warnings(self, trial: Trial, findings: Sequence[Finding]) -> None:
        """Keeps the warnings of a pass. Those of a failure are mostly its consequences."""
        if trial.state != "Passed":
            return
        warnings = {each.code: each for each in reversed(findings) if each.severity == "warning"}
        trial.warnings = sorted(warnings) or None
        for code, warning in warnings.items():
            self.warnings.setdefault(code, warning)

    def note_readings(self, trial: Trial, readings: Sequence[OddReading]) -> None:
        for index in trial.members if readings else ():
            member = self.members[index]
            own = [each for each in readings if each.node == member.name]
            if not own:
                continue
            self.members[index] = replace(member, odd_tests=member.odd_tests + 1)
            if member.name in self.readings or sum(map(len, self.readings.values())) < _MOST_READINGS:
                latest = {(each.kind, each.name): each for each in (*self.readings.get(member.name, ()), *own)}
                self.readings[member.name] = list(latest.values())[:_MOST_READINGS_OF_A_NODE]

    def rising(self) -> set[str]:
        """Returns the nodes whose errors or heat rose in a test, and those whose odd readings found no room."""
        odd = (member.name for member in self.members if member.odd_tests)
        return {name for name in odd if name not in self.readings or any(each.rising for each in self.readings[name])}

    def pack(self) -> str:
        document = {
            "version": _VERSION,
            "members": _columns(Member, self.members),
            "trials": _columns(Trial, self.trials),
            "messages": self.messages,
            "allJudged": self.all_judged,
            "expected": self.expected,
            "jobSizes": list(self.job_sizes.items()),
            "hasLostAJob": self.has_lost_a_job,
            "warnings": {code: each.dump() for code, each in self.warnings.items()},
            "readings": {name: [each.dump() for each in own] for name, own in self.readings.items()},
        }
        return base64.b64encode(zlib.compress(json.dumps(document, separators=(",", ":")).encode())).decode()

    @classmethod
    def unpack(cls, packed: str) -> Self:
        """Reads a ledger of any release. Keys and columns that a later one has added are passed over."""
        stream = zlib.decompressobj()
        document = json.loads(stream.decompress(base64.b64decode(packed)))
        if isinstance(document, list):
            document = _from_two_parts(document, stream.unused_data)
        readings = document.get("readings", {})
        return cls(
            members=_rows(Member, document["members"]),
            trials=_rows(Trial, document["trials"]),
            messages=document["messages"],
            all_judged=document["allJudged"],
            expected=document["expected"],
            job_sizes=dict(document.get("jobSizes", ())),
            has_lost_a_job=document.get("hasLostAJob", False),
            warnings={code: stored.parse(Finding, each) for code, each in document.get("warnings", {}).items()},
            readings={name: [stored.parse(OddReading, each) for each in own] for name, own in readings.items()},
        )


_Row = TypeVar("_Row", Member, Trial)


def _reopened(trial: Trial) -> Trial:
    return Trial(trial.round, trial.members, trial.state, wave=trial.wave, setup=trial.setup, job=trial.job)


def _columns(kind: type[_Row], rows: list[_Row]) -> Json:
    """Returns a table by column, which compresses to half of what rows do."""
    return {column.name: [getattr(row, column.name) for row in rows] for column in fields(kind)}


def _rows(kind: type[_Row], columns: Json) -> list[_Row]:
    names = [column.name for column in fields(kind) if column.name in columns]
    return [kind(**dict(zip(names, row, strict=True))) for row in zip(*map(columns.get, names), strict=True)]


def _from_two_parts(first: list[Any], rest: bytes) -> Json:
    """Converts the ledger of 0.1.0, and that of 0.2.0, which adds columns in a second compressed part."""
    members, trials, messages, all_judged, *_ = first
    more_of_members, more_of_trials, expected, *_ = json.loads(zlib.decompress(rest)) if rest else ([], [], {})
    of_members = "name group domain left_out detail is_partner min_passes identity is_unmarked"
    of_trials = "round members state reason busbw wave others latency_us setup"
    return {
        "members": dict(zip(of_members.split(), [*members, *more_of_members], strict=False)),
        "trials": dict(zip(of_trials.split(), [*trials, *more_of_trials], strict=False)),
        "messages": messages,
        "allJudged": all_judged,
        "expected": expected,
    }
