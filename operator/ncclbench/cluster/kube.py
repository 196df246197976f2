"""The Kubernetes API as plain dicts. The client's typed calls would triple the operator's memory."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import aiohttp
from kubernetes.aio.client.api_client import ApiClient
from kubernetes.aio.client.configuration import Configuration

from ncclbench.api.base import Json
from ncclbench.cluster.kubeconfig import Flags, configure

# A pod of a large run can take 100 kB, and a Node 25.
_PAGE, PAGE_OF_PODS = 250, 100
_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
_DISCOVERY_SECONDS = 2
_WATCH_SECONDS = 60
NODES = "/api/v1/nodes"
# As client-go, but for the longest pause.
_RETRIES, _LONGEST_PAUSE_SECONDS = 10, 60


class ApiError(Exception):
    """`status` is the HTTP status, or 0 where there was no answer."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_refusal(self) -> bool:
        """Whether the request itself is at fault, so that repeating it at once cannot help."""
        return self.status in (400, 403, 413, 422)


def is_conflict(error: Exception) -> bool:
    """Whether a write only lost a race, which is no fault."""
    return isinstance(error, ApiError) and error.status == 409


def _patch_type(path: str) -> str:
    """A strategic patch merges a Node's conditions by their type, and so leaves those of others alone."""
    is_strategic = path.startswith(NODES) and path.endswith("/status")
    return "application/strategic-merge-patch+json" if is_strategic else "application/merge-patch+json"


def collection_path(body: Json) -> str:
    root = "/api/v1" if body["apiVersion"] == "v1" else f"/apis/{body['apiVersion']}"
    return f"{root}/namespaces/{body['metadata']['namespace']}/{plural(body['kind'])}"


def plural(kind: str) -> str:
    return re.sub(r"(?<![aeiou])ys$", "ies", f"{kind.lower()}s")


def pods_path(namespace: str | None) -> str:
    return f"/api/v1/namespaces/{namespace}/pods" if namespace else "/api/v1/pods"


def selector(labels: dict[str, str]) -> str:
    return ",".join(f"{name}={value}" for name, value in labels.items())


@dataclass(frozen=True)
class _Reply:
    status: int
    content: bytes
    retry_after: int | None


