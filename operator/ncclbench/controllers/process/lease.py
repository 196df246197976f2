"""Lease election, as client-go does it. Only our own clock is trusted, never the holder's.

The client's LeaderElection does not fit: it takes a live Lease at once if that has no acquireTime, as those of 0.1.0
have not; a renewal that hangs has no time limit, so a deposed leader would go on; and it never releases a Lease.
"""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from ncclbench.api.base import Json
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.controllers.runtime import log

_LEASE_SECONDS = 15
_RENEW_SECONDS = 10
_RETRY_SECONDS = 2


class LeaseLostError(Exception):
    """Another replica may be acting, so this process must end."""


@dataclass
class Lease:
    kube: Kube
    namespace: str
    name: str
    identity: str
    _seen: Json | None = None
    _seen_at: float = 0

    @property
    def _path(self) -> str:
        return f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases/{self.name}"

    async def acquire(self) -> None:
        while not await self._try(_RENEW_SECONDS):
            await asyncio.sleep(_RETRY_SECONDS)

    async def keep(self) -> None:
        renewed = time.monotonic()
        while True:
            await asyncio.sleep(_RETRY_SECONDS)
            if (left := _RENEW_SECONDS - ((attempt := time.monotonic()) - renewed)) <= 0:
                raise LeaseLostError("the lease could not be renewed")
            if await self._try(left):
                renewed = attempt

    async def release(self) -> None:
        """Lets the other replica take over at once."""
        await self._try(_RETRY_SECONDS, release=True)

    async def _try(self, seconds: float, release: bool = False) -> bool:
        try:
            async with asyncio.timeout(seconds):
                return await self._write(release)
        except (ApiError, TimeoutError) as error:
            log.warning("The lease could not be read or written: %s", str(error) or "timed out")
            return False

    async def _write(self, release: bool) -> bool:
        found = await self.kube.get(self._path)
        stamp = datetime.now(UTC).isoformat(timespec="microseconds")
        spec = {
            "holderIdentity": "" if release else self.identity,
            "leaseDurationSeconds": _LEASE_SECONDS,
            "renewTime": stamp,
        }
        if not found:
            metadata = {"name": self.name, "namespace": self.namespace}
            body = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
            return bool(await self.kube.create(body))
        if found["spec"] != self._seen:
            self._seen = found["spec"]
            self._seen_at = time.monotonic()
        holder = found["spec"].get("holderIdentity")
        if holder and holder != self.identity and (release or time.monotonic() - self._seen_at < _LEASE_SECONDS):
            return False
        await self.kube.request("PUT", self._path, found | {"spec": spec})
        return True
