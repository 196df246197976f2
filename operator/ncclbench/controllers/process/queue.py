"""The resources that are due for a reconcile. None is handled twice at once, and one that fails delays no other."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from ncclbench.cluster.kube import ApiError, is_conflict

log = logging.getLogger("ncclbench")
_MAX_BACKOFF_SECONDS = 30


class Key(NamedTuple):
    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return "/".join(self)


# Returns the seconds after which it wants to look again.
Reconcile = Callable[[Key], Awaitable[float | None]]


class WorkQueue:
    def __init__(self) -> None:
        # Ordered sets. New resources go first, since all else can be caught up with later.
        self._urgent: dict[Key, None] = {}
        self._due: dict[Key, None] = {}
        self._last: dict[Key, None] = {}
        self._active: set[Key] = set()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._failures: Counter[Key] = Counter()
        self._changed = asyncio.Event()
        self._got_urgent = asyncio.Event()

    def __len__(self) -> int:
        return len(self._urgent) + len(self._due) + len(self._last)

    def add(self, key: Key, urgent: bool = False) -> None:
        self._last.pop(key, None)
        if urgent:
            self._due.pop(key, None)
            self._got_urgent.set()
        (self._urgent if urgent or key in self._urgent else self._due)[key] = None
        self._changed.set()

    def add_last(self, key: Key) -> None:
        """Queues a resource behind all others. For when nothing else is due."""
        if key not in self._urgent and key not in self._due:
            self._last[key] = None
            self._changed.set()

    def add_soon(self, key: Key, seconds: float) -> None:
        """Unless it is due sooner anyway."""
        loop = asyncio.get_running_loop()
        timer = self._timers.get(key)
        if timer and loop.time() < timer.when() <= loop.time() + seconds:
            return
        if timer:
            timer.cancel()
        self._timers[key] = loop.call_later(seconds, self.add, key)

    async def work(self, reconcile: Reconcile, only_urgent: bool = False) -> None:
        while True:
            key = await self._next(only_urgent)
            try:
                delay = await reconcile(key)
                del self._failures[key]
            except Exception as error:
                self._failures[key] += 1
                delay = min(0.05 * 2 ** min(self._failures[key], 10), _MAX_BACKOFF_SECONDS)
                level = logging.DEBUG if is_conflict(error) else logging.WARNING
                is_ours = not isinstance(error, ApiError)
                log.log(level, "It will be retried: %s", error, exc_info=is_ours, extra={"resource": str(key)})
            self._active.remove(key)
            if key in self._due or key in self._last:  # this worker may not be one that takes it
                self._changed.set()
            if delay is not None:
                self.add_soon(key, delay)

    async def _next(self, only_urgent: bool) -> Key:
        news = self._got_urgent if only_urgent else self._changed
        while True:
            for keys in [self._urgent] if only_urgent else [self._urgent, self._due, self._last]:
                if key := next((key for key in keys if key not in self._active), None):
                    del keys[key]
                    self._active.add(key)
                    if timer := self._timers.pop(key, None):
                        timer.cancel()
                    return key
            news.clear()
            await news.wait()
