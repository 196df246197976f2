"""Copies each finished result and its log to a bucket. While that is away, they wait in ConfigMaps."""

import asyncio
import base64
import gzip
import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, field
from logging import getLogger

from prometheus_client import Gauge

from ncclbench.api.base import Json
from ncclbench.api.names import HISTORY_LABEL
from ncclbench.cluster.bucket import Bucket, BucketError
from ncclbench.cluster.kube import ApiError, Kube

_log = getLogger("ncclbench")
_OUTBOX = "outbox"
_KEY = "part.gz"
_PART_BYTES = 900_000
# A result waits no longer than this for the bucket.
_PATIENCE_SECONDS = 3
_FIRST_PAUSE_SECONDS = 2
_LONGEST_PAUSE_SECONDS = 60


@dataclass
class Archive:
    kube: Kube
    namespace: str
    prefix: str
    bucket: Bucket
    waiting: Gauge
    _is_away: bool = False
    _has_mail: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def _path(self) -> str:
        return f"/api/v1/namespaces/{self.namespace}/configmaps"

    async def add(self, files: dict[str, bytes]) -> None:
        """Returns once the files are safe. Call it before a result shows as finished, as it may then be deleted."""
        if not self._is_away:
            try:
                await asyncio.wait_for(self._upload(files), _PATIENCE_SECONDS)
            except (BucketError, TimeoutError) as error:
                _log.warning("Results wait in the cluster, as the bucket does not take them: %r", error)
                self._is_away = True
            else:
                return
        await self._keep(files)
        self._has_mail.set()

    async def _upload(self, files: dict[str, bytes]) -> None:
        for key, content in files.items():
            await self.bucket.put(key, content)

    async def _keep(self, files: dict[str, bytes]) -> None:
        # Latin-1 maps each byte to one character, so that a log still compresses as text.
        packed = gzip.compress(
            json.dumps({key: each.decode("latin-1") for key, each in files.items()}).encode(), 6, mtime=0
        )
        digest = hashlib.sha256(packed).hexdigest()[:16]
        parts = [packed[start : start + _PART_BYTES] for start in range(0, len(packed), _PART_BYTES)]
        for index, part in enumerate(parts):
            name = f"{self.prefix}-{_OUTBOX}-{digest}-{index}-{len(parts)}"
            metadata = {"name": name, "namespace": self.namespace, "labels": {HISTORY_LABEL: _OUTBOX}}
            data = {"immutable": True, "binaryData": {_KEY: base64.b64encode(part).decode()}}
            await self.kube.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata} | data)

    async def run(self) -> None:
        """Sends what waits, also from before a restart."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            self._has_mail.clear()
            try:
                await self.send_what_waits()
            except (ApiError, BucketError) as error:
                _log.warning("Results still wait in the cluster: %s", error)
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                pause = _FIRST_PAUSE_SECONDS
                await self._has_mail.wait()

    async def send_what_waits(self) -> None:
        parcels: dict[tuple[str, int], dict[int, Json]] = defaultdict(dict)
        async for body in self.kube.each(self._path, True, labelSelector=f"{HISTORY_LABEL}={_OUTBOX}"):
            stem, index, count = body["metadata"]["name"].rsplit("-", 2)
            parcels[stem, int(count)][int(index)] = body["metadata"]
        # One with parts missing is being written, or its result has yet to be saved and will write it again.
        whole = [[own[index] for index in range(count)] for (_, count), own in parcels.items() if len(own) == count]
        self.waiting.set(len(whole))
        for parts in sorted(whole, key=lambda own: own[0]["creationTimestamp"]):
            bodies = [await self.kube.request("GET", f"{self._path}/{each['name']}") for each in parts]
            packed = b"".join(base64.b64decode(body["binaryData"][_KEY]) for body in bodies)
            await self._upload(
                {key: text.encode("latin-1") for key, text in json.loads(gzip.decompress(packed)).items()}
            )
            for each in parts:
                await self.kube.delete(f"{self._path}/{each['name']}", each["uid"])
            self.waiting.dec()
        self._is_away = False
