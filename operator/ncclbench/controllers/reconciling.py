"""The steps that the reconciles of all kinds share."""

from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from ncclbench.api import conditions, documents
from ncclbench.api.base import Json
from ncclbench.api.errors import InputError
from ncclbench.api.resource import Observed, Resource
from ncclbench.api.spec import Metadata
from ncclbench.controllers.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.verdict.notes import Note, note

R = TypeVar("R", bound=Resource)
S = TypeVar("S", bound=Observed)


async def load(runtime: Runtime, kind: type[R], key: Key, blank_spec: Json) -> tuple[R | None, Note | None]:
    """A spec that only the API server accepts is replaced by `blank_spec`, and the note says why."""
    body = await runtime.kube.get(kind.path(key.namespace, key.name))
    if not body or "deletionTimestamp" in body["metadata"]:
        return None, None
    try:
        return documents.parse(kind, body), None
    except InputError as error:
        invalid = note("Error", "InvalidSpec", f"The spec is not valid ({error})", "Correct it and apply it again.")
        return documents.parse(kind, body | {"spec": blank_spec}), invalid


async def save(
    runtime: Runtime, resource: Resource, status: S, saved: Json, claims: conditions.Claims, fitted: Callable[[S], S]
) -> Json:
    """Writes the status if it differs from `saved`, and returns what to compare with next."""
    status.observed_generation = generation = resource.metadata.generation
    status.conditions = conditions.updated(status.conditions, claims, generation, now())
    if (current := status.dump()) != saved:
        await runtime.write_status(resource, fitted(status))
    return current


async def expire(runtime: Runtime, resource: Resource, keep: int | None, finished: datetime | None) -> float | None:
    """Deletes a finished resource whose time is up, or returns the seconds that it has left."""
    if keep is None or not finished:
        return None
    if (left := keep - (now() - finished).total_seconds()) > 0:
        return left
    await runtime.kube.delete(resource.own_path, resource.metadata.uid)
    return None


def child(parent: Resource, kind: str, name: str, label: str, own: Metadata | None, spec: Json) -> Json:
    own = own or Metadata()
    metadata = {
        "name": name,
        "namespace": parent.metadata.namespace,
        "labels": (own.labels or {}) | {label: parent.metadata.uid},
        "annotations": own.annotations or {},
        "ownerReferences": [parent.owner_reference()],
    }
    return {"apiVersion": parent.api_version, "kind": kind, "metadata": metadata, "spec": spec}
