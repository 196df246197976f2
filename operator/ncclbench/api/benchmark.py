"""The NcclBenchmark resource and its status."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from ncclbench.api.base import Json, Record, listed
from ncclbench.api.names import SCAN_LABEL
from ncclbench.api.resource import Observed, Resource, StoredReference
from ncclbench.api.result import CheckName, Environment, Finding, Result
from ncclbench.api.spec import MUTABLE_FIELDS, BenchmarkSpec

Backend = Literal["mpijob", "job"]


class NodeInfo(Record):
    name: str
    """The node's name."""
    provider_id: str | None = Field(None, alias="providerID")
    """The cloud's name for the node."""
    driver_version: str | None = None
    """The GPU driver's version."""
    kernel_version: str | None = None
    """The kernel's version."""
    nvlink_domain: str | None = None
    """The NVLink domain that the node belongs to."""


class Software(Record):
    image_digest: str | None = None
    """The digest of the image that ran."""
    nccl_version: str | None = None
    """The NCCL or RCCL that was loaded."""
    driver_version: str | None = None
    """The GPU drivers' versions."""
    plugin_version: str | None = None
    """The network plugin's version."""
    kernel_version: str | None = None
    """The kernels' versions."""


class Resolved(Record):
    spec: Annotated[BenchmarkSpec, WithJsonSchema({"type": "object", "x-kubernetes-preserve-unknown-fields": True})]
    """The spec with every default filled in."""
    backend: Backend
    """What runs the pods: mpijob, or job for the built-in back end."""
    job_name: str
    """The name of the MPIJob or Job."""
    job_uid: str | None = Field(None, alias="jobUID")
    """The UID of the job, once it has been created."""
    why: str
    """How the machine and platform were chosen."""
    gpu: str | None = None
    """The GPU model that the catalogue or the nodes' labels name."""
    installed_gpus: int | None = None
    """The GPUs that each node of this machine type has."""
    warnings: list[Finding] | None = None
    """What planning found worth knowing."""
    image_digest: str | None = None
    """The digest of the image that ran."""
    operator_version: str
    """The version of ncclbench that made the job."""
    stall_timeout: str | None = None
    """How long the ranks may make no progress."""
    checks: list[CheckName] | None = None
    """The checks that follow the runs."""
    checks_if_short: list[CheckName] | None = None
    """The checks that follow only if a run is slow."""

    def spec_to_repeat(self) -> Json:
        """Without a scan's label, which only the operator may set."""
        spec = {key: value for key, value in self.spec.dump().items() if key not in MUTABLE_FIELDS}
        spec.get("podMetadata", {}).get("labels", {}).pop(SCAN_LABEL, None)
        return spec


class Timings(Record):
    queued_at: datetime | None = None
    """Since when the job has been waiting in a queue; absent once it is admitted."""
    admitted_at: datetime | None = None
    """When a queue last admitted the job, or a late operator first saw it. startTimeout counts from here."""
    earlier_start_seconds: int | None = None
    """The part of startTimeout that earlier admissions used up, in which the ranks never started."""
    waiting_since: datetime | None = None
    """Since when the current reason has held the run up."""
    started_at: datetime | None = None
    """When the ranks started."""
    finished_at: datetime | None = None
    """When the outcome was reached."""
    start_seconds: int | None = None
    """The time until the ranks started, not counting time in a queue."""
    run_seconds: int | None = None
    """The time from the start of the ranks to the outcome."""


class Progress(Record):
    run: int
    """The run under way, from 1."""
    runs: int
    """How many runs are planned."""
    variant: int | None = None
    """The variant under way, from 1; absent for the baseline."""
    variants: int | None = None
    """How many variants of the sweep will run."""


class BenchmarkStatus(Observed, Result):
    progress: Progress | None = None
    """How far a benchmark of several runs has got."""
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

    @property
    def is_launched(self) -> bool:
        return bool(self.resolved and self.resolved.job_uid)

    @property
    def software(self) -> Software:
        environment, nodes = self.environment or Environment(), self.nodes or ()
        return Software(
            image_digest=self.resolved.image_digest if self.resolved else None,
            nccl_version=environment.nccl_version,
            driver_version=listed(sorted({node.driver_version for node in nodes if node.driver_version})) or None,
            plugin_version=environment.plugin_version,
            kernel_version=listed(sorted({node.kernel_version for node in nodes if node.kernel_version})) or None,
        )


class NcclBenchmark(Resource):
    """Runs nccl-tests on a set of nodes and judges the result."""

    plural = "ncclbenchmarks"

    kind: Literal["NcclBenchmark"] = "NcclBenchmark"
    spec: BenchmarkSpec = Field(default_factory=BenchmarkSpec)
    """What to run. Only ttlSecondsAfterFinished and cancel can be changed."""
    status: BenchmarkStatus = Field(default_factory=BenchmarkStatus)
    """The progress and the result."""
