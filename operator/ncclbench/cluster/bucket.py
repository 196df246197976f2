"""A bucket or a folder, by its URL. obstore takes the credentials from the usual variables of each cloud."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ncclbench.api import masking
from ncclbench.api.errors import InputError

if TYPE_CHECKING:
    from obstore.store import ObjectStore

_AT_ONCE = 32
_SECONDS = 30


class BucketError(InputError):
    pass


class Bucket:
    def __init__(self, url: str) -> None:
        self.url = url if "://" in url else Path(url).resolve().as_uri()
        self._opened: ObjectStore | None = None

    def _store(self) -> "ObjectStore":
        from obstore.store import from_url

        if not self._opened:
            limit = timedelta(seconds=_SECONDS)
            patience: Any = {"retry_config": {"max_retries": 2, "retry_timeout": limit}}
            self._opened = from_url(self.url, **({} if self.url.startswith("file:") else patience))
        return self._opened

    @contextmanager
    def _naming_it(self) -> Iterator[None]:
        try:
            yield
        # obstore raises its own errors, those of the system, and ValueError for a bad URL.
        except Exception as error:
            raise BucketError(masking.text(f"{self.url}: {str(error).partition(chr(10))[0]}")) from error

    async def put(self, key: str, content: bytes) -> None:
        with self._naming_it():
            await self._store().put_async(key, content, use_multipart=False)

    async def keys(self, prefix: str | None = None) -> list[str]:
        with self._naming_it():
            return sorted([each["path"] async for page in self._store().list(prefix) for each in page])

    async def get_all(self, keys: list[str]) -> dict[str, bytes]:
        async def get(key: str) -> bytes:
            return bytes(await (await self._store().get_async(key)).bytes_async())

        contents: list[bytes] = []
        with self._naming_it():
            for start in range(0, len(keys), _AT_ONCE):
                contents += await asyncio.gather(*map(get, keys[start : start + _AT_ONCE]))
        return dict(zip(keys, contents, strict=True))
