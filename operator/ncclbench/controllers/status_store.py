"""Loads a resource and saves its status, also where the CRD or the status is of another release than the operator."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, NoReturn, TypeVar

from ncclbench.api import conditions, status_size, stored
from ncclbench.api.base import Json, listed
from ncclbench.api.benchmark import NcclBenchmark
from ncclbench.api.codes import Code
from ncclbench.api.errors import InputError
from ncclbench.api.guard import NcclGuard
from ncclbench.api.resource import Resource
from ncclbench.api.scan import NcclScan
from ncclbench.api.schedule import NcclSchedule
from ncclbench.cluster import results
from ncclbench.cluster.kube import ApiError
from ncclbench.controllers import messages
from ncclbench.controllers.process.queue import Key
from ncclbench.controllers.runtime import Runtime, now
from ncclbench.findings.finding import OutcomeFinding, finding

R = TypeVar("R", NcclBenchmark, NcclScan, NcclSchedule, NcclGuard)


@dataclass
class StatusStore(Generic[R]):
    runtime: Runtime
    resource: R
    invalid_spec: OutcomeFinding | None
    """Present where the spec has a value that this release does not take. `resource` lacks that value."""
    ignored_fields: OutcomeFinding | None
    in_cluster: Json
    """The status as the API server has it."""
    whole: Json
    """The same, with what 0.2.0 kept beside it under an outdated CRD."""
    saved: Json
    """And as this release reads that."""
    raw_spec: Json

    def with_unknown_fields(self, spec: Json, template: str) -> Json:
        """A child's spec, with all of its template that this release cannot read, so that the child reports that."""
        as_read = self.resource.spec.dump().get(template, {}).get("spec", {})
        return stored.with_unknown_fields(spec, as_read, self.raw_spec.get(template, {}).get("spec", {}))

    async def save(self, claims: conditions.Claims, fitted: Callable[[Any], Any] = lambda status: status) -> None:
        """Writes the status if it has changed, or if an outdated CRD may have been replaced."""
        status = self.resource.status
        generation = self.resource.metadata.generation
        status.observed_generation = generation
        status.conditions = conditions.updated(status.conditions, claims, generation, now())
        current = status.dump()
        if current == self.saved and not _outdated(self.in_cluster):
            return
        wanted = stored.with_unknown_fields(fitted(status).dump(), self.saved, self.whole)
        try:
            self.in_cluster = await self.runtime.write_status(self.resource, wanted, fieldValidation="Strict")
        except ApiError as error:
            # With no reply, the write may have been made, and no later pass would see these faults as new.
            if not error.status or error.status >= 500:
                self._tell_admin(wanted)
            if "unknown field" not in str(error):
                raise
            await self.report_outdated_crd(error)
        self._tell_admin(wanted)
        self.whole = wanted
        self.saved = current

    def _tell_admin(self, status: Json) -> None:
        """Sends the faults that the new status has and the old one lacks."""
        if not self.runtime.webhook.is_set:
            return
        body = {"kind": self.resource.kind, "metadata": self.resource.metadata.dump(), "spec": self.raw_spec}
        told = {message.key for message in messages.of_resource(body | {"status": self.whole})}
        for message in messages.of_resource(body | {"status": status}):
            if message.key not in told:
                self.runtime.webhook.send(message)

    async def report_outdated_crd(self, error: ApiError) -> NoReturn:
        """Adds a condition to the status as it was. It then raises, so that the pass deletes nothing and is retried."""
        fields = listed(dict.fromkeys(re.findall(r'unknown field "([^"]+)"', str(error))))
        found = finding(Code.CrdOutdated, f"The CRD is older than the operator, and cannot hold {fields}")
        if not _outdated(self.in_cluster):
            claim = {found.code: (True, found.code, found.sentence)}
            (condition,) = conditions.updated([], claim, self.resource.metadata.generation, now())
            status = self.in_cluster | {"conditions": [*self.in_cluster.get("conditions", ()), condition.dump()]}
            await self.runtime.write_status(self.resource, status)
            await self.runtime.announce(self.resource, found.code, found.sentence, warning=True)
        raise ApiError(400, found.sentence)


async def load(
    runtime: Runtime, kind: type[R], key: Key, blank_spec: Json | None = None, known: Json | None = None
) -> StatusStore[R] | None:
    """None where the resource is gone or going. `blank_spec` stands in for a spec of which nothing valid is left."""
    body = known or await runtime.kube.get(kind.path(key.namespace, key.name))
    if not body or "deletionTimestamp" in body["metadata"]:
        return None
    if kind is NcclBenchmark:
        runtime.cache.offer(key, body)
    in_cluster = body["status"]
    body = await restored(runtime, kind, body)
    try:
        read = stored.read(kind, body)
    except InputError as error:
        read = stored.Stored(stored.parse(kind, body | {"spec": blank_spec or {}}), invalid=str(error))
    invalid = finding(Code.InvalidSpec, f"The spec is not valid ({read.invalid})") if read.invalid else None
    return StatusStore(
        runtime,
        read.value,
        invalid,
        _ignored_fields(read.ignored),
        in_cluster,
        body["status"],
        read.value.status.dump(),
        body.get("spec", {}),
    )


def _outdated(status: Json) -> Json | None:
    return next((each for each in status.get("conditions", ()) if each["type"] == Code.CrdOutdated), None)


async def restored(runtime: Runtime, kind: type[Resource], body: Json) -> Json:
    """Returns the body with the fields that 0.2.0 put in a ConfigMap because an outdated CRD could not hold them."""
    if not _outdated(body["status"]):
        return body
    with suppress(InputError):  # somebody has deleted the ConfigMap
        body = await results.with_details(runtime.kube, kind, body)
        if status_size.size_of_json(body["status"]) <= status_size.MAX_STATUS_BYTES:
            body["status"] = {name: value for name, value in body["status"].items() if name != "detailsRef"}
    return body


def _ignored_fields(paths: list[str]) -> OutcomeFinding | None:
    own = [path for path in paths if path.startswith("spec")]
    return (
        finding(Code.UnknownField, f"This operator is older than the CRD, and ignores {listed(own)}") if own else None
    )
