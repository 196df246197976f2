"""What every reconcile works with."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ncclbench.api import masking
from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.resource import Observed, Resource
from ncclbench.cluster.events import Events
from ncclbench.cluster.history_store import HistoryStore
from ncclbench.cluster.inventory import Inventory
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.controllers.archive import Archive
from ncclbench.controllers.gang_backoff import GangBackoff
from ncclbench.controllers.process.cache import Cache
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.process.webhook import Webhook
from ncclbench.guard.memory import Memory
from ncclbench.platforms.settings import Settings

log = logging.getLogger("ncclbench")
_REWORD_SECONDS = 1


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


@dataclass
class Runtime:
    kube: Kube
    settings: Settings
    inventory: Inventory = field(init=False)
    marking: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while nodes are tainted, so that two scans cannot pass the cap together."""
    turns: GangBackoff = field(default_factory=GangBackoff)
    arrivals: dict[Key, Json] = field(default_factory=dict)
    """Benchmarks that were created while we watched, and that no pass has seen."""
    own_versions: dict[str | None, str] = field(default_factory=dict)
    """By UID, the version that our last write made. Its echo from the watch needs no reconcile."""
    postponed: dict[Key, Callable[[], Awaitable[float | None]]] = field(default_factory=dict)
    """The rest of a pass that has launched a benchmark while others were waiting to be."""
    beginning: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held while a scan takes its nodes, so that two cannot take the same."""
    guarding: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Likewise while a guard chooses nodes."""
    guards: dict[Key, Memory] = field(default_factory=dict)
    webhook: Webhook = field(default_factory=Webhook)
    history: HistoryStore | None = None
    archive: Archive | None = None
    inventories: dict[str | None, dict[str, str]] = field(default_factory=dict)
    """By the UID of a running scan, the parts of its nodes. Its tests may be deleted before it ends."""

    def __post_init__(self) -> None:
        self.inventory = Inventory(self.kube, self.settings)
        self.events = Events(self.kube)
        self.cache = Cache(self.kube)
        self._reworded_at = 0.0

    def may_reword(self) -> bool:
        """Whether there is time for a write that changes only the words of a wait. Thousands may be waiting."""
        if time.monotonic() - self._reworded_at < _REWORD_SECONDS:
            return False
        self._reworded_at = time.monotonic()
        return True

    async def write_status(self, resource: Resource, status: Observed | Json, **options: str) -> Json:
        """Returns what the API server kept of it.

        Fails with 409 if the resource changed since it was read, so nothing is decided on stale facts.
        """
        metadata = resource.metadata
        key = Key(resource.kind, str(metadata.namespace), metadata.name)
        self.arrivals.pop(key, None)
        identity = {"name": metadata.name, "uid": metadata.uid, "resourceVersion": metadata.resource_version}
        body = {
            "apiVersion": resource.api_version,
            "kind": resource.kind,
            "metadata": identity,
            "status": status.dump() if isinstance(status, Observed) else status,
        }
        written = await self.kube.request("PUT", f"{resource.own_path}/status", body, **options)
        metadata.resource_version = self.own_versions[metadata.uid] = written["metadata"]["resourceVersion"]
        if isinstance(resource, NcclBenchmark):
            self.cache.offer(key, written)
        return dict(written["status"])

    async def announce(self, resource: Resource, reason: str, message: str, *, warning: bool = False) -> None:
        subject = resource.owner_reference() | {"namespace": resource.metadata.namespace}
        del subject["controller"]
        known = masking.known_in(resource.dump()["spec"]) if warning else []
        await self.post_event(subject, reason, masking.text(message, known), warning=warning)

    async def post_event(self, subject: Json, reason: str, message: str, *, warning: bool) -> None:
        """Events are a courtesy, so one that cannot be posted stops nothing."""
        namespace = subject.get("namespace", "default")
        stamp = now().isoformat()
        log.info(
            "%s", message, extra={"resource": f"{subject['kind']}/{namespace}/{subject['name']}", "reason": reason}
        )
        event = {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"generateName": "ncclbench-", "namespace": namespace},
            "involvedObject": subject,
            "type": "Warning" if warning else "Normal",
            "reason": reason,
            "message": message[:1024],
            "source": {"component": "ncclbench"},
            "firstTimestamp": stamp,
            "lastTimestamp": stamp,
            "count": 1,
        }
        try:
            await self.kube.create(event)
        except ApiError as error:
            log.warning("An Event could not be posted: %s", error)
