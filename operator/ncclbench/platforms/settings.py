"""What a cluster's admin decides: the part of the chart's values that shapes every benchmark."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field

from ncclbench import __version__
from ncclbench.api import documents
from ncclbench.api.base import Json, Record
from ncclbench.platforms import catalogue


class _ProbeImage(Record):
    repository: str = ""
    tag: str = ""


class _OperatorImage(_ProbeImage):
    repository: str = "localhost/ncclbench"


class Settings(Record):
    """Read from a whole values file, so keys that only the chart uses are ignored."""

    image: _OperatorImage = Field(default_factory=_OperatorImage)
    probe_image: _ProbeImage = Field(default_factory=_ProbeImage)
    backend: Literal["auto", "mpijob", "job"] = "auto"

    @classmethod
    def of(cls, values: Json) -> Self:
        settings = documents.parse(cls, values)
        assert settings.catalogue  # built now, so that its errors are those of the file
        return settings

    @cached_property
    def catalogue(self) -> catalogue.Catalogue:
        repository = self.probe_image.repository or f"{self.image.repository}-probe"
        probe = f"{repository}:{self.probe_image.tag or self.image.tag or __version__}"
        changes: Json = {"platforms": {catalogue.CPU: {"image": probe}}}
        return catalogue.load(changes)
