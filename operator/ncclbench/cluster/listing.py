"""A list from the API server that many reconciles share. A watch would carry every change of thousands of objects."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from ncclbench.cluster.kube import ApiError

T = TypeVar("T")
# A listing is kept this many times as long as it took, which bounds our share of the API server's time.
_KEEP_FACTOR, _MOST_SECONDS = 20, 60


class Listing(Generic[T]):
    """Empty where we may not list, or the cluster has no such kind."""

    def __init__(self, read: Callable[[], Awaitable[list[T]]], least_seconds: float = 0) -> None:
        self._read, self._least_seconds = read, least_seconds
        self._items: list[T] = []
        self._fresh_until = 0.0
        self._lock = asyncio.Lock()
        self.read_at = 0.0
        self.is_available = True

    async def __call__(self, fresh: bool = False) -> list[T]:
        async with self._lock:
            if time.monotonic() >= self._fresh_until or fresh:
                await self._refresh()
        return self._items

    async def _refresh(self) -> None:
        start = time.monotonic()
        try:
            items, self.is_available = await self._read(), True
        except ApiError as error:
            if error.status not in (403, 404):
                raise
            items, self.is_available = [], False
        # What was worked out from the same list stays valid.
        if items != self._items:
            self._items = items
        keep = max((time.monotonic() - start) * _KEEP_FACTOR, self._least_seconds)
        self.read_at, self._fresh_until = start, start + min(keep, _MOST_SECONDS)


class Listings(dict[str, Listing[T]]):
    """One for each path, made when it is first asked for."""

    def __init__(self, read: Callable[[str], Awaitable[list[T]]], least_seconds: float = 0) -> None:
        self._read, self._least_seconds = read, least_seconds

    def __missing__(self, path: str) -> Listing[T]:
        # Namespaces come and go.
        for old in [key for key, each in self.items() if 0 < each.read_at < time.monotonic() - 2 * _MOST_SECONDS]:
            del self[old]
        self[path] = Listing(lambda: self._read(path), self._least_seconds)
        return self[path]
