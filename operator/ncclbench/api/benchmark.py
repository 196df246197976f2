"""The NcclBenchmark resource and its status."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from ncclbench.api.base import Model, Record
from ncclbench.api.names import API_VERSION
from ncclbench.api.result import Result
from ncclbench.api.spec import BenchmarkSpec

Backend = Literal["mpijob", "job"]
_DNS_NAME = r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$"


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


class Condition(Record):
    type: str
    """Finished, Succeeded, Failed, BandwidthJudged, Ready, Reconciling or Stalled."""
    status: Literal["True", "False", "Unknown"]
    """Whether it holds."""
    reason: str
    """Why, as one CamelCase code."""
    message: str
    """Why, for a person."""
    last_transition_time: datetime
    """When the status last changed."""
    observed_generation: int | None = None
    """The generation that this describes."""


class NodeInfo(Record):
    name: str
    """The node's name."""
    provider_id: str | None = Field(None, alias="providerID")
    """The cloud's name for it."""
    driver_version: str | None = None
    """The GPU driver's version."""
    kernel_version: str | None = None
    """The kernel's version."""


class Resolved(Record):
    spec: Annotated[BenchmarkSpec, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
    """The spec with every default filled in."""
    backend: Backend
    """What runs the pods: mpijob, or job for the built-in back end."""
    job_name: str
    """The name of the MPIJob or Job."""
    job_uid: str | None = Field(None, alias="jobUID")
    """Its UID, once it has been created."""
    why: str
    """How the machine and platform were chosen."""
    image_digest: str | None = None
    """The digest of the image that ran."""
    operator_version: str
    """The version of ncclbench that made the job."""


class Timings(Record):
    queued_at: datetime | None = None
    """Since when the job has been waiting in a queue; absent once it is admitted."""
    admitted_at: datetime | None = None
    """When a queue last admitted the job. startTimeout counts from here, or else from creation."""
    started_at: datetime | None = None
    """When the ranks started."""
    finished_at: datetime | None = None
    """When the outcome was reached."""
    start_seconds: int | None = None
    """The time until the ranks started, not counting time in a queue."""
    run_seconds: int | None = None
    """The time from then to the outcome."""


class StoredReference(Record):
    config_maps: list[str]
    """The ConfigMaps whose parts, joined in this order, make one gzip file."""


class BenchmarkStatus(Result):
    observed_generation: int | None = None
    """The generation that this status describes."""
    conditions: list[Condition] = Field(
        default_factory=list, json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["type"]}
    )
    """Finished is true on any outcome; Ready, Reconciling and Stalled follow kstatus."""
    nodes: list[NodeInfo] | None = None
    """The nodes that the workers ran on."""
    resolved: Resolved | None = None
    """What was chosen for this run."""
    timings: Timings = Field(default_factory=Timings)
    """When each step happened."""
    log_ref: StoredReference | None = None
    """Where the log is saved. `ncclbench logs` prints it."""
    details_ref: StoredReference | None = None
    """Where the whole status is saved as JSON, when it is too large to stand here."""


class NcclBenchmark(Model):
    """Runs nccl-tests on a set of nodes and judges the result."""

    api_version: str = Field(API_VERSION, pattern=f"^{API_VERSION}$")
    kind: Literal["NcclBenchmark"] = "NcclBenchmark"
    metadata: ObjectMeta
    spec: BenchmarkSpec = Field(default_factory=BenchmarkSpec)
    """What to run. Only ttlSecondsAfterFinished and cancel can be changed."""
    status: BenchmarkStatus = Field(default_factory=BenchmarkStatus)
    """The progress and the result."""

    def owner_reference(self) -> dict[str, Any]:
        identity = {"name": self.metadata.name, "uid": self.metadata.uid}
        return {"apiVersion": API_VERSION, "kind": self.kind, **identity, "controller": True}
