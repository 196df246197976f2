"""The cluster's nodes, who holds them, and what a namespace allows."""

import asyncio
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from dataclasses import replace
from datetime import datetime

from ncclbench.api.base import Json
from ncclbench.api.names import ROLE_LABEL, SCAN_LABEL, UID_LABEL
from ncclbench.api.spec import BenchmarkSpec
from ncclbench.cluster.kube import NODES, ApiError, Kube, pods_path
from ncclbench.cluster.listing import Listing, Listings
from ncclbench.cluster.node_cache import NodeCache
from ncclbench.planning.plan import Plan, make_plan
from ncclbench.platforms import dra
from ncclbench.platforms.cluster_state import ClusterState, Holder, Holders
from ncclbench.platforms.nodes import Node, gpus_held
from ncclbench.platforms.settings import Settings
from ncclbench.platforms.vendors.nvidia import COMPUTE_DOMAIN_API
from ncclbench.platforms.waiting_work import WaitingPod

_RARELY_CHANGING_SECONDS = 2
_MOST_READ_SINGLY = 32
_MAKING_WAY_SECONDS = 120
_RELEASE = re.compile(r":(v\d+\.\d+\.\d+)")
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"


def running_pods(kube: Kube, namespace: str | None = None) -> AsyncIterator[Json]:
    return kube.each(pods_path(namespace), fieldSelector=f"spec.nodeName!=,{_UNFINISHED}")


async def read_nodes(kube: Kube, selector: str) -> list[Node]:
    """With the devices that DRA offers. Unlike an inventory, it fails where Nodes may not be listed."""
    nodes = [Node.of(body) async for body in kube.each(NODES, labelSelector=selector)]
    return await Inventory(kube, Settings()).with_devices(nodes)