@dataclass
class Kube:
    client: Any
    namespace: str
    """The context's own."""
    _discovered: dict[str, tuple[float, Json | None]] = field(default_factory=dict)
    context: str | None = None
    flags: Flags | None = None
    """With which to log in again."""
    _logging_in: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def raw(
        self, method: str, path: str, body: Json | None = None, accept: str = "*/*", **query: str | int
    ) -> bytes:
        send, client = partial(self._send, method, path, body, accept, query), self.client
        reply = await send()
        if reply.status == 401 and await self._log_in_again(client):
            reply = await send()
        for _ in range(_RETRIES):
            if reply.retry_after is None:
                break
            await asyncio.sleep(min(reply.retry_after, _LONGEST_PAUSE_SECONDS))
            reply = await send()
        if reply.status >= 400:
            message = reply.content.decode(errors="replace")
            with suppress(ValueError, LookupError, TypeError):  # a proxy's error is no Status
                message = json.loads(message)["message"]
            raise ApiError(reply.status, message)
        return reply.content

    async def _send(self, method: str, path: str, body: Json | None, accept: str, query: Json) -> _Reply:
        content_type = _patch_type(path) if method == "PATCH" else "application/json"
        headers = {"Content-Type": content_type, "Accept": accept}
        _, url, headers, *_ = await self.client.param_serialize(
            method, path, query_params=list(query.items()), header_params=headers, auth_settings=["BearerToken"]
        )
        try:
            reply = await self.client.call_api(method, url, headers, body, _request_timeout=30)
            content = await reply.read()
        except (aiohttp.ClientError, OSError) as error:
            why = str(error) or "timed out"
            raise ApiError(0, f"{self.client.configuration.host} does not answer: {why}") from error
        pause = reply.getheader("Retry-After", "")
        is_busy = reply.status == 429 or reply.status >= 500
        return _Reply(reply.status, content, int(pause) if is_busy and pause.isdecimal() else None)

    async def _log_in_again(self, refused: Any) -> bool:
        """A token can expire long before a run ends. The client is a new one, as the login may be a certificate."""
        if not self.flags:
            return False
        async with self._logging_in:
            if self.client is refused:
                configuration = Configuration()
                await configure(configuration, self.flags)
                self.client = ApiClient(configuration)
                await refused.close()
        return True

    async def request(self, method: str, path: str, body: Json | None = None, **query: str | int) -> Json:
        reply: Json = json.loads(await self.raw(method, path, body, "application/json", **query))
        return reply

    async def get(self, path: str) -> Json | None:
        try:
            return await self.request("GET", path)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    async def each(self, path: str, metadata_only: bool = False, **query: str) -> AsyncIterator[Json]:
        accept = _METADATA.replace("Metadata", "MetadataList") if metadata_only else "application/json"
        position: Json = {}
        limit = PAGE_OF_PODS if path.endswith(("/pods", "/nodes")) and not metadata_only else _PAGE
        while True:
            page = json.loads(await self.raw("GET", path, None, accept, limit=limit, **query, **position))
            for item in page["items"] or ():
                yield item
            position = {"continue": page["metadata"].get("continue")}
            if not position["continue"]:
                return

    async def each_cached(self, path: str, version: int, **query: str) -> AsyncIterator[Json]:
        """From the API server's memory, no older than `version`. In one page, as 1.30 takes pages from etcd."""
        age = {"resourceVersion": str(version), "resourceVersionMatch": "NotOlderThan"}
        for item in (await self.request("GET", path, None, **query, **age))["items"] or ():
            yield item

    async def items(self, path: str, **query: str) -> list[Json]:
        return [item async for item in self.each(path, False, **query)]

    async def create(self, body: Json, whole: bool = False) -> Json | None:
        """Returns its metadata or all of it, and None where the name is taken."""
        accept = "application/json" if whole else _METADATA
        try:
            reply = await self.raw("POST", collection_path(body), body, accept, fieldValidation="Strict")
            return dict(json.loads(reply))
        except ApiError as error:
            if error.status != 409 or "already exists" not in str(error):
                raise
            return None

    async def delete(self, path: str, uid: str | None, propagation: str = "Background") -> None:
        """Deletes the object and what it owns, unless it is gone or its name has passed to another."""
        options = {"propagationPolicy": propagation, "preconditions": {"uid": uid} if uid else {}}
        try:
            await self.raw("DELETE", path, options)
        except ApiError as error:
            if error.status != 404 and "UID in precondition" not in str(error) and "UID in record" not in str(error):
                raise

    async def serves(self, api_version: str, name: str, may_be_stale: bool = False) -> bool:
        fresh_until, listing = self._discovered.get(api_version, (0, None))
        if not may_be_stale or time.monotonic() > fresh_until:
            listing = await self.get(f"/apis/{api_version}")
            self._discovered[api_version] = time.monotonic() + _DISCOVERY_SECONDS, listing
        return bool(listing and any(resource["name"] == name for resource in listing["resources"]))


async def load_credentials(configuration: Any, kubeconfig: str | None = None, context: str | None = None) -> str:
    """Finds the cluster as kubectl does, and returns the context's namespace."""
    return (await configure(configuration, Flags(kubeconfig, context))).namespace


@asynccontextmanager
async def connect(
    kubeconfig: str | None = None, context: str | None = None, as_user: str | None = None, as_groups: Sequence[str] = ()
) -> AsyncIterator[Kube]:
    configuration, flags = Configuration(), Flags(kubeconfig, context, as_user, list(as_groups))
    found = await configure(configuration, flags)
    # A new login stays with this context, even if the user has switched to another meanwhile.
    kube = Kube(ApiClient(configuration), found.namespace, context=found.name, flags=replace(flags, context=found.name))
    try:
        yield kube
    finally:
        await kube.client.close()
