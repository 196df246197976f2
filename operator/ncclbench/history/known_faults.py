"""The faults that no pass has made up for, by which a machine or a part is known when it turns up again."""

import gzip
import json
import zlib
from collections.abc import Iterator, Set
from datetime import UTC, datetime

from ncclbench.api import inventory, stored
from ncclbench.api.base import Record
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.findings.finding import OutcomeFinding, finding
from ncclbench.history import identity
from ncclbench.history.identity import Identity
from ncclbench.history.record import DAY, KEPT_SECONDS, Registration

_MOST = 2000


class KnownFault(Record):
    node: str
    uid: str | None = None
    provider_id: str | None = None
    serials: list[str]
    time: int
    reason: str | None = None
    part: str | None = None
    """The serial of a faulty part. Without it, this is about the machine."""
    cleared_at: int | None = None
    """It is kept a little longer, so that the scan which cleared it tells of it even if its last step is repeated."""

    @property
    def machine(self) -> Identity:
        return Identity(self.node, self.provider_id, frozenset(self.serials))

    @property
    def words(self) -> str:
        return f"was bad on {datetime.fromtimestamp(self.time, UTC):%F} ({self.reason})"


def packed(faults: list[KnownFault]) -> bytes:
    return gzip.compress(json.dumps({"faults": [each.dump() for each in faults]}).encode(), mtime=0)


def unpacked(content: bytes) -> list[KnownFault]:
    try:
        return [stored.parse(KnownFault, each) for each in json.loads(gzip.decompress(content))["faults"]]
    except (OSError, EOFError, zlib.error, ValueError, KeyError, TypeError) as error:
        raise InputError("The ConfigMap of known faults is damaged") from error


class _Index:
    def __init__(self, faults: list[KnownFault]) -> None:
        self._by_clue: dict[str | None, list[KnownFault]] = {}
        for fault in faults:
            for clue in [fault.part] if fault.part else filter(None, (fault.node, fault.provider_id, *fault.serials)):
                self._by_clue.setdefault(clue, []).append(fault)

    def of(self, own: Identity, time: int) -> list[KnownFault]:
        """Returns the faults of this machine and of the parts that are in it, as they stood at that time."""
        found = {
            id(each): each for clue in (own.name, own.provider_id, *own.serials) for each in self._by_clue.get(clue, ())
        }
        return [
            each
            for each in found.values()
            if each.time < time <= (each.cleared_at or time) and (each.part or each.machine.is_same_machine(own))
        ]


def recognised(
    faults: list[KnownFault], tested: list[Registration], running: Set[str | None] = frozenset()
) -> Iterator[OutcomeFinding]:
    """Yields a warning for each of a scan's nodes that was bad as another Node, or holds a part that was.

    `running` has the UIDs of the Nodes that are ready now. No other Node can be the same machine as one of those.
    """
    index = _Index(faults)
    shared = identity.shared_serials(tested)
    for record in tested:
        own = identity.of(record, shared)
        for fault in index.of(own, record.tests[-1].time):
            if fault.uid == record.uid or (not fault.part and fault.uid in running):
                continue
            if not fault.part:
                message = f"{record.name} is the machine that {fault.words}, as an earlier Node named {fault.node}"
                yield finding(Code.MachineReturned, message, nodes=[record.name])
            elif not fault.machine.is_same_machine(own):
                name = next(
                    name for name, serial, _ in inventory.entries(record.inventory or "") if serial == fault.part
                )
                message = f"{name} of {record.name}, with the serial {fault.part}, {fault.words} in {fault.node}"
                yield finding(Code.FaultyPartMoved, message, nodes=[record.name])


def updated(faults: list[KnownFault], tested: list[Registration], now: int) -> list[KnownFault]:
    """Returns them after these tests. A part stays known when its machine passes without it."""
    kept = [
        each.model_copy() for each in faults if now - each.time < KEPT_SECONDS and now - (each.cleared_at or now) < DAY
    ]
    index = _Index(kept)
    shared = identity.shared_serials(tested)
    new = []
    for record in tested:
        own = identity.of(record, shared)
        test = record.tests[-1]
        if test.outcome == "good":
            for fault in index.of(own, test.time):
                fault.cleared_at = test.time
        elif test.outcome == "bad":
            machine = KnownFault(
                node=record.name,
                uid=record.uid,
                provider_id=record.provider_id,
                serials=sorted(own.serials),
                time=test.time,
                reason=test.reason,
            )
            parts = (serial for _, serial in test.parts or () if serial in own.serials)
            new += [machine, *(machine.model_copy(update={"part": serial}) for serial in parts)]
    latest = {(each.node, each.uid, each.part): each for each in sorted([*new, *kept], key=lambda each: each.time)}
    return sorted(latest.values(), key=lambda each: each.time)[-_MOST:]
