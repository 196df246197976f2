"""What a user asks of an NcclBenchmark."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from ncclbench.api.base import (
    MAX_SIZE_BYTES,
    SIZE_HELP,
    AbsolutePath,
    Duration,
    Env,
    Model,
    Name,
    Quantity,
    Seconds,
    Size,
    StringMap,
    Version,
    cel_size_bytes,
    rules,
    seconds,
    size_bytes,
)
from ncclbench.api.collectives import COLLECTIVES, Collective, Datatype, Op
from ncclbench.api.expect import Expect, Hardware
from ncclbench.api.extra_args import ExtraArgument
from ncclbench.api.parallelism import Parallelism
from ncclbench.api.placement import MAX_NODES, Placement
from ncclbench.api.result import CheckName
from ncclbench.api.sweep import Mscclpp, Paths, Sweep, Variant

DEFAULT_MIN_NCCL_VERSION = "2.19"
MUTABLE_FIELDS = ("ttlSecondsAfterFinished", "cancel")
_MIN_ABOVE_MAX = "min must not be above max"
MAX_PAIRS = 32
Runner = Literal["nccl-tests", "torch"]
# A soak's length is worked out from its first cycles, and later ones may be slower.
SOAK_MARGIN = 1.25
_TOO_FEW_NAMES = "nodes must not be above the number of placement.nodeNames"


class Sizes(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            *(
                (
                    f"!has(self.{end}) || [{cel_size_bytes(f'self.{end}')}]"
                    f".all(n, n >= 1.0 && n <= {MAX_SIZE_BYTES}.0)",
                    f"{end} must be {SIZE_HELP}",
                )
                for end in ("min", "max")
            ),
            (
                f"!has(self.min) || !has(self.max) || {cel_size_bytes('self.min')} <= {cel_size_bytes('self.max')}",
                _MIN_ABOVE_MAX,
            ),
        )
    )

    min: Size | None = None
    """The smallest message. A byte count, or a number with K, M or G, which count in 1024s: 16G is 16Gi. Default: 8."""
    max: Size | None = None
    """The largest message. Default: 16Gi on GPUs, or less on a slow network or a small GPU; 16Mi on platform cpu."""
    factor: int = Field(2, ge=2, le=1024)
    """Each size is the one before times this."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min and self.max and size_bytes(self.min) > size_bytes(self.max):
            raise ValueError(_MIN_ABOVE_MAX)
        return self

    def each(self) -> list[int]:
        """The sizes in bytes, once both ends are resolved."""
        assert self.min and self.max
        sizes, largest = [size_bytes(self.min)], size_bytes(self.max)
        while sizes[-1] * self.factor <= largest:
            sizes.append(sizes[-1] * self.factor)
        return sizes


class Metadata(Model):
    labels: StringMap | None = None
    """Labels to add."""
    annotations: StringMap | None = None
    """Annotations to add."""


class Resources(Model):
    requests: dict[str, Quantity] | None = Field(None, max_length=32)
    """What each worker reserves. Default: its limits. 0 removes the default of cpu or memory."""
    limits: dict[str, Quantity] | None = Field(None, max_length=32)
    """The most that each worker may use. 0 removes one of the platform's."""

    @property
    def stated(self) -> dict[str, int | str]:
        """Each resource's limit, or else its request."""
        return {**(self.requests or {}), **(self.limits or {})}


class SecretReference(Model):
    name: Name
    """The Secret's name, in the benchmark's namespace."""


class Pair(Model):
    nodes: list[Name] = Field(min_length=2, max_length=2)
    """Two of placement.nodeNames."""
    checks: list[CheckName] | None = Field(None, max_length=5)
    """This pair's checks. Default: the benchmark's."""