class Inventory:
    def __init__(self, kube: Kube, settings: Settings) -> None:
        self._kube, self._settings = kube, settings
        self._last_plan: tuple[BenchmarkSpec, list[Node], ClusterState, Plan] | None = None
        self.watched = NodeCache()
        self.nodes = Listing(self._read_nodes)
        self._holders = Listing(self._read_holders)
        self._classes = Listing(lambda: kube.items(f"/apis/{dra.API}/deviceclasses"), _RARELY_CHANGING_SECONDS)
        self._slices = Listing(self._read_slices)
        self._installers = Listings(self._read_installers, _RARELY_CHANGING_SECONDS)
        self._waiting = Listing(self._read_waiting_pods, _RARELY_CHANGING_SECONDS)
        self._waiting_since: dict[str, float] = {}
        self._limit_ranges = Listings(kube.items)
        self._quotas = Listings(kube.items, _RARELY_CHANGING_SECONDS)

    async def plan(self, spec: BenchmarkSpec, namespace: str | None = None, uid: str | None = None) -> Plan:
        """`uid` is that of the benchmark, whose own pods are in nobody's way."""
        nodes = await self.nodes()
        state = ClusterState(is_live=self.nodes.is_available, limit_ranges=await self.limit_ranges(namespace))
        plan = self._plan(spec, nodes, state)
        if plan.platform.hosts_have_imex and not await self._kube.serves(COMPUTE_DOMAIN_API, "computedomains"):
            state = replace(state, lacks_compute_domains=True)
        if plugin := plan.platform.host_plugin:
            state = replace(state, plugin_versions=await self.plugin_versions(plugin.installer))
        plan = self._plan(spec, nodes, state)
        # Listing all pods is the costly part, so it waits until it matters.
        if plan.has_a_choice:
            return replace(plan, domains=plan.room(await self.holders(uid)).domains())
        return plan

    def _plan(self, spec: BenchmarkSpec, nodes: list[Node], state: ClusterState) -> Plan:
        """The benchmarks of a burst are mostly alike, so the last plan is kept."""
        last = self._last_plan
        if not (last and last[1] is nodes and last[0] == spec and last[2] == state):
            last = self._last_plan = spec, nodes, state, make_plan(spec, nodes, self._settings, state)
        return last[3]

    async def plugin_versions(self, installer: str) -> dict[str, str]:
        """Returns, by node, the tag of that installer's image. It is empty where we may not list its pods."""
        return dict(await self._installers[installer]())

    async def _read_installers(self, name: str) -> list[tuple[str, str]]:
        return [
            (pod["spec"]["nodeName"], tag[1])
            async for pod in self._kube.each(pods_path("kube-system"), labelSelector=f"name={name}")
            for container in (*pod["spec"].get("initContainers", ()), *pod["spec"]["containers"])
            if container["name"] == name and "nodeName" in pod["spec"] and (tag := _RELEASE.search(container["image"]))
        ]

    async def waiting_work(self) -> list[WaitingPod]:
        """Returns the pods that may be waiting for a device which DRA gave to a guard's test.

        One that stays unschedulable although tests have made way for it waits for something else, and is left out.
        """
        pods = await self._waiting()
        moment = time.monotonic()
        self._waiting_since = {pod.uid: self._waiting_since.get(pod.uid, moment) for pod in pods}
        return [pod for pod in pods if moment - self._waiting_since[pod.uid] < _MAKING_WAY_SECONDS]

    async def uses_dra(self) -> bool:
        return bool(await self._classes())

    async def _read_waiting_pods(self) -> list[WaitingPod]:
        query: Json = {"fieldSelector": "spec.nodeName=,status.phase=Pending", "resourceVersion": "0"}
        return [
            waiting
            for namespace in self._settings.namespaces
            async for pod in self._kube.each(pods_path(namespace), **query)
            if SCAN_LABEL not in pod["metadata"].get("labels", ()) and (waiting := WaitingPod.of(pod))
        ]

    async def limit_ranges(self, namespace: str | None) -> list[Json]:
        return await self._limit_ranges[f"/api/v1/namespaces/{namespace}/limitranges"]() if namespace else []

    async def quotas(self, namespace: str | None) -> list[Json]:
        return await self._quotas[f"/api/v1/namespaces/{namespace}/resourcequotas"]()

    async def holders(self, but_benchmark: str | None = None, fresh: bool = False) -> Holders:
        by_node = defaultdict(list)
        for node, holder in await self._holders(fresh):
            if not but_benchmark or holder.benchmark_uid != but_benchmark:
                by_node[node].append(holder)
        return dict(by_node)

    async def holders_now(self, names: Collection[str]) -> Holders:
        """Fresh, of at least these nodes, or of all if none is named."""
        if not 0 < len(names) <= _MOST_READ_SINGLY:
            return await self.holders(fresh=True)
        own = await asyncio.gather(*map(self._holders_of, names))
        return {name: holders for name, holders in zip(names, own, strict=True) if holders}

    async def _holders_of(self, node: str) -> list[Holder]:
        # At version 0 the API server answers from its index of pods by node, as it does for a kubelet.
        query: Json = {"fieldSelector": f"spec.nodeName={node},{_UNFINISHED}", "resourceVersion": "0"}
        try:
            pods = [
                pod for each in self._settings.namespaces async for pod in self._kube.each(pods_path(each), **query)
            ]
        except ApiError as error:
            if error.status != 403:
                raise
            return []
        return list(filter(None, map(_holder, pods)))

    async def busy(self, scan_uid: str | None) -> set[str]:
        """The nodes that a pod holds, other than this scan's own."""
        return {node for node, holder in await self._holders() if holder.scan_uid != scan_uid}

    async def _read_nodes(self) -> list[Node]:
        return await self.with_devices(self.watched.nodes() or [Node.of(body) async for body in self._kube.each(NODES)])

    async def with_devices(self, nodes: list[Node]) -> list[Node]:
        classes = await self._classes()
        return dra.with_devices(nodes, await self._slices(fresh=True), classes) if classes else nodes

    async def _read_slices(self) -> list[dra.Slice]:
        return [dra.slice_of(body) async for body in self._kube.each(f"/apis/{dra.API}/resourceslices")]

    async def _read_holders(self) -> list[tuple[str, Holder]]:
        return [
            (pod["spec"]["nodeName"], holder)
            for namespace in self._settings.namespaces
            async for pod in running_pods(self._kube, namespace)
            if (holder := _holder(pod))
        ]


def _holder(pod: Json) -> Holder | None:
    metadata, gpus = pod["metadata"], gpus_held(pod)
    labels = metadata.get("labels", {})
    if not gpus and labels.get(ROLE_LABEL) != "worker":
        return None
    name, due = f"{metadata['namespace']}/{metadata['name']}", metadata.get("deletionTimestamp")
    return Holder(name, gpus, labels.get(UID_LABEL), labels.get(SCAN_LABEL), due and datetime.fromisoformat(due))
