"""What the kinds have in common."""

from datetime import datetime
from typing import ClassVar

from pydantic import Field

from ncclbench.api.base import Json, Model, Record
from ncclbench.api.conditions import Condition
from ncclbench.api.names import API_VERSION

_DNS_NAME = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"


class Owner(Record):
    kind: str
    uid: str


class ObjectMeta(Record):
    name: str = Field(pattern=_DNS_NAME, max_length=253)
    namespace: str | None = None
    uid: str | None = None
    resource_version: str | None = None
    generation: int | None = None
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None
    labels: dict[str, str] | None = None
    annotations: dict[str, str] | None = None
    owner_references: list[Owner] | None = None


class StoredReference(Record):
    config_maps: list[str]
    """The ConfigMaps whose parts, joined in this order, make one gzip file."""


class Observed(Record):
    observed_generation: int | None = None
    """The generation that this status describes."""
    conditions: list[Condition] = Field(
        default_factory=list,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]},
    )
    """Ready and Stalled follow kstatus. A benchmark or scan also has Finished, and a schedule Regressed."""

    @property
    def is_stalled(self) -> bool:
        return any(each.type == "Stalled" and each.status == "True" for each in self.conditions)


class Resource(Model):
    plural: ClassVar[str]

    api_version: str = Field(API_VERSION, pattern=f"^{API_VERSION}$")
    kind: str
    metadata: ObjectMeta

    @classmethod
    def path(cls, namespace: str | None, name: str = "") -> str:
        scope = f"/namespaces/{namespace}" if namespace else ""
        return f"/apis/{API_VERSION}{scope}/{cls.plural}" + (f"/{name}" if name else "")

    @property
    def own_path(self) -> str:
        return self.path(self.metadata.namespace, self.metadata.name)

    @property
    def is_stored(self) -> bool:
        """Whether the cluster has it. With --direct it exists only in memory."""
        return self.metadata.resource_version is not None

    def owner_reference(self) -> Json:
        identity = {"name": self.metadata.name, "uid": self.metadata.uid}
        return {"apiVersion": API_VERSION, "kind": self.kind, **identity, "controller": True}