class BenchmarkSpec(Model):
    model_config = ConfigDict(
        json_schema_extra=rules(
            (
                "!has(self.nodes) || !has(self.placement) || !has(self.placement.nodeNames)"
                " || self.nodes <= size(self.placement.nodeNames)",
                _TOO_FEW_NAMES,
            )
        )
    )

    nodes: int | None = Field(None, ge=1, le=MAX_NODES, strict=True)
    """How many nodes to test, with one worker on each. Default: the length of placement.nodeNames, else 2."""
    machine: Name | None = None
    """The machine type, such as p5.48xlarge. Default: detected from the cluster's nodes."""
    platform: Name | None = None
    """The fabric and software set-up, such as aws-efa, or cpu for a test with no GPU. Default: the machine's."""
    runner: Runner | None = None
    """What measures: nccl-tests under Open MPI, or our own program through the image's PyTorch. Default: nccl-tests."""
    image: str | None = Field(None, pattern=r"^\S+$", max_length=512)
    """An image with nccl-tests, Open MPI, sshd and awk. Default: the platform's, pinned. With runner torch, your own
    image with Python and PyTorch."""
    tests_path: AbsolutePath | None = None
    """The image's folder of nccl-tests, named NAME_perf_mpi or NAME_perf. Default: the platform's, else the PATH."""
    extra_args: list[ExtraArgument] | None = Field(None, max_length=32)
    """More flags for nccl-tests, one word in each item, such as ["-G", "10"]. Those that a field sets are refused."""
    image_pull_policy: Literal["Always", "IfNotPresent", "Never"] | None = None
    """When nodes pull the image."""
    image_pull_secrets: list[SecretReference] | None = Field(None, max_length=16)
    """Secrets with which nodes pull the image."""
    gpus_per_node: int | None = Field(None, ge=1, le=64, strict=True)
    """GPUs, and so ranks, on each node. Default: all that the machine has; one rank on platform cpu."""
    resources: Resources | None = None
    """Each worker's resources, merged over the platform's. By default it reserves a core for each rank."""
    collectives: list[Collective] = Field(
        ["all_reduce"], min_length=1, max_length=len(COLLECTIVES), json_schema_extra={"x-kubernetes-list-type": "set"}
    )
    """The collectives to run, one after another on the same workers."""
    sizes: Sizes | None = None
    """The message sizes to measure."""
    iterations: int | None = Field(None, ge=1, le=1_000_000, strict=True)
    """Timed operations at each size. Default: 100 on GPUs, or fewer on a slow network; 5 on platform cpu."""
    warmup_iterations: int | None = Field(None, ge=0, le=1_000_000, strict=True)
    """Untimed operations before them. Default: 5 on GPUs, 1 on platform cpu."""
    cycles: int = Field(1, ge=1, le=10_000, strict=True)
    """Repeats of all sizes. Give more for a soak test, which is judged on its worst cycle."""
    datatype: Datatype = "float"
    """The type of the elements."""
    op: Op = "sum"
    """The operation of the collectives that reduce."""
    check: bool = True
    """Check the values that each collective returns."""
    env: Env | None = None
    """Variables for every rank, over the platform's. Values are literal, except that a list may name itself, as in
    PATH: /x:$PATH. LD_LIBRARY_PATH always extends the image's."""
    library_path: Paths | None = None
    """Folders in the image that the ranks search for libraries before any other."""
    preload: Paths | None = None
    """Libraries in the image to preload in the ranks only, in front of the image's own LD_PRELOAD."""
    min_nccl_version: Version | None = None
    """An older NCCL is an Error. Default: "2.19"."""
    mscclpp: Mscclpp | None = None
    """Runs MSCCL++ in place of NCCL or RCCL."""
    sweep: Sweep | None = None
    """Variants to compare with this spec, the baseline, on the same workers."""
    placement: Placement | None = None
    """Where the workers run."""
    pod_metadata: Metadata | None = None
    """Labels and annotations for every pod. They override those that turn off Istio's sidecar and autoscalers."""
    job_metadata: Metadata | None = None
    """Labels and annotations for the MPIJob or Job."""
    hardware: Hardware | None = None
    """The link rates from which bandwidth is expected. Default: the machine's."""
    expect: Expect | None = None
    """What counts as fast enough. Default: derived from the hardware."""
    start_timeout: Duration = "30m"
    """How long to wait for the ranks to start, not counting time in Kueue's queue."""
    timeout: Duration | None = None
    """How long the ranks may run, all collectives together. Default: 30m, and more for a sweep or a duration."""
    ttl_seconds_after_finished: Seconds | None = None
    """Delete this resource and its saved log so long after it finishes. Can be changed."""
    cancel: bool = False
    """Stop the run and keep its rows so far. Can be changed."""
    stall_timeout: Duration | None = None
    """With no progress for this long, the run has hung and is ended. Default: 3m, and more for a large run."""
    checks: list[CheckName] | None = Field(None, max_length=5, json_schema_extra={"x-kubernetes-list-type": "set"})
    """Short tests after the runs, on the same workers; [] for none. Default: those that the run calls for."""
    pairs: list[Pair] | None = Field(None, min_length=1, max_length=MAX_PAIRS)
    """Run on each of these pairs instead of on all nodes. The workers are held, and pairs with no node in common
    run at once."""
    parallelism: Parallelism | None = None
    """With runner torch: also measure the groups of a training job with this layout. The rest is data parallel."""
    duration: Duration | None = None
    """Repeat all sizes for this long, in place of cycles. This soak test is judged on its worst cycle."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = (self.placement and self.placement.node_names) or []
        lists: dict[str, Sequence[str]] = {
            "collectives": self.collectives,
            "placement.nodeNames": names,
            "checks": self.checks or [],
        }
        for field, values in lists.items():
            if len(set(values)) < len(values):
                raise ValueError(f"{field} must not repeat a value")
        if names and (self.nodes or 0) > len(names):
            raise ValueError(_TOO_FEW_NAMES)
        if any(len(set(names).intersection(pair.nodes)) != 2 for pair in self.pairs or ()):
            raise ValueError("each of pairs must name two different nodes of placement.nodeNames")
        if self.pairs and (self.sweep or self.parallelism or self.node_count != len(names)):
            raise ValueError(
                "pairs cannot be used with sweep or parallelism, or with fewer nodes than placement.nodeNames"
            )
        if self.duration and (self.cycles > 1 or self.sweep or self.pairs):
            raise ValueError("duration cannot be used with cycles, sweep or pairs")
        if self.duration and self.timeout_seconds <= seconds(self.duration):
            raise ValueError("timeout must be longer than duration")
        return self

    @property
    def runs_torch(self) -> bool:
        return self.runner == "torch"

    @property
    def timeout_seconds(self) -> int:
        if self.timeout:
            return seconds(self.timeout)
        return 1800 + 300 * len(self.variants) + (round(SOAK_MARGIN * seconds(self.duration)) if self.duration else 0)

    @property
    def variants(self) -> list[Variant]:
        return self.sweep.each() if self.sweep else []

    @property
    def has_several_runs(self) -> bool:
        return self.sweep is not None or len(self.collectives) > 1

    @property
    def node_count(self) -> int:
        return self.nodes or len((self.placement and self.placement.node_names) or ()) or 2


class BenchmarkTemplate(Model):
    metadata: Metadata | None = None
    """Labels and annotations for each benchmark."""
    spec: BenchmarkSpec = Field(default_factory=BenchmarkSpec)
    """The spec of each benchmark, as in an NcclBenchmark."""
