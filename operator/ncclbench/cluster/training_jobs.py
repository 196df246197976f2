"""Reads a training job's pods, their logs and their nodes into a folder. It changes nothing in the cluster."""

import asyncio
import json
from datetime import UTC, datetime
from pathlib import Path

from ncclbench.api import masking, text
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.cluster.kube import NODES, ApiError, Kube, pods_path
from ncclbench.node_health.health import NodeHealth
from ncclbench.platforms.nodes import Node
from ncclbench.training.kinds import JobKind
from ncclbench.training.reading import pods as saved

_AT_ONCE = 16
_LAST_LINES = 200_000


async def collect(kube: Kube, kind: JobKind | None, name: str, folder: Path) -> None:
    """With no kind, `name` is a selector of labels."""
    owner = await _owner(kube, kind, name) if kind else None
    selectors = kind.selectors(name, owner) if kind and owner else [name]
    pods = [
        pod for selector in selectors for pod in await kube.items(pods_path(kube.namespace), labelSelector=selector)
    ]
    if not (pods or owner):
        raise InputError(f"no pod in namespace {kube.namespace} has the labels {name}")
    snapshot = saved.Snapshot(owner=owner, pods=pods)
    if not pods:
        snapshot.left_out.append(f"{name} has no pods left, so their logs are gone")
    secrets = masking.known_in({"env": _variables(pods)})
    turns = asyncio.Semaphore(_AT_ONCE)

    async def save_log(pod: str, container: str, is_previous: bool) -> None:
        file = saved.log_name(pod, container, is_previous)
        async with turns:
            try:
                log = await _log(kube, pod, container, is_previous)
            except ApiError as error:
                snapshot.left_out.append(f"{file}: {error}")
            else:
                (folder / file).write_text(masking.text(text.decode(log), secrets), encoding="utf-8")

    await asyncio.gather(*(save_log(*each) for pod in pods for each in _logs_of(pod)))
    await _add_surroundings(kube, snapshot, name if kind else None, turns)
    body = _without_secrets(snapshot.dump())
    (folder / saved.FILE).write_text(json.dumps(masking.document(body, secrets), indent=1))


async def _owner(kube: Kube, kind: JobKind, name: str) -> Json:
    if owner := await kube.get(f"/apis/{kind.api_version}/namespaces/{kube.namespace}/{kind.plural}/{name}"):
        return owner
    raise InputError(f"there is no {kind.name} {name} in namespace {kube.namespace}")


def _logs_of(pod: Json) -> list[tuple[str, str, bool]]:
    found = []
    for container in saved.containers_of(pod):
        for is_previous, state in ((True, container.get("lastState", {})), (False, container.get("state", {}))):
            if "running" in state or state.get("terminated", {}).get("containerID"):
                found.append((pod["metadata"]["name"], container["name"], is_previous))
    return found


async def _log(kube: Kube, pod: str, container: str, is_previous: bool) -> bytes:
    path = f"{pods_path(kube.namespace)}/{pod}/log"
    log = await kube.raw("GET", path, container=container, previous=str(is_previous).lower(), tailLines=_LAST_LINES)
    if log.startswith(b"unable to retrieve container logs"):  # the kubelet sends this with status 200
        raise ApiError(502, log.decode(errors="replace"))
    return log


async def _add_surroundings(kube: Kube, snapshot: saved.Snapshot, owner: str | None, turns: asyncio.Semaphore) -> None:
    """Adds the Events and the nodes' records. Many users may read neither, and still get an answer."""
    uids = {pod["metadata"]["uid"] for pod in snapshot.pods}
    since = (snapshot.owner or {}).get("metadata", {}).get("creationTimestamp", "")
    names = {pod["metadata"].get("generateName") for pod in snapshot.pods}

    def is_ours(event: Json) -> bool:
        pod = event["involvedObject"]
        # A pod that was preempted is gone. It was named as its siblings are, but for its index and its suffix.
        stems = {str(name).rstrip("-0123456789") for name in names} | {owner}
        is_a_sibling = owner and pod["name"][:-5].rstrip("-0123456789") in stems and pod["name"].startswith(f"{owner}-")
        return pod.get("uid") in uids or bool(is_a_sibling and event["metadata"]["creationTimestamp"] >= since)

    async def add_node(name: str) -> None:
        async with turns:
            body = await kube.get(f"{NODES}/{name}")
        health = NodeHealth.of(Node.of(body), datetime.now(UTC)) if body else None
        if not health or not health.node.ready:
            snapshot.unready_nodes.append(name)
        if health and health.has_failed:
            snapshot.nodes[name] = health.message

    async def add_events() -> None:
        events = kube.each(f"/api/v1/namespaces/{kube.namespace}/events", fieldSelector="involvedObject.kind=Pod")
        snapshot.events += [event async for event in events if is_ours(event)]

    nodes = {pod["spec"]["nodeName"] for pod in snapshot.pods if pod["spec"].get("nodeName")}
    for outcome in await asyncio.gather(add_events(), *map(add_node, sorted(nodes)), return_exceptions=True):
        if isinstance(outcome, BaseException) and not (isinstance(outcome, ApiError) and outcome.status == 403):
            raise outcome


def _variables(pods: list[Json]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for container in (
        each for pod in pods for key in ("initContainers", "containers") for each in pod["spec"].get(key, ())
    ):
        for variable in container.get("env", ()):
            found.setdefault(variable["name"], []).append(variable.get("value", ""))
    return found


def _without_secrets(tree: object) -> object:
    """Masks the values of secret variables and flags, and drops what kubectl keeps of a whole manifest."""
    if isinstance(tree, list):
        follows_a_flag = [
            False,
            *(str(each).startswith("--") and "=" not in each and masking.is_secret(each) for each in tree),
        ]
        return [
            masking.MASK if hide else _without_secrets(each) for each, hide in zip(tree, follows_a_flag, strict=False)
        ]
    if not isinstance(tree, dict):
        return tree
    if "value" in tree and masking.is_secret(str(tree.get("name"))):
        return tree | {"value": masking.MASK}
    return {key: _without_secrets(value) for key, value in tree.items() if key not in ("annotations", "managedFields")}
