"""Creates a resource for a user and waits for its outcome."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime

from ncclbench.api.base import Json
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.errors import InputError
from ncclbench.api.resource import Resource
from ncclbench.api.result import is_finished
from ncclbench.api.scan import NcclScan
from ncclbench.cluster import results, survey
from ncclbench.cluster.inventory import Inventory
from ncclbench.cluster.kube import ApiError, Kube
from ncclbench.doctor.checks import INSTALL
from ncclbench.render import policy
from ncclbench.scan.selection import node_selection

Say = Callable[[str], None]
_POLL_SECONDS = 0.5
# How long an operator has to answer: one that we can see is absent, and one that may only be busy.
_ABSENT_SECONDS = 5
_BUSY_SECONDS = 60
_CANCEL_SECONDS = 15
_OUTAGE_SECONDS = 120


async def create(kube: Kube, resource: Resource) -> str:
    await results.require_crd(kube, type(resource))
    if not await kube.create(_body(kube, resource)):
        raise InputError(f"{resource.kind} {resource.metadata.name} exists already; give --name or --replace")
    return resource.metadata.name


def _body(kube: Kube, resource: Resource) -> Json:
    body = resource.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"status"})
    own = {key: value for key, value in body["metadata"].items() if key in ("name", "labels", "annotations")}
    return body | {"metadata": own | {"namespace": kube.namespace}}


async def _validate(kube: Kube, resource: NcclBenchmark | NcclScan) -> None:
    """Raises what the API server or the operator would refuse the resource with, as far as that can be foreseen."""
    try:
        await kube.request("POST", resource.path(kube.namespace), _body(kube, resource), dryRun="All")
    except ApiError as error:
        if error.status != 409:  # its namesake, which is reported only after all else is found valid
            raise
    settings = await survey.installed_settings(kube, await survey.operators(kube))
    inventory = Inventory(kube, settings)
    if isinstance(resource, NcclScan):
        if not node_selection.members(resource.spec, await inventory.nodes(), set(), settings, datetime.now(UTC)):
            raise InputError("no GPU node matches the scan")
        return
    for refusal in policy.refusals(await inventory.plan(resource.spec, kube.namespace), settings):
        raise refusal


async def make_way(kube: Kube, resource: NcclBenchmark | NcclScan, say: Say) -> None:
    """Deletes its namesake if the new one is valid, and waits until all that it owned has gone too."""
    path = resource.path(kube.namespace, resource.metadata.name)
    if not (old := await kube.get(path)):
        return
    try:
        await _validate(kube, resource)
    except InputError as error:
        kept = f"The earlier {resource.metadata.name} was kept; if the new one is right, delete that with kubectl"
        raise InputError(f"{str(error).rstrip('.')}. {kept}") from error
    deadline = time.monotonic() + _OUTAGE_SECONDS
    say(f"Deleting the earlier {resource.metadata.name}.")
    await kube.delete(path, old["metadata"]["uid"], "Foreground")
    while await kube.get(path):
        if time.monotonic() > deadline:
            raise InputError(f"{resource.metadata.name} is still being deleted; look for its Terminating pods")
        await asyncio.sleep(_POLL_SECONDS)


async def run(
    kube: Kube, resource: Resource, detach: bool, say: Say, watch: Callable[[Json], Awaitable[None]]
) -> Json | None:
    """The finished resource, whole; None with `detach`. A signal cancels it, and a second one deletes it."""
    follower = _Follower(kube, resource, say)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, follower.signals.append, number)
    name = await create(kube, resource)
    where = f" of context {kube.context}" if kube.context else ""
    say(f"Created {resource.kind} {name} in namespace {kube.namespace}{where}.")
    while True:
        try:
            body = await follower.read()
            phase = body["status"].get("phase")
            if detach and (phase or follower.signals):
                return None
            if is_finished(phase):
                return await results.with_details(kube, type(resource), body)
            await follower.act_on_signals(body)
            if not phase:
                await follower.require_operator(body)
            with suppress(ApiError):  # progress is a courtesy
                await watch(body)
        except ApiError as error:
            if follower.gives_up(error):
                raise InputError(f"{error}; {name} may still be running") from error
        await asyncio.sleep(_POLL_SECONDS)


class _Follower:
    def __init__(self, kube: Kube, resource: Resource, say: Say) -> None:
        self._kube, self._say, self._name = kube, say, resource.metadata.name
        self._path = resource.path(kube.namespace, self._name)
        self._started_at = self._answered_at = time.monotonic()
        self._cancelled_at: float | None = None
        self.signals: list[int] = []

    async def read(self) -> Json:
        body = await self._kube.get(self._path)
        if not body:
            raise InputError(f"{self._name} was deleted before it finished")
        self._answered_at = time.monotonic()
        return body

    async def act_on_signals(self, body: Json) -> None:
        if not self.signals:
            return
        if self._cancelled_at is None:
            await self._kube.request("PATCH", self._path, {"spec": {"cancel": True}})
            self._cancelled_at = self._answered_at
            self._say("Cancelling.")
        if len(self.signals) > 1 or self._answered_at - self._cancelled_at > _CANCEL_SECONDS:
            await self._kube.delete(self._path, body["metadata"]["uid"])
            raise InputError(f"{self._name} was deleted, which frees its GPUs")

    async def require_operator(self, body: Json) -> None:
        if why := await _why_unanswered(self._kube, self._answered_at - self._started_at):
            await self._kube.delete(self._path, body["metadata"]["uid"])
            raise InputError(f"no operator: {why}. {self._name} was deleted; to run without one, give --direct")

    def gives_up(self, error: ApiError) -> bool:
        return error.is_refusal or time.monotonic() - self._answered_at > _OUTAGE_SECONDS or len(self.signals) > 1


async def _why_unanswered(kube: Kube, waited: float) -> str | None:
    if waited < _ABSENT_SECONDS:
        return None
    deployments = await survey.operators(kube)
    if deployments == []:
        return f"the CRDs are installed but the operator is not; run `{INSTALL}`"
    if waited > _BUSY_SECONDS or (deployments and not survey.any_is_ready(deployments)):
        return "none has answered; run `kubectl get pods -A -l app.kubernetes.io/name=ncclbench`"
    return None
