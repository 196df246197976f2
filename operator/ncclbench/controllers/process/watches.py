"""kopf keeps the watches, and its handlers only say which resource is due. An audit finds what they miss."""

import asyncio
from contextlib import suppress

from ncclbench.api.base import Json
from ncclbench.api.kinds import KINDS
from ncclbench.api.names import API_VERSION, OWNER_ANNOTATION, UID_LABEL
from ncclbench.api.result import is_finished
from ncclbench.backends import slim_pod
from ncclbench.cluster.kube import NODES, ApiError, pods_path
from ncclbench.controllers import messages
from ncclbench.controllers.process import kopf_thread
from ncclbench.controllers.process.kopf_thread import Watch
from ncclbench.controllers.process.metrics import Results
from ncclbench.controllers.process.queue import Key, WorkQueue
from ncclbench.controllers.runtime import Runtime, log
from ncclbench.scan.pair_result import may_have_lost_a_node

_POD = "Pod"
_NODE = "Node"
_AUDIT_SECONDS = 20
_RETRY_SECONDS = 5
# A scan hears of its benchmarks in batches, and a guard of its nodes.
_PARENT_DELAY_SECONDS = 0.5
_GUARD_DELAY_SECONDS = 0.2


class Watches:
    def __init__(self, runtime: Runtime, queue: WorkQueue, results: Results) -> None:
        self._runtime = runtime
        self._queue = queue
        self._results = results
        self._nodes = runtime.inventory.watched
        self._versions: dict[Key, str] = {}
        self._events = dict.fromkeys([*KINDS, _POD, _NODE], 0)
        self._owners: dict[Key, Key] = {}
        """Each pod's benchmark."""
        self._has_node_events = asyncio.Event()
        self.are_alive = True
        self._nodes.on_change = self._wake_guards

    def _wake_guards(self) -> None:
        for key in self._runtime.guards:
            self._queue.add_soon(key, _GUARD_DELAY_SECONDS)

    async def run(self) -> None:
        watches = [Watch(API_VERSION, kind.model.plural, self._resource_changed) for kind in KINDS.values()]
        watches.append(Watch("v1", "pods", self._pod_changed, slim_pod))
        await kopf_thread.run(watches, self._runtime.settings.watch_namespaces)

    async def run_for_nodes(self) -> None:
        """Watches the Nodes from when a guard first asks for them. Without this watch, they are listed on demand."""
        await self._nodes.wanted.wait()
        while True:
            try:
                await kopf_thread.run([Watch("v1", "nodes", self._node_changed)])
            except ApiError as error:
                log.info("The watch of Nodes starts anew: %s", error)
            self._nodes.is_current = False
            await asyncio.sleep(_RETRY_SECONDS)

    async def complete_nodes(self) -> None:
        """Fills the cache of Nodes once their watch has begun, as kopf does not say when its first list has ended."""
        while True:
            await self._has_node_events.wait()
            self._has_node_events.clear()
            with suppress(ApiError):
                if not self._nodes.is_current:
                    async for body in self._runtime.kube.each(NODES):
                        self._nodes.offer(body)
                    self._nodes.is_current = True

    def _node_changed(self, body: Json, change: str | None) -> None:
        self._events[_NODE] += 1
        self._has_node_events.set()
        if change == "DELETED":
            self._nodes.forget(body["metadata"]["name"], body["metadata"]["uid"])
        else:
            self._nodes.offer(body)

    def _resource_changed(self, body: Json, change: str | None) -> None:
        deleted = change == "DELETED"
        metadata = body["metadata"]
        status = body.get("status", {})
        key = Key(body["kind"], metadata["namespace"], metadata["name"])
        self._events[key.kind] += 1
        self._versions[key] = metadata["resourceVersion"]
        self._results.update(key, body)
        if change is None:
            self._runtime.webhook.send_if_missed(messages.of_resource(body))
        self._runtime.arrivals.pop(key, None)
        if key.kind == "NcclBenchmark":
            self._runtime.cache.notice(key, body)
        if change == "ADDED" and key.kind == "NcclBenchmark" and metadata["uid"] not in self._runtime.own_versions:
            self._runtime.arrivals[key] = body
        is_echo = self._runtime.own_versions.pop(metadata["uid"], None) == metadata["resourceVersion"]
        if deleted:
            self._forget(key)
            self._runtime.inventories.pop(metadata["uid"], None)
        elif not is_echo and is_finished(status.get("phase")):
            self._queue.add_last(key)  # a new watch shows all old results, and no deadline may wait for those
        elif not is_echo:
            self._queue.add(key, urgent="conditions" not in status)
        if (
            deleted
            or is_finished(status.get("phase"))
            or may_have_lost_a_node(status.get("phase"), status.get("reason"))
        ):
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
        """Catches up with what the watches miss. One is dead if it misses a change and is then silent for a round."""
        behind: dict[str, int] = {}
        while True:
            await asyncio.sleep(_AUDIT_SECONDS)
            silent = {kind for kind, events in behind.items() if events == self._events[kind]}
            behind = {}
            for kind, events in list(self._events.items()):
                with suppress(ApiError):  # a restart would not bring the API server back, nor a CRD
                    if await (self._catch_up_with_nodes() if kind == _NODE else self._catch_up(kind)):
                        behind[kind] = events
            self.are_alive = not silent & behind.keys()
            if not self.are_alive:
                log.error("A watch is dead.", extra={"kinds": sorted(silent)})

    async def _catch_up(self, kind: str) -> bool:
        """Says whether the watch has missed a change. It also forgets what was deleted while a watch had expired."""
        known = {key for key in self._versions if key.kind == kind}
        selector = UID_LABEL if kind == _POD else ""
        missed = False
        for namespace in self._runtime.settings.namespaces:
            path = pods_path(namespace) if kind == _POD else KINDS[kind].model.path(namespace)
            async for body in self._runtime.kube.each(path, True, labelSelector=selector):
                metadata = body["metadata"]
                known.discard(key := Key(kind, metadata["namespace"], metadata["name"]))
                if self._versions.get(key) != metadata["resourceVersion"]:
                    self._missed(key, metadata)
                    missed = True
        for key in known:
            self._forget(key)
        return missed

    async def _catch_up_with_nodes(self) -> bool:
        if not self._nodes.is_current:
            return False
        known = self._nodes.uids()
        missed = False
        async for body in self._runtime.kube.each(NODES, True):
            name = body["metadata"]["name"]
            known.pop(name, None)
            if self._nodes.is_news(body["metadata"]) and (whole := await self._runtime.kube.get(f"{NODES}/{name}")):
                # The watch may have brought it meanwhile.
                missed = missed or self._nodes.is_news(body["metadata"])
                self._nodes.offer(whole)
        for name, uid in known.items():
            self._nodes.forget(name, uid)
        return missed


def _owner_of(pod_metadata: Json) -> Key | None:
    name = pod_metadata.get("annotations", {}).get(OWNER_ANNOTATION)
    return Key("NcclBenchmark", pod_metadata["namespace"], name) if name else None
