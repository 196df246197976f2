"""Tells whether the hosts in a log can be those that were asked for. A launcher may ignore its list of hosts."""

import re
import threading
from collections.abc import Iterable


class HostNames:
    """A host may call itself by another name than its address. That name must then always stand for the same host."""

    def __init__(self, fleet: Iterable[str]) -> None:
        self._fleet = set(map(_short, fleet))
        self._could_be: dict[str, set[str]] = {}
        self._lock = threading.Lock()

    def strangers(self, logged: Iterable[str], asked: list[str]) -> list[str]:
        """Returns the names in a log that cannot be any of the hosts that it was asked for."""
        found = []
        with self._lock:
            for name in sorted(set(map(_short, logged)).difference(map(_short, asked))):
                could_be = self._could_be.get(name, set(asked)).intersection(asked)
                if name in self._fleet or not could_be:
                    found.append(name)
                else:
                    self._could_be[name] = could_be
        return found


def _short(host: str) -> str:
    """Cuts a name at its first dot, as nccl-tests does, unless it is an address."""
    return host if re.fullmatch(r"[\d.]+", host) else host.partition(".")[0].lower()
