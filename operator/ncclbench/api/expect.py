"""What counts as fast enough, and what the hardware can do."""

from typing import Self

from pydantic import Field, model_validator

from ncclbench.api.base import Model
from ncclbench.api.collectives import COLLECTIVES, Collective


class Hardware(Model):
    network_gbits: float | None = Field(None, gt=0, le=1e6)
    """The rate of all of a node's adapters on the GPU fabric together, in Gbit/s, one direction."""
    gpu_link_gbps: float | None = Field(None, gt=0, le=1e6)
    """The rate between the GPUs of a node in GB/s, one direction: 450 for H100."""
    nodes_per_domain: int | None = Field(None, ge=1, le=4096)
    """How many of the nodes share one NVLink domain."""


class Limits(Model):
    min_busbw_gbps: float | None = Field(None, gt=0)
    """Fail where the peak bus bandwidth is below this, in GB/s. It replaces the check against the hardware."""
    min_percent_of_expected: float | None = Field(None, gt=0, le=1000)
    """Fail below this share of the figure expected of the hardware, and do not warn above it."""
    max_latency_us: float | None = Field(None, gt=0)
    """Fail where the median time of the sizes up to 1 KiB is above this, in microseconds."""


class CollectiveLimits(Limits):
    name: Collective
    """The collective."""


class Expect(Limits):
    fail_on_warning: bool = False
    """Fail on any warning, and where speed could not be judged."""
    collectives: list[CollectiveLimits] | None = Field(
        None,
        max_length=len(COLLECTIVES),
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    )
    """Limits for single collectives. One on bandwidth here replaces both general ones."""

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        names = [each.name for each in self.collectives or ()]
        if len(set(names)) < len(names):
            raise ValueError("collectives must not repeat a name")
        return self

    def of(self, collective: str | None) -> Limits:
        own = next((each for each in self.collectives or () if each.name == collective), Limits())
        bandwidth = own if own.min_busbw_gbps or own.min_percent_of_expected else self
        return Limits(
            min_busbw_gbps=bandwidth.min_busbw_gbps,
            min_percent_of_expected=bandwidth.min_percent_of_expected,
            max_latency_us=own.max_latency_us or self.max_latency_us,
        )
