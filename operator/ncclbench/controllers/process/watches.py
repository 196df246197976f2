"""kopf keeps the watches, and its handlers only say which resource is due. An audit finds what they miss."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import kopf
from kubernetes.aio.client.configuration import Configuration

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.guard import NcclGuard
from ncclbench.api.names import API_VERSION, GROUP, OWNER_ANNOTATION, UID_LABEL, VERSION
from ncclbench.api.resource import Resource
from ncclbench.api.result import is_finished
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import NcclSchedule
from ncclbench.backends import slim_pod
from ncclbench.cluster import kube
from ncclbench.cluster.kube import ApiError, pods_path
from ncclbench.controllers.process.metrics import Results
from ncclbench.controllers.process.queue import Key, WorkQueue
from ncclbench.controllers.runtime import Runtime, log
from ncclbench.scan.tracking import may_have_lost_a_node

KINDS: dict[str, type[Resource]] = {kind.__name__: kind for kind in (NcclBenchmark, NcclScan, NcclSchedule, NcclGuard)}
_POD = "Pod"
_AUDIT_SECONDS = 20
# A scan hears of its benchmarks in batches.
_PARENT_DELAY_SECONDS, _GUARD_DELAY_SECONDS = 0.5, 0.2


class Watches:
    def __init__(self, runtime: Runtime, queue: WorkQueue, results: Results) -> None:
        self._runtime, self._queue, self._results = runtime, queue, results
        self._versions: dict[Key, str] = {}
        self._events = dict.fromkeys([*KINDS, _POD], 0)
        self._owners: dict[Key, Key] = {}
        """Each pod's benchmark."""
        self.are_alive = True
        runtime.inventory.watch.on_change = self._wake_guards

    def _wake_guards(self) -> None:
        for key in self._runtime.guards:
            self._queue.add_soon(key, _GUARD_DELAY_SECONDS)

    async def run(self) -> None:
        """In a thread of its own, as kopf otherwise takes over the signals and cancels every task when it stops."""
        loop, ended = asyncio.get_running_loop(), Future[None]()

        def work() -> None:
            try:
                asyncio.run(self._kopf(loop))
                ended.set_exception(ApiError(0, "the watches have stopped"))
            except Exception as error:
                ended.set_exception(ApiError(0, f"the watches have failed: {error}"))

        ended.set_running_or_notify_cancel()
        threading.Thread(target=work, daemon=True).start()
        await asyncio.wrap_future(ended)

    async def _kopf(self, loop: asyncio.AbstractEventLoop) -> None:
        registry, runtime = kopf.OperatorRegistry(), self._runtime

        def handler(handle: Callable[[Json, str | None], None], slim: Callable[[Any], Json] = dict) -> Any:
            # It returns None: kopf would write any other value into the object's status.
            async def forward(event: kopf.RawEvent, **_: Any) -> None:
                loop.call_soon_threadsafe(handle, slim(event["object"]), event["type"])

            return forward

        @kopf.on.login(registry=registry)
        async def login(**_: Any) -> kopf.ConnectionInfo:
            configuration = Configuration()
            await kube.load_credentials(configuration)
            scheme, _space, token = (await configuration.get_api_key_with_prefix("BearerToken") or "").partition(" ")
            return kopf.ConnectionInfo(
                server=configuration.host,
                ca_path=configuration.ssl_ca_cert,
                insecure=not configuration.verify_ssl,
                scheme=scheme or None,
                token=token or None,
                certificate_path=configuration.cert_file,
                private_key_path=configuration.key_file,
                proxy_url=configuration.proxy,
            )

        for kind in KINDS.values():
            kopf.on.event(GROUP, VERSION, kind.plural, id=kind.plural, registry=registry)(
                handler(self._resource_changed)
            )
        kopf.on.event("", "v1", "pods", id="pods", registry=registry)(handler(self._pod_changed, slim_pod))
        namespaces = runtime.settings.watch_namespaces
        # Left to itself, kopf would look up a user name, which the pod's user lacks.
        identity: Any = "ncclbench"
        await kopf.operator(
            registry=registry,
            settings=_settings(),
            identity=identity,
            standalone=True,
            clusterwide=not namespaces,
            namespaces=namespaces,
        )

    def _resource_changed(self, body: Json, change: str | None) -> None:
        deleted = change == "DELETED"
        metadata, status = body["metadata"], body.get("status", {})
        key = Key(body["kind"], metadata["namespace"], metadata["name"])
        self._events[key.kind] += 1
        self._versions[key] = metadata["resourceVersion"]
        self._results.update(key, body)
        self._runtime.arrivals.pop(key, None)
        if key.kind == "NcclBenchmark":
            self._runtime.cache.notice(key, body)
        if change == "ADDED" and key.kind == "NcclBenchmark" and metadata["uid"] not in self._runtime.own_versions:
            self._runtime.arrivals[key] = body
        is_echo = self._runtime.own_versions.pop(metadata["uid"], None) == metadata["resourceVersion"]
        if deleted:
            self._forget(key)
        elif not is_echo and is_finished(status.get("phase")):
            self._queue.add_last(key)  # a new watch shows all old results, and no deadline may wait for those
        elif not is_echo:
            self._queue.add(key, urgent="conditions" not in status)
        if deleted or is_finished(status.get("phase")) or may_have_lost_a_node(status):
            for owner in metadata.get("ownerReferences", ()):
                if owner["apiVersion"] == API_VERSION and owner["kind"] in KINDS:
                    self._queue.add_soon(Key(owner["kind"], key.namespace, owner["name"]), _PARENT_DELAY_SECONDS)

    def _pod_changed(self, pod: Json, change: str | None) -> None:
        key = Key(_POD, pod["metadata"]["namespace"], pod["metadata"]["name"])
        self._events[_POD] += 1
        self._versions[key] = pod["metadata"]["resourceVersion"]
        if owner := _owner_of(pod["metadata"]):
            self._owners[key] = owner
            self._runtime.cache.keep_pod(owner, pod)
            self._wake(owner)
        if change == "DELETED":
            self._forget(key)

    def _wake(self, benchmark: Key) -> None:
        if not self._runtime.cache.is_finished(benchmark):
            self._queue.add(benchmark)

    def _missed(self, key: Key, metadata: Json) -> None:
        if key.kind != _POD:
            self._runtime.cache.forget(key)
            self._queue.add(key)
        elif owner := _owner_of(metadata):
            self._runtime.cache.keep_job(owner, None)
            self._wake(owner)

    def _forget(self, key: Key) -> None:
        self._versions.pop(key, None)
        self._results.update(key, None)
        self._runtime.cache.forget(key)
        self._runtime.guards.pop(key, None)
        if owner := self._owners.pop(key, None):
            self._runtime.cache.forget_pod(owner, key.name)
            self._runtime.cache.keep_job(owner, None)
            self._wake(owner)

    async def audit(self) -> None:
        """A watch is dead if it has missed a change and then says nothing for a whole round."""
        behind: dict[str, int] = {}
        while True:
            await asyncio.sleep(_AUDIT_SECONDS)
            silent, behind = {kind for kind, events in behind.items() if events == self._events[kind]}, {}
            for kind, events in list(self._events.items()):
                with suppress(ApiError):  # a restart would not bring the API server back, nor a CRD
                    if await self._catch_up(kind):
                        behind[kind] = events
            self.are_alive = not silent & behind.keys()
            if not self.are_alive:
                log.error("A watch is dead.", extra={"kinds": sorted(silent)})

    async def _catch_up(self, kind: str) -> bool:
        """Also forgets what was deleted while a watch had expired, of which kopf says nothing."""
        known = {key for key in self._versions if key.kind == kind}
        selector = UID_LABEL if kind == _POD else ""
        missed = False
        for namespace in self._runtime.settings.namespaces:
            path = pods_path(namespace) if kind == _POD else KINDS[kind].path(namespace)
            async for body in self._runtime.kube.each(path, True, labelSelector=selector):
                metadata = body["metadata"]
                known.discard(key := Key(kind, metadata["namespace"], metadata["name"]))
                if self._versions.get(key) != metadata["resourceVersion"]:
                    self._missed(key, metadata)
                    missed = True
        for key in known:
            self._forget(key)
        return missed


def _owner_of(pod_metadata: Json) -> Key | None:
    name = pod_metadata.get("annotations", {}).get(OWNER_ANNOTATION)
    return Key("NcclBenchmark", pod_metadata["namespace"], name) if name else None


class _NoDiffBase(kopf.DiffBaseStorage):
    """kopf would copy each object to find what changed, and our handlers never ask."""

    def build(self, **_: Any) -> kopf.BodyEssence:
        return {}

    def fetch(self, **_: Any) -> None:
        return None

    def store(self, **_: Any) -> None:
        return None


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.persistence.diffbase_storage = _NoDiffBase()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    settings.queueing.idle_timeout = 0.1
    settings.watching.label_selectors["", "v1", "pods"] = UID_LABEL
    settings.watching.server_timeout, settings.watching.client_timeout = 300, 330
    settings.process.ultimate_exiting_timeout = None
    settings.watching.connect_timeout = 10
    settings.watching.chunk_size = 50
    return settings
