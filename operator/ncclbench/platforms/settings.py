"""What a cluster's admin decides: the part of the chart's values that shapes every benchmark."""

from difflib import get_close_matches
from functools import cached_property
from typing import Literal, Self

from pydantic import Field

from ncclbench.api import documents
from ncclbench.api.base import Json, Record
from ncclbench.api.errors import InputError
from ncclbench.api.scan import Action
from ncclbench.api.spec import SecretReference
from ncclbench.platforms import catalogue
from ncclbench.platforms.schema import Image
from ncclbench.version import __version__


class _ProbeImage(Record):
    repository: str = ""
    tag: str = ""


class _OperatorImage(_ProbeImage):
    repository: str = "localhost/ncclbench"


class NodeActions(Record):
    allow: Action = "Report"
    max_tainted: int | None = Field(None, ge=0)


class History(Record):
    url: str = ""
    namespace: str = ""
    prefix: str = ""
    """The chart gives these two. Without them no history is kept."""


class Settings(Record):
    """Read from a whole values file, so keys that only the chart uses are ignored."""

    image: _OperatorImage = Field(default_factory=_OperatorImage)
    probe_image: _ProbeImage = Field(default_factory=_ProbeImage)
    image_registry: str = ""
    image_pull_secrets: list[SecretReference] = Field(default_factory=list)
    backend: Literal["auto", "mpijob", "job"] = "auto"
    allow_privileged_platforms: list[str] = Field(default_factory=list)
    allowed_images: list[str] = Field(default_factory=list)
    denied_pod_metadata: list[str] = Field(default_factory=list)
    allowed_pod_metadata: list[str] = Field(default_factory=list)
    max_nodes_per_benchmark: int = 0
    network_policy: bool = False
    watch_namespaces: list[str] = Field(default_factory=list)
    node_actions: NodeActions = Field(default_factory=NodeActions)
    platforms: Json = Field(default_factory=dict)
    machines: Json = Field(default_factory=dict)
    image_contents: Json = Field(default_factory=dict)
    worker_service_account: str = ""
    cluster_name: str = ""
    history: History = Field(default_factory=History)
    idle_priority_class: str = ""
    """The chart names the one that it makes."""

    @classmethod
    def of(cls, values: Json) -> Self:
        known = [str(field.alias) for field in cls.model_fields.values()]
        for key in map(str, values):
            if key not in known and (close := get_close_matches(key, known, 1, 0.85)):
                raise InputError(f"{key}: unknown value; did you mean {close[0]}?")
        settings = documents.parse(cls, values)
        # Parsing drops the nulls, which here remove a built-in value.
        settings.platforms, settings.machines = values.get("platforms") or {}, values.get("machines") or {}
        settings.image_contents = values.get("imageContents") or {}
        assert settings.catalogue  # built now, so that its errors are those of the file
        return settings

    @cached_property
    def catalogue(self) -> catalogue.Catalogue:
        repository = self.probe_image.repository or f"{self.image.repository}-probe"
        probe = {catalogue.CPU: {"image": f"{repository}:{self.probe_image.tag or self.image.tag or __version__}"}}
        named = {*self.platforms, *self.allow_privileged_platforms}
        platforms = catalogue.merged(probe | catalogue.without_detection(named), self.platforms)
        return catalogue.load({"platforms": platforms, "machines": self.machines, "images": self.image_contents})

    @property
    def may_change_nodes(self) -> bool:
        return self.node_actions.allow != "Report"

    @property
    def namespaces(self) -> list[str | None]:
        """None stands for all."""
        return list(self.watch_namespaces) or [None]

    @property
    def operator_image(self) -> str:
        return f"{self.image.repository}:{self.image.tag or __version__}"

    def mirrored(self, image: str) -> str:
        """With imageRegistry in place of the image's own registry. The chart does the same for the operator's."""
        registry = self.image_registry.rstrip("/")
        if not registry or image.startswith(f"{registry}/"):
            return image
        host, _, path = image.partition("/")
        return f"{registry}/{path if path and (host == 'localhost' or '.' in host or ':' in host) else image}"

    def contents_of(self, image: str) -> Image | None:
        """Also under its name in the mirror."""
        known = self.catalogue.images
        return next((known[name] for name in known if image in (name, self.mirrored(name))), None)

    def allows_privileges(self, platform: str) -> bool:
        return bool({platform, "*"} & set(self.allow_privileged_platforms))
