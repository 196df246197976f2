"""Runs kopf's watches. It needs a thread, as it otherwise takes over the signals and cancels every task at its end."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

import kopf
from kubernetes.aio.client.configuration import Configuration

from ncclbench.api.base import Json
from ncclbench.api.names import UID_LABEL
from ncclbench.cluster import kube
from ncclbench.cluster.kube import ApiError


@dataclass(frozen=True)
class Watch:
    api_version: str
    plural: str
    handle: Callable[[Json, str | None], None]
    """Gets each object and the kind of its change, in the caller's event loop. A first list has no kind."""
    slim: Callable[[Any], Json] = dict


async def run(watches: Sequence[Watch], namespaces: Sequence[str] = ()) -> None:
    """Watches these namespaces, or all. It raises ApiError when the watches end."""
    loop = asyncio.get_running_loop()
    ended = Future[None]()

    def work() -> None:
        try:
            asyncio.run(_operate(watches, namespaces, loop))
            ended.set_exception(ApiError(0, "the watches have stopped"))
        except Exception as error:
            ended.set_exception(ApiError(0, f"the watches have failed: {error}"))

    ended.set_running_or_notify_cancel()
    threading.Thread(target=work, daemon=True).start()
    await asyncio.wrap_future(ended)


async def _operate(watches: Sequence[Watch], namespaces: Sequence[str], loop: asyncio.AbstractEventLoop) -> None:
    registry = kopf.OperatorRegistry()
    kopf.on.login(registry=registry)(_login)
    for watch in watches:
        group, _, version = watch.api_version.rpartition("/")
        kopf.on.event(group, version, watch.plural, id=watch.plural, registry=registry)(_forwarder(watch, loop))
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


def _forwarder(watch: Watch, loop: asyncio.AbstractEventLoop) -> Any:
    # It returns None: kopf would write any other value into the object's status.
    async def forward(event: kopf.RawEvent, **_: Any) -> None:
        loop.call_soon_threadsafe(watch.handle, watch.slim(event["object"]), event["type"])

    return forward


async def _login(**_: Any) -> kopf.ConnectionInfo:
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
    settings.watching.server_timeout = 300
    settings.watching.client_timeout = 330
    settings.process.ultimate_exiting_timeout = None
    settings.watching.connect_timeout = 10
    settings.watching.chunk_size = 50
    return settings
