"""Creates a resource for a user and waits for its outcome."""

import asyncio
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.api.resource import Resource
from ncclbench.api.result import EXIT_CODES
from ncclbench.controllers import results, survey
from ncclbench.controllers.kube import ApiError, Kube
from ncclbench.verdict.checkup import INSTALL

Say = Callable[[str], None]
_POLL_SECONDS = 0.5
# How long an operator has to answer: one that we can see is absent, and one that may only be busy.
_ABSENT_SECONDS, _BUSY_SECONDS = 5, 60
_CANCEL_SECONDS = 15
_OUTAGE_SECONDS = 120


async def submit(kube: Kube, resource: Resource) -> str:
    await results.require_crd(kube, type(resource))
    body = resource.model_dump(mode="json", by_alias=True, exclude_none=True, exclude={"status"})
    own = {key: value for key, value in body["metadata"].items() if key in ("name", "labels", "annotations")}
    if not await kube.create(body | {"metadata": own | {"namespace": kube.namespace}}):
        raise InputError(f"{resource.kind} {resource.metadata.name} exists already; give --name, or delete it")
    return resource.metadata.name


async def run(
    kube: Kube, resource: Resource, detach: bool, say: Say, watch: Callable[[Json], Awaitable[None]]
) -> Json | None:
    """The finished resource, whole; None with `detach`. A signal cancels it, and a second one deletes it."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, signals.append, number)
    name = await submit(kube, resource)
    say(f"Created {resource.kind} {name} in namespace {kube.namespace}.")
    path, started = resource.path(kube.namespace, name), time.monotonic()
    answered, cancelled = started, None
    while True:
        try:
            if not (body := await kube.get(path)):
                raise InputError(f"{name} was deleted before it finished")
            answered, phase = time.monotonic(), body["status"].get("phase")
            if phase in EXIT_CODES and not detach:
                return await results.whole(kube, type(resource), name)
            if detach and (phase or signals):
                return None
            if signals and not cancelled:
                await kube.request("PATCH", path, {"spec": {"cancel": True}})
                cancelled = answered
                say("Cancelling.")
            if cancelled and (signals[1:] or answered - cancelled > _CANCEL_SECONDS):
                await kube.delete(path, body["metadata"]["uid"])
                raise InputError(f"{name} was deleted, which frees its GPUs")
            if not phase and (why := await _why_unanswered(kube, answered - started)):
                await kube.delete(path, body["metadata"]["uid"])
                raise InputError(f"no operator: {why}. {name} was deleted")
            with suppress(ApiError):  # progress is a courtesy
                await watch(body)
        except ApiError as error:
            if error.is_refusal or time.monotonic() - answered > _OUTAGE_SECONDS or signals[1:]:
                raise InputError(f"{error}; {name} may still be running") from error
        await asyncio.sleep(_POLL_SECONDS)


async def _why_unanswered(kube: Kube, waited: float) -> str | None:
    if waited < _ABSENT_SECONDS:
        return None
    deployments = await survey.operators(kube)
    if deployments == []:
        return f"the CRDs are installed but the operator is not; run `{INSTALL}`"
    if waited > _BUSY_SECONDS or (deployments and not any(each["status"].get("readyReplicas") for each in deployments)):
        return "none has answered; run `kubectl get pods -A -l app.kubernetes.io/name=ncclbench`"
    return None
