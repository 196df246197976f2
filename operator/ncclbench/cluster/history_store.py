"""A fleet's record in the cluster: at most 65 ConfigMaps in the operator's namespace, which nothing owns."""

import asyncio
import base64
import zlib
from collections import defaultdict
from collections.abc import Callable, Set
from dataclasses import dataclass, field
from functools import partial

from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.api.names import HISTORY_LABEL
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.findings.finding import OutcomeFinding
from ncclbench.history import known_faults, record
from ncclbench.history.record import Registration

# The chart names each of them in the operator's role.
SHARDS = 64
MOST_BYTES_OF_A_SHARD = 700_000
_KEY = "history.json.gz"
_FAULTS = "faults"
_NODES = "nodes"
_Change = Callable[[bytes | None], bytes | None]


def shard_of(name: str) -> int:
    return zlib.crc32(name.encode()) % SHARDS


@dataclass
class HistoryStore:
    kube: Kube
    namespace: str
    prefix: str
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def add(
        self, new: list[Registration], now: int, running: Set[str | None] = frozenset()
    ) -> list[OutcomeFinding]:
        """Records these tests, and returns what is known against their machines. It is safe to repeat."""
        shards = defaultdict(list)
        for each in new:
            shards[shard_of(each.name)].append(each)
        warnings: list[OutcomeFinding] = []

        def with_faults(content: bytes | None) -> bytes | None:
            known = known_faults.unpacked(content) if content else []
            warnings.extend(known_faults.recognised(known, new, running))
            updated = known_faults.updated(known, new, now)
            return known_faults.packed(updated) if updated != known else content

        changes: list[tuple[str, str, _Change]] = [
            (str(number), _NODES, partial(_with_tests, own, now)) for number, own in shards.items()
        ]
        damage = None
        async with self._writing:
            for change in [*changes, (_FAULTS, _FAULTS, with_faults)] if new else ():
                try:
                    await self._update(*change)
                except InputError as error:  # the other ConfigMaps still take their part
                    damage = error
        if damage:
            raise damage
        return warnings

    async def _update(self, suffix: str, role: str, change: _Change) -> None:
        """Fails with 409 if another process has written meanwhile."""
        name = f"{self.prefix}-history-{suffix}"
        path = f"/api/v1/namespaces/{self.namespace}/configmaps"
        body = await self.kube.get(f"{path}/{name}")
        before = _content(body) if body else None
        after = change(before)
        if after is None or after == before:
            return
        data = {"binaryData": {_KEY: base64.b64encode(after).decode()}}
        if body:
            await self.kube.raw("PUT", f"{path}/{name}", body | data)
        else:
            await self.kube.raw("POST", path, {"metadata": {"name": name, "labels": {HISTORY_LABEL: role}}} | data)


def _with_tests(new: list[Registration], now: int, content: bytes | None) -> bytes:
    known = record.unpacked(content, "A ConfigMap of the history") if content else []
    return record.packed_within(record.thinned(record.merged(known, new), now), MOST_BYTES_OF_A_SHARD)


def _content(body: Json) -> bytes:
    return base64.b64decode(body.get("binaryData", {}).get(_KEY, ""))


async def read(kube: Kube) -> list[Registration]:
    """Looks in all namespaces, or in the user's own if that is all that they may list."""
    selector = f"{HISTORY_LABEL}={_NODES}"
    try:
        bodies = await kube.items("/api/v1/configmaps", labelSelector=selector)
    except ApiError as error:
        if error.status != 403:
            raise
        bodies = await kube.items(f"/api/v1/namespaces/{kube.namespace}/configmaps", labelSelector=selector)
        if not bodies:
            raise ApiError(403, f"{error}; give the operator's namespace with -n") from error
    return record.merged(
        [], (each for body in bodies for each in record.unpacked(_content(body), body["metadata"]["name"]))
    )
