"""Thins out a flood of messages that all differ, and loses none that says something new."""

import re
from collections import Counter, deque
from functools import cache

from ncclbench.api.collectives import ELEMENT_BYTES
from ncclbench.logs import causes
from ncclbench.logs.hints import failure_hints, info_hints, other_hints
from ncclbench.logs.search import Search

_MESSAGES_BEFORE_A_FLOOD = 1000
_OF_EACH_KIND = 64
_LAST_LINES = 200
_OF_A_TABLE = frozenset({"#", "Out of bounds", "Avg bus", *(f" {name} " for name in ELEMENT_BYTES)})
_COLUMNS = re.compile(r"\d\s\s+[-\d]|^\s+\d")


@cache
def _search() -> Search:
    """All pieces of the signatures, since a short one can be what tells two status codes apart."""
    texts = (each for cause in causes.catalogue().values() for each in (*cause.signatures, *cause.clues))
    pieces = (piece for each in texts for piece in each.pieces if len(piece) > 5)
    return Search([*_OF_A_TABLE, *info_hints(), *other_hints(), *failure_hints(), *pieces])


class Flood:
    """Of one run. Two lines are of one kind if they hold the same texts of the catalogue."""

    def __init__(self) -> None:
        self._messages = 0
        self._kinds: Counter[tuple[str, ...]] = Counter()
        self._held: deque[str] = deque(maxlen=_LAST_LINES)

    def holds_back(self, text: str) -> bool:
        self._messages += 1
        if self._messages <= _MESSAGES_BEFORE_A_FLOOD:
            return False
        plain = text
        if "  " in text or "\t" in text:
            if _COLUMNS.search(text):
                return False
            plain = " ".join(text.split())
        kind = tuple(_search().found_in(plain))
        if self._kinds[kind] >= _OF_EACH_KIND:
            self._held.append(text)
            return True
        if _OF_A_TABLE.isdisjoint(kind):
            self._kinds[kind] += 1
        return False

    def take_last(self) -> list[str]:
        """The last that were held back, which is where a log says how it ended."""
        last = list(self._held)
        self._held.clear()
        return last
