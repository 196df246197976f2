"""Which records are of one machine. Names are reused, and a provider's ID can move to other hardware."""

from collections import defaultdict
from collections.abc import Iterable, Set
from dataclasses import dataclass
from itertools import pairwise
from math import inf

from ncclbench.api import inventory
from ncclbench.history.record import Registration


@dataclass(frozen=True)
class Identity:
    name: str
    provider_id: str | None
    serials: frozenset[str]

    def is_same_machine(self, other: "Identity") -> bool:
        """Serials decide where both have some, and then the provider's ID. A repair changes only a few serials."""
        if self.serials and other.serials:
            return 2 * len(self.serials & other.serials) > min(len(self.serials), len(other.serials))
        if self.provider_id and other.provider_id:
            return self.provider_id == other.provider_id
        return self.name == other.name


def serials_in(text: str | None) -> frozenset[str]:
    return frozenset(serial for _, serial, _ in inventory.entries(text or "") if serial.strip("0:-"))


def shared_serials(records: Iterable[Registration], running: Set[str | None] = frozenset()) -> set[str]:
    """Returns those that two Nodes have had at one time, as virtual adapters can. They identify nothing.

    `running` has the UIDs of the Nodes that are ready now.
    """
    spans: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for record in records:
        end = inf if record.uid in running else record.tests[-1].time
        for serial in serials_in(record.inventory):
            spans[serial].append((record.tests[0].time, end))
    return {
        serial
        for serial, own in spans.items()
        if own[1:] and any(later[0] <= earlier[1] for earlier, later in pairwise(sorted(own)))
    }


def of(record: Registration, shared: Set[str]) -> Identity:
    return Identity(record.name, record.provider_id, serials_in(record.inventory) - shared)


def machines(records: list[Registration], running: Set[str | None]) -> list[list[Registration]]:
    """Returns the records of each machine, with the one that was tested last at the end."""
    shared = shared_serials(records, running)
    found: list[list[Registration]] = []
    identities: list[Identity] = []
    by_clue: dict[object, int] = {}
    for record in sorted(records, key=lambda each: each.tests[-1].time):
        own = of(record, shared)
        clues = [
            *sorted(own.serials),
            *([("provider", own.provider_id)] if own.provider_id else ()),
            ("name", own.name),
        ]
        candidates = dict.fromkeys(by_clue[clue] for clue in clues if clue in by_clue)
        index = next((each for each in candidates if identities[each].is_same_machine(own)), len(found))
        if index == len(found):
            found.append([])
            identities.append(own)
        known = identities[index]
        identities[index] = Identity(own.name, own.provider_id or known.provider_id, own.serials or known.serials)
        found[index].append(record)
        by_clue.update(dict.fromkeys(clues, index))
    return found
